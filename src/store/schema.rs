//! The database's settings, tables and version.

use std::path::Path;

use rusqlite::Connection;

use crate::contract::error::{Code, Error, Result};

/// The step at index `n` takes a database from version `n` to the next. The version also covers the JSON
/// of the records and the layout of the state folder. A released step never changes.
const MIGRATIONS: &[&str] = &["
    CREATE TABLE records (kind TEXT, key TEXT, body TEXT NOT NULL, PRIMARY KEY (kind, key)) STRICT, WITHOUT ROWID;
    -- With a rowid, so that looking for a key never reads the large values beside it.
    CREATE TABLE entries (app TEXT NOT NULL, key TEXT NOT NULL, value BLOB NOT NULL, UNIQUE (app, key)) STRICT;
"];

/// Without `fullfsync`, macOS reports a write as done while the drive still holds it in its cache.
const SETTINGS: &str = "
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    PRAGMA fullfsync = ON;
    PRAGMA secure_delete = FAST;
    PRAGMA journal_size_limit = 16777216;
";

/// Opens the connection that writes, and brings the database to this version.
pub(super) fn open(path: &Path) -> Result<Connection> {
    let failed = |cause| Error::storage(format_args!("open {}", path.display()), cause);
    let connection = Connection::open(path).map_err(failed)?;
    let version: u32 =
        connection.pragma_query_value(None, "user_version", |row| row.get(0)).map_err(failed)?;
    let known = MIGRATIONS.len();
    let Some(steps) = MIGRATIONS.get(version as usize..) else {
        let path = path.display();
        let detail =
            format!("{path} has format {version}, and this wakehost reads up to {known}: upgrade wakehost");
        return Err(Error::new(Code::StateTooNew, detail));
    };
    connection.execute_batch(SETTINGS).map_err(failed)?;
    if !steps.is_empty() {
        let script = format!("BEGIN; {} PRAGMA user_version = {known}; COMMIT;", steps.concat());
        connection.execute_batch(&script).map_err(failed)?;
    }
    Ok(connection)
}
