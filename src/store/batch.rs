//! The changes that one SQLite transaction writes. Of several changes to one row, only the last is kept.

use std::collections::BTreeMap;

use bytes::Bytes;
use rusqlite::Connection;

use crate::contract::ids::Id;

#[derive(Default)]
pub(crate) struct Batch {
    purged: Vec<Id>,
    records: BTreeMap<(&'static str, String), Option<String>>,
    entries: BTreeMap<(Id, Id), Option<Bytes>>,
}

impl Batch {
    /// Writes a record of the host's, or with no body deletes it.
    pub fn record(&mut self, kind: &'static str, key: String, body: Option<String>) {
        self.records.insert((kind, key), body);
    }

    /// Writes an entry of an app's store, or with no value deletes it.
    pub fn entry(&mut self, app: Id, key: Id, value: Option<Bytes>) {
        self.entries.insert((app, key), value);
    }

    /// Deletes an app's whole store.
    pub fn purge(&mut self, app: Id) {
        self.entries.retain(|(owner, _), _| *owner != app);
        self.purged.push(app);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.purged.is_empty() && self.records.is_empty() && self.entries.is_empty()
    }

    pub(super) fn write(&self, connection: &Connection) -> rusqlite::Result<()> {
        let run = |sql| connection.prepare_cached(sql)?.execute([]);
        run("BEGIN IMMEDIATE")?;
        let written = self.write_rows(connection).and_then(|()| run("COMMIT"));
        // After some errors, a full disk among them, SQLite has rolled back by itself.
        if !connection.is_autocommit() {
            run("ROLLBACK")?;
        }
        written.map(drop)
    }

    fn write_rows(&self, connection: &Connection) -> rusqlite::Result<()> {
        let sql = |text| connection.prepare_cached(text);
        for app in &self.purged {
            sql("DELETE FROM entries WHERE app = ?")?.execute([&**app])?;
        }
        for ((kind, key), body) in &self.records {
            match body {
                Some(body) => sql("REPLACE INTO records VALUES (?, ?, ?)")?.execute((kind, key, body)),
                None => sql("DELETE FROM records WHERE kind = ? AND key = ?")?.execute((kind, key)),
            }?;
        }
        let upsert = "INSERT INTO entries VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET value = excluded.value";
        for ((app, key), value) in &self.entries {
            match value {
                Some(value) => sql(upsert)?.execute((&**app, &**key, &value[..])),
                None => sql("DELETE FROM entries WHERE app = ? AND key = ?")?.execute((&**app, &**key)),
            }?;
        }
        Ok(())
    }
}
