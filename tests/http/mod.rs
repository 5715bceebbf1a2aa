//! `wakehost serve`, through the real binary and over the wire.

mod bad_input;
mod bursts;
mod config;
mod control;
#[cfg(unix)]
mod crashes;
mod events;
mod exhaustion;
mod pages;
pub mod served;
mod tracing;
pub mod wire;
