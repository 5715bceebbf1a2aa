//! What a hostile guest can and cannot do to its host.

mod data_dir;
mod guests;
mod outbound;
#[cfg(target_os = "linux")]
mod process;
