//! An app's store as its calls see it: the disk, under what is committed and not yet durable.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::Bytes;
use lru::LruCache;
use parking_lot::{Mutex, MutexGuard};

use super::Quota;
use super::page::{Page, Scan};
use crate::contract::error::{Code, Error, Result};
use crate::contract::ids::Id;
use crate::sessions::Ledger;
use crate::store::Commit;

/// The read cache of one app, and the largest value that enters it.
const CACHE_BYTES: usize = 4 * 1024 * 1024;
const CACHED_VALUE: usize = CACHE_BYTES / 16;
/// What an entry of the cache takes, beside its key and value.
const CACHE_OVERHEAD: usize = 128;
const UNSETTLED: u64 = u64::MAX;

pub(crate) struct Data {
    app: Id,
    ledger: Arc<Ledger>,
    quota: Arc<Quota>,
    /// Held while the disk is read, too, so that a value that is being replaced never enters the cache.
    memory: Mutex<Memory>,
    /// The count of failures while no commit is under way, and else [`UNSETTLED`]. It spares most calls the lock.
    at_rest: AtomicU64,
}

struct Memory {
    /// The writes that are on their way to disk. No key is both here and in the cache.
    pending: BTreeMap<Id, (Commit, Option<Bytes>)>,
    /// The app's commits that have not been seen to end, oldest first.
    commits: VecDeque<Underway>,
    failures: u64,
    /// Durable values, and keys known to be absent.
    cache: LruCache<Id, Option<Bytes>>,
    cached_bytes: usize,
}

struct Underway {
    commit: Commit,
    keys: Vec<Id>,
    growth: i64,
}

impl Data {
    pub(super) fn new(app: Id, ledger: Arc<Ledger>, quota: Arc<Quota>) -> Self {
        quota.bytes.adjust(ledger.state().store_usage(&app) as i64);
        let (pending, commits, cache) = (BTreeMap::new(), VecDeque::new(), LruCache::unbounded());
        let memory = Mutex::new(Memory { pending, commits, failures: 0, cache, cached_bytes: 0 });
        Self { app, ledger, quota, memory, at_rest: AtomicU64::new(0) }
    }

    pub fn get(&self, key: &str) -> Result<Option<Bytes>> {
        let mut memory = self.settled();
        if let Some(known) = memory.known(key) {
            return Ok(known.clone());
        }
        let value = self.ledger.store.get(&self.app, key)?;
        memory.remember(key.into(), value.clone());
        Ok(value)
    }

    /// The length of a key's value.
    pub(super) fn length(&self, key: &str) -> Result<Option<usize>> {
        match self.settled().known(key) {
            Some(known) => Ok(known.as_ref().map(Bytes::len)),
            None => self.ledger.store.length(&self.app, key),
        }
    }

    pub(super) fn scan(&self, scan: &Scan) -> Result<Page> {
        let on_disk = |scan: &Scan| {
            let mut page = Page::new(scan);
            self.ledger.store.scan(&self.app, &scan.from, |key, value| {
                key.starts_with(&scan.prefix) && page.add(&key.into(), Some(&Bytes::copy_from_slice(value)))
            })?;
            Ok(page)
        };
        Page::overlaid(scan, &self.settled().pending, |(_, value)| value.as_ref(), on_disk)
    }

    /// How many of the app's commits have failed.
    pub fn failures(&self) -> u64 {
        match self.at_rest.load(Ordering::Acquire) {
            UNSETTLED => self.settled().failures,
            failures => failures,
        }
    }

    /// The app's latest commit, unless it is durable. It fails if more than `failures` have failed.
    pub fn latest_commit(&self, failures: u64) -> Result<Option<Commit>> {
        if self.at_rest.load(Ordering::Acquire) == failures {
            return Ok(None);
        }
        let memory = self.settled();
        if memory.failures != failures {
            return Err(Error::new(
                Code::StorageFailed,
                "an earlier write of this app did not reach the disk",
            ));
        }
        Ok(memory.commits.back().map(|underway| underway.commit.clone()))
    }

    /// Makes a call's writes the store's, for as long as their commit does not fail.
    pub(super) fn apply(&self, commit: &Commit, writes: BTreeMap<Id, Option<Bytes>>, growth: i64) {
        let mut memory = self.memory.lock();
        self.at_rest.store(UNSETTLED, Ordering::Release);
        let keys = writes.keys().cloned().collect();
        for (key, value) in writes {
            memory.forget(&key);
            memory.pending.insert(key, (commit.clone(), value));
        }
        memory.commits.push_back(Underway { commit: commit.clone(), keys, growth });
    }

    /// Waits until what the app has committed so far is durable.
    pub async fn durable(&self) -> Result<()> {
        let latest = self.settled().commits.back().map(|underway| underway.commit.clone());
        let Some(latest) = latest else { return Ok(()) };
        latest.durable().await
    }

    /// Frees the writes that have reached the disk.
    pub fn settle(&self) {
        drop(self.settled());
    }

    /// Frees the cache.
    pub fn clear_cache(&self) {
        let mut memory = self.settled();
        (memory.cache, memory.cached_bytes) = (LruCache::unbounded(), 0);
    }

    fn settled(&self) -> MutexGuard<'_, Memory> {
        let mut memory = self.memory.lock();
        while let Some(succeeded) = memory.commits.front().and_then(|underway| underway.commit.succeeded())
            && let Some(Underway { commit, keys, growth }) = memory.commits.pop_front()
        {
            if !succeeded {
                memory.failures += 1;
                self.quota.bytes.adjust(-growth);
            }
            if memory.commits.is_empty() {
                self.at_rest.store(memory.failures, Ordering::Release);
            }
            for key in keys {
                if memory.pending.get(&key).is_some_and(|(latest, _)| latest.is(&commit))
                    && let Some((_, value)) = memory.pending.remove(&key)
                    && succeeded
                {
                    memory.remember(key, value);
                }
            }
        }
        memory
    }
}

impl Memory {
    fn known(&mut self, key: &str) -> Option<&Option<Bytes>> {
        self.pending.get(key).map(|(_, value)| value).or_else(|| self.cache.get(key))
    }

    fn remember(&mut self, key: Id, value: Option<Bytes>) {
        if value.as_ref().is_some_and(|value| value.len() > CACHED_VALUE) {
            return;
        }
        self.cached_bytes += cached_size(&key, &value);
        self.cache.put(key, value);
        while self.cached_bytes > CACHE_BYTES
            && let Some((key, value)) = self.cache.pop_lru()
        {
            self.cached_bytes -= cached_size(&key, &value);
        }
    }

    fn forget(&mut self, key: &str) {
        if let Some(value) = self.cache.pop(key) {
            self.cached_bytes -= cached_size(key, &value);
        }
    }
}

fn cached_size(key: &str, value: &Option<Bytes>) -> usize {
    CACHE_OVERHEAD + key.len() + value.as_ref().map_or(0, Bytes::len)
}
