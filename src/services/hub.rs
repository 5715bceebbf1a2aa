//! An app's events, on their way to its pages (D3).

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;
use serde::Serialize;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use crate::call::{Audience, Published};
use crate::contract::ids;
use crate::contract::limits::Limits;
use crate::sessions::OpenTab;
use crate::store::Commit;

/// Tells a page to fetch its state again.
pub(super) const RESET: &str = "reset";
/// Tells a page that its files have changed.
pub(super) const RELOAD: &str = "wakehost.reload";
pub(super) const STOPPED: &str = "wakehost.stopped";

/// What an event counts toward the limits, beside its own bytes.
const EVENT_OVERHEAD: usize = 128;
/// How many times an event is handed to a page before the thread is given up.
const STEPS_AT_ONCE: usize = 4096;

/// What an app, or the host, pushes to a page.
///
/// The host's own are `reset` (fetch again), `wakehost.reload` (the app was upgraded), `wakehost.stopped`,
/// and around a change of mode `wakehost.save` and `wakehost.mode`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Event {
    /// Where to resume from, after this one.
    pub id: String,
    /// Its name. It holds no control character.
    pub name: String,
    /// The app's own text.
    pub data: String,
    #[serde(skip)]
    to: Audience,
    #[serde(skip)]
    size: usize,
}

pub(crate) struct Hub {
    /// Begins every id, so that one of an earlier process is known as such.
    epoch: String,
    replay_limit: usize,
    reader_limit: usize,
    inner: Mutex<Inner>,
}

#[derive(Default)]
struct Inner {
    /// Events that wait for their commit, or for an earlier one's.
    gated: VecDeque<(Option<Commit>, std::vec::IntoIter<Published>)>,
    /// The number of the latest event.
    sent: u64,
    kept: Queue,
    /// Each reader is listed under all its audiences, so an event costs only those whom it is for.
    readers: HashMap<Audience, HashMap<u64, Arc<Reader>>>,
    readers_ever: u64,
}

#[derive(Default)]
struct Queue {
    events: VecDeque<Arc<Event>>,
    bytes: usize,
}

impl Queue {
    fn push(&mut self, event: Arc<Event>) {
        self.bytes += event.size;
        self.events.push_back(event);
    }

    fn pop(&mut self) -> Option<Arc<Event>> {
        self.events.pop_front().inspect(|event| self.bytes -= event.size)
    }
}

struct Reader {
    /// None once it has fallen too far behind.
    unread: Mutex<Option<Queue>>,
    bell: Notify,
    /// Its tab's. What is sent after that is not for it, however late it reads.
    ended: CancellationToken,
}

impl Reader {
    /// False means that it has fallen too far behind.
    fn offer(&self, event: &Arc<Event>, limit: usize) -> bool {
        let mut unread = self.unread.lock();
        unread.take_if(|queue| queue.bytes > limit);
        self.bell.notify_one();
        unread.as_mut().map(|queue| queue.push(event.clone())).is_some()
    }
}

impl Hub {
    pub(super) fn new(limits: &Limits) -> Arc<Self> {
        let [replay_limit, event] = [limits.event_replay, limits.event].map(|limit| limit.as_u64() as usize);
        let reader_limit = replay_limit.max(event + EVENT_OVERHEAD).saturating_mul(2);
        Arc::new(Self {
            epoch: ids::random()[..8].to_owned(),
            replay_limit,
            reader_limit,
            inner: Mutex::default(),
        })
    }

    /// Takes a call's events, in the order of the calls. [`Self::release`] sends them once `commit` is durable.
    pub(super) fn stage(&self, commit: Option<&Commit>, events: Vec<Published>) {
        self.inner.lock().gated.push_back((commit.cloned(), events.into_iter()));
    }

    /// Sends one of the host's own events to every page.
    pub(super) fn signal(&self, name: &str) {
        self.send_now(Audience::Everyone, name, "{}".into());
    }

    /// Sends an event that rests on no commit, though behind those that wait for one.
    pub fn send_now(&self, to: Audience, name: &str, data: String) {
        self.stage(None, vec![Published { to, name: name.into(), data }]);
        // If more is left than that, it is a call's, which goes on until all is sent.
        self.release_some();
    }

    /// Drops the events that are kept for replay.
    pub(super) fn forget(&self) {
        self.inner.lock().kept = Queue::default();
    }

    /// Sends the events whose commits have ended. Many events for many pages share the thread, as a guest does.
    pub(super) async fn release(&self) {
        while !self.release_some() {
            tokio::task::yield_now().await;
        }
    }

    /// False means that more can be sent.
    fn release_some(&self) -> bool {
        let (mut inner, mut steps) = (self.inner.lock(), 0);
        while let Some((commit, events)) = inner.gated.front_mut()
            && let Some(succeeded) = commit.as_ref().map_or(Some(true), Commit::succeeded)
        {
            if steps >= STEPS_AT_ONCE {
                return false;
            }
            match events.next().filter(|_| succeeded) {
                Some(event) => steps += self.send(&mut inner, event),
                None => drop(inner.gated.pop_front()),
            }
        }
        true
    }

    /// Returns the steps that it took.
    fn send(&self, inner: &mut Inner, published: Published) -> usize {
        inner.sent += 1;
        let (event, mut steps) = (self.event(inner.sent, published), 1);
        if let Some(readers) = inner.readers.get_mut(&event.to) {
            steps += readers.len();
            readers
                .retain(|_, reader| !reader.ended.is_cancelled() && reader.offer(&event, self.reader_limit));
        }
        inner.kept.push(event);
        while inner.kept.bytes > self.replay_limit {
            inner.kept.pop();
        }
        steps
    }

    fn event(&self, number: u64, published: Published) -> Arc<Event> {
        let (size, Published { to, name, data }) = (published.size() + EVENT_OVERHEAD, published);
        Arc::new(Event { id: self.id(number), name, data, to, size })
    }

    fn id(&self, number: u64) -> String {
        format!("{}-{number}", self.epoch)
    }

    /// The events for a tab, from those that follow the id `after`, or from now on.
    pub fn subscribe(
        self: &Arc<Self>,
        tab: &OpenTab,
        after: Option<&str>,
        closing: CancellationToken,
    ) -> Events {
        let mut audiences =
            vec![Audience::Everyone, Audience::User(tab.user.clone()), Audience::Tab(tab.token.clone())];
        audiences.extend(tab.session.clone().map(Audience::Session));
        let (mut inner, mut unread) = (self.inner.lock(), Queue::default());
        let position = after.map_or_else(|| self.id(inner.sent), str::to_owned);
        let seen = position.strip_prefix(&self.epoch).and_then(|rest| rest.strip_prefix('-')?.parse().ok());
        let missed = seen.and_then(|seen| usize::try_from(inner.sent.checked_sub(seen)?).ok());
        match missed.and_then(|missed| inner.kept.events.len().checked_sub(missed)) {
            Some(first) => {
                let missed = inner.kept.events.range(first..).filter(|event| audiences.contains(&event.to));
                missed.for_each(|event| unread.push(event.clone()));
            }
            None => {
                let reset = Published { to: Audience::Everyone, name: RESET.into(), data: "{}".into() };
                unread.push(self.event(inner.sent, reset));
            }
        }
        // An id that is not ours is not repeated: it is the page's own text.
        let position = seen.map_or_else(|| "0".to_owned(), |seen| self.id(seen));
        let (unread, ended) = (Mutex::new(Some(unread)), tab.ended.clone());
        let reader = Arc::new(Reader { unread, bell: Notify::new(), ended });
        inner.readers_ever += 1;
        let number = inner.readers_ever;
        for audience in &audiences {
            inner.readers.entry(audience.clone()).or_default().insert(number, reader.clone());
        }
        Events { hub: self.clone(), number, audiences, reader, position, ends: [tab.ended.clone(), closing] }
    }
}

/// The events for one page, in order.
pub struct Events {
    hub: Arc<Hub>,
    number: u64,
    audiences: Vec<Audience>,
    reader: Arc<Reader>,
    position: String,
    ends: [CancellationToken; 2],
}

impl Events {
    /// The id to resume from, where no event has been read.
    pub fn position(&self) -> &str {
        &self.position
    }

    /// The next event. None means that the tab has closed or lost its session, that the host has shut down,
    /// or that the page has fallen too far behind. Cancelling it loses nothing.
    pub async fn next(&mut self) -> Option<Arc<Event>> {
        loop {
            if let Some(event) = self.reader.unread.lock().as_mut()?.pop() {
                return Some(event);
            }
            tokio::select! {
                biased;
                () = self.reader.bell.notified() => {}
                () = self.ends[0].cancelled() => return None,
                () = self.ends[1].cancelled() => return None,
            }
        }
    }
}

impl Drop for Events {
    fn drop(&mut self) {
        let readers = &mut self.hub.inner.lock().readers;
        for audience in &self.audiences {
            if let Some(listed) = readers.get_mut(audience) {
                listed.remove(&self.number);
                if listed.is_empty() {
                    readers.remove(audience);
                }
            }
        }
    }
}
