//! Private sessions: what their agent does during a run, and what the person does in their panel.

use axum::Json;
use axum::response::{IntoResponse, NoContent, Response};
use serde::Deserialize;
use utoipa::ToSchema;

use super::turns::ToolCall;
use super::{Api, unserved_as_conflict};
use crate::http::request::{JsonBody, PathParam};
use crate::{AgentEvent, AgentSessionInfo, Id, Permission, Result, RunAnswer, ToolOutput};

/// Passes on a run's `text.delta`, or the `tool.started` or `tool.finished` of one of your own tools.
#[utoipa::path(post, path = "/v1/runs/{run}/events", request_body = AgentEvent, responses((status = 204, description = "It is sent")))]
pub(super) async fn report_run_event(
    api: Api,
    PathParam(run): PathParam,
    JsonBody(event): JsonBody<AgentEvent>,
) -> Result<NoContent> {
    api.host.run(&run)?.report(event).await.map(|()| NoContent)
}

/// Calls one of the app's own tools in a run, and reports that.
#[utoipa::path(post, path = "/v1/runs/{run}/calls", request_body = ToolCall,
    responses((status = 200, description = "What the model should read", body = ToolOutput)))]
pub(super) async fn call_run_tool(
    api: Api,
    PathParam(run): PathParam,
    JsonBody(call): JsonBody<ToolCall>,
) -> Result<Json<ToolOutput>> {
    api.host.run(&run)?.call(&call.name, &call.arguments).await.map(Json)
}

/// Asks whether the agent may make a call. It waits while someone can answer.
#[utoipa::path(post, path = "/v1/runs/{run}/permissions", request_body = ToolCall,
    responses((status = 200, description = "Whether it may", body = Permission)))]
pub(super) async fn ask_permission(
    api: Api,
    PathParam(run): PathParam,
    JsonBody(call): JsonBody<ToolCall>,
) -> Result<Json<Permission>> {
    api.host.run(&run)?.permit(&call.name, &call.arguments).await.map(Json)
}

/// What an agent wants to know.
#[derive(Deserialize, ToSchema)]
pub(super) struct Question {
    question: String,
}

/// Puts the agent's question to whoever listens. It waits while someone can answer.
#[utoipa::path(post, path = "/v1/runs/{run}/questions", request_body = Question,
    responses((status = 200, description = "What the model should read", body = RunAnswer)))]
pub(super) async fn ask_question(
    api: Api,
    PathParam(run): PathParam,
    JsonBody(body): JsonBody<Question>,
) -> Result<Json<RunAnswer>> {
    api.host.run(&run)?.ask(&body.question).await.map(Json)
}

/// Gives a private session, with the approvals and questions that wait.
#[utoipa::path(get, path = "/v1/agent-sessions/{agentSession}",
    responses((status = 200, description = "The session", body = AgentSessionInfo)))]
pub(super) async fn get_agent_session(
    api: Api,
    PathParam(session): PathParam,
) -> Result<Json<AgentSessionInfo>> {
    api.host.agent_session(&session)?.info().map(Json)
}

/// Something that a panel, or a page, does to a private session.
#[derive(Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub(crate) enum AgentAction {
    /// Queues a run. A `model` becomes the session's.
    Run { prompt: String, model: Option<String> },
    /// Answers a question. A `model` becomes the session's.
    Answer { request_id: String, text: String, model: Option<String> },
    /// Allows or denies one use of a tool.
    Approve { request_id: String, allow: bool },
    /// Cancels the active run, and those that wait.
    Cancel,
}

/// What an action has made.
#[derive(serde::Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ActionResult {
    /// The run that it has queued, if any.
    #[schema(required)]
    run_id: Option<Id>,
}

impl AgentAction {
    pub async fn apply(self, session: &crate::AgentSession) -> Result<Json<ActionResult>> {
        let mut run_id = None;
        match self {
            Self::Run { prompt, model } => run_id = Some(session.run(prompt, model).await?),
            Self::Answer { request_id, text, model } => session.answer(&request_id, text, model).await?,
            Self::Approve { request_id, allow } => session.approve(&request_id, allow).await?,
            Self::Cancel => session.cancel().await?,
        }
        Ok(Json(ActionResult { run_id }))
    }
}

/// Does to a private session what the person has asked for in its panel.
#[utoipa::path(post, path = "/v1/agent-sessions/{agentSession}/actions", request_body = AgentAction,
    responses((status = 200, description = "It is done", body = ActionResult)))]
pub(super) async fn act_on_agent_session(
    api: Api,
    PathParam(session): PathParam,
    JsonBody(action): JsonBody<AgentAction>,
) -> Result<Response> {
    let done = action.apply(&api.host.agent_session(&session)?).await;
    Ok(done.map_err(unserved_as_conflict).into_response())
}
