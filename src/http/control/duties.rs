//! What the host application says of itself and its users, and its replies to requests.

use axum::Json;
use axum::response::{IntoResponse, NoContent, Response};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Api, unserved_as_conflict};
use crate::duties::{Mode, Reply};
use crate::http::request::{JsonBody, PathParam};
use crate::{ChatEvent, Code, Error, Profile, Result, Tab, WindowInfo};

/// Answers a request of `/v1/events`. Only the first reply is accepted: a later one gets `no_such_request`.
#[utoipa::path(post, path = "/v1/requests/{request}", request_body = Reply,
    responses((status = 204, description = "It is accepted")))]
pub(super) async fn reply_to_request(
    api: Api,
    PathParam(request): PathParam,
    JsonBody(reply): JsonBody<Reply>,
) -> Result<NoContent> {
    api.host.reply(&request, reply).map(|()| NoContent)
}

/// Gives what the host application has said of itself.
#[utoipa::path(get, path = "/v1/profile", responses((status = 200, description = "The profile", body = Profile)))]
pub(super) async fn get_profile(api: Api) -> Json<Profile> {
    Json(api.host.profile())
}

/// Replaces that, until the host stops.
#[utoipa::path(put, path = "/v1/profile", request_body = Profile, responses((status = 204, description = "It holds")))]
pub(super) async fn set_profile(api: Api, JsonBody(profile): JsonBody<Profile>) -> NoContent {
    api.host.set_profile(profile);
    NoContent
}

/// An account to sign in to.
#[derive(Deserialize, ToSchema)]
pub(super) struct SignIn {
    /// Any id that tells it from the user's other accounts. It is no credential: those stay with you.
    account: String,
}

/// A user's sign-in.
#[derive(Serialize, ToSchema)]
pub(super) struct Account {
    /// Null while signed out.
    #[schema(required)]
    account: Option<String>,
}

/// Gives the account that a user is signed in to.
#[utoipa::path(get, path = "/v1/users/{user}/account", responses((status = 200, description = "The sign-in", body = Account)))]
pub(super) async fn get_account(api: Api, PathParam(user): PathParam) -> Json<Account> {
    Json(Account { account: api.host.account(&user) })
}

/// Signs a user in. The same account again changes nothing. Another stops their official apps, and ends their
/// local apps' connectors until those restart.
#[utoipa::path(put, path = "/v1/users/{user}/account", request_body = SignIn, responses((status = 204, description = "They are signed in")))]
pub(super) async fn sign_in(
    api: Api,
    PathParam(user): PathParam,
    JsonBody(body): JsonBody<SignIn>,
) -> Result<NoContent> {
    api.host.sign_in(&user, &body.account).await.map(|()| NoContent)
}

/// Signs a user out, which revokes apps' references to their connectors.
#[utoipa::path(delete, path = "/v1/users/{user}/account", responses((status = 204, description = "They are signed out")))]
pub(super) async fn sign_out(api: Api, PathParam(user): PathParam) -> Result<NoContent> {
    api.host.sign_out(&user).await.map(|()| NoContent)
}

/// Tells the apps that observe a chat what has happened in it.
#[utoipa::path(post, path = "/v1/sessions/{session}/events", request_body = ChatEvent,
    responses((status = 204, description = "They are told")))]
pub(super) async fn report_chat_event(
    api: Api,
    PathParam(session): PathParam,
    JsonBody(event): JsonBody<ChatEvent>,
) -> Result<NoContent> {
    api.host.find_session(&session)?.report(event).await.map(|()| NoContent)
}

/// Where a page is to be shown.
#[derive(Deserialize, ToSchema)]
pub(crate) struct ModeChange {
    pub mode: Mode,
}

/// Gives a tab's logical window.
#[utoipa::path(get, path = "/v1/sessions/{session}/tabs/{app}/window",
    responses((status = 200, description = "The window", body = WindowInfo)))]
pub(super) async fn get_window(
    api: Api,
    PathParam((session, app)): PathParam<(String, String)>,
) -> Result<Json<WindowInfo>> {
    tab(&api, &session, &app)?.window().map(Json)
}

/// Moves a page to a window, or back inline, as closing its window asks. It waits for the person's confirmation
/// where one is needed, and fails with `user_cancelled` if they decline.
#[utoipa::path(put, path = "/v1/sessions/{session}/tabs/{app}/window", request_body = ModeChange,
    responses((status = 200, description = "The window", body = WindowInfo)))]
pub(super) async fn set_window_mode(
    api: Api,
    PathParam((session, app)): PathParam<(String, String)>,
    JsonBody(change): JsonBody<ModeChange>,
) -> Result<Response> {
    let moved = tab(&api, &session, &app)?.set_mode(change.mode).await;
    Ok(moved.map(Json).map_err(unserved_as_conflict).into_response())
}

fn tab(api: &Api, session: &str, app: &str) -> Result<Tab> {
    let tab = api.host.find_session(session)?.tabs().into_iter().find(|tab| tab.app_id() == app);
    tab.ok_or_else(|| Error::new(Code::NoSuchTab, "this session has no tab of that app"))
}
