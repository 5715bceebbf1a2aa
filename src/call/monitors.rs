//! A call's arming and disarming of its app's monitors (M2).

use std::collections::BTreeMap;

use super::Call;
use super::reads::Query;
use crate::contract::error::{Code, Error, Result, quoted};
use crate::contract::ids::Id;
use crate::sessions::Arm;

impl Call {
    pub fn set_armed(&mut self, user: &str, session: &str, monitor: &str, armed: bool) -> Result<()> {
        let monitor = self.rights.monitor(monitor)?;
        let chat = self.home.ledger.state().checked_target(&self.home.app, user, session)?.clone();
        let key = (monitor.clone(), chat.id.clone());
        if !self.staged.arms.contains_key(&key) {
            self.staged.bytes = self.size_with(user.len() + session.len(), None)?;
        }
        let arm =
            Arm { app: self.home.app.clone(), monitor, session: chat.id.clone(), user: chat.user.clone() };
        self.staged.arms.insert(key, (arm, armed));
        Ok(())
    }

    /// A monitor's arms, with this call's own changes.
    pub fn armed(&mut self, monitor: &str) -> Result<Vec<Arm>> {
        let monitor = self.rights.monitor(monitor)?;
        let committed = self.committed_arms(&monitor);
        if let Some(reads) = &mut self.reads {
            reads.note(Query::Armed(monitor.clone()), &committed, self.home.limits().body)?;
        }
        let mut arms: BTreeMap<_, _> = committed.into_iter().map(|arm| (arm.session.clone(), arm)).collect();
        for (arm, armed) in self.staged.arms.values().filter(|(arm, _)| arm.monitor == monitor) {
            match armed {
                true => arms.insert(arm.session.clone(), arm.clone()),
                false => arms.remove(&arm.session),
            };
        }
        Ok(arms.into_values().collect())
    }

    pub(super) fn committed_arms(&self, monitor: &Id) -> Vec<Arm> {
        self.home.ledger.state().arms_of(&self.home.app, monitor).map(|arm| Arm::clone(arm)).collect()
    }
}

impl super::Rights {
    /// The name of a monitor that the manifest declares.
    pub fn monitor(&self, name: &str) -> Result<Id> {
        if self.manifest.monitors.contains_key(name) {
            return Ok(name.into());
        }
        Err(Error::new(Code::UnknownMonitor, format!("the manifest declares no monitor {}", quoted(name))))
    }
}
