"""One chat's game, and the two views of it: the page's, and the chat's.

The person reads the chat too, so the chat's view holds neither fleet. The agent does not need its own.
"""

from dataclasses import dataclass, field
from typing import Literal

from sea import Berth, Foul, Sea

Side = Literal["person", "agent"]


@dataclass
class Game:
    person: Sea = field(default_factory=Sea.random)
    agent: Sea = field(default_factory=Sea.random)
    started: bool = False
    winner: Side | None = None

    @property
    def turn(self) -> Side | None:
        if self.winner or not self.started:
            return None
        return "person" if len(self.agent.shots) == len(self.person.shots) else "agent"

    def place(self, berths: list[Berth] | None) -> None:
        """Moves the person's ships to these berths, or to random ones."""
        if self.started:
            raise Foul("The battle has begun, and ships no longer move.")
        self.person = Sea.random() if berths is None else Sea.of(berths)

    def fire(self, side: Side, cell: str) -> None:
        if self.turn != side:
            raise Foul("It is not your turn.")
        target = self.agent if side == "person" else self.person
        target.fire(cell.strip().upper())
        if target.is_lost():
            self.winner = side

    def resign(self, side: Side) -> None:
        if self.turn is None:
            raise Foul("No battle is under way.")
        self.winner = "agent" if side == "person" else "person"

    def for_page(self) -> dict[str, object]:
        return {
            "turn": self.turn,
            "winner": self.winner,
            "person": {"ships": self.person.ships, **vars(self.person.chart())},
            "agent": {"ships": self.agent.ships if self.winner else [], **vars(self.agent.chart())},
        }

    def for_chat(self) -> str:
        if self.winner:
            verdict = "You win." if self.winner == "agent" else "The person wins."
            return f"{verdict}\nThe person's fleet: {self.person}\nYour fleet: {self.agent}"
        if not self.started:
            return "The person is placing their ships."
        if self.turn == "person":
            return "It is the person's turn."
        return f"It is your turn.\n{self.person.chart()}"
