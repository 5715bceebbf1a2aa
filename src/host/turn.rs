//! Handing turns to the host application, and ending them (W11, W13).

use std::fmt;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use super::{Host, Session};
use crate::contract::error::{Code, Error, Result};
use crate::contract::ids::Id;
use crate::contract::tools::ToolInfo;
use crate::contract::wake::Ending;
use crate::services::{ToolOutput, to_completion};
use crate::sessions::{ActiveTurn, Ledger, Pending, RETRY, TurnInfo, Tx};

/// One run of the agent in a session. Until it is finished, the session starts no other.
///
/// Dropping it finishes it.
#[must_use = "dropping a turn finishes it"]
pub struct Turn {
    session: Session,
    active: Arc<ActiveTurn>,
    on_drop: Option<fn(&mut Tx, &Arc<ActiveTurn>)>,
    runtime: Handle,
    span: tracing::Span,
}

impl fmt::Debug for Turn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.info().fmt(f)
    }
}

impl Turn {
    /// What started it, and what the model needs for it.
    pub fn info(&self) -> &TurnInfo {
        self.active.info.get().expect("a turn is described before it is handed over")
    }

    /// The turn's own id.
    pub fn id(&self) -> &str {
        &self.active.id
    }

    /// The framed message of its wake, for the model. A person's turn has none, and gives the empty string.
    pub fn prompt(&self) -> &str {
        self.info().prompt.as_deref().unwrap_or_default()
    }

    /// The tools to offer the model.
    pub fn tools(&self) -> &[Arc<ToolInfo>] {
        &self.info().tools
    }

    /// The session that it runs in.
    pub fn session(&self) -> &Session {
        &self.session
    }

    /// Calls a tool, as [`Session::call`] does. It fails once the turn has ended.
    pub async fn call(&self, name: &str, arguments: &Value) -> Result<ToolOutput> {
        self.session.host.0.ledger.state().turn(self.id())?;
        tracing::Instrument::instrument(
            self.session.call_in(Some(self.active.clone()), name, arguments),
            self.span.clone(),
        )
        .await
    }

    /// Resolves once something else has ended it: [`Host::finish_turn`], `turn-time`, its session's deletion,
    /// or the host's shutdown.
    pub async fn ended(&self) {
        self.active.ended.run_until_cancelled(self.session.host.closed()).await;
    }

    /// Finishes it, and waits until that is on disk.
    pub async fn finish(self) -> Result<()> {
        match self.session.host.finish_turn(self.id()).await {
            Err(error) if error.code != Code::NoSuchTurn => Err(error),
            _ => Ok(()),
        }
    }

    /// Leaves it active without a handle, until [`Host::finish_turn`] or `turn-time` ends it.
    pub fn detach(mut self) -> TurnInfo {
        self.on_drop = None;
        self.info().clone()
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let Some(end) = self.on_drop else { return };
        let Host(shared) = &self.session.host;
        let (ledger, closing, turn) =
            (shared.ledger.clone(), shared.commons.closing.clone(), self.active.clone());
        let submit = move || {
            let end = |tx: &mut Tx| tx.turn(&turn.id).cloned().map(|turn| end(tx, &turn));
            // A turn that the host's shutdown cuts short is interrupted, not unanswered.
            if closing.is_cancelled() { None } else { ledger.submit(end).ok() }
        };
        // The session is free at once. Only the waiting, and any retry, is left to a task.
        if let Some(((), mut pending)) = submit() {
            self.runtime.spawn(async move {
                while pending.durable().await.is_err() {
                    tokio::time::sleep(RETRY).await;
                    let Some(((), again)) = submit() else { return };
                    pending = again;
                }
            });
        }
    }
}

impl Host {
    /// Waits for the turn of the next wake, in any session. None means that the host has shut down.
    ///
    /// Cancelling it loses no wake. Turns of different sessions can run at once: spawn a task for each.
    pub async fn next_turn(&self) -> Option<Turn> {
        self.keep_waiting_for_turn(None).await
    }

    /// Starts the turn of the next wake, in one session or in any, if one can start within `wait`.
    pub async fn next_turn_within(&self, session: Option<&str>, wait: Duration) -> Result<Option<Turn>> {
        let ledger = &self.0.ledger;
        let bell = ledger.state().turn_bell(session)?;
        let mut over = pin!(tokio::time::timeout(wait, self.closed()));
        let (turn, start) = loop {
            let mut rung = pin!(bell.notified());
            rung.as_mut().enable();
            if self.0.commons.closing.is_cancelled() {
                return Ok(None);
            }
            if let (Some(turn), start) = ledger.submit(|tx| tx.start_wake_turn(session))? {
                break (turn, start);
            }
            tokio::select! {
                biased;
                () = rung, if !wait.is_zero() => {}
                _ = over.as_mut(), if !wait.is_zero() => return Ok(None),
                else => return Ok(None),
            }
        };
        self.hand_over(turn, start, &[]).await.map(Some)
    }

    /// An active turn.
    pub fn turn(&self, id: &str) -> Result<TurnInfo> {
        let turn = self.0.ledger.state().turn(id)?.clone();
        Ok(turn.info.get().cloned().unwrap_or_else(|| self.describe(&turn, &[])))
    }

    /// Finishes an active turn. Its wake, unless a tool has answered it, ends as unanswered.
    pub async fn finish_turn(&self, id: &str) -> Result<()> {
        self.change(|tx| tx.turn(id).cloned().map(|turn| tx.end_turn(&turn, Ending::Unanswered))).await
    }

    pub(super) async fn keep_waiting_for_turn(&self, session: Option<&str>) -> Option<Turn> {
        loop {
            match self.next_turn_within(session, Duration::MAX).await {
                Err(Error { code: Code::StorageFailed, .. }) => tokio::time::sleep(RETRY).await,
                Ok(None) if !self.0.commons.closing.is_cancelled() => {}
                result => return result.ok().flatten(),
            }
        }
    }

    /// Makes the handle of a turn, once its start is on disk. If the caller goes away first, no agent has seen
    /// the turn, so its wake waits again.
    pub(super) async fn hand_over(
        &self,
        active: Arc<ActiveTurn>,
        start: Pending,
        references: &[Id],
    ) -> Result<Turn> {
        let session = Session { host: self.clone(), id: active.chat.id.clone() };
        let app = active.wake.as_ref().map(|wake| &wake.app);
        let span = tracing::debug_span!("turn", id = %active.id, session = ?session.id, ?app);
        let mut turn = Turn {
            session,
            active,
            on_drop: Some(|tx, turn| tx.hand_back(turn)),
            runtime: Handle::current(),
            span,
        };
        turn.active.info.get_or_init(|| self.describe(&turn.active, references));
        to_completion(start.durable()).await?;
        turn.on_drop = Some(|tx, turn| tx.end_turn(turn, Ending::Unanswered));
        Ok(turn)
    }
}

/// Ends the turns that nobody finishes within `turn-time`, until the host shuts down.
pub(super) async fn interrupt_overdue(ledger: Arc<Ledger>, closing: CancellationToken) {
    let limit = ledger.limits.turn_time;
    let interrupt = |tx: &mut Tx| {
        while let Some(turn) = tx.oldest_turn().filter(|turn| turn.began.elapsed() >= limit).cloned() {
            tx.end_turn(&turn, Ending::Interrupted);
        }
    };
    loop {
        // Every turn has the same time, so none that starts meanwhile is due sooner.
        let left =
            ledger.state().oldest_turn().map_or(limit, |turn| limit.saturating_sub(turn.began.elapsed()));
        if closing.run_until_cancelled(tokio::time::sleep(left)).await.is_none() {
            return;
        }
        if ledger.apply(interrupt).await.is_err() {
            tokio::time::sleep(RETRY).await;
        }
    }
}
