"""The app: its handlers, and the backend that the host calls."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, Unpack, get_type_hints, overload

from wit_world import exports
from wit_world.exports import backend

from ._caller import Caller
from ._notices import typed
from ._routes import Handler, Router
from ._tools import Tool, ToolOptions

Function = TypeVar("Function", bound=Callable[..., object])
Route = TypeVar("Route", bound=Handler)
Loader = TypeVar("Loader", bound=Callable[[str], Iterable[Tool] | None])
Poll = TypeVar("Poll", bound=Callable[[], Iterable[str] | str | None])
Listener = TypeVar("Listener", bound=Callable[[Any], None])


class App:
    """A mini app. `app.py` makes one, named `app`, and its decorators register the handlers."""

    def __init__(self) -> None:
        self._backend = Handlers()

    def route(self, method: str, path: str) -> Callable[[Route], Route]:
        """Registers a route, which takes a `Request`. It returns a `Response`, or just its body."""

        def register(handler: Route) -> Route:
            self._backend.router.add(method, path, _plain(handler))
            return handler

        return register

    def get(self, path: str) -> Callable[[Route], Route]:
        """Registers a route for GET."""
        return self.route("GET", path)

    def post(self, path: str) -> Callable[[Route], Route]:
        """Registers a route for POST."""
        return self.route("POST", path)

    def put(self, path: str) -> Callable[[Route], Route]:
        """Registers a route for PUT."""
        return self.route("PUT", path)

    def patch(self, path: str) -> Callable[[Route], Route]:
        """Registers a route for PATCH."""
        return self.route("PATCH", path)

    def delete(self, path: str) -> Callable[[Route], Route]:
        """Registers a route for DELETE."""
        return self.route("DELETE", path)

    @overload
    def tool(self, function: Function, /) -> Function: ...
    @overload
    def tool(self, /, **options: Unpack[ToolOptions]) -> Callable[[Function], Function]: ...
    def tool(self, function: Function | None = None, /, **options: Unpack[ToolOptions]) -> object:
        """Registers a function as a `Tool` of every scope."""

        def register(function: Function) -> Function:
            self._backend.tools.append(Tool(_plain(function), **options))
            return function

        return register if function is None else register(function)

    def on_load(self, loader: Loader) -> Loader:
        """Runs with "" first on each instance, and with each scope in use. It may give that scope's tools."""
        self._backend.loaders.append(_plain(loader))
        return loader

    def monitor(self, name: str) -> Callable[[Poll], Poll]:
        """Registers the poll of a monitor of the manifest. It returns or yields the lines that wake."""

        def register(poll: Poll) -> Poll:
            self._backend.polls[name] = _plain(poll)
            return poll

        return register

    def on_notice(self, listener: Listener) -> Listener:
        """Registers a function for the notices of its parameter's type, such as `WakeEnded`."""
        parameter = next(iter(inspect.signature(listener).parameters), "")
        self._backend.listeners.append((get_type_hints(listener).get(parameter, object), _plain(listener)))
        return listener


def _plain(function: Function) -> Function:
    if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
        raise TypeError(f"{function.__name__} is async, and a guest has no event loop: use a plain def")
    return function


class Handlers(exports.Backend):
    """An app's handlers, behind the functions of the `backend` interface."""

    def __init__(self) -> None:
        self.router = Router()
        self.tools: list[Tool] = []
        self.loaders: list[Callable[[str], Iterable[Tool] | None]] = []
        self.polls: dict[str, Callable[[], Iterable[str] | str | None]] = {}
        self.listeners: list[tuple[type, Callable[[Any], None]]] = []
        self._scopes: dict[str, dict[str, Tool]] = {}

    def load(self, scope: str) -> list[backend.Tool]:
        tools = self.tools + [tool for loader in self.loaders for tool in loader(scope) or ()]
        # The latest load comes last, as its tools win over others of the same name.
        self._scopes.pop(scope, None)
        self._scopes[scope] = {tool.registration.name: tool for tool in tools}
        return [tool.registration for tool in tools]

    def route(self, caller: backend.Caller, request: backend.Request) -> backend.Response:
        return self.router.answer(Caller(**vars(caller)), request)

    def call_tool(self, caller: backend.Caller, name: str, input: str) -> backend.ToolResult:
        tool = next(tools[name] for tools in reversed(self._scopes.values()) if name in tools)
        return tool.call(Caller(**vars(caller)), input)

    def poll_monitor(self, name: str) -> list[str]:
        if name not in self.polls:
            raise LookupError(
                f"the manifest has the monitor {name}, and no function has @app.monitor({name!r})"
            )
        lines = self.polls[name]() or ()
        return [lines] if isinstance(lines, str) else list(lines)

    def notify(self, notice: backend.Notice) -> None:
        event = typed(notice)
        for kind, listener in self.listeners:
            if isinstance(event, kind):
                listener(event)
