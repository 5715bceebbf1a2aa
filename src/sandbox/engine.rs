//! The engine and the linker, which every host of the process shares.

use std::sync::LazyLock;

use wasmtime::component::{HasSelf, Linker};
use wasmtime::{Config, Engine, WasmBacktraceDetails};

use super::bindings::PackedMiniApp;
use super::clock::Ticker;
use super::guest::Guest;
use super::{data_dir, outbound};
use crate::contract::error::{Code, Error, Result};

/// The default lets JavaScript recurse for under 800 frames.
const GUEST_STACK: usize = 2 * 1024 * 1024;
/// Our imports run on top of the guest's stack.
const HOST_STACK: usize = 1024 * 1024;

pub(super) struct Runtime {
    pub engine: Engine,
    pub linker: Linker<Guest>,
    pub ticker: Ticker,
}

pub(super) fn runtime() -> Result<&'static Runtime> {
    static RUNTIME: LazyLock<wasmtime::Result<Runtime>> = LazyLock::new(start);
    RUNTIME
        .as_ref()
        .map_err(|cause| Error::new(Code::Unavailable, format!("cannot start wasmtime: {cause:#}")))
}

fn start() -> wasmtime::Result<Runtime> {
    let mut config = Config::new();
    config
        .epoch_interruption(true)
        .concurrency_support(false)
        .max_wasm_stack(GUEST_STACK)
        .async_stack_size(GUEST_STACK + HOST_STACK)
        .wasm_backtrace_details(WasmBacktraceDetails::Enable)
        // Registering it with the system's unwinder slows every start, and wasmtime needs none of it.
        .native_unwind_info(cfg!(windows));
    if address_space_is_capped() {
        // By default each memory reserves 4 GiB, which spares the guest its bounds checks.
        config.memory_reservation(0).memory_reservation_for_growth(64 << 20).memory_guard_size(64 << 10);
    }
    #[cfg(feature = "cli")]
    super::functions::configure(&mut config)?;
    let engine = Engine::new(&config)?;
    let mut linker = Linker::new(&engine);
    wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
    wasmtime_wasi_http::p2::add_only_http_to_linker_async(&mut linker)?;
    linker.allow_shadowing(true);
    data_dir::link(&mut linker, Guest::files)?;
    outbound::link(&mut linker)?;
    PackedMiniApp::add_to_linker::<_, HasSelf<_>>(&mut linker, |guest: &mut Guest| &mut guest.call)?;
    Ok(Runtime { ticker: Ticker::start(engine.clone())?, engine, linker })
}

#[cfg(unix)]
fn address_space_is_capped() -> bool {
    rlimit::Resource::AS.get_soft().is_ok_and(|limit| limit != rlimit::INFINITY)
}

#[cfg(not(unix))]
fn address_space_is_capped() -> bool {
    false
}
