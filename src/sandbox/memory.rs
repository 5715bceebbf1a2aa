//! The limit `memory`, over all of an instance's memories and tables.

use std::sync::Arc;

use wasmtime::ResourceLimiter;

use crate::call::Home;

/// Each core instance, table and memory costs the host something that no size shows: a memory, for one,
/// reserves 4 GiB of address space. A Python guest, the largest that we know, has about 40 instances.
const CORE_INSTANCES: usize = 128;
const TABLES: usize = 128;
const MEMORIES: usize = 8;

pub(super) struct MemoryLimit {
    home: Arc<Home>,
    used: u64,
}

impl MemoryLimit {
    pub fn new(home: Arc<Home>) -> Self {
        Self { home, used: 0 }
    }

    fn grow(&mut self, current: usize, desired: usize, maximum: Option<usize>, unit: usize) -> bool {
        let more = (desired.saturating_sub(current) as u64).saturating_mul(unit as u64);
        let allowed = maximum.is_none_or(|maximum| desired <= maximum)
            && self.used.saturating_add(more) <= self.home.limits().memory.as_u64();
        if allowed {
            self.used += more;
            self.home.counters.memory.add(more);
        }
        allowed
    }
}

impl ResourceLimiter for MemoryLimit {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        Ok(self.grow(current, desired, maximum, 1))
    }

    fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        Ok(self.grow(current, desired, maximum, size_of::<usize>()))
    }

    fn instances(&self) -> usize {
        CORE_INSTANCES
    }

    fn tables(&self) -> usize {
        TABLES
    }

    fn memories(&self) -> usize {
        MEMORIES
    }
}

impl Drop for MemoryLimit {
    fn drop(&mut self) {
        self.home.counters.memory.subtract(self.used);
    }
}
