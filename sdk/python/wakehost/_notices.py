"""Things that happened outside the app, each kind as a class."""

import json
import re
from dataclasses import dataclass, fields
from typing import Any, Literal, TypeVar

from wit_world.exports import backend
from wit_world.imports.transcripts import Message

Ending = Literal["answered", "unanswered", "interrupted", "withdrawn"]
RunOutcome = Literal["completed", "failed", "cancelled", "interrupted"]
Record = TypeVar("Record", bound="Notice | Message")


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


@dataclass(frozen=True)
class AgentEvent(Notice):
    """An `agent.*` event of a run in the private session `session_id`."""

    user_id: str
    session_id: str
    run_id: str


@dataclass(frozen=True)
class RunStarted(AgentEvent):
    """The agent has been given `prompt`."""

    prompt: str


@dataclass(frozen=True)
class RunText(AgentEvent):
    """More of what the agent says."""

    text: str


@dataclass(frozen=True)
class ToolStarted(AgentEvent):
    """The agent calls a tool."""

    call_id: str
    name: str
    arguments: Any


@dataclass(frozen=True)
class ToolFinished(AgentEvent):
    """That call has ended."""

    call_id: str
    name: str
    is_error: bool


@dataclass(frozen=True)
class PermissionRequested(AgentEvent):
    """The agent waits for `agents.approve`."""

    request_id: str
    tool: str
    arguments: Any


@dataclass(frozen=True)
class QuestionRequested(AgentEvent):
    """The agent waits for `agents.answer`."""

    request_id: str
    question: str


@dataclass(frozen=True)
class RunFinished(AgentEvent):
    """The run is over. `text` is the agent's last message, or why there is none."""

    outcome: RunOutcome
    text: str


@dataclass(frozen=True)
class ChatEvent(Notice):
    """A `chat.*` event of the observed chat `session_id`."""

    user_id: str
    session_id: str


@dataclass(frozen=True)
class ChatTurnStarted(ChatEvent):
    """A person or a wake has started a turn."""

    turn_id: str
    source: Literal["person", "plugin"]


@dataclass(frozen=True)
class ChatText(ChatEvent):
    """More of what the chat's agent says."""

    text: str


@dataclass(frozen=True)
class ChatMessage(ChatEvent):
    """A message is whole."""

    message: Message


@dataclass(frozen=True)
class ChatTurnFinished(ChatEvent):
    """The turn is over."""

    turn_id: str


_CLASSES: dict[str, type[Notice]] = {
    "wake.ended": WakeEnded,
    "session.deleted": SessionDeleted,
    "agent": AgentEvent,
    "agent.turn.started": RunStarted,
    "agent.text.delta": RunText,
    "agent.tool.started": ToolStarted,
    "agent.tool.finished": ToolFinished,
    "agent.permission.requested": PermissionRequested,
    "agent.question.requested": QuestionRequested,
    "agent.turn.finished": RunFinished,
    "chat": ChatEvent,
    "chat.turn.started": ChatTurnStarted,
    "chat.text.delta": ChatText,
    "chat.message": ChatMessage,
    "chat.turn.finished": ChatTurnFinished,
}


def typed(notice: backend.Notice) -> Notice:
    """The notice, as the class of its kind, or else of its family."""
    data = json.loads(notice.data)
    kind = _CLASSES.get(notice.kind) or _CLASSES.get(notice.kind.partition(".")[0], Notice)
    values = {re.sub("[A-Z]", r"_\g<0>", name).lower(): value for name, value in data.items()}
    if kind is ChatMessage:
        values["message"] = _filled(Message, values)
    return _filled(kind, {**values, **vars(notice), "data": data})


def _filled(record: type[Record], values: dict[str, Any]) -> Record:
    return record(**{field.name: values[field.name] for field in fields(record)})
