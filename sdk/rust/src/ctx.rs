//! Who is calling.

use crate::{Error, Host, Result, exported};

/// The caller of a route or a tool, or the user and session that a notice is about.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Ctx {
    /// Everything that the host offers.
    pub host: Host,
    /// The user. Empty only in a notice that is about no user.
    pub user_id: String,
    /// The chat, which the host has checked that the user owns. A view may belong to none.
    pub session_id: Option<String>,
    /// That chat's scope, or empty.
    pub scope: String,
    /// In a tool call during a turn that this app's wake started, that delivery's id.
    pub delivery: Option<String>,
}

impl Ctx {
    /// The chat's id, or a refusal where the call belongs to no chat.
    pub fn session(&self) -> Result<&str> {
        self.session_id.as_deref().ok_or_else(|| Error::refusal("This view belongs to no chat."))
    }

    /// Makes it a route's caller, as a rule with no allocation. An empty session is none.
    pub(crate) fn replace(&mut self, user_id: &str, session_id: &str, scope: &str) {
        user_id.clone_into(&mut self.user_id);
        scope.clone_into(&mut self.scope);
        match session_id {
            "" => self.session_id = None,
            id => id.clone_into(self.session_id.get_or_insert_default()),
        }
    }

    pub(crate) fn new(caller: exported::Caller) -> Self {
        let exported::Caller { user_id, session_id, scope, delivery } = caller;
        Self { host: Host::default(), user_id, session_id, scope, delivery }
    }
}
