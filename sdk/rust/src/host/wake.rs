//! Starting a turn in a chat.

use super::{Outcome, STAGED, staged};
use crate::imported::wake::{self, WakeRequest};
use crate::{Ctx, Host, Result};

/// A message for a chat's agent. Send it with [`Host::wake`].
#[derive(Debug, Clone)]
#[must_use]
pub struct Wake(WakeRequest);

impl Wake {
    /// For the caller's chat. Where the call belongs to none, it is missed.
    pub fn new(ctx: &Ctx, message: impl Into<String>) -> Self {
        Self::to(&ctx.user_id, ctx.session_id.as_deref(), message)
    }

    /// For any chat of one of the app's users.
    pub fn to(user_id: &str, session_id: Option<&str>, message: impl Into<String>) -> Self {
        Self(WakeRequest {
            user_id: user_id.into(),
            session_id: session_id.map(Into::into),
            message: message.into(),
            tools: Vec::new(),
            key: None,
        })
    }

    /// Adds a tool of this app with which the agent should answer.
    pub fn tool(mut self, name: impl Into<String>) -> Self {
        self.0.tools.push(name.into());
        self
    }

    /// Makes this the same delivery as a waiting wake that has this key.
    pub fn key(mut self, key: impl Into<String>) -> Self {
        self.0.key = Some(key.into());
        self
    }
}

impl Host {
    /// Queues a turn, which starts once this call has committed. Only routes and monitors may wake.
    #[must_use = "a wake can be missed, refused or failed, and then nobody answers"]
    pub fn wake(&self, wake: Wake) -> Outcome {
        let outcome = wake::wake(&wake.0);
        if matches!(outcome, Outcome::Delivered(_)) {
            STAGED.set(true);
        }
        outcome
    }

    /// Takes back a delivery, unless its turn has started.
    #[track_caller]
    pub fn withdraw(&self, delivery: &str) -> Result {
        staged(wake::withdraw(delivery))
    }
}

impl Outcome {
    /// `delivered`, `missed`, `refused` or `failed`, as in its JSON.
    pub fn status(&self) -> &'static str {
        match self {
            Self::Delivered(_) => "delivered",
            Self::Missed => "missed",
            Self::Refused(_) => "refused",
            Self::Failed(_) => "failed",
        }
    }

    /// The delivery's id, if the wake was delivered.
    pub fn delivery(&self) -> Option<&str> {
        match self {
            Self::Delivered(delivery) => Some(&delivery.id),
            _ => None,
        }
    }
}
