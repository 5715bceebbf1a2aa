//! The main instance: getting it ready for a call (T1, W14, S6), and ending a call on it (D1, D2).

use std::sync::Arc;

use tokio::sync::MutexGuard;
use tracing::Instrument;

use super::backlog::Share;
use super::service::Service;
use super::to_completion;
use crate::call::{Call, Gate, Lane, Level, Published, Rights};
use crate::contract::error::{Code, Error, Result, quoted};
use crate::contract::ids::Id;
use crate::contract::tools::Toolset;
use crate::sandbox::{self, Instance, Program, Returned};
use crate::sessions::{Notice, Tx};

const LOAD_ATTEMPTS: usize = 2;
const NOTICE_ATTEMPTS: usize = 3;

#[derive(Default)]
pub(super) struct Main {
    /// None after a fault, until the next call.
    pub instance: Option<Box<Instance>>,
}

/// A call that has ended, and whose output may not leave yet.
#[must_use]
pub(super) struct Gated<'a> {
    service: &'a Service,
    gate: Gate,
    has_events: bool,
    _effects: Option<Share<'a>>,
}

impl Gated<'_> {
    /// Waits until what the call has done or seen is durable, and sends its events.
    pub async fn pass(self) -> Result<()> {
        match self {
            Self { gate: Gate::Open, has_events: false, .. } => Ok(()),
            _ => Box::pin(self.wait()).await,
        }
    }

    async fn wait(self) -> Result<()> {
        let (service, is_own) = (self.service, matches!(self.gate, Gate::Own(_)));
        let passed = self.gate.pass().await;
        if is_own {
            service.home.data.settle();
        }
        if self.has_events {
            service.hub.release().await;
        }
        passed
    }

    /// The same, in the background, for a call that nobody waits for.
    fn pass_later(self, service: &Arc<Service>) {
        let (service, gate, has_events) = (service.clone(), self.gate, self.has_events);
        tokio::spawn(
            async move { Gated { service: &service, gate, has_events, _effects: None }.pass().await },
        );
    }
}

impl Service {
    /// Takes the main lane for a call with an input of `size` bytes. Only one that has to wait joins the backlog.
    pub(super) async fn lane(&self, size: usize) -> Result<MutexGuard<'_, Main>> {
        if let Ok(main) = self.main.try_lock() {
            return Ok(main);
        }
        let _waiting = self.backlog.enter(&self.home.app, size, self.home.limits())?;
        let mut main = self.main.lock().await;
        // The caller found the service running, which may have changed while it waited.
        main.instance.take_if(|instance| instance.is_stale());
        Ok(main)
    }

    /// Makes the main instance ready for a call in `scope`, with `notices` handled before it.
    pub(super) async fn ready<'a>(
        self: &Arc<Self>,
        main: &'a mut Main,
        scope: &str,
        notices: usize,
    ) -> Result<&'a mut Instance> {
        let is_fit = |instance: &mut Instance| {
            !instance.call().is_stale() && instance.call().rights.tools.has_scope(scope)
        };
        if notices > 0 || self.backlog.is_over(self.home.limits()) || !self.current(main).is_ok_and(is_fit) {
            Box::pin(self.prepare(main, &scope.into(), notices)).await?;
            return self.current(main);
        }
        Ok(main.instance.as_mut().expect("it is fit"))
    }

    /// Handles the notices that wait, and waits until all that the app has committed is durable.
    pub async fn settle(self: &Arc<Self>) -> Result<()> {
        let mut main = self.main.lock().await;
        let notices = self.home.ledger.state().notices_waiting(&self.home.app);
        self.handle_notices(&mut main, notices).await?;
        drop(main);
        self.home.data.durable().await?;
        self.hub.release().await;
        Ok(())
    }

    /// Runs `load(scope)`, unless the service has.
    pub async fn load_scope(self: &Arc<Self>, scope: &Id) -> Result<()> {
        if self.rights.read().tools.has_scope(scope) {
            return Ok(());
        }
        let (service, scope) = (self.clone(), scope.clone());
        let load = async move { Box::pin(service.prepare(&mut *service.main.lock().await, &scope, 0)).await };
        to_completion(load).await
    }

    /// Someone whose tab has outlasted a restart of the service is its user again, as soon as they use it (S7).
    pub(super) async fn readmit(&self, user: &Id) -> Result<()> {
        Box::pin(self.home.ledger.change(|tx| tx.admit_user(&self.home.app, user))).await
    }

    async fn prepare(self: &Arc<Self>, main: &mut Main, scope: &Id, notices: usize) -> Result<()> {
        if self.backlog.is_over(self.home.limits()) {
            // The calls ahead have staged more than the disk has taken. If that fails, the instance is stale.
            self.home.data.durable().await.ok();
        }
        self.handle_notices(main, notices).await?;
        self.renew(main).await?;
        let known = self.tools();
        if known.has_scope(scope) {
            return Ok(());
        }
        let mut tools = Toolset::clone(&known);
        let ran = self.load(self.current(main)?, scope, &mut tools, &known).await;
        let record = |tx: &mut Tx| {
            tx.check_running(&self.home.app).map(|()| tx.run_service(&self.home.app, tools.scopes()))
        };
        let (loaded, gated) = self.conclude(&mut main.instance, ran, |call, ()| call.commit_with(record));
        gated.pass().await.and(loaded).map(|()| self.set_tools(Arc::new(tools)))
    }

    /// Replaces an instance that has faulted, in the same scopes. If that fails twice, so does the service.
    async fn renew(self: &Arc<Self>, main: &mut Main) -> Result<()> {
        main.instance.take_if(|instance| instance.is_stale());
        let mut attempts = 0;
        while main.instance.is_none() {
            if !self.is_running() {
                return Err(Error::service_stopped(&self.home.app));
            }
            let (program, rights) = (self.code.lock().0.clone(), self.rights.read().clone());
            attempts += 1;
            match self.loaded_instance(&program, rights.clone(), &rights.tools.scopes()).await {
                Ok((mut instance, tools)) => {
                    self.stage(instance.call().commit()?, 0).pass_later(self);
                    self.set_tools(tools);
                    main.instance = Some(instance);
                }
                Err(error) if attempts == LOAD_ATTEMPTS && self.is_running() => {
                    self.fail(&error).await;
                    return Err(error);
                }
                Err(_) => {}
            }
        }
        Ok(())
    }

    /// A new main instance that has loaded `scopes`, as one call that has yet to commit.
    pub(super) async fn loaded_instance(
        &self,
        program: &Program,
        rights: Arc<Rights>,
        scopes: &[Id],
    ) -> Result<(Box<Instance>, Arc<Toolset>)> {
        let (known, mut tools) = (rights.tools.clone(), Toolset::default());
        let call = Call::new(self.home.clone(), rights, Lane::Main);
        let mut instance = Box::new(Instance::start(program, &self.data_dir, call, self.stop.clone()).await?);
        for scope in scopes {
            self.load(&mut instance, scope, &mut tools, &known).await??;
        }
        Ok((instance, Arc::new(tools)))
    }

    async fn load(
        &self,
        instance: &mut Instance,
        scope: &Id,
        tools: &mut Toolset,
        known: &Toolset,
    ) -> Result<Result<()>> {
        let registered = match instance
            .load(scope)
            .instrument(tracing::debug_span!("load", app = %self.home.app, ?scope))
            .await?
        {
            Ok(declared) => tools.add(&self.home.app, scope, &declared, known, self.home.limits()).await,
            Err(cause) => {
                let cause = self.home.log.presentable(&cause);
                Err(Error::new(Code::LoadFailed, format!("{} failed to load: {cause}", self.home.app)))
            }
        };
        Ok(registered.inspect_err(|error| self.home.log.write(Level::Error, &error.detail)))
    }

    pub(super) fn set_tools(&self, tools: Arc<Toolset>) {
        Arc::make_mut(&mut self.rights.write()).tools = tools;
        self.home.ledger.announce(|| crate::Change::AppChanged { app: self.home.app.clone() });
    }

    /// Handles at most `count` notices, so that an app which keeps getting more still serves its pages.
    async fn handle_notices(self: &Arc<Self>, main: &mut Main, count: usize) -> Result<()> {
        for _ in 0..count {
            // A stop makes notices before it is durable, and so before it ends the instance. They are for the next.
            self.home.ledger.state().check_running(&self.home.app)?;
            let Some(notice) = self.home.ledger.state().first_notice(&self.home.app).cloned() else { break };
            self.handle_notice(main, &notice).await?;
        }
        Ok(())
    }

    async fn handle_notice(self: &Arc<Self>, main: &mut Main, notice: &Arc<Notice>) -> Result<()> {
        let Notice { kind, user, session, data, .. } = &**notice;
        let consume = |tx: &mut Tx| {
            tx.consume_notice(notice);
            Ok(())
        };
        for _ in 0..NOTICE_ATTEMPTS {
            Box::pin(self.renew(main)).await?;
            let argument =
                sandbox::Notice { kind, user_id: user.as_deref(), session_id: session.as_deref(), data };
            let span = tracing::debug_span!("notice", app = %self.home.app, kind);
            let ran = self.current(main)?.notify(argument).instrument(span).await;
            let ran = self.refusal(ran, || format!("the notice {}", quoted(kind)));
            let (handled, gated) =
                self.conclude(&mut main.instance, ran, |call, ()| call.commit_with(consume));
            gated.pass_later(self);
            match handled {
                Err(error)
                    if !matches!(
                        error.code,
                        Code::ServiceStopped | Code::StorageFailed | Code::Unavailable
                    ) => {}
                handled => return handled,
            }
        }
        self.home.log.write(
            Level::Error,
            &format!("the notice {kind} {data} failed {NOTICE_ATTEMPTS} times, and is dropped"),
        );
        self.home.ledger.change(consume).await
    }

    /// The main instance, with the rights of this moment.
    fn current<'a>(&self, main: &'a mut Main) -> Result<&'a mut Instance> {
        let instance = main.instance.as_mut().ok_or_else(|| Error::service_stopped(&self.home.app))?;
        self.authorize(instance);
        Ok(instance)
    }

    pub(super) fn authorize(&self, instance: &mut Instance) {
        let rights = self.rights.read();
        if !Arc::ptr_eq(&instance.call().rights, &rights) {
            instance.call().rights = rights.clone();
        }
    }

    /// Turns a guest's `err` into the error `guest_error`, and logs it as the failure of `what`.
    pub(super) fn refusal<T>(&self, ran: Returned<T>, what: impl FnOnce() -> String) -> Result<Result<T>> {
        Ok(ran?.map_err(|text| {
            let error = Error::new(Code::GuestError, self.home.log.presentable(&text));
            self.home.log.write(Level::Warn, &format!("{} failed: {error}", what()));
            error
        }))
    }

    /// Ends the call that has run on `instance`: commits it, or rolls it back. The outer error of `ran` is a
    /// fault, after which the instance cannot be used. After any rollback of effects it must not be (S6).
    pub(super) fn conclude<T>(
        &self,
        instance: &mut Option<Box<Instance>>,
        ran: Result<Result<T>>,
        commit: impl FnOnce(&mut Call, &T) -> Result<(Gate, Vec<Published>)>,
    ) -> (Result<T>, Gated<'_>) {
        let call = instance.as_mut().expect("a call has just run on it").call();
        let size = call.size();
        let (error, is_sound) = match ran {
            Ok(Ok(value)) => match commit(call, &value) {
                Ok(committed) => return (Ok(value), self.stage(committed, size)),
                Err(error) => (error, false),
            },
            Ok(Err(error)) => (error, !call.has_effects()),
            Err(error) => (error, false),
        };
        // An error's text may tell of earlier commits, so it waits for them as a reply does.
        let (error, gate) = match call.earlier_commits() {
            Ok(gate) => (error, gate),
            Err(lost) => (lost, Gate::Open),
        };
        call.roll_back();
        instance.take_if(|_| !is_sound);
        self.home.counters.failed_calls.add(1);
        (Err(error), self.stage((gate, Vec::new()), 0))
    }

    /// Puts a committed call's events in line. The caller holds the main lane, which keeps their order.
    pub(super) fn stage(&self, (gate, events): (Gate, Vec<Published>), size: usize) -> Gated<'_> {
        let has_events = !events.is_empty();
        if has_events {
            self.hub.stage(gate.commit(), events);
        }
        Gated { service: self, gate, has_events, _effects: (size > 0).then(|| self.backlog.hold(size)) }
    }
}
