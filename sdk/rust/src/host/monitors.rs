//! Pointing monitors at chats.

use super::{Target, staged};
use crate::imported::monitors;
use crate::{Ctx, Result};

/// Chooses the chats that a monitor's lines wake.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Monitors;

impl Monitors {
    /// Lets the monitor's lines wake the target's chat.
    #[track_caller]
    pub fn arm(&self, target: &Target) -> Result {
        staged(monitors::arm(target))
    }

    /// Undoes [`arm`](Self::arm).
    #[track_caller]
    pub fn disarm(&self, target: &Target) -> Result {
        staged(monitors::disarm(target))
    }

    /// The chats that a monitor is armed for.
    #[track_caller]
    pub fn armed(&self, monitor: &str) -> Result<Vec<Target>> {
        Ok(monitors::armed(monitor)?)
    }
}

impl Ctx {
    /// A monitor and the caller's chat, or a refusal where the call belongs to no chat.
    pub fn target(&self, monitor: &str) -> Result<Target> {
        Ok(Target {
            user_id: self.user_id.clone(),
            session_id: self.session()?.into(),
            monitor: monitor.into(),
        })
    }
}
