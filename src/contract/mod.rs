//! The rules and types of `docs/contract.md` that need no state, no disk and no WebAssembly.

pub(crate) mod address;
pub(crate) mod error;
pub(crate) mod frame;
pub(crate) mod grants;
pub(crate) mod headers;
pub(crate) mod ids;
pub(crate) mod json;
pub(crate) mod limits;
pub(crate) mod schema;
pub(crate) mod sealing;
pub(crate) mod tools;
pub(crate) mod wake;
