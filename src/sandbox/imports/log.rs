//! `wakehost:host/log`.

use super::wit::log;
use crate::call::{Call, Level};

impl log::Host for Call {
    fn write(&mut self, level: log::Level, message: String) {
        let level = match level {
            log::Level::Debug => Level::Debug,
            log::Level::Info => Level::Info,
            log::Level::Warn => Level::Warn,
            log::Level::Error => Level::Error,
        };
        self.home.log.write(level, &message);
    }
}
