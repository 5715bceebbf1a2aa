"""The Python guest of the shared suite. `extras` adds what tests this SDK alone."""

import random
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import extras
import reach
from wakehost import (
    DATA_DIR,
    App,
    Caller,
    Delivered,
    Failed,
    Problem,
    Refusal,
    Refused,
    Request,
    Response,
    Sealed,
    Tool,
    ToolResult,
    WakeEnded,
    events,
    log,
    monitors,
    settings,
    store,
    transcripts,
    wake,
)

app = App()
extras.add_to(app)
reach.add_to(app)


def explode() -> None:
    raise RuntimeError("the secret is 42")


@app.post("/echo")
def echo(request: Request) -> Response:
    return Response(f"{request.query_string}|{request.headers.get('x-probe', '')}|{request.text}", 201)


@app.get("/caller")
def who(request: Request) -> str:
    return f"{request.caller.user_id}|{request.caller.session_id or ''}|{request.caller.scope}"


@app.put("/value")
def put_value(request: Request) -> None:
    store.set_bytes(request.query_string, request.body)


@app.get("/value")
def get_value(request: Request) -> Response:
    value = store.get_bytes(request.query_string)
    return Response(value, 404 if value is None else 200)


@app.delete("/value")
def delete_value(request: Request) -> None:
    store.delete(request.query_string)


@app.get("/values")
def values(request: Request) -> str:
    return "".join(f"{key}={value.decode()};" for key, value in store.scan_bytes(request.query_string))


@app.put("/file")
def put_file(request: Request) -> None:
    (DATA_DIR / request.query_string).write_bytes(request.body)


@app.get("/file")
def get_file(request: Request) -> Response:
    file = DATA_DIR / request.query_string
    return Response(file.read_text()) if file.exists() else Response(status=404)


@app.post("/publish")
def publish(request: Request) -> None:
    events.publish_to_session(request.caller.session_id or "", "said", {"said": True})


@app.post("/wake")
def wake_up(request: Request) -> str:
    match wake(request.caller, request.text, tools=["answer"], key=request.query_string or None):
        case Delivered(joined=True):
            return "joined"
        case Refused() | Failed() as outcome:
            return f"{outcome.status} {outcome.code}"
        case other:
            return other.status


@app.post("/arm")
def arm(request: Request) -> int:
    monitors.arm(request.caller, "inbox")
    return len(monitors.armed("inbox"))


@app.post("/disarm")
def disarm(request: Request) -> int:
    monitors.disarm(request.caller, "inbox")
    return len(monitors.armed("inbox"))


@app.get("/setting")
def setting(request: Request) -> str:
    return settings.get("greeting") or "unset"


@app.get("/chats")
def chats(request: Request) -> str:
    try:
        transcripts.chats(request.caller.user_id)
    except Problem as problem:
        return problem.code
    return "ok"


@app.post("/log")
def write_log(request: Request) -> None:
    log.info("logged %s", request.text)
    print("printed", request.text)


@app.get("/random")
def number(request: Request) -> int:
    return random.getrandbits(52)


@app.post("/fault")
def fail(request: Request) -> None:
    store.set_bytes("fault", b"x")
    explode()


@app.post("/soak")
def soak(request: Request) -> bytes | None:
    store.set_bytes("soak", request.body)
    list(store.scan_bytes("soak"))
    settings.get("greeting")
    monitors.armed("inbox")
    publish(request)
    wake(request.caller, "")
    with suppress(Problem):
        transcripts.chats(request.caller.user_id)
    return store.get_bytes("soak")


@dataclass
class Heard:
    text: str


@app.tool
def answer(text: str, secret: Sealed[str] = "") -> ToolResult[Heard]:
    """Answers a wake."""
    store.set_bytes("answer", text.encode())
    return ToolResult(f"Heard {text}.", Heard(text), terminate=True)


@app.tool
def refuse() -> None:
    """Always refuses."""
    raise Refusal("It is not your turn.")


@app.tool
def fault() -> None:
    """Always fails."""
    explode()


def scoped(caller: Caller) -> str:
    """Tells the caller's scope."""
    return caller.scope


@app.on_load
def tools_of(scope: str) -> list[Tool]:
    return [Tool(scoped)] if scope == "project" else []


@app.monitor("inbox")
def inbox() -> Iterator[str]:
    if (line := store.get_bytes("inbox")) is not None:
        store.delete("inbox")
        yield line.decode()


@app.on_notice
def ended(notice: WakeEnded) -> None:
    store.set_bytes("ending", notice.ending.encode())
    events.publish("ended")
