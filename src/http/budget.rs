//! Bounds what one app's pages hold in the server while they are slow to send or to read.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use bytes::Bytes;
use bytesize::ByteSize;

use crate::{Code, Error, Limits, Result};

/// A number of transfers and their bytes, bounded by `waiting-calls` and `waiting-bytes`.
pub(super) struct Budget {
    what: &'static str,
    count: AtomicUsize,
    max_count: usize,
    bytes: AtomicUsize,
    max_bytes: ByteSize,
}

/// One transfer's part of a [`Budget`]. Dropping it gives that back.
pub(super) struct Share {
    budget: Arc<Budget>,
    bytes: usize,
}

impl Budget {
    pub fn new(what: &'static str, limits: &Limits) -> Arc<Self> {
        let (count, bytes) = Default::default();
        Arc::new(Self {
            what,
            count,
            max_count: limits.waiting_calls,
            bytes,
            max_bytes: limits.waiting_bytes,
        })
    }

    pub fn share(self: &Arc<Self>) -> Result<Share> {
        let share = Share { budget: self.clone(), bytes: 0 };
        if self.count.fetch_add(1, Relaxed) >= self.max_count {
            return Err(self.busy("waiting-calls", self.max_count));
        }
        Ok(share)
    }

    /// Charges `body` until its last byte has been written, or its connection is gone.
    pub fn hold(self: &Arc<Self>, body: Bytes) -> Result<Bytes> {
        struct Held {
            body: Bytes,
            _share: Share,
        }
        impl AsRef<[u8]> for Held {
            fn as_ref(&self) -> &[u8] {
                &self.body
            }
        }
        let mut share = self.share()?;
        share.add(body.len())?;
        Ok(Bytes::from_owner(Held { body, _share: share }))
    }

    fn busy(&self, name: &str, limit: impl std::fmt::Display) -> Error {
        Error::new(Code::Busy, format!("this app's {} have reached the limit `{name}`, {limit}", self.what))
    }
}

impl Share {
    /// Adds bytes, unless the budget is spent already. So one body larger than the budget still passes.
    pub fn add(&mut self, bytes: usize) -> Result<()> {
        self.bytes += bytes;
        if self.budget.bytes.fetch_add(bytes, Relaxed) as u64 >= self.budget.max_bytes.as_u64() {
            return Err(self.budget.busy("waiting-bytes", self.budget.max_bytes));
        }
        Ok(())
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.budget.count.fetch_sub(1, Relaxed);
        self.budget.bytes.fetch_sub(self.bytes, Relaxed);
    }
}
