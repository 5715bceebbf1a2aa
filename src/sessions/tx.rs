//! One change to the state, made of any number of records.

use std::ops::Deref;
use std::sync::Arc;

use bytes::Bytes;
use tokio_util::sync::CancellationToken;

use super::Change;
use super::state::{Record, State, Stored};
use crate::contract::ids::Id;
use crate::contract::limits::Limits;
use crate::store::Batch;

/// A transaction. It reads as the [`State`], its own changes included. Each kind of record adds its
/// operations to this, in its own file.
pub(crate) struct Tx<'a> {
    pub(super) state: &'a mut State,
    pub(super) limits: &'a Limits,
    pub(super) rows: Vec<Row>,
    pub(super) sequel: Sequel,
}

/// A change to the database.
pub(super) enum Row {
    Record(&'static str, String, Option<String>),
    Entry(Id, Id, Option<Bytes>),
    Purge(Id),
}

type Undo = Box<dyn FnOnce(&mut State) + Send>;

/// What is left to do once a transaction's commit has ended, one way or the other.
#[derive(Default)]
pub(super) struct Sequel {
    undo: Vec<Undo>,
    pub changes: Vec<Change>,
    /// What else must wait until it is durable. These run under the lock of the state.
    pub actions: Vec<Box<dyn FnOnce() + Send>>,
}

impl Sequel {
    pub fn is_empty(&self) -> bool {
        self.undo.is_empty() && self.changes.is_empty() && self.actions.is_empty()
    }

    pub fn undo(self, state: &mut State) {
        self.undo.into_iter().rev().for_each(|step| step(state));
    }
}

impl Row {
    pub fn add_to(self, batch: &mut Batch) {
        match self {
            Self::Record(kind, key, body) => batch.record(kind, key, body),
            Self::Entry(app, key, value) => batch.entry(app, key, value),
            Self::Purge(app) => batch.purge(app),
        }
    }
}

impl Deref for Tx<'_> {
    type Target = State;

    fn deref(&self) -> &State {
        self.state
    }
}

impl Tx<'_> {
    /// Adds or replaces a record, in memory and on disk.
    pub fn put<R: Stored>(&mut self, record: R) -> Arc<R> {
        let body = serde_json::to_string(&record).expect("a record has only string keys");
        self.rows.push(Row::Record(R::KIND, record.key(), Some(body)));
        self.link(record)
    }

    /// Removes a record, from memory and from disk.
    pub fn remove<R: Stored>(&mut self, record: &Arc<R>) {
        self.rows.push(Row::Record(R::KIND, record.key(), None));
        self.unlink(record);
    }

    /// Writes an entry of an app's store, or with no value deletes it.
    pub fn write_entry(&mut self, app: &Id, key: &Id, value: Option<Bytes>) {
        self.rows.push(Row::Entry(app.clone(), key.clone(), value));
    }

    /// Tells the host application, once this is durable.
    pub fn announce(&mut self, change: Change) {
        self.sequel.changes.push(change);
    }

    pub(super) fn afterwards(&mut self, action: impl FnOnce() + Send + 'static) {
        self.sequel.actions.push(Box::new(action));
    }

    /// Tells whoever waits for the end of a tab, a turn or a run, once this is durable.
    pub(super) fn end_afterwards(&mut self, ended: &CancellationToken) {
        let ended = ended.clone();
        self.afterwards(move || ended.cancel());
    }

    /// Adds or replaces a record, in memory alone.
    pub(super) fn link<R: Record>(&mut self, record: R) -> Arc<R> {
        let record = Arc::new(record);
        let (added, replaced) = (record.clone(), record.clone().link(self.state));
        self.sequel.undo.push(Box::new(move |state| match replaced {
            Some(replaced) => drop(replaced.link(state)),
            None => added.unlink(state),
        }));
        record
    }

    /// Removes a record from memory.
    pub(super) fn unlink<R: Record>(&mut self, record: &Arc<R>) {
        record.unlink(self.state);
        let record = record.clone();
        self.sequel.undo.push(Box::new(move |state| drop(record.link(state))));
    }

    /// The place behind every record so far.
    pub(super) fn next_place(&mut self) -> u64 {
        self.state.last_place += 1;
        self.state.last_place
    }
}
