//! The only SQL: everything that the host keeps, behind load, read and commit.
//!
//! There are two tables. `records` holds the host's own state as JSON, and is read whole at start.
//! `entries` holds the apps' stores, and is read as calls ask.

mod batch;
mod commit;
mod schema;
mod writer;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::JoinHandle;

use bytes::Bytes;
use parking_lot::Mutex;
use rusqlite::{Connection, OpenFlags, OptionalExtension};

pub(crate) use self::batch::Batch;
pub(crate) use self::commit::Commit;
use self::writer::Queue;
use crate::contract::error::{Error, Result};

/// The database of one state folder.
pub(crate) struct Store {
    path: PathBuf,
    queue: Arc<Queue>,
    writer: Mutex<Option<JoinHandle<()>>>,
    /// Idle connections for reading, at most one for each thread. None once the store has closed.
    readers: Mutex<Option<Vec<Connection>>>,
}

impl Store {
    /// Opens or creates the database, and passes each record's kind and body to `load`.
    pub fn open(path: &Path, mut load: impl FnMut(&str, &str) -> Result<()>) -> Result<Self> {
        let connection = schema::open(path)?;
        {
            let mut select = connection.prepare("SELECT kind, body FROM records").map_err(unreadable)?;
            let mut rows = select.query([]).map_err(unreadable)?;
            while let Some(row) = rows.next().map_err(unreadable)? {
                let (kind, body): (String, String) = row.try_into().map_err(unreadable)?;
                load(&kind, &body)?;
            }
        }
        let queue = Arc::new(Queue::default());
        let writer = writer::spawn(connection, queue.clone())?;
        let readers = Mutex::new(Some(Vec::new()));
        Ok(Self { path: path.to_owned(), queue, writer: Mutex::new(Some(writer)), readers })
    }

    /// The durable value of an app's key.
    pub fn get(&self, app: &str, key: &str) -> Result<Option<Bytes>> {
        self.read(|connection| {
            let mut select =
                connection.prepare_cached("SELECT value FROM entries WHERE app = ? AND key = ?")?;
            select.query_row((app, key), |row| row.get::<_, Vec<u8>>(0).map(Bytes::from)).optional()
        })
    }

    /// The length of that value, without reading it.
    pub fn length(&self, app: &str, key: &str) -> Result<Option<usize>> {
        self.read(|connection| {
            let sql = "SELECT length(value) FROM entries WHERE app = ? AND key = ?";
            let length = connection.prepare_cached(sql)?.query_row((app, key), |row| row.get::<_, u32>(0));
            Ok(length.optional()?.map(|length| length as usize))
        })
    }

    /// Passes an app's entries, from the key `from` on, to `visit` until it returns false.
    pub fn scan(&self, app: &str, from: &str, mut visit: impl FnMut(&str, &[u8]) -> bool) -> Result<()> {
        self.read(|connection| {
            let sql = "SELECT key, value FROM entries WHERE app = ? AND key >= ? ORDER BY key";
            let mut select = connection.prepare_cached(sql)?;
            let mut rows = select.query((app, from))?;
            while let Some(row) = rows.next()?
                && visit(row.get_ref(0)?.as_str()?, row.get_ref(1)?.as_blob()?)
            {}
            Ok(())
        })
    }

    /// Adds to the next commit. With nothing added, the commit returned is the latest one.
    pub fn submit(&self, add: impl FnOnce(&mut Batch)) -> Commit {
        self.queue.submit(add)
    }

    /// Whether a commit has failed. Every later one fails too, as it may rest on that one, until [`Self::resume`].
    pub fn is_halted(&self) -> bool {
        self.queue.is_halted()
    }

    /// Takes commits again, once the caller has forgotten everything that failed.
    pub fn resume(&self) {
        self.queue.resume();
    }

    /// Commits what is waiting, and closes the database.
    pub fn close(&self) {
        self.readers.lock().take();
        self.queue.close();
        // The lock is held until the writer has ended, so that a second caller waits for that too.
        let mut writer = self.writer.lock();
        if writer.take().is_some_and(|writer| writer.join().is_err()) {
            tracing::error!("the store's writer panicked");
        }
    }

    fn read<T>(&self, query: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        let idle = self.readers.lock().as_mut().ok_or_else(Error::shut_down)?.pop();
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = idle.map_or_else(|| Connection::open_with_flags(&self.path, flags), Ok);
        let connection = connection.map_err(unreadable)?;
        let result = query(&connection).map_err(unreadable);
        if let Some(idle) = self.readers.lock().as_mut() {
            idle.push(connection);
        }
        result
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        self.close();
    }
}

fn unreadable(cause: rusqlite::Error) -> Error {
    Error::storage("read the database", cause)
}
