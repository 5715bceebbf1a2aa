//! What a call finds around it: its app's lasting things, and its rights.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::data::Data;
use super::{Counters, Log, Quota};
use crate::contract::grants::Grants;
use crate::contract::ids::Id;
use crate::contract::limits::Limits;
use crate::contract::tools::Toolset;
use crate::package::Manifest;
use crate::sessions::{Install, Ledger};

/// What belongs to an app whether or not it runs, and across its upgrades.
pub(crate) struct Home {
    pub app: Id,
    pub ledger: Arc<Ledger>,
    pub data: Data,
    pub quota: Arc<Quota>,
    pub log: Log,
    pub counters: Counters,
}

impl Home {
    pub fn new(app: Id, ledger: Arc<Ledger>) -> Arc<Self> {
        let quota = Arc::new(Quota::new(&ledger.limits));
        let data = Data::new(app.clone(), ledger.clone(), quota.clone());
        let log = Log::new(app.clone(), ledger.clone());
        Arc::new(Self { app, ledger, data, quota, log, counters: Counters::default() })
    }

    pub fn limits(&self) -> &Limits {
        &self.ledger.limits
    }
}

/// What one call may use, as of its start.
#[derive(Clone)]
pub(crate) struct Rights {
    pub manifest: Arc<Manifest>,
    pub tools: Arc<Toolset>,
    /// What is both asked for and granted.
    pub grants: Grants,
    pub settings: BTreeMap<String, String>,
}

impl Rights {
    pub fn new(manifest: Arc<Manifest>, install: &Install, tools: Arc<Toolset>) -> Arc<Self> {
        let grants = manifest.asks.intersection(&install.grants);
        Arc::new(Self { manifest, tools, grants, settings: install.settings.clone() })
    }

    /// The values that no log may show.
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        let secrets = self.manifest.settings.iter().filter(|(_, setting)| setting.secret);
        secrets.filter_map(|(name, _)| self.settings.get(name)).map(String::as_str)
    }
}
