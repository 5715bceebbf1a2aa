//! Turns: one at a time in each session, wakes in order, and each started at most once (W11).

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use serde::Serialize;
use serde_json::json;
use tokio::sync::Notify;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::state::{Record, State};
use super::{Change, Chat, Tx, Wake};
use crate::contract::error::{Code, Error, Result, quoted};
use crate::contract::ids::{self, Id};
use crate::contract::tools::ToolInfo;
use crate::contract::wake::Ending;

/// What started a turn.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// An app's wake. A transcript shows it as "via Plugin".
    Plugin,
    /// A person's message.
    Person,
}

/// One run of the agent in a session, and what the model needs for it.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct TurnInfo {
    /// The turn's own id.
    pub id: Id,
    /// The session that it runs in.
    pub session_id: Id,
    /// Who owns that session.
    pub user_id: Id,
    /// What started it.
    pub source: Source,
    /// The app that woke the session.
    pub app: Option<Id>,
    /// The wake's id, as the app knows it.
    pub delivery: Option<Id>,
    /// The wake's key.
    pub key: Option<String>,
    /// The wake's trimmed message, for the transcript.
    pub message: Option<String>,
    /// The framed message, for the model.
    pub prompt: Option<String>,
    /// The tools that answer the wake.
    pub answer_tools: Vec<String>,
    /// The tools to offer the model, the most relevant first.
    pub tools: Vec<Arc<ToolInfo>>,
}

/// An active turn. It is not stored: a restart finds its wake marked as started, and ends that.
pub(crate) struct ActiveTurn {
    pub id: Id,
    /// Its session, as of its start.
    pub chat: Arc<Chat>,
    pub wake: Option<Arc<Wake>>,
    pub began: Instant,
    /// What it was offered. The tools come from the services, so this is filled in just after its start.
    pub info: OnceLock<TurnInfo>,
    pub ended: CancellationToken,
}

#[derive(Default)]
pub(super) struct Turns {
    by_id: HashMap<Id, Arc<ActiveTurn>>,
    by_session: HashMap<Id, Arc<ActiveTurn>>,
    by_age: BTreeMap<(Instant, Id), Arc<ActiveTurn>>,
    /// The sessions whose first wake can start now, by that wake's place.
    ready: BTreeMap<u64, Id>,
    ready_places: HashMap<Id, u64>,
    /// Rung for those who wait for a turn of any session, and of one.
    any_taker: Arc<Notify>,
    takers: HashMap<Id, Arc<Notify>>,
}

impl Turns {
    pub fn dismiss_takers(&mut self, session: &str) {
        if let Some(bell) = self.takers.remove(session) {
            bell.notify_waiters();
        }
    }
}

impl State {
    pub fn turn(&self, id: &str) -> Result<&Arc<ActiveTurn>> {
        let missing = || Error::new(Code::NoSuchTurn, format!("no turn {} is active", quoted(id)));
        self.turns.by_id.get(id).ok_or_else(missing)
    }

    pub fn turn_in(&self, session: &str) -> Option<&Arc<ActiveTurn>> {
        self.turns.by_session.get(session)
    }

    pub fn oldest_turn(&self) -> Option<&Arc<ActiveTurn>> {
        self.turns.by_age.values().next()
    }

    /// What rings when a wake of this session, or of any, can start.
    pub fn turn_bell(&mut self, session: Option<&str>) -> Result<Arc<Notify>> {
        let Some(session) = session else { return Ok(self.turns.any_taker.clone()) };
        let session = self.chat(session)?.id.clone();
        Ok(self.turns.takers.entry(session).or_default().clone())
    }

    /// Fails where a person's message cannot start a turn now.
    pub fn check_idle(&self, session: &str) -> Result<&Arc<Chat>> {
        let chat = self.chat(session)?;
        chat.check_writable()?;
        let Some(turn) = self.turn_in(session) else { return Ok(chat) };
        let detail = format!("the session is in the turn {}: finish that one first", turn.id);
        Err(Error::new(Code::SessionBusy, detail).about([&turn.id]))
    }

    /// Notes whether a session's first wake can start, after anything that may have changed that.
    pub(super) fn review_queue(&mut self, session: &Id) {
        let first = self.wakes.queues.group(session).next();
        let startable =
            first.filter(|wake| !self.wakes.holds.contains_key(&wake.id) && self.turn_in(session).is_none());
        let (place, turns) = (startable.map(|wake| wake.place), &mut self.turns);
        let former = turns.ready_places.remove(session);
        if let Some(former) = former {
            turns.ready.remove(&former);
        }
        let Some(place) = place else { return };
        turns.ready.insert(place, session.clone());
        turns.ready_places.insert(session.clone(), place);
        if former.is_none() {
            turns.any_taker.notify_one();
            if let Some(bell) = turns.takers.get(session) {
                bell.notify_waiters();
            }
        }
    }
}

impl Tx<'_> {
    /// Starts the turn of the longest waiting wake that can start, in this session or in any.
    pub fn start_wake_turn(&mut self, session: Option<&str>) -> Result<Option<Arc<ActiveTurn>>> {
        let Some(session) = session.or_else(|| self.turns.ready.values().next().map(|id| &**id)) else {
            return Ok(None);
        };
        let chat = self.chat(session)?.clone();
        let first = self.wakes.queues.group(session).next();
        let Some(wake) = first.filter(|_| self.turns.ready_places.contains_key(session)).cloned() else {
            return Ok(None);
        };
        let turn = self.start_turn(chat, Some(wake.clone()));
        self.put(Wake { started: true, ..Wake::clone(&wake) });
        Ok(Some(turn))
    }

    /// Starts the turn of a person's message, which brings the open tabs among `chips`, or all (T5).
    pub fn start_person_turn(&mut self, session: &str, chips: Option<&[String]>) -> Result<Arc<ActiveTurn>> {
        let chat = Chat::clone(self.check_idle(session)?);
        let is_chip = |app: &Id| chips.is_none_or(|chips| chips.iter().any(|chip| **chip == **app));
        let chips = self.tabs_in(session).map(|tab| tab.app.clone()).filter(is_chip).collect();
        self.update_session(Chat { chips, ..chat });
        let chat = self.chat(session)?.clone();
        Ok(self.start_turn(chat, None))
    }

    fn start_turn(&mut self, chat: Arc<Chat>, wake: Option<Arc<Wake>>) -> Arc<ActiveTurn> {
        let id = ids::random();
        self.announce(Change::TurnStarted { session_id: chat.id.clone(), turn: id.clone() });
        let source = if wake.is_some() { Source::Plugin } else { Source::Person };
        self.tell_observers(&chat, "turn.started", || json!({ "turnId": id, "source": source }));
        let (info, ended) = (OnceLock::new(), CancellationToken::new());
        self.link(ActiveTurn { id, chat, wake, began: Instant::now(), info, ended })
    }

    /// Ends a turn. Its wake, unless it was answered, ends as `ending`.
    pub fn end_turn(&mut self, turn: &Arc<ActiveTurn>, ending: Ending) {
        if let Some(wake) = &turn.wake {
            self.end_wake(&wake.id, ending);
        }
        self.close_turn(turn);
    }

    fn close_turn(&mut self, turn: &Arc<ActiveTurn>) {
        self.unlink(turn);
        self.end_afterwards(&turn.ended);
        self.tell_observers(&turn.chat, "turn.finished", || json!({ "turnId": turn.id }));
        self.announce(Change::TurnEnded { session_id: turn.chat.id.clone(), turn: turn.id.clone() });
    }

    /// Ends a turn that no agent has seen, and lets its wake wait again, in the place that it had.
    pub fn hand_back(&mut self, turn: &Arc<ActiveTurn>) {
        let started = turn.wake.as_ref().filter(|wake| self.wakes.by_id.contains_key(&wake.id));
        let Some(wake) = started.filter(|wake| self.may_wait(wake)) else {
            return self.end_turn(turn, Ending::Withdrawn);
        };
        self.put(Wake::clone(wake));
        self.close_turn(turn);
    }
}

impl Record for ActiveTurn {
    fn link(self: Arc<Self>, state: &mut State) -> Option<Arc<Self>> {
        state.turns.by_session.insert(self.chat.id.clone(), self.clone());
        state.turns.by_age.insert((self.began, self.id.clone()), self.clone());
        state.review_queue(&self.chat.id);
        state.turns.by_id.insert(self.id.clone(), self)
    }

    fn unlink(&self, state: &mut State) {
        state.turns.by_session.remove(&self.chat.id);
        state.turns.by_age.remove(&(self.began, self.id.clone()));
        state.turns.by_id.remove(&self.id);
        state.review_queue(&self.chat.id);
    }
}
