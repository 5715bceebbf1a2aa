//! `wakehost:host/transcripts`.

use super::Answer;
use super::wit::transcripts::{Chat, Host, Message};
use crate::call::Call;
use crate::duties::{ChatMessage, ChatSummary};

impl Host for Call {
    async fn chats(&mut self, user: String) -> Answer<Vec<Chat>> {
        let chat = |ChatSummary { session_id, title, updated_at }| Chat { session_id, title, updated_at };
        Ok(Call::chats(self, &user).await?.into_iter().map(chat).collect())
    }

    async fn read(
        &mut self,
        user: String,
        session: String,
        before: Option<String>,
        limit: u32,
    ) -> Answer<Vec<Message>> {
        let message =
            |ChatMessage { id, role, text, source, sent_at }| Message { id, role, text, source, sent_at };
        Ok(self.read_chat(&user, &session, before, limit).await?.into_iter().map(message).collect())
    }

    fn observe(&mut self, user: String, session: String) -> Answer<()> {
        Ok(Call::observe(self, &user, &session)?)
    }

    fn unobserve(&mut self, session: String) {
        Call::unobserve(self, &session);
    }
}
