//! Which files a build depends on, so that it is skipped while they stay the same.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{Build, embedded};
use crate::package::{MANIFEST, Manifest};

/// What must have changed for a recipe to run again.
pub(crate) enum Inputs {
    /// The compiler tracks that itself, and gives the same bytes for the same source: it always runs.
    Tracked,
    /// Any source file in the app's folder, for a backend that may import modules of its page.
    Folder,
    /// Any source file in the app's folder, outside its view.
    FolderButView,
}

/// The content of each input, by its path.
type Hashes = BTreeMap<PathBuf, blake3::Hash>;

impl Inputs {
    pub(super) fn read(&self, build: &Build) -> Result<Option<Hashes>> {
        let view = match self {
            Self::Tracked => return Ok(None),
            Self::Folder => None,
            Self::FolderButView => build.manifest.view.as_deref(),
        };
        let others = ["scenarios", "agent.toml", MANIFEST].into_iter().chain(view);
        let others: Vec<_> = others.map(PathBuf::from).collect();
        let (dir, manifest) = (build.dir.clone(), build.manifest.clone());
        let mut walk = ignore::WalkBuilder::new(&build.dir);
        walk.standard_filters(false).follow_links(true).filter_entry(move |entry| {
            let path = entry.path().strip_prefix(&dir).unwrap_or(entry.path());
            !is_generated(path, &manifest) && !others.iter().any(|other| other == path)
        });

        let mut hashes = Hashes::new();
        // What cannot be listed, such as an editor's dangling link, the compiler cannot read either.
        for entry in
            walk.build().flatten().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()))
        {
            let path = entry.into_path();
            let mut hasher = blake3::Hasher::new();
            let read = std::fs::File::open(&path).and_then(|file| hasher.update_reader(file));
            read.with_context(|| format!("cannot read {}", path.display()))?;
            hashes.insert(path.strip_prefix(&build.dir)?.to_owned(), hasher.finalize());
        }
        Ok(Some(hashes))
    }
}

/// Whether `path`, relative to an app's folder, is hidden or made by a tool, so that its changes call for no build.
pub(crate) fn is_generated(path: &Path, manifest: &Manifest) -> bool {
    let is_tools = |part: &str| part.starts_with('.') || matches!(part, "node_modules" | "__pycache__");
    path == Path::new(&manifest.component)
        || path.starts_with("target")
        || path.starts_with("venv")
        || path.extension().is_some_and(|ending| ending == "wakeapp" || ending == "partial")
        || path.iter().any(|part| is_tools(&part.to_string_lossy()))
}

/// Stands for one build: its inputs, our SDKs, and the component that they gave.
pub(super) fn digest(inputs: &Hashes, component: &[u8]) -> String {
    let mut hasher = blake3::Hasher::new();
    hasher.update(embedded::digest().as_bytes()).update(blake3::hash(component).as_bytes());
    for (path, hash) in inputs {
        hasher.update(path.as_os_str().as_encoded_bytes()).update(b"\0").update(hash.as_bytes());
    }
    hasher.finalize().to_string()
}
