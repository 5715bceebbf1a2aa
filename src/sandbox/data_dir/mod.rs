//! The folder that a guest sees as `/data`, and its quota (D4).
//!
//! wasmtime-wasi has no hook for a quota, so whatever can change the folder's size is done here, on cap-std,
//! which keeps every path inside. An entry counts one block, and a file its length, holes included, once for
//! all its links and until it is both deleted and closed.

mod entries;
mod file;
mod filesystem;
mod streams;
mod tree;

use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::{fs, io};

use cap_std::ambient_authority;
use cap_std::fs::Dir;
use foldhash::HashMap;
use parking_lot::Mutex;

use self::file::{FileId, Node};
pub(super) use self::filesystem::{Files, FilesView, link};
use crate::call::{Home, Level};
use crate::contract::error::{Error, Result};

/// What a file, a folder or a link counts toward the limit `disk`, beside its content.
const ENTRY_BYTES: u64 = 4096;

pub(crate) struct DataDir {
    home: Arc<Home>,
    path: PathBuf,
    /// The folder's own id, once it has been measured. Whatever adds, removes or opens an entry holds this.
    root: Mutex<Option<FileId>>,
    /// The files that either instance has open.
    nodes: Mutex<HashMap<FileId, Weak<Node>>>,
}

/// Why the guest's operation failed.
#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("the dataDir is past one of its limits")]
    Quota,
}

impl DataDir {
    pub fn new(home: Arc<Home>, path: PathBuf) -> Arc<Self> {
        Arc::new(Self { home, path, root: Mutex::default(), nodes: Mutex::default() })
    }

    pub fn is_prepared(&self) -> bool {
        self.root.try_lock().is_some_and(|root| root.is_some())
    }

    /// Makes the folder, and counts what it holds toward the quota. This blocks.
    pub fn prepare(&self) -> Result<()> {
        let mut root = self.root.lock();
        let measure = || {
            fs::create_dir_all(&self.path)?;
            let folder = Dir::open_ambient_dir(&self.path, ambient_authority())?;
            io::Result::Ok((FileId::of(&folder.dir_metadata()?), tree::measure(&folder)?))
        };
        if root.is_none() {
            let (id, size) = measure().map_err(|cause| Error::storage("read the app's dataDir", cause))?;
            self.home.quota.files.adjust(size.entries as i64);
            self.home.quota.bytes.adjust((size.bytes + size.entries * ENTRY_BYTES) as i64);
            *root = Some(id);
        }
        Ok(())
    }

    /// Deletes the folder of an app whose store is gone too, which makes its quota whole. This blocks.
    pub fn purge(&self) -> Result<()> {
        let mut root = self.root.lock();
        *root = None;
        for allowance in [&self.home.quota.bytes, &self.home.quota.files] {
            allowance.adjust(i64::MIN);
        }
        match fs::remove_dir_all(&self.path) {
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
                Err(Error::storage("delete the dataDir", cause))
            }
            _ => Ok(()),
        }
    }

    fn take_bytes(&self, bytes: u64) -> Result<(), Failure> {
        self.home
            .quota
            .bytes
            .take(bytes)
            .then_some(())
            .ok_or_else(|| self.past("disk", self.home.limits().disk))
    }

    fn return_bytes(&self, bytes: u64) {
        self.home.quota.bytes.adjust(-(bytes as i64));
    }

    /// WASI's error has no room for the limit's name, so that goes to the log.
    fn past(&self, name: &str, limit: impl std::fmt::Display) -> Failure {
        self.home
            .log
            .write(Level::Warn, &format!("quota_exceeded: in the dataDir, the limit `{name}` is {limit}"));
        Failure::Quota
    }
}
