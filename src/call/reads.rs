//! What a poll has read, so that its commit can tell whether any of it has changed (D1).

use std::hash::{BuildHasher, Hash, RandomState};

use foldhash::HashMap;

use super::page::Scan;
use super::{Call, EFFECT_OVERHEAD};
use crate::contract::error::Result;
use crate::contract::ids::Id;
use crate::contract::limits::within;

#[derive(PartialEq, Eq, Hash)]
pub(super) enum Query {
    Get(String),
    Scan(Scan),
    Armed(Id),
}

#[derive(Default)]
pub(super) struct Reads {
    /// A keyed hash of each answer. None where the same query has had two answers.
    answers: HashMap<Query, Option<u64>>,
    hasher: RandomState,
    bytes: usize,
}

impl Reads {
    pub fn note(&mut self, query: Query, answer: &impl Hash, limit: bytesize::ByteSize) -> Result<()> {
        let hash = Some(self.hasher.hash_one(answer));
        if let Some(noted) = self.answers.get_mut(&query) {
            *noted = noted.filter(|_| *noted == hash);
            return Ok(());
        }
        let size = match &query {
            Query::Get(key) => key.len(),
            Query::Scan(scan) => scan.prefix.len() + scan.from.len(),
            Query::Armed(monitor) => monitor.len(),
        };
        within("the list of what this poll has read", self.bytes + size + EFFECT_OVERHEAD, "body", limit)?;
        self.bytes += size + EFFECT_OVERHEAD;
        self.answers.insert(query, hash);
        Ok(())
    }
}

impl Call {
    /// Whether everything that a poll has read would read the same now. The caller holds the main lane.
    pub async fn reads_hold(&self) -> Result<bool> {
        let Some(Reads { answers, hasher, .. }) = &self.reads else { return Ok(true) };
        for (query, noted) in answers {
            let hash = match query {
                Query::Get(key) => hasher.hash_one(self.home.data.get(key)?),
                Query::Scan(scan) => hasher.hash_one(self.home.data.scan(scan)?),
                Query::Armed(monitor) => hasher.hash_one(self.committed_arms(monitor)),
            };
            if *noted != Some(hash) {
                return Ok(false);
            }
            tokio::task::coop::consume_budget().await;
        }
        Ok(true)
    }
}
