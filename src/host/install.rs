//! Installing and upgrading (S7, S9). An install is a new folder, which one commit then makes the app's.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{App, Host, Presets};
use crate::contract::error::{Code, Error, Result, quoted};
use crate::contract::grants::Grants;
use crate::contract::ids;
use crate::package::{Manifest, Package};
use crate::sandbox::Program;
use crate::services::{Edition, Installed, blocking, to_completion};
use crate::sessions::{Install, Release};

/// The hex digits that follow the id in the name of a release's folder.
const SUFFIX_LENGTH: usize = 16;

/// What the host application says of an app that it installs. On an upgrade, what it leaves out stays.
#[derive(Debug, Clone, Default)]
pub struct InstallOptions {
    /// What the app may use of what its manifest asks for. At first, nothing.
    pub grants: Option<Grants>,
    /// Values for the settings that its manifest declares.
    pub settings: Option<BTreeMap<String, String>>,
    /// Who it comes from; left out, nobody in particular. Only the same publisher can upgrade it, or get its data.
    pub publisher: Option<String>,
    /// Whether it is one of the host application's own.
    pub official: Option<bool>,
}

impl InstallOptions {
    /// The record of the app of `manifest`. `known` is the one that it replaces, with that one's manifest.
    pub(super) fn record(
        self,
        manifest: &Manifest,
        known: Option<&Install>,
        former: &Manifest,
    ) -> Result<Install> {
        let (app, publisher) = (manifest.id.clone(), self.publisher.unwrap_or_default());
        let known = known.cloned().unwrap_or_else(|| Install {
            app,
            publisher: publisher.clone(),
            ..Install::default()
        });
        if known.publisher != publisher {
            let (app, ours, theirs) = (&known.app, quoted(&known.publisher), quoted(&publisher));
            let detail = format!(
                "{app} is from the publisher {ours}, not {theirs}: uninstall it and purge its data first"
            );
            return Err(Error::new(Code::AppConflict, detail));
        }
        // An upgrade cannot bring a secret to light by no longer calling it one.
        let is_secret =
            |manifest: &Manifest, name: &str| manifest.settings.get(name).map(|setting| setting.secret);
        let stays = |(name, _): &(String, String)| {
            is_secret(manifest, name) >= is_secret(former, name).or(Some(true))
        };
        let settings = self.settings.unwrap_or_else(|| known.settings.into_iter().filter(stays).collect());
        if let Some(name) = settings.keys().find(|name| !manifest.settings.contains_key(*name)) {
            return Err(Error::new(
                Code::BadRequest,
                format!("{} declares no setting {}", known.app, quoted(name)),
            ));
        }
        let (grants, official) =
            (self.grants.unwrap_or(known.grants), self.official.unwrap_or(known.official));
        Ok(Install { grants, official, settings, ..known })
    }
}

impl Host {
    /// Installs a copy of an app's folder or `.wakeapp` file, or upgrades the app to it. This starts nothing.
    pub async fn install(&self, path: impl AsRef<Path>) -> Result<App> {
        self.install_with(path, InstallOptions::default()).await
    }

    /// The same, with grants, settings or a publisher.
    pub async fn install_with(&self, path: impl AsRef<Path>, options: InstallOptions) -> Result<App> {
        Presets::default().install(self, path.as_ref(), options).await
    }

    /// Stops an app, closes its tabs, and drops its grants and settings. Its data stays, unless `purge`, which
    /// also works for an app that was uninstalled before.
    pub async fn uninstall(&self, id: &str, purge: bool) -> Result<()> {
        let (installed, releases) = (self.installed(id)?, self.0.folder.releases());
        to_completion(async move {
            if let Some(release) = installed.uninstall(purge).await? {
                discard_later(releases.join(release.folder)).await;
            }
            Ok(())
        })
        .await
    }

    pub(super) async fn install_from(
        self,
        path: PathBuf,
        options: InstallOptions,
        presets: Presets,
    ) -> Result<App> {
        let host = self.clone();
        let read = move || Package::read(&path, host.limits()).map(|package| (package.digest(), package));
        let (digest, package) = blocking(read).await?;
        let options = presets.complete(package.manifest(), options);
        if let Ok(app) = self.app(&package.manifest().id)
            && app.installed.edition().release.digest == digest
        {
            app.installed
                .reauthorize(|known, edition| {
                    options.record(&edition.manifest, Some(known), &edition.manifest)
                })
                .await?;
            return Ok(app);
        }
        let host = self.clone();
        let edition = blocking(move || host.unpack(&package, digest)).await?;
        let (app, folder) = (edition.manifest.id.clone(), edition.folder.clone());
        let new =
            || Installed::new(edition.clone(), &self.0.ledger, self.0.folder.data_dir(&app), &self.0.commons);
        let installed = self.0.apps.write().entry(app.clone()).or_insert_with(new).clone();

        let mut replaced = None;
        let record = |known: Option<&Install>, former: &Edition| {
            replaced = known.and_then(|known| known.release.clone());
            options.record(&edition.manifest, known, &former.manifest)
        };
        let result = installed.replace(edition.clone(), record).await;
        let unused = if result.is_ok() {
            replaced.map(|old| self.0.folder.releases().join(old.folder))
        } else {
            Some(folder)
        };
        if let Some(unused) = unused {
            discard_later(unused).await;
        }
        result.map(|()| App { host: self, installed })
    }

    /// Compiles a package's component, and only then writes its files. This blocks.
    fn unpack(&self, package: &Package, digest: String) -> Result<Arc<Edition>> {
        let manifest = package.manifest();
        let component = package.files().find(|(path, _)| *path == manifest.component);
        let (_, component) = component.expect("a package holds its component");
        let component_digest = blake3::hash(component).to_string();
        let program = Program::load(&self.0.commons.cache, &component_digest, || Ok(component.into()))?;

        let release = Release {
            folder: format!("{}-{}", manifest.id, &ids::random()[..SUFFIX_LENGTH]),
            digest,
            component_digest,
        };
        let (releases, folder) = (self.0.folder.releases(), self.0.folder.releases().join(&release.folder));
        let write = || {
            fs::create_dir(&folder)?;
            package.write_into(&folder)?;
            if cfg!(unix) { File::open(releases)?.sync_all() } else { io::Result::Ok(()) }
        };
        write().map_err(|cause| {
            discard(&folder);
            Error::storage(format_args!("install {}", manifest.id), cause)
        })?;
        Ok(Edition::new(manifest.clone(), release, folder, Some(program)))
    }
}

/// Deletes a release's folder that no record names. If that fails, the next start of the host tries again.
fn discard(folder: &Path) {
    fs::remove_dir_all(folder).ok();
}

async fn discard_later(folder: PathBuf) {
    tokio::task::spawn_blocking(move || discard(&folder)).await.ok();
}

/// Deletes what an install, an upgrade or an uninstall has left behind by being cut short. The state folder may
/// be one that its owner uses otherwise too, so only names that we make are ours to delete.
pub(super) fn discard_unused(releases: &Path, installs: &[Arc<Install>]) {
    let used: HashSet<_> =
        installs.iter().filter_map(|install| Some(&*install.release.as_ref()?.folder)).collect();
    let is_ours = |name: &str| {
        name.rsplit_once('-').is_some_and(|(app, suffix)| {
            ids::is_app_id(app) && suffix.len() == SUFFIX_LENGTH && hex::decode(suffix).is_ok()
        })
    };
    for entry in fs::read_dir(releases).into_iter().flatten().flatten() {
        if entry.file_name().to_str().is_some_and(|name| is_ours(name) && !used.contains(name)) {
            discard(&entry.path());
        }
    }
}
