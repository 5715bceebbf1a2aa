//! Every record in memory, and how a record gets there.

use std::sync::Arc;

use foldhash::HashMap;
use serde::de::DeserializeOwned;

use super::Profile;
use super::agent_events::Audiences;
use super::agents::{Private, Privates};
use super::arms::{Arm, Arms};
use super::chats::{Chat, Chats, Deleted};
use super::installs::{Install, Usage};
use super::members::{Member, Members, Running};
use super::notices::{Notice, Notices};
use super::observers::{Observer, Observers};
use super::questions::Questions;
use super::rates::Rates;
use super::runs::{Run, Runs};
use super::sign_in::{CutOff, SignIn, SignIns};
use super::tabs::{OpenTab, Tabs};
use super::turns::Turns;
use super::wakes::{Wake, Wakes};
use super::windows::Windows;
use crate::contract::error::{Error, Result};
use crate::contract::ids::Id;

/// Each kind of record adds its queries to this, in its own file.
#[derive(Default)]
pub(crate) struct State {
    pub(super) installs: HashMap<Id, Arc<Install>>,
    pub(super) usage: HashMap<Id, Arc<Usage>>,
    pub(super) members: Members,
    pub(super) chats: Chats,
    pub(super) tabs: Tabs,
    pub(super) wakes: Wakes,
    pub(super) turns: Turns,
    pub(super) rates: Rates,
    pub(super) arms: Arms,
    pub(super) notices: Notices,
    pub(super) privates: Privates,
    pub(super) runs: Runs,
    pub(super) questions: Questions,
    pub(super) audiences: Audiences,
    pub(super) observers: Observers,
    pub(super) sign_ins: SignIns,
    pub(super) windows: Windows,
    pub profile: Profile,
    /// The highest place that any record has had in its queue.
    pub(super) last_place: u64,
}

/// One fact of the host's state. It never changes: a new one with the same identity replaces it.
pub(crate) trait Record: Send + Sync + 'static {
    /// Enters it in every index, and returns the record that it replaces.
    fn link(self: Arc<Self>, state: &mut State) -> Option<Arc<Self>>;

    /// Takes it out of every index.
    fn unlink(&self, state: &mut State);
}

/// A record that outlives the process, as JSON. Its fields are part of the stored format.
pub(crate) trait Stored: Record + serde::Serialize + DeserializeOwned {
    const KIND: &'static str;

    /// Its identity, among the records of its kind. No id holds a line break, so that joins a key's parts.
    fn key(&self) -> String;
}

impl State {
    /// Takes in a record from the disk.
    pub(super) fn load(&mut self, kind: &str, body: &str) -> Result<()> {
        match kind {
            Arm::KIND => self.load_as::<Arm>(body),
            Chat::KIND => self.load_as::<Chat>(body),
            CutOff::KIND => self.load_as::<CutOff>(body),
            Deleted::KIND => self.load_as::<Deleted>(body),
            Install::KIND => self.load_as::<Install>(body),
            Member::KIND => self.load_as::<Member>(body),
            Notice::KIND => self.load_as::<Notice>(body),
            Observer::KIND => self.load_as::<Observer>(body),
            OpenTab::KIND => self.load_as::<OpenTab>(body),
            Private::KIND => self.load_as::<Private>(body),
            Run::KIND => self.load_as::<Run>(body),
            Running::KIND => self.load_as::<Running>(body),
            SignIn::KIND => self.load_as::<SignIn>(body),
            Usage::KIND => self.load_as::<Usage>(body),
            Wake::KIND => self.load_as::<Wake>(body),
            _ => Err(serde::de::Error::custom("this kind is unknown")),
        }
        .map_err(|cause| Error::storage(format_args!("read a stored record of the kind {kind:?}"), cause))
    }

    fn load_as<R: Stored>(&mut self, body: &str) -> serde_json::Result<()> {
        Arc::new(serde_json::from_str::<R>(body)?).link(self);
        Ok(())
    }
}
