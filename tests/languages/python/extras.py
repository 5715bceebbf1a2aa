"""Routes and tools for what only the Python SDK does. `scenarios/` calls them."""

import logging
import random
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, datetime
from enum import Enum
from typing import Annotated, Any, Literal

from wakehost import (
    App,
    Delivered,
    Media,
    Problem,
    Refusal,
    Request,
    Sealed,
    SessionDeleted,
    ToolResult,
    agents,
    connectors,
    http,
    store,
    transcripts,
    wake,
    withdraw,
)

UNSEEDED = random.Random()
SEEDED = random.Random(7)

try:
    store.get("early")
    EARLY = "no error"
except RuntimeError as error:
    EARLY = str(error)


class Colour(Enum):
    RED = "red"
    BLUE = "blue"


@dataclass
class Paint:
    action: Literal["paint"]
    colour: Colour
    coats: Annotated[int, "How many", {"minimum": 1}] = 1


@dataclass
class Hide:
    action: Literal["hide"]
    place: Sealed[str]


@dataclass
class Task:
    title: str
    due: date | None = None
    parts: list["Task"] = field(default_factory=list)


@dataclass
class Fetch:
    url: str
    method: str = "GET"
    body: Any = None
    copies: int = 1
    timeout: float = 20


def act(action: Paint | Hide) -> str:
    """Dispatches on the action."""
    match action:
        case Paint(colour=colour, coats=coats):
            return f"{coats} of {colour.name}"
        case Hide(place=place):
            return f"{len(place)} letters"


def plan(task: Task) -> Task:
    """Stores a task, and gives it back as it was stored."""
    store.set("task", task)
    return next(task for _, task in store.scan("task", Task))


def picture() -> ToolResult[None]:
    """Gives an image."""
    return ToolResult("A dot.", media=[Media("image/gif", b"GIF89a")])


def fetch(request: Request) -> object:
    ask = request.json(Fetch)
    body = ask.body * ask.copies if isinstance(ask.body, str) else ask.body
    try:
        answer = http.request(
            ask.method, ask.url, body, params={"q": "ä b"}, headers={"X-Probe": "1"}, timeout=ask.timeout
        )
    except Problem as problem:
        return {"problem": problem.code}
    return {"status": answer.status, "text": answer.text, "tag": answer.headers.get("etag")}


def granted(request: Request) -> list[str]:
    user = request.caller.user_id
    calls: list[Callable[[], object]] = [
        lambda: agents.create(user),
        lambda: agents.run("s", "Go", listen=True),
        lambda: agents.answer("s", "r", "Yes"),
        lambda: agents.approve("s", "r", allow=True),
        lambda: agents.sessions(user),
        lambda: agents.listen("s"),
        lambda: agents.cancel("s"),
        lambda: agents.remove("s"),
        lambda: transcripts.read(user, "s"),
        lambda: transcripts.observe(user, "s"),
        lambda: connectors.tools(user),
        lambda: connectors.call("r", {}),
    ]
    codes = set()
    for call in calls:
        try:
            call()
            codes.add("ok")
        except Problem as problem:
            codes.add(problem.code)
    transcripts.unobserve("s")
    return sorted(codes)


def undo(request: Request) -> None:
    outcome = wake(request.caller, "Never mind.")
    assert isinstance(outcome, Delivered)
    withdraw(outcome.id)


def late_imports(request: Request) -> list[object]:
    logging.getLogger("library").warning("from a library")
    return [
        datetime.strptime("3 May 2021", "%d %B %Y").date(),
        "é".encode("cp1252").decode("latin-1").encode("utf-16").decode("utf-16"),
    ]


def many(request: Request) -> int:
    for index in range(600):
        store.set(f"many/{index:03}", index)
    return sum(value for _, value in store.scan("many/", int))


def regret() -> None:
    """Writes, and then refuses."""
    store.set("regret", 1)
    raise Refusal("On second thoughts, no.")


def deleted(notice: SessionDeleted) -> None:
    store.set("deleted", notice.session_id)


def add_to(app: App) -> None:
    for tool in (act, plan, picture, regret):
        app.tool(tool)
    app.on_notice(deleted)
    app.post("/fetch")(fetch)
    app.get("/granted")(granted)
    app.post("/regret")(lambda request: regret())
    app.post("/undo")(undo)
    app.get("/late-imports")(late_imports)
    app.post("/many")(many)
    app.get("/early")(lambda request: EARLY)
    app.get("/generators")(lambda request: [f"<{UNSEEDED.getrandbits(64)}>", SEEDED.randrange(100)])
    app.get("/items/{name}/{rest:path}")(lambda request: {**request.params, **request.query})
    app.post("/task")(lambda request: request.json(Task))
    app.post("/say")(lambda request: wake(request.caller, request.json()))
