//! Compiled components on disk, by content and engine.
//!
//! An entry is wasmtime's artifact, followed by the artifact's BLAKE3 hash. It is native code, so one is only
//! ever written here, and one that does not match its hash is a miss.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use wasmtime::Engine;
use wasmtime::component::Component;

const EXTENSION: &str = "cwasm";

#[derive(Clone)]
pub(crate) struct Cache {
    folder: PathBuf,
    limit: u64,
}

impl Cache {
    pub fn new(folder: PathBuf, limit: u64) -> Self {
        Self { folder, limit }
    }

    pub(super) fn get(&self, engine: &Engine, digest: &str) -> Option<Component> {
        let path = self.path(engine, digest);
        let mut file = File::options().read(true).write(true).open(&path).ok()?;
        let length = file.metadata().ok()?.len().checked_sub(blake3::OUT_LEN as u64)?;
        let hash = blake3::Hasher::new().update_reader((&file).take(length)).ok()?.finalize();
        let mut written = [0; blake3::OUT_LEN];
        file.read_exact(&mut written).ok().filter(|()| hash == written)?;
        file.set_modified(SystemTime::now()).ok()?;
        drop(file);
        // SAFETY: the file is what `put` wrote, as its hash shows, in a folder that only its owner can write.
        // An entry is replaced by a rename and never changed, so the mapping stays as it is.
        #[allow(unsafe_code)]
        unsafe { Component::deserialize_file(engine, &path) }.ok()
    }

    pub(super) fn put(&self, engine: &Engine, digest: &str, artifact: &[u8]) -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(artifact)?;
        file.write_all(blake3::hash(artifact).as_bytes())?;
        file.persist(self.path(engine, digest))?;
        self.trim()
    }

    /// Deletes the least recently used entries, until the rest fit the limit.
    fn trim(&self) -> io::Result<()> {
        let is_entry = |path: &Path| path.extension().is_some_and(|extension| extension == EXTENSION);
        let paths =
            fs::read_dir(&self.folder)?.flatten().map(|entry| entry.path()).filter(|path| is_entry(path));
        let described = |path: PathBuf| {
            let metadata = fs::metadata(&path).ok()?;
            Some((metadata.modified().ok()?, metadata.len(), path))
        };
        let mut entries: Vec<_> = paths.filter_map(described).collect();
        entries.sort();
        let mut kept = 0;
        for (_, length, path) in entries.into_iter().rev() {
            kept += length;
            if kept > self.limit {
                // Another host may have been first, and Windows keeps a file that is mapped.
                fs::remove_file(path).ok();
            }
        }
        Ok(())
    }

    fn path(&self, engine: &Engine, digest: &str) -> PathBuf {
        let mut hasher = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut hasher);
        self.folder.join(format!("{digest}-{:016x}.{EXTENSION}", hasher.finish()))
    }
}
