//! The size and the depth of a tree of folders. No link is followed.

use std::io;

use cap_fs_ext::{DirExt, MetadataExt};
use cap_std::ambient_authority;
use cap_std::fs::Dir;
use foldhash::HashSet;

use super::file::FileId;

/// How deep folders may nest. Walking or deleting a tree takes a stack frame and a descriptor for each level.
pub(super) const DEPTH: usize = 64;

#[derive(Default)]
pub(super) struct Size {
    pub entries: u64,
    pub bytes: u64,
    /// The levels of folders below the one measured.
    pub height: usize,
    linked: HashSet<FileId>,
}

pub(super) fn measure(folder: &Dir) -> io::Result<Size> {
    let mut size = Size::default();
    size.add(folder, 0).map(|()| size)
}

impl Size {
    fn add(&mut self, folder: &Dir, level: usize) -> io::Result<()> {
        self.height = self.height.max(level);
        for entry in folder.entries()? {
            let name = entry?.file_name();
            let metadata = folder.symlink_metadata(&name)?;
            self.entries += 1;
            if metadata.is_dir() {
                self.add(&folder.open_dir_nofollow(&name)?, level + 1)?;
            } else if metadata.is_file()
                && (metadata.nlink() == 1 || self.linked.insert(FileId::of(&metadata)))
            {
                self.bytes += metadata.len();
            }
        }
        Ok(())
    }
}

/// How many levels `folder` lies below `root`.
pub(super) fn depth(mut folder: Dir, root: Option<FileId>) -> io::Result<usize> {
    let mut depth = 0;
    while depth < DEPTH && Some(FileId::of(&folder.dir_metadata()?)) != root {
        folder = folder.open_parent_dir(ambient_authority())?;
        depth += 1;
    }
    Ok(depth)
}
