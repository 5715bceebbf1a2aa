//! The notices of private sessions and of observed chats, as enums.

use serde::Deserialize;
use serde_json::Value;

use crate::host::Message;

/// An event, with the run that it is of.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RunEvent {
    /// The run.
    pub run_id: String,
    /// What happened.
    #[serde(flatten)]
    pub event: AgentEvent,
}

/// What happens in a run of a private session.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(tag = "type", rename_all_fields = "camelCase")]
#[allow(missing_docs, reason = "each variant's sentence covers its fields")]
pub enum AgentEvent {
    /// The agent has been given `prompt`.
    #[serde(rename = "turn.started")]
    TurnStarted { prompt: String },
    /// More of what the agent says.
    #[serde(rename = "text.delta")]
    TextDelta { text: String },
    /// The agent calls a tool.
    #[serde(rename = "tool.started")]
    ToolStarted { call_id: String, name: String, arguments: Value },
    /// That call has ended.
    #[serde(rename = "tool.finished")]
    ToolFinished { call_id: String, name: String, is_error: bool },
    /// The agent waits for [`Agents::approve`](crate::host::Agents::approve).
    #[serde(rename = "permission.requested")]
    PermissionRequested { request_id: String, tool: String, arguments: Value },
    /// The agent waits for [`Agents::answer`](crate::host::Agents::answer).
    #[serde(rename = "question.requested")]
    QuestionRequested { request_id: String, question: String },
    /// The run is over. `text` is the agent's last message, or why there is none.
    #[serde(rename = "turn.finished")]
    TurnFinished { outcome: RunOutcome, text: String },
    /// A kind that is newer than this SDK.
    #[serde(other)]
    Other,
}

/// How a run ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum RunOutcome {
    /// The agent has finished.
    Completed,
    /// The agent could not.
    Failed,
    /// The app cancelled it, or its session, its user or its service has gone.
    Cancelled,
    /// The host stopped, or the run ran out of time.
    Interrupted,
}

/// What happens in a chat that the app observes.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(tag = "type", rename_all_fields = "camelCase")]
#[allow(missing_docs, reason = "each variant's sentence covers its fields")]
pub enum ChatEvent {
    /// A turn has started. Its `source` is `person` or, for a wake, `plugin`.
    #[serde(rename = "turn.started")]
    TurnStarted { turn_id: String, source: String },
    /// More of what the chat's agent says.
    #[serde(rename = "text.delta")]
    TextDelta { text: String },
    /// A message is whole.
    #[serde(rename = "message")]
    Message(Message),
    /// The turn is over.
    #[serde(rename = "turn.finished")]
    TurnFinished { turn_id: String },
    /// A kind that is newer than this SDK.
    #[serde(other)]
    Other,
}
