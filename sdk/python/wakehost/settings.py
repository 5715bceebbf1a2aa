"""Values that the manifest declares and the host application supplies."""

from wit_world.imports import settings as raw

from ._boundary import imported

_get = imported(raw.get)


def get(name: str) -> str | None:
    """A setting's value, or None while it is not set."""
    return _get(name)
