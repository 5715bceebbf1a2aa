//! The calls that wait for one app, and the bytes that they hold.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::contract::error::{Code, Error, Result};
use crate::contract::limits::Limits;

#[derive(Default)]
pub(super) struct Backlog {
    calls: AtomicUsize,
    bytes: AtomicUsize,
}

/// A part of one of the two counts, for as long as this lives.
pub(super) struct Share<'a> {
    of: &'a AtomicUsize,
    amount: usize,
}

impl<'a> Share<'a> {
    /// Also returns the count before.
    fn take(of: &'a AtomicUsize, amount: usize) -> (Self, usize) {
        (Self { of, amount }, of.fetch_add(amount, Relaxed))
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        self.of.fetch_sub(self.amount, Relaxed);
    }
}

impl Backlog {
    /// A place in line for a call with a body of `size` bytes.
    pub fn enter(&self, app: &str, size: usize, limits: &Limits) -> Result<[Share<'_>; 2]> {
        let ((place, ahead), (body, held)) = (Share::take(&self.calls, 1), Share::take(&self.bytes, size));
        let limit = if ahead >= limits.waiting_calls {
            format!("`waiting-calls` is {}", limits.waiting_calls)
        } else if held > 0 && (held + size) as u64 > limits.waiting_bytes.as_u64() {
            format!("`waiting-bytes` is {}", limits.waiting_bytes)
        } else {
            return Ok([place, body]);
        };
        Err(Error::new(
            Code::Busy,
            format!("{app} has too much work waiting: the limit {limit}. Try again later"),
        ))
    }

    /// Counts effects that wait for the disk.
    pub fn hold(&self, size: usize) -> Share<'_> {
        Share::take(&self.bytes, size).0
    }

    pub fn is_over(&self, limits: &Limits) -> bool {
        self.bytes.load(Relaxed) as u64 > limits.waiting_bytes.as_u64()
    }
}
