"""Read a person's chats. Needs the grant `transcripts`."""

from wit_world.imports import transcripts as raw

from ._boundary import imported, staging

Chat = raw.Chat
Message = raw.Message

_chats = imported(raw.chats)
_read = imported(raw.read)
_observe = staging(raw.observe)
_unobserve = staging(raw.unobserve)


def chats(user_id: str) -> list[Chat]:
    """A user's latest chats, newest first."""
    return _chats(user_id)


def read(user_id: str, session_id: str, *, before: str | None = None, limit: int = 50) -> list[Message]:
    """The latest messages that precede the one with the id `before`, oldest first."""
    return _read(user_id, session_id, before, limit)


def observe(user_id: str, session_id: str) -> None:
    """Has the chat's events sent as `ChatEvent` notices."""
    _observe(user_id, session_id)


def unobserve(session_id: str) -> None:
    """Ends `observe`."""
    _unobserve(session_id)
