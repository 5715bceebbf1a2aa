//! What happens in a private session, and who hears of it (A4, A5).

use std::sync::Arc;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::{Notify, broadcast};

use super::{Change, Ledger, Run, State, Tx};
use crate::contract::error::Result;
use crate::contract::ids::Id;

/// The events that a page may fall behind by.
const EVENTS_KEPT: usize = 1024;

/// An event of a run in a private session. As a notice, its kind is `agent.` and then its type.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[serde(tag = "type", rename_all_fields = "camelCase")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's sentence covers its fields")]
pub enum AgentEvent {
    /// The agent has been given `prompt`.
    #[serde(rename = "turn.started")]
    TurnStarted { prompt: String },
    /// More of what the agent says.
    #[serde(rename = "text.delta")]
    TextDelta { text: String },
    /// The agent calls a tool. Sealed arguments are replaced.
    #[serde(rename = "tool.started")]
    ToolStarted { call_id: String, name: String, arguments: Value },
    /// That call has ended.
    #[serde(rename = "tool.finished")]
    ToolFinished { call_id: String, name: String, is_error: bool },
    /// The agent waits for the approval of one use of a tool.
    #[serde(rename = "permission.requested")]
    PermissionRequested { request_id: Id, tool: String, arguments: Value },
    /// The agent waits for an answer.
    #[serde(rename = "question.requested")]
    QuestionRequested { request_id: Id, question: String },
    /// The run is over. `text` is the agent's last message where it has completed, and otherwise the reason.
    #[serde(rename = "turn.finished")]
    TurnFinished { outcome: RunOutcome, text: String },
}

/// How a run ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum RunOutcome {
    /// The agent has finished.
    Completed,
    /// The agent, or the host application, could not.
    Failed,
    /// The app or its page cancelled it, or its session, its user or its service has gone.
    Cancelled,
    /// The host stopped meanwhile, or `turn-time` ran out.
    Interrupted,
}

/// An event, with the run that it is of.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct RunEvent {
    /// The run.
    pub run_id: Id,
    /// What happened.
    #[serde(flatten)]
    pub event: AgentEvent,
}

impl RunEvent {
    fn is_last(&self) -> bool {
        matches!(self.event, AgentEvent::TurnFinished { .. })
    }
}

/// The pages and panels that show each private session.
#[derive(Default)]
pub(super) struct Audiences {
    channels: HashMap<Id, broadcast::Sender<Arc<RunEvent>>>,
    /// Rung when a session may have lost its last listener.
    pub thinned: Arc<Notify>,
}

/// One page's or panel's attention to a private session. While it lives, an approval waits (A4).
pub(crate) struct Listener {
    ledger: Arc<Ledger>,
    session: Id,
    events: Option<broadcast::Receiver<Arc<RunEvent>>>,
}

impl Listener {
    /// Also returns the requests that wait for an answer, which it would otherwise never hear of.
    pub fn new(ledger: &Arc<Ledger>, session: &Id) -> Result<(Self, Vec<Arc<RunEvent>>)> {
        let mut state = ledger.state();
        state.private(session)?;
        let channel = state.audiences.channels.entry(session.clone());
        let events = Some(channel.or_insert_with(|| broadcast::Sender::new(EVENTS_KEPT)).subscribe());
        Ok((Self { ledger: ledger.clone(), session: session.clone(), events }, state.open_questions(session)))
    }

    pub async fn next(&mut self) -> Result<Arc<RunEvent>, broadcast::error::RecvError> {
        self.events.as_mut().expect("only dropping takes it").recv().await
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.events.take();
        let audiences = &mut self.ledger.state().audiences;
        if audiences.channels.get(&self.session).is_some_and(|channel| channel.receiver_count() == 0) {
            audiences.channels.remove(&self.session);
            audiences.thinned.notify_waiters();
        }
    }
}

impl State {
    fn backend_listens(&self, run: &Run) -> bool {
        run.listen || self.private(&run.session).is_ok_and(|private| private.listening)
    }

    /// Whether anyone could answer what a run asks.
    pub fn is_attended(&self, run: &Run) -> bool {
        self.backend_listens(run) || self.audiences.channels.contains_key(&run.session)
    }

    pub fn attention_bell(&self) -> Arc<Notify> {
        self.audiences.thinned.clone()
    }

    /// Ends the listeners of a session that is gone.
    pub(super) fn dismiss_audience(&mut self, session: &str) {
        self.audiences.channels.remove(session);
    }
}

impl Tx<'_> {
    /// Tells a run's backend, its pages, and the host application.
    pub fn emit(&mut self, run: &Run, event: AgentEvent) -> Arc<RunEvent> {
        let event = Arc::new(RunEvent { run_id: run.id.clone(), event });
        if event.is_last() || self.backend_listens(run) {
            self.tell_backend(run, &event);
        }
        if let Some(channel) = self.audiences.channels.get(&run.session).cloned() {
            let event = event.clone();
            self.afterwards(move || drop(channel.send(event)));
        }
        self.announce(Change::Agent {
            agent_session_id: run.session.clone(),
            app: run.app.clone(),
            event: event.clone(),
        });
        event
    }

    /// Tells a backend that begins to listen of the requests that wait, which it would otherwise never hear of.
    pub(super) fn repeat_questions(&mut self, session: &str) {
        for event in self.open_questions(session) {
            if let Some(run) = self.active_run(&event.run_id).ok().filter(|run| !run.listen).cloned() {
                self.tell_backend(&run, &event);
            }
        }
    }

    fn tell_backend(&mut self, run: &Run, event: &RunEvent) {
        let mut data = serde_json::to_value(event).expect("an event has only string keys");
        let kind = format!("agent.{}", data["type"].as_str().expect("an event has a type"));
        data.as_object_mut().and_then(|fields| fields.shift_remove("type"));
        match event.is_last() {
            true => self.send_notice(&run.app, &kind, &run.user, &run.session, data.to_string()),
            false => self.stream_notice(&run.app, kind, &run.user, &run.session, data),
        }
    }
}
