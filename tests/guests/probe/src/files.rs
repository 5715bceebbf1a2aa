//! The steps that call `wasi:filesystem`. They bypass libc, so that the host sees each path as written.

use std::cell::RefCell;
use std::rc::Rc;

use serde::Deserialize;
use serde_json::{Value, json};
use wasip2::filesystem::preopens;
use wasip2::filesystem::types::{Descriptor, DescriptorFlags, ErrorCode, OpenFlags, PathFlags};
use wasip2::io::streams::{OutputStream, StreamError};

use crate::refusal;
use crate::text::Text;

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "kebab-case")]
pub enum Step {
    /// Reports the names of the folders that the guest was given.
    Preopens,
    /// Opens or creates a file, and holds it across calls. Reports its handle, a number from 0.
    Open {
        path: String,
    },
    Close {
        handle: usize,
    },
    /// Reports up to 1 MiB, as text.
    Read {
        file: File,
    },
    /// Creates the file if need be, and writes at `offset`: directly, or through a stream.
    Write {
        file: File,
        data: Text,
        #[serde(default)]
        offset: u64,
        #[serde(default)]
        stream: bool,
    },
    Append {
        file: File,
        data: Text,
    },
    SetSize {
        file: File,
        size: u64,
    },
    /// Opens the file with the flag `truncate`.
    Truncate {
        path: String,
    },
    Size {
        file: File,
    },
    /// Reports the folder's names, sorted.
    List {
        path: String,
    },
    Remove {
        path: String,
    },
    MakeFolder {
        path: String,
    },
    RemoveFolder {
        path: String,
    },
    Rename {
        from: String,
        to: String,
    },
    Link {
        from: String,
        to: String,
    },
    /// Makes the link `path`, which points at `target`.
    Symlink {
        path: String,
        target: String,
    },
    ReadLink {
        path: String,
    },
    #[serde(other)]
    Other,
}

/// A path, or a handle from `open`.
#[derive(Deserialize)]
#[serde(untagged)]
pub enum File {
    Path(String),
    Handle(usize),
}

thread_local! {
    static DATA: Descriptor = preopens::get_directories().swap_remove(0).0;
    static HELD: RefCell<Vec<Option<Rc<Descriptor>>>> = const { RefCell::new(Vec::new()) };
}

/// Runs the step, if it is one of this module's. An error has WASI's name, such as `no-entry`.
pub fn run(step: Step) -> Option<Value> {
    if matches!(step, Step::Other) {
        return None;
    }
    Some(DATA.with(|data| attempt(data, step)).unwrap_or_else(|code| refusal(code.name(), code.message())))
}

fn attempt(data: &Descriptor, step: Step) -> Result<Value, ErrorCode> {
    let open = |path: &str, how, rights| data.open_at(PathFlags::SYMLINK_FOLLOW, path, how, rights);
    let get = |file, how, rights| match file {
        File::Path(path) => open(&path, how, rights).map(Rc::new),
        File::Handle(handle) => {
            HELD.with_borrow(|held| held.get(handle)?.clone()).ok_or(ErrorCode::BadDescriptor)
        }
    };
    let both = DescriptorFlags::READ | DescriptorFlags::WRITE;
    let readable = |file| get(file, OpenFlags::empty(), DescriptorFlags::READ);
    let writable = |file| get(file, OpenFlags::CREATE, both);
    match step {
        Step::Preopens => return Ok(preopens::get_directories().into_iter().map(|(_, name)| name).collect()),
        Step::Open { path } => {
            let file = writable(File::Path(path))?;
            HELD.with_borrow_mut(|held| held.push(Some(file)));
            return Ok(json!(HELD.with_borrow(Vec::len) - 1));
        }
        Step::Close { handle } => HELD.with_borrow_mut(|held| held[handle] = None),
        Step::Read { file } => {
            return Ok(String::from_utf8_lossy(&readable(file)?.read(1 << 20, 0)?.0).into());
        }
        Step::Write { file, data, offset, stream: true } => {
            let file = writable(file)?;
            pour(&file.write_via_stream(offset)?, &data)?;
        }
        Step::Write { file, data, offset, stream: false } => {
            let (file, mut done) = (writable(file)?, 0);
            while done < data.0.len() {
                done += file.write(&data.0.as_bytes()[done..], offset + done as u64)? as usize;
            }
        }
        Step::Append { file, data } => {
            let file = writable(file)?;
            pour(&file.append_via_stream()?, &data)?;
        }
        Step::SetSize { file, size } => writable(file)?.set_size(size)?,
        Step::Truncate { path } => drop(open(&path, OpenFlags::TRUNCATE, both)?),
        Step::Size { file } => return Ok(readable(file)?.stat()?.size.into()),
        Step::List { path } => {
            let folder = open(&path, OpenFlags::DIRECTORY, DescriptorFlags::READ)?;
            let (entries, mut names) = (folder.read_directory()?, Vec::new());
            while let Some(entry) = entries.read_directory_entry()? {
                names.push(entry.name);
            }
            names.sort();
            return Ok(names.into());
        }
        Step::Remove { path } => data.unlink_file_at(&path)?,
        Step::MakeFolder { path } => data.create_directory_at(&path)?,
        Step::RemoveFolder { path } => data.remove_directory_at(&path)?,
        Step::Rename { from, to } => data.rename_at(&from, data, &to)?,
        Step::Link { from, to } => data.link_at(PathFlags::empty(), &from, data, &to)?,
        Step::Symlink { path, target } => data.symlink_at(&target, &path)?,
        Step::ReadLink { path } => return Ok(data.readlink_at(&path)?.into()),
        Step::Other => {}
    }
    Ok(Value::Null)
}

fn pour(stream: &OutputStream, data: &Text) -> Result<(), ErrorCode> {
    let written = data.0.as_bytes().chunks(4096).try_for_each(|chunk| stream.blocking_write_and_flush(chunk));
    written.map_err(|error| match error {
        StreamError::LastOperationFailed(error) => {
            wasip2::filesystem::types::filesystem_error_code(&error).unwrap_or(ErrorCode::Io)
        }
        StreamError::Closed => ErrorCode::Pipe,
    })
}
