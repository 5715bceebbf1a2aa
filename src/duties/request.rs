//! The requests.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::contract::ids::Id;
use crate::contract::tools::ToolInfo;

/// Something that the host application is asked to do, for an app and one of its users.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema), schema(as = DutyRequest))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Request {
    /// Names it in the reply. After a reconnection the same request comes again, with the same id.
    pub id: Id,
    /// The app that it is for.
    pub app: Id,
    /// The user that it is for.
    pub user_id: Id,
    /// What to do.
    #[serde(flatten)]
    pub duty: Duty,
}

/// Where a tab's page is shown.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// In its tab.
    #[default]
    Inline,
    /// In a window of its own.
    Window,
}

/// What a [`Request`] asks for. Each names its [`Reply`](super::Reply); `Failed` answers any.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's sentence covers its fields")]
pub enum Duty {
    /// Ask the person whether to add `text` to this session's draft: `Confirmed` or `Declined`. Add it only
    /// once your `Confirmed` has been accepted, which happens at most once.
    ConfirmAppend { session_id: Id, text: String },
    /// Show the person the `impact` of moving a page to `mode`, and ask: `Confirmed` or `Declined`. Move it on
    /// the change `window.changed`. Serving this is what says that you have windows.
    ConfirmMode { session_id: Id, window_id: Id, mode: Mode, impact: String },
    /// Read the app's page in this session, and with `screenshot` take a picture of it: `Page`.
    InspectPage { session_id: Id, screenshot: bool },
    /// Run `agent` on `prompt` in a private session, with the app's `tools` and those of yours in `host_tools`:
    /// `Finished`. The request's id is the run's.
    RunAgent {
        agent_session_id: Id,
        agent: Option<String>,
        model: Option<String>,
        prompt: String,
        tools: Vec<Arc<ToolInfo>>,
        host_tools: Vec<String>,
    },
    /// Show a private session in this session's side panel, for as long as the request lasts: `Closed` when the
    /// person closes it. It ends with the stream that brought it, as a panel does with its window.
    ShowPanel { session_id: Id, agent_session_id: Id },
    /// List the user's latest chats: `Chats`.
    ListChats,
    /// Give the latest `limit` messages of a chat that precede the message `before`, oldest first: `Messages`.
    ReadChat { session_id: Id, before: Option<String>, limit: u32 },
    /// List the tools of the services that this account has connected: `ConnectorTools`.
    ListConnectorTools { account: String },
    /// Call one of those: `ConnectorResult`.
    CallConnector { account: String, connector: String, name: String, input: Value },
}

/// The kinds of [`Duty`], by which a host application says which it serves.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is the duty of the same name")]
pub enum DutyKind {
    ConfirmAppend,
    ConfirmMode,
    InspectPage,
    RunAgent,
    ShowPanel,
    ListChats,
    ReadChat,
    ListConnectorTools,
    CallConnector,
}

impl DutyKind {
    /// Every kind.
    pub const ALL: &[Self] = &[
        Self::ConfirmAppend,
        Self::ConfirmMode,
        Self::InspectPage,
        Self::RunAgent,
        Self::ShowPanel,
        Self::ListChats,
        Self::ReadChat,
        Self::ListConnectorTools,
        Self::CallConnector,
    ];
}

impl std::fmt::Display for DutyKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

impl Duty {
    /// Which kind it is of.
    pub fn kind(&self) -> DutyKind {
        match self {
            Self::ConfirmAppend { .. } => DutyKind::ConfirmAppend,
            Self::ConfirmMode { .. } => DutyKind::ConfirmMode,
            Self::InspectPage { .. } => DutyKind::InspectPage,
            Self::RunAgent { .. } => DutyKind::RunAgent,
            Self::ShowPanel { .. } => DutyKind::ShowPanel,
            Self::ListChats => DutyKind::ListChats,
            Self::ReadChat { .. } => DutyKind::ReadChat,
            Self::ListConnectorTools { .. } => DutyKind::ListConnectorTools,
            Self::CallConnector { .. } => DutyKind::CallConnector,
        }
    }
}
