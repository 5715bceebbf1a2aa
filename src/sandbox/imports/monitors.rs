//! `wakehost:host/monitors`.

use super::Answer;
use super::wit::monitors::{Host, Target};
use crate::call::Call;
use crate::sessions::Arm;

impl Host for Call {
    fn arm(&mut self, target: Target) -> Answer<()> {
        Ok(self.set_armed(&target.user_id, &target.session_id, &target.monitor, true)?)
    }

    fn disarm(&mut self, target: Target) -> Answer<()> {
        Ok(self.set_armed(&target.user_id, &target.session_id, &target.monitor, false)?)
    }

    fn armed(&mut self, monitor: String) -> Answer<Vec<Target>> {
        let target = |arm: Arm| Target {
            user_id: arm.user.to_string(),
            session_id: arm.session.to_string(),
            monitor: monitor.clone(),
        };
        Ok(Call::armed(self, &monitor)?.into_iter().map(target).collect())
    }
}
