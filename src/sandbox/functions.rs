//! Compiled functions, kept in memory for an author's next build. Most of a component stays the same from one
//! build to the next, and an interpreter in it does entirely.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use parking_lot::Mutex;
use wasmtime::{CacheStore, Config};

/// Past this many bytes, all are forgotten.
const KEPT: usize = 256 << 20;

static FUNCTIONS: OnceLock<Arc<Functions>> = OnceLock::new();

#[derive(Debug, Default)]
struct Functions(Mutex<Kept>);

#[derive(Debug, Default)]
struct Kept {
    by_hash: HashMap<Vec<u8>, Vec<u8>>,
    bytes: usize,
}

/// Turns this on for the process. It must come before the first compile, which it makes a little slower.
pub(crate) fn keep_functions() {
    FUNCTIONS.get_or_init(Arc::default);
}

pub(super) fn configure(config: &mut Config) -> wasmtime::Result<()> {
    FUNCTIONS.get().map_or(Ok(()), |kept| config.enable_incremental_compilation(kept.clone()).map(drop))
}

impl CacheStore for Functions {
    fn get(&self, hash: &[u8]) -> Option<Cow<'_, [u8]>> {
        self.0.lock().by_hash.get(hash).cloned().map(Cow::Owned)
    }

    fn insert(&self, hash: &[u8], code: Vec<u8>) -> bool {
        let mut kept = self.0.lock();
        if kept.bytes > KEPT {
            *kept = Kept::default();
        }
        kept.bytes += code.len();
        kept.by_hash.insert(hash.into(), code);
        true
    }
}
