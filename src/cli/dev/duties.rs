//! The duties that need no window: private runs, transcripts and connectors. The workbench's page serves the rest.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;
use tokio_util::task::AbortOnDropHandle;

use super::transcripts::Record;
use super::{AgentKind, Workbench, messages};
use crate::contract::error::quoted;
use crate::drivers::{Connectors, Failure, drive_private};
use crate::duties::{Asked, ChatSummary, Duty, DutyKind, Reply, Request};

/// Serves them from this call on.
pub(super) fn serve(bench: Arc<Workbench>) -> impl Future<Output = ()> {
    use DutyKind::{CallConnector, ListChats, ListConnectorTools, ReadChat, RunAgent};
    let mut requests =
        bench.host().serve(&[RunAgent, ListChats, ReadChat, ListConnectorTools, CallConnector]);
    async move {
        let mut doing = HashMap::new();
        while let Some(asked) = requests.next().await {
            match asked {
                Asked::Request(request) => {
                    let (id, is_run) = (request.id.clone(), request.duty.kind() == RunAgent);
                    let task = tokio::spawn(answer(bench.clone(), request));
                    // A run stops by itself, and writes down that it has.
                    if !is_run {
                        doing.insert(id, AbortOnDropHandle::new(task));
                    }
                }
                Asked::Ended(id) => drop(doing.remove(&id)),
            }
        }
    }
}

async fn answer(bench: Arc<Workbench>, request: Arc<Request>) {
    let reply = reply_to(&bench, &request).await;
    if let Some(reply) = reply.unwrap_or_else(|Failure(detail)| Some(Reply::Failed { detail })) {
        // Whoever asked may have gone.
        bench.host().reply(&request.id, reply).ok();
    }
}

/// None where a reply has been given already.
async fn reply_to(bench: &Workbench, request: &Request) -> Result<Option<Reply>, Failure> {
    Ok(Some(match &request.duty {
        Duty::RunAgent { agent_session_id, agent, prompt, .. } => {
            run(bench, request, agent_session_id, agent.as_deref(), prompt).await?;
            return Ok(None);
        }
        Duty::ListChats => {
            let summary = |chat: crate::SessionInfo| ChatSummary {
                updated_at: bench.transcripts.updated_at(&chat.id),
                session_id: chat.id.to_string(),
                title: chat.title,
            };
            Reply::Chats { chats: bench.host().sessions().into_iter().map(summary).collect() }
        }
        Duty::ReadChat { session_id, before, .. } => {
            let records = bench.transcripts.read(session_id, 0)?.records;
            Reply::Messages { messages: messages::before(&records, before.as_deref())? }
        }
        Duty::ListConnectorTools { account } => {
            Reply::ConnectorTools { tools: bench.accounts.tools(account).await? }
        }
        Duty::CallConnector { account, connector, name, input } => Reply::ConnectorResult {
            output: bench.accounts.call_tool(account, connector, name, input).await?,
        },
        duty => unreachable!("`{}` is not served here", duty.kind()),
    }))
}

async fn run(
    bench: &Workbench,
    request: &Request,
    session: &str,
    agent: Option<&str>,
    prompt: &str,
) -> Result<(), Failure> {
    // A run that has waited over a restart needs its app's script.
    bench.built.cancelled().await;
    let named = |name: &str| {
        AgentKind::deserialize(json!(name))
            .map_err(|_| Failure(format!("the workbench has no agent {}", quoted(name))))
    };
    let kind = match agent.map(named).transpose()?.unwrap_or_else(|| *bench.agent.lock()) {
        AgentKind::Script if !bench.scripted.has(&request.app) => AgentKind::Manual,
        AgentKind::Model | AgentKind::Acp if bench.real.is_none() => {
            return Err(Failure(
                "this session needs a model: start `wakehost dev` with --agent model:NAME".into(),
            ));
        }
        kind => kind,
    };
    let _in_order = bench.transcripts.hold_for_turn(session).await;
    let write = |record: Record| drop(bench.write(session, &record));
    write(Record::Turn { id: &request.id, agent: kind, app: None, message: None, prompt });
    let report = |update| write(Record::Update(update));
    write(drive_private(bench.agent_of(kind), bench.host(), request, &bench.accounts, &report).await.into());
    Ok(())
}
