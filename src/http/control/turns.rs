//! Turns, and the tool calls of their agents.

use std::time::Duration;

use axum::Json;
use axum::response::{IntoResponse, NoContent, Response};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};

use super::Api;
use crate::http::request::{JsonBody, PathParam, QueryParams};
use crate::{Code, Error, Message, Result, ToolOutput, TurnInfo};

const LONGEST_WAIT_SECONDS: f64 = 86_400.0;

/// Starts the turn of a person's message, unless one is active (`session_busy`).
#[utoipa::path(post, path = "/v1/sessions/{session}/turns", request_body = Option<Message>,
    responses((status = 200, description = "The turn", body = TurnInfo)))]
pub(super) async fn begin_turn(
    api: Api,
    PathParam(session): PathParam,
    JsonBody(message): JsonBody<Option<Message>>,
) -> Result<Json<TurnInfo>> {
    Ok(Json(api.host.find_session(&session)?.begin_turn(message.unwrap_or_default()).await?.detach()))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Next {
    /// Seconds to wait for a wake: none by default, and a day at most.
    #[serde(default)]
    #[param(minimum = 0)]
    wait: f64,
    /// Takes only this session's wakes.
    #[param(nullable = false)]
    session: Option<String>,
}

/// Starts the turn of the next wake. Each is handed over once.
#[utoipa::path(post, path = "/v1/turns/next", params(Next), responses(
    (status = 200, description = "The turn", body = TurnInfo),
    (status = 204, description = "No wake came"),
))]
pub(super) async fn next_turn(api: Api, QueryParams(next): QueryParams<Next>) -> Result<Response> {
    let wait = Duration::try_from_secs_f64(next.wait.clamp(f64::MIN, LONGEST_WAIT_SECONDS))
        .map_err(|_| Error::new(Code::BadRequest, "`wait` must be a number of seconds, 0 or more"))?;
    Ok(match api.host.next_turn_within(next.session.as_deref(), wait).await? {
        Some(turn) => Json(turn.detach()).into_response(),
        None => NoContent.into_response(),
    })
}

/// Gives an active turn.
#[utoipa::path(get, path = "/v1/turns/{turn}", responses((status = 200, description = "The turn", body = TurnInfo)))]
pub(super) async fn get_turn(api: Api, PathParam(turn): PathParam) -> Result<Json<TurnInfo>> {
    api.host.turn(&turn).map(Json)
}

/// Finishes a turn, so that the session's next one can start.
#[utoipa::path(delete, path = "/v1/turns/{turn}", responses((status = 204, description = "It is finished")))]
pub(super) async fn finish_turn(api: Api, PathParam(turn): PathParam) -> Result<NoContent> {
    api.host.finish_turn(&turn).await.map(|()| NoContent)
}

/// A tool call, as the model made it.
#[derive(Deserialize, ToSchema)]
pub(super) struct ToolCall {
    /// The name that the model sees: `app__tool`.
    pub name: String,
    /// An object, or a string of JSON text. Left out, it is `{}`.
    #[serde(default)]
    pub arguments: Value,
}

/// Calls a tool. The call counts toward the session's active turn, if there is one.
#[utoipa::path(post, path = "/v1/sessions/{session}/calls", request_body = ToolCall, responses(
    (status = 200, description = "What the model should read; a failure has `isError` and a `code`", body = ToolOutput),
))]
pub(super) async fn call_tool(
    api: Api,
    PathParam(session): PathParam,
    JsonBody(call): JsonBody<ToolCall>,
) -> Result<Json<ToolOutput>> {
    api.host.find_session(&session)?.call(&call.name, &call.arguments).await.map(Json)
}

/// A tool call's arguments, fit for a transcript.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Redaction {
    /// Each sealed value is replaced by `"[sealed]"`.
    shown_arguments: Value,
}

/// Redacts a call's sealed arguments, without making the call.
#[utoipa::path(post, path = "/v1/sessions/{session}/redactions", request_body = ToolCall,
    responses((status = 200, description = "What may be shown", body = Redaction)))]
pub(super) async fn redact_arguments(
    api: Api,
    PathParam(session): PathParam,
    JsonBody(call): JsonBody<ToolCall>,
) -> Result<Json<Redaction>> {
    let shown_arguments = api.host.find_session(&session)?.shown_arguments(&call.name, &call.arguments);
    Ok(Json(Redaction { shown_arguments }))
}
