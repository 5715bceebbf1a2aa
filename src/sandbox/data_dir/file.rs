//! An open file, whose every change of length is counted.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Weak};

use cap_fs_ext::MetadataExt;
use cap_std::fs::Metadata;
use parking_lot::Mutex;

use super::{DataDir, Failure};
use crate::call::HeldHandle;

/// The most that one read or write moves. These run on the guest's thread, as they only touch the page cache.
pub(super) const CHUNK: usize = 64 * 1024;
/// Closing a longer file may free or flush its blocks, which takes too long for that thread.
const QUICK_TO_CLOSE: u64 = 1024 * 1024;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct FileId(u64, u64);

impl FileId {
    pub fn of(metadata: &Metadata) -> Self {
        Self(metadata.dev(), metadata.ino())
    }
}

/// A file that is open, however many times.
pub(super) struct Node {
    data_dir: Arc<DataDir>,
    id: FileId,
    /// Held for each read and write, as they move the file's position.
    length: Mutex<u64>,
    /// Whether its last name is gone, so that closing it frees its length.
    deleted: AtomicBool,
}

impl Drop for Node {
    fn drop(&mut self) {
        let mut nodes = self.data_dir.nodes.lock();
        if nodes.get(&self.id).is_some_and(|node| node.strong_count() == 0) {
            nodes.remove(&self.id);
        }
        if *self.deleted.get_mut() {
            self.data_dir.return_bytes(*self.length.get_mut());
        }
    }
}

impl DataDir {
    /// The node of a file, if it is open.
    pub(super) fn open_node(&self, metadata: &Metadata) -> Option<Arc<Node>> {
        self.nodes.lock().get(&FileId::of(metadata)).and_then(Weak::upgrade)
    }

    /// The node of a file. The caller holds the lock on entries, so that nothing else opens the file meanwhile.
    pub(super) fn node(
        self: &Arc<Self>,
        mut metadata: impl FnMut() -> io::Result<Metadata>,
    ) -> io::Result<Arc<Node>> {
        if let Some(node) = self.open_node(&metadata()?) {
            return Ok(node);
        }
        // The other instance may have written to it, and closed it, since that first look.
        let metadata = metadata()?;
        let (id, length) = (FileId::of(&metadata), Mutex::new(metadata.len()));
        let node = Arc::new(Node { data_dir: self.clone(), id, length, deleted: AtomicBool::new(false) });
        self.nodes.lock().insert(id, Arc::downgrade(&node));
        Ok(node)
    }
}

impl Node {
    pub fn delete(&self) {
        self.deleted.store(true, SeqCst);
    }
}

/// What a descriptor and its streams share.
pub(super) struct OpenFile {
    pub file: Arc<File>,
    pub node: Arc<Node>,
    pub _handle: HeldHandle,
}

impl OpenFile {
    pub fn is_empty(&self) -> bool {
        *self.node.length.lock() == 0
    }

    /// Nothing read means the end of the file.
    pub fn read(&self, offset: u64, most: usize) -> io::Result<Vec<u8>> {
        let (length, mut file) = (self.node.length.lock(), &*self.file);
        let most = length.saturating_sub(offset).min(most.min(CHUNK) as u64);
        let mut bytes = vec![0; most as usize];
        if most > 0 {
            file.seek(SeekFrom::Start(offset))?;
            let read = file.read(&mut bytes)?;
            bytes.truncate(read);
        }
        Ok(bytes)
    }

    /// Writes at `offset`, or with none at the end.
    pub fn write(&self, offset: Option<u64>, bytes: &[u8]) -> Result<(), Failure> {
        let mut length = self.node.length.lock();
        let offset = offset.unwrap_or(*length);
        let end = if bytes.is_empty() { 0 } else { offset.saturating_add(bytes.len() as u64) };
        let grown = end.max(*length);
        self.resize(&mut length, grown, |mut file| {
            file.seek(SeekFrom::Start(offset)).and_then(|_| file.write_all(bytes))
        })
    }

    /// This blocks.
    pub fn set_length(&self, length: u64) -> Result<(), Failure> {
        self.resize(&mut self.node.length.lock(), length, |file| file.set_len(length))
    }

    /// Runs `change`, which is to leave the file `wanted` bytes long.
    fn resize(
        &self,
        length: &mut u64,
        wanted: u64,
        change: impl FnOnce(&File) -> io::Result<()>,
    ) -> Result<(), Failure> {
        let (data_dir, counted) = (&self.node.data_dir, wanted.max(*length));
        data_dir.take_bytes(counted - *length)?;
        let changed = change(&self.file);
        *length = match changed {
            Ok(()) => wanted,
            Err(_) => self.file.metadata().map_or(counted, |metadata| metadata.len().min(counted)),
        };
        data_dir.return_bytes(counted - *length);
        Ok(changed?)
    }
}

impl Drop for OpenFile {
    fn drop(&mut self) {
        let is_long = self.node.length.try_lock().is_none_or(|length| *length > QUICK_TO_CLOSE);
        if is_long && let Ok(runtime) = tokio::runtime::Handle::try_current() {
            let file = self.file.clone();
            runtime.spawn_blocking(move || drop(file));
        }
    }
}
