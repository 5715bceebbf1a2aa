//! The WIT, the SDKs and the templates that the binary carries, and how they are written out.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use regex::{Captures, Regex};
use rust_embed::Embed;

#[derive(Embed)]
#[folder = "sdk"]
#[exclude = "**/{node_modules,target,__pycache__,.mypy_cache,.ruff_cache,.wakehost}/**"]
struct Sdk;

#[derive(Embed)]
#[folder = "wit"]
struct Wit;

/// The docs that an author, or their coding agent, needs beside an app: all but those on wakehost's own making.
#[derive(Embed)]
#[folder = "docs"]
#[exclude = "{architecture,performance,testing}.*"]
struct Docs;

/// A file's path, relative and with forward slashes, and its content.
pub(crate) type File = (String, Cow<'static, [u8]>);

/// The files of `sdk/{folder}`.
pub(crate) fn files_under(folder: &str) -> impl Iterator<Item = File> {
    Sdk::iter().filter_map(move |path| {
        Some((path.strip_prefix(folder)?.strip_prefix('/')?.to_owned(), Sdk::get(&path)?.data))
    })
}

fn files_of<E: Embed>() -> impl Iterator<Item = File> {
    E::iter().filter_map(|path| Some((path.to_string(), E::get(&path)?.data)))
}

/// The docs, in which a link to a file that only the repository has is plain text.
fn docs() -> impl Iterator<Item = File> {
    let link = Regex::new(r"\[([^\[\]]+)\]\((\.\./[^)#]*|[\w-]+\.md)[^)]*\)").expect("it is valid");
    files_of::<Docs>().map(move |(path, bytes)| {
        let Ok(text) = str::from_utf8(&bytes) else { return (path, bytes) };
        let kept =
            |link: &Captures| link[if Docs::iter().any(|doc| doc == link[2]) { 0 } else { 1 }].to_owned();
        (path, link.replace_all(text, kept).into_owned().into_bytes().into())
    })
}

pub(super) fn wit_files() -> impl Iterator<Item = File> {
    files_of::<Wit>()
}

/// Writes what an app's `.wakehost` folder holds in every language.
pub(crate) fn start_work_folder(work: &Path) -> Result<()> {
    write_if_changed(&work.join(".gitignore"), b"*\n")?;
    mirror(work.join("docs"), docs())?;
    // For its types, which a page's tsconfig.json finds there.
    write_if_changed(&work.join("page/wakehost.js"), include_bytes!("../../../web/wakehost.js"))?;
    Ok(())
}

/// Changes whenever a build of the same source could give another component.
pub(super) fn digest() -> blake3::Hash {
    let mut hasher = blake3::Hasher::new();
    hasher.update(env!("CARGO_PKG_VERSION").as_bytes());
    let sdk = Sdk::iter().filter_map(|path| Sdk::get(&path));
    for file in sdk.chain(Wit::iter().filter_map(|path| Wit::get(&path))) {
        hasher.update(&file.metadata.sha256_hash());
    }
    hasher.finalize()
}

/// Makes `folder` hold `files`, and none of those that an earlier call wrote and this one does not.
pub(super) fn mirror(folder: PathBuf, files: impl Iterator<Item = File>) -> Result<PathBuf> {
    let mut written = BTreeSet::new();
    for (path, bytes) in files {
        write_if_changed(&folder.join(&path), &bytes)?;
        written.insert(path);
    }
    let listing = folder.with_added_extension("files");
    let earlier = fs::read_to_string(&listing).unwrap_or_default();
    for stale in earlier.lines().filter(|path| !written.contains(*path) && crate::package::is_portable(path))
    {
        fs::remove_file(folder.join(stale)).ok();
    }
    write_if_changed(&listing, Vec::from_iter(written).join("\n").as_bytes())?;
    Ok(folder)
}

/// Writes a file whole or not at all, with its folders, and says whether it had to. A file that is right already
/// keeps its time, by which compilers and watchers judge it.
pub(crate) fn write_if_changed(path: &Path, bytes: &[u8]) -> Result<bool> {
    if fs::read(path).is_ok_and(|present| present == bytes) {
        return Ok(false);
    }
    let write = || {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        let partial = path.with_added_extension("partial");
        fs::write(&partial, bytes)?;
        fs::rename(partial, path)
    };
    write().with_context(|| format!("cannot write {}", path.display()))?;
    Ok(true)
}
