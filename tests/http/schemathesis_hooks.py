"""Keeps generated requests in the test's scratch folder, and aims most of them at what exists."""

import itertools
import json
from pathlib import Path
from typing import Any

import schemathesis

STAGE = json.loads(Path("stage.json").read_text(encoding="utf-8"))
PATHS = itertools.cycle(STAGE["paths"])
COUNT = itertools.count()


@schemathesis.hook
def before_call(context: schemathesis.HookContext, case: schemathesis.Case, kwargs: dict[str, Any]) -> None:
    # The token installs any path on the machine.
    if isinstance(case.body, dict) and isinstance(case.body.get("path"), str):
        case.body["path"] = next(PATHS)
    if case.query and is_long_wait(case.query.get("wait")):
        case.query["wait"] = 0.01
    # A stream that holds a request which has ended has an event at once.
    if case.path == "/v1/events":
        query = case.query or {}
        held = query.get("held", "")
        case.query = {**query, "held": held if isinstance(held, list) and held[1:] else f"{held},gone"}
    # What is deleted is a spare, so that later requests still find the rest.
    is_delete = case.method.upper() == "DELETE"
    is_aimed = next(COUNT) % 4 != 0
    for name, value in (case.path_parameters or {}).items():
        known = STAGE["ids"].get(name)
        if is_delete and value == known:
            case.path_parameters[name] = "spare"
        elif known and is_aimed and not is_delete and str(value).isalnum() and value != "spare":
            case.path_parameters[name] = known


def is_long_wait(wait: Any) -> bool:
    try:
        return float(wait) > 0.01
    except (TypeError, ValueError):
        return False
