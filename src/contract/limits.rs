//! Section L of the contract: every limit, with its default.

use std::time::Duration;

use bytesize::ByteSize;
use serde::Deserialize;

/// What one app may use. All limits are on by default.
///
/// It deserializes from the `[limits]` table of the config file, where names are in `kebab-case`.
///
/// ```
/// let mut limits = wakehost::Limits::default();
/// limits.slots = 8;
/// limits.cpu_time = std::time::Duration::from_millis(500);
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Limits {
    /// Services that run at once.
    pub slots: usize,
    /// One instance's memories and tables together.
    pub memory: ByteSize,
    /// The time that one call may compute.
    #[serde(with = "humantime_serde")]
    pub cpu_time: Duration,
    /// The time that one call may last, waiting inside the host included.
    #[serde(with = "humantime_serde")]
    pub call_time: Duration,
    /// An app's store and dataDir together.
    pub disk: ByteSize,
    /// Files, folders and links in an app's dataDir.
    pub files: u64,
    /// Files, folders and HTTP requests that an app holds open.
    pub handles: usize,
    /// A request, a response, a tool's arguments or result, or one call's staged effects.
    pub body: ByteSize,
    /// A key of the store.
    pub store_key: ByteSize,
    /// An event's data.
    pub event: ByteSize,
    /// Calls that wait for one app.
    pub waiting_calls: usize,
    /// The bodies and uncommitted effects of those calls.
    pub waiting_bytes: ByteSize,
    /// Wakes of one app that wait in one session.
    pub waiting_wakes: usize,
    /// Wakes that one app may send to one session at once.
    pub wake_burst: u32,
    /// After the burst, the time until the next wake is allowed.
    #[serde(with = "humantime_serde")]
    pub wake_interval: Duration,
    /// Wakes from one app's polls to one session, in a day.
    pub poll_wakes: u32,
    /// The time after which a turn that nobody finishes is interrupted.
    #[serde(with = "humantime_serde")]
    pub turn_time: Duration,
    /// Tools of one app.
    pub tools: usize,
    /// One tool's description and schemas.
    pub tool_size: ByteSize,
    /// The shortest interval that a manifest may give a monitor.
    #[serde(with = "humantime_serde")]
    pub monitor_interval: Duration,
    /// The UTF-16 code units of one append to a draft.
    pub draft_append: usize,
    /// A prompt, an answer or a message, on its way between an app and an agent.
    pub prompt: ByteSize,
    /// Private sessions of one app.
    pub private_sessions: usize,
    /// Runs of one app's private sessions that are active at once.
    pub runs: usize,
    /// Those that wait.
    pub waiting_runs: usize,
    /// Chats that one app observes.
    pub observers: usize,
    /// Notices of runs and of observed chats that wait for one app.
    pub streamed_notices: usize,
    /// The time that the host application has to reply to a request.
    #[serde(with = "humantime_serde")]
    pub duty_time: Duration,
    /// The same, where it asks the person.
    #[serde(with = "humantime_serde")]
    pub confirm_time: Duration,
    /// The time that requests wait for a host application that has dropped its stream.
    #[serde(with = "humantime_serde")]
    pub reconnect_time: Duration,
    /// One app's events that are kept for pages that reconnect.
    pub event_replay: ByteSize,
    /// Compiled components that are kept on disk.
    pub compile_cache: ByteSize,
    /// One app's log.
    pub log: ByteSize,
    /// A package, unpacked.
    pub package: ByteSize,
    /// Files in a package.
    pub package_files: usize,
    /// A package's component.
    pub component: ByteSize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            slots: 3,
            memory: ByteSize::mib(256),
            cpu_time: Duration::from_secs(5),
            call_time: Duration::from_secs(30),
            disk: ByteSize::mib(256),
            files: 20_000,
            handles: 256,
            body: ByteSize::mib(16),
            store_key: ByteSize::kib(1),
            event: ByteSize::kib(256),
            waiting_calls: 1024,
            waiting_bytes: ByteSize::mib(64),
            waiting_wakes: 16,
            wake_burst: 120,
            wake_interval: Duration::from_secs(6),
            poll_wakes: 200,
            turn_time: Duration::from_secs(3600),
            tools: 128,
            tool_size: ByteSize::kib(64),
            monitor_interval: Duration::from_millis(100),
            draft_append: 100_000,
            prompt: ByteSize::mib(1),
            private_sessions: 1000,
            runs: 4,
            waiting_runs: 16,
            observers: 4,
            streamed_notices: 1024,
            duty_time: Duration::from_secs(20),
            confirm_time: Duration::from_secs(600),
            reconnect_time: Duration::from_secs(10),
            event_replay: ByteSize::mib(1),
            compile_cache: ByteSize::gib(2),
            log: ByteSize::mib(1),
            package: ByteSize::mib(128),
            package_files: 4096,
            component: ByteSize::mib(64),
        }
    }
}

/// Refuses `what`, of `size` bytes, where that is past the limit called `name`.
pub(crate) fn within(what: &str, size: usize, name: &str, limit: ByteSize) -> crate::Result<()> {
    if size as u64 <= limit.as_u64() {
        return Ok(());
    }
    let size = super::error::grouped(size);
    let detail = format!("{what} has {size} bytes, and the limit `{name}` is {limit}");
    Err(crate::Error::new(crate::Code::TooLarge, detail))
}
