//! Opening, adding, moving and removing entries. Each of these blocks, and is whole even if its call is cut short.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::Arc;

use cap_fs_ext::{DirExt, FollowSymlinks, MetadataExt, OpenOptionsFollowExt, OpenOptionsMaybeDirExt};
use cap_std::fs::{Dir, File, OpenOptions};

use super::file::{FileId, Node};
use super::{DataDir, ENTRY_BYTES, Failure, tree};

/// How a guest asks for an entry to be opened.
pub(super) struct Opening {
    pub follow: bool,
    pub read: bool,
    pub write: bool,
    pub create: bool,
    pub exclusive: bool,
}

impl Opening {
    fn options(&self) -> OpenOptions {
        let mut options = OpenOptions::new();
        options.read(self.read).write(self.write).maybe_dir(true).follow(FollowSymlinks::follow(self.follow));
        options
    }
}

/// A folder, or a file with its node.
type Opened = Result<(File, Option<Arc<Node>>), Failure>;

impl DataDir {
    pub(super) fn open(self: &Arc<Self>, folder: &Dir, path: &str, how: &Opening) -> Opened {
        let _entries = self.root.lock();
        self.open_existing(folder, path, how).unwrap_or_else(|| {
            let create = || folder.open_with(path, how.options().create(true).create_new(how.exclusive));
            self.with_node(self.add_entry(create)?)
        })
    }

    /// The same, unless it would have to wait or to add an entry. Only looking is quicker than a change of thread.
    pub(super) fn open_at_once(self: &Arc<Self>, folder: &Dir, path: &str, how: &Opening) -> Option<Opened> {
        let _entries = self.root.try_lock()?;
        self.open_existing(folder, path, how)
    }

    /// None means that the entry is to be created.
    fn open_existing(self: &Arc<Self>, folder: &Dir, path: &str, how: &Opening) -> Option<Opened> {
        match folder.open_with(path, &how.options()) {
            Ok(_) if how.create && how.exclusive => {
                Some(Err(io::Error::from(ErrorKind::AlreadyExists).into()))
            }
            Ok(file) => Some(self.with_node(file)),
            Err(error) if how.create && error.kind() == ErrorKind::NotFound => None,
            Err(error) => Some(Err(error.into())),
        }
    }

    fn with_node(self: &Arc<Self>, file: File) -> Opened {
        let node = file.metadata()?.is_file().then(|| self.node(|| file.metadata())).transpose()?;
        Ok((file, node))
    }

    pub(super) fn make_folder(&self, folder: &Dir, path: &str) -> Result<(), Failure> {
        let root = self.root.lock();
        self.check_depth(tree::depth(parent(folder, path)?, *root)? + 1)?;
        self.add_entry(|| folder.create_dir(path))
    }

    pub(super) fn remove_folder(&self, folder: &Dir, path: &str) -> Result<(), Failure> {
        let _entries = self.root.lock();
        folder.remove_dir(path)?;
        self.return_entry();
        Ok(())
    }

    pub(super) fn link(&self, folder: &Dir, path: &str, to_folder: &Dir, to: &str) -> Result<(), Failure> {
        let _entries = self.root.lock();
        self.add_entry(|| folder.hard_link(path, to_folder, to))
    }

    pub(super) fn symlink(&self, folder: &Dir, target: &str, path: &str) -> Result<(), Failure> {
        let _entries = self.root.lock();
        self.add_entry(|| DirExt::symlink(folder, target, path))
    }

    pub(super) fn unlink(self: &Arc<Self>, folder: &Dir, path: &str) -> Result<(), Failure> {
        let _entries = self.root.lock();
        self.remove_entry(folder, path, || folder.remove_file_or_symlink(path))
    }

    pub(super) fn rename(
        self: &Arc<Self>,
        folder: &Dir,
        path: &str,
        to_folder: &Dir,
        to: &str,
    ) -> Result<(), Failure> {
        let root = self.root.lock();
        let moved = folder.symlink_metadata(itself(path))?;
        if moved.is_dir() {
            let height = tree::measure(&folder.open_dir_nofollow(itself(path))?)?.height;
            self.check_depth(tree::depth(parent(to_folder, to)?, *root)? + 1 + height)?;
        }
        let rename = || folder.rename(path, to_folder, to);
        match to_folder.symlink_metadata(itself(to)) {
            // Between two names of one file, a rename does nothing.
            Ok(replaced) if FileId::of(&replaced) != FileId::of(&moved) => {
                self.remove_entry(to_folder, to, rename)
            }
            _ => Ok(rename()?),
        }
    }

    fn add_entry<T>(&self, add: impl FnOnce() -> io::Result<T>) -> Result<T, Failure> {
        self.take_bytes(ENTRY_BYTES)?;
        if !self.home.quota.files.take(1) {
            self.return_bytes(ENTRY_BYTES);
            return Err(self.past("files", self.home.limits().files));
        }
        Ok(add().inspect_err(|_| self.return_entry())?)
    }

    /// Runs `remove`, which takes the entry at `path` away, and with its last name a file.
    fn remove_entry(
        self: &Arc<Self>,
        folder: &Dir,
        path: &str,
        remove: impl FnOnce() -> io::Result<()>,
    ) -> Result<(), Failure> {
        let metadata = || folder.symlink_metadata(itself(path));
        let entry = metadata()?;
        let freed = (entry.is_file() && entry.nlink() == 1).then(|| self.node(metadata)).transpose()?;
        remove()?;
        freed.inspect(|node| node.delete());
        self.return_entry();
        Ok(())
    }

    fn return_entry(&self) {
        self.home.quota.files.adjust(-1);
        self.return_bytes(ENTRY_BYTES);
    }

    fn check_depth(&self, depth: usize) -> Result<(), Failure> {
        if depth <= tree::DEPTH { Ok(()) } else { Err(self.past("depth of folders", tree::DEPTH)) }
    }
}

/// With a slash at its end, a path would name what a link points at.
fn itself(path: &str) -> &str {
    Some(path.trim_end_matches('/')).filter(|path| !path.is_empty()).unwrap_or(path)
}

fn parent(folder: &Dir, path: &str) -> io::Result<Dir> {
    folder.open_dir(
        Path::new(path).parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new(".")),
    )
}
