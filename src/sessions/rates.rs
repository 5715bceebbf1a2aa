//! How often an app may wake a session (W9). Rates start afresh with the host.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::Tx;
use super::index::Index;
use super::state::{Record, State};
use crate::contract::error::{Code, Error, Result};
use crate::contract::ids::Id;
use crate::contract::limits::Limits;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// What a running call has staged for one session, and so has used up already.
#[derive(Clone, Copy, Default)]
pub(crate) struct Demand {
    /// Places in the queue: its wakes, less those that it has withdrawn.
    pub places: isize,
    pub wakes: u32,
    pub from_poll: bool,
}

/// What one app has spent in one session.
struct Spent {
    app: Id,
    session: Id,
    /// Each wake adds `wake-interval` to the debt, and time pays it off.
    debt: Duration,
    as_of: Instant,
    /// The wakes from polls in the day that began with the first of them.
    polled: u32,
    day_began: Instant,
}

impl Spent {
    fn debt(&self, now: Instant) -> Duration {
        self.debt.saturating_sub(now - self.as_of)
    }

    fn polled(&self, now: Instant) -> u32 {
        if now - self.day_began < DAY { self.polled } else { 0 }
    }
}

/// By session, then app.
#[derive(Default)]
pub(super) struct Rates(Index<Id, Arc<Spent>>);

impl State {
    pub(super) fn check_rates(
        &self,
        app: &str,
        session: &str,
        staged: Demand,
        limits: &Limits,
    ) -> Result<()> {
        let (spent, now) = (self.rates.0.get(session, app), Instant::now());
        let (debt, polled) = spent.map(|spent| (spent.debt(now), spent.polled(now))).unwrap_or_default();
        let Limits { wake_burst, wake_interval, poll_wakes, .. } = *limits;
        let debt = debt.saturating_add(wake_interval.saturating_mul(staged.wakes.saturating_add(1)));
        let limit = if debt > wake_interval.saturating_mul(wake_burst) {
            let interval = humantime::format_duration(wake_interval);
            format!(
                "`wake-burst` and `wake-interval` allow {wake_burst} wakes at once, then one per {interval}"
            )
        } else if staged.from_poll && polled.saturating_add(staged.wakes) >= poll_wakes {
            format!("`poll-wakes` allows {poll_wakes} wakes from polls in a day")
        } else {
            return Ok(());
        };
        Err(Error::new(Code::RateLimited, format!("wake failed: in one session, {limit}")))
    }
}

/// Private runs have the rates of wakes, by user. No session's id holds a line break.
fn runs_of(user: &str) -> Id {
    format!("\n{user}").into()
}

impl State {
    pub(super) fn check_run_rate(&self, app: &str, user: &str, staged: u32, limits: &Limits) -> Result<()> {
        self.check_rates(app, &runs_of(user), Demand { wakes: staged, ..Demand::default() }, limits).map_err(
            |_| {
                let (burst, interval) = (limits.wake_burst, humantime::format_duration(limits.wake_interval));
                let limit = format!(
                    "`wake-burst` and `wake-interval` allow {burst} runs at once, then one per {interval}"
                );
                Error::new(Code::RateLimited, format!("for one user, {limit}"))
            },
        )
    }
}

impl Tx<'_> {
    pub(super) fn spend_run_rate(&mut self, app: &Id, user: &str) {
        self.spend_rates(app, &runs_of(user), false);
    }

    pub(super) fn spend_rates(&mut self, app: &Id, session: &Id, from_poll: bool) {
        let (spent, now) = (self.rates.0.get(session, app), Instant::now());
        let debt =
            spent.map_or(Duration::ZERO, |spent| spent.debt(now)).saturating_add(self.limits.wake_interval);
        let today = spent.filter(|spent| spent.polled(now) > 0);
        let (polled, day_began) = today.map_or((0, now), |spent| (spent.polled, spent.day_began));
        let polled = polled + u32::from(from_poll);
        self.link(Spent { app: app.clone(), session: session.clone(), debt, as_of: now, polled, day_began });
    }

    pub(super) fn forget_rates_in(&mut self, session: &str) {
        self.rates.0.list(session).iter().for_each(|spent| self.unlink(spent));
    }
}

impl Record for Spent {
    fn link(self: Arc<Self>, state: &mut State) -> Option<Arc<Self>> {
        state.rates.0.insert(&self.session, self.app.clone(), self.clone())
    }

    fn unlink(&self, state: &mut State) {
        state.rates.0.remove(&self.session, &self.app);
    }
}
