"""Functions as tools: their schemas come from their type hints."""

import dataclasses
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypedDict, TypeVar, Unpack, get_type_hints

from wit_world.exports import backend

from . import _boundary, _shapes
from ._caller import Caller
from ._errors import Refusal

T = TypeVar("T", covariant=True)

Media = backend.Media


@dataclass(frozen=True)
class ToolResult(Generic[T]):
    """A result with more than text. In a return hint, `T` gives the tool's output schema."""

    text: str = ""
    """What the model reads. If it is empty, the model reads `structured` as JSON."""
    structured: T | None = None
    media: Sequence[Media] = ()
    terminate: bool = False
    """Ends the agent's turn, where the result speaks for itself."""


class ToolOptions(TypedDict, total=False):
    """What a tool does not take from its function."""

    name: str
    description: str
    schema: Mapping[str, Any]
    """The arguments' JSON Schema, in place of the one that the hints give."""
    sealed: Sequence[str]
    """More sealed arguments, for a `schema` whose function takes a dict."""
    annotations: Mapping[str, Any]
    """MCP's tool annotations, such as `{"readOnlyHint": True}`."""


class Tool:
    """A function that the agent can call, by the function's name, described by its docstring.

    A parameter of the type `Caller` gets the caller. If there is one other, and it is a dataclass, a
    TypedDict, a union of those or a dict, it gets all the arguments. Otherwise each is one argument.
    """

    def __init__(self, function: Callable[..., object], **options: Unpack[ToolOptions]) -> None:
        name = options.get("name") or function.__name__
        hints = get_type_hints(function, include_extras=True)
        parameters = inspect.signature(function).parameters
        if untyped := [parameter for parameter in parameters if parameter not in hints]:
            raise TypeError(f"the tool {name} needs a type hint for {', '.join(untyped)}")

        self._function = function
        self._callers = [parameter for parameter in parameters if hints[parameter] is Caller]
        others = [parameter for parameter in parameters if parameter not in self._callers]
        self._whole = others[0] if len(others) == 1 and _is_object(hints[others[0]]) else None
        self._arguments = (
            hints[self._whole]
            if self._whole
            else dataclasses.make_dataclass(
                name, [(other, hints[other], _field(parameters[other])) for other in others], kw_only=True
            )
        )
        output = _output(hints.get("return"))
        self.registration = backend.Tool(
            name,
            options.get("description") or inspect.getdoc(function) or "",
            _shapes.dumps(options.get("schema") or _shapes.schema(self._arguments)),
            output and _shapes.dumps(_shapes.schema(output)),
            [*_shapes.sealed(self._arguments), *options.get("sealed", ())],
            _shapes.dumps(options["annotations"]) if "annotations" in options else None,
        )

    def call(self, caller: Caller, arguments: str) -> backend.ToolResult:
        """Calls the function with the arguments that this JSON holds."""
        try:
            result = self._function(**self._read(arguments), **dict.fromkeys(self._callers, caller))
        except Refusal as refusal:
            if _boundary.staged:
                raise
            return backend.ToolResult(refusal.detail, None, [], is_error=True, terminate=False)
        match result:
            case ToolResult():
                full: ToolResult[object] = result
            case None | str():
                full = ToolResult("Done." if result is None else result)
            case _ if isinstance(result, dict) or dataclasses.is_dataclass(result):
                full = ToolResult(structured=result)
            case _:
                full = ToolResult(_shapes.dumps(result))
        structured = None if full.structured is None else _shapes.dumps(full.structured)
        text = full.text or structured or ""
        return backend.ToolResult(text, structured, list(full.media), False, full.terminate)

    def _read(self, arguments: str) -> dict[str, Any]:
        try:
            value = _shapes.loads(self._arguments, arguments, "arguments")
        except _shapes.Mismatch as mismatch:
            raise Refusal(str(mismatch)) from None
        return {self._whole: value} if self._whole else vars(value)


def _is_object(hint: Any) -> bool:
    # `Sealed[Move]` is one argument: as the whole of them, its seal would have no name to go by.
    kind, _, notes = _shapes.take_apart(hint)
    return _shapes.SEALED not in notes and (kind is dict or bool(_shapes.records(hint)))


def _field(parameter: inspect.Parameter) -> Any:
    if parameter.default is parameter.empty:
        return dataclasses.field()
    return dataclasses.field(default_factory=lambda: parameter.default)


def _output(hint: Any) -> Any:
    kind, args, _ = _shapes.take_apart(hint)
    if kind is ToolResult:
        return _output(args[0]) if args else None
    records = _shapes.records(hint)
    return hint if records and ToolResult not in records else None
