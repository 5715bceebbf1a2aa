//! Managed MCP: the running services' tools, their wakes and their pages, for any MCP client.
//!
//! ```no_run
//! use wakehost::mcp::{Mcp, WakeRoute};
//!
//! # async fn serve() -> wakehost::Result<()> {
//! let host = wakehost::Host::builder("state").open().await?;
//! let mcp = Mcp::new(&host);
//! let server = mcp.mount(wakehost::http::Server::bind(&host, ([127, 0, 0, 1], 0).into()).await?);
//! let chat = host.session("chat-1", "user-1").await?;
//! println!("give the agent {}", mcp.endpoint(&chat, WakeRoute::Wait).await?.url());
//! server.run().await;
//! # Ok(()) }
//! ```

mod address;
mod endpoint;
pub(crate) mod greeting;
mod handler;
mod message;
mod page;
pub(crate) mod routes;
mod stream;
mod tools;
mod wakes;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use foldhash::HashMap;
use parking_lot::RwLock;
use serde::{Deserialize, Serialize};
use tokio::sync::OnceCell;

use self::address::Key;
pub use self::endpoint::Endpoint;
pub use self::tools::{alias, prompt};
use crate::http::Server;
use crate::http::tab::Tabs;
use crate::{Change, Changes, Code, Error, Host, Result, Session};

/// How a session's wakes reach its agent. Core MCP cannot start a turn, so this is never guessed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum WakeRoute {
    /// By the tool `wait_for_wake`, or by the app's page where the client shows it inline.
    #[default]
    Wait,
    /// By Claude Code's channel, which works on stdio only.
    Channel,
    /// Not over MCP: the host application takes the session's turns, and prompts the agent itself.
    HostApplication,
}

/// A host's MCP endpoints. It is cheap to clone.
#[derive(Clone)]
pub struct Mcp(Arc<Shared>);

struct Shared {
    host: Host,
    tabs: Arc<Tabs>,
    idle_time: Duration,
    /// Of the server that it is mounted on.
    origin: OnceLock<String>,
    key: OnceCell<Key>,
    /// Those that are in use, by token.
    endpoints: RwLock<HashMap<String, Endpoint>>,
}

impl Mcp {
    /// Follows `host` until it shuts down. Call it inside a Tokio runtime.
    pub fn new(host: &Host) -> Self {
        Self::with_idle_time(host, Duration::from_secs(120))
    }

    /// As [`Mcp::new`], but an unanswered wake's turn ends after this long without a call, not two minutes.
    pub fn with_idle_time(host: &Host, idle_time: Duration) -> Self {
        // Zero would spin while a turn is held, and `Duration::MAX` would overflow a deadline.
        let idle_time = idle_time.clamp(Duration::from_millis(1), Duration::from_secs(u32::MAX.into()));
        let (origin, key, endpoints) = Default::default();
        let mcp = Self(Arc::new(Shared {
            host: host.clone(),
            tabs: Tabs::new(host).into(),
            idle_time,
            origin,
            key,
            endpoints,
        }));
        tokio::spawn(mcp.clone().follow(host.changes()));
        mcp
    }

    /// Adds `PUT /v1/sessions/{session}/mcp` to the control API, and the endpoints below `/mcp`.
    pub fn mount(&self, server: Server) -> Server {
        self.0.origin.get_or_init(|| server.url().into());
        // The server asks for its token below `/v1`.
        server.merge_public(routes::all(self.clone())).describe(<routes::Api as utoipa::OpenApi>::openapi())
    }

    /// The session's endpoint for this route. Its address is the same each time, also after a restart, and
    /// dies with the session.
    ///
    /// It fails with `unavailable` before [`Mcp::mount`].
    pub async fn endpoint(&self, session: &Session, route: WakeRoute) -> Result<Endpoint> {
        let unmounted = || Error::new(Code::Unavailable, "MCP is on no server yet: call `Mcp::mount` first");
        let origin = self.0.origin.get().ok_or_else(unmounted)?;
        let token = self.key().await?.token(session.id(), route);
        let mut endpoints = self.0.endpoints.write();
        // Under the lock, so that a deletion either fails this or finds the endpoint.
        session.info()?;
        let make = |token: &String| Endpoint::new(&self.0, session, route, origin, token);
        Ok(endpoints.entry(token).or_insert_with_key(make).clone())
    }

    async fn find(&self, token: &str) -> Result<Endpoint> {
        if let Some(endpoint) = self.0.endpoints.read().get(token) {
            return Ok(endpoint.clone());
        }
        let unknown = || Error::new(Code::NotFound, "no MCP endpoint has this address");
        let (session, route) = self.key().await?.open(token).ok_or_else(unknown)?;
        self.endpoint(&self.0.host.find_session(&session)?, route).await
    }

    async fn key(&self) -> Result<&Key> {
        self.0.key.get_or_try_init(|| Key::load(self.0.host.state_dir().into())).await
    }

    /// One reader for all endpoints, so that a change costs the same however many clients listen.
    async fn follow(self, mut changes: Changes) {
        while let Some(change) = changes.next().await {
            let only = match &change {
                Change::AppChanged { .. } | Change::Reset => None,
                Change::SessionChanged { session_id } | Change::SessionDeleted { session_id } => {
                    Some(session_id)
                }
                _ => continue,
            };
            self.0.endpoints.write().retain(|_, endpoint| {
                only.is_some_and(|id| **id != *endpoint.session().id()) || endpoint.refresh()
            });
        }
        self.0.endpoints.write().drain().for_each(|(_, endpoint)| endpoint.close());
    }
}
