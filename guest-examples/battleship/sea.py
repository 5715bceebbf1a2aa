"""The rules: a `Sea` holds a fleet, and its `Chart` is all that the opponent may know of it."""

from contextlib import suppress
from dataclasses import dataclass, field
from random import SystemRandom

ROWS = "ABCDEFGH"
SIZE = len(ROWS)
CELLS = [f"{row}{column}" for row in ROWS for column in range(1, SIZE + 1)]
FLEET = {"battleship": 4, "cruiser": 3, "submarine": 3, "destroyer": 2}


class Foul(Exception):
    """A move that the rules forbid. Its text gives nothing away."""


def position(cell: str) -> tuple[int, int]:
    if cell not in CELLS:
        raise Foul(f"A cell is a row and a column, from {CELLS[0]} to {CELLS[-1]}.")
    return divmod(CELLS.index(cell), SIZE)


@dataclass
class Berth:
    """Where a ship lies: from its top or left end, across or down."""

    bow: str
    across: bool


@dataclass
class Ship:
    name: str
    cells: list[str]


@dataclass
class Chart:
    """The shots at a sea, and what came of them. A ship shows only once each of its cells is hit."""

    misses: list[str]
    hits: list[str]
    sunk: list[Ship]
    last: str | None

    def report(self) -> str:
        """What the last shot did."""
        sunk = [ship.name for ship in self.sunk if self.last in ship.cells]
        result = f"the {sunk[0]} sinks" if sunk else "a hit" if self.last in self.hits else "a miss"
        return f"{self.last}: {result}"

    def __str__(self) -> str:
        marks = dict.fromkeys(self.misses, "o") | dict.fromkeys(self.hits, "x")
        marks |= {cell: "#" for ship in self.sunk for cell in ship.cells}
        columns = range(1, SIZE + 1)
        untried = [cell for cell in CELLS if cell not in marks]
        wounds = [position(cell) for cell, mark in marks.items() if mark == "x"]
        near = [cell for cell in untried if any(_distance(position(cell), hit) == 1 for hit in wounds)]
        sunk = {ship.name for ship in self.sunk}
        afloat = [f"{name} ({length})" for name, length in FLEET.items() if name not in sunk]
        return "\n".join(
            [
                "Your shots (o miss, x hit, # sunk):",
                " ".join([" ", *map(str, columns)]),
                *(" ".join([row, *(marks.get(f"{row}{column}", ".") for column in columns)]) for row in ROWS),
                f"Afloat: {', '.join(afloat)}",
                *([f"Next to a hit: {' '.join(near)}"] if near else []),
                f"Untried: {' '.join(untried)}",
            ]
        )


def _distance(one: tuple[int, int], other: tuple[int, int]) -> int:
    return abs(one[0] - other[0]) + abs(one[1] - other[1])


@dataclass
class Sea:
    ships: list[Ship]
    shots: list[str] = field(default_factory=list)

    @staticmethod
    def of(berths: list[Berth]) -> "Sea":
        """A sea with the fleet's ships, in order, at these berths."""
        if len(berths) != len(FLEET):
            raise Foul(f"A fleet has {len(FLEET)} ships.")
        ships: list[Ship] = []
        for (name, length), berth in zip(FLEET.items(), berths, strict=True):
            row, column = position(berth.bow)
            if (column if berth.across else row) + length > SIZE:
                raise Foul(f"The {name} does not fit there.")
            cells = CELLS[row * SIZE + column :: 1 if berth.across else SIZE][:length]
            if any(cell in ship.cells for ship in ships for cell in cells):
                raise Foul("Two ships cannot share a cell.")
            ships.append(Ship(name, cells))
        return Sea(ships)

    @staticmethod
    def random() -> "Sea":
        # The person sees many fleets of their own, and must not be able to predict the agent's from them.
        dice = SystemRandom()
        while True:
            with suppress(Foul):
                return Sea.of([Berth(dice.choice(CELLS), dice.random() < 0.5) for _ in FLEET])

    def fire(self, cell: str) -> None:
        position(cell)
        if cell in self.shots:
            raise Foul(f"You have fired at {cell} already.")
        self.shots.append(cell)

    def chart(self) -> Chart:
        held = {cell for ship in self.ships for cell in ship.cells}
        return Chart(
            misses=[cell for cell in self.shots if cell not in held],
            hits=[cell for cell in self.shots if cell in held],
            sunk=[ship for ship in self.ships if set(ship.cells) <= set(self.shots)],
            last=self.shots[-1] if self.shots else None,
        )

    def is_lost(self) -> bool:
        return len(self.chart().sunk) == len(self.ships)

    def __str__(self) -> str:
        return ", ".join(f"{ship.name} {ship.cells[0]}-{ship.cells[-1]}" for ship in self.ships)
