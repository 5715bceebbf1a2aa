//! An installed app, and the starting, stopping and replacing of its service (S2 to S5, S7, S9).

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};

use super::hub::{self, Hub};
use super::{Commons, Edition, MonitorStatus, Service, blocking};
use crate::call::{Home, Rights};
use crate::contract::error::{Code, Error, Result};
use crate::contract::ids::Id;
use crate::contract::tools::Toolset;
use crate::sandbox::DataDir;
use crate::sessions::{Change, Install, Ledger, Release, Tx};

/// One app id of a host. It stays when the app is uninstalled: the ledger says whether it is installed.
pub(crate) struct Installed {
    pub home: Arc<Home>,
    pub hub: Arc<Hub>,
    pub(super) data_dir: Arc<DataDir>,
    pub(super) commons: Arc<Commons>,
    edition: RwLock<Arc<Edition>>,
    /// The running service, or the last one.
    service: RwLock<Option<Arc<Service>>>,
    /// Why the latest start failed.
    failure: Mutex<Option<String>>,
    /// Held to start, upgrade, reauthorize or uninstall.
    lifecycle: tokio::sync::Mutex<()>,
}

impl Installed {
    pub fn new(
        edition: Arc<Edition>,
        ledger: &Arc<Ledger>,
        data_dir: PathBuf,
        commons: &Arc<Commons>,
    ) -> Arc<Self> {
        let home = Home::new(edition.manifest.id.clone(), ledger.clone());
        Arc::new(Self {
            data_dir: DataDir::new(home.clone(), data_dir),
            home,
            hub: Hub::new(&ledger.limits),
            commons: commons.clone(),
            edition: RwLock::new(edition),
            service: RwLock::default(),
            failure: Mutex::default(),
            lifecycle: tokio::sync::Mutex::default(),
        })
    }

    pub fn edition(&self) -> Arc<Edition> {
        self.edition.read().clone()
    }

    /// Its record, unless it has been uninstalled.
    pub fn install(&self) -> Result<Arc<Install>> {
        let install = self.home.ledger.state().install(&self.home.app).cloned();
        install.filter(|install| install.release.is_some()).ok_or_else(|| Error::no_such_app(&self.home.app))
    }

    /// Its service, running or not, if it has had one.
    pub fn last_service(&self) -> Option<Arc<Service>> {
        self.service.read().clone()
    }

    pub fn running(&self) -> Result<Arc<Service>> {
        self.last_service().filter(|service| service.is_running()).ok_or_else(|| {
            match self.commons.closing.is_cancelled() {
                true => Error::shut_down(),
                false => Error::service_stopped(&self.home.app),
            }
        })
    }

    /// Why it does not run, unless someone stopped it.
    pub fn failure(&self) -> Option<String> {
        self.failure.lock().clone().or_else(|| self.last_service()?.failure())
    }

    pub fn forget_failure(&self) {
        self.failure.lock().take();
        self.last_service().inspect(|service| service.forget_failure());
        self.announce();
    }

    pub fn monitors(&self) -> Vec<MonitorStatus> {
        let status = |name: &String| {
            let health = self.running().map(|service| service.health(name)).unwrap_or_default();
            let armed = self.home.ledger.state().arms_of(&self.home.app, &name.as_str().into()).count();
            MonitorStatus {
                name: name.clone(),
                armed,
                failures: health.failures,
                last_error: health.last_error,
            }
        };
        self.edition().manifest.monitors.keys().map(status).collect()
    }

    /// Runs `admit` with the service running and `scope` loaded. If that takes a start, `admit` commits with it.
    /// A `borrowed` service is one that nobody but borrowers has entered.
    pub async fn enter<T>(
        &self,
        scope: &Id,
        borrowed: bool,
        admit: impl Fn(&mut Tx) -> Result<T>,
    ) -> Result<T> {
        let app = &self.home.app;
        loop {
            let Ok(service) = self.running() else {
                let _lifecycle = self.lifecycle.lock().await;
                if self.running().is_ok() {
                    continue;
                }
                let mut scopes = vec![Id::default(), scope.clone()];
                scopes.dedup();
                return self.start(scopes, |tx| admit(tx).inspect(|_| tx.set_borrowed(app, borrowed))).await;
            };
            let join = |tx: &mut Tx| {
                tx.check_running(app)?;
                tx.set_borrowed(app, borrowed && tx.is_borrowed(app));
                admit(tx)
            };
            let joined = async {
                service.load_scope(scope).await?;
                self.home.ledger.change(join).await
            };
            match joined.await {
                // It is stopping: start it again once it has.
                Err(error) if error.code == Code::ServiceStopped => drop(service.stopping.lock().await),
                result => return result,
            }
            tokio::task::yield_now().await;
        }
    }

    /// Brings back a service that ran when the host last did.
    pub async fn restore(&self, scopes: Vec<Id>) -> Result<()> {
        let _lifecycle = self.lifecycle.lock().await;
        self.start(scopes, |_| Ok(())).await
    }

    async fn start<T>(&self, scopes: Vec<Id>, admit: impl FnOnce(&mut Tx) -> Result<T>) -> Result<T> {
        let (app, install, previous) = (&self.home.app, self.install()?, self.last_service());
        if self.commons.closing.is_cancelled() {
            return Err(Error::shut_down());
        }
        if let Some(previous) = &previous {
            previous.clear().await;
        }
        let (slot, edition) = (self.commons.slots.take(app, self.home.limits().slots)?, self.edition());
        let mut admitted = None;
        let started = async {
            let program = edition.program(&self.commons.cache).await?;
            if !self.data_dir.is_prepared() {
                self.with_data_dir(DataDir::prepare).await?;
            }
            let known = previous.map_or_else(Arc::<Toolset>::default, |previous| previous.tools());
            let rights = Rights::new(edition.manifest.clone(), &install, known);
            let service = Service::new(self, slot, program, rights.clone());
            let also = |tx: &mut Tx, tools: &Arc<Toolset>| {
                tx.run_service(app, tools.scopes());
                admitted.insert(admit(tx)).as_ref().map_err(Error::clone)?;
                // Whoever finds the new tab in the ledger must find its service. Their calls wait for the lane.
                service.set_tools(tools.clone());
                *self.service.write() = Some(service.clone());
                Ok(())
            };
            let mut main = service.main.lock().await;
            let attended = Arc::downgrade(&service);
            self.home
                .ledger
                .state()
                .set_notice_bell(app, move || attended.upgrade().iter().for_each(Service::ring));
            if let Err(error) = service.adopt(&mut main, program, rights, scopes, also).await {
                service.end(None);
                drop(main);
                service.clear().await;
                return Err(error);
            }
            drop(main);
            Ok(service)
        }
        .await;
        // Where the app has loaded, and the caller's session or the disk has failed, the app is not at fault.
        *self.failure.lock() = started.as_ref().err().filter(|_| admitted.is_none()).map(Error::to_string);
        if let Ok(service) = &started {
            self.start_timers(service);
            self.hub.signal(hub::RESET);
        }
        self.announce();
        started.and_then(|_| admitted.expect("it has committed with the start"))
    }

    /// Runs a transaction that may stop the service. It waits for no call, but for a start that is under way.
    pub async fn maybe_stop(&self, change: impl Fn(&mut Tx) -> Result<()>) -> Result<()> {
        if let Ok(service) = self.running()
            && service.maybe_stop(&change).await?
        {
            return Ok(());
        }
        let _lifecycle = self.lifecycle.lock().await;
        self.stop_locked(change).await
    }

    async fn stop_locked(&self, change: impl Fn(&mut Tx) -> Result<()>) -> Result<()> {
        match self.running() {
            Ok(service) if service.maybe_stop(&change).await? => Ok(()),
            _ => self.home.ledger.change(change).await,
        }
    }

    /// Installs `edition`, or upgrades to it. `record` makes the new record from the one that there is.
    pub async fn replace(
        &self,
        edition: Arc<Edition>,
        record: impl FnOnce(Option<&Install>, &Edition) -> Result<Install>,
    ) -> Result<()> {
        let _lifecycle = self.lifecycle.lock().await;
        let known = self.home.ledger.state().install(&self.home.app).cloned();
        let install =
            Install { release: Some(edition.release.clone()), ..record(known.as_deref(), &self.edition())? };
        if known.is_none() {
            // What a purge was cut short in removing must not pass to the next publisher.
            self.with_data_dir(DataDir::purge).await?;
        }
        let mut upgraded = false;
        if let Ok(service) = self.running() {
            match service
                .upgrade(&edition, edition.program(&self.commons.cache).await?, install.clone())
                .await
            {
                Ok(()) => upgraded = true,
                Err(error) if error.code == Code::ServiceStopped => {}
                Err(error) => return Err(error),
            }
            if upgraded {
                self.start_timers(&service);
            }
        }
        if !upgraded {
            self.home.ledger.apply(|tx| tx.put_install(install, &edition.manifest.asks)).await?;
        }
        *self.edition.write() = edition;
        self.hub.signal(hub::RELOAD);
        self.forget_failure();
        Ok(())
    }

    /// Changes its grants or settings.
    pub async fn reauthorize(
        &self,
        change: impl FnOnce(&Install, &Edition) -> Result<Install>,
    ) -> Result<()> {
        let _lifecycle = self.lifecycle.lock().await;
        let (known, edition) = (self.install()?, self.edition());
        let install = change(&known, &edition)?;
        if install == *known {
            return Ok(());
        }
        let authorize = |install: &Install| self.running().map(|service| service.reauthorize(install));
        // The notices that this very change makes must find the new rights, so those do not wait for the disk.
        let put = |tx: &mut Tx| {
            tx.put_install(install.clone(), &edition.manifest.asks);
            authorize(&install).ok();
        };
        self.home.ledger.apply(put).await.inspect_err(|_| drop(authorize(&known)))
    }

    /// Returns the release that is no longer needed.
    pub async fn uninstall(&self, purge: bool) -> Result<Option<Release>> {
        let (app, _lifecycle) = (&self.home.app, self.lifecycle.lock().await);
        let release = self.install().ok().and_then(|install| install.release.clone());
        self.stop_locked(|tx| tx.uninstall(app, purge)).await?;
        let ended = self.service.write().take();
        if let Some(service) = ended {
            service.clear().await;
        }
        self.forget_failure();
        if purge {
            self.home.data.clear_cache();
            self.home.log.clear();
            self.hub.forget();
            self.with_data_dir(DataDir::purge).await?;
        }
        Ok(release)
    }

    async fn with_data_dir(&self, work: fn(&DataDir) -> Result<()>) -> Result<()> {
        let data_dir = self.data_dir.clone();
        blocking(move || work(&data_dir)).await
    }

    fn start_timers(&self, service: &Arc<Service>) {
        if self.commons.timed_polls {
            service.start_timers();
        }
    }

    /// The ledger announces a commit, which comes a moment before the handles here are in place.
    fn announce(&self) {
        self.home.ledger.announce(|| Change::AppChanged { app: self.home.app.clone() });
    }
}
