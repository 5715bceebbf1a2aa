"""Start a turn in a chat, for an event that the agent did not cause."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, cast

from wit_world.imports import wake as raw

from . import _boundary
from ._boundary import imported, staging
from ._caller import Session

_wake = imported(raw.wake)
_withdraw = staging(raw.withdraw)


@dataclass(frozen=True)
class Delivered:
    """Admitted to the chat's queue. A `WakeEnded` notice with this id tells what came of it."""

    id: str
    joined: bool
    """A wake with this key was waiting already, and its message stands."""
    status: Literal["delivered"] = "delivered"


@dataclass(frozen=True)
class Missed:
    """There is no such chat."""

    status: Literal["missed"] = "missed"


@dataclass(frozen=True)
class Refused:
    """The request broke the contract."""

    code: str
    detail: str
    status: Literal["refused"] = "refused"


@dataclass(frozen=True)
class Failed:
    """The request was good, and the host could not admit it. Nothing retries it."""

    code: str
    detail: str
    status: Literal["failed"] = "failed"


Outcome = Delivered | Missed | Refused | Failed


def wake(session: Session, message: str, *, tools: Sequence[str] = (), key: str | None = None) -> Outcome:
    """Wakes a chat, from a route or a monitor. `tools` answer it; a `key` joins a wake still waiting."""
    request = raw.WakeRequest(session.user_id, session.session_id, message, cast(list[str], tools), key)
    match _wake(request):
        case raw.Outcome_Delivered(delivery):
            _boundary.staged = True
            return Delivered(delivery.id, delivery.joined)
        case raw.Outcome_Refused(problem):
            return Refused(problem.code, problem.detail)
        case raw.Outcome_Failed(problem):
            return Failed(problem.code, problem.detail)
        case _:
            return Missed()


def withdraw(delivery: str) -> None:
    """Takes a delivery back. Raises the `Problem` `not_waiting` once its turn has started."""
    _withdraw(delivery)
