//! The app's log.

use std::fmt::Display;

use crate::imported::log::{Level, write};

/// The app's log, which keeps its lines when a call is rolled back. `println!` goes there too.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Log;

impl Log {
    /// Writes a line at the level `debug`.
    pub fn debug(&self, message: impl Display) {
        write(Level::Debug, &message.to_string());
    }

    /// Writes a line at the level `info`.
    pub fn info(&self, message: impl Display) {
        write(Level::Info, &message.to_string());
    }

    /// Writes a line at the level `warn`.
    pub fn warn(&self, message: impl Display) {
        write(Level::Warn, &message.to_string());
    }

    /// Writes a line at the level `error`.
    pub fn error(&self, message: impl Display) {
        write(Level::Error, &message.to_string());
    }
}
