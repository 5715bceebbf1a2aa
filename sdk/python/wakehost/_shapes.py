"""Type hints as JSON: the schema of a hint, and values read from and written to JSON by it."""

import dataclasses
import json
import typing
from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, get_args, get_origin
from uuid import UUID

T = TypeVar("T")
SEALED = object()

Sealed = Annotated[T, SEALED]
"""A tool argument that the chat never shows: `move: Sealed[str]`."""

_SCALARS = {NoneType: "null", bool: "boolean", int: "integer", float: "number", str: "string"}
_FORMATS: dict[type, tuple[str, Callable[[str], object]]] = {
    datetime: ("date-time", datetime.fromisoformat),
    date: ("date", date.fromisoformat),
    UUID: ("uuid", UUID),
}
_ARRAYS = {list: list, Sequence: list, set: set, frozenset: frozenset, tuple: tuple}


class Mismatch(ValueError):
    """JSON that does not fit a type. It names the place and never the value, which may be sealed."""


class Field(NamedTuple):
    """A field of a dataclass or a TypedDict."""

    name: str
    hint: Any
    required: bool


class _Hint(NamedTuple):
    kind: Any
    args: tuple[Any, ...]
    notes: tuple[Any, ...]


def take_apart(hint: Any, notes: tuple[Any, ...] = ()) -> _Hint:
    """Sees through aliases, and gathers what `Annotated` attaches."""
    kind, args = get_origin(hint) or hint, get_args(hint)
    if kind is Annotated:
        return take_apart(args[0], args[1:] + notes)
    if kind in (typing.Required, typing.NotRequired):
        return take_apart(args[0], notes)
    for alias in ("__value__", "__supertype__"):
        if hasattr(hint, alias):
            return take_apart(getattr(hint, alias), notes)
    return _Hint({None: NoneType, typing.Union: UnionType, object: Any}.get(kind, kind), args, notes)


def records(hint: Any) -> list[Any]:
    """The dataclasses or TypedDicts that a hint is one of; none if it can be anything else."""
    kind, args, _ = take_apart(hint)
    if kind is UnionType:
        members = [records(arg) for arg in args]
        return [record for member in members for record in member] if all(members) else []
    return [kind] if _is_record(kind) else []


def _is_record(kind: Any) -> bool:
    return dataclasses.is_dataclass(kind) or typing.is_typeddict(kind)


@cache
def fields(record: Any) -> tuple[Field, ...]:
    """A record's fields. A tag is required even with a default: it tells a union's members apart."""
    hints = typing.get_type_hints(record, include_extras=True)
    if typing.is_typeddict(record):
        return tuple(Field(name, hint, name in record.__required_keys__) for name, hint in hints.items())
    return tuple(
        Field(
            field.name,
            hints[field.name],
            field.default is field.default_factory is dataclasses.MISSING or bool(_tag(hints[field.name])),
        )
        for field in dataclasses.fields(record)
        if field.init
    )


def _tag(hint: Any) -> tuple[Any, ...]:
    kind, args, _ = take_apart(hint)
    return args if kind is Literal and len(args) == 1 else ()


def sealed(hint: Any) -> list[str]:
    """The names of the `Sealed` fields of a record, or of a union of records."""
    names = {f.name for record in records(hint) for f in fields(record) if _is_sealed(f.hint, {record})}
    return sorted(names)


def _is_sealed(hint: Any, seen: set[Any]) -> bool:
    # The host seals whole arguments, so a sealed part seals the argument that holds it.
    kind, args, notes = take_apart(hint)
    if _is_record(kind) and kind not in seen:
        seen.add(kind)
        args = tuple(field.hint for field in fields(kind))
    return SEALED in notes or (kind is not Literal and any(_is_sealed(arg, seen) for arg in args))


def schema(hint: Any) -> dict[str, Any]:
    """The JSON Schema of a hint. In `Annotated`, a string describes, and a dict adds keywords."""
    recurring: dict[str, Any] = {}

    def of(hint: Any, within: tuple[Any, ...]) -> dict[str, Any]:
        kind, args, notes = take_apart(hint)
        result = bare(kind, args, within)
        for note in notes:
            result |= (
                {"description": note} if isinstance(note, str) else note if isinstance(note, dict) else {}
            )
        return result

    def bare(kind: Any, args: tuple[Any, ...], within: tuple[Any, ...]) -> dict[str, Any]:
        if kind is Any:
            return {}
        if kind in _SCALARS:
            return {"type": _SCALARS[kind]}
        if kind in _FORMATS:
            return {"type": "string", "format": _FORMATS[kind][0]}
        if choices := _choices(kind, args):
            values = [_plain(choice) for choice in choices]
            types = {_SCALARS[type(value)] for value in values}
            return ({"type": types.pop()} if len(types) == 1 else {}) | {"enum": values}
        if kind is UnionType:
            return {"anyOf": [of(arg, within) for arg in args]}
        if _is_fixed(kind, args):
            items = [of(arg, within) for arg in args]
            return {"type": "array", "prefixItems": items, "minItems": len(args), "maxItems": len(args)}
        if kind in _ARRAYS:
            return {"type": "array", "items": of(args[0] if args else Any, within)}
        if kind in (dict, Mapping) and (not args or take_apart(args[0]).kind is str):
            return {"type": "object", "additionalProperties": of(args[1] if args else Any, within)}
        if not _is_record(kind):
            raise _unsupported(kind)
        name = f"{kind.__module__}.{kind.__name__}"
        if kind in within:
            recurring[name] = None
            return {"$ref": f"#/$defs/{name}"}
        result = {
            "type": "object",
            "properties": {field.name: of(field.hint, (*within, kind)) for field in fields(kind)},
            "required": [field.name for field in fields(kind) if field.required],
        }
        # Without a docstring, a dataclass has its signature for one.
        if kind.__doc__ and not kind.__doc__.startswith(f"{kind.__name__}("):
            result["description"] = " ".join(kind.__doc__.split())
        if name in recurring:
            recurring[name] = dict(result)
        return result

    return of(hint, ()) | ({"$defs": recurring} if recurring else {})


def _choices(kind: Any, args: tuple[Any, ...]) -> tuple[Any, ...]:
    return (
        tuple(kind) if isinstance(kind, type) and issubclass(kind, Enum) else args if kind is Literal else ()
    )


def _plain(choice: Any) -> Any:
    return choice.value if isinstance(choice, Enum) else choice


def _is_fixed(kind: Any, args: tuple[Any, ...]) -> bool:
    return kind is tuple and bool(args) and args[-1] is not ...


def _unsupported(kind: Any) -> TypeError:
    return TypeError(f"{kind} has no JSON form: use dataclasses, lists, dicts with str keys, and scalars")


def read(hint: Any, value: Any, at: str) -> Any:
    """Builds a value of a type from parsed JSON. `at` names the value in a `Mismatch`."""
    kind, args, _ = take_apart(hint)
    if kind is Any or (type(value) is kind and kind in _SCALARS):
        return value
    if kind in (int, float) and type(value) in (int, float) and abs(value) < 1e308 and kind(value) == value:
        return kind(value)
    if kind in _SCALARS:
        raise Mismatch(f"{at} must be of type {_SCALARS[kind]}")
    if kind in _FORMATS:
        try:
            return _FORMATS[kind][1](read(str, value, at))
        except ValueError:
            raise Mismatch(f"{at} must be a {_FORMATS[kind][0]} string") from None
    if choices := _choices(kind, args):
        for choice in choices:
            if _plain(choice) == value and isinstance(_plain(choice), bool) == isinstance(value, bool):
                return choice
        raise Mismatch(f"{at} must be {' or '.join(dumps(choice) for choice in choices)}")
    if kind is UnionType:
        return _read_union(args, value, at)
    if kind in _ARRAYS:
        return _read_array(kind, args, value, at)
    if kind not in (dict, Mapping) and not _is_record(kind):
        raise _unsupported(kind)
    if not isinstance(value, dict):
        raise Mismatch(f"{at} must be an object")
    if not _is_record(kind):
        if args and take_apart(args[0]).kind is not str:
            raise _unsupported(hint)
        return {key: read(args[1] if args else Any, item, f"a value of {at}") for key, item in value.items()}
    given = {}
    for name, field_hint, required in fields(kind):
        if name in value:
            given[name] = read(field_hint, value[name], f"{at}.{name}")
        elif required:
            raise Mismatch(f"{at}.{name} is missing")
    return kind(**given)


def _read_array(kind: Any, args: tuple[Any, ...], value: Any, at: str) -> Any:
    if not isinstance(value, list):
        raise Mismatch(f"{at} must be an array")
    hints = args if _is_fixed(kind, args) else (args[0] if args else Any,) * len(value)
    if len(hints) != len(value):
        raise Mismatch(f"{at} must have {len(hints)} items")
    return _ARRAYS[kind](read(hints[index], item, f"{at}[{index}]") for index, item in enumerate(value))


def _read_union(members: tuple[Any, ...], value: Any, at: str) -> Any:
    if value is None and NoneType in members:
        return None
    # Where a tag picks the member, only that member's mismatch says anything of use.
    tagged = [member for member in members if _has_tag_of(member, value)]
    mismatches = []
    for member in tagged or members:
        try:
            return read(member, value, at)
        except Mismatch as mismatch:
            mismatches.append(str(mismatch))
    raise Mismatch(", or ".join(dict.fromkeys(mismatches)))


def _has_tag_of(member: Any, value: Any) -> bool:
    return isinstance(value, dict) and any(
        _plain(tag) == value.get(field.name)
        for record in records(member)
        for field in fields(record)
        for tag in _tag(field.hint)
    )


def loads(hint: Any, text: str | bytes, at: str) -> Any:
    """Parses JSON, and builds a value of a type from it."""

    def refuse(constant: str) -> None:
        raise ValueError(constant)

    try:
        value = json.loads(text, parse_constant=refuse)
    except (ValueError, RecursionError):
        raise Mismatch(f"{at} is not JSON") from None
    return read(hint, value, at)


def _written(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, set | frozenset):
        # A set's own order can tell a reader in which order it was filled.
        return sorted(value, key=dumps)
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, UUID):
        return str(value)
    raise _unsupported(type(value))


_encoder = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_written)


def dumps(value: object) -> str:
    """Writes a value as JSON."""
    return _encoder.encode(value)
