//! Agents, which answer turns, and [`drive`], which runs one turn on one of them.
//!
//! ```no_run
//! use wakehost::drivers::{Script, Scripted, drive};
//!
//! # async fn example(host: wakehost::Host) -> Result<(), Box<dyn std::error::Error>> {
//! let agent = Scripted::default();
//! agent.set("tic-tac-toe", Script::read("tic-tac-toe".as_ref())?);
//! while let Some(turn) = host.next_turn().await {
//!     drive(&agent, &turn, turn.prompt(), &|update| println!("{update:?}")).await?;
//! }
//! # Ok(())
//! # }
//! ```

mod script;

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use async_trait::async_trait;
use serde::Serialize;
use serde_json::Value;

pub use self::script::{Script, Scripted};
use crate::{Error, ToolOutput, Turn, TurnInfo};

/// Something that answers turns: a model, another program, a script or a person.
#[async_trait]
pub trait Agent: Send + Sync {
    /// Answers one turn. A session's turns come one at a time, and those of other sessions meanwhile.
    /// An agent that has a history keeps it by `run.info().session_id`.
    ///
    /// It returns after the batch of calls in which [`Run::terminated`] became true (T8).
    /// To cancel a turn, its future is dropped.
    async fn answer(&self, run: &Run<'_>) -> Result<(), Failure>;

    /// Drops what the agent holds of a session, which was deleted.
    async fn forget(&self, _session: &str) {}
}

/// Why an agent could not answer, in a sentence for the person.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Failure(pub String);

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error.detail)
    }
}

/// One step of an agent, for a transcript. It never holds a sealed argument (T9).
#[derive(Debug, Clone, Serialize)]
#[serde(tag = "type", rename_all = "camelCase")]
#[non_exhaustive]
pub enum Update {
    /// More of what the agent writes.
    Text {
        /// It follows the text before it directly.
        text: String,
    },
    /// The agent has called a tool.
    Call {
        /// Counts the calls of this turn.
        id: u32,
        /// The name that a model sees.
        name: String,
        /// The arguments that the chat may show.
        arguments: Value,
    },
    /// A call has returned.
    Result {
        /// That of its [`Update::Call`].
        id: u32,
        /// What the agent reads.
        output: ToolOutput,
    },
}

/// One turn, as its agent sees it.
pub struct Run<'a> {
    turn: &'a Turn,
    prompt: &'a str,
    report: &'a (dyn Fn(Update) + Sync),
    calls: AtomicU32,
    terminated: AtomicBool,
}

impl Run<'_> {
    /// What to answer: a wake in its frame, or the person's message.
    pub fn prompt(&self) -> &str {
        self.prompt
    }

    /// The turn's session, its source, and the tools that it is offered.
    pub fn info(&self) -> &TurnInfo {
        self.turn.info()
    }

    /// Adds to what the agent has written.
    pub fn say(&self, text: impl Into<String>) {
        (self.report)(Update::Text { text: text.into() });
    }

    /// Calls a tool, and reports the call and its result. A failure that the agent should read is an output.
    pub async fn call(&self, name: &str, arguments: &Value) -> Result<ToolOutput, Failure> {
        let id = self.calls.fetch_add(1, Ordering::Relaxed);
        let shown = self.turn.session().shown_arguments(name, arguments);
        (self.report)(Update::Call { id, name: name.to_owned(), arguments: shown });
        let output = self.turn.call(name, arguments).await?;
        self.terminated.fetch_or(output.terminate, Ordering::Relaxed);
        (self.report)(Update::Result { id, output: output.clone() });
        Ok(output)
    }

    /// Whether a result has asked for the turn to end.
    pub fn terminated(&self) -> bool {
        self.terminated.load(Ordering::Relaxed)
    }
}

/// Has `agent` answer `prompt` in `turn`, and tells `report` each step.
///
/// The agent is cancelled when something else ends the turn, such as [`Host::finish_turn`](crate::Host::finish_turn),
/// which is no failure. The turn itself is finished when the caller drops it.
pub async fn drive(
    agent: &dyn Agent,
    turn: &Turn,
    prompt: &str,
    report: &(dyn Fn(Update) + Sync),
) -> Result<Finish, Failure> {
    let run = Run { turn, prompt, report, calls: AtomicU32::new(0), terminated: AtomicBool::new(false) };
    tokio::select! {
        biased;
        () = turn.ended() => Ok(Finish::Cancelled),
        answer = agent.answer(&run) => answer.map(|()| Finish::Done),
    }
}

/// How a turn ended that did not fail.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Finish {
    /// The agent had no more to do.
    Done,
    /// Something else ended the turn first.
    Cancelled,
}
