"""What crosses to the host. A wrong type or a lone surrogate would trap there, with no traceback."""

import dataclasses
import re
from collections.abc import Callable
from types import NoneType, UnionType
from typing import Any, ParamSpec, TypeVar, get_type_hints

from componentize_py_types import Err

from ._errors import Problem
from ._shapes import dumps, fields, take_apart

P = ParamSpec("P")
R = TypeVar("R")

_SURROGATE = re.compile("[\ud800-\udfff]")

running = False
"""False while the app is imported, which happens in the build, with no host."""

staged = False
"""Whether the running call has effects that would commit if it returned."""


def need_host() -> None:
    """Raises where a call to the host would trap."""
    if not running:
        raise RuntimeError("top-level code runs in the build, with no host: move this call to @app.on_load")


def well_formed(text: str) -> str:
    """Replaces lone surrogates, which JSON from a page or a model can hold."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def json_bytes(value: object) -> bytes:
    """A value as JSON, in UTF-8."""
    return well_formed(dumps(value)).encode()


def checker(hint: Any, name: str) -> Callable[[Any], Any]:
    """Makes a function that readies a value for the bindings' type `hint`, or raises `TypeError`."""
    kind, args, _ = take_apart(hint)
    if kind is UnionType:
        members = {take_apart(arg).kind: checker(arg, name) for arg in args}
        first = next(iter(members.values()))
        return lambda value: members.get(type(value), first)(value)

    accepted, finish = _finisher(kind, args, name)

    def check(value: Any) -> Any:
        if not isinstance(value, accepted):
            raise TypeError(f"{name} must be {kind.__name__}, not {type(value).__name__}")
        return finish(value)

    return check


def _finisher(kind: Any, args: tuple[Any, ...], name: str) -> tuple[Any, Callable[[Any], Any]]:
    def unsigned(number: int) -> int:
        if not 0 <= number < 2**32:
            raise ValueError(f"{name} is out of range")
        return number

    if kind is str:
        return str, well_formed
    if kind is bytes:
        return bytes | bytearray | memoryview, bytes
    if kind is int:
        return int, unsigned
    if kind is list:
        item = checker(args[0], f"an item of {name}")
        return list | tuple, lambda items: [item(value) for value in items]
    if kind is tuple:
        parts = [checker(arg, name) for arg in args]
        return tuple, lambda values: tuple(part(value) for part, value in zip(parts, values, strict=True))
    if kind is not NoneType and dataclasses.is_dataclass(kind):
        build: Any = kind
        named = [(field.name, checker(field.hint, field.name)) for field in fields(build)]
        return kind, lambda record: build(*[check(getattr(record, field)) for field, check in named])
    return kind, lambda value: value


def cause(error: Err[R]) -> R:
    """What an error of the bindings holds. Its traceback is a cycle, which would keep the call's data."""
    return error.with_traceback(None).value


def imported(function: Callable[P, R]) -> Callable[P, R]:
    """Wraps a function of the bindings: it checks its positional arguments, and raises `Problem`."""
    checks = [checker(hint, name) for name, hint in get_type_hints(function).items() if name != "return"]
    raw: Callable[..., R] = function

    def call(*args: P.args, **_: P.kwargs) -> R:
        need_host()
        try:
            return raw(*[check(arg) for check, arg in zip(checks, args, strict=True)])
        except Err as error:
            problem = cause(error)
        raise Problem(problem.code, problem.detail)

    return call


def staging(function: Callable[P, R]) -> Callable[P, R]:
    """As `imported`, for a function with an effect."""
    inner = imported(function)

    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        global staged
        result = inner(*args, **kwargs)
        staged = True
        return result

    return call
