//! The interfaces that need a grant. Without it, each function fails with the code `not_granted`.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Chat, ConnectorTool, Message, staged};
use crate::Result;
use crate::imported::{agents, connectors, transcripts};

/// The app's private agent sessions. A run starts when the call commits, and reports in `agent.*` notices.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Agents;

impl Agents {
    /// Returns a new session's id. Its agent is fixed for its life; `None` is the host's default.
    #[track_caller]
    pub fn create(&self, user_id: &str, agent: Option<&str>, model: Option<&str>) -> Result<String> {
        staged(agents::create(user_id, agent, model))
    }

    /// Starts a run. With `listen` each of its events is a notice, and otherwise only `agent.turn.finished`.
    #[track_caller]
    pub fn run(&self, session_id: &str, prompt: &str, model: Option<&str>, listen: bool) -> Result {
        staged(agents::run(session_id, prompt, model, listen))
    }

    /// Answers an `agent.question.requested` notice.
    #[track_caller]
    pub fn answer(&self, session_id: &str, request_id: &str, text: &str, model: Option<&str>) -> Result {
        staged(agents::answer(session_id, request_id, text, model))
    }

    /// Answers an `agent.permission.requested` notice, for that one use.
    #[track_caller]
    pub fn approve(&self, session_id: &str, request_id: &str, allow: bool) -> Result {
        staged(agents::approve(session_id, request_id, allow))
    }

    /// The ids of the sessions that the app has created for a user.
    #[track_caller]
    pub fn sessions(&self, user_id: &str) -> Result<Vec<String>> {
        Ok(agents::sessions(user_id)?)
    }

    /// Listens, or stops listening, to every run of a session, those that a page starts too.
    #[track_caller]
    pub fn listen(&self, session_id: &str, on: bool) -> Result {
        staged(agents::listen(session_id, on))
    }

    /// Cancels a session's run.
    #[track_caller]
    pub fn cancel(&self, session_id: &str) -> Result {
        staged(agents::cancel(session_id))
    }

    /// Deletes a session.
    #[track_caller]
    pub fn remove(&self, session_id: &str) -> Result {
        staged(agents::remove(session_id))
    }
}

/// Reads the chats of the app's users.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Transcripts;

impl Transcripts {
    /// A user's latest chats, newest first.
    #[track_caller]
    pub fn chats(&self, user_id: &str) -> Result<Vec<Chat>> {
        Ok(transcripts::chats(user_id)?)
    }

    /// The latest messages that precede the message `before`, oldest first.
    #[track_caller]
    pub fn read(
        &self,
        user_id: &str,
        session_id: &str,
        before: Option<&str>,
        limit: u32,
    ) -> Result<Vec<Message>> {
        Ok(transcripts::read(user_id, session_id, before, limit)?)
    }

    /// Turns a chat's events into `chat.*` notices.
    #[track_caller]
    pub fn observe(&self, user_id: &str, session_id: &str) -> Result {
        staged(transcripts::observe(user_id, session_id))
    }

    /// Undoes [`observe`](Self::observe).
    pub fn unobserve(&self, session_id: &str) {
        transcripts::unobserve(session_id);
        super::STAGED.set(true);
    }
}

/// Tools of the services that a user's signed-in account has connected.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Connectors;

impl Connectors {
    /// A user's tools.
    #[track_caller]
    pub fn tools(&self, user_id: &str) -> Result<Vec<ConnectorTool>> {
        Ok(connectors::tools(user_id)?)
    }

    /// Calls a tool by its `reference`. That takes effect at once: no rollback undoes it.
    #[track_caller]
    pub fn call<T: DeserializeOwned>(&self, reference: &str, arguments: &impl Serialize) -> Result<T> {
        Ok(serde_json::from_str(&connectors::call(reference, &serde_json::to_string(arguments)?)?)?)
    }
}
