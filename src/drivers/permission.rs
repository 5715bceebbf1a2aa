//! An agent's asking the person whether it may make a call.

use serde::Serialize;
use serde_json::Value;
use tokio::sync::mpsc;

use super::{Run, Update};

/// One answer that an agent offers to its request for permission.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Choice {
    /// The agent's words for it, such as "Always allow".
    pub label: String,
    /// Whether the call may then be made.
    pub allows: bool,
}

/// Takes the answer to an [`Update::Permission`]. The request is refused when the last clone is dropped.
#[derive(Debug, Clone)]
pub struct Reply {
    sender: mpsc::Sender<usize>,
    choices: usize,
}

impl Reply {
    /// Answers with the choice at this index. It is `false` if there is none, or the request no longer waits.
    pub fn choose(&self, index: usize) -> bool {
        index < self.choices && self.sender.try_send(index).is_ok()
    }

    /// Whether the request still waits.
    pub fn is_awaited(&self) -> bool {
        !self.sender.is_closed()
    }
}

impl Run<'_> {
    /// Asks the person whether a call may be made, and gives the index of their choice, or none if nobody answers.
    /// `name` and `arguments` are shown as they are.
    pub async fn ask(&self, name: String, arguments: Value, choices: Vec<Choice>) -> Option<usize> {
        let (id, (sender, mut answer)) = (self.next_id(), mpsc::channel(1));
        let reply = Reply { sender, choices: choices.len() };
        (self.report)(Update::Permission { id, name, arguments, choices: choices.clone(), reply });
        let chosen = if choices.is_empty() { None } else { answer.recv().await };
        (self.report)(Update::Decided { id, choice: chosen.map(|index| choices[index].clone()) });
        chosen
    }
}
