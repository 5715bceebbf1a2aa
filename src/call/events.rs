//! The events that a call publishes to its app's pages (D3).

use super::Call;
use crate::contract::error::{Code, Error, Result, quoted};
use crate::contract::ids::Id;
use crate::contract::limits::within;

const NAME_LENGTH: usize = 128;

/// The pages that an event is for.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Audience {
    Everyone,
    User(Id),
    Session(Id),
    /// The page with this token. Only the host sends to one.
    Tab(Id),
}

pub(crate) struct Published {
    pub to: Audience,
    pub name: String,
    pub data: String,
}

impl Published {
    pub fn size(&self) -> usize {
        let audience = match &self.to {
            Audience::Everyone => 0,
            Audience::User(id) | Audience::Session(id) | Audience::Tab(id) => id.len(),
        };
        audience + self.name.len() + self.data.len()
    }
}

impl Call {
    pub fn publish(&mut self, event: Published) -> Result<()> {
        let name = &event.name;
        let refused =
            |why: &str| Err(Error::new(Code::BadEvent, format!("the event name {} {why}", quoted(name))));
        if !(1..=NAME_LENGTH).contains(&name.len()) || name.contains(char::is_control) {
            return refused(&format!("must be 1 to {NAME_LENGTH} bytes, with no control character"));
        }
        if name == "reset" || name.starts_with("wakehost.") {
            return refused("is the host's own");
        }
        within("the event", event.data.len(), "event", self.home.limits().event)?;
        self.staged.bytes = self.size_with(event.size(), None)?;
        self.staged.events.push(event);
        Ok(())
    }
}
