//! What all tests share: built guests, app folders, scratch hosts, and waiting.

mod guests;
mod probe;
mod scratch;
mod waiting;

pub use guests::{AppFolder, guest, root};
#[cfg(test)]
pub use guests::{built, example};
pub use probe::{Pause, post, program, reports, run, run_tool, try_run};
pub use scratch::{Scratch, cache_dir, limits};
pub use waiting::{change, eventually, soon};
