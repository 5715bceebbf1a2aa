//! An app's page: its files, its routes and its events.

use std::fmt;
use std::sync::Arc;

use bytes::Bytes;
use tracing::Instrument;

use super::Host;
use crate::contract::error::Result;
use crate::contract::ids::Id;
use crate::services::{Events, Installed, ViewFile, to_completion};
use crate::sessions::OpenTab;

/// An app's page in a session, or in none. The handle is cheap to clone, and fails once the tab has closed.
#[derive(Clone)]
pub struct Tab {
    pub(super) host: Host,
    pub(super) installed: Arc<Installed>,
    pub(super) open: Arc<OpenTab>,
}

impl fmt::Debug for Tab {
    /// The token is a credential, so it is left out.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tab")
            .field("app", &self.open.app)
            .field("user", &self.open.user)
            .finish_non_exhaustive()
    }
}

impl Tab {
    /// The unguessable part of its address, and its page's only credential.
    pub fn token(&self) -> &str {
        &self.open.token
    }

    /// The app whose page it is.
    pub fn app_id(&self) -> &str {
        &self.open.app
    }

    /// Who has opened it.
    pub fn user_id(&self) -> &str {
        &self.open.user
    }

    /// The session that it belongs to now.
    pub fn session_id(&self) -> Option<Id> {
        self.current().ok()?.session.clone()
    }

    /// Passes a page's request to the backend. Its URI is the part below `api`, such as `/move?cell=4`.
    ///
    /// The backend sees no cookie or credential, and can set no cookie and no header that confines the page.
    pub async fn route(&self, request: http::Request<Bytes>) -> Result<http::Response<Bytes>> {
        self.route_below(Box::new(request), 0)?.await
    }

    /// The same, for a request whose path has `base` bytes before the route's. In its box, the request
    /// is not copied into each future on the way.
    pub(crate) fn route_below(
        &self,
        request: Box<http::Request<Bytes>>,
        base: usize,
    ) -> Result<impl Future<Output = Result<http::Response<Bytes>>> + use<>> {
        let service = self.installed.running().map_err(|stopped| self.current().err().unwrap_or(stopped))?;
        let span = tracing::debug_span!("route", app = %self.open.app, path = &request.uri().path()[base..]);
        Ok(to_completion(service.route(self.open.clone(), request, base).instrument(span)))
    }

    /// A file of the app's view, by its decoded path. A folder's path gives its `index.html`.
    pub async fn file(&self, path: &str) -> Result<ViewFile> {
        self.current()?;
        self.installed.edition().view_file(path).await
    }

    /// The events for its page: those that follow the id `after`, or with none those from now on.
    /// Where some that follow `after` are no longer kept, the first is `reset`.
    pub fn events(&self, after: Option<&str>) -> Result<Events> {
        Ok(self.installed.hub.subscribe(&*self.current()?, after, self.host.0.commons.closing.clone()))
    }

    pub(super) fn current(&self) -> Result<Arc<OpenTab>> {
        self.host.0.ledger.state().tab(&self.open.token).cloned()
    }
}
