//! The two ways in which a handler fails: a refusal that its caller reads, and a fault that is logged.

use std::fmt;
use std::panic::Location;

use crate::host::{Log, Problem};

/// What handlers and the host's functions return.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// Why a handler failed. Nothing that it stored, published or woke takes effect.
///
/// `?` turns any other error into a *fault*: its message and place go to the app's log, and the caller
/// learns only that the app failed. Only a [refusal](Error::refusal) is shown to a page or a model.
#[derive(Debug)]
pub struct Error(pub(crate) Kind);

#[derive(Debug)]
pub(crate) enum Kind {
    Refusal { status: u16, message: String },
    Fault { cause: Box<dyn std::error::Error>, place: &'static Location<'static> },
}

impl Error {
    /// A "no" for the caller to read: a page gets it as a 409, and a model as the tool's error.
    pub fn refusal(message: impl Into<String>) -> Self {
        Self::status(409, message)
    }

    /// A refusal that a page gets with this HTTP status.
    pub fn status(status: u16, message: impl Into<String>) -> Self {
        Self(Kind::Refusal { status, message: message.into() })
    }

    /// The host's code and detail, if it was the host that said no.
    pub fn problem(&self) -> Option<&Problem> {
        match &self.0 {
            Kind::Fault { cause, .. } => cause.downcast_ref(),
            Kind::Refusal { .. } => None,
        }
    }

    /// The text that may leave the app. A fault's message could hold its secrets, so that is only logged.
    pub(crate) fn report(self, call: fmt::Arguments) -> String {
        match self.0 {
            Kind::Refusal { message, .. } => message,
            Kind::Fault { place, .. } => {
                Log.error(format_args!("{call} failed at {place}: {self}"));
                "the app failed; its log has the cause".into()
            }
        }
    }
}

impl<E: Into<Box<dyn std::error::Error>>> From<E> for Error {
    #[track_caller]
    fn from(cause: E) -> Self {
        Self(Kind::Fault { cause: cause.into(), place: Location::caller() })
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match (&self.0, self.problem()) {
            (_, Some(Problem { code, detail })) => write!(out, "{code}: {detail}"),
            (Kind::Refusal { message, .. }, _) => out.write_str(message),
            (Kind::Fault { cause, .. }, _) => {
                write!(out, "{cause}")?;
                std::iter::successors(cause.source(), |cause| cause.source())
                    .try_for_each(|source| write!(out, ": {source}"))
            }
        }
    }
}
