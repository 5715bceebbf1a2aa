//! TOML as people save it, with errors that give the line, the cause and the nearest key.

use std::fmt::Display;
use std::ops::Range;
use std::path::Path;

use serde::de::DeserializeOwned;

/// Parses the text of `file`. An error reads `file:line: cause`.
#[cfg(any(feature = "cli", feature = "drivers"))]
pub(crate) fn parse_toml<T: DeserializeOwned>(file: &Path, text: &str) -> Result<T, String> {
    TomlFile::new(file, text.as_bytes())?.parse()
}

/// A file's text, without its BOM and with LF for CRLF, so that multi-line strings too are the same everywhere.
pub(crate) struct TomlFile<'a> {
    path: &'a Path,
    text: String,
}

impl<'a> TomlFile<'a> {
    pub fn new(path: &'a Path, bytes: &[u8]) -> Result<Self, String> {
        let text = str::from_utf8(bytes).map_err(|error| {
            let line = line_at(bytes, error.valid_up_to());
            format!("{}:{line}: this is not UTF-8: save the file in that encoding", path.display())
        })?;
        Ok(Self { path, text: text.strip_prefix('\u{feff}').unwrap_or(text).replace("\r\n", "\n") })
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, String> {
        toml::from_str(&self.text).map_err(|error| {
            let message = error.message().trim_end();
            let cause = unknown_name(message).unwrap_or_else(|| reworded(message));
            let span = error.span().unwrap_or_default();
            let line = self.text.lines().nth(line_at(self.text.as_bytes(), span.start) - 1);
            // Text copied from a web page has them, and no editor shows them.
            let unseen = line
                .filter(|line| line.contains('\u{a0}'))
                .map_or("", |_| " (the line has a no-break space)");
            self.at(span, printable(&cause) + unseen)
        })
    }

    /// `file:line: cause`, for a span of what [`Self::parse`] gave.
    pub fn at(&self, span: Range<usize>, cause: impl Display) -> String {
        format!("{}:{}: {cause}", self.path.display(), line_at(self.text.as_bytes(), span.start))
    }
}

fn line_at(text: &[u8], offset: usize) -> usize {
    1 + text.iter().take(offset).filter(|byte| **byte == b'\n').count()
}

/// Rewrites serde's message about a key or a value that it does not know, to name the nearest that it does.
fn unknown_name(message: &str) -> Option<String> {
    let (what, rest) = match message.strip_prefix("unknown field `") {
        Some(rest) => ("key", rest),
        None => ("value", message.strip_prefix("unknown variant `")?),
    };
    let (name, expected) = rest.rsplit_once("`, expected ")?;
    let name = &name[..name.floor_char_boundary(80)];
    let known = expected.split('`').skip(1).step_by(2);
    let likeness = |known: &&str| strsim::jaro_winkler(&name.to_lowercase(), known);
    let nearest = known.max_by(|a, b| likeness(a).total_cmp(&likeness(b)))?;
    Some(if likeness(&nearest) > 0.75 {
        format!("unknown {what} `{name}`: did you mean `{nearest}`?")
    } else {
        format!("unknown {what} `{name}`: the nearest is `{nearest}`, and it must be {expected}")
    })
}

/// Puts the parser's and serde's words as someone who writes TOML knows them.
fn reworded(message: &str) -> String {
    let words = [
        ("missing field", "missing key"),
        ("invalid type: map", "invalid type: table"),
        ("invalid type: sequence", "invalid type: list"),
        ("expected a sequence", "expected a list"),
        ("expected a map", "expected a table"),
        ("invalid float, expected nothing", "this is no number, and string values must be quoted"),
        ("must be quoted, expected literal string", "must be quoted, with straight quotes"),
    ];
    words.iter().fold(message.to_owned(), |message, (theirs, ours)| message.replace(theirs, ours))
}

/// A message can repeat a stranger's text, which must not fill or steer a terminal.
fn printable(message: &str) -> String {
    let escape = |c: char| if c.is_control() { c.escape_debug().to_string() } else { c.to_string() };
    message.chars().take(1000).map(escape).collect()
}
