//! `wakehost:host/events`.

use super::{Answer, wit::events};
use crate::call::{Audience, Call, Published};

impl events::Host for Call {
    fn publish(&mut self, to: events::Audience, name: String, data: String) -> Answer<()> {
        let to = match to {
            events::Audience::Everyone => Audience::Everyone,
            events::Audience::User(user) => Audience::User(user.into()),
            events::Audience::Session(session) => Audience::Session(session.into()),
        };
        Ok(Call::publish(self, Published { to, name, data })?)
    }
}
