"""Stops two leaks in the components of componentize-py 0.25.1.

Its runtime never frees its copy of a `bytes` that goes to the host, nor the block that it allocates for an
empty string or list. This adds a wrapper for each function at fault, and exports it under that one's name.
"""

from __future__ import annotations

import io
from collections.abc import Iterator

POP_LIST, DEALLOC, REALLOC = b"wit_dylib_pop_list", b"wit_dylib_dealloc_bytes", b"cabi_realloc"
PREAMBLE = 8
CORE_MODULE = 1
CUSTOM, IMPORTS, FUNCTIONS, EXPORTS, CODE = 0, 2, 3, 7, 10
FUNCTION, TABLE, MEMORY = 0, 1, 2


class Reader(io.BytesIO):
    """Reads WebAssembly's binary format."""

    def number(self) -> int:
        byte = self.read(1)[0]
        return byte if byte < 128 else byte - 128 + (self.number() << 7)

    def sized(self) -> bytes:
        return self.read(self.number())


def number(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value % 128 + 128]) + number(value >> 7)


def sized(data: bytes) -> bytes:
    return number(len(data)) + data


def sections(binary: bytes) -> Iterator[tuple[int, bytes]]:
    reader = Reader(binary[PREAMBLE:])
    while kind := reader.read(1):
        yield kind[0], reader.sized()


def rebuilt(binary: bytes, parts: Iterator[tuple[int, bytes]]) -> bytes:
    return binary[:PREAMBLE] + b"".join(bytes([kind]) + sized(body) for kind, body in parts)


def appended(section: bytes, item: bytes) -> bytes:
    reader = Reader(section)
    return number(reader.number() + 1) + reader.read() + item


def imported_functions(section: bytes) -> int:
    reader, count = Reader(section), 0
    for _ in range(reader.number()):
        reader.sized(), reader.sized()
        kind = reader.number()
        count += kind == FUNCTION
        if kind == TABLE:
            reader.number()
        first = reader.number()
        # A function has its type; a global, a type and a flag; limits, a flag, a least and maybe a most.
        for _ in range(0 if kind == FUNCTION else 1 + first % 2 if kind in (TABLE, MEMORY) else 1):
            reader.number()
    return count


def freeing_pop_list(pop_list: int, dealloc: int) -> list[bytes]:
    """Takes the call, the list's type, and where the copy's address goes, which is null if there is none."""
    copy = b"\x20\x02\x28\x02\x00"  # local.get 2, i32.load
    return [
        b"\x01\x01\x7f",  # one local, for the length
        b"\x20\x00\x20\x01\x20\x02\x10" + number(pop_list) + b"\x21\x03",  # length = pop_list(…)
        copy + b"\x04\x40",  # if copy
        b"\x20\x00" + copy + b"\x20\x03\x41\x01\x41\x01",  # call, copy, length, aligned to 1, when it ends
        b"\x10" + number(dealloc) + b"\x0b",  # dealloc(…), end
        b"\x20\x03\x0b",  # return length
    ]


def sparing_realloc(realloc: int) -> list[bytes]:
    """Gives null for the size 0. The runtime frees an empty `bytes`, and null is safe to free."""
    return [
        b"\x00",  # no locals
        b"\x20\x03\x04\x7f",  # if size
        b"\x20\x00\x20\x01\x20\x02\x20\x03\x10" + number(realloc),  # realloc(…)
        b"\x05\x41\x00\x0b\x0b",  # else 0
    ]


def mended_module(module: bytes) -> bytes:
    parts = dict(sections(module))
    reader = Reader(parts.get(EXPORTS, b"\0"))
    exports = {reader.sized(): (reader.number(), reader.number()) for _ in range(reader.number())}
    if POP_LIST not in exports:
        return module
    imported, reader = imported_functions(parts[IMPORTS]), Reader(parts[FUNCTIONS])
    types = [reader.number() for _ in range(reader.number())]
    wrappers = {
        POP_LIST: freeing_pop_list(exports[POP_LIST][1], exports[DEALLOC][1]),
        REALLOC: sparing_realloc(exports[REALLOC][1]),
    }
    for index, (name, body) in enumerate(wrappers.items(), imported + len(types)):
        parts[FUNCTIONS] = appended(parts[FUNCTIONS], number(types[exports[name][1] - imported]))
        parts[CODE] = appended(parts[CODE], sized(b"".join(body)))
        exports[name] = (FUNCTION, index)
    entries = [sized(name) + number(kind) + number(index) for name, (kind, index) in exports.items()]
    parts[EXPORTS] = number(len(entries)) + b"".join(entries)
    # Only custom sections repeat.
    return rebuilt(
        module, ((kind, part if kind == CUSTOM else parts[kind]) for kind, part in sections(module))
    )


def mended(component: bytes) -> bytes:
    """The component, with the leaks stopped."""
    parts = sections(component)
    return rebuilt(component, ((kind, mended_module(p) if kind == CORE_MODULE else p) for kind, p in parts))
