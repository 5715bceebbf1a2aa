//! What an app holds of the limits that its store, its dataDir and both its instances share (D4).

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::contract::limits::Limits;

pub(crate) struct Quota {
    /// The limit `disk`.
    pub bytes: Allowance,
    /// The limit `files`.
    pub files: Allowance,
    /// The limit `handles`.
    handles: Allowance,
}

impl Quota {
    pub(super) fn new(limits: &Limits) -> Self {
        let [bytes, files, handles] = [limits.disk.as_u64(), limits.files, limits.handles as u64]
            .map(|limit| Allowance { limit, used: AtomicU64::new(0) });
        Self { bytes, files, handles }
    }

    /// The right to one of the system's descriptors, unless the app holds all that it may.
    pub fn hold_handle(self: &Arc<Self>) -> Option<HeldHandle> {
        self.handles.take(1).then(|| HeldHandle(self.clone()))
    }
}

/// An open file, folder or HTTP exchange. Dropping it gives it back.
pub(crate) struct HeldHandle(Arc<Quota>);

impl Drop for HeldHandle {
    fn drop(&mut self) {
        self.0.handles.adjust(-1);
    }
}

pub(crate) struct Allowance {
    limit: u64,
    used: AtomicU64,
}

impl Allowance {
    pub fn used(&self) -> u64 {
        self.used.load(Relaxed)
    }

    /// Takes `amount`, unless that would pass the limit. Taking nothing works even past it.
    #[must_use]
    pub fn take(&self, amount: u64) -> bool {
        let more = |used: u64| used.checked_add(amount).filter(|sum| *sum <= self.limit);
        amount == 0 || self.used.fetch_update(Relaxed, Relaxed, more).is_ok()
    }

    /// Gives back, or counts what is there already, whatever the limit.
    pub fn adjust(&self, amount: i64) {
        self.used.update(Relaxed, Relaxed, |used| used.saturating_add_signed(amount));
    }
}
