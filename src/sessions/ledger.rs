//! The lock around the state, and the journal that keeps it in step with the disk.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use tokio::sync::broadcast;

use super::tx::{Sequel, Tx};
use super::{Change, State};
use crate::contract::error::Result;
use crate::contract::limits::Limits;
use crate::duties::Desk;
use crate::store::{Commit, Store};

/// The changes that a reader may fall behind by before it is told to fetch again.
const CHANGES_KEPT: usize = 4096;

/// How long background work rests after a commit has failed, before it tries again.
pub(crate) const RETRY: Duration = Duration::from_secs(1);

pub(crate) struct Ledger {
    pub limits: Limits,
    pub store: Store,
    pub duties: Arc<Desk>,
    books: Mutex<Books>,
    changes: broadcast::Sender<Change>,
}

struct Books {
    state: State,
    /// The transactions whose commits have not been seen to end, oldest first.
    journal: VecDeque<(Commit, Sequel)>,
}

/// A transaction that has taken effect in memory, and is on its way to disk.
#[must_use = "nothing of a transaction may leave the host before it is durable"]
pub(crate) struct Pending {
    ledger: Arc<Ledger>,
    pub commit: Commit,
    has_sequel: bool,
}

impl Pending {
    pub async fn durable(self) -> Result<()> {
        let result = self.commit.durable().await;
        if self.has_sequel {
            self.ledger.settle(&mut self.ledger.books.lock());
        }
        result
    }
}

impl Ledger {
    pub fn open(database: &Path, limits: Limits) -> Result<Arc<Self>> {
        let mut state = State::default();
        let store = Store::open(database, |kind, body| state.load(kind, body))?;
        let books = Mutex::new(Books { state, journal: VecDeque::new() });
        Ok(Arc::new(Self {
            duties: Desk::new(&limits),
            limits,
            store,
            books,
            changes: broadcast::Sender::new(CHANGES_KEPT),
        }))
    }

    /// The state, with the changes that are not yet durable. Hold it briefly: every call needs it.
    pub fn state(&self) -> MappedMutexGuard<'_, State> {
        MutexGuard::map(self.books(), |books| &mut books.state)
    }

    /// Runs a transaction, and hands it to the writer. If `change` fails, nothing has changed.
    pub fn submit<T>(self: &Arc<Self>, change: impl FnOnce(&mut Tx) -> Result<T>) -> Result<(T, Pending)> {
        let mut books = self.books();
        let mut tx =
            Tx { state: &mut books.state, limits: &self.limits, rows: Vec::new(), sequel: Sequel::default() };
        let result = change(&mut tx);
        let Tx { rows, sequel, .. } = tx;
        let value = match result {
            Ok(value) => value,
            Err(error) => {
                sequel.undo(&mut books.state);
                return Err(error);
            }
        };
        let commit = self.store.submit(|batch| rows.into_iter().for_each(|row| row.add_to(batch)));
        let has_sequel = !sequel.is_empty();
        if has_sequel {
            books.journal.push_back((commit.clone(), sequel));
        }
        Ok((value, Pending { ledger: self.clone(), commit, has_sequel }))
    }

    /// Runs a transaction, and waits until it is durable.
    pub async fn change<T>(self: &Arc<Self>, change: impl FnOnce(&mut Tx) -> Result<T>) -> Result<T> {
        let (value, pending) = self.submit(change)?;
        pending.durable().await?;
        Ok(value)
    }

    /// The same, for one that only the disk can fail.
    pub async fn apply(self: &Arc<Self>, change: impl FnOnce(&mut Tx)) -> Result<()> {
        self.change(infallible(change)).await
    }

    /// Tells the host application of something that needs no commit.
    pub fn announce(&self, change: impl FnOnce() -> Change) {
        if self.changes.receiver_count() > 0 {
            // It fails only where the last reader has just gone.
            let _ = self.changes.send(change());
        }
    }

    pub fn subscribe(&self) -> broadcast::Receiver<Change> {
        self.changes.subscribe()
    }

    fn books(&self) -> MutexGuard<'_, Books> {
        let mut books = self.books.lock();
        if self.store.is_halted() {
            self.settle(&mut books);
        }
        books
    }

    /// Undoes the transactions that have failed, and announces those that are durable.
    fn settle(&self, books: &mut Books) {
        if self.store.is_halted() {
            // Nothing can be submitted under this lock, and once this returns, every failure is marked.
            self.store.resume();
            while let Some((_, sequel)) =
                books.journal.pop_back_if(|(commit, _)| commit.succeeded() == Some(false))
            {
                sequel.undo(&mut books.state);
            }
        }
        while let Some((_, sequel)) =
            books.journal.pop_front_if(|(commit, _)| commit.succeeded() == Some(true))
        {
            sequel.actions.into_iter().for_each(|action| action());
            sequel.changes.into_iter().for_each(|change| self.announce(|| change));
        }
    }
}

/// A change that cannot fail, as a transaction.
pub(crate) fn infallible(change: impl FnOnce(&mut Tx)) -> impl FnOnce(&mut Tx) -> Result<()> {
    |tx| {
        change(tx);
        Ok(())
    }
}
