//! The control API, by which a host application in any language drives the host.

mod agents;
mod apps;
mod changes;
mod duties;
mod metrics;
mod openapi;
mod schemas;
mod sessions;
mod turns;

use std::sync::{Arc, OnceLock};

use axum::Router;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use bytes::Bytes;
use http::StatusCode;
use http::header::CONTENT_TYPE;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa::openapi::OpenApi;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

pub(super) use self::agents::AgentAction;
pub(super) use self::duties::ModeChange;
use super::request::Authority;
use super::{Presets, access, problem, tab};
use crate::contract::ids::Id;
use crate::{Code, Error, Host, Tab};

struct Control {
    host: Host,
    presets: Presets,
}

type Api = axum::extract::State<Arc<Control>>;

/// The routes below `/v1`, whose token the site checks, and `/metrics` and `/openapi.json`.
pub(super) fn routes(host: &Host, presets: Presets, token: &Id, added: OpenApi) -> Router {
    let control = Arc::new(Control { host: host.clone(), presets });
    let (v1, described) = OpenApiRouter::new()
        .routes(routes!(apps::list_apps, apps::install_app))
        .routes(routes!(apps::get_app, apps::uninstall_app))
        .routes(routes!(apps::start_service, apps::stop_service))
        .routes(routes!(apps::open_view))
        .routes(routes!(apps::read_log))
        .routes(routes!(apps::list_app_tools))
        .routes(routes!(apps::set_grants))
        .routes(routes!(apps::set_settings))
        .routes(routes!(apps::get_limits))
        .routes(routes!(sessions::list_sessions))
        .routes(routes!(sessions::get_session, sessions::put_session, sessions::delete_session))
        .routes(routes!(sessions::list_tabs))
        .routes(routes!(sessions::open_tab, sessions::close_tab))
        .routes(routes!(sessions::list_session_tools))
        .routes(routes!(sessions::set_activations))
        .routes(routes!(turns::begin_turn))
        .routes(routes!(turns::next_turn))
        .routes(routes!(turns::get_turn, turns::finish_turn))
        .routes(routes!(turns::call_tool))
        .routes(routes!(turns::redact_arguments))
        .routes(routes!(changes::watch_changes))
        .routes(routes!(duties::reply_to_request))
        .routes(routes!(duties::get_profile, duties::set_profile))
        .routes(routes!(duties::get_account, duties::sign_in, duties::sign_out))
        .routes(routes!(duties::report_chat_event))
        .routes(routes!(duties::get_window, duties::set_window_mode))
        .routes(routes!(agents::report_run_event))
        .routes(routes!(agents::call_run_tool))
        .routes(routes!(agents::ask_permission))
        .routes(routes!(agents::ask_question))
        .routes(routes!(agents::get_agent_session))
        .routes(routes!(agents::act_on_agent_session))
        .routes(routes!(metrics::get_metrics))
        .with_state(control.clone())
        .split_for_parts();
    let document = Arc::new((described.merge_from(added), OnceLock::new()));
    let describe = async move || {
        let json = document.1.get_or_init(|| Bytes::from(openapi::complete(&document.0).to_string()));
        ([(CONTENT_TYPE, "application/json")], json.clone())
    };
    let metrics = Router::new().route("/metrics", get(metrics::get_metrics)).with_state(control);
    v1.route("/openapi.json", get(describe)).merge(access::guarded(metrics, token))
}

/// A duty that the caller itself does not serve is its conflict, and no failure of the server.
fn unserved_as_conflict(error: Error) -> Response {
    match error.code {
        Code::Unavailable => problem::with_status(StatusCode::CONFLICT, error),
        _ => error.into_response(),
    }
}

/// An app's page.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct TabInfo {
    /// The page's address, and its only credential. It ends in a slash.
    url: String,
    app: String,
    user_id: String,
    /// Null for a view that belongs to no session.
    #[schema(required)]
    session_id: Option<Id>,
}

impl TabInfo {
    fn new(tab: &Tab, Authority(authority): &Authority) -> Self {
        let url = tab::url(authority, tab.token());
        Self { url, app: tab.app_id().into(), user_id: tab.user_id().into(), session_id: tab.session_id() }
    }
}
