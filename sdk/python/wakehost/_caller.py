"""Who a call comes from, and the chats that an app can name."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Session:
    """One chat of one user. It can be stored, to wake that chat later."""

    user_id: str
    session_id: str | None


@dataclass(frozen=True)
class Caller(Session):
    """The user behind a route or a tool call. `session_id` is None in a view that is in no chat."""

    scope: str = ""
    """The session's label, such as its project."""
    delivery: str | None = None
    """In a turn that this app's wake started, the id of that delivery."""
