//! The transcripts of chats and private sessions: a file for each, with one record to a line.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;
use serde::Serialize;
use serde_json::{Value, json};

use super::AgentKind;
use crate::drivers::{Failure, Finish, Update};
use crate::{Error, Host, Result};

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub(super) enum Record<'a> {
    /// A turn starts. `app` and `message` are a wake's.
    Turn {
        id: &'a str,
        agent: AgentKind,
        app: Option<&'a str>,
        message: Option<&'a str>,
        prompt: &'a str,
    },
    End {
        outcome: Outcome,
        cause: Option<String>,
    },
    #[serde(untagged)]
    Update(Update),
}

impl From<Result<Finish, Failure>> for Record<'_> {
    fn from(ended: Result<Finish, Failure>) -> Self {
        match ended {
            Ok(Finish::Done) => Self::End { outcome: Outcome::Done, cause: None },
            Ok(Finish::Cancelled) => Self::End { outcome: Outcome::Stopped, cause: None },
            Err(failure) => Self::End { outcome: Outcome::Failed, cause: Some(failure.0) },
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Outcome {
    Done,
    Stopped,
    Failed,
    /// The process ended first.
    Interrupted,
}

/// Part of a transcript, and where the rest will start.
#[derive(Default, Serialize)]
pub(super) struct Excerpt {
    pub records: Vec<Value>,
    next: u64,
}

fn milliseconds(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64)
}

pub(super) struct Transcripts {
    host: Host,
    folder: PathBuf,
    turns: Mutex<HashMap<String, Arc<tokio::sync::Mutex<()>>>>,
}

impl Transcripts {
    /// Opens the folder, and ends each turn that the last process left open.
    pub fn open(host: &Host, folder: &Path) -> Result<Self> {
        fs::create_dir_all(folder).map_err(|cause| Error::storage("make the transcripts' folder", cause))?;
        let transcripts = Self { host: host.clone(), folder: folder.to_owned(), turns: Mutex::default() };
        for session in host.sessions() {
            if transcripts.read(&session.id, 0)?.records.last().is_some_and(|last| last["type"] != "end") {
                transcripts.append(&session.id, &Record::End { outcome: Outcome::Interrupted, cause: None });
            }
        }
        Ok(transcripts)
    }

    fn file(&self, session: &str) -> PathBuf {
        // Two ids may differ only in case, which file names on macOS and Windows cannot.
        self.folder.join(format!("{}.jsonl", blake3::hash(session.as_bytes())))
    }

    /// Fails unless this is a chat or a private session.
    pub fn check(&self, session: &str) -> Result<()> {
        self.host.agent_session(session).map(drop).or_else(|_| self.host.find_session(session).map(drop))
    }

    /// When a transcript last grew, or 0.
    pub fn updated_at(&self, session: &str) -> u64 {
        fs::metadata(self.file(session)).and_then(|file| file.modified()).map_or(0, milliseconds)
    }

    /// The right to write down a turn. Once one is stopped, the next can start before its end is written.
    pub async fn hold_for_turn(&self, session: &str) -> tokio::sync::OwnedMutexGuard<()> {
        let turn = self.turns.lock().entry(session.into()).or_default().clone();
        turn.lock_owned().await
    }

    /// Adds a record, and gives it as it is kept. A transcript that cannot be written fails no turn.
    pub fn append(&self, session: &str, record: &Record) -> Value {
        let mut record = json!(record);
        record["at"] = milliseconds(SystemTime::now()).into();
        if self.check(session).is_err() {
            return record;
        }
        let write = || -> io::Result<()> {
            // The first line break ends whatever a crash or a full disk has left half written.
            let line = format!("\n{record}\n");
            File::options().create(true).append(true).open(self.file(session))?.write_all(line.as_bytes())
        };
        if let Err(cause) = write() {
            tracing::error!("cannot add to the transcript of {session}: {cause}");
        }
        record
    }

    /// The whole records that follow the position `after`.
    pub fn read(&self, session: &str, after: u64) -> Result<Excerpt> {
        let mut bytes = Vec::new();
        let read = File::open(self.file(session)).and_then(|mut file| {
            file.seek(SeekFrom::Start(after.min(file.metadata()?.len())))?;
            file.read_to_end(&mut bytes)
        });
        match read {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Excerpt::default()),
            read => read.map_err(|cause| Error::storage("read the transcript", cause))?,
        };
        let whole = bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1);
        let lines = bytes[..whole].split(|byte| *byte == b'\n');
        let records = lines.filter_map(|line| serde_json::from_slice(line).ok()).collect();
        Ok(Excerpt { records, next: after + whole as u64 })
    }

    pub fn remove(&self, session: &str) {
        self.turns.lock().remove(session);
        // A chat that had no turn has no file.
        fs::remove_file(self.file(session)).ok();
    }
}
