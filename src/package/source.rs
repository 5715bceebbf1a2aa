//! What is taken from a folder or a zip, and the checks that are the same for both.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::Path;

use bytesize::ByteSize;

use super::manifest::{DEFAULT_VIEW, MANIFEST, Manifest};
use super::{Package, paths, refused};
use crate::contract::error::{grouped, quoted};
use crate::{Code, Error, Limits, Result};

const MANIFEST_SIZE: ByteSize = ByteSize::kib(256);

/// The stated size of each file, by its path.
pub(super) type Sizes = BTreeMap<String, u64>;

/// A folder or a zip. Its paths are relative, with forward slashes, and a link on any of them is an error.
pub(super) trait Source {
    /// Where it is, for errors.
    fn path(&self) -> &Path;
    /// The size of the file at `path`, if there is one.
    fn size(&self, path: &str) -> Result<Option<u64>>;
    fn has_folder(&self, path: &str) -> Result<bool>;
    /// The files below `folder`, less those that are hidden or in hidden folders.
    fn list(&self, folder: &str, limits: &Limits) -> Result<Sizes>;
    fn reader(&mut self, path: &str) -> io::Result<impl Read>;

    /// Reads a file, which must be as long as stated. No more than that is ever held.
    fn read(&mut self, path: &str, size: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let read =
            self.reader(path).and_then(|file| file.take(size.saturating_add(1)).read_to_end(&mut bytes));
        match read {
            Ok(length) if length as u64 == size => Ok(bytes),
            Ok(_) => Err(refused(self.path(), format!("states a false size for {}", quoted(path)))),
            Err(cause) => {
                Err(refused(self.path(), format!("holds {}, which cannot be read: {cause}", quoted(path))))
            }
        }
    }

    /// The manifest, and its bytes.
    fn manifest(&mut self, limits: &Limits) -> Result<(Manifest, Vec<u8>)> {
        let bad = |why: &str| Error::new(Code::BadManifest, format!("{} {why}", self.path().display()));
        let size = self.size(MANIFEST)?.ok_or_else(|| bad(&format!("has no {MANIFEST} at its root")))?;
        if size > MANIFEST_SIZE.as_u64() {
            return Err(bad(&format!("has a {MANIFEST} of more than {MANIFEST_SIZE}")));
        }
        let bytes = self.read(MANIFEST, size)?;
        let mut manifest = Manifest::parse_at(&self.path().join(MANIFEST), &bytes, limits)?;
        if manifest.view.is_none() && self.has_folder(DEFAULT_VIEW)? {
            manifest.view = Some(DEFAULT_VIEW.into());
        }
        Ok((manifest, bytes))
    }

    /// Checks every name and size, and only then reads the component and the view.
    fn package(&mut self, limits: &Limits) -> Result<Package> {
        let (manifest, manifest_bytes) = self.manifest(limits)?;
        let mut sizes = Sizes::new();
        if let Some(view) = &manifest.view {
            sizes = self.list(view, limits)?;
            if !sizes.contains_key(&format!("{view}/index.html")) {
                return Err(refused(self.path(), format!("has no {view}/index.html, which a view needs")));
            }
        }
        let component = &manifest.component;
        let Some(size) = self.size(component)? else {
            return Err(refused(self.path(), format!("has no {component}: `wakehost build` makes it")));
        };
        check_size(self.path(), "has a component of", size, "component", limits.component)?;
        sizes.insert(component.clone(), size);
        sizes.insert(MANIFEST.into(), manifest_bytes.len() as u64);
        check_files(self.path(), &sizes, limits)?;

        sizes.remove(MANIFEST);
        let mut files = BTreeMap::from([(MANIFEST.to_owned(), manifest_bytes)]);
        for (path, size) in sizes {
            let bytes = self.read(&path, size)?;
            files.insert(path, bytes);
        }
        Ok(Package { manifest, files })
    }
}

/// Refuses files that are too many or too large, or that some system could not hold side by side.
pub(super) fn check_files(app: &Path, sizes: &Sizes, limits: &Limits) -> Result<()> {
    check_count(app, "files", sizes.len(), limits)?;
    let total = sizes.values().fold(0, |total: u64, size| total.saturating_add(*size));
    check_size(app, "unpacks to", total, "package", limits.package)?;
    let mut names = paths::Names::default();
    for path in sizes.keys() {
        names.add(path).map_err(|why| refused(app, format!("holds {}, {why}", quoted(path))))?;
        check_count(app, "folders", names.folders(), limits)?;
    }
    Ok(())
}

pub(super) fn check_count(app: &Path, what: &str, count: usize, limits: &Limits) -> Result<()> {
    if count <= limits.package_files {
        return Ok(());
    }
    let limit = grouped(limits.package_files);
    let detail =
        format!("{} holds more than {limit} {what}, which is the limit `package-files`", app.display());
    Err(Error::new(Code::TooLarge, detail))
}

fn check_size(app: &Path, what: &str, size: u64, name: &str, limit: ByteSize) -> Result<()> {
    if size <= limit.as_u64() {
        return Ok(());
    }
    let size = grouped(size.try_into().unwrap_or(usize::MAX));
    let detail = format!("{} {what} {size} bytes, and the limit `{name}` is {limit}", app.display());
    Err(Error::new(Code::TooLarge, detail))
}

/// The error for a link, a device, a pipe or a socket.
pub(super) fn not_plain(app: &Path, path: &str, is_link: bool) -> Error {
    let kind = if is_link { "link" } else { "special file" };
    refused(
        app,
        format!("holds the {kind} {}, and an app may hold only plain files and folders", quoted(path)),
    )
}
