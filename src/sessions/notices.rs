//! Each app's queue of things that happened outside it (W14).

use std::sync::Arc;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;

use super::Tx;
use super::index::Index;
use super::state::{Record, State, Stored};
use crate::contract::ids::Id;

/// A notice that its app has yet to handle.
#[derive(Serialize, Deserialize)]
pub(crate) struct Notice {
    place: u64,
    app: Id,
    pub kind: String,
    pub user: Option<Id>,
    pub session: Option<Id>,
    /// A JSON object.
    pub data: String,
}

#[derive(Default)]
pub(super) struct Notices {
    /// By app, then place.
    queues: Index<u64, Arc<Notice>>,
    bells: HashMap<Id, Arc<Notify>>,
}

impl State {
    pub fn notices_waiting(&self, app: &str) -> usize {
        self.notices.queues.count(app)
    }

    pub fn first_notice(&self, app: &str) -> Option<&Arc<Notice>> {
        self.notices.queues.group(app).next()
    }

    /// What rings, from now on, when the app gets a notice. Only the latest bell does.
    pub fn notice_bell(&mut self, app: &Id) -> Arc<Notify> {
        let bell = Arc::new(Notify::new());
        self.notices.bells.insert(app.clone(), bell.clone());
        bell
    }
}

impl Tx<'_> {
    pub(super) fn send_notice(&mut self, app: &Id, kind: &str, user: &Id, session: &Id, data: String) {
        let (place, user, session) = (self.next_place(), Some(user.clone()), Some(session.clone()));
        self.put(Notice { place, app: app.clone(), kind: kind.into(), user, session, data });
    }

    /// Takes a notice out of its queue, unless a failed commit has already.
    pub fn consume_notice(&mut self, notice: &Arc<Notice>) {
        if self.notices.queues.get(&notice.app, &notice.place).is_some() {
            self.remove(notice);
        }
    }

    pub(super) fn forget_notices_of(&mut self, app: &str) {
        self.notices.queues.list(app).iter().for_each(|notice| self.remove(notice));
    }
}

impl Record for Notice {
    fn link(self: Arc<Self>, state: &mut State) -> Option<Arc<Self>> {
        state.last_place = state.last_place.max(self.place);
        if let Some(bell) = state.notices.bells.get(&self.app) {
            bell.notify_one();
        }
        state.notices.queues.insert(&self.app, self.place, self.clone())
    }

    fn unlink(&self, state: &mut State) {
        state.notices.queues.remove(&self.app, &self.place);
    }
}

impl Stored for Notice {
    const KIND: &'static str = "notice";

    fn key(&self) -> String {
        format!("{:016x}", self.place)
    }
}
