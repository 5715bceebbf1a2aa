//! A call's reading of its users' chats (R1, R2). The host application has them, so each read asks it.

use std::cmp::Reverse;
use std::sync::Arc;

use super::Call;
use crate::contract::error::{Code, Error, Result};
use crate::duties::{Ask, ChatMessage, ChatSummary, Duty, Reply};
use crate::sessions::Chat;

/// The chats of one list, and the messages of one read.
const CHATS: usize = 50;
const MESSAGES: u32 = 1000;

impl Call {
    pub async fn chats(&mut self, user: &str) -> Result<Vec<ChatSummary>> {
        self.check_transcripts()?;
        let (app, ledger) = (&self.home.app, &self.home.ledger);
        ledger.state().check_user(app, user)?;
        let Reply::Chats { mut chats } =
            ledger.duties.ask(Ask::new(app, &user.into(), Duty::ListChats)).await?
        else {
            unreachable!("no other reply answers it");
        };
        self.check_transcripts()?;
        chats.retain(|chat| ledger.state().target(app, user, &chat.session_id).is_some());
        chats.sort_by_key(|chat| Reverse(chat.updated_at));
        chats.truncate(CHATS);
        Ok(chats)
    }

    pub async fn read_chat(
        &mut self,
        user: &str,
        session: &str,
        before: Option<String>,
        limit: u32,
    ) -> Result<Vec<ChatMessage>> {
        let (chat, limit) = (self.readable(user, session)?, limit.min(MESSAGES));
        before.as_deref().map(|id| crate::contract::ids::chosen("message id", id)).transpose()?;
        let ask = Ask::new(
            &self.home.app,
            &chat.user,
            Duty::ReadChat { session_id: chat.id.clone(), before, limit },
        );
        let Reply::Messages { mut messages } = self.home.ledger.duties.ask(ask).await? else {
            unreachable!("no other reply answers it");
        };
        self.readable(user, session)?;
        Ok(messages.split_off(messages.len().saturating_sub(limit as usize)))
    }

    pub fn observe(&mut self, user: &str, session: &str) -> Result<()> {
        let (chat, bytes) = (self.readable(user, session)?, self.size_with(session.len(), None)?);
        let (staged, limit) = (&mut self.staged.observers, self.home.limits().observers);
        let state = self.home.ledger.state();
        let kept = state.observed_by(&self.home.app).filter(|session| !staged.contains_key(*session));
        let added = staged.iter().filter(|(_, on)| **on).map(|(session, _)| session);
        if kept.chain(added).filter(|other| **other != chat.id).count() >= limit {
            return Err(Error::new(
                Code::Busy,
                format!("the limit `observers` is {limit}: unobserve a chat first"),
            ));
        }
        staged.insert(chat.id.clone(), true);
        self.staged.bytes = bytes;
        Ok(())
    }

    pub fn unobserve(&mut self, session: &str) {
        let observed =
            self.home.ledger.state().observed_by(&self.home.app).find(|id| ***id == *session).cloned();
        self.staged.observers.remove(session);
        if let Some(session) = observed {
            // There are only a few, so this cannot fail for its size.
            self.staged.bytes += super::EFFECT_OVERHEAD;
            self.staged.observers.insert(session, false);
        }
    }

    fn readable(&self, user: &str, session: &str) -> Result<Arc<Chat>> {
        self.check_transcripts()?;
        self.home.ledger.state().checked_target(&self.home.app, user, session).cloned()
    }

    /// Unlike other grants, this one ends at once, also for a call that is running.
    fn check_transcripts(&self) -> Result<()> {
        let stands = self
            .home
            .ledger
            .state()
            .install(&self.home.app)
            .is_some_and(|install| install.grants.transcripts);
        (self.rights.grants.transcripts && stands)
            .then_some(())
            .ok_or_else(|| Error::not_granted("transcripts"))
    }
}
