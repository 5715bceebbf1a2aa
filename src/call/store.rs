//! A call's use of its app's store. It reads its own writes.

use bytes::Bytes;

use super::Call;
use super::page::{Page, Scan};
use super::reads::Query;
use crate::contract::error::{Code, Error, Result};
use crate::contract::ids::Id;
use crate::contract::limits::within;

/// What an entry counts toward the quota, beside its key and value.
const ENTRY_OVERHEAD: usize = 32;

impl Call {
    pub fn get(&mut self, key: String) -> Result<Option<Bytes>> {
        self.check_key(&key)?;
        if let Some(staged) = self.staged.writes.get(key.as_str()) {
            return Ok(staged.clone());
        }
        let value = self.home.data.get(&key)?;
        if let Some(reads) = &mut self.reads {
            reads.note(Query::Get(key), &value, self.home.limits().body)?;
        }
        Ok(value)
    }

    /// Sets a key, or with no value deletes it.
    pub fn write(&mut self, key: &str, value: Option<Bytes>) -> Result<()> {
        self.check_key(key)?;
        let length = value.as_ref().map(Bytes::len);
        let staged = self.staged.writes.get(key).map(|value| value.as_ref().map(Bytes::len));
        let size = |length: Option<usize>| key.len() + length.unwrap_or(0);
        let bytes = self.size_with(size(length), staged.map(size))?;
        let former = staged.map_or_else(|| self.home.data.length(key), Ok)?;
        self.set_growth(self.staged.growth + weight(key, length) - weight(key, former))?;
        self.staged.writes.insert(key.into(), value);
        self.staged.bytes = bytes;
        Ok(())
    }

    pub fn scan(&mut self, prefix: String, after: Option<String>, limit: u32) -> Result<Vec<(Id, Bytes)>> {
        [&prefix].into_iter().chain(&after).try_for_each(|key| self.check_key(key))?;
        let committed = |scan: &Scan| {
            let page = self.home.data.scan(scan)?;
            if let Some(reads) = &mut self.reads {
                reads.note(Query::Scan(scan.clone()), &page, self.home.limits().body)?;
            }
            Ok(page)
        };
        let page =
            Page::overlaid(&Scan::new(prefix, after, limit), &self.staged.writes, Option::as_ref, committed)?;
        Ok(page.entries)
    }

    /// Measures a poll's writes again: other calls may have changed the values that they replace.
    pub(super) fn remeasure(&mut self) -> Result<()> {
        let mut growth = 0;
        for (key, value) in &self.staged.writes {
            growth += weight(key, value.as_ref().map(Bytes::len)) - weight(key, self.home.data.length(key)?);
        }
        self.set_growth(growth)
    }

    fn set_growth(&mut self, growth: i64) -> Result<()> {
        let (quota, more) = (&self.home.quota.bytes, growth.max(0) - self.staged.growth.max(0));
        if more < 0 {
            quota.adjust(more);
        } else if !quota.take(more.unsigned_abs()) {
            let detail = format!(
                "the store and the dataDir are full: the limit `disk` is {}",
                self.home.limits().disk
            );
            return Err(Error::new(Code::QuotaExceeded, detail));
        }
        self.staged.growth = growth;
        Ok(())
    }

    fn check_key(&self, key: &str) -> Result<()> {
        within("the key", key.len(), "store-key", self.home.limits().store_key)
    }
}

fn weight(key: &str, length: Option<usize>) -> i64 {
    length.map_or(0, |length| (key.len() + length + ENTRY_OVERHEAD) as i64)
}
