//! Which apps are installed, by whom, and with what grants (S9, D5).

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::state::{Record, State, Stored};
use super::tx::Row;
use super::{Change, Tx};
use crate::contract::error::{Error, Result};
use crate::contract::grants::Grants;
use crate::contract::ids::Id;

/// An app id that is taken. It outlives an uninstall, for as long as the app's data does.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Install {
    pub app: Id,
    pub publisher: String,
    pub official: bool,
    /// None once uninstalled.
    pub release: Option<Release>,
    pub grants: Grants,
    pub settings: BTreeMap<String, String>,
}

/// The installed copy of an app's files.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Release {
    /// Its folder's name, under `releases` in the state folder.
    pub folder: String,
    /// The digest of all its content.
    pub digest: String,
    /// The digest of its component, which finds the compiled code.
    pub component_digest: String,
}

/// What an app's store counts toward its quota.
#[derive(Serialize, Deserialize)]
pub(crate) struct Usage {
    pub app: Id,
    pub bytes: u64,
}

impl State {
    pub fn installs(&self) -> impl Iterator<Item = &Arc<Install>> {
        self.installs.values()
    }

    pub fn install(&self, app: &str) -> Option<&Arc<Install>> {
        self.installs.get(app)
    }

    pub fn store_usage(&self, app: &str) -> u64 {
        self.usage.get(app).map_or(0, |usage| usage.bytes)
    }
}

impl Tx<'_> {
    /// Records an install or an upgrade, or new grants or settings. What rests on a lost grant ends at once.
    pub fn put_install(&mut self, install: Install, asks: &Grants) {
        let grants = asks.intersection(&install.grants);
        if !grants.transcripts {
            self.end_observers_of(&install.app, None);
        }
        if grants.agents.is_none() {
            self.cancel_runs_of(&install.app, "its app has lost the grant `agents`", |_| true);
        }
        self.announce(Change::AppChanged { app: install.app.clone() });
        self.put(install);
    }

    /// Stops an app, closes its tabs, and drops its grants and settings. With `purge`, nothing of it stays.
    pub fn uninstall(&mut self, app: &Id, purge: bool) -> Result<()> {
        let install = self.install(app).filter(|install| purge || install.release.is_some()).cloned();
        let install = install.ok_or_else(|| Error::no_such_app(app))?;
        self.stop_service(app);
        self.close_tabs_of(app, None);
        self.put_install(
            Install { app: app.clone(), publisher: install.publisher.clone(), ..Install::default() },
            &Grants::default(),
        );
        if !purge {
            return Ok(());
        }
        self.forget_tools_of(app);
        self.remove_privates_of(app);
        self.forget_wakes_of(app);
        self.forget_notices_of(app);
        self.forget_members_of(app);
        if let Some(usage) = self.usage.get(app).cloned() {
            self.remove(&usage);
        }
        self.remove(&self.installs[app].clone());
        self.rows.push(Row::Purge(app.clone()));
        Ok(())
    }
}

impl Record for Install {
    fn link(self: Arc<Self>, state: &mut State) -> Option<Arc<Self>> {
        state.installs.insert(self.app.clone(), self)
    }

    fn unlink(&self, state: &mut State) {
        state.installs.remove(&self.app);
    }
}

impl Stored for Install {
    const KIND: &'static str = "install";

    fn key(&self) -> String {
        self.app.to_string()
    }
}

impl Record for Usage {
    fn link(self: Arc<Self>, state: &mut State) -> Option<Arc<Self>> {
        state.usage.insert(self.app.clone(), self)
    }

    fn unlink(&self, state: &mut State) {
        state.usage.remove(&self.app);
    }
}

impl Stored for Usage {
    const KIND: &'static str = "usage";

    fn key(&self) -> String {
        self.app.to_string()
    }
}
