//! What the workbench needs beyond the control API: transcripts, the agent and the builds.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::routing::{get, post, put};
use axum::{Json, Router};
use futures_util::{Stream, StreamExt, stream};
use serde::{Deserialize, Serialize};

use super::agent::Label;
use super::manual::Step;
use super::project::BuildStatus;
use super::transcripts::Excerpt;
use super::{AgentKind, Workbench, permissions, turns};
use crate::http::request::{JsonBody, PathParam, QueryParams};
use crate::{Code, Error, Message, Result};

type Bench = State<Arc<Workbench>>;

pub(super) fn router(bench: Arc<Workbench>) -> Router {
    Router::new()
        .route("/dev/status", get(status))
        .route("/dev/events", get(events))
        .route("/dev/agent", put(choose_agent))
        .route("/dev/sessions/{session}/transcript", get(transcript))
        .route("/dev/sessions/{session}/messages", post(send))
        .route("/dev/turns/{turn}/steps", post(step))
        .route("/dev/turns/{turn}/permissions", post(permissions::decide))
        .with_state(bench)
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    agent: AgentKind,
    has_script: bool,
    real: Option<Label>,
    builds: Vec<BuildStatus>,
    accounts: Vec<String>,
    manual_runs: Vec<crate::TurnInfo>,
}

async fn status(State(bench): Bench) -> Json<Status> {
    let has_script = !bench.scripted.is_empty();
    let chosen = *bench.agent.lock();
    let agent = if has_script || chosen != AgentKind::Script { chosen } else { AgentKind::Manual };
    let real = bench.real.as_ref().map(|real| real.label.clone());
    let (accounts, manual_runs) = (bench.accounts.names().cloned().collect(), bench.manual.private_runs());
    Json(Status { agent, has_script, real, builds: bench.builds.lock().clone(), accounts, manual_runs })
}

/// One event at once, and one after each change to the status or a transcript.
async fn events(State(bench): Bench) -> Sse<impl Stream<Item = Result<Event>>> {
    let mut changes = bench.changed.subscribe();
    changes.mark_changed();
    let events = stream::unfold(changes, |mut changes| async move {
        changes.changed().await.ok()?;
        Some((Ok(Event::default().data("{}")), changes))
    });
    Sse::new(events.take_until(async move { bench.host().closed().await })).keep_alive(KeepAlive::default())
}

#[derive(Deserialize)]
struct Choice {
    agent: AgentKind,
}

async fn choose_agent(
    State(bench): Bench,
    JsonBody(Choice { agent }): JsonBody<Choice>,
) -> Result<StatusCode> {
    bench.choose(agent)?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize)]
struct Position {
    #[serde(default)]
    after: u64,
}

async fn transcript(
    State(bench): Bench,
    PathParam(session): PathParam<String>,
    QueryParams(Position { after }): QueryParams<Position>,
) -> Result<Json<Excerpt>> {
    bench.transcripts.check(&session)?;
    bench.transcripts.read(&session, after).map(Json)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Typed {
    text: String,
    #[serde(default)]
    references: Vec<String>,
    chips: Option<Vec<String>>,
}

async fn send(
    State(bench): Bench,
    PathParam(session): PathParam<String>,
    JsonBody(typed): JsonBody<Typed>,
) -> Result<StatusCode> {
    let Typed { text, references, chips } = typed;
    if text.trim().is_empty() {
        return Err(Error::new(Code::BadRequest, "the message is empty"));
    }
    let turn = bench.host().find_session(&session)?.begin_turn(Message { references, chips }).await?;
    tokio::spawn(turns::answer(bench, turn, Some(text)));
    Ok(StatusCode::NO_CONTENT)
}

async fn step(
    State(bench): Bench,
    PathParam(turn): PathParam<String>,
    JsonBody(step): JsonBody<Step>,
) -> Result<StatusCode> {
    bench.manual.take(&turn, step).await?;
    Ok(StatusCode::NO_CONTENT)
}
