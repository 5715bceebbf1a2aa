//! The paths that an app may hold: those that stay inside it, and mean the same on Linux, macOS and Windows.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use crate::contract::error::quoted;

const LONGEST: usize = 255;

/// Refuses a path, with a clause that says why.
pub(super) fn check(path: &str) -> Result<(), &'static str> {
    let any_part = |is: fn(&str) -> bool| path.split('/').any(is);
    let why = if path.starts_with('/') || path.get(1..3).is_some_and(|drive| matches!(drive, ":/" | ":\\")) {
        "which is an absolute path"
    } else if path.contains('\\') {
        "which has a backslash, where paths take forward slashes"
    } else if any_part(|part| part == "..") {
        "which leaves its folder by `..`"
    } else if any_part(|part| matches!(part, "" | ".")) {
        "which names no file or folder"
    } else if path.contains(char::REPLACEMENT_CHARACTER) {
        "whose name is not UTF-8"
    } else if path.len() > LONGEST {
        "whose path is longer than 255 bytes"
    } else if any_part(is_impossible_on_windows) {
        "whose name cannot exist on Windows"
    } else {
        return Ok(());
    };
    Err(why)
}

/// Whether `path` is relative, and stays inside its folder on every system.
#[cfg(feature = "cli")]
pub(crate) fn is_portable(path: &str) -> bool {
    check(path).is_ok()
}

fn is_impossible_on_windows(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name).trim_end().to_ascii_uppercase();
    let port = stem.strip_prefix("COM").or(stem.strip_prefix("LPT"));
    matches!(&*stem, "CON" | "PRN" | "AUX" | "NUL" | "CONIN$" | "CONOUT$")
        || port.is_some_and(|digit| digit.chars().count() == 1 && "0123456789¹²³".contains(digit))
        || name.ends_with(['.', ' '])
        || name.contains(|c: char| c.is_control() || "<>:\"|?*".contains(c))
}

/// The folders on the way to `path`, outermost first.
pub(super) fn folders_of(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}

/// The files and folders of one app, as a file system that ignores case and composition knows them.
#[derive(Default)]
pub(super) struct Names<'a> {
    /// Each one's own spelling, and whether it is a folder.
    known: HashMap<String, (&'a str, bool)>,
    folders: usize,
}

impl<'a> Names<'a> {
    /// Adds a file and its folders, or refuses it with a clause that says why.
    pub fn add(&mut self, file: &'a str) -> Result<(), String> {
        for new in folders_of(file).map(|folder| (folder, true)).chain([(file, false)]) {
            match self.known.insert(new.0.to_uppercase().to_lowercase().nfd().collect(), new) {
                None => self.folders += usize::from(new.1),
                Some(old) if old == new => {}
                Some((old, _)) if old == new.0 => return Err(format!("though {} is a file", quoted(old))),
                Some((old, _)) => {
                    return Err(format!("which collides with {} on macOS or Windows", quoted(old)));
                }
            }
        }
        Ok(())
    }

    pub fn folders(&self) -> usize {
        self.folders
    }
}
