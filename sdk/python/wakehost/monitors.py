"""Point a monitor of the manifest at a chat, so that its lines wake that chat."""

from wit_world.imports import monitors as raw

from ._boundary import imported, staging
from ._caller import Session

_arm = staging(raw.arm)
_disarm = staging(raw.disarm)
_armed = imported(raw.armed)


def arm(session: Session, monitor: str) -> None:
    """Arms a monitor for a chat. Arming twice is arming once."""
    _arm(raw.Target(session.user_id, session.session_id or "", monitor))


def disarm(session: Session, monitor: str) -> None:
    """Disarms a monitor for a chat, if it was armed."""
    _disarm(raw.Target(session.user_id, session.session_id or "", monitor))


def armed(monitor: str) -> list[Session]:
    """The chats that a monitor is armed for."""
    return [Session(target.user_id, target.session_id) for target in _armed(monitor)]
