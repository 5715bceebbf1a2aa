//! Everything that the host keeps for one instance, and the WASI that the instance gets (D4, D5).

use std::sync::Arc;

use wasmtime::component::ResourceTable;
use wasmtime_wasi::filesystem::WasiFilesystemCtxView;
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};
use wasmtime_wasi_http::{WasiHttpCtx, WasiHttpCtxView, WasiHttpView};

use super::data_dir::{DataDir, Files, FilesView};
use super::memory::MemoryLimit;
use super::output::Output;
use crate::call::{Call, Level};

/// The random bytes that one request may ask for.
const RANDOM_BYTES: u64 = 1024 * 1024;
/// The headers of one HTTP request or response.
const HEADER_BYTES: usize = 48 * 1024;

pub(super) struct Guest {
    pub call: Call,
    pub memory: MemoryLimit,
    pub outputs: [Output; 2],
    wasi: WasiCtx,
    http: WasiHttpCtx,
    table: ResourceTable,
    files: Files,
}

impl Guest {
    pub fn new(call: Call, data_dir: &Arc<DataDir>) -> Self {
        let home = &call.home;
        let outputs = [Level::Info, Level::Warn].map(|level| Output::new(home.clone(), level));
        let wasi = WasiCtx::builder()
            .stdout(outputs[0].clone())
            .stderr(outputs[1].clone())
            .allow_tcp(false)
            .allow_udp(false)
            .allow_ip_name_lookup(false)
            .max_random_size(RANDOM_BYTES)
            .build();
        let (mut table, mut http) = (ResourceTable::new(), WasiHttpCtx::new());
        http.set_field_size_limit(HEADER_BYTES);
        // A file has two streams, and each of those a pollable. A guest that holds more than that traps.
        table.set_max_capacity(home.limits().handles.saturating_mul(5).saturating_add(64));
        let (memory, files) = (MemoryLimit::new(home.clone()), Files::new(data_dir.clone()));
        Self { call, memory, outputs, wasi, http, table, files }
    }

    pub fn files(&mut self) -> FilesView<'_> {
        let wasi = WasiFilesystemCtxView { ctx: self.wasi.filesystem(), table: &mut self.table };
        FilesView { open: &mut self.files, wasi }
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
