"""The guest SDK for mini apps in Python. An app's `app.py` makes an `App`, and registers its handlers."""

from pathlib import Path

from . import agents, connectors, events, http, monitors, settings, store, transcripts
from ._app import App
from ._caller import Caller, Session
from ._errors import Problem, Refusal
from ._log import log
from ._notices import (
    AgentEvent,
    ChatEvent,
    ChatMessage,
    ChatText,
    ChatTurnFinished,
    ChatTurnStarted,
    Ending,
    Notice,
    PermissionRequested,
    QuestionRequested,
    RunFinished,
    RunOutcome,
    RunStarted,
    RunText,
    SessionDeleted,
    ToolFinished,
    ToolStarted,
    WakeEnded,
)
from ._routes import Request, Response
from ._shapes import Sealed
from ._tools import Media, Tool, ToolResult
from ._wake import Delivered, Failed, Missed, Outcome, Refused, wake, withdraw

DATA_DIR = Path("/data")
"""The app's own folder, and the only one that it sees. Its files are outside a call's transaction."""

__all__ = [
    "DATA_DIR",
    "AgentEvent",
    "App",
    "Caller",
    "ChatEvent",
    "ChatMessage",
    "ChatText",
    "ChatTurnFinished",
    "ChatTurnStarted",
    "PermissionRequested",
    "QuestionRequested",
    "RunFinished",
    "RunOutcome",
    "RunStarted",
    "RunText",
    "ToolFinished",
    "ToolStarted",
    "Delivered",
    "Ending",
    "Failed",
    "Media",
    "Missed",
    "Notice",
    "Outcome",
    "Problem",
    "Refusal",
    "Refused",
    "Request",
    "Response",
    "Sealed",
    "Session",
    "SessionDeleted",
    "Tool",
    "ToolResult",
    "WakeEnded",
    "agents",
    "connectors",
    "events",
    "http",
    "log",
    "monitors",
    "settings",
    "store",
    "transcripts",
    "wake",
    "withdraw",
]
