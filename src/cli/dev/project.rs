//! One app's folder: keeps the installed app, and its script, the same as the source.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use serde::Serialize;

use super::Workbench;
use super::watch::Watch;
use crate::cli::{build, check, describe};
use crate::drivers::Script;
use crate::{App, Code, Id, Manifest};

/// How an app's folder stands, for the workbench to show.
#[derive(Clone, Default, Serialize)]
pub(super) struct BuildStatus {
    folder: String,
    /// The id in the last manifest that could be read.
    app: Option<Id>,
    building: bool,
    error: Option<String>,
}

pub(super) struct Project {
    bench: Arc<Workbench>,
    dir: PathBuf,
    /// Its place in `bench.builds`.
    index: usize,
    watch: Watch,
    /// As of the last update, if that succeeded.
    manifest: Option<Arc<Manifest>>,
}

impl Project {
    pub fn new(bench: Arc<Workbench>, dir: PathBuf) -> Result<Self> {
        let watch = Watch::new(&dir, bench.host().state_dir()).with_context(|| dir.display().to_string())?;
        let index = {
            let mut builds = bench.builds.lock();
            builds.push(BuildStatus { folder: dir.display().to_string(), ..BuildStatus::default() });
            builds.len() - 1
        };
        Ok(Self { bench, dir, index, watch, manifest: None })
    }

    pub async fn follow_changes(mut self) {
        while let Some(changed) = self.watch.next().await {
            let compile = changed.iter().any(|path| self.needs_compiler(path));
            self.update(compile).await;
        }
    }

    fn needs_compiler(&self, path: &Path) -> bool {
        self.manifest.as_ref().is_none_or(|manifest| build::is_input(&self.dir, manifest, path))
    }

    /// Installs what the folder holds now. After an error, the version that was installed runs on.
    pub async fn update(&mut self, compile: bool) {
        self.report(|status| status.building = true);
        let updated = self.install(compile).await;
        let error = updated.as_ref().err().map(describe);
        if let Some(error) = &error {
            eprintln!("{}", check::plain(error));
        }
        self.manifest = updated.ok();
        self.report(|status| (status.building, status.error) = (false, error));
    }

    async fn install(&self, compile: bool) -> Result<Arc<Manifest>> {
        let host = self.bench.host();
        let id = Manifest::read(&self.dir, host.limits())?.id;
        self.claim(&id)?;
        let script = Script::read(&self.dir).map(|script| self.bench.scripted.set(&id, script));
        if compile {
            build::build(&self.dir).await?;
        }
        let before = host.app(&id).ok().map(|app| app.status().digest);
        let app = self.bench.configured.install(&self.dir).await?;
        match before {
            None => self.open_in_newest_chat(&app).await?,
            Some(digest) if digest != app.status().digest => eprintln!("{id}: reloaded"),
            Some(_) => {}
        }
        script?;
        Ok(app.manifest())
    }

    /// Two folders with one id would replace each other's app at each change.
    fn claim(&self, id: &Id) -> Result<()> {
        let mut builds = self.bench.builds.lock();
        builds[self.index].app = None;
        if let Some(other) = builds.iter().find(|other| other.app.as_ref() == Some(id)) {
            bail!("{} has the id {id} as well: give each app its own", other.folder);
        }
        builds[self.index].app = Some(id.clone());
        Ok(())
    }

    async fn open_in_newest_chat(&self, app: &App) -> crate::Result<()> {
        let host = self.bench.host();
        let Some(chat) = host.sessions().into_iter().map(|session| session.id).max() else { return Ok(()) };
        match host.find_session(&chat)?.open(app).await {
            Err(error) if error.code != Code::ServiceLimit => Err(error),
            _ => Ok(()),
        }
    }

    fn report(&self, change: impl FnOnce(&mut BuildStatus)) {
        change(&mut self.bench.builds.lock()[self.index]);
        self.bench.announce();
    }
}
