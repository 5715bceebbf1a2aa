//! The endpoints over Streamable HTTP, and the control API's request for one.

use std::convert::Infallible;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use axum::routing::{post, put};
use axum::{Json, Router};
use http::header::{CONNECTION, CONTENT_TYPE, UPGRADE};
use http::{HeaderMap, Method, StatusCode};
use hyper_util::rt::TokioIo;
use rmcp::model::{ClientJsonRpcMessage, ProtocolVersion, RequestId, ServerJsonRpcMessage};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use serde::{Deserialize, Serialize};
use utoipa::{OpenApi, ToSchema};

use super::handler::Handler;
use super::message::{self, Call, Message};
use super::{Endpoint, Mcp, WakeRoute};
use crate::http::access::own_origin;
use crate::http::request::{JsonBody, PathParam};
use crate::{Code, Error, Result};

/// The protocol that `wakehost mcp` upgrades to: lines of JSON, as on stdio.
pub(crate) const STDIO: &str = "mcp-stdio";

/// This module's part of the OpenAPI document.
#[derive(OpenApi)]
#[openapi(paths(get_mcp_endpoint))]
pub(super) struct Api;

pub(super) fn all(mcp: Mcp) -> Router {
    Router::new()
        .route("/v1/sessions/{session}/mcp", put(get_mcp_endpoint))
        .route("/mcp/{token}", post(serve).get(serve))
        .with_state(mcp)
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
struct McpOptions {
    wakes: WakeRoute,
}

#[derive(Serialize, ToSchema)]
struct McpEndpoint {
    /// For Streamable HTTP. It is the endpoint's only credential.
    url: String,
}

/// Gives the session's MCP endpoint.
///
/// The address is the same each time, also after a restart on the same port, and dies with the session.
#[utoipa::path(put, path = "/v1/sessions/{session}/mcp", request_body = Option<McpOptions>,
    responses((status = 200, description = "The endpoint", body = McpEndpoint)))]
async fn get_mcp_endpoint(
    State(mcp): State<Mcp>,
    PathParam(session): PathParam,
    JsonBody(options): JsonBody<Option<McpOptions>>,
) -> Result<Json<McpEndpoint>> {
    let options = options.unwrap_or_default();
    if options.wakes == WakeRoute::Channel {
        return Err(Error::new(
            Code::BadRequest,
            "the channel works on stdio only: use `wakehost mcp --channel`",
        ));
    }
    let endpoint = mcp.endpoint(&mcp.0.host.find_session(&session)?, options.wakes).await?;
    Ok(Json(McpEndpoint { url: endpoint.url().into() }))
}

async fn serve(State(mcp): State<Mcp>, request: Request) -> Result<Response> {
    own_origin(request.headers())?;
    let endpoint = mcp.find(request.uri().path().trim_start_matches("/mcp/")).await?;
    Ok(match *request.method() {
        Method::POST => receive(endpoint, request).await,
        _ if is(request.headers(), UPGRADE.as_str(), STDIO) => upgrade(endpoint, request),
        _ => listen(&endpoint),
    })
}

fn is(headers: &HeaderMap, name: &str, value: &str) -> bool {
    let mut values = headers.get_all(name).iter();
    values.next().is_some_and(|first| first == value) && values.next().is_none()
}

fn upgrade(endpoint: Endpoint, request: Request) -> Response {
    tokio::spawn(async move {
        // Either fails only where the client has gone.
        if let Ok(stream) = hyper::upgrade::on(request).await {
            endpoint.serve(TokioIo::new(stream)).await.ok();
        }
    });
    (StatusCode::SWITCHING_PROTOCOLS, [(CONNECTION, "upgrade"), (UPGRADE, STDIO)]).into_response()
}

/// The stream on which a client of the older era hears of changes. rmcp has it only with sessions of its own.
fn listen(endpoint: &Endpoint) -> Response {
    let changes = futures_util::stream::unfold(endpoint.watch_list(), |mut list| async {
        list.changed().await?;
        let event = Event::default().data(r#"{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}"#);
        Some((Ok::<_, Infallible>(event), list))
    });
    Sse::new(changes).keep_alive(KeepAlive::default()).into_response()
}

async fn receive(endpoint: Endpoint, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let Ok(bytes) = axum::body::to_bytes(body, message::longest(&endpoint)).await else {
        return reply(StatusCode::PAYLOAD_TOO_LARGE, &message::too_long(&endpoint));
    };
    let mut unanswered = Unanswered { endpoint: &endpoint, id: None };
    match Message::parse(&bytes) {
        Message::Refused(id, error) => {
            return reply(StatusCode::BAD_REQUEST, &ServerJsonRpcMessage::error(error, id));
        }
        Message::Call(call) if has_its_headers(&call, &head.headers) => {
            return reply(StatusCode::OK, &call.answer(&endpoint).await);
        }
        Message::Call(_) => {}
        Message::Other(message) => match *message {
            ClientJsonRpcMessage::Request(request) => unanswered.id = Some(request.id),
            // rmcp, without sessions, ignores every notification.
            other => message::cancelled(&other).into_iter().for_each(|id| endpoint.0.wakes.cancel(id)),
        },
    }
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(bytes.len())
        // The server has checked `Host`, and `serve` has checked `Origin`.
        .disable_allowed_hosts();
    let handler = endpoint.clone();
    let rmcp = StreamableHttpService::new(
        move || Ok(Handler(handler.clone())),
        Arc::new(NeverSessionManager::default()),
        config,
    );
    let response = rmcp.handle(Request::from_parts(head, Body::from(bytes))).await;
    unanswered.id = None;
    response.map(Body::new)
}

/// Whether the headers are plainly right for the call. All others are rmcp's to judge.
fn has_its_headers(call: &Call, headers: &HeaderMap) -> bool {
    const VERSION: &str = "mcp-protocol-version";
    let is_version = |version: &ProtocolVersion| is(headers, VERSION, version.as_str());
    is(headers, CONTENT_TYPE.as_str(), "application/json")
        && if call.stateless {
            is_version(&ProtocolVersion::V_2026_07_28)
                && is(headers, "mcp-method", "tools/call")
                && is(headers, "mcp-name", &call.name)
        } else {
            !headers.contains_key(VERSION)
                || ProtocolVersion::known_up_to(&ProtocolVersion::V_2025_11_25).iter().rev().any(is_version)
        }
}

fn reply(status: StatusCode, message: &ServerJsonRpcMessage) -> Response {
    (status, Json(message)).into_response()
}

/// A client that hangs up before its answer has cancelled the request.
struct Unanswered<'a> {
    endpoint: &'a Endpoint,
    id: Option<RequestId>,
}

impl Drop for Unanswered<'_> {
    fn drop(&mut self) {
        self.id.iter().for_each(|id| self.endpoint.0.wakes.cancel(id));
    }
}
