"""The app's durable keys and values. A call's writes commit together, with its wakes and events."""

from collections.abc import Iterator
from typing import Any, TypeVar, overload

from wit_world.imports import store as raw

from ._boundary import imported, json_bytes, staging
from ._shapes import loads

T = TypeVar("T")

_get = imported(raw.get)
_set = staging(raw.set)
_delete = staging(raw.delete)
_scan = imported(raw.scan)
_PAGE = 256


@overload
def get(key: str, kind: type[T]) -> T | None: ...
@overload
def get(key: str, kind: object = Any) -> Any: ...
def get(key: str, kind: object = Any) -> Any:
    """The JSON value under a key, read as `kind`, or None."""
    value = _get(key)
    return None if value is None else loads(kind, value, f"store[{key!r}]")


def set(key: str, value: object) -> None:
    """Stores a value as JSON."""
    _set(key, json_bytes(value))


def delete(key: str) -> None:
    """Deletes a key, if it is there."""
    _delete(key)


@overload
def scan(prefix: str, kind: type[T], *, after: str | None = None) -> Iterator[tuple[str, T]]: ...
@overload
def scan(prefix: str, kind: object = Any, *, after: str | None = None) -> Iterator[tuple[str, Any]]: ...
def scan(prefix: str, kind: object = Any, *, after: str | None = None) -> Iterator[tuple[str, Any]]:
    """The keys under a prefix in byte order, with their JSON values read as `kind`."""
    return ((key, loads(kind, value, f"store[{key!r}]")) for key, value in scan_bytes(prefix, after=after))


def get_bytes(key: str) -> bytes | None:
    """The bytes under a key, or None."""
    return _get(key)


def set_bytes(key: str, value: bytes) -> None:
    """Stores bytes as they are."""
    _set(key, value)


def scan_bytes(prefix: str, *, after: str | None = None) -> Iterator[tuple[str, bytes]]:
    """The keys under a prefix in byte order, with their bytes. It reads a page at a time."""
    while page := _scan(prefix, after, _PAGE):
        yield from ((entry.key, entry.value) for entry in page)
        after = page[-1].key
