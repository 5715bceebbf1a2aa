//! Polling monitors, on the service's second instance (M1, S8).

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use super::service::Service;
use crate::call::{Call, Gate, Lane, Level, Published};
use crate::contract::error::{Code, Error, Result};
use crate::contract::ids::Id;
use crate::contract::limits::within;
use crate::contract::wake::monitor_line;
use crate::sandbox::Instance;

/// How often a poll runs before it gives up, where what it reads keeps changing.
const ATTEMPTS: usize = 5;
/// The longest that backing off makes a shorter interval.
const LONGEST_BACKOFF: Duration = Duration::from_secs(5 * 60);

/// How one of an app's monitors is doing.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct MonitorStatus {
    /// Its name in the manifest.
    pub name: String,
    /// How many sessions it is armed for.
    pub armed: usize,
    /// How many polls in a row have failed.
    pub failures: u32,
    /// Why the last of them did.
    pub last_error: Option<String>,
}

#[derive(Clone, Default)]
pub(super) struct Health {
    pub failures: u32,
    pub last_error: Option<String>,
}

impl Service {
    /// Polls each monitor at its interval, until the service ends or is upgraded.
    pub(super) fn start_timers(self: &Arc<Self>) {
        let (service, stop) = (self.clone(), self.code.lock().1.clone());
        let manifest = self.rights.read().manifest.clone();
        if manifest.monitors.is_empty() {
            return;
        }
        let timers = async move {
            let due = |name: &String, failures: u32| {
                let every = manifest.monitors[name].every.max(service.home.limits().monitor_interval);
                let backed_off = every.saturating_mul(2_u32.saturating_pow(failures)).min(LONGEST_BACKOFF);
                // An interval too long for the clock is never over.
                Some((Instant::now().checked_add(backed_off.max(every))?, name.clone()))
            };
            let mut timers: BTreeSet<_> = manifest.monitors.keys().filter_map(|name| due(name, 0)).collect();
            while let Some((time, name)) = timers.pop_first()
                && stop.run_until_cancelled(tokio::time::sleep_until(time)).await.is_some()
            {
                service.poll(&name).await.ok();
                timers.extend(due(&name, service.health(&name).failures));
            }
        };
        tokio::spawn(timers);
    }

    pub(super) fn health(&self, monitor: &str) -> Health {
        self.health.lock().get(monitor).cloned().unwrap_or_default()
    }

    /// Polls a monitor now, and returns its lines.
    pub async fn poll(&self, monitor: &str) -> Result<Vec<String>> {
        let monitor = self.rights.read().monitor(monitor)?;
        let span = tracing::debug_span!("poll", app = %self.home.app, %monitor);
        let result = self.poll_until_current(&monitor).instrument(span).await;
        let mut health = self.health.lock();
        match &result {
            Ok(_) => drop(health.remove(&monitor)),
            Err(error) if error.code == Code::ServiceStopped => {}
            Err(error) => {
                // The guest's own errors, its traps and its overruns of time are in the log already.
                if !matches!(error.code, Code::GuestError | Code::Trap | Code::CpuLimit | Code::Timeout) {
                    self.home.log.write(Level::Warn, &format!("the monitor {monitor} failed: {error}"));
                }
                let health = health.entry(monitor).or_default();
                *health = Health {
                    failures: health.failures.saturating_add(1),
                    last_error: Some(error.to_string()),
                };
            }
        }
        result
    }

    async fn poll_until_current(&self, monitor: &Id) -> Result<Vec<String>> {
        let mut second = self.second.lock().await;
        for _ in 0..ATTEMPTS {
            if let Some(lines) = self.poll_once(&mut second, monitor).await? {
                return Ok(lines);
            }
        }
        let detail = format!("it ran {ATTEMPTS} times, and each time what it had read changed meanwhile");
        Err(Error::new(Code::Busy, detail))
    }

    /// None means that it was rolled back, as something that it read has changed.
    async fn poll_once(
        &self,
        second: &mut Option<Box<Instance>>,
        monitor: &Id,
    ) -> Result<Option<Vec<String>>> {
        let (app, (program, stop)) = (&self.home.app, self.code.lock().clone());
        if stop.is_cancelled() {
            return Err(Error::service_stopped(app));
        }
        second.take_if(|instance| instance.is_stale());
        if second.is_none() {
            let call = Call::new(self.home.clone(), self.rights.read().clone(), Lane::Monitors);
            let instance =
                second.insert(Box::new(Instance::start(&program, &self.data_dir, call, stop.clone()).await?));
            let ran = self.refusal(instance.load("").await, || "the monitors' load".into());
            // An instance that has not loaded is of no use, so its `err` counts as a fault.
            let ran = ran.and_then(|loaded| loaded.map(Ok));
            if self.commit_if_current(second, &stop, ran, |call, _| call.commit()).await?.is_none() {
                return Ok(None);
            }
        }
        let instance = second.as_mut().expect("it has just loaded");
        self.authorize(instance);
        let ran = self.refusal(instance.poll(monitor).await, || format!("the monitor {monitor}"));
        let ran = ran.map(|lines| {
            let lines = lines?;
            within(
                "the poll's result",
                lines.iter().map(String::len).sum(),
                "body",
                self.home.limits().body,
            )?;
            Ok(lines.into_iter().filter_map(|line| monitor_line(&line)).collect::<Vec<_>>())
        });
        self.commit_if_current(second, &stop, ran, |call, lines| self.deliver(call, monitor, lines)).await
    }

    /// Ends a call of the second instance, between two calls of the first (D1).
    async fn commit_if_current<T>(
        &self,
        second: &mut Option<Box<Instance>>,
        stop: &CancellationToken,
        mut ran: Result<Result<T>>,
        commit: impl FnOnce(&mut Call, &T) -> Result<(Gate, Vec<Published>)>,
    ) -> Result<Option<T>> {
        let main = self.main.lock().await;
        if stop.is_cancelled() {
            ran = Err(Error::service_stopped(&self.home.app));
        }
        if let (Ok(Ok(_)), Some(instance)) = (&ran, second.as_mut()) {
            match instance.call().is_current().await {
                Ok(true) => {}
                Ok(false) => return Ok(second.take().and(None)),
                Err(error) => ran = Err(error),
            }
        }
        let (value, gated) = self.conclude(second, ran, commit);
        drop(main);
        gated.pass().await.and(value).map(Some)
    }

    fn deliver(&self, call: &mut Call, monitor: &Id, lines: &[String]) -> Result<(Gate, Vec<Published>)> {
        if lines.is_empty() {
            return call.commit();
        }
        let rights = self.rights.read().clone();
        let declared =
            rights.manifest.monitors.get(&**monitor).into_iter().flat_map(|monitor| &monitor.tools);
        let tools: Vec<_> = declared.filter(|tool| rights.tools.get(tool).is_some()).cloned().collect();
        call.commit_with(|tx| {
            let (queued, dropped) = tx.deliver_lines(&self.home.app, monitor, &tools, lines);
            self.home.counters.delivered.add(queued);
            self.home.counters.dropped_lines.add(dropped);
            Ok(())
        })
    }
}
