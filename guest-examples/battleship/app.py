"""Battleship, with a game for each chat. Each of the person's shots wakes the agent to fire back."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Annotated, Literal

from game import Game
from sea import Berth, Foul
from wakehost import (
    App,
    Caller,
    Delivered,
    Ending,
    Outcome,
    Problem,
    Refusal,
    Request,
    Session,
    SessionDeleted,
    ToolResult,
    WakeEnded,
    events,
    store,
    wake,
    withdraw,
)

app = App()


@dataclass
class Table:
    """A game, and what came of asking the agent for its next shot."""

    game: Game = field(default_factory=Game)
    wake: Outcome | None = None
    ending: Ending | None = None

    @property
    def awaited(self) -> str | None:
        """The delivery whose answer is still to come."""
        return self.wake.id if isinstance(self.wake, Delivered) and not self.ending else None

    def view(self) -> dict[str, object]:
        return self.game.for_page() | {"wake": self.wake, "ending": self.ending}

    def save(self, session_id: str) -> None:
        store.set(session_id, self)
        events.publish_to_session(session_id, "game", self.view())

    def ask_agent(self, session: Session) -> None:
        if self.game.turn == "agent" and not self.awaited:
            message = f"I fired at {self.game.agent.chart().report()}.\n{self.game.for_chat()}"
            self.wake, self.ending = wake(session, message, tools=["play"]), None

    def stop_waiting(self) -> None:
        if self.awaited:
            # This fails once the wake's turn has started, and then that turn's shot is refused.
            with suppress(Problem):
                withdraw(self.awaited)
        self.wake = self.ending = None


@contextmanager
def table_of(caller: Caller) -> Iterator[Table]:
    """The caller's table, which is saved and sent to the page if it has changed."""
    if caller.session_id is None:
        raise Refusal("This view belongs to no chat.", code="no_chat", status=409)
    stored = store.get(caller.session_id, Table)
    table, before = stored or Table(), repr(stored)
    try:
        yield table
    except Foul as foul:
        raise Refusal(str(foul), status=409) from None
    if repr(table) != before:
        table.save(caller.session_id)


@app.get("/game")
def show(request: Request) -> object:
    with table_of(request.caller) as table:
        return table.view()


@app.post("/fleet")
def place(request: Request) -> None:
    with table_of(request.caller) as table:
        table.game.place(request.json(list[Berth]))


@app.post("/shuffle")
def shuffle(request: Request) -> None:
    with table_of(request.caller) as table:
        table.game.place(None)


@app.post("/start")
def start(request: Request) -> None:
    with table_of(request.caller) as table:
        table.game.started = True


@app.post("/fire/{cell}")
def fire(request: Request) -> None:
    with table_of(request.caller) as table:
        table.game.fire("person", request.params["cell"])
        table.ask_agent(request.caller)


@app.post("/ask")
def ask_again(request: Request) -> None:
    with table_of(request.caller) as table:
        table.ask_agent(request.caller)


@app.post("/resign")
def resign(request: Request) -> None:
    with table_of(request.caller) as table:
        table.game.resign("person")
        table.stop_waiting()


@app.post("/new")
def new_game(request: Request) -> None:
    with table_of(request.caller) as table:
        table.game = Game()
        table.stop_waiting()


@dataclass
class Fire:
    """Fire one shot at the person's sea."""

    action: Literal["fire"]
    cell: Annotated[str, "A row from A to H and a column from 1 to 8, such as C4."]


@dataclass
class State:
    """See whose turn it is, and your shots so far. Once the game is over, see both fleets."""

    action: Literal["state"]


@dataclass
class Resign:
    """Give the game up."""

    action: Literal["resign"]


@dataclass
class NewGame:
    """Begin another game. The person places their ships, and fires first."""

    action: Literal["new_game"]


@app.tool
def play(caller: Caller, move: Fire | State | Resign | NewGame) -> ToolResult[None]:
    """Plays battleship against the person, in this chat's game. Your own fleet is placed for you."""
    with table_of(caller) as table:
        if isinstance(move, State):
            return ToolResult(table.game.for_chat())
        if caller.delivery not in (None, table.awaited):
            raise Refusal("This turn was for an earlier shot or game. Wait until you are asked again.")
        report = ""
        match move:
            case Fire(cell=cell):
                table.game.fire("agent", cell)
                report = f"You fired at {table.game.person.chart().report()}.\n"
            case Resign():
                table.game.resign("agent")
            case NewGame():
                table.game = Game()
        table.stop_waiting()
        return ToolResult(report + table.game.for_chat(), terminate=True)


@app.on_notice
def wake_ended(notice: WakeEnded) -> None:
    """The agent's shot clears the wake, so one that is still awaited has ended without a shot."""
    if notice.session_id and (table := store.get(notice.session_id, Table)) and table.awaited == notice.id:
        table.ending = notice.ending
        table.save(notice.session_id)


@app.on_notice
def session_deleted(notice: SessionDeleted) -> None:
    if notice.session_id:
        store.delete(notice.session_id)
