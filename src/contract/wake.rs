//! The checks of a wake that need no session (W2 to W6), and the words for how a wake ends.

use serde::Serialize;

use super::error::{Code, Error, Result, grouped, quoted};

/// The UTF-16 code units that a wake's message may hold.
pub(crate) const MESSAGE_UNITS: usize = 2000;
/// The distinct tools that a wake may name.
pub(crate) const ANSWER_TOOLS: usize = 6;
const KEY_LENGTH: usize = 120;

/// How a delivered wake ended (W13).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// An answer tool succeeded.
    Answered,
    /// Its turn finished, and no answer tool had succeeded.
    Unanswered,
    /// The host stopped during its turn, or `turn-time` ran out.
    Interrupted,
    /// Its turn never started.
    Withdrawn,
}

/// What a wake says, once it has passed W2 to W6.
pub(crate) struct CheckedWake {
    pub message: String,
    pub tools: Vec<String>,
    pub key: Option<String>,
}

/// Runs W2 to W6, in that order.
pub(crate) fn check(
    message: &str,
    key: Option<String>,
    tools: Vec<String>,
    is_registered: impl Fn(&str) -> bool,
) -> Result<CheckedWake> {
    let refused = |code, why: &str| Err(Error::new(code, format!("wake refused: {why}")));
    let message = trim(message);
    if message.is_empty() {
        return refused(Code::EmptyMessage, "the message is empty, or only white space");
    }
    let length = units(message);
    if length > MESSAGE_UNITS {
        let (length, limit) = (grouped(length), grouped(MESSAGE_UNITS));
        let why = format!("the message has {length} UTF-16 units, and the limit is {limit}");
        return refused(Code::MessageTooLong, &why);
    }
    if let Some(key) = key.as_deref().filter(|key| !is_key(key)) {
        let why = format!("the key {} is not 1 to {KEY_LENGTH} of A-Z a-z 0-9 . : _ -", quoted(key));
        return refused(Code::BadKey, &why);
    }
    let mut distinct = Vec::new();
    for tool in tools {
        if !distinct.contains(&tool) {
            distinct.push(tool);
        }
        if distinct.len() > ANSWER_TOOLS {
            return refused(Code::TooManyTools, &format!("it names more than {ANSWER_TOOLS} distinct tools"));
        }
    }
    if let Some(tool) = distinct.iter().find(|tool| !is_registered(tool)) {
        return refused(Code::UnknownTool, &format!("this app has registered no tool {}", quoted(tool)));
    }
    Ok(CheckedWake { message: message.to_owned(), tools: distinct, key })
}

/// A monitor's line as a wake carries it: trimmed, and cut to fit one message (M4). An empty one is none.
pub(crate) fn monitor_line(line: &str) -> Option<String> {
    let line = trim(line);
    if line.encode_utf16().nth(MESSAGE_UNITS).is_none() {
        return (!line.is_empty()).then(|| line.to_owned());
    }
    let mut length = 0;
    let fitting = line.chars().take_while(|c| {
        length += c.len_utf16();
        length < MESSAGE_UNITS
    });
    Some(fitting.chain(['…']).collect())
}

/// The length of `text` as JavaScript counts it.
pub(crate) fn units(text: &str) -> usize {
    text.chars().map(char::len_utf16).sum()
}

/// ECMAScript's white space is Unicode's, with U+FEFF and without U+0085.
fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c == '\u{feff}' || (c.is_whitespace() && c != '\u{85}'))
}

fn is_key(key: &str) -> bool {
    (1..=KEY_LENGTH).contains(&key.len())
        && key.bytes().all(|b| b.is_ascii_alphanumeric() || b".:_-".contains(&b))
}
