//! An app's folder. Only what the app needs to run is looked at, so its source may lie beside that.

use std::io::{self, ErrorKind, Read};
use std::path::Path;

use cap_std::fs::{Dir, Metadata};

use super::source::{Sizes, Source, check_count, not_plain};
use super::{paths, refused};
use crate::contract::error::quoted;
use crate::{Error, Limits, Result};

pub(super) struct Folder<'a> {
    path: &'a Path,
    /// Through it nothing outside is read, even if a file becomes a link after it was looked at.
    dir: Dir,
}

impl<'a> Folder<'a> {
    pub fn open(path: &'a Path) -> Result<Self> {
        let dir = Dir::open_ambient_dir(path, cap_std::ambient_authority());
        Ok(Self { path, dir: dir.map_err(|cause| refused(path, format!("is no app's folder: {cause}")))? })
    }

    fn unreadable(&self, path: &str, cause: io::Error) -> Error {
        refused(self.path, format!("holds {}, which cannot be read: {cause}", quoted(path)))
    }

    /// The plain file or folder at `path`, whose own folders are known to be plain.
    fn entry(&self, path: &str) -> Result<Option<Metadata>> {
        match self.dir.symlink_metadata(path) {
            Ok(found) if found.is_file() || found.is_dir() => Ok(Some(found)),
            Ok(found) => Err(not_plain(self.path, path, found.is_symlink())),
            Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
            Err(cause) => Err(self.unreadable(path, cause)),
        }
    }

    fn find(&self, path: &str) -> Result<Option<Metadata>> {
        for folder in paths::folders_of(path) {
            self.entry(folder)?;
        }
        self.entry(path)
    }
}

impl Source for Folder<'_> {
    fn path(&self) -> &Path {
        self.path
    }

    fn size(&self, path: &str) -> Result<Option<u64>> {
        Ok(self.find(path)?.filter(Metadata::is_file).map(|file| file.len()))
    }

    fn has_folder(&self, path: &str) -> Result<bool> {
        Ok(self.find(path)?.is_some_and(|found| found.is_dir()))
    }

    fn list(&self, folder: &str, limits: &Limits) -> Result<Sizes> {
        let mut sizes = Sizes::new();
        let mut unlisted = Vec::from_iter(self.has_folder(folder)?.then(|| folder.to_owned()));
        let mut folders = unlisted.len();
        while let Some(folder) = unlisted.pop() {
            let unreadable = |cause| self.unreadable(&folder, cause);
            for entry in self.dir.read_dir(&folder).map_err(unreadable)? {
                let name = entry.map_err(unreadable)?.file_name();
                let path = format!("{folder}/{}", name.display());
                if name.as_encoded_bytes().starts_with(b".") {
                    continue;
                }
                paths::check(&path)
                    .map_err(|why| refused(self.path, format!("holds {}, {why}", quoted(&path))))?;
                match self.entry(&path)? {
                    Some(found) if found.is_dir() => {
                        folders += 1;
                        unlisted.push(path);
                    }
                    Some(found) => drop(sizes.insert(path, found.len())),
                    None => {}
                }
                check_count(self.path, "files", sizes.len(), limits)?;
                check_count(self.path, "folders", folders, limits)?;
            }
        }
        Ok(sizes)
    }

    fn reader(&mut self, path: &str) -> io::Result<impl Read> {
        self.dir.open(path)
    }
}
