"""The app's own, private agent sessions. Needs the grant `agents`.

Nothing here waits for a model: work starts when the call commits, and reports as `AgentEvent` notices.
"""

from wit_world.imports import agents as raw

from ._boundary import imported, staging

_create = staging(raw.create)
_run = staging(raw.run)
_answer = staging(raw.answer)
_approve = staging(raw.approve)
_sessions = imported(raw.sessions)
_listen = staging(raw.listen)
_cancel = staging(raw.cancel)
_remove = staging(raw.remove)


def create(user_id: str, *, agent: str | None = None, model: str | None = None) -> str:
    """Creates a session, and returns its id. Its agent is fixed for its life."""
    return _create(user_id, agent, model)


def run(session_id: str, prompt: str, *, model: str | None = None, listen: bool = False) -> None:
    """Starts a run. With `listen` all its events are notices; without, only `agent.turn.finished`."""
    _run(session_id, prompt, model, listen)


def answer(session_id: str, request_id: str, text: str, *, model: str | None = None) -> None:
    """Answers an `agent.question.requested` notice."""
    _answer(session_id, request_id, text, model)


def approve(session_id: str, request_id: str, *, allow: bool) -> None:
    """Answers an `agent.permission.requested` notice, for that one use."""
    _approve(session_id, request_id, allow)


def sessions(user_id: str) -> list[str]:
    """The ids of the app's private sessions for a user."""
    return _sessions(user_id)


def listen(session_id: str, on: bool = True) -> None:
    """Listens, or stops listening, to every run of a session, those that a page starts too."""
    _listen(session_id, on)


def cancel(session_id: str) -> None:
    """Cancels a session's run."""
    _cancel(session_id)


def remove(session_id: str) -> None:
    """Deletes a session."""
    _remove(session_id)
