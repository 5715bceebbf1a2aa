//! The host's own state: installs, sessions, tabs, the wake queue, turns, arms, notices, private
//! sessions, windows and sign-ins.
//!
//! All of it is in memory, as records with their indexes ([`State`]). It changes only in a transaction
//! ([`Tx`]) of the [`Ledger`], which takes effect in memory at once, goes to disk with the next group
//! commit, and is undone if that fails.

mod agent_events;
mod agents;
mod arms;
mod change;
mod chats;
mod holdings;
mod index;
mod installs;
mod ledger;
mod members;
mod notices;
mod observers;
mod profile;
mod questions;
mod rates;
mod runs;
mod sign_in;
mod state;
mod tabs;
mod turns;
mod tx;
mod wakes;
mod windows;

pub(crate) use self::agent_events::Listener;
pub use self::agent_events::{AgentEvent, RunEvent, RunOutcome};
pub use self::agents::AgentSessionInfo;
pub(crate) use self::agents::{AgentDemand, AgentOp, Private, no_private};
pub(crate) use self::arms::Arm;
pub use self::change::Change;
pub(crate) use self::chats::Chat;
pub use self::chats::{SessionInfo, SessionOptions};
pub(crate) use self::installs::{Install, Release, Usage};
pub(crate) use self::ledger::{Ledger, Pending, RETRY, infallible};
pub(crate) use self::notices::Notice;
pub use self::profile::Profile;
pub(crate) use self::questions::Answer;
pub(crate) use self::rates::Demand;
pub(crate) use self::runs::Run;
pub(crate) use self::sign_in::SignIn;
pub(crate) use self::state::State;
pub(crate) use self::tabs::OpenTab;
pub(crate) use self::turns::ActiveTurn;
pub use self::turns::{Source, TurnInfo};
pub(crate) use self::tx::Tx;
pub(crate) use self::wakes::Wake;
pub use self::windows::WindowInfo;
