//! An app's page for an MCP client: its address, and the page itself as an MCP App.
//!
//! An MCP App is one HTML document that can reach nothing but its client. Ours is a shell (`shell.js`) that
//! runs the app's page in a frame, and carries its requests, its events and the chat's wakes as calls of
//! [`TUNNEL`].

use std::sync::LazyLock;
use std::sync::atomic::Ordering;
use std::time::Duration;

use axum::body::Body;
use axum::response::IntoResponse;
use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::FutureExt;
use rmcp::ErrorData;
use rmcp::model::{
    CallToolResult, MetaObject, ReadResourceResult, Resource, ResourceContents, Tool, ToolAnnotations,
};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::tools::{self, object};
use super::wakes::Receiver;
use super::{Endpoint, WakeRoute};
use crate::contract::error::quoted;
use crate::{AppState, AppStatus, Code, Error, Result, Tab};

pub(super) const EXTENSION: &str = "io.modelcontextprotocol/ui";
/// What the name of each app's tool for its page starts with. No app's own tool can have that name.
pub(super) const SHOW: &str = "show_";
pub(super) const TUNNEL: &str = "page_request";

const MEDIA_TYPE: &str = "text/html;profile=mcp-app";
const URI: &str = "ui://wakehost/";
/// How long the shell's polls wait: below every client's timeout.
const POLL: Duration = Duration::from_secs(25);
/// The data of the events in one answer, past which no more are added.
const EVENT_BYTES: usize = 256 << 10;

static SCRIPT: LazyLock<String> = LazyLock::new(|| {
    let frame = concat!(
        "<!doctype html><script>{",
        include_str!("tokens.js"),
        include_str!("rewrite.js"),
        include_str!("modules.js"),
        include_str!("network.js"),
        include_str!("frame.js"),
        "}</script>"
    );
    format!(
        "const FRAME = {};\n{}",
        json!(frame).to_string().replace('<', "\\u003c"),
        include_str!("shell.js")
    )
});

/// The running apps whose page is open in the session.
fn shown(endpoint: &Endpoint) -> impl Iterator<Item = AppStatus> {
    let tabs = endpoint.session().tabs().into_iter();
    let apps = tabs.filter_map(|tab| Some(endpoint.0.host.app(tab.app_id()).ok()?.status()));
    apps.filter(|app| app.has_view && app.state == AppState::Running)
}

fn tab(endpoint: &Endpoint, app: &str) -> Result<Tab> {
    let tab = endpoint.session().tabs().into_iter().find(|tab| tab.app_id() == app);
    tab.ok_or_else(|| {
        Error::new(Code::NoSuchTab, format!("the app {} is not open in this chat", quoted(app)))
    })
}

fn ui(settings: Value) -> MetaObject {
    object(json!({ "ui": settings })).into()
}

pub(super) fn tools(endpoint: &Endpoint) -> Vec<Tool> {
    let schema = object(json!({"type": "object", "properties": {}}));
    let show = |AppStatus { id, .. }| {
        let description = format!("Shows the person the page of the app {id}, and gives its address.");
        Tool::new(format!("{SHOW}{id}"), description, schema.clone())
            .with_annotations(ToolAnnotations::new().read_only(true).open_world(false))
            .with_meta(ui(json!({"resourceUri": format!("{URI}{id}")})))
    };
    let mut tools: Vec<_> = shown(endpoint).map(show).collect();
    // A client without MCP Apps would ignore `visibility`, and offer it to the model.
    if endpoint.0.shows_pages.load(Ordering::Relaxed) {
        let tunnel =
            Tool::new(TUNNEL, "Carries the requests of a page that is shown in the chat.", schema.clone());
        tools.push(tunnel.with_meta(ui(json!({"visibility": ["app"]}))));
    }
    tools
}

pub(super) fn show(endpoint: &Endpoint, app: &str) -> CallToolResult {
    match tab(endpoint, app) {
        Ok(tab) => tools::says(format!("The person's page of {app} is at {}", endpoint.page_url(&tab))),
        Err(error) => tools::refuses(error.detail),
    }
}

pub(super) fn resources(endpoint: &Endpoint) -> Vec<Resource> {
    let resource = |AppStatus { id, name, .. }| {
        Resource::new(format!("{URI}{id}"), &*id)
            .with_title(name)
            .with_description(format!("The page of the app {id}"))
            .with_mime_type(MEDIA_TYPE)
    };
    shown(endpoint).map(resource).collect()
}

pub(super) fn read(endpoint: &Endpoint, uri: &str) -> Result<ReadResourceResult, ErrorData> {
    let Some(tab) = uri.strip_prefix(URI).and_then(|app| tab(endpoint, app).ok()) else {
        return Err(ErrorData::resource_not_found(
            "no such page is open in this chat",
            Some(json!({"uri": uri})),
        ));
    };
    // An app's id holds nothing that HTML or JavaScript would read as its own.
    let html = format!(
        "{}<script>const APP = \"{}\";\n{}</script>",
        include_str!("shell.html"),
        tab.app_id(),
        *SCRIPT
    );
    let contents = ResourceContents::text(html, uri).with_mime_type(MEDIA_TYPE);
    Ok(ReadResourceResult::new(vec![contents.with_meta(ui(json!({"prefersBorder": true})))]))
}

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "kebab-case")]
enum Request {
    /// A request below the tab. The body is in base64.
    Fetch {
        app: String,
        method: String,
        target: String,
        headers: Vec<(String, String)>,
        body: String,
    },
    /// The events that follow `after`. Without that, it gives the position at once.
    Events {
        app: String,
        after: Option<String>,
    },
    /// Waits until there is a wake to take. A page that is closed meanwhile thus takes none.
    AwaitWake,
    TakeWake,
    /// The client did not take the message.
    ReturnWake,
}

pub(super) async fn tunnel(
    endpoint: &Endpoint,
    arguments: Value,
    cancelled: &CancellationToken,
) -> Result<CallToolResult, ErrorData> {
    let request = Request::deserialize(arguments)
        .map_err(|cause| ErrorData::invalid_params(cause.to_string(), None))?;
    let wakes = &endpoint.0.wakes;
    let answer = async {
        match request {
            Request::Fetch { app, method, target, headers, body } => {
                let response = fetch(endpoint, &app, &method, &target, headers, &body).await.into_response();
                let (head, body) = response.into_parts();
                let headers = head
                    .headers
                    .iter()
                    .filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)));
                let body = BASE64_STANDARD.encode(axum::body::to_bytes(body, usize::MAX).await.ok()?);
                Some(
                    json!({"status": head.status.as_u16(), "headers": Vec::from_iter(headers), "body": body}),
                )
            }
            Request::Events { app, after } => events(&tab(endpoint, &app).ok()?, after.as_deref()).await,
            _ if endpoint.0.route != WakeRoute::Wait => Some(json!({"elsewhere": true})),
            Request::AwaitWake => match timeout(POLL, wakes.offered()).await {
                Ok(offered) => offered.map(|()| json!({"waiting": true})),
                Err(_) => Some(json!({"waiting": false})),
            },
            Request::TakeWake => {
                Some(json!({"prompt": wakes.take(Receiver::Page).as_ref().map(tools::prompt)}))
            }
            Request::ReturnWake => {
                wakes.give_back(&Receiver::Page);
                Some(json!({}))
            }
        }
    };
    let Some(answer) = cancelled.run_until_cancelled(answer).await.flatten() else {
        return Ok(tools::refuses("The page is closed."));
    };
    let mut result = CallToolResult::success(Vec::new());
    result.structured_content = Some(answer);
    Ok(result)
}

async fn fetch(
    endpoint: &Endpoint,
    app: &str,
    method: &str,
    target: &str,
    headers: Vec<(String, String)>,
    body: &str,
) -> Result<axum::response::Response> {
    let bad = |cause: &dyn std::fmt::Display| Error::new(Code::BadRequest, cause.to_string());
    if target.split('?').next() == Some("events") {
        return Err(bad(&"inside an MCP client, events come by EventSource or WebSocket, and not by fetch"));
    }
    let body = BASE64_STANDARD.decode(body).map_err(|cause| bad(&cause))?;
    let request = headers
        .into_iter()
        .fold(http::Request::builder(), |request, (name, value)| request.header(name, value));
    let request = request.method(method).uri(format!("/{target}")).body(Body::from(body));
    endpoint.0.tabs.answer(&tab(endpoint, app)?, "/".len(), &mut request.map_err(|cause| bad(&cause))?).await
}

async fn events(tab: &Tab, after: Option<&str>) -> Option<Value> {
    let mut events = tab.events(after).ok()?;
    let (mut batch, mut bytes, mut position) = (Vec::new(), 0, events.position().to_owned());
    let mut next = None;
    if after.is_some()
        && let Ok(event) = timeout(POLL, events.next()).await
    {
        next = Some(event?);
    }
    while let Some(event) = next {
        batch.push(json!({"id": event.id, "name": event.name, "data": event.data}));
        position.clone_from(&event.id);
        bytes += event.data.len() + 64;
        next = if bytes < EVENT_BYTES { events.next().now_or_never().flatten() } else { None };
    }
    Some(json!({"position": position, "events": batch}))
}
