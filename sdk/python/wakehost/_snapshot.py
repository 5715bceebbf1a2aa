"""Imports the app in the build, and mends what a snapshot of the interpreter would get wrong."""

import importlib
import linecache
import random
import re
import sys
import traceback
import weakref
from pathlib import Path
from typing import Any

from ._app import App

# The standard library imports these on first use, and an instance can import nothing.
_LATE_IMPORTS = """
    _colorize _strptime _suggestions ast calendar copy difflib heapq statistics tokenize unicodedata warnings
    encodings.ascii encodings.cp1252 encodings.cp437 encodings.idna encodings.latin_1 encodings.punycode
    encodings.unicode_escape encodings.utf_16 encodings.utf_16_be encodings.utf_16_le encodings.utf_32
    encodings.utf_8_sig
"""

# Where componentize-py mounts its first `--python-path`.
_APP_FOLDER = "/0/"
_DISPATCH_FRAME = re.compile(r'  File "/1/wakehost(_main|/_app|/_routes|/_tools)\.py".*\n')

_unseeded: "weakref.WeakSet[random.Random]" = weakref.WeakSet()


def import_app() -> App:
    """Imports `app.py`, and gives its `App`."""
    for name in _LATE_IMPORTS.split():
        importlib.import_module(name)

    sys.dont_write_bytecode = True
    seed = random.Random.seed

    def watched(generator: random.Random, a: Any = None, version: int = 2) -> None:
        (_unseeded.add if a is None else _unseeded.discard)(generator)
        seed(generator, a, version)

    random.Random.seed = watched  # type: ignore[method-assign, assignment]
    app = getattr(importlib.import_module("app"), "app", None)
    random.Random.seed = seed  # type: ignore[method-assign]
    if not isinstance(app, App):
        raise TypeError("app.py must have `app = wakehost.App()` at its top level")

    # An instance has no source files. An entry without a time is never checked against one.
    for module in list(sys.modules.values()):
        file = getattr(module, "__file__", None) or ""
        if file.startswith(_APP_FOLDER):
            linecache.cache[file] = (Path(file).stat().st_size, None, linecache.getlines(file), file)
    return app


def reseed() -> None:
    """Gives this instance its own numbers, from `random` and from each `Random()` made at top level."""
    random.seed()
    for generator in _unseeded:
        generator.seed()


def trace() -> str:
    """The traceback of the exception being handled, from the app's handler on, with its files' own names."""
    return _DISPATCH_FRAME.sub("", traceback.format_exc()).replace(f'File "{_APP_FOLDER}', 'File "').rstrip()
