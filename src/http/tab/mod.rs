//! The addresses of tabs: `/t/<token>/`, and below it the view, the routes and the events.

mod events;
mod page_api;
mod policy;

use std::borrow::Cow;
use std::mem;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use http::header::{ALLOW, CACHE_CONTROL, CONTENT_TYPE};
use http::{HeaderValue, Method, StatusCode};
use parking_lot::RwLock;
use percent_encoding::percent_decode_str;

use super::budget::Budget;
use super::problem;
use super::request::{BodyLimit, unread};
use crate::contract::error::quoted;
use crate::{Code, Error, Host, Result, Tab, ViewFile};

const PAGE_LIBRARY: &str = include_str!("../../../web/wakehost.js");

/// For a browser that opens a tab by itself. Only a parent's CSP can keep a page from navigating away.
const FRAME: &str = include_str!("frame.html");

/// A response up to this size fits in the socket's buffer, so the server does not hold it.
const SMALL: usize = 16 * 1024;

/// The address of the tab with this token, for a client that knows the server as `authority`.
pub(super) fn url(authority: &str, token: &str) -> String {
    format!("http://{authority}/t/{token}/")
}

/// Answers what pages ask for.
pub(crate) struct Tabs {
    host: Host,
    body_limit: BodyLimit,
    budgets: RwLock<foldhash::HashMap<String, Arc<Budgets>>>,
}

/// What all pages of one app may hold.
struct Budgets {
    uploads: Arc<Budget>,
    downloads: Arc<Budget>,
    streams: Arc<Budget>,
}

impl Tabs {
    pub fn new(host: &Host) -> Self {
        Self {
            host: host.clone(),
            body_limit: BodyLimit::of_routes(host.limits()),
            budgets: RwLock::default(),
        }
    }

    /// Answers a request whose path starts with `/t/`. Every answer carries the page's policy (P3).
    pub(super) async fn respond(
        &self,
        authority: Result<Cow<'_, HeaderValue>>,
        request: &mut Request,
    ) -> Response {
        let uri = request.uri().clone();
        let (token, below) = uri.path()["/t/".len()..].split_once('/').unwrap_or_default();
        let (mut response, authority) = match authority {
            Ok(authority) => {
                // Also for a tab that is gone, or its page could not read why its request failed.
                let mut response = match (policy::preflight(request), self.host.tab(token)) {
                    (Some(preflight), _) => preflight,
                    (None, Ok(tab)) => {
                        self.answer(&tab, uri.path().len() - below.len(), request).await.into_response()
                    }
                    (None, Err(gone)) => gone.into_response(),
                };
                policy::confine_redirect(&mut response, &authority, token, below);
                (response, Some(authority))
            }
            Err(foreign) => (foreign.into_response(), None),
        };
        policy::apply(&mut response, authority.as_deref(), token);
        response
    }

    /// Answers a request whose path starts with the tab's, which is `base` bytes long and ends in a slash.
    pub async fn answer(&self, tab: &Tab, base: usize, request: &mut Request) -> Result<Response> {
        if !request.uri().path()[base..].starts_with("api/") {
            return Box::pin(self.answer_ourselves(tab, base, mem::take(request))).await;
        }
        let body = match http_body::Body::is_end_stream(request.body()) {
            true => Bytes::new(),
            false => {
                let (body, share) = (mem::take(request.body_mut()), self.budgets(tab).uploads.share()?);
                match Box::pin(self.body_limit.read(body, Some(share))).await {
                    Ok(body) => body,
                    Err(error) => return Ok(unread(error)),
                }
            }
        };
        let routed = match tab.route_below(Box::new(mem::take(request).map(|_| body)), base + "api".len()) {
            Ok(call) => call.await,
            Err(error) => Err(error),
        };
        let mut response = match routed {
            Ok(response) => response,
            Err(error) => return Ok(failed_call(error)),
        };
        *response.body_mut() =
            self.held(tab, mem::take(response.body_mut())).map_err(|Error { code, detail, .. }| {
                Error::new(code, format!("the call took effect, but its response was dropped: {detail}"))
            })?;
        Ok(response.map(Body::from))
    }

    /// Whatever is no route: the page API, the events and the view.
    async fn answer_ourselves(&self, tab: &Tab, base: usize, request: Request) -> Result<Response> {
        let uri = request.uri().clone();
        let below = &uri.path()[base..];
        if let Some(path) = below.strip_prefix("host/").filter(|path| *path != "frame") {
            return self.page_api(tab, path, request).await;
        }
        if !matches!(*request.method(), Method::GET | Method::HEAD) {
            let detail = format!("{} takes only GET; the app's routes are below api/", quoted(below));
            return Ok(([(ALLOW, "GET,HEAD")], Error::new(Code::MethodNotAllowed, detail)).into_response());
        }
        match below {
            "events" => events::respond(tab, request, self.budgets(tab).streams.share()?).await,
            "wakehost.js" => Ok(file("text/javascript", PAGE_LIBRARY.into())),
            "host/frame" => Ok(file("text/html", FRAME.into())),
            _ => {
                // All requests share one copy of a file, so it needs no budget.
                let path = percent_decode_str(below).decode_utf8_lossy();
                let ViewFile { media_type, body, .. } = tab.file(&path).await?;
                Ok(file(&media_type, body))
            }
        }
    }

    fn held(&self, tab: &Tab, body: Bytes) -> Result<Bytes> {
        if body.len() <= SMALL { Ok(body) } else { self.budgets(tab).downloads.hold(body) }
    }

    fn budgets(&self, tab: &Tab) -> Arc<Budgets> {
        if let Some(budgets) = self.budgets.read().get(tab.app_id()) {
            return budgets.clone();
        }
        let limits = self.host.limits();
        let new = Budgets {
            uploads: Budget::new("unfinished requests", limits),
            downloads: Budget::new("unread responses", limits),
            streams: Budget::new("event streams", limits),
        };
        self.budgets.write().entry(tab.app_id().into()).or_insert(Arc::new(new)).clone()
    }
}

/// A call that failed is a 5xx, so that a page can tell it from what its own routes answer.
fn failed_call(error: Error) -> Response {
    let status = match (error.code, problem::status(error.code)) {
        (Code::ServiceStopped, _) => StatusCode::SERVICE_UNAVAILABLE,
        (Code::NoSuchTab | Code::BadRequest, status) => status,
        (_, status) if status.is_server_error() => status,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    };
    problem::with_status(status, error)
}

fn file(media_type: &str, body: Bytes) -> Response {
    // A browser would guess a legacy encoding. A BOM still outranks this.
    let is_text = media_type.starts_with("text/") || media_type.ends_with("/javascript");
    let charset = if is_text && !media_type.contains("charset") { "; charset=utf-8" } else { "" };
    ([(CONTENT_TYPE, format!("{media_type}{charset}"))], [(CACHE_CONTROL, "no-store")], body).into_response()
}
