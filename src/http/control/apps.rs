//! `/v1/apps`: installing apps, and running their services.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use axum::Json;
use axum::response::NoContent;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{Api, TabInfo};
use crate::http::request::{Authority, JsonBody, PathParam, QueryParams};
use crate::{App, AppStatus, Grants, InstallOptions, LogLine, Result, ToolInfo};

/// Lists the installed apps.
#[utoipa::path(get, path = "/v1/apps", responses((status = 200, description = "The apps", body = Vec<AppStatus>)))]
pub(super) async fn list_apps(api: Api) -> Json<Vec<AppStatus>> {
    Json(api.host.apps().iter().map(App::status).collect())
}

/// What to install. A field that is left out keeps what the app has, or takes the config file's.
#[derive(Deserialize, ToSchema)]
pub(super) struct Install {
    /// A folder or a `.wakeapp` file on the server's machine.
    path: String,
    grants: Option<Grants>,
    /// Values of the settings that the manifest declares.
    settings: Option<BTreeMap<String, String>>,
    /// Who made the app. No other publisher's app can take over its id and data.
    publisher: Option<String>,
    /// Whether it comes from the host application's own catalogue.
    official: Option<bool>,
}

/// Installs a copy of an app, or upgrades it. Nothing is started.
#[utoipa::path(post, path = "/v1/apps", request_body = Install,
    responses((status = 200, description = "The app", body = AppStatus)))]
pub(super) async fn install_app(api: Api, JsonBody(install): JsonBody<Install>) -> Result<Json<AppStatus>> {
    let Install { path, grants, settings, publisher, official } = install;
    let options = InstallOptions { grants, settings, publisher, official };
    Ok(Json(api.presets.install(&api.host, Path::new(&path), options).await?.status()))
}

/// Gives an app's state, and what it has used.
#[utoipa::path(get, path = "/v1/apps/{app}", responses((status = 200, description = "The app", body = AppStatus)))]
pub(super) async fn get_app(api: Api, PathParam(app): PathParam) -> Result<Json<AppStatus>> {
    Ok(Json(api.host.app(&app)?.status()))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Uninstall {
    /// Deletes the app's data too.
    #[serde(default)]
    purge: bool,
}

/// Stops an app and uninstalls it. Its data stays, unless it is purged.
#[utoipa::path(delete, path = "/v1/apps/{app}", params(Uninstall),
    responses((status = 204, description = "It is uninstalled")))]
pub(super) async fn uninstall_app(
    api: Api,
    PathParam(app): PathParam,
    QueryParams(Uninstall { purge }): QueryParams<Uninstall>,
) -> Result<NoContent> {
    api.host.uninstall(&app, purge).await.map(|()| NoContent)
}

/// Starts an app's service, if a slot is free (`service_limit`).
#[utoipa::path(put, path = "/v1/apps/{app}/service",
    responses((status = 200, description = "The app, running", body = AppStatus)))]
pub(super) async fn start_service(api: Api, PathParam(app): PathParam) -> Result<Json<AppStatus>> {
    let app = api.host.app(&app)?;
    app.start().await.map(|()| Json(app.status()))
}

/// Stops an app's service outright. Its tabs stay, and answer `service_stopped`.
#[utoipa::path(delete, path = "/v1/apps/{app}/service", responses((status = 204, description = "It is stopped")))]
pub(super) async fn stop_service(api: Api, PathParam(app): PathParam) -> Result<NoContent> {
    api.host.app(&app)?.stop().await.map(|()| NoContent)
}

/// Whose view to open.
#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Viewer {
    user_id: String,
}

/// Opens a view that belongs to no session, and starts the service.
#[utoipa::path(post, path = "/v1/apps/{app}/views", request_body = Viewer,
    responses((status = 200, description = "The view", body = TabInfo)))]
pub(super) async fn open_view(
    api: Api,
    authority: Authority,
    PathParam(app): PathParam,
    JsonBody(viewer): JsonBody<Viewer>,
) -> Result<Json<TabInfo>> {
    let tab = api.host.app(&app)?.view(&viewer.user_id).await?;
    Ok(Json(TabInfo::new(&tab, &authority)))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct LogRange {
    /// The `seq` of the last line that the reader has.
    #[serde(default)]
    after: u64,
}

/// Reads an app's log.
#[utoipa::path(get, path = "/v1/apps/{app}/log", params(LogRange),
    responses((status = 200, description = "The lines, oldest first", body = Vec<LogLine>)))]
pub(super) async fn read_log(
    api: Api,
    PathParam(app): PathParam,
    QueryParams(LogRange { after }): QueryParams<LogRange>,
) -> Result<Json<Vec<LogLine>>> {
    Ok(Json(api.host.app(&app)?.log(after)))
}

/// Lists an app's tools. A stopped app has none.
#[utoipa::path(get, path = "/v1/apps/{app}/tools",
    responses((status = 200, description = "The tools", body = Vec<ToolInfo>)))]
pub(super) async fn list_app_tools(api: Api, PathParam(app): PathParam) -> Result<Json<Vec<Arc<ToolInfo>>>> {
    Ok(Json(api.host.app(&app)?.tools()))
}

/// Replaces an app's grants. It gets those that its manifest also asks for.
#[utoipa::path(put, path = "/v1/apps/{app}/grants", request_body = Grants,
    responses((status = 200, description = "The app", body = AppStatus)))]
pub(super) async fn set_grants(
    api: Api,
    PathParam(app): PathParam,
    JsonBody(grants): JsonBody<Grants>,
) -> Result<Json<AppStatus>> {
    let app = api.host.app(&app)?;
    app.set_grants(grants).await.map(|()| Json(app.status()))
}

/// Replaces the values of an app's settings.
#[utoipa::path(put, path = "/v1/apps/{app}/settings", request_body = BTreeMap<String, String>,
    responses((status = 200, description = "The app", body = AppStatus)))]
pub(super) async fn set_settings(
    api: Api,
    PathParam(app): PathParam,
    JsonBody(settings): JsonBody<BTreeMap<String, String>>,
) -> Result<Json<AppStatus>> {
    let app = api.host.app(&app)?;
    app.set_settings(settings).await.map(|()| Json(app.status()))
}

/// The limits that a host application shows, or keeps to.
#[derive(Serialize, ToSchema)]
pub(super) struct LimitsInfo {
    /// Services that can run at once.
    slots: usize,
    /// The most bytes in a request, or in a tool's arguments.
    body: u64,
}

/// Gives the limits that concern a host application.
#[utoipa::path(get, path = "/v1/limits", responses((status = 200, description = "The limits", body = LimitsInfo)))]
pub(super) async fn get_limits(api: Api) -> Json<LimitsInfo> {
    let limits = api.host.limits();
    Json(LimitsInfo { slots: limits.slots, body: limits.body.as_u64() })
}
