//! The runs of private sessions: one at a time in each, a few at once for each app, and each started at most once.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use super::index::Index;
use super::state::{Record, State, Stored};
use super::{AgentDemand, AgentEvent, Private, RunOutcome, Tx};
use crate::contract::error::{Code, Error, Result, quoted};
use crate::contract::ids::Id;
use crate::contract::limits::Limits;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Run {
    pub id: Id,
    place: u64,
    pub app: Id,
    pub user: Id,
    pub session: Id,
    pub prompt: String,
    /// Its session's model, as of this run.
    pub model: Option<String>,
    /// Whether the backend hears all its events.
    pub(super) listen: bool,
    started: bool,
    #[serde(skip)]
    pub ended: CancellationToken,
}

impl Run {
    pub(super) fn new(id: Id, private: &Private, prompt: String, listen: bool) -> Self {
        let Private { id: session, app, user, model, .. } = private.clone();
        Self {
            id,
            place: 0,
            app,
            user,
            session,
            prompt,
            model,
            listen,
            started: false,
            ended: CancellationToken::new(),
        }
    }
}

#[derive(Default)]
pub(super) struct Runs {
    by_id: HashMap<Id, Arc<Run>>,
    /// By app, then place.
    by_app: Index<u64, Arc<Run>>,
    /// Rung when a run may be able to start.
    bell: Arc<Notify>,
}

impl State {
    /// A run that has started, and not finished.
    pub fn active_run(&self, id: &str) -> Result<&Arc<Run>> {
        let missing = || Error::new(Code::NoSuchTurn, format!("no run {} is active", quoted(id)));
        self.runs.by_id.get(id).filter(|run| run.started).ok_or_else(missing)
    }

    pub fn run_bell(&self) -> Arc<Notify> {
        self.runs.bell.clone()
    }

    pub(super) fn runs_in(&self, private: &Private) -> Vec<&Arc<Run>> {
        self.runs.by_app.group(&private.app).filter(|run| run.session == private.id).collect()
    }

    /// An app's runs that are active or about to be.
    fn schedule(&self, app: &str, limits: &Limits) -> Vec<&Arc<Run>> {
        let (started, waiting): (Vec<_>, Vec<_>) = self.runs.by_app.group(app).partition(|run| run.started);
        let mut sessions = HashSet::default();
        let firsts = started.into_iter().chain(waiting).filter(|run| sessions.insert(&run.session));
        firsts.take(limits.runs).collect()
    }

    pub(super) fn count_waiting_runs(&self, app: &str, limits: &Limits) -> usize {
        self.runs.by_app.count(app) - self.schedule(app, limits).len()
    }

    /// Whether `waiting-runs` holds with one more run, once what a call has `staged` is done.
    pub(super) fn has_room_for_run(&self, private: &Private, staged: &AgentDemand, limits: &Limits) -> bool {
        let committed = self.runs.by_app.group(&private.app).map(|run| &run.session);
        let kept = committed.filter(|session| !staged.cancelled.contains(*session));
        let all: Vec<_> = kept.chain(&staged.runs).chain([&private.id]).collect();
        let active = all.iter().collect::<HashSet<_>>().len().min(limits.runs);
        all.len() - active <= limits.waiting_runs
    }

    /// The runs that can start now.
    pub fn due_runs(&self, limits: &Limits) -> Vec<Arc<Run>> {
        let due = self.runs.by_app.groups().flat_map(|app| self.schedule(app, limits));
        due.filter(|run| !run.started).cloned().collect()
    }
}

impl Tx<'_> {
    pub(super) fn queue_run(&mut self, run: Run) {
        let granted = self.install(&run.app).is_some_and(|install| install.grants.agents.is_some());
        if !granted || !self.is_user(&run.app, &run.user) {
            let text = "its user or its grant has gone".into();
            self.emit(&run, AgentEvent::TurnFinished { outcome: RunOutcome::Cancelled, text });
            return;
        }
        self.spend_run_rate(&run.app, &run.user);
        let place = self.next_place();
        self.put(Run { place, ..run });
    }

    pub fn start_due_runs(&mut self) -> Vec<Arc<Run>> {
        let start = |tx: &mut Self, run: Arc<Run>| {
            tx.emit(&run, AgentEvent::TurnStarted { prompt: run.prompt.clone() });
            tx.put(Run { started: true, ..Run::clone(&run) })
        };
        self.due_runs(self.limits).into_iter().map(|run| start(self, run)).collect()
    }

    /// Ends a run, unless it has ended already.
    pub fn finish_run(&mut self, id: &str, outcome: RunOutcome, text: String) {
        let Some(run) = self.runs.by_id.get(id).cloned() else { return };
        self.drop_questions_of(&run);
        self.remove(&run);
        self.emit(&run, AgentEvent::TurnFinished { outcome, text });
        self.end_afterwards(&run.ended);
    }

    pub(super) fn cancel_runs_of(&mut self, app: &str, why: &str, chosen: impl Fn(&Run) -> bool) {
        for run in self.runs.by_app.list(app).iter().filter(|run| chosen(run)) {
            self.finish_run(&run.id, RunOutcome::Cancelled, why.into());
        }
    }

    /// Ends the runs that were active when the host last stopped.
    pub fn interrupt_started_runs(&mut self) {
        let mut started: Vec<_> = self.runs.by_id.values().filter(|run| run.started).cloned().collect();
        started.sort_by_key(|run| run.place);
        started
            .iter()
            .for_each(|run| self.finish_run(&run.id, RunOutcome::Interrupted, "the host stopped".into()));
    }
}

impl Record for Run {
    fn link(self: Arc<Self>, state: &mut State) -> Option<Arc<Self>> {
        state.last_place = state.last_place.max(self.place);
        state.runs.bell.notify_one();
        state.runs.by_app.insert(&self.app, self.place, self.clone());
        state.runs.by_id.insert(self.id.clone(), self)
    }

    fn unlink(&self, state: &mut State) {
        state.runs.by_app.remove(&self.app, &self.place);
        state.runs.by_id.remove(&self.id);
        state.runs.bell.notify_one();
    }
}

impl Stored for Run {
    const KIND: &'static str = "run";

    fn key(&self) -> String {
        self.id.to_string()
    }
}
