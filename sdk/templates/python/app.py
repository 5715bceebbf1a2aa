"""A counter that the person and the agent raise in turns."""

from typing import Annotated

from wakehost import App, Request, ToolResult, events, store, wake

app = App()


def raise_count(amount: int) -> int:
    count = (store.get("count", int) or 0) + amount
    store.set("count", count)
    events.publish("count", {"count": count})
    return count


@app.get("/count")
def read_count(request: Request) -> dict[str, int]:
    return {"count": store.get("count", int) or 0}


@app.post("/count")
def person_adds(request: Request) -> dict[str, object]:
    count = raise_count(1)
    outcome = wake(request.caller, f"The person raised the count to {count}. Add to it.", tools=["add"])
    return {"count": count, "wake": outcome.status}


@app.tool
def add(amount: Annotated[int, "How much to add"]) -> ToolResult[None]:
    """Adds to the count."""
    return ToolResult(f"The count is {raise_count(amount)}.", terminate=True)
