//! `/v1/sessions`: the host application's chats, with their tabs and tools.

use std::sync::Arc;

use axum::Json;
use axum::response::NoContent;
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use super::{Api, TabInfo};
use crate::http::request::{Authority, JsonBody, PathParam, QueryParams};
use crate::{Result, SessionInfo, SessionOptions, ToolInfo};

/// Lists the sessions.
#[utoipa::path(get, path = "/v1/sessions",
    responses((status = 200, description = "The sessions", body = Vec<SessionInfo>)))]
pub(super) async fn list_sessions(api: Api) -> Json<Vec<SessionInfo>> {
    Json(api.host.sessions())
}

/// Gives a session, with its open apps and its active turn.
#[utoipa::path(get, path = "/v1/sessions/{session}",
    responses((status = 200, description = "The session", body = SessionInfo)))]
pub(super) async fn get_session(api: Api, PathParam(session): PathParam) -> Result<Json<SessionInfo>> {
    api.host.find_session(&session)?.info().map(Json)
}

/// Registers or updates a session. Its user never changes, and a deleted id never returns (`session_conflict`).
#[utoipa::path(put, path = "/v1/sessions/{session}", request_body = SessionOptions,
    responses((status = 200, description = "The session", body = SessionInfo)))]
pub(super) async fn put_session(
    api: Api,
    PathParam(session): PathParam,
    JsonBody(options): JsonBody<SessionOptions>,
) -> Result<Json<SessionInfo>> {
    api.host.session_with(&session, options).await?.info().map(Json)
}

/// Deletes a session, and withdraws its waiting wakes. No service stops.
#[utoipa::path(delete, path = "/v1/sessions/{session}", responses((status = 204, description = "It is deleted")))]
pub(super) async fn delete_session(api: Api, PathParam(session): PathParam) -> Result<NoContent> {
    api.host.find_session(&session)?.delete().await.map(|()| NoContent)
}

/// Lists a session's tabs.
#[utoipa::path(get, path = "/v1/sessions/{session}/tabs",
    responses((status = 200, description = "The tabs", body = Vec<TabInfo>)))]
pub(super) async fn list_tabs(
    api: Api,
    authority: Authority,
    PathParam(session): PathParam,
) -> Result<Json<Vec<TabInfo>>> {
    let tabs = api.host.find_session(&session)?.tabs();
    Ok(Json(tabs.iter().map(|tab| TabInfo::new(tab, &authority)).collect()))
}

/// Opens an app's tab, or gives the one that is open. It starts the service, if a slot is free (`service_limit`).
#[utoipa::path(put, path = "/v1/sessions/{session}/tabs/{app}",
    responses((status = 200, description = "The tab", body = TabInfo)))]
pub(super) async fn open_tab(
    api: Api,
    authority: Authority,
    PathParam((session, app)): PathParam<(String, String)>,
) -> Result<Json<TabInfo>> {
    let tab = api.host.find_session(&session)?.open(&api.host.app(&app)?).await?;
    Ok(Json(TabInfo::new(&tab, &authority)))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Close {
    /// Says that the person has confirmed.
    #[serde(default)]
    confirm: bool,
}

/// Closes an app in all sessions of this user. While it runs, the person must confirm (`needs_confirmation`).
#[utoipa::path(delete, path = "/v1/sessions/{session}/tabs/{app}", params(Close),
    responses((status = 204, description = "It is closed")))]
pub(super) async fn close_tab(
    api: Api,
    PathParam((session, app)): PathParam<(String, String)>,
    QueryParams(Close { confirm }): QueryParams<Close>,
) -> Result<NoContent> {
    api.host.find_session(&session)?.close(&api.host.app(&app)?, confirm).await.map(|()| NoContent)
}

/// Lists every tool that a session may call now. A turn's own list is only its first offer.
#[utoipa::path(get, path = "/v1/sessions/{session}/tools",
    responses((status = 200, description = "The tools", body = Vec<ToolInfo>)))]
pub(super) async fn list_session_tools(
    api: Api,
    PathParam(session): PathParam,
) -> Result<Json<Vec<Arc<ToolInfo>>>> {
    api.host.find_session(&session)?.tools().map(Json)
}

/// The tools that every turn of a session is offered.
#[derive(Deserialize, ToSchema)]
pub(super) struct Activations {
    /// Names as a model sees them: `app__tool`.
    tools: Vec<String>,
}

/// Replaces a session's explicitly activated tools.
#[utoipa::path(put, path = "/v1/sessions/{session}/activations", request_body = Activations,
    responses((status = 200, description = "The session", body = SessionInfo)))]
pub(super) async fn set_activations(
    api: Api,
    PathParam(session): PathParam,
    JsonBody(Activations { tools }): JsonBody<Activations>,
) -> Result<Json<SessionInfo>> {
    let session = api.host.find_session(&session)?;
    session.activate(tools).await?;
    session.info().map(Json)
}
