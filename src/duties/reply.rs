//! The replies.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::DutyKind;

/// The host application's answer to a [`Request`](super::Request).
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema), schema(as = DutyReply))]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's sentence covers its fields")]
pub enum Reply {
    /// The person said yes.
    Confirmed,
    /// The person said no.
    Declined,
    /// A page's visible text, and its picture as a PNG in base64.
    Page { text: String, screenshot: Option<String> },
    /// A run has finished, and this is the agent's last message.
    Finished { text: String },
    /// The person has closed the panel.
    Closed,
    /// A user's chats.
    Chats { chats: Vec<ChatSummary> },
    /// A chat's messages.
    Messages { messages: Vec<ChatMessage> },
    /// An account's tools.
    ConnectorTools { tools: Vec<ConnectorTool> },
    /// What a connector's tool returned.
    ConnectorResult { output: Value },
    /// It could not be done, for this reason, which the app reads.
    Failed { detail: String },
}

impl Reply {
    pub(super) fn answers(&self, kind: DutyKind) -> bool {
        match self {
            Self::Confirmed | Self::Declined => {
                matches!(kind, DutyKind::ConfirmAppend | DutyKind::ConfirmMode)
            }
            Self::Page { .. } => kind == DutyKind::InspectPage,
            Self::Finished { .. } => kind == DutyKind::RunAgent,
            Self::Closed => kind == DutyKind::ShowPanel,
            Self::Chats { .. } => kind == DutyKind::ListChats,
            Self::Messages { .. } => kind == DutyKind::ReadChat,
            Self::ConnectorTools { .. } => kind == DutyKind::ListConnectorTools,
            Self::ConnectorResult { .. } => kind == DutyKind::CallConnector,
            Self::Failed { .. } => true,
        }
    }
}

/// A chat, in a list of them.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct ChatSummary {
    /// A registered session of the user. Any other is left out.
    pub session_id: String,
    /// Its title.
    pub title: String,
    /// When it last changed, in milliseconds since the Unix epoch.
    pub updated_at: u64,
}

/// A message of a chat, as its transcript shows it: with a tool call's `shownArguments`, never its arguments.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct ChatMessage {
    /// Names it, for reading further back.
    pub id: String,
    /// Such as `user` or `assistant`.
    pub role: String,
    /// What it says.
    pub text: String,
    /// Such as `person`, `agent` or `plugin`.
    pub source: String,
    /// Milliseconds since the Unix epoch.
    pub sent_at: u64,
}

/// A tool of a service that an account has connected.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct ConnectorTool {
    /// The service's name.
    pub connector: String,
    /// The tool's.
    pub name: String,
    /// What it does.
    pub description: String,
    /// The JSON Schema of its input.
    pub input_schema: Value,
}
