//! The routes and handlers that `../reach.rs` uses.

use wakehost_guest::prelude::*;

pub fn extend(app: App) -> App {
    app.post("/agents/create", |ctx, _| ctx.host.agents.create(&ctx.user_id, Some("coder"), Some("small")))
        .post("/agents/list", |ctx, _| ctx.host.agents.sessions(&ctx.user_id).map(Json))
        .post("/agents/run", |ctx, request| ctx.host.agents.run(request.text()?, "Go", Some("large"), true))
        .post("/agents/listen", |ctx, request| ctx.host.agents.listen(request.text()?, true))
        .post("/agents/cancel", |ctx, request| ctx.host.agents.cancel(request.text()?))
        .post("/agents/remove", |ctx, request| ctx.host.agents.remove(request.text()?))
        .post("/chats/list", |ctx, _| {
            let chat = &ctx.host.transcripts.chats(&ctx.user_id)?[0];
            Ok(json!([chat.session_id, chat.title, chat.updated_at]))
        })
        .post("/chats/read", |ctx, _| {
            let message = &ctx.host.transcripts.read(&ctx.user_id, ctx.session()?, Some("m9"), 2)?[0];
            Ok(json!([message.id, message.role, message.text, message.source, message.sent_at]))
        })
        .post("/chats/observe", |ctx, _| ctx.host.transcripts.observe(&ctx.user_id, ctx.session()?))
        .post("/chats/unobserve", |ctx, _| ctx.session().map(|chat| ctx.host.transcripts.unobserve(chat)))
        .post("/connect", |ctx, _| {
            let tool = &ctx.host.connectors.tools(&ctx.user_id)?[0];
            let schema: Value = tool.input_schema.parse()?;
            let output: Value = ctx.host.connectors.call(&tool.reference, &json!({ "query": "é" }))?;
            Ok(json!([tool.connector, tool.name, tool.description, schema, output]))
        })
        .on_agent_event(agent_event)
        .on_chat_event(|ctx, event| match event {
            ChatEvent::TurnStarted { turn_id, source } => heard(ctx, json!(["began", turn_id, source])),
            ChatEvent::TextDelta { text } => heard(ctx, json!(["wrote", text])),
            ChatEvent::Message(message) => heard(ctx, json!(["sent", message.text, message.sent_at])),
            ChatEvent::TurnFinished { turn_id } => heard(ctx, json!(["ended", turn_id])),
            ChatEvent::Other => Ok(()),
        })
}

fn heard(ctx: &Ctx, fields: Value) -> Result {
    let key = format!("heard/{}", ctx.session()?);
    let mut all: Vec<Value> = ctx.host.store.get(&key)?.unwrap_or_default();
    all.push(fields);
    ctx.host.store.set(&key, &all)
}

fn agent_event(ctx: &Ctx, RunEvent { run_id, event }: RunEvent) -> Result {
    let (agents, session) = (ctx.host.agents, ctx.session()?);
    match event {
        AgentEvent::TurnStarted { prompt } => heard(ctx, json!(["started", run_id, prompt])),
        AgentEvent::TextDelta { text } => heard(ctx, json!(["said", text])),
        AgentEvent::ToolStarted { call_id, name, arguments } => {
            heard(ctx, json!(["calls", call_id, name, arguments]))
        }
        AgentEvent::ToolFinished { call_id, name, is_error } => {
            heard(ctx, json!(["called", call_id, name, is_error]))
        }
        AgentEvent::PermissionRequested { request_id, tool, arguments } => {
            agents.approve(session, &request_id, arguments == json!(tool))
        }
        AgentEvent::QuestionRequested { request_id, question } => {
            agents.answer(session, &request_id, &format!("{question} Yes."), Some("huge"))
        }
        AgentEvent::TurnFinished { outcome, text } => heard(ctx, json!(["finished", outcome, text])),
        AgentEvent::Other => Ok(()),
    }
}
