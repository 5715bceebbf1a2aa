//! The headers that confine a page to its tab (P3).

use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use http::header::{
    ACCESS_CONTROL_ALLOW_HEADERS, ACCESS_CONTROL_ALLOW_METHODS, ACCESS_CONTROL_ALLOW_ORIGIN,
    ACCESS_CONTROL_EXPOSE_HEADERS, ACCESS_CONTROL_MAX_AGE, ACCESS_CONTROL_REQUEST_HEADERS,
    ACCESS_CONTROL_REQUEST_METHOD, CONTENT_SECURITY_POLICY, CONTENT_TYPE, LOCATION, REFERRER_POLICY,
    X_CONTENT_TYPE_OPTIONS,
};
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use url::Url;

/// The CSP of what needs no source, and where the request names no address that could be a tab's.
const NO_SOURCES: HeaderValue = HeaderValue::from_static("sandbox; default-src 'none'");

/// Media types that a browser neither runs nor lays out, as the SDKs write them.
const INERT: [&str; 4] =
    ["application/json", "application/octet-stream", "application/problem+json", "text/plain; charset=utf-8"];

fn csp(authority: &HeaderValue, token: &str) -> Option<HeaderValue> {
    if !(1..=64).contains(&token.len()) || !token.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return None;
    }
    let tab = super::url(authority.to_str().ok()?, token);
    let socket = tab.replacen("http", "ws", 1);
    let csp = format!(
        "sandbox allow-scripts allow-forms; default-src {tab} {socket} 'unsafe-inline' 'wasm-unsafe-eval'; \
         img-src {tab} data: blob:; form-action {tab}; base-uri 'none'"
    );
    csp.try_into().ok()
}

/// Sets the policy, over whatever a route has set. A request from a foreign host has no `authority`.
pub(super) fn apply(response: &mut Response, authority: Option<&HeaderValue>, token: &str) {
    let is_data = is_data(response);
    let headers = response.headers_mut();
    headers.reserve(6);
    // A page can read `content-type` in any case.
    if !is_data || headers.len() > 1 {
        headers.insert(ACCESS_CONTROL_EXPOSE_HEADERS, const { HeaderValue::from_static("*") });
    }
    if is_data {
        headers.insert(CONTENT_SECURITY_POLICY, NO_SOURCES);
    } else {
        headers
            .insert(CONTENT_SECURITY_POLICY, authority.and_then(|it| csp(it, token)).unwrap_or(NO_SOURCES));
        // Chromium connects to a navigation's target before it applies the CSP, and no CSP covers WebRTC.
        headers.insert("connection-allowlist", HeaderValue::from_static("(response-origin)"));
    }
    headers.insert(REFERRER_POLICY, const { HeaderValue::from_static("no-referrer") });
    headers.insert(X_CONTENT_TYPE_OPTIONS, const { HeaderValue::from_static("nosniff") });
    // A sandboxed page's origin is opaque, so even its own files are cross-origin.
    headers.insert(ACCESS_CONTROL_ALLOW_ORIGIN, const { HeaderValue::from_static("*") });
}

/// Whether it can become no document that runs, links or leads anywhere. Of several types, browsers take the last.
fn is_data(response: &Response) -> bool {
    let mut types = response.headers().get_all(CONTENT_TYPE).iter();
    let is_inert = |first: &HeaderValue| INERT.iter().any(|inert| first == inert);
    types.next().is_some_and(is_inert) && types.next().is_none() && !response.status().is_redirection()
}

/// The answer to a CORS preflight, if `request` is one. Any other `OPTIONS` is the app's.
pub(super) fn preflight(request: &Request) -> Option<Response> {
    if request.method() != Method::OPTIONS {
        return None;
    }
    let method = request.headers().get(ACCESS_CONTROL_REQUEST_METHOD)?;
    let mut headers = HeaderMap::new();
    headers.insert(ACCESS_CONTROL_ALLOW_METHODS, method.clone());
    headers.insert(ACCESS_CONTROL_MAX_AGE, HeaderValue::from_static("7200"));
    if let Some(names) = request.headers().get(ACCESS_CONTROL_REQUEST_HEADERS) {
        headers.insert(ACCESS_CONTROL_ALLOW_HEADERS, names.clone());
    }
    Some((StatusCode::NO_CONTENT, headers).into_response())
}

/// Removes the `Location` of a redirect that leaves the tab: after a redirect, a browser no longer
/// compares the paths in a CSP.
pub(super) fn confine_redirect(response: &mut Response, authority: &HeaderValue, token: &str, below: &str) {
    if !response.status().is_redirection() {
        return;
    }
    let stays = |location: &HeaderValue| {
        let tab = Url::parse(&super::url(authority.to_str().ok()?, token)).ok()?;
        let target = tab.join(below).ok()?.join(location.to_str().ok()?).ok()?;
        Some(target.as_str().starts_with(tab.as_str()))
    };
    if !response.headers().get_all(LOCATION).iter().all(|location| stays(location) == Some(true)) {
        response.headers_mut().remove(LOCATION);
    }
}
