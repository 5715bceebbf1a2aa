//! `wakehost:host/agents`. The host does not serve it yet, so each function says why not.

use super::Answer;
use super::wit::agents::Host;
use crate::call::Call;

fn refuse<T>(call: &Call) -> Answer<T> {
    Err(call.ungranted("agents", call.rights.grants.agents.is_some()).into())
}

impl Host for Call {
    fn create(&mut self, _: String, _: Option<String>, _: Option<String>) -> Answer<String> {
        refuse(self)
    }

    fn run(&mut self, _: String, _: String, _: Option<String>, _: bool) -> Answer<()> {
        refuse(self)
    }

    fn answer(&mut self, _: String, _: String, _: String, _: Option<String>) -> Answer<()> {
        refuse(self)
    }

    fn approve(&mut self, _: String, _: String, _: bool) -> Answer<()> {
        refuse(self)
    }

    fn sessions(&mut self, _: String) -> Answer<Vec<String>> {
        refuse(self)
    }

    fn listen(&mut self, _: String, _: bool) -> Answer<()> {
        refuse(self)
    }

    fn cancel(&mut self, _: String) -> Answer<()> {
        refuse(self)
    }

    fn remove(&mut self, _: String) -> Answer<()> {
        refuse(self)
    }
}
