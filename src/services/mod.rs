//! Running apps: slots, instances, the output gate, monitors' timers, and the fan-out of events.

mod backlog;
mod edition;
mod hub;
mod installed;
mod lane;
mod monitors;
mod routes;
mod service;
mod slots;
mod task;
mod tools;

use tokio_util::sync::CancellationToken;

pub(crate) use self::edition::Edition;
pub use self::edition::ViewFile;
pub use self::hub::{Event, Events};
pub(crate) use self::installed::Installed;
pub use self::monitors::MonitorStatus;
pub(crate) use self::service::Service;
pub(crate) use self::slots::Slots;
pub(crate) use self::task::{blocking, to_completion};
pub use self::tools::{Media, ToolOutput};
use crate::sandbox::Cache;

/// What all the services of one host share.
pub(crate) struct Commons {
    pub slots: Slots,
    pub cache: Cache,
    /// Cancelled when the host shuts down.
    pub closing: CancellationToken,
    /// Whether monitors are polled by their timers.
    pub timed_polls: bool,
}
