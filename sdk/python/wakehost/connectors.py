"""Tools of the services that a user's signed-in account has connected. Needs the grant `connectors`."""

import json
from typing import Any

from wit_world.imports import connectors as raw

from ._boundary import imported
from ._shapes import dumps

ConnectorTool = raw.ConnectorTool

_tools = imported(raw.tools)
_call = imported(raw.call)


def tools(user_id: str) -> list[ConnectorTool]:
    """The connector tools of a user's account."""
    return _tools(user_id)


def call(reference: str, arguments: object) -> Any:
    """Calls a tool by its `reference`. It takes effect at once, and no rollback undoes it."""
    return json.loads(_call(reference, dumps(arguments)))
