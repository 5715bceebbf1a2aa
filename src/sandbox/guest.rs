//! Everything that the host keeps for one instance, and the WASI that the instance gets (D4, D5).

use wasmtime::component::ResourceTable;
use wasmtime_wasi::{FsPerms, WasiCtx, WasiCtxView, WasiView};
use wasmtime_wasi_http::{WasiHttpCtx, WasiHttpCtxView, WasiHttpView};

use super::memory::MemoryLimit;
use super::output::Output;
use crate::call::{Call, Level};
use crate::contract::error::{Error, Result};

/// The random bytes that one request may ask for.
const RANDOM_BYTES: u64 = 1024 * 1024;

pub(super) struct Guest {
    pub call: Call,
    pub memory: MemoryLimit,
    pub outputs: [Output; 2],
    wasi: WasiCtx,
    http: WasiHttpCtx,
    table: ResourceTable,
}

impl Guest {
    pub fn new(call: Call) -> Result<Self> {
        let home = &call.home;
        let outputs = [Level::Info, Level::Warn].map(|level| Output::new(home.clone(), level));
        let wasi = WasiCtx::builder()
            .stdout(outputs[0].clone())
            .stderr(outputs[1].clone())
            .allow_tcp(false)
            .allow_udp(false)
            .allow_ip_name_lookup(false)
            .max_random_size(RANDOM_BYTES)
            .preopened_dir(&home.data_dir, "/data", FsPerms::ReadWrite)
            .map_err(|cause| Error::storage("open the app's dataDir", cause))?
            .build();
        let mut table = ResourceTable::new();
        table.set_max_capacity(home.limits().handles.saturating_mul(4).saturating_add(64));
        Ok(Self {
            memory: MemoryLimit::new(home.clone()),
            call,
            outputs,
            wasi,
            http: WasiHttpCtx::new(),
            table,
        })
    }
}

impl WasiView for Guest {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

impl WasiHttpView for Guest {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        WasiHttpCtxView { ctx: &mut self.http, table: &mut self.table, hooks: &mut self.call }
    }
}
