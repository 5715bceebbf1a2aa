//! Each app's queue of things that happened outside it (W14).

use std::sync::Arc;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Tx;
use super::index::Index;
use super::state::{Record, State, Stored};
use crate::contract::ids::Id;
use crate::contract::limits::Limits;

/// A text delta takes in no further one past this many bytes.
const MERGED_LENGTH: usize = 16 * 1024;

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
    /// A streamed notice is in memory alone, and may be merged or dropped.
    #[serde(skip)]
    streamed: bool,
}

impl Notice {
    /// The order in which streamed notices are dropped: oldest first, but last those that a run waits on.
    fn rank(&self) -> (bool, u64) {
        (self.kind.ends_with(".requested"), self.place)
    }
}

#[derive(Default)]
pub(super) struct Notices {
    /// By app, then place.
    queues: Index<u64, Arc<Notice>>,
    /// The streamed ones among them, by app, then rank.
    streamed: Index<(bool, u64), Arc<Notice>>,
    /// By app: the size of their data.
    streamed_bytes: HashMap<Id, usize>,
    bells: HashMap<Id, Box<dyn Fn() + Send>>,
}

impl Notices {
    /// The streamed notice that must go, if the app has too many. One alone may be of any size.
    fn excess(&self, app: &str, limits: &Limits) -> Option<Arc<Notice>> {
        let (count, bytes) = (self.streamed.count(app), *self.streamed_bytes.get(app)? as u64);
        let is_over = count > limits.streamed_notices || (count > 1 && bytes > limits.waiting_bytes.as_u64());
        self.streamed.group(app).next().filter(|_| is_over).cloned()
    }

    /// Takes out the streamed notice in this one's place, which a merge may have made longer.
    fn remove_streamed(&mut self, notice: &Notice) {
        let (app, rank) = (&notice.app, notice.rank());
        if let (Some(known), Some(bytes)) = (self.streamed.get(app, &rank), self.streamed_bytes.get_mut(app))
        {
            *bytes -= known.data.len();
            self.streamed.remove(app, &rank);
        }
    }
}

impl State {
    pub fn notices_waiting(&self, app: &str) -> usize {
        self.notices.queues.count(app)
    }

    pub fn first_notice(&self, app: &str) -> Option<&Arc<Notice>> {
        self.notices.queues.group(app).next()
    }

    /// Sets what rings when the app gets a notice, and at once if it has any. It rings under the ledger's lock.
    pub fn set_notice_bell(&mut self, app: &Id, bell: impl Fn() + Send + 'static) {
        if self.notices_waiting(app) > 0 {
            bell();
        }
        self.notices.bells.insert(app.clone(), Box::new(bell));
    }
}

impl Tx<'_> {
    pub(super) fn send_notice(&mut self, app: &Id, kind: &str, user: &Id, session: &Id, data: String) {
        let (place, user, session) = (self.next_place(), Some(user.clone()), Some(session.clone()));
        self.put(Notice { place, app: app.clone(), kind: kind.into(), user, session, data, streamed: false });
    }

    /// Sends a notice of a run or of an observed chat. A text delta joins one that waits just before it.
    pub(super) fn stream_notice(&mut self, app: &Id, kind: String, user: &Id, session: &Id, mut data: Value) {
        let (user, session, mut place) = (Some(user.clone()), Some(session.clone()), self.next_place());
        // The first in the queue may be with its handler already.
        let last = self.notices.queues.group(app).next_back().filter(|_| self.notices_waiting(app) > 1);
        if let Some(last) =
            last.filter(|last| kind.ends_with(".text.delta") && last.kind == kind && last.session == session)
            && last.data.len() < MERGED_LENGTH
        {
            let earlier: Value = serde_json::from_str(&last.data).expect("it was made here");
            data["text"] =
                [&earlier, &data].map(|data| data["text"].as_str().unwrap_or_default()).concat().into();
            place = last.place;
        }
        self.link(Notice {
            place,
            app: app.clone(),
            kind,
            user,
            session,
            data: data.to_string(),
            streamed: true,
        });
        while let Some(excess) = self.notices.excess(app, self.limits) {
            self.unlink(&excess);
        }
    }

    pub(super) fn drop_streamed_notices(&mut self, app: &str, chosen: impl Fn(&Notice) -> bool) {
        self.notices
            .streamed
            .list(app)
            .iter()
            .filter(|notice| chosen(notice))
            .for_each(|notice| self.unlink(notice));
    }

    /// Takes a notice out of its queue, unless it has gone already.
    pub fn consume_notice(&mut self, notice: &Arc<Notice>) {
        match self.notices.queues.get(&notice.app, &notice.place) {
            Some(_) if notice.streamed => self.unlink(notice),
            Some(_) => self.remove(notice),
            None => {}
        }
    }

    pub(super) fn forget_notices_of(&mut self, app: &str) {
        self.notices.queues.list(app).iter().for_each(|notice| self.consume_notice(notice));
    }
}

impl Record for Notice {
    fn link(self: Arc<Self>, state: &mut State) -> Option<Arc<Self>> {
        state.last_place = state.last_place.max(self.place);
        if let Some(bell) = state.notices.bells.get(&self.app) {
            bell();
        }
        if self.streamed {
            state.notices.remove_streamed(&self);
            state.notices.streamed.insert(&self.app, self.rank(), self.clone());
            *state.notices.streamed_bytes.entry(self.app.clone()).or_default() += self.data.len();
        }
        state.notices.queues.insert(&self.app, self.place, self.clone())
    }

    fn unlink(&self, state: &mut State) {
        state.notices.remove_streamed(self);
        state.notices.queues.remove(&self.app, &self.place);
    }
}

impl Stored for Notice {
    const KIND: &'static str = "notice";

    fn key(&self) -> String {
        format!("{:016x}", self.place)
    }
}
