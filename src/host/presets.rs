//! Grants and settings that apps get by their id: the `[apps]` table of the config file.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::{App, Host, InstallOptions};
use crate::contract::error::Result;
use crate::contract::grants::Grants;
use crate::package::Manifest;
use crate::services::to_completion;

/// What each app, by its id, is granted and set to when it is installed.
#[derive(Clone, Default, Deserialize)]
pub struct Presets(pub BTreeMap<String, Preset>);

/// One app's grants and settings. `None` leaves what the app has.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Preset {
    /// Replaces the app's grants.
    pub grants: Option<Grants>,
    /// Replaces the app's settings.
    pub settings: Option<BTreeMap<String, String>>,
    /// Whether it is one of the host application's own.
    pub official: Option<bool>,
}

impl Presets {
    /// Installs or upgrades an app. Its preset gives what `options` leaves out, in time for its `load`.
    pub async fn install(&self, host: &Host, path: &Path, options: InstallOptions) -> Result<App> {
        to_completion(host.clone().install_from(path.to_owned(), options, self.clone())).await
    }

    /// Fills in what `options` leaves out.
    pub(super) fn complete(&self, manifest: &Manifest, options: InstallOptions) -> InstallOptions {
        let Preset { grants, mut settings, official } =
            self.0.get(&*manifest.id).cloned().unwrap_or_default();
        // No error: the version that declares it may be the next to be installed.
        let undeclared = settings
            .iter_mut()
            .flat_map(|all| all.extract_if(.., |name, _| !manifest.settings.contains_key(name)));
        for (setting, _) in undeclared {
            tracing::warn!(
                app = &*manifest.id,
                setting,
                "ignoring a setting that the app's manifest does not declare"
            );
        }
        InstallOptions {
            grants: options.grants.or(grants),
            settings: options.settings.or(settings),
            official: options.official.or(official),
            ..options
        }
    }
}
