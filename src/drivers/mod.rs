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

#[cfg(feature = "mcp")]
mod acp;
mod model;
mod permission;
mod private;
mod script;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use async_trait::async_trait;
use serde::Serialize;
use serde_json::Value;

#[cfg(feature = "mcp")]
pub use self::acp::Acp;
pub use self::model::{Model, ModelOptions};
pub use self::permission::{Choice, Reply};
pub use self::private::{Connectors, drive_private};
pub use self::script::{Script, Scripted};
use crate::{Error, ToolInfo, ToolOutput, Turn, TurnInfo};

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
    /// The agent asks whether it may make a call.
    Permission {
        /// No other request or call of this turn has it.
        id: u32,
        /// The tool's name, or the agent's own words for the call.
        name: String,
        /// The arguments that the chat may show.
        arguments: Value,
        /// What the person can answer.
        choices: Vec<Choice>,
        /// Takes the answer. Dropping it refuses.
        #[serde(skip)]
        reply: Reply,
    },
    /// A request for permission has its answer.
    Decided {
        /// That of its [`Update::Permission`].
        id: u32,
        /// None if nobody has answered.
        choice: Option<Choice>,
    },
}

/// What an agent works in: a chat's [`Turn`], or whatever else has tools and an end, such as a private run.
#[async_trait]
pub trait Seat: Sync {
    /// Its session, its source, and the tools that it is offered.
    fn info(&self) -> &TurnInfo;
    /// The arguments of a call as a transcript may show them (T9).
    fn shown_arguments(&self, name: &str, arguments: &Value) -> Value;
    /// Calls a tool.
    async fn call(&self, name: &str, arguments: &Value) -> crate::Result<ToolOutput>;
    /// Resolves once something else has ended it.
    async fn ended(&self);
    /// The model to use instead of the agent's own, as a private session may have (A2).
    fn model(&self) -> Option<String> {
        None
    }
}

#[async_trait]
impl Seat for Turn {
    fn info(&self) -> &TurnInfo {
        Turn::info(self)
    }

    fn shown_arguments(&self, name: &str, arguments: &Value) -> Value {
        self.session().shown_arguments(name, arguments)
    }

    async fn call(&self, name: &str, arguments: &Value) -> crate::Result<ToolOutput> {
        Turn::call(self, name, arguments).await
    }

    async fn ended(&self) {
        Turn::ended(self).await;
    }
}

/// One turn, as its agent sees it.
pub struct Run<'a> {
    turn: &'a dyn Seat,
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

    /// The model to use instead of the agent's own. It can change during the turn.
    pub fn model(&self) -> Option<String> {
        self.turn.model()
    }

    /// Whether it is a run in an app's private session: an app has started it, and no wake.
    pub fn is_private(&self) -> bool {
        self.info().app.is_some() && self.info().message.is_none()
    }

    /// Adds to what the agent has written.
    pub fn say(&self, text: impl Into<String>) {
        (self.report)(Update::Text { text: text.into() });
    }

    /// Calls a tool, and reports the call and its result. A failure that the agent should read is an output.
    pub async fn call(&self, name: &str, arguments: &Value) -> Result<ToolOutput, Failure> {
        let id = self.next_id();
        let shown = self.turn.shown_arguments(name, arguments);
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

    fn next_id(&self) -> u32 {
        self.calls.fetch_add(1, Ordering::Relaxed)
    }
}

/// What stands in for something that is not shown.
const SEALED: &str = "[sealed]";

/// Another party's error, fit for a transcript. It may quote a call, so it stops at the name of a sealed argument.
fn unquoted(error: &str, tools: &[Arc<ToolInfo>]) -> String {
    let is_word = |next: Option<char>| next.is_some_and(char::is_alphanumeric);
    let mentions =
        tools.iter().flat_map(|tool| &tool.sealed).flat_map(|name| error.match_indices(name.as_str()));
    let first = mentions
        .filter(|(at, name)| {
            !is_word(error[..*at].chars().next_back()) && !is_word(error[at + name.len()..].chars().next())
        })
        .map(|(at, _)| at)
        .min();
    clipped(first.map_or_else(|| error.trim().to_owned(), |at| format!("{}{SEALED}", &error[..at])), 2000)
}

/// The text, without its middle if it is longer than `most` bytes.
fn clipped(mut text: String, most: usize) -> String {
    if text.len() > most {
        let middle = text.floor_char_boundary(most / 2)..text.ceil_char_boundary(text.len() - most / 2);
        text.replace_range(middle.clone(), &format!("\n[{} bytes left out]\n", middle.len()));
    }
    text
}

/// Has `agent` answer `prompt` in `turn`, and tells `report` each step.
///
/// The agent is cancelled when something else ends the turn, such as [`Host::finish_turn`](crate::Host::finish_turn),
/// which is no failure. The turn itself is finished when the caller drops it.
pub async fn drive(
    agent: &dyn Agent,
    turn: &dyn Seat,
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
