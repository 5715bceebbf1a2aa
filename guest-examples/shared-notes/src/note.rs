//! Notes as plain files in the dataDir. A file is named by a number, so no text of a caller is ever a path.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use wakehost_guest::prelude::*;

pub type Id = u32;

#[derive(Serialize)]
pub struct Note {
    pub id: Id,
    pub text: String,
    /// Changes with the text.
    pub revision: String,
}

/// What a list shows of a note.
#[derive(Serialize)]
pub struct Summary {
    pub id: Id,
    pub title: String,
    preview: String,
    /// Milliseconds since the Unix epoch.
    updated: u128,
}

impl Note {
    pub fn read(id: Id) -> Result<Self> {
        Ok(Self::new(id, found(id, fs::read_to_string(path(id)))?))
    }

    /// No rollback restores a file, so the text goes to a draft first: a full disk leaves the note as it was.
    pub fn write(id: Id, text: String) -> Result<Self> {
        let draft = Path::new(DATA_DIR).join("draft");
        let written = File::create(&draft).and_then(|mut file| {
            file.write_all(text.as_bytes())?;
            file.sync_all()
        });
        if let Err(error) = written.and_then(|()| fs::rename(&draft, path(id))) {
            _ = fs::remove_file(draft);
            return Err(Error::status(507, format!("The note was not saved: {}.", error.kind())));
        }
        Ok(Self::new(id, text))
    }

    fn new(id: Id, text: String) -> Self {
        let revision = format!("{:016x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(&text));
        Self { id, text, revision }
    }
}

pub fn remove(id: Id) -> Result {
    found(id, fs::remove_file(path(id)))
}

/// The first id after `last` that no file has.
pub fn free_id(last: Id) -> Result<Id> {
    Ok((last + 1..Id::MAX).find(|&id| !path(id).exists()).ok_or("the ids are used up")?)
}

/// Every note, latest change first.
pub fn list() -> Result<Vec<Summary>> {
    let mut notes = Vec::new();
    for entry in fs::read_dir(DATA_DIR)? {
        let name = entry?.file_name();
        if let Some(id) = name.to_str().and_then(|name| name.strip_suffix(".md")?.parse().ok()) {
            notes.push(summary(id)?);
        }
    }
    notes.sort_by_key(|note| Reverse((note.updated, note.id)));
    Ok(notes)
}

/// Reads only the start of the file.
pub fn summary(id: Id) -> Result<Summary> {
    let file = File::open(path(id))?;
    let updated = file.metadata()?.modified()?.duration_since(UNIX_EPOCH)?.as_millis();
    let mut start = Vec::new();
    file.take(1024).read_to_end(&mut start)?;
    let start = start.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let lines = start.lines().map(|line| line.trim_start_matches('#').trim()).filter(|line| !line.is_empty());
    let mut lines = lines.map(|line| line.chars().take(80).collect());
    let title = lines.next().unwrap_or("Untitled".into());
    Ok(Summary { id, title, preview: lines.next().unwrap_or_default(), updated })
}

fn path(id: Id) -> PathBuf {
    Path::new(DATA_DIR).join(format!("{id}.md"))
}

fn found<T>(id: Id, result: io::Result<T>) -> Result<T> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            Err(Error::status(404, format!("There is no note {id}.")))
        }
        result => Ok(result?),
    }
}
