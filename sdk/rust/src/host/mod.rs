//! What the host offers to a handler.

mod events;
mod granted;
mod http;
mod log;
mod monitors;
mod store;
mod wake;

use std::cell::Cell;

pub use self::events::Events;
pub use self::granted::{Agents, Connectors, Transcripts};
pub use self::http::{Http, Outbound};
pub use self::log::Log;
pub use self::monitors::Monitors;
pub use self::store::Store;
pub use self::wake::Wake;
pub use crate::imported::connectors::ConnectorTool;
pub use crate::imported::monitors::Target;
pub use crate::imported::problems::Problem;
pub use crate::imported::transcripts::{Chat, Message};
pub use crate::imported::wake::{Delivery, Outcome};
use crate::{Result, imported};

/// The app's own folder, for `std::fs`. Its files are plain files, which no rollback restores.
pub const DATA_DIR: &str = "/data";

/// Everything that the host offers. It holds no state, and is free to copy.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Host {
    /// Durable keys and values.
    pub store: Store,
    /// Push to the app's open pages.
    pub events: Events,
    /// Points the manifest's monitors at chats.
    pub monitors: Monitors,
    /// The app's log.
    pub log: Log,
    /// Outbound requests, with the grant `http`.
    pub http: Http,
    /// The app's private agent sessions, with the grant `agents`.
    pub agents: Agents,
    /// A person's chats, with the grant `transcripts`.
    pub transcripts: Transcripts,
    /// Tools of a user's connected services, with the grant `connectors`.
    pub connectors: Connectors,
}

impl Host {
    /// A setting of the manifest, if the host application has supplied it.
    pub fn setting(&self, name: &str) -> Option<String> {
        imported::settings::get(name)
    }
}

thread_local! {
    /// Whether the route that is running has effects that a response would commit.
    pub(crate) static STAGED: Cell<bool> = const { Cell::new(false) };
}

/// Passes on the result of an import that stages an effect.
#[track_caller]
fn staged<T>(result: Result<T, Problem>) -> Result<T> {
    let value = result?;
    STAGED.set(true);
    Ok(value)
}
