//! The wake queue of each session: admitting, joining, withdrawing and ending (W9 to W13).

use std::sync::Arc;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::index::Index;
use super::state::{Record, State, Stored};
use super::{Change, Chat, Demand, Tx};
use crate::contract::error::{Code, Error, Result};
use crate::contract::ids::{self, Id};
use crate::contract::limits::Limits;
use crate::contract::wake::{CheckedWake, Ending};

/// A delivery, from its admission until it ends.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Wake {
    pub id: Id,
    /// Its place in the queue.
    pub(super) place: u64,
    pub app: Id,
    pub session: Id,
    pub user: Id,
    pub message: String,
    /// The answer tools, by their own names.
    pub tools: Vec<String>,
    pub key: Option<String>,
    /// The monitor whose lines it carries.
    pub(super) monitor: Option<String>,
    pub(super) started: bool,
}

impl Wake {
    pub fn new(app: &Id, chat: &Chat, CheckedWake { message, tools, key }: CheckedWake) -> Self {
        let (app, session, user) = (app.clone(), chat.id.clone(), chat.user.clone());
        Self {
            id: ids::random(),
            place: 0,
            app,
            session,
            user,
            message,
            tools,
            key,
            monitor: None,
            started: false,
        }
    }

    /// Whether this tool of its app answers it, by succeeding.
    pub fn is_answered_by(&self, tool: &str) -> bool {
        self.tools.is_empty() || self.tools.iter().any(|name| name == tool)
    }
}

#[derive(Default)]
pub(super) struct Wakes {
    pub by_id: HashMap<Id, Arc<Wake>>,
    /// Those that wait, by session, then place.
    pub queues: Index<u64, Arc<Wake>>,
    /// All, by app, then place.
    by_app: Index<u64, Arc<Wake>>,
    /// Those that wait and have a key, by session, then app and key.
    keyed: Index<(Id, String), Arc<Wake>>,
    /// How many wait, by session, then app.
    counts: Index<Id, usize>,
    /// How many running calls have joined or withdrawn a wake, which does not start until they end (W10).
    pub holds: HashMap<Id, usize>,
}

impl Wakes {
    fn recount(&mut self, wake: &Wake, by: isize) {
        match self.counts.get(&wake.session, &wake.app).unwrap_or(&0).saturating_add_signed(by) {
            0 => self.counts.remove(&wake.session, &wake.app),
            count => drop(self.counts.insert(&wake.session, wake.app.clone(), count)),
        }
    }

    fn enter(&mut self, wake: &Arc<Wake>) {
        self.by_id.insert(wake.id.clone(), wake.clone());
        self.by_app.insert(&wake.app, wake.place, wake.clone());
        if !wake.started {
            self.queues.insert(&wake.session, wake.place, wake.clone());
            self.recount(wake, 1);
            if let Some(key) = &wake.key {
                self.keyed.insert(&wake.session, (wake.app.clone(), key.clone()), wake.clone());
            }
        }
    }

    fn leave(&mut self, id: &str) -> Option<Arc<Wake>> {
        let wake = self.by_id.remove(id)?;
        self.by_app.remove(&wake.app, &wake.place);
        if !wake.started {
            self.queues.remove(&wake.session, &wake.place);
            self.recount(&wake, -1);
            // A wake that was handed back may share its key with a later one.
            if let Some(key) = wake.key.clone().map(|key| (wake.app.clone(), key))
                && self.keyed.get(&wake.session, &key).is_some_and(|keyed| keyed.id == wake.id)
            {
                self.keyed.remove(&wake.session, &key);
            }
        }
        Some(wake)
    }
}

impl State {
    /// One of an app's wakes, if its turn has not started.
    pub fn waiting_wake(&self, app: &str, id: &str) -> Option<&Arc<Wake>> {
        self.wakes.by_id.get(id).filter(|wake| *wake.app == *app && !wake.started)
    }

    /// The waiting wake that one with this key would join.
    pub fn wake_with_key(&self, app: &Id, session: &str, key: &str) -> Option<&Arc<Wake>> {
        self.wakes.keyed.get(session, &(app.clone(), key.to_owned()))
    }

    /// Whether the app may add one more wake to the session, beyond what its running call has `staged` (W9).
    pub fn check_room(&self, app: &str, session: &str, staged: Demand, limits: &Limits) -> Result<()> {
        let waiting = self.wakes.counts.get(session, app).unwrap_or(&0).saturating_add_signed(staged.places);
        if waiting >= limits.waiting_wakes {
            let limit = limits.waiting_wakes;
            let detail = format!(
                "wake failed: the limit `waiting-wakes` is {limit}, and that many wait in this session"
            );
            return Err(Error::new(Code::QueueFull, detail));
        }
        self.check_rates(app, session, staged, limits)
    }

    /// Whether a wake still passes W7 and W8.
    pub(super) fn may_wait(&self, wake: &Wake) -> bool {
        self.target(&wake.app, &wake.user, &wake.session).is_some_and(|chat| chat.writable)
    }

    /// Keeps a waiting wake from starting, until [`Self::release_wake`].
    pub fn hold_wake(&mut self, wake: &Wake) {
        *self.wakes.holds.entry(wake.id.clone()).or_default() += 1;
        self.review_queue(&wake.session);
    }

    pub fn release_wake(&mut self, wake: &Wake) {
        if let Some(holds) = self.wakes.holds.remove(&wake.id).filter(|holds| *holds > 1) {
            self.wakes.holds.insert(wake.id.clone(), holds - 1);
        }
        self.review_queue(&wake.session);
    }
}

impl Tx<'_> {
    /// Queues a wake that has passed every check. Its outcome was final, so if its session has become
    /// unavailable since, it ends as withdrawn.
    pub fn queue_wake(&mut self, wake: Wake, from_poll: bool) {
        if !self.may_wait(&wake) {
            return self.report_ending(&wake, Ending::Withdrawn);
        }
        let (session_id, app, delivery) = (wake.session.clone(), wake.app.clone(), wake.id.clone());
        tracing::debug!(%app, session = ?session_id, %delivery, "a wake is queued");
        self.spend_rates(&app, &session_id, from_poll);
        let place = self.next_place();
        self.put(Wake { place, ..wake });
        self.announce(Change::WakeQueued { session_id, app, delivery });
    }

    /// Ends a wake, unless it has ended already.
    pub fn end_wake(&mut self, id: &str, ending: Ending) {
        if let Some(wake) = self.wakes.by_id.get(id).cloned() {
            self.remove(&wake);
            self.report_ending(&wake, ending);
        }
    }

    /// Withdraws those of an app's waiting wakes that `chosen` picks.
    pub fn withdraw_wakes_of(&mut self, app: &str, chosen: impl Fn(&Wake) -> bool) {
        for wake in self.wakes.by_app.list(app).iter().filter(|wake| !wake.started && chosen(wake)) {
            self.end_wake(&wake.id, Ending::Withdrawn);
        }
    }

    pub(super) fn withdraw_wakes_in(&mut self, session: &str) {
        for wake in self.wakes.queues.list(session) {
            self.end_wake(&wake.id, Ending::Withdrawn);
        }
    }

    pub(super) fn forget_wakes_of(&mut self, app: &str) {
        self.wakes.by_app.list(app).iter().for_each(|wake| self.remove(wake));
    }

    /// Ends the wakes whose turns were active when the host last stopped.
    pub fn interrupt_started_wakes(&mut self) {
        let mut started: Vec<_> = self.wakes.by_id.values().filter(|wake| wake.started).cloned().collect();
        started.sort_by_key(|wake| wake.place);
        started.iter().for_each(|wake| self.end_wake(&wake.id, Ending::Interrupted));
    }

    fn report_ending(&mut self, wake: &Wake, ending: Ending) {
        let data = serde_json::json!({ "id": wake.id, "key": wake.key, "ending": ending });
        self.send_notice(&wake.app, "wake.ended", &wake.user, &wake.session, data.to_string());
        let (session_id, app, delivery) = (wake.session.clone(), wake.app.clone(), wake.id.clone());
        tracing::debug!(%app, session = ?session_id, %delivery, ?ending, "a wake has ended");
        self.announce(Change::WakeEnded { session_id, app, delivery, ending });
    }
}

impl Record for Wake {
    fn link(self: Arc<Self>, state: &mut State) -> Option<Arc<Self>> {
        let replaced = state.wakes.leave(&self.id);
        state.wakes.enter(&self);
        state.last_place = state.last_place.max(self.place);
        state.review_queue(&self.session);
        replaced
    }

    fn unlink(&self, state: &mut State) {
        state.wakes.leave(&self.id);
        state.review_queue(&self.session);
    }
}

impl Stored for Wake {
    const KIND: &'static str = "wake";

    /// By place, so that the wakes of one commit share a page of the database.
    fn key(&self) -> String {
        format!("{:016x}", self.place)
    }
}
