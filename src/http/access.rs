//! Who may ask: the `Host` and `Origin` headers, and the control API's token.

use std::net::{IpAddr, SocketAddr};

use axum::Router;
use axum::extract::{Request, State};
use axum::middleware::map_request_with_state;
use constant_time_eq::constant_time_eq;
use http::header::{AUTHORIZATION, HOST, ORIGIN};
use http::{HeaderMap, HeaderValue};

use crate::contract::error::quoted;
use crate::contract::ids::Id;
use crate::{Code, Error, Result};

/// The request's `Host` header, if it names the server at `address`. It is then safe inside a URL or a CSP.
///
/// Any site can point its own name at this machine (DNS rebinding), so the only name is `localhost`.
/// The port may be any, as a forwarded one differs from ours.
pub(super) fn own_authority(headers: &HeaderMap, address: SocketAddr) -> Result<&HeaderValue> {
    let header = headers.get(HOST);
    header.filter(|header| header.to_str().is_ok_and(|text| is_own(text, address))).ok_or_else(|| {
        let advice = "call this server by its IP address, or as localhost";
        Error::new(Code::ForeignHost, format!("the Host header is {}: {advice}", shown(header)))
    })
}

fn is_own(authority: &str, address: SocketAddr) -> bool {
    let name = match authority.rsplit_once(':') {
        Some((name, port)) if port.len() <= 5 && port.bytes().all(|byte| byte.is_ascii_digit()) => name,
        _ => authority,
    };
    let ip = match name.strip_prefix('[').and_then(|name| name.strip_suffix(']')) {
        Some(bracketed) => bracketed.parse().map(IpAddr::V6),
        None => name.parse().map(IpAddr::V4),
    };
    match ip {
        Ok(ip) => ip.is_loopback() || !address.ip().is_loopback(),
        Err(_) => name.eq_ignore_ascii_case("localhost"),
    }
}

/// Admits a request that has the token, and that no page of another origin sent.
pub(super) fn authorize(headers: &HeaderMap, token: &str) -> Result<()> {
    let given = headers.get(AUTHORIZATION).and_then(|header| header.as_bytes().split_at_checked(7));
    let is_right = given.is_some_and(|(scheme, given)| {
        scheme.eq_ignore_ascii_case(b"Bearer ") && constant_time_eq(given.trim_ascii(), token.as_bytes())
    });
    if !is_right {
        let advice =
            "send `Authorization: Bearer TOKEN`, with the token that the server printed when it started";
        return Err(Error::new(Code::Unauthorized, format!("the token is missing or wrong: {advice}")));
    }
    own_origin(headers)
}

/// Refuses a request that a page of another origin sent.
pub(crate) fn own_origin(headers: &HeaderMap) -> Result<()> {
    match headers.get(ORIGIN) {
        Some(origin)
            if origin.as_bytes().strip_prefix(b"http://")
                != headers.get(HOST).map(|host| host.as_bytes()) =>
        {
            let rule = "only this server's own pages may call it from a browser";
            Err(Error::new(
                Code::ForeignHost,
                format!("the Origin header is {}: {rule}", shown(Some(origin))),
            ))
        }
        _ => Ok(()),
    }
}

/// Puts `routes` behind [`authorize`].
pub(super) fn guarded(routes: Router, token: &Id) -> Router {
    async fn guard(State(token): State<Id>, request: Request) -> Result<Request> {
        authorize(request.headers(), &token).map(|()| request)
    }
    match routes.has_routes() {
        true => routes.route_layer(map_request_with_state(token.clone(), guard)),
        false => routes,
    }
}

fn shown(header: Option<&HeaderValue>) -> String {
    header.map_or("missing".into(), |header| quoted(&String::from_utf8_lossy(header.as_bytes())))
}

#[cfg(test)]
mod tests {
    use super::is_own;

    #[test]
    fn only_a_server_beyond_loopback_answers_to_other_addresses() {
        let (loopback, everywhere) = (([127, 0, 0, 1], 80).into(), ([0, 0, 0, 0], 80).into());
        for own in ["127.0.0.1", "127.0.0.1:80", "LocalHost:9", "[::1]", "[::1]:80"] {
            assert!(is_own(own, loopback) && is_own(own, everywhere), "{own}");
        }
        assert!(!is_own("192.0.2.1:80", loopback) && is_own("192.0.2.1:80", everywhere));
        for foreign in
            ["", "a.test", "localhost.a.test", "127.0.0.1.a.test:80", "localhost:80 *", "a@localhost"]
        {
            assert!(!is_own(foreign, loopback) && !is_own(foreign, everywhere), "{foreign}");
        }
    }
}
