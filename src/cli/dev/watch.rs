//! Says which of an app's files have changed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::mpsc;

use crate::cli::build::is_tools;

/// An editor saves a file in several steps, and a checkout writes many files.
const QUIET: Duration = Duration::from_millis(60);

pub(super) struct Watch {
    folder: PathBuf,
    watcher: RecommendedWatcher,
    changes: mpsc::UnboundedReceiver<PathBuf>,
}

impl Watch {
    /// Watches `folder`, but for the state folder, which may lie in it.
    pub fn new(folder: &Path, state: &Path) -> Result<Self> {
        // macOS reports paths with their links resolved.
        let (folder, state) = (folder.canonicalize()?, state.canonicalize()?);
        let (sender, changes) = mpsc::unbounded_channel();
        let root = folder.clone();
        let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            let paths = match event {
                Ok(event) if event.kind.is_access() => Vec::new(),
                Ok(event) if !event.need_rescan() => event.paths,
                // Events were lost, so anything may have changed.
                _ => vec![root.clone()],
            };
            let ours = paths.iter().filter(|path| !path.starts_with(&state));
            for path in ours.filter_map(|path| path.strip_prefix(&root).ok()).filter(|path| !is_tools(path)) {
                sender.send(path.to_owned()).ok();
            }
        })?;
        // The folders inside are added one by one, to leave out the thousands in `target` and `node_modules`.
        watcher.watch(&folder, RecursiveMode::NonRecursive).context("cannot watch the folder")?;
        let mut watch = Self { folder, watcher, changes };
        for entry in std::fs::read_dir(&watch.folder)? {
            watch.descend(entry?.file_name().as_ref())?;
        }
        Ok(watch)
    }

    /// Watches all below `path`, if that is a source folder at the top of the app's.
    fn descend(&mut self, path: &Path) -> Result<()> {
        let folder = self.folder.join(path);
        if path.iter().count() == 1 && !is_tools(path) && folder.is_dir() {
            let watched = self.watcher.watch(&folder, RecursiveMode::Recursive);
            watched.with_context(|| format!("cannot watch {}", folder.display()))?;
        }
        Ok(())
    }

    /// Waits for changes and then for quiet, and gives their paths, relative to the folder.
    pub async fn next(&mut self) -> Option<BTreeSet<PathBuf>> {
        let mut changed = BTreeSet::from([self.changes.recv().await?]);
        while let Ok(path) = tokio::time::timeout(QUIET, self.changes.recv()).await {
            changed.insert(path?);
        }
        for path in &changed {
            self.descend(path).unwrap_or_else(|error| tracing::warn!("{error:#}"));
        }
        Some(changed)
    }
}
