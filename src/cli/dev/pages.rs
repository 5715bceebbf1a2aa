//! The workbench's own files, and the frame that confines each app's page (P3).

use axum::Router;
use axum::extract::State;
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;

use crate::contract::error::quoted;
use crate::http::request::PathParam;
use crate::{Code, Error, Host, Result};

#[derive(rust_embed::Embed)]
#[folder = "web/workbench"]
struct Files;

pub(super) fn router(host: &Host) -> Router {
    Router::new()
        .route("/", get(workbench))
        .route("/window", get(window))
        .route("/workbench/{file}", get(part))
        .route("/frame/{token}", get(frame))
        .with_state(host.clone())
}

async fn workbench(headers: HeaderMap) -> Result<Response> {
    top_document("index.html", &headers)
}

/// The window of a page that has popped out.
async fn window(headers: HeaderMap) -> Result<Response> {
    top_document("window.html", &headers)
}

fn top_document(name: &str, headers: &HeaderMap) -> Result<Response> {
    let sources = format!("connect-src 'self'; img-src 'self' data:; frame-src {}/frame/", origin(headers));
    file(name, &format!("{sources}; frame-ancestors 'none'"))
}

async fn part(PathParam(name): PathParam<String>) -> Result<Response> {
    file(&name, "sandbox; frame-ancestors 'none'")
}

/// A document around one page. Its `frame-src` is what keeps that page from navigating away, and with a
/// document for each page, that can name a single tab.
async fn frame(
    State(host): State<Host>,
    PathParam(token): PathParam<String>,
    headers: HeaderMap,
) -> Result<Response> {
    let tab = host.tab(&token)?;
    file("frame.html", &format!("frame-src {}/t/{}/; frame-ancestors 'self'", origin(&headers), tab.token()))
}

/// The server has refused every `Host` that is not its own.
fn origin(headers: &HeaderMap) -> String {
    format!("http://{}", headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default())
}

fn file(name: &str, directives: &str) -> Result<Response> {
    let missing = || Error::new(Code::NotFound, format!("the workbench has no file {}", quoted(name)));
    let content = Files::get(name).ok_or_else(missing)?.data;
    let policy =
        "default-src 'none'; script-src 'self'; style-src 'self'; base-uri 'none'; form-action 'none'";
    let headers = [
        (
            header::CONTENT_TYPE,
            format!("{}; charset=utf-8", mime_guess::from_path(name).first_or_octet_stream()),
        ),
        (header::CONTENT_SECURITY_POLICY, format!("{policy}; {directives}")),
        (header::REFERRER_POLICY, "no-referrer".into()),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff".into()),
        (header::CACHE_CONTROL, "no-cache".into()),
    ];
    Ok((headers, content).into_response())
}
