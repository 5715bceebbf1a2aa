//! `wakehost:host/transcripts`. The host does not serve it yet, so each function says why not.

use super::Answer;
use super::wit::transcripts::{Chat, Host, Message};
use crate::call::Call;

fn refuse<T>(call: &Call) -> Answer<T> {
    Err(call.ungranted("transcripts", call.rights.grants.transcripts).into())
}

impl Host for Call {
    fn chats(&mut self, _: String) -> Answer<Vec<Chat>> {
        refuse(self)
    }

    fn read(&mut self, _: String, _: String, _: Option<String>, _: u32) -> Answer<Vec<Message>> {
        refuse(self)
    }

    fn observe(&mut self, _: String, _: String) -> Answer<()> {
        refuse(self)
    }

    fn unobserve(&mut self, _: String) {}
}
