//! Sends each request to a tab or to the router. The hot paths pass through no middleware.

use std::borrow::Cow;
use std::net::SocketAddr;

use axum::Router;
use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use http::header::HOST;
use http::{HeaderValue, Method, StatusCode, Uri};
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;

use super::access;
use super::request::BodyLimit;
use super::socket::Output;
use super::tab::Tabs;
use crate::contract::error::quoted;
use crate::contract::ids::Id;
use crate::{Code, Error, Host};

/// Everything that a server answers.
pub(super) struct Site {
    address: SocketAddr,
    /// The host and port of its own URL, which nearly every request names.
    authority: HeaderValue,
    token: Id,
    body_limit: BodyLimit,
    tabs: Tabs,
    router: TowerToHyperService<Router>,
}

impl Site {
    pub fn new(host: &Host, address: SocketAddr, url: &str, token: Id, routes: Router) -> Self {
        let router = routes.fallback(unknown_path).method_not_allowed_fallback(wrong_method).with_state(());
        Self {
            address,
            authority: url.trim_start_matches("http://").try_into().expect("it is an address"),
            token,
            body_limit: BodyLimit::of_control_api(host.limits()),
            tabs: Tabs::new(host),
            router: TowerToHyperService::new(router),
        }
    }

    /// It borrows the request, and takes it only at the last: each level would otherwise keep two copies.
    pub async fn respond(&self, request: &mut Request, output: &Output) -> Response {
        let authority = match request.headers().get(HOST) == Some(&self.authority) {
            true => Ok(Cow::Borrowed(&self.authority)),
            false => access::own_authority(request.headers(), self.address).cloned().map(Cow::Owned),
        };
        let path = request.uri().path();
        if path.starts_with("/t/") {
            let response = self.tabs.respond(authority, request).await;
            // Only for pages: a client that leaves during that wait loses its answer, which elsewhere can be a turn.
            // An upgrade ends the connection's task, which would finish what the burst cannot.
            if response.status() != StatusCode::SWITCHING_PROTOCOLS {
                output.join_burst();
            }
            return response;
        }
        let mut admitted = authority.map(drop);
        if path.starts_with("/v1/") {
            admitted = admitted.and_then(|()| access::authorize(request.headers(), &self.token));
        }
        if let Err(error) = admitted {
            return error.into_response();
        }
        if !http_body::Body::is_end_stream(request.body()) {
            request.extensions_mut().insert(self.body_limit);
        }
        let Ok(response) = self.router.call(std::mem::take(request)).await;
        response
    }
}

async fn unknown_path(uri: Uri) -> Error {
    Error::new(Code::NotFound, format!("nothing is at {}; /openapi.json lists the paths", quoted(uri.path())))
}

async fn wrong_method(method: Method, uri: Uri) -> Error {
    let detail = format!("{} does not take {}", quoted(uri.path()), quoted(method.as_str()));
    Error::new(Code::MethodNotAllowed, detail)
}
