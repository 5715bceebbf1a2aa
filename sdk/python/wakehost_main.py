"""The component's entry: exports the app's backend, and keeps its faults for the log."""

from collections.abc import Callable
from typing import Any, get_type_hints

from componentize_py_types import Err
from wakehost import Refusal, _boundary, _snapshot, log
from wit_world import exports

_handlers = _snapshot.import_app()._backend


def _export(name: str) -> Callable[..., Any]:
    handle = getattr(_handlers, name)
    check = _boundary.checker(get_type_hints(getattr(exports.Backend, name))["return"], "the result")

    def export(_self: object, *args: object) -> Any:
        if not _boundary.running:
            _boundary.running = True
            _snapshot.reseed()
        _boundary.staged = False
        try:
            return check(handle(*args))
        except Refusal as refusal:
            raise Err(_boundary.well_formed(str(refusal.detail))) from None
        except BaseException:
            log.error("%s", _snapshot.trace())
        # The model reads this, and an exception's message could tell it a game's secrets.
        raise Err("the app failed, and its log says why")

    return export


class Backend:
    """What componentize-py exports."""

    load = _export("load")
    route = _export("route")
    call_tool = _export("call_tool")
    poll_monitor = _export("poll_monitor")
    notify = _export("notify")
