//! The host's own state: installs, sessions, tabs, the wake queue, turns, arms and notices.
//!
//! All of it is in memory, as records with their indexes ([`State`]). It changes only in a transaction
//! ([`Tx`]) of the [`Ledger`], which takes effect in memory at once, goes to disk with the next group
//! commit, and is undone if that fails.

mod arms;
mod change;
mod chats;
mod index;
mod installs;
mod ledger;
mod members;
mod notices;
mod rates;
mod state;
mod tabs;
mod turns;
mod tx;
mod wakes;

pub(crate) use self::arms::Arm;
pub use self::change::Change;
pub(crate) use self::chats::Chat;
pub use self::chats::{SessionInfo, SessionOptions};
pub(crate) use self::installs::{Install, Release, Usage};
pub(crate) use self::ledger::{Ledger, Pending};
pub(crate) use self::notices::Notice;
pub(crate) use self::rates::Demand;
pub(crate) use self::state::State;
pub(crate) use self::tabs::OpenTab;
pub(crate) use self::turns::ActiveTurn;
pub use self::turns::{Source, TurnInfo};
pub(crate) use self::tx::Tx;
pub(crate) use self::wakes::Wake;
