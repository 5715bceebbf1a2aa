//! The chats' transcripts: a file for each, with one record to a line.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;

use super::AgentKind;
use crate::drivers::Update;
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
    records: Vec<Value>,
    next: u64,
}

pub(super) struct Transcripts {
    host: Host,
    folder: PathBuf,
}

impl Transcripts {
    /// Opens the folder, and ends each turn that the last process left open.
    pub fn open(host: &Host, folder: &Path) -> Result<Self> {
        fs::create_dir_all(folder).map_err(|cause| Error::storage("make the transcripts' folder", cause))?;
        let transcripts = Self { host: host.clone(), folder: folder.to_owned() };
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

    /// Adds a record. A transcript that cannot be written fails no turn.
    pub fn append(&self, session: &str, record: &Record) {
        if self.host.find_session(session).is_err() {
            return;
        }
        let write = || -> io::Result<()> {
            // The first line break ends whatever a crash or a full disk has left half written.
            let line = format!("\n{}\n", serde_json::to_string(record)?);
            File::options().create(true).append(true).open(self.file(session))?.write_all(line.as_bytes())
        };
        if let Err(cause) = write() {
            tracing::error!("cannot add to the transcript of {session}: {cause}");
        }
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
        // A chat that had no turn has no file.
        fs::remove_file(self.file(session)).ok();
    }
}
