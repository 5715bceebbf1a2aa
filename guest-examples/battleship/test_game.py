"""The rules, on any Python from 3.11: `python3 -m unittest`."""

import random
import unittest

from game import Game, Side
from sea import CELLS, Berth, Foul, Sea

ACROSS = [Berth(bow, across=True) for bow in ("A1", "B1", "C1", "D1")]


def replayed(person: Sea, agent: Sea, shots: list[tuple[Side, str]]) -> Game:
    game = Game(Sea(person.ships), Sea(agent.ships), started=True)
    for side, cell in shots:
        game.fire(side, cell)
    return game


class Rules(unittest.TestCase):
    def test_a_random_fleet_has_twelve_cells_and_can_lie_anywhere(self) -> None:
        fleets = [{cell for ship in Sea.random().ships for cell in ship.cells} for _ in range(1000)]
        self.assertEqual({len(fleet) for fleet in fleets}, {12})
        self.assertEqual(set().union(*fleets), set(CELLS))

    def test_a_ship_neither_leaves_the_sea_nor_crosses_another(self) -> None:
        for berth in (Berth("H8", True), Berth("H8", False), Berth("A4", False), Berth("I1", True)):
            with self.subTest(berth), self.assertRaises(Foul):
                Sea.of([*ACROSS[:3], berth])
        self.assertEqual(Sea.of([*ACROSS[:3], Berth("G8", False)]).ships[3].cells, ["G8", "H8"])

    def test_a_view_depends_on_a_hidden_fleet_only_through_the_shots_at_it(self) -> None:
        # These differ in the destroyer alone, and no shot goes near either.
        one, other = Sea.of(ACROSS), Sea.of([*ACROSS[:3], Berth("H7", True)])
        targets = [cell for cell in CELLS if cell not in ("D1", "D2", "H7", "H8")]
        random.Random(1).shuffle(targets)
        sides: tuple[Side, Side] = ("person", "agent")
        shots = [(side, cell) for cell in targets for side in sides]
        for count in range(len(shots) + 1):
            game = replayed(one, one, shots[:count])
            self.assertEqual(game.for_page(), replayed(one, other, shots[:count]).for_page())
            self.assertEqual(game.for_chat(), replayed(other, other, shots[:count]).for_chat())

    def test_the_agent_wins_by_sinking_every_ship(self) -> None:
        game = Game(Sea.of(ACROSS), Sea.of(ACROSS), started=True)
        for miss, hit in zip(CELLS[40:], [c for ship in game.person.ships for c in ship.cells], strict=False):
            self.assertIsNone(game.winner)
            game.fire("person", miss)
            game.fire("agent", hit)
        self.assertEqual((game.winner, game.turn), ("agent", None))
