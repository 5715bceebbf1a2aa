//! An app's running backend: its start, its upgrade and its end.

use parking_lot::{Mutex, RwLock};
use std::collections::BTreeMap;
use std::sync::{Arc, Once};
use tokio::runtime::Handle;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use super::backlog::Backlog;
use super::hub::{self, Hub};
use super::lane::Main;
use super::monitors::Health;
use super::slots::Slot;
use super::{Edition, Installed};
use crate::call::{Home, Level, Rights};
use crate::contract::error::{Error, Result};
use crate::contract::ids::Id;
use crate::contract::tools::Toolset;
use crate::sandbox::{DataDir, Instance, Program};
use crate::sessions::{Change, Install, RETRY, Tx};

pub(crate) struct Service {
    pub(super) home: Arc<Home>,
    pub(super) hub: Arc<Hub>,
    pub(super) data_dir: Arc<DataDir>,
    pub(super) backlog: Backlog,
    /// The instance of routes, tools and notices. Whatever commits for the app holds this lock.
    pub(super) main: tokio::sync::Mutex<Main>,
    /// The instance of monitors.
    pub(super) second: tokio::sync::Mutex<Option<Box<Instance>>>,
    pub(super) rights: RwLock<Arc<Rights>>,
    /// The code that runs, and what ends its polls when an upgrade replaces it.
    pub(super) code: Mutex<(Program, CancellationToken)>,
    pub(super) health: Mutex<BTreeMap<Id, Health>>,
    pub(super) stop: CancellationToken,
    /// Held from a transaction that may stop the service until the service has ended.
    pub(super) stopping: tokio::sync::Mutex<()>,
    bell: Notify,
    attended: Once,
    runtime: Handle,
    slot: Mutex<Option<Slot>>,
    /// Why it ended, unless someone stopped it.
    failure: Mutex<Option<String>>,
}

impl Service {
    /// A service with no instance yet. The caller holds its main lane until [`Self::adopt`] has succeeded.
    pub(super) fn new(app: &Installed, slot: Slot, program: &Program, rights: Arc<Rights>) -> Arc<Self> {
        let stop = app.commons.closing.child_token();
        Arc::new(Self {
            home: app.home.clone(),
            hub: app.hub.clone(),
            data_dir: app.data_dir.clone(),
            backlog: Backlog::default(),
            main: tokio::sync::Mutex::default(),
            second: tokio::sync::Mutex::default(),
            rights: RwLock::new(rights),
            code: Mutex::new((program.clone(), stop.child_token())),
            health: Mutex::default(),
            stop,
            stopping: tokio::sync::Mutex::default(),
            bell: Notify::new(),
            attended: Once::new(),
            runtime: Handle::current(),
            slot: Mutex::new(Some(slot)),
            failure: Mutex::default(),
        })
    }

    pub fn is_running(&self) -> bool {
        !self.stop.is_cancelled()
    }

    pub(super) fn failure(&self) -> Option<String> {
        self.failure.lock().clone()
    }

    pub fn rights(&self) -> Arc<Rights> {
        self.rights.read().clone()
    }

    pub(super) fn forget_failure(&self) {
        self.failure.lock().take();
    }

    /// Its tools; once it has stopped, those that it had last.
    pub fn tools(&self) -> Arc<Toolset> {
        self.rights.read().tools.clone()
    }

    /// New grants and settings, which hold from the next call.
    pub(super) fn reauthorize(&self, install: &Install) {
        let mut rights = self.rights.write();
        *rights = Rights::new(rights.manifest.clone(), install, rights.tools.clone());
        self.home.log.hide(rights.secrets());
    }

    /// Loads `scopes` on a new instance of `program`, and commits that with `also`. Only once that is
    /// durable does the instance replace the running one, so any failure leaves things as they were (S7).
    pub(super) async fn adopt(
        &self,
        main: &mut Main,
        program: &Program,
        rights: Arc<Rights>,
        scopes: Vec<Id>,
        also: impl FnOnce(&mut Tx, &Arc<Toolset>) -> Result<()>,
    ) -> Result<()> {
        self.home.log.hide(rights.secrets());
        let (mut instance, tools) = self.loaded_instance(program, rights.clone(), &scopes).await?;
        let committed = instance.call().commit_with(|tx| also(tx, &tools))?;
        self.stage(committed, 0).pass().await?;
        *self.rights.write() = Arc::new(Rights { tools, ..Rights::clone(&rights) });
        main.instance = Some(instance);
        let mut code = self.code.lock();
        code.1.cancel();
        *code = (program.clone(), self.stop.child_token());
        Ok(())
    }

    /// Replaces the code between two calls. What the new version cannot answer or poll is taken back.
    pub(super) async fn upgrade(&self, edition: &Edition, program: &Program, install: Install) -> Result<()> {
        let (app, mut main) = (&self.home.app, self.main.lock().await);
        let (scopes, manifest) = (self.tools().scopes(), &edition.manifest);
        let rights = Rights::new(manifest.clone(), &install, self.tools());
        let also = |tx: &mut Tx, tools: &Arc<Toolset>| {
            tx.put_install(install, &manifest.asks);
            tx.withdraw_wakes_of(app, |wake| {
                !wake.tools.is_empty() && wake.tools.iter().all(|tool| tools.get(tool).is_none())
            });
            tx.disarm_all(app, |arm| !manifest.monitors.contains_key(&*arm.monitor));
            Ok(())
        };
        self.adopt(&mut main, program, rights, scopes, also).await
    }

    /// Wakes its attendant. That task starts only now: to spawn it with the service would wake a second thread.
    pub(super) fn ring(self: &Arc<Self>) {
        self.attended.call_once(|| drop(self.runtime.spawn(self.clone().attend())));
        self.bell.notify_one();
    }

    /// Handles notices as they come, and frees the instances once the service has ended.
    async fn attend(self: Arc<Self>) {
        let notices = async {
            loop {
                self.bell.notified().await;
                while self.settle().await.is_err() {
                    tokio::time::sleep(RETRY).await;
                }
            }
        };
        self.stop.run_until_cancelled(notices).await;
        self.clear().await;
    }

    /// Runs a transaction that may stop the service. If it does, the service has ended when this returns.
    /// False means that nothing was done, as the service had ended first, and the app may have a new one.
    pub(super) async fn maybe_stop(&self, change: impl Fn(&mut Tx) -> Result<()>) -> Result<bool> {
        let _stopping = self.stopping.lock().await;
        let stops = |tx: &mut Tx| {
            self.is_running()
                .then(|| change(tx).map(|()| tx.running_scopes(&self.home.app).is_none()))
                .transpose()
        };
        let stopped = self.home.ledger.change(stops).await?;
        if stopped == Some(true) {
            self.end(None);
            self.clear().await;
        }
        Ok(stopped.is_some())
    }

    /// Gives up on a service that cannot load (S6).
    pub(super) async fn fail(self: &Arc<Self>, cause: &Error) {
        self.home.log.write(Level::Error, &format!("the service has failed: {cause}"));
        // If the disk fails too, the host's next start tries the service again.
        self.home.ledger.apply(|tx| tx.stop_service(&self.home.app)).await.ok();
        self.end(Some(cause));
        // The caller holds the main lane, and so cannot clear it.
        self.ring();
    }

    /// Cuts short what is running, and frees the slot.
    pub(super) fn end(&self, failure: Option<&Error>) {
        let Some(slot) = self.slot.lock().take() else { return };
        *self.failure.lock() = failure.map(Error::to_string);
        drop(slot);
        self.stop.cancel();
        self.hub.signal(hub::STOPPED);
        self.home.ledger.announce(|| Change::AppChanged { app: self.home.app.clone() });
    }

    /// Frees the instances of a service that has ended. Once this returns, nothing of it runs or commits.
    pub async fn clear(&self) {
        self.second.lock().await.take();
        self.main.lock().await.instance.take();
        self.home.data.clear_cache();
    }
}
