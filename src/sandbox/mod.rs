//! The only wasmtime: the engine, the compile cache, an instance's limits, and the host's side of the WIT.

mod arguments;
mod cache;
mod clock;
mod data_dir;
mod engine;
mod exports;
#[cfg(feature = "cli")]
mod functions;
mod guest;
mod imports;
mod instance;
mod memory;
mod outbound;
mod output;
mod program;

pub(crate) use self::arguments::{Caller, Notice, Request};
pub(crate) use self::bindings::exports::wakehost::host::backend::ToolResult;
pub(crate) use self::bindings::exports::wakehost::host::packed::{MediaType, Response};
pub(crate) use self::cache::Cache;
pub(crate) use self::data_dir::DataDir;
#[cfg(feature = "cli")]
pub(crate) use self::functions::keep_functions;
pub(crate) use self::instance::{Instance, Returned};
pub(crate) use self::program::Program;

mod bindings {
    wasmtime::component::bindgen!({
        path: "wit",
        world: "packed-mini-app",
        imports: {
            "wakehost:host/transcripts.chats": async,
            "wakehost:host/transcripts.read": async,
            "wakehost:host/connectors": async,
        },
    });
}
