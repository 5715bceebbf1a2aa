//! `wakehost:host/agents`.

use super::Answer;
use super::wit::agents::Host;
use crate::call::Call;
use crate::contract::ids;
use crate::sessions::{self, AgentOp};

impl Host for Call {
    fn create(&mut self, user: String, agent: Option<String>, model: Option<String>) -> Answer<String> {
        Ok(self.create_private(&user, agent, model)?.to_string())
    }

    fn run(&mut self, session: String, prompt: String, model: Option<String>, listen: bool) -> Answer<()> {
        Ok(self.change_private(&session, AgentOp::Run { id: ids::random(), prompt, model, listen })?)
    }

    fn answer(
        &mut self,
        session: String,
        request: String,
        text: String,
        model: Option<String>,
    ) -> Answer<()> {
        Ok(self.change_private(
            &session,
            AgentOp::Answer { request, answer: sessions::Answer::Text { text, model } },
        )?)
    }

    fn approve(&mut self, session: String, request: String, allow: bool) -> Answer<()> {
        Ok(self.change_private(
            &session,
            AgentOp::Answer { request, answer: sessions::Answer::Approval(allow) },
        )?)
    }

    fn sessions(&mut self, user: String) -> Answer<Vec<String>> {
        Ok(self.privates(&user)?.iter().map(ToString::to_string).collect())
    }

    fn listen(&mut self, session: String, on: bool) -> Answer<()> {
        Ok(self.change_private(&session, AgentOp::Listen(on))?)
    }

    fn cancel(&mut self, session: String) -> Answer<()> {
        Ok(self.change_private(&session, AgentOp::Cancel)?)
    }

    fn remove(&mut self, session: String) -> Answer<()> {
        Ok(self.change_private(&session, AgentOp::Remove)?)
    }
}
