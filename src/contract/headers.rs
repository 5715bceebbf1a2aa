//! What passes between a page and a route besides the body: the query (P2) and the headers (P3).

use std::borrow::Cow;

use http::HeaderName;

/// Splits a query into the session that it names, and the rest as it was sent.
pub(crate) fn take_session_id(query: &str) -> (Option<Cow<'_, str>>, Cow<'_, str>) {
    let Some((_, session)) = form_urlencoded::parse(query.as_bytes()).find(|(name, _)| name == "sessionId")
    else {
        return (None, query.into());
    };
    let names_session =
        |pair: &str| form_urlencoded::parse(pair.as_bytes()).any(|(name, _)| name == "sessionId");
    let rest: Vec<_> = query.split('&').filter(|pair| !names_session(pair)).collect();
    (Some(session), rest.join("&").into())
}

/// Whether a route may see this header of a request. `referer` would hold the tab's address. The `sec-` ones
/// say nothing that a backend needs, and are half of what a browser sends.
pub(crate) fn reaches_route(name: &HeaderName) -> bool {
    let name = name.as_str();
    !is_of_connection(name)
        && !name.starts_with("sec-")
        && !matches!(name, "authorization" | "cookie" | "host" | "referer")
}

/// Whether a route may set this header of a response. Browsers keep gaining headers that store state,
/// send reports or start requests, so only those known to do none of that pass, and the app's own `x-` ones.
pub(crate) fn reaches_page(name: &HeaderName) -> bool {
    match name.as_str() {
        "accept-ranges"
        | "allow"
        | "cache-control"
        | "content-disposition"
        | "content-encoding"
        | "content-language"
        | "content-range"
        | "content-type"
        | "etag"
        | "expires"
        | "last-modified"
        | "location"
        | "retry-after"
        | "vary" => true,
        "x-content-type-options"
        | "x-dns-prefetch-control"
        | "x-frame-options"
        | "x-sendfile"
        | "x-xss-protection" => false,
        // A reverse proxy in front of the host would obey `x-accel-redirect`.
        name => name.starts_with("x-") && !name.starts_with("x-accel-"),
    }
}

fn is_of_connection(name: &str) -> bool {
    name.starts_with("proxy-")
        || matches!(
            name,
            "connection"
                | "content-length"
                | "keep-alive"
                | "te"
                | "trailer"
                | "transfer-encoding"
                | "upgrade"
        )
}
