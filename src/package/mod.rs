//! An app as files: its manifest, and the folder or `.wakeapp` zip that holds it.
//!
//! ```
//! use wakehost::{Limits, package::Manifest};
//!
//! let manifest = Manifest::parse(b"id = 'chess'\nversion = '1.0.0'", &Limits::default())?;
//! assert_eq!(manifest.component, "app.wasm");
//! # Ok::<(), wakehost::Error>(())
//! ```

mod archive;
mod folder;
mod manifest;
mod paths;
mod source;
mod toml_file;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, BufReader, Cursor, Write};
use std::path::Path;

pub use self::manifest::{MANIFEST, Manifest, Monitor, Setting};
use self::source::Source;
#[cfg(any(feature = "cli", feature = "drivers"))]
pub(crate) use self::toml_file::parse_toml;
#[cfg(feature = "cli")]
pub(crate) use self::{manifest::ID_FORM, paths::is_portable, toml_file::TomlFile};
use crate::{Code, Error, Limits, Result};

/// What an app needs to run, checked and in memory: its manifest, its component and its view.
#[derive(Debug, Clone)]
pub struct Package {
    manifest: Manifest,
    files: BTreeMap<String, Vec<u8>>,
}

impl Package {
    /// Reads an app's folder, or a `.wakeapp` file. This blocks.
    pub fn read(path: &Path, limits: &Limits) -> Result<Self> {
        let unreadable = |cause| refused(path, format!("cannot be read: {cause}"));
        let kind = fs::metadata(path).map_err(unreadable)?;
        if kind.is_dir() {
            folder::Folder::open(path)?.package(limits)
        } else if kind.is_file() {
            let file = BufReader::new(File::open(path).map_err(unreadable)?);
            archive::Archive::open(path, file, limits)?.package(limits)
        } else {
            Err(refused(path, "is neither a folder nor a file"))
        }
    }

    /// Reads the bytes of a `.wakeapp` file.
    pub fn from_zip(bytes: &[u8], limits: &Limits) -> Result<Self> {
        archive::Archive::open(Path::new("package"), Cursor::new(bytes), limits)?.package(limits)
    }

    /// The bytes of its `.wakeapp` file, which depend on its files' paths and contents alone.
    pub fn to_zip(&self) -> Result<Vec<u8>> {
        archive::write(&self.files).map_err(|cause| Error::storage("compress the package", cause))
    }

    /// Its manifest.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// Each file's path and content, in the order of the paths.
    pub fn files(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.files.iter().map(|(path, bytes)| (path.as_str(), bytes.as_slice()))
    }

    /// The BLAKE3 hash, in hex, of its files' paths and contents. A folder and its package have the same.
    pub fn digest(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        for part in self.files().flat_map(|(path, bytes)| [path.as_bytes(), bytes]) {
            hasher.update(&(part.len() as u64).to_le_bytes()).update(part);
        }
        hasher.finalize().to_string()
    }

    /// Writes the files into an empty folder, and waits until they are on disk.
    pub(crate) fn write_into(&self, into: &Path) -> io::Result<()> {
        let folders: BTreeSet<_> = self.files.keys().flat_map(|path| paths::folders_of(path)).collect();
        for folder in &folders {
            fs::create_dir(into.join(folder))?;
        }
        for (path, bytes) in self.files() {
            let mut file = File::create_new(into.join(path))?;
            file.write_all(bytes)?;
            file.sync_all()?;
        }
        // Windows cannot open a folder as a file, and journals its entries anyway.
        if cfg!(unix) {
            for folder in folders.into_iter().chain([""]) {
                File::open(into.join(folder))?.sync_all()?;
            }
        }
        Ok(())
    }
}

/// Writes the package of the app in `folder` to the file `to`, whole or not at all, and returns its digest.
pub fn pack(folder: &Path, to: &Path, limits: &Limits) -> Result<String> {
    let package = Package::read(folder, limits)?;
    let partial = to.with_added_extension("partial");
    fs::write(&partial, package.to_zip()?).and_then(|()| fs::rename(&partial, to)).map_err(|cause| {
        fs::remove_file(&partial).ok();
        Error::storage(format!("write {}", to.display()), cause)
    })?;
    Ok(package.digest())
}

/// The error for the folder or file `app`, of which `why` is the rest of the sentence.
fn refused(app: &Path, why: impl std::fmt::Display) -> Error {
    Error::new(Code::BadPackage, format!("{} {why}", app.display()))
}
