//! Grants and settings that apps get by their id: the `[apps]` table of the config file.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use crate::{App, Grants, Host, InstallOptions, Result};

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
    /// Applies these to the apps that are installed already.
    pub async fn apply(&self, host: &Host) -> Result<()> {
        for app in host.apps() {
            self.of(&app).apply(&app).await?;
        }
        Ok(())
    }

    /// Installs or upgrades an app. Its preset gives what `options` leaves out.
    pub async fn install(&self, host: &Host, path: &Path, options: InstallOptions) -> Result<App> {
        let (has_grants, has_settings) = (options.grants.is_some(), options.settings.is_some());
        let has_official = options.official.is_some();
        let app = host.install_with(path, options).await?;
        let Preset { grants, settings, official } = self.of(&app);
        let rest = Preset {
            grants: grants.filter(|_| !has_grants),
            settings: settings.filter(|_| !has_settings),
            official: official.filter(|_| !has_official),
        };
        rest.apply(&app).await?;
        Ok(app)
    }

    fn of(&self, app: &App) -> Preset {
        self.0.get(app.id()).cloned().unwrap_or_default()
    }
}

impl Preset {
    async fn apply(self, app: &App) -> Result<()> {
        if let Some(grants) = self.grants {
            app.set_grants(grants).await?;
        }
        if let Some(official) = self.official {
            app.set_official(official).await?;
        }
        if let Some(mut settings) = self.settings {
            // No error: the version that declares it may be the next to be installed.
            let manifest = app.manifest();
            for (setting, _) in settings.extract_if(.., |name, _| !manifest.settings.contains_key(name)) {
                tracing::warn!(
                    app = app.id(),
                    setting,
                    "ignoring a setting that the app's manifest does not declare"
                );
            }
            app.set_settings(settings).await?;
        }
        Ok(())
    }
}
