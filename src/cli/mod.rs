//! The `wakehost` command.
