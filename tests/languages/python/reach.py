"""The routes and handlers that `../reach.rs` uses."""

import json

from wakehost import (
    AgentEvent,
    App,
    ChatEvent,
    ChatMessage,
    ChatText,
    ChatTurnFinished,
    ChatTurnStarted,
    PermissionRequested,
    QuestionRequested,
    Request,
    RunFinished,
    RunStarted,
    RunText,
    ToolFinished,
    ToolStarted,
    agents,
    connectors,
    store,
    transcripts,
)


def chats(request: Request) -> list[object]:
    chat = transcripts.chats(request.caller.user_id)[0]
    return [chat.session_id, chat.title, chat.updated_at]


def read(request: Request) -> list[object]:
    message = transcripts.read(request.caller.user_id, "chat", before="m9", limit=2)[0]
    return [message.id, message.role, message.text, message.source, message.sent_at]


def connect(request: Request) -> list[object]:
    tool = connectors.tools(request.caller.user_id)[0]
    output = connectors.call(tool.reference, {"query": "é"})
    return [tool.connector, tool.name, tool.description, json.loads(tool.input_schema), output]


def heard(event: AgentEvent | ChatEvent, *fields: object) -> None:
    key = f"heard/{event.session_id}"
    store.set(key, [*json.loads(store.get_bytes(key) or "[]"), fields])


def agent_event(event: AgentEvent) -> None:
    match event:
        case RunStarted():
            heard(event, "started", event.run_id, event.prompt)
        case RunText():
            heard(event, "said", event.text)
        case ToolStarted():
            heard(event, "calls", event.call_id, event.name, event.arguments)
        case ToolFinished():
            heard(event, "called", event.call_id, event.name, event.is_error)
        case PermissionRequested():
            agents.approve(event.session_id, event.request_id, allow=event.arguments == event.tool)
        case QuestionRequested():
            agents.answer(event.session_id, event.request_id, f"{event.question} Yes.", model="huge")


def finished(event: RunFinished) -> None:
    heard(event, "finished", event.outcome, event.text)


def chat_event(event: ChatEvent) -> None:
    match event:
        case ChatTurnStarted():
            heard(event, "began", event.turn_id, event.source)
        case ChatText():
            heard(event, "wrote", event.text)
        case ChatMessage():
            heard(event, "sent", event.message.text, event.message.sent_at)
        case ChatTurnFinished():
            heard(event, "ended", event.turn_id)


def add_to(app: App) -> None:
    app.post("/agents/create")(
        lambda request: agents.create(request.caller.user_id, agent="coder", model="small")
    )
    app.post("/agents/list")(lambda request: agents.sessions(request.caller.user_id))
    app.post("/agents/run")(
        lambda request: agents.run(request.body.decode(), "Go", model="large", listen=True)
    )
    app.post("/agents/listen")(lambda request: agents.listen(request.body.decode()))
    app.post("/agents/cancel")(lambda request: agents.cancel(request.body.decode()))
    app.post("/agents/remove")(lambda request: agents.remove(request.body.decode()))
    app.post("/chats/list")(chats)
    app.post("/chats/read")(read)
    app.post("/chats/observe")(lambda request: transcripts.observe(request.caller.user_id, "chat"))
    app.post("/chats/unobserve")(lambda request: transcripts.unobserve("chat"))
    app.post("/connect")(connect)
    app.on_notice(agent_event)
    app.on_notice(finished)
    app.on_notice(chat_event)
