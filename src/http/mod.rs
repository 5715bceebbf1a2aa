//! The control API, and the addresses of tabs.
//!
//! ```no_run
//! # async fn serve() -> wakehost::Result<()> {
//! let host = wakehost::Host::builder("state").open().await?;
//! let server = wakehost::http::Server::bind(&host, ([127, 0, 0, 1], 0).into()).await?;
//! println!("{} takes the token {}", server.url(), server.token());
//! server.run().await;
//! # Ok(()) }
//! ```

pub(crate) mod access;
mod budget;
mod connection;
mod control;
mod problem;
pub(crate) mod request;
mod site;
mod socket;
pub(crate) mod sse;
pub(crate) mod tab;

use std::net::SocketAddr;

use axum::Router;
use tokio::net::TcpListener;
use utoipa::openapi::OpenApi;

use self::site::Site;
use crate::contract::ids::{self, Id};
use crate::{Code, Error, Host, Presets, Result};

/// A host's HTTP server: the control API below `/v1`, and tabs below `/t`.
///
/// It refuses every request whose `Host` header names another site. In routes of your own, an [`Error`]
/// is a response: `application/problem+json`, with the status of its code.
pub struct Server {
    host: Host,
    listener: TcpListener,
    address: SocketAddr,
    url: String,
    token: Id,
    presets: Presets,
    guarded: Router,
    public: Router,
    /// What others have added to the control API.
    described: OpenApi,
}

impl Server {
    /// Listens at `address`, with a new token. Port 0 is any free one.
    pub async fn bind(host: &Host, address: SocketAddr) -> Result<Self> {
        let failed = |cause| Error::new(Code::Unavailable, format!("cannot listen at {address}: {cause}"));
        let listener = TcpListener::bind(address).await.map_err(failed)?;
        let address = listener.local_addr().map_err(failed)?;
        let url = match address.ip() {
            ip if ip.is_ipv4() && ip.is_unspecified() => format!("http://127.0.0.1:{}", address.port()),
            // A page's CSP cannot name an IPv6 address.
            ip if ip.is_ipv6() && (ip.is_unspecified() || ip.is_loopback()) => {
                format!("http://localhost:{}", address.port())
            }
            _ => format!("http://{address}"),
        };
        Ok(Self {
            host: host.clone(),
            listener,
            address,
            url,
            token: ids::random(),
            presets: Presets::default(),
            guarded: Router::new(),
            public: Router::new(),
            described: OpenApi::default(),
        })
    }

    /// The address that it listens at.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// `http://127.0.0.1:PORT`, with no slash at the end.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// What the control API needs as `Authorization: Bearer TOKEN`.
    pub fn token(&self) -> &str {
        &self.token
    }

    /// Replaces the token, with one that outlives this process. Nobody must be able to guess it.
    pub fn with_token(mut self, token: impl Into<Id>) -> Self {
        self.token = token.into();
        self
    }

    /// Sets the grants and settings of apps that are installed through the API without any.
    pub fn presets(mut self, presets: Presets) -> Self {
        self.presets = presets;
        self
    }

    /// Adds routes that need the token, and that no other origin's page may call.
    pub fn merge(mut self, routes: Router) -> Self {
        self.guarded = self.guarded.merge(routes);
        self
    }

    /// Adds routes that need no token. Paths below `/v1` need it all the same, and `/t` is the tabs'.
    pub fn merge_public(mut self, routes: Router) -> Self {
        self.public = self.public.merge(routes);
        self
    }

    /// Adds the description of merged routes to `/openapi.json`.
    #[cfg(feature = "mcp")]
    pub(crate) fn describe(mut self, routes: OpenApi) -> Self {
        self.described.merge(routes);
        self
    }

    /// Serves until the host shuts down, then gives replies that are under way a moment to leave.
    pub async fn run(self) {
        let routes = control::routes(&self.host, self.presets, &self.token, self.described)
            .merge(access::guarded(self.guarded, &self.token))
            .merge(self.public);
        let site = Site::new(&self.host, self.address, &self.url, self.token, routes);
        connection::serve(self.listener, site, self.host.closed()).await;
    }
}
