"""Things that happened outside the app, each kind as a class."""

import json
from dataclasses import dataclass
from typing import Any, Literal

from wit_world.exports import backend

Ending = Literal["answered", "unanswered", "interrupted", "withdrawn"]


@dataclass(frozen=True)
class Notice:
    """Any notice, of a kind that has no class of its own too."""

    kind: str
    user_id: str | None
    session_id: str | None
    data: dict[str, Any]


@dataclass(frozen=True)
class WakeEnded(Notice):
    """A delivery has ended. Each ends exactly once."""

    id: str
    key: str | None
    ending: Ending


class SessionDeleted(Notice):
    """A chat is gone, and the app can drop what it keeps for `session_id`."""


class AgentEvent(Notice):
    """An `agent.*` event of one of the app's private sessions."""


class ChatEvent(Notice):
    """A `chat.*` event of a chat that the app observes."""


def typed(notice: backend.Notice) -> Notice:
    """The notice, as the class of its kind."""
    data = json.loads(notice.data)
    shared = (notice.kind, notice.user_id, notice.session_id, data)
    match notice.kind.split("."):
        case ["wake", "ended"]:
            return WakeEnded(*shared, data["id"], data.get("key"), data["ending"])
        case ["session", "deleted"]:
            return SessionDeleted(*shared)
        case ["agent", *_]:
            return AgentEvent(*shared)
        case ["chat", *_]:
            return ChatEvent(*shared)
        case _:
            return Notice(*shared)
