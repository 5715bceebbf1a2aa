//! What an app holds of the limits that a call, a page and a poll can each use up at the same time.

use super::Tx;
use crate::contract::error::{Code, Error, Result};

/// Each limit's name, the app's count, and the limit.
pub(crate) struct Holdings([(&'static str, usize, usize); 3]);

impl Tx<'_> {
    pub fn holdings(&self, app: &str) -> Holdings {
        Holdings([
            ("private-sessions", self.count_privates(app), self.limits.private_sessions),
            ("waiting-runs", self.count_waiting_runs(app, self.limits), self.limits.waiting_runs),
            ("observers", self.observed_by(app).count(), self.limits.observers),
        ])
    }

    /// Fails if a count has grown past its limit. One that was past it already, as under a lowered limit, may stay.
    pub fn check_growth(&self, app: &str, before: Holdings) -> Result<()> {
        for ((name, count, limit), (_, earlier, _)) in self.holdings(app).0.into_iter().zip(before.0) {
            if count > limit.max(earlier) {
                let detail =
                    format!("the limit `{name}` of {app} is {limit}, and was reached during this call");
                return Err(Error::new(Code::Busy, detail));
            }
        }
        Ok(())
    }
}
