//! The host's side of each WIT interface, in a file named after it. These only translate: the rules are the call's.

mod agents;
mod connectors;
mod events;
mod log;
mod monitors;
mod settings;
mod store;
mod transcripts;
mod wake;

use super::bindings::wakehost::host as wit;
use crate::call::Call;
use crate::contract::error::Error;

/// What an import gives the guest. Only abuse traps.
type Answer<T> = Result<T, wit::problems::Problem>;

impl wit::problems::Host for Call {}

impl From<Error> for wit::problems::Problem {
    fn from(error: Error) -> Self {
        Self { code: error.code.to_string(), detail: error.detail }
    }
}
