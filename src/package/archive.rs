//! A `.wakeapp` file: a zip of an app's folder. Every entry is checked, also one that the app does not need.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::io::{self, Cursor, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::rc::Rc;

use zip::result::ZipResult;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, System, ZipArchive, ZipWriter};

use super::source::{Sizes, Source, check_count, check_files, not_plain};
use super::{paths, refused};
use crate::contract::error::quoted;
use crate::{Limits, Result};

/// The bits of a Unix mode that tell a file's kind, and the kinds that are plain. Windows states none.
const KIND: u32 = 0o170_000;
const PLAIN_KINDS: [u32; 3] = [0, 0o100_000, 0o040_000];

pub(super) struct Archive<'a, R> {
    path: &'a Path,
    zip: ZipArchive<Rationed<R>>,
    sizes: Sizes,
}

impl<'a, R: Read + Seek> Archive<'a, R> {
    pub fn open(path: &'a Path, reader: R, limits: &Limits) -> Result<Self> {
        let damaged = |cause| refused(path, format!("is not a .wakeapp package, or is damaged: {cause}"));
        // The zip's directory is held whole before it can be counted, at several times its size.
        let ration = Rc::new(Cell::new(limits.package_files.saturating_add(1024).saturating_mul(2048)));
        let zip = ZipArchive::new(Rationed { reader, ration: ration.clone() });
        if ration.replace(usize::MAX) == 0 {
            check_count(path, "files", usize::MAX, limits)?;
        }
        let mut zip = zip.map_err(damaged)?;
        if zip.has_duplicate_names() {
            return Err(refused(path, "holds two files of the same name"));
        }

        let mut sizes = Sizes::new();
        for index in 0..zip.len() {
            let entry = zip.by_index_data(index).map_err(damaged)?;
            let name = String::from_utf8_lossy(entry.name_raw());
            let checked = paths::check(name.strip_suffix('/').unwrap_or(&name));
            checked.map_err(|why| refused(path, format!("holds {}, {why}", quoted(&name))))?;
            if !PLAIN_KINDS.contains(&(entry.unix_mode().unwrap_or(0) & KIND)) {
                return Err(not_plain(path, &name, entry.is_symlink()));
            }
            if !name.ends_with('/') {
                sizes.insert(name.into_owned(), entry.size());
            }
        }
        check_files(path, &sizes, limits)?;
        // Entries that share their data would make one long stream cost its time for each of them.
        if zip.has_overlapping_entries().map_err(damaged)? {
            return Err(refused(path, "holds files that overlap"));
        }
        Ok(Self { path, zip, sizes })
    }

    /// The files below `folder`, each also with the rest of its path from the slash on.
    fn below(&self, folder: &str) -> impl Iterator<Item = (&String, &str, u64)> {
        self.sizes.iter().filter_map(move |(path, size)| {
            Some((path, path.strip_prefix(folder).filter(|rest| rest.starts_with('/'))?, *size))
        })
    }
}

impl<R: Read + Seek> Source for Archive<'_, R> {
    fn path(&self) -> &Path {
        self.path
    }

    fn size(&self, path: &str) -> Result<Option<u64>> {
        Ok(self.sizes.get(path).copied())
    }

    fn has_folder(&self, path: &str) -> Result<bool> {
        Ok(self.below(path).next().is_some())
    }

    fn list(&self, folder: &str, _: &Limits) -> Result<Sizes> {
        let shown = self.below(folder).filter(|(_, rest, _)| !rest.contains("/."));
        Ok(shown.map(|(path, _, size)| (path.clone(), size)).collect())
    }

    fn reader(&mut self, path: &str) -> io::Result<impl Read> {
        Ok(self.zip.get_by_raw_name(path.as_bytes())?)
    }
}

/// A reader that ends early, once it has given its ration of bytes.
struct Rationed<R> {
    reader: R,
    ration: Rc<Cell<usize>>,
}

impl<R: Read> Read for Rationed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let most = buffer.len().min(self.ration.get());
        let length = self.reader.read(&mut buffer[..most])?;
        self.ration.update(|ration| ration - length);
        Ok(length)
    }
}

impl<R: Seek> Seek for Rationed<R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.reader.seek(to)
    }

    fn stream_position(&mut self) -> io::Result<u64> {
        self.reader.stream_position()
    }
}

/// Zips files with no trace of when, where or by whom.
pub(super) fn write(files: &BTreeMap<String, Vec<u8>>) -> ZipResult<Vec<u8>> {
    let options = SimpleFileOptions::default()
        .compression_method(CompressionMethod::Deflated)
        .last_modified_time(DateTime::default())
        .system(System::Unix)
        .unix_permissions(0o644);
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, bytes) in files {
        zip.start_file(path, options)?;
        zip.write_all(bytes)?;
    }
    Ok(zip.finish()?.into_inner())
}
