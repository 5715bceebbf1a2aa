//! Which files a build depends on, so that it is skipped while they stay the same.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{Build, embedded, recipe_of};
use crate::package::Manifest;

/// What must have changed for a recipe to run again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Inputs {
    /// The compiler tracks that itself, and gives the same bytes for the same source: it always runs.
    Tracked,
    /// Any source file in the app's folder, with the view's modules, which a backend may import.
    Folder,
    /// Any source file in the app's folder, outside its view.
    FolderButView,
}

/// The content of each input, by its path.
type Hashes = BTreeMap<PathBuf, blake3::Hash>;

impl Inputs {
    /// Whether the file at `path`, relative to the app's folder, can be part of its backend.
    fn holds(self, manifest: &Manifest, path: &Path) -> bool {
        if is_tools(path) || path == Path::new(&manifest.component) {
            return false;
        }
        if manifest.view.as_ref().is_some_and(|view| path.starts_with(view)) {
            let is_module =
                ["js", "mjs", "ts", "json"].iter().any(|kind| path.extension() == Some(kind.as_ref()));
            return self == Self::Folder && is_module;
        }
        !path.starts_with("scenarios") && path != Path::new("agent.toml")
    }

    pub(super) fn read(self, build: &Build) -> Result<Option<Hashes>> {
        if self == Self::Tracked {
            return Ok(None);
        }
        let dir = build.dir.clone();
        let mut walk = ignore::WalkBuilder::new(&dir);
        walk.standard_filters(false).follow_links(true);
        walk.filter_entry(move |entry| entry.path().strip_prefix(&dir).is_ok_and(|path| !is_tools(path)));

        let mut hashes = Hashes::new();
        // What cannot be listed, such as an editor's dangling link, the compiler cannot read either.
        for entry in walk.build().flatten() {
            let path = entry.path().strip_prefix(&build.dir)?;
            if entry.file_type().is_some_and(|kind| kind.is_file()) && self.holds(&build.manifest, path) {
                let mut hasher = blake3::Hasher::new();
                let read = File::open(entry.path()).and_then(|file| hasher.update_reader(file));
                read.with_context(|| format!("cannot read {}", entry.path().display()))?;
                hashes.insert(path.to_owned(), hasher.finalize());
            }
        }
        Ok(Some(hashes))
    }
}

/// Whether a change to `path`, relative to the app's folder `dir`, calls for a build.
pub(crate) fn is_input(dir: &Path, manifest: &Manifest, path: &Path) -> bool {
    recipe_of(dir).is_some_and(|recipe| recipe.inputs.holds(manifest, path))
}

/// Whether `path`, relative to an app's folder, is hidden or is a tool's own, and so no part of the app.
pub(crate) fn is_tools(path: &Path) -> bool {
    let is_tools = |part: &str| part.starts_with('.') || matches!(part, "node_modules" | "__pycache__");
    path.starts_with("target")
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
