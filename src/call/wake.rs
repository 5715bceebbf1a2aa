//! A call's wakes, from their checks (W1 to W10) to its commit.

use std::sync::Arc;

use foldhash::HashMap;

use super::{Call, Export};
use crate::contract::error::{Code, Error, Result, quoted};
use crate::contract::ids::Id;
use crate::contract::wake::{self, CheckedWake, Ending};
use crate::sessions::{Demand, Ledger, Tx, Wake};

/// What a wake counts toward the limit `body`, beside its message.
const WAKE_OVERHEAD: usize = 512;

pub(crate) struct WakeRequest {
    pub user: String,
    pub session: Option<String>,
    pub message: String,
    pub tools: Vec<String>,
    pub key: Option<String>,
}

pub(crate) enum Outcome {
    Delivered { id: Id, joined: bool },
    Missed,
    Refused(Error),
    Failed(Error),
}

#[derive(Default)]
pub(super) struct StagedWakes {
    /// In the order of the guest's calls.
    steps: Vec<Step>,
    /// This call's own wakes that it has not withdrawn: the session and key of each.
    own: HashMap<Id, (Id, Option<String>)>,
    keyed: HashMap<(Id, String), Id>,
    /// Waiting wakes that it has joined or, where true, withdrawn.
    held: HashMap<Id, (Arc<Wake>, bool)>,
    demands: HashMap<Id, Demand>,
}

enum Step {
    Queue(Wake),
    Withdraw(Id),
}

impl Call {
    pub fn wake(&mut self, request: WakeRequest) -> Outcome {
        let outcome = match self.check(request.message, request.key, request.tools) {
            Ok(checked) => {
                self.admit(&request.user, request.session, checked).unwrap_or_else(Outcome::Failed)
            }
            Err(error) => Outcome::Refused(error),
        };
        let counters = &self.home.counters;
        match outcome {
            Outcome::Delivered { .. } => counters.delivered.add(1),
            Outcome::Missed => counters.missed.add(1),
            Outcome::Refused(_) => counters.refused.add(1),
            Outcome::Failed(_) => counters.failed.add(1),
        }
        outcome
    }

    fn check(&self, message: String, key: Option<String>, tools: Vec<String>) -> Result<CheckedWake> {
        if !matches!(self.export, Export::Route | Export::Poll) {
            return Err(Error::new(
                Code::WrongContext,
                "wake refused: only a route or a monitor poll may wake",
            ));
        }
        wake::check(&message, key, tools, |tool| self.rights.tools.get(tool).is_some())
    }

    fn admit(&mut self, user: &str, session: Option<String>, checked: CheckedWake) -> Result<Outcome> {
        let _span = tracing::debug_span!("wake", session = ?session).entered();
        let (app, mut state) = (&self.home.app, self.home.ledger.state());
        let Some(chat) = session.and_then(|session| state.target(app, user, &session)).cloned() else {
            return Ok(Outcome::Missed);
        };
        chat.check_writable()?;
        let bytes = self.size_with(checked.message.len() + WAKE_OVERHEAD, None);
        let staged = &mut self.staged.wakes;
        if let Some(key) = &checked.key {
            if let Some(id) = staged.keyed.get(&(chat.id.clone(), key.clone())) {
                return Ok(Outcome::Delivered { id: id.clone(), joined: true });
            }
            if let Some(waiting) = state.wake_with_key(app, &chat.id, key).cloned()
                && !staged.has_withdrawn(&waiting.id)
            {
                if !staged.held.contains_key(&waiting.id) {
                    self.staged.bytes = bytes?;
                    state.hold_wake(&waiting);
                    staged.held.insert(waiting.id.clone(), (waiting.clone(), false));
                }
                return Ok(Outcome::Delivered { id: waiting.id.clone(), joined: true });
            }
        }
        let from_poll = self.export == Export::Poll;
        let demand = Demand { from_poll, ..staged.demands.get(&chat.id).copied().unwrap_or_default() };
        state.check_room(app, &chat.id, demand, self.home.limits())?;
        drop(state);
        self.staged.bytes = bytes?;
        let wake = Wake::new(app, &chat, checked);
        let id = wake.id.clone();
        staged.demands.insert(
            chat.id.clone(),
            Demand { places: demand.places + 1, wakes: demand.wakes + 1, from_poll },
        );
        staged.keyed.extend(wake.key.clone().map(|key| ((chat.id.clone(), key), id.clone())));
        staged.own.insert(id.clone(), (chat.id.clone(), wake.key.clone()));
        staged.steps.push(Step::Queue(wake));
        Ok(Outcome::Delivered { id, joined: false })
    }

    /// Takes back a wake whose turn has not started.
    pub fn withdraw(&mut self, id: &str) -> Result<()> {
        let bytes = self.size_with(0, None)?;
        let staged = &mut self.staged.wakes;
        let session = if let Some((session, key)) = staged.own.remove(id) {
            key.and_then(|key| staged.keyed.remove(&(session.clone(), key)));
            session
        } else {
            let mut state = self.home.ledger.state();
            let Some(waiting) =
                state.waiting_wake(&self.home.app, id).filter(|_| !staged.has_withdrawn(id)).cloned()
            else {
                let detail =
                    format!("no wake {} is waiting: its turn has started, or it has ended", quoted(id));
                return Err(Error::new(Code::NotWaiting, detail));
            };
            if staged.held.insert(waiting.id.clone(), (waiting.clone(), true)).is_none() {
                state.hold_wake(&waiting);
            }
            waiting.session.clone()
        };
        staged.demands.entry(session).or_default().places -= 1;
        staged.steps.push(Step::Withdraw(id.into()));
        self.staged.bytes = bytes;
        Ok(())
    }
}

impl StagedWakes {
    fn has_withdrawn(&self, id: &str) -> bool {
        self.held.get(id).is_some_and(|(_, withdrawn)| *withdrawn)
    }

    pub fn has_steps(&self) -> bool {
        !self.steps.is_empty()
    }

    /// Whether a poll's wakes would have the same outcomes now, after the calls that have committed beside it.
    pub fn still_hold(&self, app: &Id, ledger: &Ledger) -> bool {
        let state = ledger.state();
        let is_free = |(session, key): &(Id, String)| {
            state.wake_with_key(app, session, key).is_none_or(|waiting| self.has_withdrawn(&waiting.id))
        };
        // The last wake of each session is checked as if the others were staged.
        let has_room = |(session, demand): (&Id, &Demand)| {
            let others =
                Demand { places: demand.places - 1, wakes: demand.wakes.saturating_sub(1), ..*demand };
            demand.wakes == 0 || state.check_room(app, session, others, &ledger.limits).is_ok()
        };
        self.held.keys().all(|id| state.waiting_wake(app, id).is_some())
            && self.keyed.keys().all(is_free)
            && self.demands.iter().all(has_room)
    }

    pub fn commit(&mut self, tx: &mut Tx, from_poll: bool) {
        for step in self.steps.drain(..) {
            match step {
                Step::Queue(wake) => tx.queue_wake(wake, from_poll),
                Step::Withdraw(id) => tx.end_wake(&id, Ending::Withdrawn),
            }
        }
    }

    /// Lets the wakes that the call has held start.
    pub fn release(&self, ledger: &Ledger) {
        if !self.held.is_empty() {
            let mut state = ledger.state();
            self.held.values().for_each(|(wake, _)| state.release_wake(wake));
        }
    }
}
