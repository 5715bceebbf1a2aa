"""Outbound HTTP, to the origins that the manifest asks for and the host application grants."""

import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeVar, overload
from urllib.parse import quote, urlencode, urlsplit

from componentize_py_types import Err, Ok
from wit_world.imports import monotonic_clock, outgoing_handler, poll, streams
from wit_world.imports import wasi_http_types as types

from ._boundary import cause, need_host, well_formed
from ._errors import Problem
from ._routes import encoded, joined
from ._shapes import loads

T = TypeVar("T")

_CHUNK = 64 * 1024


@dataclass(frozen=True)
class Response:
    """A server's answer, of any status. Redirects are not followed."""

    status: int
    headers: Mapping[str, str]
    """By lower-case name."""
    body: bytes

    @property
    def ok(self) -> bool:
        """Whether the status is 2xx."""
        return 200 <= self.status < 300

    @property
    def text(self) -> str:
        """The body, read as UTF-8."""
        return self.body.decode("utf-8-sig", "replace")

    @overload
    def json(self, kind: type[T]) -> T: ...
    @overload
    def json(self, kind: object = Any) -> Any: ...
    def json(self, kind: object = Any) -> Any:
        """The body's JSON, read as `kind`. Raises `ValueError` if it does not fit."""
        return loads(kind, self.body, "response")


def get(url: str, **options: Any) -> Response:
    """Sends a GET, with the options of `request`."""
    return request("GET", url, **options)


def post(url: str, body: object = None, **options: Any) -> Response:
    """Sends a POST, with the options of `request`."""
    return request("POST", url, body, **options)


def request(
    method: str,
    url: str,
    body: object = None,
    *,
    params: Mapping[str, object] | None = None,
    headers: Mapping[str, str] | None = None,
    timeout: float = 20,
) -> Response:
    """Sends a request, and reads the whole answer. The body is text, bytes, or a value sent as JSON.

    Raises `Problem` if no answer comes: `not_granted`, `timeout` after that many seconds in all, or the
    name of a `wasi:http` error, such as `connection_refused`.
    """
    need_host()
    parts = urlsplit(well_formed(url))
    if parts.scheme not in ("http", "https") or not parts.netloc:
        raise ValueError("the URL must start with http:// or https:// and a host")
    query = "&".join(filter(None, [parts.query, urlencode(params or {}, doseq=True)]))
    target = quote((parts.path or "/") + (query and f"?{query}"), safe="%/?:@!$&'()*+,;=[]")
    data, named = encoded(body, headers or {})
    if body is not None and "content-length" not in dict(named):
        named.append(("content-length", str(len(data))))
    deadline = time.monotonic() + timeout
    try:
        fields = types.Fields.from_list([(well_formed(name), value.encode()) for name, value in named])
        outgoing = types.OutgoingRequest(fields)
        outgoing.set_method(types.Method_Other(well_formed(method.upper())))
        outgoing.set_scheme(types.Scheme_Https() if parts.scheme == "https" else types.Scheme_Http())
        outgoing.set_authority(parts.netloc)
        outgoing.set_path_with_query(target)
    except Err:
        raise ValueError("the method, the URL or a header is not valid, or not one that may be set") from None
    try:
        sent = outgoing.body()
        with outgoing_handler.handle(outgoing, None) as future:
            _send(sent, data, deadline)
            _wait(future.subscribe(), deadline)
            match future.get():
                case Ok(Ok(incoming)):
                    return _receive(incoming, deadline)
                case Ok(Err(code)):
                    raise Err(code)
                case _:
                    raise AssertionError("a ready response is there, and is taken once")
    except Err as error:
        raise _problem(cause(error), parts.hostname) from None


def _problem(error: object, host: str | None) -> Problem:
    if isinstance(error, streams.StreamError_LastOperationFailed):
        with error.value as failure:
            error = types.http_error_code(failure) or types.ErrorCode_HttpResponseIncomplete()
    if isinstance(error, types.ErrorCode_HttpRequestDenied):
        return Problem("not_granted", f"the grant `http` does not allow this request to {host}")
    code = re.sub(r"(?<!^)(?=[A-Z])", "_", type(error).__name__.removeprefix("ErrorCode_")).lower()
    more = getattr(error, "value", None)
    return Problem(code, f"the request to {host} failed" + (f": {more}" if more else ""))


def _wait(pollable: poll.Pollable, deadline: float) -> None:
    left = int(min(deadline - time.monotonic(), 1e9) * 1e9)
    with pollable, monotonic_clock.subscribe_duration(max(left, 0)) as timer:
        if left <= 0 or 0 not in poll.poll([pollable, timer]):
            raise Problem("timeout", "the server did not answer in time")


def _send(body: types.OutgoingBody, data: bytes, deadline: float) -> None:
    try:
        with body.write() as stream:
            sent = 0
            while sent < len(data):
                _wait(stream.subscribe(), deadline)
                chunk = data[sent : sent + stream.check_write()]
                stream.write(chunk)
                sent += len(chunk)
        types.OutgoingBody.finish(body, None)
    except Err:
        # The server answered early, or the connection failed. The response says which.
        return


def _receive(incoming: types.IncomingResponse, deadline: float) -> Response:
    with incoming:
        with incoming.headers() as fields:
            headers = joined((name, value.decode("latin-1")) for name, value in fields.entries())
        data = bytearray()
        with incoming.consume() as body, body.stream() as stream:
            try:
                while True:
                    _wait(stream.subscribe(), deadline)
                    data += stream.read(_CHUNK)
            except Err as error:
                if not isinstance(cause(error), streams.StreamError_Closed):
                    raise
        return Response(incoming.status(), headers, bytes(data))
