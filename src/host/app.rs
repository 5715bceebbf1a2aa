//! An installed app: its service, its grants, and what an operator sees of it.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use bytes::Bytes;
use serde::Serialize;

use super::install::InstallOptions;
use super::{Host, Session, Tab};
use crate::call::{LogLine, WakeCounts};
use crate::contract::error::Result;
use crate::contract::grants::Grants;
use crate::contract::ids::{self, Id};
use crate::contract::tools::ToolInfo;
use crate::package::Manifest;
use crate::services::{Edition, Installed, MonitorStatus, to_completion};
use crate::sessions::{Install, Tx};

/// An installed app. The handle is cheap to clone, and follows the app through upgrades.
#[derive(Clone)]
pub struct App {
    pub(super) host: Host,
    pub(super) installed: Arc<Installed>,
}

/// Whether an app's service runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum AppState {
    /// It does not.
    Stopped,
    /// It does, and holds a slot.
    Running,
    /// It could not load. Opening it tries again.
    Failed,
}

/// An app as it is now. The counts start from zero with the host.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct AppStatus {
    /// The id in its manifest.
    pub id: Id,
    /// The name in its manifest.
    pub name: String,
    /// The version in its manifest.
    pub version: String,
    /// The BLAKE3 digest of its content, the same for a folder and its package.
    pub digest: String,
    /// Who it comes from, or empty.
    pub publisher: String,
    /// Whether it is one of the host application's own.
    pub official: bool,
    /// Whether its service runs.
    pub state: AppState,
    /// Why its service has failed.
    pub failure: Option<String>,
    /// Whether it has a page.
    pub has_view: bool,
    /// What its manifest asks for.
    pub asks: Grants,
    /// What the host application has granted.
    pub grants: Grants,
    /// The settings that have a value. A secret's is left out.
    pub settings: BTreeMap<String, Option<String>>,
    /// The bytes of its instances' memories and tables.
    pub memory: u64,
    /// The bytes that count toward the limit `disk`. Its dataDir's count once it has started.
    pub disk: u64,
    /// The entries of its dataDir.
    pub files: u64,
    /// Calls of its exports.
    pub calls: u64,
    /// Those that were rolled back.
    pub failed_calls: u64,
    /// Those that trapped.
    pub traps: u64,
    /// Its wakes, by outcome.
    pub wakes: WakeCounts,
    /// Lines of its monitors that no session could take.
    pub dropped_lines: u64,
    /// How each monitor is doing.
    pub monitors: Vec<MonitorStatus>,
}

impl fmt::Debug for App {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("App").field(&self.id()).finish()
    }
}

impl App {
    /// The id in its manifest.
    pub fn id(&self) -> &str {
        &self.installed.home.app
    }

    /// The manifest of its installed version.
    pub fn manifest(&self) -> Arc<Manifest> {
        self.installed.edition().manifest.clone()
    }

    /// What it is, and how it is doing.
    pub fn status(&self) -> AppStatus {
        let (home, edition) = (&self.installed.home, self.installed.edition());
        let (manifest, install) = (&edition.manifest, self.installed.install().unwrap_or_default());
        let (state, failure) = match (self.installed.running(), self.installed.failure()) {
            (Ok(_), _) => (AppState::Running, None),
            (Err(_), None) => (AppState::Stopped, None),
            (Err(_), failure) => (AppState::Failed, failure),
        };
        let is_plain = |name: &str| manifest.settings.get(name).is_some_and(|setting| !setting.secret);
        let shown = |(name, value): (&String, &String)| (name.clone(), is_plain(name).then(|| value.clone()));
        AppStatus {
            id: home.app.clone(),
            name: manifest.name.clone(),
            version: manifest.version.clone(),
            digest: edition.release.digest.clone(),
            publisher: install.publisher.clone(),
            official: install.official,
            state,
            failure,
            has_view: manifest.view.is_some(),
            asks: manifest.asks.clone(),
            grants: install.grants.clone(),
            settings: install.settings.iter().map(shown).collect(),
            memory: home.counters.memory.get(),
            disk: home.quota.bytes.used(),
            files: home.quota.files.used(),
            calls: home.counters.calls.get(),
            failed_calls: home.counters.failed_calls.get(),
            traps: home.counters.traps.get(),
            wakes: home.counters.wakes(),
            dropped_lines: home.counters.dropped_lines.get(),
            monitors: self.installed.monitors(),
        }
    }

    /// The tools of its running service.
    pub fn tools(&self) -> Vec<Arc<ToolInfo>> {
        self.installed.running().map(|service| service.tools().infos().cloned().collect()).unwrap_or_default()
    }

    /// Starts its service, unless it runs.
    pub async fn start(&self) -> Result<()> {
        self.enter(Id::default(), false, |_, _| Ok(())).await
    }

    /// Starts its service, and makes a session's user one of its users, without a tab.
    pub async fn start_for(&self, session: &Session) -> Result<()> {
        let chat = session.chat()?;
        self.enter(chat.scope.clone(), false, move |tx, app| tx.admit_user(app, &chat.user)).await
    }

    /// Opens a user's view that belongs to no session, which lasts until the service stops.
    pub async fn view(&self, user: &str) -> Result<Tab> {
        let user = ids::chosen("user id", user)?;
        let open = self.enter(Id::default(), false, move |tx, app| tx.open_view(app, &user)).await?;
        Ok(Tab { host: self.host.clone(), installed: self.installed.clone(), open })
    }

    /// Stops its service for all its users. Its data stays, and so do sessions' tabs, until it starts again.
    pub async fn stop(&self) -> Result<()> {
        self.stop_if(|_, _| true).await.map(|()| self.installed.forget_failure())
    }

    /// Stops its service, if that runs only because of [`Session::borrow`].
    pub async fn release(&self) -> Result<()> {
        self.stop_if(|tx, app| tx.is_borrowed(app)).await
    }

    /// Uninstalls it, as [`Host::uninstall`] does.
    pub async fn uninstall(&self, purge: bool) -> Result<()> {
        self.host.uninstall(self.id(), purge).await
    }

    /// Replaces its grants. They hold from its next call.
    pub async fn set_grants(&self, grants: Grants) -> Result<()> {
        self.reauthorize(InstallOptions { grants: Some(grants), ..InstallOptions::default() }).await
    }

    /// Replaces the values of its settings. They hold from its next call.
    pub async fn set_settings(&self, settings: BTreeMap<String, String>) -> Result<()> {
        self.reauthorize(InstallOptions { settings: Some(settings), ..InstallOptions::default() }).await
    }

    /// The lines of its log whose `seq` is above `after`.
    pub fn log(&self, after: u64) -> Vec<LogLine> {
        self.installed.home.log.read(after)
    }

    /// The value of a key of its store.
    pub async fn stored(&self, key: &str) -> Result<Option<Bytes>> {
        let data = &self.installed.home.data;
        let value = data.get(key)?;
        data.durable().await.map(|()| value)
    }

    /// Polls one of its monitors now, as its timer would, and returns the lines.
    pub async fn poll(&self, monitor: &str) -> Result<Vec<String>> {
        let (service, monitor) = (self.installed.running()?, monitor.to_owned());
        to_completion(async move { service.poll(&monitor).await }).await
    }

    /// Waits until its running service has handled the notices that wait, and their effects have left.
    pub async fn settle(&self) -> Result<()> {
        let Ok(service) = self.installed.running() else { return Ok(()) };
        to_completion(async move { service.settle().await }).await
    }

    /// Runs `admit` with the service running. An opening is not withdrawn once begun (S4).
    pub(super) async fn enter<T: Send + 'static>(
        &self,
        scope: Id,
        borrowed: bool,
        admit: impl Fn(&mut Tx, &Id) -> Result<T> + Send + Sync + 'static,
    ) -> Result<T> {
        let installed = self.installed.clone();
        to_completion(
            async move { installed.enter(&scope, borrowed, |tx| admit(tx, &installed.home.app)).await },
        )
        .await
    }

    /// Runs a transaction that may stop the service.
    pub(super) async fn maybe_stop(
        &self,
        change: impl Fn(&mut Tx, &Id) -> Result<()> + Send + Sync + 'static,
    ) -> Result<()> {
        let installed = self.installed.clone();
        to_completion(async move { installed.maybe_stop(|tx| change(tx, &installed.home.app)).await }).await
    }

    async fn stop_if(&self, stops: fn(&Tx, &Id) -> bool) -> Result<()> {
        self.maybe_stop(move |tx, app| {
            if stops(tx, app) {
                tx.stop_service(app);
            }
            Ok(())
        })
        .await
    }

    pub(super) async fn reauthorize(&self, options: InstallOptions) -> Result<()> {
        let installed = self.installed.clone();
        let change = move |known: &Install, Edition { manifest, .. }: &Edition| {
            InstallOptions { publisher: Some(known.publisher.clone()), ..options }.record(
                manifest,
                Some(known),
                manifest,
            )
        };
        to_completion(async move { installed.reauthorize(change).await }).await
    }
}
