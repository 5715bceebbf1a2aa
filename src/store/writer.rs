//! Group commit: one thread writes whatever has gathered while it was writing the batch before.

use std::mem;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};

use parking_lot::{Condvar, Mutex, MutexGuard};
use rusqlite::Connection;

use super::{Batch, Commit};
use crate::contract::error::{Error, Result};

#[derive(Default)]
pub(super) struct Queue {
    waiting: Mutex<Waiting>,
    filled: Condvar,
    /// Changes only under the lock of `waiting`.
    halted: AtomicBool,
}

struct Waiting {
    batch: Batch,
    /// The commit of `batch`.
    next: Commit,
    /// The commit that the writer took last.
    taken: Commit,
    closed: bool,
    /// How many changes `batch` holds, and whether the batch before held several.
    changes: usize,
    was_shared: bool,
}

impl Default for Waiting {
    fn default() -> Self {
        Self {
            batch: Batch::default(),
            next: Commit::default(),
            taken: Commit::ended(Ok(())),
            closed: false,
            changes: 0,
            was_shared: false,
        }
    }
}

impl Queue {
    pub fn submit(&self, add: impl FnOnce(&mut Batch)) -> Commit {
        let mut waiting = self.waiting.lock();
        if waiting.closed {
            self.halted.store(true, Ordering::Release);
            return Commit::ended(Err(Error::shut_down()));
        }
        if !self.is_halted() {
            add(&mut waiting.batch);
        }
        if waiting.batch.is_empty() {
            return waiting.taken.clone();
        }
        waiting.changes += 1;
        self.filled.notify_one();
        waiting.next.clone()
    }

    pub fn is_halted(&self) -> bool {
        self.halted.load(Ordering::Acquire)
    }

    pub fn resume(&self) {
        let mut waiting = self.waiting.lock();
        if waiting.taken.succeeded() == Some(false) {
            waiting.taken = Commit::ended(Ok(()));
        }
        self.halted.store(false, Ordering::Release);
    }

    pub fn close(&self) {
        self.waiting.lock().closed = true;
        self.filled.notify_one();
    }

    fn take(&self) -> Option<(Batch, Commit)> {
        let mut waiting = self.waiting.lock();
        self.filled.wait_while(&mut waiting, |waiting| waiting.batch.is_empty() && !waiting.closed);
        if waiting.batch.is_empty() {
            return None;
        }
        if waiting.was_shared {
            // Where waking us has put aside the thread that submits, it has more to add. On a free core this is no wait.
            MutexGuard::unlocked(&mut waiting, thread::yield_now);
        }
        waiting.was_shared = mem::take(&mut waiting.changes) > 1;
        waiting.taken = mem::take(&mut waiting.next);
        Some((mem::take(&mut waiting.batch), waiting.taken.clone()))
    }

    fn halt(&self, failed: &Commit, error: Error) {
        tracing::error!(%error, "a commit failed");
        let mut waiting = self.waiting.lock();
        self.halted.store(true, Ordering::Release);
        waiting.batch = Batch::default();
        failed.end(Err(error.clone()));
        mem::take(&mut waiting.next).end(Err(error));
    }
}

pub(super) fn spawn(connection: Connection, queue: Arc<Queue>) -> Result<JoinHandle<()>> {
    let write = move || {
        while let Some((batch, commit)) = queue.take() {
            match batch.write(&connection) {
                Ok(()) => commit.end(Ok(())),
                Err(cause) => queue.halt(&commit, Error::storage("write to the database", cause)),
            }
        }
    };
    let thread = thread::Builder::new().name("wakehost-store".into()).spawn(write);
    thread.map_err(|cause| Error::storage("start the store's writer", cause))
}
