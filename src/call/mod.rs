//! One call of a guest: what it may do, and the effects that it has staged (D1). No WebAssembly is here.

mod agents;
mod commit;
mod connectors;
mod counters;
mod data;
mod events;
mod home;
mod log;
mod monitors;
mod page;
mod quota;
mod reads;
mod store;
mod transcripts;
mod wake;

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;

pub(crate) use self::commit::Gate;
pub(crate) use self::counters::Counters;
pub use self::counters::WakeCounts;
pub(crate) use self::events::{Audience, Published};
pub(crate) use self::home::{Home, Rights};
pub(crate) use self::log::Log;
pub use self::log::{Level, LogLine};
pub(crate) use self::quota::{HeldHandle, Quota};
use self::reads::Reads;
pub(crate) use self::wake::{Outcome, WakeRequest};
use crate::contract::error::Result;
use crate::contract::ids::Id;
use crate::contract::limits::within;
use crate::sessions::Arm;

/// What any staged effect counts toward the limit `body`, beside its own bytes.
const EFFECT_OVERHEAD: usize = 64;

/// The export that a call runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Export {
    Load,
    Route,
    Tool,
    Poll,
    Notice,
}

/// Which of a service's two instances a call runs on (S8).
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lane {
    /// Routes, tools and notices, one at a time: nothing else commits while one runs.
    Main,
    /// Polls, which run beside those, and are checked against them when they commit.
    Monitors,
}

/// The running call of one instance. It is used again for each call, and dropping it rolls it back.
pub(crate) struct Call {
    pub home: Arc<Home>,
    pub rights: Arc<Rights>,
    pub export: Export,
    /// The app's failed commits as of the instance's start. After one more, its memory is not to be trusted.
    failures: u64,
    /// What a poll has read. The main lane needs no record.
    reads: Option<Reads>,
    staged: Staged,
}

#[derive(Default)]
struct Staged {
    writes: BTreeMap<Id, Option<Bytes>>,
    /// By how much those change the store's size. Where that is positive, the quota holds it already.
    growth: i64,
    wakes: wake::StagedWakes,
    /// By monitor and session: the arm, and whether it is set or taken away.
    arms: BTreeMap<(Id, Id), (Arm, bool)>,
    events: Vec<Published>,
    agents: agents::StagedAgents,
    /// The sessions that it has begun or ceased to observe.
    observers: BTreeMap<Id, bool>,
    /// The size of all of it. Every effect counts something, so zero means that nothing is staged.
    bytes: usize,
}

impl Call {
    pub fn new(home: Arc<Home>, rights: Arc<Rights>, lane: Lane) -> Self {
        let (failures, reads) = (home.data.failures(), (lane == Lane::Monitors).then(Reads::default));
        Self { home, rights, export: Export::Load, failures, reads, staged: Staged::default() }
    }

    pub fn has_effects(&self) -> bool {
        self.staged.bytes > 0
    }

    /// Whether a commit has failed since the instance started, whose memory may so hold what the store lost.
    pub fn is_stale(&self) -> bool {
        self.failures != self.home.data.failures()
    }

    /// The value of a setting.
    pub fn setting(&self, name: &str) -> Option<String> {
        self.rights.settings.get(name).cloned()
    }

    /// Drops what is staged, and gives back what it holds.
    pub fn roll_back(&mut self) {
        if let Some(reads) = &mut self.reads {
            *reads = Reads::default();
        }
        if self.has_effects() {
            let staged = std::mem::take(&mut self.staged);
            self.home.quota.bytes.adjust(-staged.growth.max(0));
            staged.wakes.release(&self.home.ledger);
        }
    }

    /// The size of what is staged, with an effect of `added` bytes in place of one of `replaced`.
    fn size_with(&self, added: usize, replaced: Option<usize>) -> Result<usize> {
        let bytes =
            self.staged.bytes + added + EFFECT_OVERHEAD - replaced.map_or(0, |size| size + EFFECT_OVERHEAD);
        within("what this call has staged", bytes, "body", self.home.limits().body).map(|()| bytes)
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        self.roll_back();
    }
}
