//! Opening a host, and bringing back what its state folder holds (S7).

use std::path::PathBuf;
use std::sync::Arc;

use futures_util::future::join_all;
use parking_lot::RwLock;
use tokio_util::sync::CancellationToken;

use super::folder::{StateFolder, make_private};
use super::offer::Policy;
use super::{Host, InstallOptions, Presets, Shared, install, run, turn};
use crate::contract::error::{Error, Result};
use crate::contract::limits::Limits;
use crate::contract::tools::ToolInfo;
use crate::sandbox::Cache;
use crate::services::{Commons, Edition, Installed, Slots, blocking};
use crate::sessions::{Ledger, SessionInfo, Tx};

/// How to open a [`Host`].
#[must_use]
pub struct Builder {
    state_dir: PathBuf,
    cache_dir: Option<PathBuf>,
    limits: Limits,
    policy: Policy,
    presets: Presets,
    timed_polls: bool,
}

impl Host {
    /// Begins to open the host whose apps, data and sessions are in `state_dir`. The folder is made where it
    /// is missing, and only its owner can read it.
    pub fn builder(state_dir: impl Into<PathBuf>) -> Builder {
        let (limits, policy) = (Limits::default(), Policy::default());
        Builder {
            state_dir: state_dir.into(),
            cache_dir: None,
            limits,
            policy,
            presets: Presets::default(),
            timed_polls: true,
        }
    }
}

impl Builder {
    /// Replaces the default limits.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Keeps compiled components here, where several hosts can share them, and not in the state folder.
    /// They are native code: whoever can write to the folder can run anything.
    pub fn cache_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self { cache_dir: Some(folder.into()), ..self }
    }

    /// Gives the apps that are installed already these grants and settings, before any service starts again.
    pub fn presets(self, presets: Presets) -> Self {
        Self { presets, ..self }
    }

    /// Decides which tools a session is offered and may call. By default, all.
    pub fn tool_policy(
        mut self,
        allows: impl Fn(&SessionInfo, &ToolInfo) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.policy.allows = Some(Box::new(allows));
        self
    }

    /// Offers a turn at most this many tools, the most relevant ones.
    pub fn tool_budget(mut self, tools: usize) -> Self {
        self.policy.budget = Some(tools);
        self
    }

    /// Polls monitors only through [`App::poll`](crate::App::poll), as a test wants, and not by their timers.
    pub fn manual_polls(self) -> Self {
        Self { timed_polls: false, ..self }
    }

    /// Takes the state folder, and starts the services that were running.
    pub async fn open(mut self) -> Result<Host> {
        let presets = std::mem::take(&mut self.presets);
        let host = blocking(|| self.read()).await?;
        let ledger = &host.0.ledger;
        let interrupt = |tx: &mut Tx| {
            tx.interrupt_started_wakes();
            tx.interrupt_started_runs();
        };
        ledger.apply(interrupt).await?;
        for app in host.apps().into_iter().filter(|app| presets.0.contains_key(app.id())) {
            app.reauthorize(presets.complete(&app.manifest(), InstallOptions::default())).await?;
        }
        let apps = ledger.state().running_apps();
        join_all(apps.iter().map(|app| host.restore(app))).await.into_iter().collect::<Result<()>>()?;
        let closing = &host.0.commons.closing;
        tokio::spawn(turn::interrupt_overdue(ledger.clone(), closing.clone()));
        tokio::spawn(run::dispatch(Arc::downgrade(&host.0), ledger.clone(), closing.clone()));
        Ok(host)
    }

    fn read(self) -> Result<Host> {
        let folder = StateFolder::take(&self.state_dir)?;
        let ledger = Ledger::open(&folder.database(), self.limits)?;
        let cache_dir = self.cache_dir.unwrap_or_else(|| folder.path().join("cache"));
        make_private(&cache_dir)
            .map_err(|cause| Error::storage(format_args!("use {}", cache_dir.display()), cause))?;
        let cache = Cache::new(cache_dir, ledger.limits.compile_cache.as_u64());
        let (slots, closing) = (Slots::default(), CancellationToken::new());
        let commons = Arc::new(Commons { slots, cache, closing, timed_polls: self.timed_polls });

        let installs: Vec<_> = ledger.state().installs().cloned().collect();
        let installed = installs.iter().map(|install| {
            let (app, edition) = (&install.app, Edition::read(install, &folder.releases()));
            (app.clone(), Installed::new(edition, &ledger, folder.data_dir(app), &commons))
        });
        let apps = RwLock::new(installed.collect());
        install::discard_unused(&folder.releases(), &installs);
        Ok(Host(Arc::new(Shared {
            ledger,
            commons,
            apps,
            policy: self.policy,
            panels: Arc::default(),
            folder,
        })))
    }
}

impl Host {
    /// Starts a service again, or records that it has stopped.
    async fn restore(&self, app: &crate::Id) -> Result<()> {
        let ledger = &self.0.ledger;
        let scopes = Some(ledger.state())
            .filter(|state| !state.is_borrowed(app))
            .and_then(|state| state.running_scopes(app).map(<[_]>::to_vec));
        if let (Some(scopes), Ok(installed)) = (scopes, self.installed(app)) {
            match installed.restore(scopes).await {
                Ok(()) => return Ok(()),
                Err(error) => tracing::warn!(%app, error = ?error.detail, "cannot start a service again"),
            }
        }
        ledger.apply(|tx| tx.stop_service(app)).await
    }
}
