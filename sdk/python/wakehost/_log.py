"""Sends the standard `logging` module's records to the app's log."""

import logging
import sys

from wit_world.imports import log as raw

from . import _boundary

_write = _boundary.imported(raw.write)
_LEVELS = [
    (logging.ERROR, raw.Level.ERROR),
    (logging.WARNING, raw.Level.WARN),
    (logging.INFO, raw.Level.INFO),
]


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if _boundary.running:
            level = next((level for least, level in _LEVELS if record.levelno >= least), raw.Level.DEBUG)
            _write(level, self.format(record))
        else:
            print(self.format(record), file=sys.stderr)


logging.basicConfig(level=logging.INFO, format="%(message)s", handlers=[_Handler()])

log = logging.getLogger("app")
"""A standard logger for the app, at every level. Other loggers reach the log from INFO up."""
log.setLevel(logging.DEBUG)
