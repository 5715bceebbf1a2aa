//! How a bridge finds the host of a state folder.
//!
//! The host writes its address to one file, and then locks another for as long as it holds the folder. So a
//! file that a crash left behind is never trusted, and looking never gets in the way of a host that starts.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};
use url::Url;

const FILE: &str = "host.json";
const LOCK: &str = "host.lock";

#[derive(Serialize, Deserialize)]
pub(super) struct Beacon {
    pub url: Url,
    pub token: String,
    pub pid: u32,
}

impl Beacon {
    /// Announces this process until the returned file is dropped. It must hold the state folder.
    pub(super) fn light(&self, state: &Path) -> io::Result<File> {
        // Only its owner can read a temporary file.
        let mut file = tempfile::NamedTempFile::new_in(state)?;
        io::Write::write_all(&mut file, &serde_json::to_vec(self)?)?;
        file.persist(state.join(FILE))?;
        let lock = File::create(state.join(LOCK))?;
        lock.lock()?;
        Ok(lock)
    }

    pub(super) fn find(state: &Path) -> Option<Self> {
        let Err(TryLockError::WouldBlock) = File::open(state.join(LOCK)).ok()?.try_lock_shared() else {
            return None;
        };
        serde_json::from_slice(&std::fs::read(state.join(FILE)).ok()?).ok()
    }
}
