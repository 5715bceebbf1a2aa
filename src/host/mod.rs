//! The public API: [`Host`], and the handles that it gives out.

mod agents;
mod app;
mod builder;
mod calls;
mod duties;
mod folder;
mod inspect;
mod install;
mod offer;
mod page;
mod presets;
mod run;
mod session;
mod tab;
mod turn;

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
use tokio::sync::broadcast::{self, error::RecvError};
use tokio_util::sync::CancellationToken;

pub use self::agents::{AgentEvents, AgentSession};
pub use self::app::{App, AppState, AppStatus};
pub use self::builder::Builder;
pub use self::duties::ChatEvent;
use self::folder::StateFolder;
pub use self::install::InstallOptions;
use self::offer::Policy;
pub use self::presets::{Preset, Presets};
pub use self::run::{Permission, Run, RunAnswer};
pub use self::session::{Message, Session};
pub use self::tab::Tab;
pub use self::turn::Turn;
use crate::contract::error::{Error, Result};
use crate::contract::ids::Id;
use crate::contract::limits::Limits;
use crate::services::{Commons, Installed, blocking, to_completion};
use crate::sessions::{Change, Ledger, SessionInfo, SessionOptions, Tx, infallible};

/// The mini apps of one state folder. It is cheap to clone, and needs a tokio runtime with all drivers enabled.
///
/// A change is on disk when its call returns. Once begun it runs to its end, even if its future is dropped.
///
/// ```
/// # #[tokio::main] async fn main() -> wakehost::Result<()> {
/// # let state_dir = tempfile::tempdir().unwrap();
/// let host = wakehost::Host::builder(state_dir.path()).open().await?;
/// host.session("chat-1", "user-1").await?;
/// assert_eq!(host.sessions().len(), 1);
/// host.shutdown().await;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Host(Arc<Shared>);

struct Shared {
    ledger: Arc<Ledger>,
    commons: Arc<Commons>,
    apps: RwLock<BTreeMap<Id, Arc<Installed>>>,
    policy: Policy,
    panels: Arc<Mutex<Panels>>,
    folder: StateFolder,
}

/// By chat: the private session that its side panel shows, and what closes that panel.
type Panels = foldhash::HashMap<Id, (Id, CancellationToken)>;

impl Drop for Shared {
    fn drop(&mut self) {
        self.commons.closing.cancel();
        self.ledger.store.close();
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Host").field(&self.state_dir()).finish()
    }
}

impl Host {
    /// The limits that it was opened with.
    pub fn limits(&self) -> &Limits {
        &self.0.ledger.limits
    }

    /// Its state folder, as an absolute path.
    pub fn state_dir(&self) -> &Path {
        self.0.folder.path()
    }

    /// An installed app.
    pub fn app(&self, id: &str) -> Result<App> {
        let installed = self.installed(id)?;
        installed.install()?;
        Ok(App { host: self.clone(), installed })
    }

    /// The installed apps, in the order of their ids.
    pub fn apps(&self) -> Vec<App> {
        let all: Vec<_> = self.0.apps.read().values().cloned().collect();
        let installed = all.into_iter().filter(|installed| installed.install().is_ok());
        installed.map(|installed| App { host: self.clone(), installed }).collect()
    }

    /// Registers a user's session, or returns the one that is registered.
    pub async fn session(&self, id: &str, user: &str) -> Result<Session> {
        self.session_with(id, SessionOptions { user_id: user.into(), ..SessionOptions::default() }).await
    }

    /// Registers a session, or updates it.
    pub async fn session_with(&self, id: &str, options: SessionOptions) -> Result<Session> {
        let id = self.change(|tx| tx.register_session(id, options)).await?;
        Ok(Session { host: self.clone(), id })
    }

    /// A registered session.
    pub fn find_session(&self, id: &str) -> Result<Session> {
        Ok(Session { host: self.clone(), id: self.0.ledger.state().chat(id)?.id.clone() })
    }

    /// Every session, in the order of their ids.
    pub fn sessions(&self) -> Vec<SessionInfo> {
        let chats: Vec<_> = self.0.ledger.state().chats().cloned().collect();
        // The lock is taken for each, so that a long list holds up no call.
        let mut sessions: Vec<_> =
            chats.iter().map(|chat| self.0.ledger.state().session_info(chat)).collect();
        sessions.sort_unstable_by(|a, b| a.id.cmp(&b.id));
        sessions
    }

    /// The open tab with this token.
    pub fn tab(&self, token: &str) -> Result<Tab> {
        let open = self.0.ledger.state().tab(token)?.clone();
        Ok(Tab { host: self.clone(), installed: self.installed(&open.app)?, open })
    }

    /// What changes from now on.
    pub fn changes(&self) -> Changes {
        Changes { receiver: self.0.ledger.subscribe(), closing: self.0.commons.closing.clone() }
    }

    /// Resolves once the host has begun to shut down.
    pub async fn closed(&self) {
        self.0.commons.closing.cancelled().await;
    }

    /// Cuts short the running calls, writes what has committed, and frees the state folder. The next host to open
    /// that folder starts the services again, and ends the active turns as interrupted.
    pub async fn shutdown(&self) {
        self.0.commons.closing.cancel();
        let services: Vec<_> = self.0.apps.read().values().filter_map(|app| app.last_service()).collect();
        for service in services {
            service.clear().await;
        }
        let host = self.clone();
        let close = move || {
            host.0.ledger.store.close();
            host.0.folder.release();
            Ok(())
        };
        // It fails only where the runtime is going down, and dropping the host then does the same.
        blocking(close).await.ok();
    }

    /// An app id's entry, even if the app has been uninstalled.
    fn installed(&self, id: &str) -> Result<Arc<Installed>> {
        self.0.apps.read().get(id).cloned().ok_or_else(|| Error::no_such_app(id))
    }

    /// Runs a transaction, and waits until it is durable. It is announced even if the caller goes away.
    async fn change<T>(&self, change: impl FnOnce(&mut Tx) -> Result<T>) -> Result<T> {
        let (value, pending) = self.0.ledger.submit(change)?;
        to_completion(pending.durable()).await.map(|()| value)
    }

    /// The same, for one that only the disk can fail.
    async fn apply(&self, change: impl FnOnce(&mut Tx)) -> Result<()> {
        self.change(infallible(change)).await
    }
}

/// What changes in a host, in order.
#[derive(Debug)]
pub struct Changes {
    receiver: broadcast::Receiver<Change>,
    closing: CancellationToken,
}

impl Changes {
    /// The next change, or none once the host has shut down. Cancelling it loses nothing.
    pub async fn next(&mut self) -> Option<Change> {
        match self.closing.run_until_cancelled(self.receiver.recv()).await? {
            Ok(change) => Some(change),
            Err(RecvError::Lagged(_)) => Some(Change::Reset),
            Err(RecvError::Closed) => None,
        }
    }
}
