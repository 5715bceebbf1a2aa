"""The page's requests: what a route is given, what it may answer, and which route is meant."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar, overload
from urllib.parse import parse_qsl, unquote

from wit_world.exports import backend

from . import _boundary
from ._boundary import json_bytes, well_formed
from ._caller import Caller
from ._errors import Refusal
from ._shapes import Mismatch, loads

T = TypeVar("T")


@dataclass(frozen=True)
class Request:
    """A request from one of the app's pages."""

    caller: Caller
    method: str
    path: str
    params: Mapping[str, str]
    """The decoded values of the route's `{placeholders}`."""
    query_string: str
    headers: Mapping[str, str]
    """By lower-case name."""
    body: bytes

    @property
    def query(self) -> dict[str, str]:
        """The decoded query. Of a repeated name, the last value."""
        return dict(parse_qsl(self.query_string, keep_blank_values=True))

    @property
    def text(self) -> str:
        """The body, read as UTF-8."""
        return self.body.decode("utf-8-sig", "replace")

    @overload
    def json(self, kind: type[T]) -> T: ...
    @overload
    def json(self, kind: object = Any) -> Any: ...
    def json(self, kind: object = Any) -> Any:
        """The body's JSON, read as `kind`. A body that does not fit is refused, with the cause."""
        try:
            return loads(kind, self.body, "body")
        except Mismatch as mismatch:
            raise Refusal(str(mismatch), code="bad_request") from None


@dataclass(frozen=True)
class Response:
    """An answer with its own status or headers. The body is text, bytes, None, or a value sent as JSON."""

    body: object = None
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)


Handler = Callable[[Request], object]


def joined(headers: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Headers by lower-case name, with a repeated one's values joined by commas."""
    values: dict[str, list[str]] = {}
    for name, value in headers:
        values.setdefault(name.lower(), []).append(value)
    return {name: ", ".join(parts) for name, parts in values.items()}


def encoded(body: object, headers: Mapping[str, str]) -> tuple[bytes, list[tuple[str, str]]]:
    """A body's bytes, and its headers, which gain a content type if they have none."""
    match body:
        case None:
            return b"", list(headers.items())
        case str():
            data, media_type = well_formed(body).encode(), "text/plain; charset=utf-8"
        case bytes() | bytearray() | memoryview():
            data, media_type = bytes(body), "application/octet-stream"
        case _:
            data, media_type = json_bytes(body), "application/json"
    return data, list(({"content-type": media_type} | joined(headers.items())).items())


class Router:
    """Finds a request's route. The first that fits, in the order of the source, is taken."""

    def __init__(self) -> None:
        self._routes: list[tuple[str, re.Pattern[str], Handler]] = []

    def add(self, method: str, path: str, handler: Handler) -> None:
        """Adds a route. In its path `{name}` stands for one segment, and `{name:path}` for several."""
        if not path.startswith("/"):
            raise ValueError(f"the route {path!r} must start with a slash")
        pattern = re.sub(
            r"\\{(\w+)(:path)?\\}",
            lambda found: f"(?P<{found[1]}>{'.+' if found[2] else '[^/]+'})",
            re.escape(path),
        )
        self._routes.append((method.upper(), re.compile(pattern), handler))

    def answer(self, caller: Caller, request: backend.Request) -> backend.Response:
        """Runs the request's route."""
        try:
            answer = self._run(caller, request)
        except Refusal as refusal:
            if _boundary.staged:
                raise
            answer = _refused(refusal, {})
        if not isinstance(answer, Response):
            answer = Response(answer, 204 if answer is None else 200)
        if not 200 <= answer.status <= 599:
            raise ValueError(f"{answer.status} is not the status of a response")
        body, headers = encoded(answer.body, answer.headers)
        return backend.Response(answer.status, headers, body)

    def _run(self, caller: Caller, request: backend.Request) -> object:
        method, path = request.method, request.path
        allowed = []
        for wanted, pattern, handler in self._routes:
            if found := pattern.fullmatch(path):
                if wanted == method:
                    params = {name: unquote(value) for name, value in found.groupdict().items()}
                    headers = joined(request.headers)
                    return handler(
                        Request(caller, method, path, params, request.query, headers, request.body)
                    )
                allowed.append(wanted)
        if allowed:
            refusal = Refusal(f"{path} does not take {method}", code="method_not_allowed", status=405)
            return _refused(refusal, {"allow": ", ".join(allowed)})
        raise Refusal(f"the app has no route {path}", code="not_found", status=404)


def _refused(refusal: Refusal, headers: Mapping[str, str]) -> Response:
    return Response({"code": refusal.code, "detail": refusal.detail}, refusal.status, headers)
