"""Push to the app's open pages, once the call has committed."""

from wit_world.imports import events as raw

from ._boundary import staging
from ._shapes import dumps

_publish = staging(raw.publish)


def publish(name: str, data: object = None) -> None:
    """Sends `data`, as JSON, to every page of the app, of every user."""
    _publish(raw.Audience_Everyone(), name, dumps(data))


def publish_to_user(user_id: str, name: str, data: object = None) -> None:
    """Sends `data`, as JSON, to one user's pages."""
    _publish(raw.Audience_User(user_id), name, dumps(data))


def publish_to_session(session_id: str, name: str, data: object = None) -> None:
    """Sends `data`, as JSON, to the page in one chat."""
    _publish(raw.Audience_Session(session_id), name, dumps(data))
