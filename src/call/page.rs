//! One page of a scan, and how changes that are not on disk yet are laid over it.

use std::collections::BTreeMap;
use std::ops::Bound;

use bytes::Bytes;

use crate::contract::error::Result;
use crate::contract::ids::Id;

/// The most that one page holds, beyond its first entry. A guest's larger `limit` costs it more pages.
const ENTRIES: usize = 1024;
const BYTES: usize = 1024 * 1024;

/// The entries under `prefix`, from the key `from` on.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Scan {
    pub prefix: String,
    pub from: String,
    limit: usize,
}

impl Scan {
    pub fn new(prefix: String, after: Option<String>, limit: u32) -> Self {
        let from = after.map(|after| successor(&after)).filter(|from| *from > prefix);
        Self { from: from.unwrap_or_else(|| prefix.clone()), prefix, limit: ENTRIES.min(limit as usize) }
    }
}

/// The first key that follows `key`.
fn successor(key: &str) -> String {
    format!("{key}\0")
}

#[derive(Hash)]
pub(super) struct Page {
    pub entries: Vec<(Id, Bytes)>,
    bytes: usize,
    limit: usize,
}

impl Page {
    pub fn new(scan: &Scan) -> Self {
        Self { entries: Vec::new(), bytes: 0, limit: scan.limit }
    }

    /// A page that is not full is the last.
    pub fn is_full(&self) -> bool {
        self.entries.len() >= self.limit || self.bytes >= BYTES
    }

    /// Adds an entry, unless it is deleted, and tells whether there is room for another.
    pub fn add(&mut self, key: &Id, value: Option<&Bytes>) -> bool {
        if let Some(value) = value {
            self.bytes += key.len() + value.len();
            self.entries.push((key.clone(), value.clone()));
        }
        !self.is_full()
    }

    /// The page of `scan`, with `changes` laid over the pages that `below` gives.
    pub fn overlaid<C>(
        scan: &Scan,
        changes: &BTreeMap<Id, C>,
        value_of: impl Fn(&C) -> Option<&Bytes>,
        mut below: impl FnMut(&Scan) -> Result<Self>,
    ) -> Result<Self> {
        let mut page = Self::new(scan);
        let changes = changes.range::<str, _>((Bound::Included(scan.from.as_str()), Bound::Unbounded));
        let mut changes = changes.take_while(|(key, _)| key.starts_with(&scan.prefix)).peekable();
        if page.is_full() {
            return Ok(page);
        }
        if changes.peek().is_none() {
            return below(scan);
        }
        let mut next = scan.clone();
        loop {
            let lower = below(&next)?;
            for (key, value) in &lower.entries {
                while let Some((added, change)) = changes.next_if(|(changed, _)| *changed < key) {
                    if !page.add(added, value_of(change)) {
                        return Ok(page);
                    }
                }
                let change = changes.next_if(|(changed, _)| *changed == key);
                if !page.add(key, change.map_or(Some(value), |(_, change)| value_of(change))) {
                    return Ok(page);
                }
            }
            let Some((last, _)) = lower.entries.last().filter(|_| lower.is_full()) else {
                changes.all(|(added, change)| page.add(added, value_of(change)));
                return Ok(page);
            };
            // Deleted entries hid this page, and may hide many more.
            next = Scan { from: successor(last), limit: ENTRIES.min(next.limit * 2), prefix: next.prefix };
        }
    }
}
