//! What the host asks of the host application: one type of request, and one of reply.
//!
//! A duty that nobody serves fails with `unavailable`. A request waits in memory, for a bounded time, until its
//! first reply; whoever begins to serve its kind meanwhile is told of it too.

mod desk;
mod reply;
mod request;

pub(crate) use self::desk::{Ask, Desk};
pub use self::desk::{Asked, Requests};
pub use self::reply::{ChatMessage, ChatSummary, ConnectorTool, Reply};
pub use self::request::{Duty, DutyKind, Mode, Request};
