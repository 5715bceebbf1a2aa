//! Which sessions each monitor is armed for, and how its lines become wakes (M2 to M4).

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::index::Index;
use super::state::{Record, State, Stored};
use super::{Chat, Demand, Tx, Wake};
use crate::contract::ids::Id;
use crate::contract::wake::{self, CheckedWake, MESSAGE_UNITS};

/// A monitor, pointed at a session.
#[derive(Clone, PartialEq, Hash, Serialize, Deserialize)]
pub(crate) struct Arm {
    pub app: Id,
    pub monitor: Id,
    pub session: Id,
    pub user: Id,
}

#[derive(Default)]
pub(super) struct Arms {
    /// By app, then monitor and session.
    by_app: Index<(Id, Id), Arc<Arm>>,
    /// By session, then app and monitor.
    by_session: Index<(Id, Id), Arc<Arm>>,
}

impl State {
    /// A monitor's arms, in the order of their sessions' ids.
    pub fn arms_of<'a>(&'a self, app: &str, monitor: &'a Id) -> impl Iterator<Item = &'a Arc<Arm>> {
        self.arms.by_app.under(app, monitor)
    }
}

impl Tx<'_> {
    /// Arms or disarms. A session that has stopped passing W7 since the app asked is not armed.
    pub fn set_armed(&mut self, arm: Arm, armed: bool) {
        let known = self.arms.by_session.get(&arm.session, &(arm.app.clone(), arm.monitor.clone())).cloned();
        match known {
            Some(known) if !armed => self.remove(&known),
            None if armed && self.target(&arm.app, &arm.user, &arm.session).is_some() => drop(self.put(arm)),
            _ => {}
        }
    }

    /// Disarms those of an app's arms that `chosen` picks.
    pub fn disarm_all(&mut self, app: &str, chosen: impl Fn(&Arm) -> bool) {
        self.arms.by_app.list(app).iter().filter(|arm| chosen(arm)).for_each(|arm| self.remove(arm));
    }

    pub(super) fn disarm_session(&mut self, session: &str) {
        self.arms.by_session.list(session).iter().for_each(|arm| self.remove(arm));
    }

    /// Wakes every session that a monitor is armed for. Returns the wakes queued, and the lines dropped.
    pub fn deliver_lines(
        &mut self,
        app: &Id,
        monitor: &Id,
        tools: &[String],
        lines: &[String],
    ) -> (u64, u64) {
        let chats = self.arms_of(app, monitor).filter_map(|arm| self.chat(&arm.session).ok());
        let (mut queued, mut dropped) = (0, 0);
        for chat in chats.cloned().collect::<Vec<_>>() {
            let mut rest = self.extend_waiting_wake(app, monitor, &chat, lines);
            let demand = Demand { from_poll: true, ..Demand::default() };
            while let [first, others @ ..] = rest
                && chat.writable
                && self.check_room(app, &chat.id, demand, self.limits).is_ok()
            {
                let mut message = first.clone();
                rest = fill(&mut message, others);
                let wake = Wake::new(app, &chat, CheckedWake { message, tools: tools.to_vec(), key: None });
                self.queue_wake(Wake { monitor: Some(monitor.to_string()), ..wake }, true);
                queued += 1;
            }
            dropped += rest.len() as u64;
        }
        (queued, dropped)
    }

    /// Adds lines to the monitor's latest waiting wake, and returns those that did not fit.
    fn extend_waiting_wake<'a>(
        &mut self,
        app: &Id,
        monitor: &str,
        chat: &Chat,
        lines: &'a [String],
    ) -> &'a [String] {
        let is_monitors = |wake: &&Arc<Wake>| wake.app == *app && wake.monitor.as_deref() == Some(monitor);
        let Some(waiting) = self.wakes.queues.group(&chat.id).rfind(is_monitors) else { return lines };
        let mut wake = Wake::clone(waiting);
        let rest = fill(&mut wake.message, lines);
        if rest.len() < lines.len() {
            self.put(wake);
        }
        rest
    }
}

/// Appends lines to a message while they fit, and returns the rest.
fn fill<'a>(message: &mut String, mut lines: &'a [String]) -> &'a [String] {
    let mut length = wake::units(message);
    while let [line, rest @ ..] = lines {
        length += 1 + wake::units(line);
        if length > MESSAGE_UNITS {
            break;
        }
        message.extend(["\n", line]);
        lines = rest;
    }
    lines
}

impl Record for Arm {
    fn link(self: Arc<Self>, state: &mut State) -> Option<Arc<Self>> {
        state.arms.by_app.insert(&self.app, (self.monitor.clone(), self.session.clone()), self.clone());
        state.arms.by_session.insert(&self.session, (self.app.clone(), self.monitor.clone()), self.clone())
    }

    fn unlink(&self, state: &mut State) {
        state.arms.by_app.remove(&self.app, &(self.monitor.clone(), self.session.clone()));
        state.arms.by_session.remove(&self.session, &(self.app.clone(), self.monitor.clone()));
    }
}

impl Stored for Arm {
    const KIND: &'static str = "arm";

    fn key(&self) -> String {
        format!("{}\n{}\n{}", self.app, self.monitor, self.session)
    }
}
