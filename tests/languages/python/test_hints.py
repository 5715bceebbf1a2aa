"""Type hints as schemas and values. This needs no host, and runs on the machine's own Python."""

import json
import unittest
from dataclasses import dataclass
from typing import Any, Literal, NotRequired, TypedDict

from wakehost import App, Caller, Sealed, Tool, ToolResult
from wakehost._shapes import Mismatch, dumps, loads


@dataclass
class Left:
    size: int
    side: Literal["left"] = "left"


@dataclass
class Right:
    size: int
    secret: Sealed[str] | None = None
    side: Literal["right"] = "right"


class Options(TypedDict):
    depth: int
    label: NotRequired[str]


class Values(unittest.TestCase):
    def test_a_value_is_read_back_as_it_was_written(self) -> None:
        cases: list[tuple[object, object]] = [
            (list[Left | Right], [Right(1), Left(1)]),
            (dict[str, tuple[int, str]], {"a": (1, "b")}),
            (tuple[float, ...], (0.5, 2.0)),
            (set[str] | None, {"b", "a"}),
            (Options, {"depth": 2**70}),
        ]
        for hint, value in cases:
            self.assertEqual(loads(hint, dumps(value), "it"), value)

    def test_a_mismatch_names_the_place_and_never_the_value(self) -> None:
        cases: list[tuple[object, str, str]] = [
            (int, "true", "it must be of type integer"),
            (int, "1.5", "it must be of type integer"),
            (int, "1e999", "it must be of type integer"),
            (float, "NaN", "it is not JSON"),
            (Any, "[" * 100_000, "it is not JSON"),
            (Literal[1], "true", "it must be 1"),
            (tuple[int, int], "[1]", "it must have 2 items"),
            (Left | Right, '{"side": "right", "size": "rock"}', "it.size must be of type integer"),
            (Left | Right, '{"size": 1}', "it.side is missing"),
        ]
        for hint, text, expected in cases:
            with self.assertRaises(Mismatch) as raised:
                loads(hint, text, "it")
            self.assertEqual(str(raised.exception), expected)


class Tools(unittest.TestCase):
    def test_a_seal_anywhere_in_an_argument_seals_that_argument(self) -> None:
        def union(move: Left | Right) -> None: ...
        def nested(moves: list[Right], note: str) -> None: ...
        def whole(move: Sealed[Left]) -> None: ...

        sealed = [Tool(function).registration.sealed for function in (union, nested, whole)]
        self.assertEqual(sealed, [["secret"], ["moves"], ["move"]])

    def test_the_return_hint_gives_the_output_schema(self) -> None:
        def plain() -> Options:
            return {"depth": 1}

        def wrapped() -> ToolResult[Options]:
            return ToolResult("text", plain())

        def neither() -> ToolResult[None]:
            return ToolResult("text")

        for function in (plain, wrapped):
            tool = Tool(function)
            self.assertEqual(json.loads(tool.registration.output_schema or "")["required"], ["depth"])
            self.assertEqual(tool.call(Caller("user", "chat"), "{}").structured, '{"depth":1}')
        self.assertIsNone(Tool(neither).registration.output_schema)

    def test_a_written_schema_goes_with_a_dict(self) -> None:
        def count(arguments: dict[str, Any]) -> int:
            return len(arguments)

        tool = Tool(count, name="n", schema={"type": "object"}, sealed=["a"], annotations={"title": "N"})
        self.assertEqual(
            list(vars(tool.registration).values()),
            ["n", "", '{"type":"object"}', None, ["a"], '{"title":"N"}'],
        )
        self.assertEqual(tool.call(Caller("user", "chat"), '{"a": 1, "b": 2}').text, "2")

    def test_what_cannot_be_a_tool_is_named_when_it_is_declared(self) -> None:
        async def waits() -> None: ...
        def binary(data: bytes) -> None: ...

        cases: list[tuple[Any, str]] = [(waits, "is async"), (binary, "no JSON"), (lambda x: x, "hint for x")]
        for function, expected in cases:
            with self.assertRaisesRegex(TypeError, expected):
                App().tool(function)
