//! Runs the mini apps of AI chat products as sandboxed WebAssembly components.
//!
//! A mini app has a page, a backend and tools for the agent, and can *wake* a chat. wakehost owns the apps, their
//! data and the wake queue. Your application owns the chats, the models and the windows: it tells the [`Host`]
//! which [`Session`]s exist, passes a page's requests to its [`Tab`], takes [`Turn`]s, and calls tools through them.
//!
//! ```no_run
#![doc = include_str!("../examples/embed.rs")]
//! ```

mod call;
mod contract;
mod host;
mod sandbox;
mod services;
mod sessions;
mod store;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "drivers")]
pub mod drivers;
pub mod duties;
#[cfg(fuzzing)]
pub mod fuzzing;
#[cfg(feature = "http")]
pub mod http;
#[cfg(feature = "mcp")]
pub mod mcp;
pub mod package;

pub use call::{Level, LogLine, WakeCounts};
pub use contract::error::{Code, Error, Result};
pub use contract::frame::frame;
pub use contract::grants::{AgentsGrant, Grants, Origin};
pub use contract::ids::Id;
pub use contract::limits::Limits;
pub use contract::tools::ToolInfo;
pub use contract::wake::Ending;
pub use host::{
    AgentEvents, AgentSession, App, AppState, AppStatus, Builder, Changes, ChatEvent, Host, InstallOptions,
    Message, Permission, Preset, Presets, Run, RunAnswer, Session, Tab, Turn,
};
pub use package::Manifest;
pub use services::{Event, Events, Media, MonitorStatus, ToolOutput, ViewFile};
pub use sessions::{
    AgentEvent, AgentSessionInfo, Change, Profile, RunEvent, RunOutcome, SessionInfo, SessionOptions, Source,
    TurnInfo, WindowInfo,
};

#[cfg(doctest)]
#[doc = include_str!("../docs/embedding.md")]
struct EmbeddingManual;
