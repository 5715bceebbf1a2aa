//! What the host application is told.

use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

use super::RunEvent;
use crate::contract::ids::Id;
use crate::contract::wake::Ending;
use crate::duties::Mode;

/// Something that changed in the host. It is sent once it is durable.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[serde(tag = "type", rename_all_fields = "camelCase")]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields are ids, named for what they identify")]
pub enum Change {
    /// The reader fell behind and missed changes: fetch again.
    #[serde(rename = "reset")]
    Reset,
    /// An app was installed, upgraded or uninstalled, its service started, stopped or failed, or its grants,
    /// settings, users or tools changed.
    #[serde(rename = "app.changed")]
    AppChanged { app: Id },
    /// An app's log has new lines. It is not sent again until the log has been read.
    #[serde(rename = "app.logged")]
    AppLogged { app: Id },
    /// A session was registered or updated, or its tabs or activated tools changed.
    #[serde(rename = "session.changed")]
    SessionChanged { session_id: Id },
    /// A session was deleted.
    #[serde(rename = "session.deleted")]
    SessionDeleted { session_id: Id },
    /// A wake was admitted to a session's queue.
    #[serde(rename = "wake.queued")]
    WakeQueued { session_id: Id, app: Id, delivery: Id },
    /// A wake ended.
    #[serde(rename = "wake.ended")]
    WakeEnded { session_id: Id, app: Id, delivery: Id, ending: Ending },
    /// A turn started.
    #[serde(rename = "turn.started")]
    TurnStarted { session_id: Id, turn: Id },
    /// A turn ended.
    #[serde(rename = "turn.ended")]
    TurnEnded { session_id: Id, turn: Id },
    /// A tool was called. Its result is left out, as it may reveal a sealed argument.
    #[serde(rename = "tool.called")]
    ToolCalled { session_id: Id, turn: Option<Id>, name: String, shown_arguments: Value, is_error: bool },
    /// A page is to move to a window of its own, or back inline, which is also how its window closes.
    #[serde(rename = "window.changed")]
    WindowChanged { session_id: Id, app: Id, window_id: Id, mode: Mode },
    /// Something happened in a run of a private session.
    #[serde(rename = "agent.event")]
    Agent { agent_session_id: Id, app: Id, event: Arc<RunEvent> },
    /// A private session was created, or its model, its runs or what it waits for changed.
    #[serde(rename = "agent.changed")]
    AgentSessionChanged { agent_session_id: Id, app: Id },
    /// A private session was removed: its history can go.
    #[serde(rename = "agent.removed")]
    AgentSessionRemoved { agent_session_id: Id, app: Id },
    /// A user signed in or out.
    #[serde(rename = "account.changed")]
    SignInChanged { user_id: Id },
}

impl Change {
    /// Its `type` in JSON, such as `turn.started`.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Reset => "reset",
            Self::AppChanged { .. } => "app.changed",
            Self::AppLogged { .. } => "app.logged",
            Self::SessionChanged { .. } => "session.changed",
            Self::SessionDeleted { .. } => "session.deleted",
            Self::WakeQueued { .. } => "wake.queued",
            Self::WakeEnded { .. } => "wake.ended",
            Self::TurnStarted { .. } => "turn.started",
            Self::TurnEnded { .. } => "turn.ended",
            Self::ToolCalled { .. } => "tool.called",
            Self::WindowChanged { .. } => "window.changed",
            Self::Agent { .. } => "agent.event",
            Self::AgentSessionChanged { .. } => "agent.changed",
            Self::AgentSessionRemoved { .. } => "agent.removed",
            Self::SignInChanged { .. } => "account.changed",
        }
    }
}
