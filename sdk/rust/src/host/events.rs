//! Pushing to pages.

use serde::Serialize;

use super::staged;
use crate::Result;
use crate::imported::events::{self, Audience};

/// Sends JSON to the app's open pages, once the call has committed.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Events;

impl Events {
    /// To the page of one chat.
    #[track_caller]
    pub fn to_session(&self, session_id: &str, name: &str, data: &impl Serialize) -> Result {
        publish(Audience::Session(session_id.into()), name, data)
    }

    /// To every page of one user.
    #[track_caller]
    pub fn to_user(&self, user_id: &str, name: &str, data: &impl Serialize) -> Result {
        publish(Audience::User(user_id.into()), name, data)
    }

    /// To every page of every user.
    #[track_caller]
    pub fn to_everyone(&self, name: &str, data: &impl Serialize) -> Result {
        publish(Audience::Everyone, name, data)
    }
}

#[track_caller]
fn publish(to: Audience, name: &str, data: &impl Serialize) -> Result {
    staged(events::publish(&to, name, &serde_json::to_string(data)?))
}
