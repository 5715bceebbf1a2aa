//! Sends each request to a tab or to the router. The hot paths pass through no middleware.

use std::net::SocketAddr;
use std::sync::atomic::AtomicUsize;

use axum::Router;
use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use http::{Method, Uri};
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;

use super::access;
use super::request::BodyLimit;
use super::tab::{LastPolicy, Tabs};
use crate::contract::error::quoted;
use crate::contract::ids::Id;
use crate::{Code, Error, Host};

/// Everything that a server answers.
pub(super) struct Site {
    address: SocketAddr,
    token: Id,
    body_limit: BodyLimit,
    tabs: Tabs,
    router: TowerToHyperService<Router>,
    /// Stands for the connection whose page was answered last.
    pub latest_asker: AtomicUsize,
}

impl Site {
    pub fn new(host: &Host, address: SocketAddr, token: Id, routes: Router) -> Self {
        let router = routes.fallback(unknown_path).method_not_allowed_fallback(wrong_method).with_state(());
        Self {
            address,
            token,
            body_limit: BodyLimit::of_control_api(host.limits()),
            tabs: Tabs::new(host),
            router: TowerToHyperService::new(router),
            latest_asker: AtomicUsize::new(0),
        }
    }

    /// It borrows the request, and takes it only at the last: each level would otherwise keep two copies.
    pub async fn respond(&self, request: &mut Request, last_policy: &LastPolicy) -> Response {
        let authority = access::own_authority(request.headers(), self.address);
        let path = request.uri().path();
        if path.starts_with("/t/") {
            return self.tabs.respond(authority.cloned(), request, last_policy).await;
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
