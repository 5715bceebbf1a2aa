//! Holds a wake's turn for an MCP client, which never says that it has received one, or is done with it.
//!
//! A turn is first *held*, then *handed* to one receiver. A receiver that fails gives it back, and the next
//! one gets the same turn. A turn ends with its answer and, once handed, at the next wait or when the agent is idle.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rmcp::model::RequestId;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use crate::contract::ids::unqualified;
use crate::{Host, Id, Session, ToolOutput, Turn, TurnInfo};

pub(super) const DEFAULT_WAIT: Duration = Duration::from_secs(45);
pub(super) const LONGEST_WAIT: Duration = Duration::from_secs(3600);

/// Who was handed a turn.
#[derive(Clone, PartialEq)]
pub(super) enum Receiver {
    Wait(RequestId),
    Page,
    Channel,
}

pub(super) struct Wakes {
    host: Host,
    session: Session,
    idle_time: Duration,
    state: Mutex<State>,
    /// A turn has become free to take.
    free: Notify,
}

#[derive(Default)]
struct State {
    held: Option<Held>,
    /// The latest wait, while it lasts.
    wait: Option<(RequestId, CancellationToken)>,
    /// A cancellation can overtake its request.
    cancelled: Option<RequestId>,
}

struct Held {
    turn: TurnInfo,
    receiver: Option<Receiver>,
    last_call: Instant,
}

impl Wakes {
    pub(super) fn new(host: &Host, session: &Session, idle_time: Duration) -> Arc<Self> {
        Arc::new(Self {
            host: host.clone(),
            session: session.clone(),
            idle_time,
            state: Mutex::default(),
            free: Notify::new(),
        })
    }

    /// `wait_for_wake`: ends the agent's last turn, and hands it the next one.
    pub(super) async fn wait(
        self: &Arc<Self>,
        id: RequestId,
        patience: Duration,
        request: &CancellationToken,
    ) -> Option<TurnInfo> {
        let over = request.child_token();
        {
            let mut state = self.state.lock();
            if state.cancelled.take_if(|cancelled| *cancelled == id).is_some() {
                return None;
            }
            // A client that times out may say nothing, and its old wait must not take the wake.
            if let Some((_, older)) = state.wait.replace((id.clone(), over.clone())) {
                older.cancel();
            }
        }
        let _over = over.drop_guard_ref();
        self.end().await;
        // Starting a turn takes a commit, which even the shortest wait allows for.
        let due = self.session.info().is_ok_and(|info| info.waiting_wakes > 0 && info.active_turn.is_none());
        let patience = if due { patience.max(Duration::from_secs(5)) } else { patience };
        let next = async {
            loop {
                self.offered().await?;
                let mut state = self.state.lock();
                if over.is_cancelled() {
                    return None;
                }
                if let Some(turn) = state.hand(Receiver::Wait(id.clone())) {
                    return Some(turn);
                }
            }
        };
        tokio::time::timeout(patience, over.run_until_cancelled(next)).await.ok()??
    }

    /// The client has given up on a request. If that was a wait, its answer may still have been on the way.
    pub(super) fn cancel(&self, id: &RequestId) {
        let mut state = self.state.lock();
        match state.wait.take_if(|(wait, _)| wait == id) {
            Some((_, over)) => over.cancel(),
            None => state.cancelled = Some(id.clone()),
        }
        drop(state);
        self.give_back(&Receiver::Wait(id.clone()));
    }

    /// Waits until a turn is free to take. Dropping it loses nothing. It is `None` once the session is gone.
    pub(super) async fn offered(self: &Arc<Self>) -> Option<()> {
        loop {
            let free = self.free.notified();
            if self.state.lock().held.as_ref().is_some_and(|held| held.receiver.is_none()) {
                return Some(());
            }
            tokio::select! {
                turn = self.session.next_turn() => self.hold(turn?),
                () = free => {}
            }
        }
    }

    /// Takes the free turn, unless the agent is waiting for it itself.
    pub(super) fn take(&self, receiver: Receiver) -> Option<TurnInfo> {
        let mut state = self.state.lock();
        let waited_for = state.wait.as_ref().is_some_and(|(_, over)| !over.is_cancelled());
        if waited_for { None } else { state.hand(receiver) }
    }

    pub(super) fn give_back(&self, receiver: &Receiver) {
        if let Some(held) = &mut self.state.lock().held
            && held.receiver.take_if(|has| has == receiver).is_some()
        {
            self.free.notify_waiters();
        }
    }

    /// The turn that a call counts toward if it begins now, whether or not anyone has been handed it.
    pub(super) fn held(&self) -> Option<Id> {
        self.state.lock().held.as_ref().map(|held| held.turn.id.clone())
    }

    /// Notes a call of an app's tool that began in `turn`. That ends if the call answers it (W13), or if the
    /// agent has it and the call terminates.
    pub(super) async fn called(&self, turn: Option<Id>, name: &str, output: &ToolOutput) {
        let answered = self.state.lock().held.take_if(|held| {
            held.last_call = Instant::now();
            let answers = match held.turn.answer_tools.as_slice() {
                [] => unqualified(name).map(|(app, _)| app) == held.turn.app.as_deref(),
                tools => tools.iter().any(|tool| tool == name),
            };
            let ends = (answers && !output.is_error) || (output.terminate && held.receiver.is_some());
            ends && turn.as_ref() == Some(&held.turn.id)
        });
        self.finish(answered).await;
    }

    /// Ends the turn that the agent has, if it has one.
    pub(super) async fn end(&self) {
        let handed = self.state.lock().held.take_if(|held| held.receiver.is_some());
        self.finish(handed).await;
    }

    async fn finish(&self, held: Option<Held>) {
        if let Some(held) = held {
            // It fails only where the turn has ended already, or the host has.
            self.host.finish_turn(&held.turn.id).await.ok();
        }
    }

    fn hold(self: &Arc<Self>, turn: Turn) {
        self.state.lock().held =
            Some(Held { turn: turn.info().clone(), receiver: None, last_call: Instant::now() });
        self.free.notify_waiters();
        tokio::spawn(self.clone().keep(turn));
    }

    /// Keeps the turn until something ends it, or the agent has been idle. Dropping it finishes it.
    async fn keep(self: Arc<Self>, turn: Turn) {
        let is_ours = |held: &Held| *held.turn.id == *turn.id();
        loop {
            let idle_at = match self.state.lock().held.as_ref().filter(|held| is_ours(held)) {
                Some(Held { receiver: Some(_), last_call, .. }) => *last_call + self.idle_time,
                _ => Instant::now() + self.idle_time,
            };
            if idle_at <= Instant::now() {
                break;
            }
            tokio::select! {
                () = turn.ended() => break,
                () = sleep_until(idle_at) => {}
            }
        }
        self.state.lock().held.take_if(|held| is_ours(held));
    }
}

impl State {
    fn hand(&mut self, receiver: Receiver) -> Option<TurnInfo> {
        let held = self.held.as_mut().filter(|held| held.receiver.is_none())?;
        (held.receiver, held.last_call) = (Some(receiver), Instant::now());
        Some(held.turn.clone())
    }
}
