//! The state folder: its layout, and the lock that gives it to one process (S1).

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use crate::contract::error::{Code, Error, Result};

pub(super) struct StateFolder {
    path: PathBuf,
    /// The system frees it when the process ends, however that happens.
    lock: File,
}

impl StateFolder {
    /// Takes the folder, and makes it where it is missing. This blocks.
    pub fn take(path: &Path) -> Result<Self> {
        let failed =
            |cause| Error::storage(format_args!("use {} as the state folder", path.display()), cause);
        let path = std::path::absolute(path).map_err(failed)?;
        make_private(&path).map_err(failed)?;
        let lock = File::options().append(true).create(true).open(path.join("lock")).map_err(failed)?;
        // Windows lets nobody read a locked file, so the holder's id has a file of its own.
        let holder = path.join("pid");
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::Error(cause)) => return Err(failed(cause)),
            Err(TryLockError::WouldBlock) => {
                let holder = fs::read_to_string(holder).unwrap_or_default();
                let detail = format!(
                    "process {holder} holds {}: stop it, or use another state folder",
                    path.display()
                );
                return Err(Error::new(Code::StateLocked, detail));
            }
        }
        let folder = Self { path, lock };
        fs::write(holder, std::process::id().to_string()).map_err(failed)?;
        fs::create_dir_all(folder.releases()).map_err(failed)?;
        Ok(folder)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn database(&self) -> PathBuf {
        self.path.join("wakehost.db")
    }

    /// Holds a folder for each installed copy of an app.
    pub fn releases(&self) -> PathBuf {
        self.path.join("releases")
    }

    pub fn data_dir(&self, app: &str) -> PathBuf {
        // Bare, an id such as `con` could be no folder's name on Windows.
        self.path.join("data").join(format!("app-{app}"))
    }

    pub fn release(&self) {
        // If this fails, closing the file still frees it.
        self.lock.unlock().ok();
    }
}

impl Drop for StateFolder {
    /// A child process that is being started shares the file for a moment, so closing it is not enough.
    fn drop(&mut self) {
        self.release();
    }
}

/// Makes a folder that only its owner can read. On Windows it inherits that from the user's profile.
pub(super) fn make_private(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).create(path)?;
    #[cfg(unix)]
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    Ok(())
}
