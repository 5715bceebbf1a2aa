//! The library's one error type, and its stable codes.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The result of everything in this library that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why something was refused or failed: a stable [`Code`] for programs, and a sentence for people.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, thiserror::Error)]
#[error("{detail}")]
#[non_exhaustive]
pub struct Error {
    /// What kind of error this is.
    pub code: Code,
    /// What happened, where, and what to do.
    pub detail: String,
    /// What stands in the way: the apps that hold the slots for [`Code::ServiceLimit`], the sessions
    /// that have the app open for [`Code::NeedsConfirmation`], the active turn for [`Code::SessionBusy`].
    #[serde(skip)]
    pub subjects: Vec<String>,
}

impl Error {
    /// An error with this code and sentence.
    pub fn new(code: Code, detail: impl Into<String>) -> Self {
        Self { code, detail: detail.into(), subjects: Vec::new() }
    }

    /// A failure of the disk, while doing `what`.
    pub(crate) fn storage(what: impl fmt::Display, cause: impl fmt::Display) -> Self {
        Self::new(Code::StorageFailed, format!("cannot {what}: {cause}"))
    }

    pub(crate) fn shut_down() -> Self {
        Self::new(Code::Unavailable, "the host has shut down")
    }

    pub(crate) fn service_stopped(app: &str) -> Self {
        Self::new(Code::ServiceStopped, format!("{app} is not running: open it to start it"))
    }

    pub(crate) fn no_such_app(app: &str) -> Self {
        Self::new(Code::NoSuchApp, format!("no app {} is installed", quoted(app)))
    }

    pub(crate) fn unknown_tool(name: &str) -> Self {
        Self::new(Code::UnknownTool, format!("there is no tool {}", quoted(name)))
    }

    pub(crate) fn not_granted(name: &str) -> Self {
        let detail =
            format!("this needs `{name}` under [asks] in the manifest, and the host application's grant");
        Self::new(Code::NotGranted, detail)
    }

    pub(crate) fn about(mut self, subjects: impl IntoIterator<Item = impl ToString>) -> Self {
        self.subjects = subjects.into_iter().map(|subject| subject.to_string()).collect();
        self
    }
}

/// A stable error code. It prints and serializes in `snake_case`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Code {
    /// Only a route or a monitor poll may wake.
    WrongContext,
    /// A wake's message is empty once trimmed.
    EmptyMessage,
    /// A wake's message holds more than 2,000 UTF-16 code units.
    MessageTooLong,
    /// A wake's key is not 1 to 120 of ASCII letters, digits and `.:_-`.
    BadKey,
    /// A wake names more than six distinct tools.
    TooManyTools,
    /// No such tool is registered, or the host application's policy hides it.
    UnknownTool,
    /// The session is read-only, deleted or not local.
    TargetUnavailable,
    /// The app has as many wakes waiting in this session as it may.
    QueueFull,
    /// The app is past one of its rates.
    RateLimited,
    /// The wake is not waiting: its turn has started, it has ended, or it never was.
    NotWaiting,
    /// The manifest declares no such monitor.
    UnknownMonitor,
    /// No such session, or not one that the caller may use.
    NoSuchSession,
    /// No such app is installed.
    NoSuchApp,
    /// No such tab is open.
    NoSuchTab,
    /// No such turn, or run, is active.
    NoSuchTurn,
    /// No such request, approval or question is waiting: it has been answered, or has ended.
    NoSuchRequest,
    /// They are not one of the service's users.
    NoSuchUser,
    /// No such file or path.
    NotFound,
    /// The person has declined.
    UserCancelled,
    /// The user has signed out, or switched accounts, since the app listed its connectors.
    Revoked,
    /// The host application could not do what it was asked.
    HostFailed,
    /// The session id was deleted, or belongs to another user.
    SessionConflict,
    /// The session has an active turn.
    SessionBusy,
    /// Every slot is taken.
    ServiceLimit,
    /// The app's service is not running.
    ServiceStopped,
    /// Closing a running app's tab needs the person's confirmation.
    NeedsConfirmation,
    /// Another publisher's app, or its data, has this id.
    AppConflict,
    /// The manifest is missing or wrong.
    BadManifest,
    /// The folder or `.wakeapp` file cannot be read as an app.
    BadPackage,
    /// The file is not a component of the `mini-app` world.
    BadComponent,
    /// The app's `load` failed, or registered a bad tool.
    LoadFailed,
    /// An argument of the host application's call is wrong.
    BadRequest,
    /// An event's name cannot be sent to a page.
    BadEvent,
    /// A tool's arguments do not fit its schema.
    InvalidArguments,
    /// The backend returned an error.
    GuestError,
    /// The backend trapped.
    Trap,
    /// The call computed for longer than `cpu-time`.
    CpuLimit,
    /// The call lasted longer than `call-time`.
    Timeout,
    /// Too much work is waiting already.
    Busy,
    /// Something is past its size limit.
    TooLarge,
    /// The app is past its `disk` or `files` limit.
    QuotaExceeded,
    /// The manifest does not ask for this, or the host application has not granted it.
    NotGranted,
    /// The host application does not serve this, or the host has shut down.
    Unavailable,
    /// The control API's token is missing or wrong.
    Unauthorized,
    /// The request's `Host` or `Origin` header names another site.
    ForeignHost,
    /// The path does not take this HTTP method.
    MethodNotAllowed,
    /// Another process holds the state folder.
    StateLocked,
    /// A later version of wakehost wrote the state folder.
    StateTooNew,
    /// The disk failed, or is full. Nothing was changed.
    StorageFailed,
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Writes a count as errors do: `2,001`.
pub(crate) fn grouped(count: usize) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

/// Quotes untrusted text in an error: escaped, and cut where it would drown the sentence.
pub(crate) fn quoted(text: &str) -> String {
    let end = text.floor_char_boundary(80);
    format!("{:?}{}", &text[..end], if end < text.len() { "…" } else { "" })
}
