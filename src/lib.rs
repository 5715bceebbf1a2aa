//! Runs the mini apps of AI chat products as sandboxed WebAssembly components.

mod contract;

pub use contract::error::{Code, Error, Result};
pub use contract::grants::{AgentsGrant, Grants, Origin};
pub use contract::limits::Limits;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "drivers")]
pub mod drivers;
#[cfg(feature = "http")]
pub mod http;
#[cfg(feature = "mcp")]
pub mod mcp;
pub mod package;
