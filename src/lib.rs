//! Runs the mini apps of AI chat products as sandboxed WebAssembly components.

mod contract;

pub use contract::error::{Code, Error, Result};
pub use contract::grants::{AgentsGrant, Grants, Origin};
pub use contract::limits::Limits;
