//! The figures in an app's status. They start from zero with the host.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use serde::Serialize;

/// An app's wakes, by outcome.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct WakeCounts {
    /// Admitted to a session's queue, or joined to one that was.
    pub delivered: u64,
    /// For no session that the app may wake.
    pub missed: u64,
    /// Against the contract.
    pub refused: u64,
    /// Good, and not admitted.
    pub failed: u64,
}

#[derive(Default)]
pub(crate) struct Counter(AtomicU64);

impl Counter {
    pub fn add(&self, count: u64) {
        self.0.fetch_add(count, Relaxed);
    }

    pub fn subtract(&self, count: u64) {
        self.0.fetch_sub(count, Relaxed);
    }

    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }
}

#[derive(Default)]
pub(crate) struct Counters {
    /// The bytes of its instances' memories and tables.
    pub memory: Counter,
    pub calls: Counter,
    pub failed_calls: Counter,
    pub traps: Counter,
    pub delivered: Counter,
    pub missed: Counter,
    pub refused: Counter,
    pub failed: Counter,
    pub dropped_lines: Counter,
}

impl Counters {
    pub fn wakes(&self) -> WakeCounts {
        let [delivered, missed, refused, failed] =
            [&self.delivered, &self.missed, &self.refused, &self.failed].map(Counter::get);
        WakeCounts { delivered, missed, refused, failed }
    }
}
