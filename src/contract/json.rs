//! Parsing JSON that a stranger wrote.

use serde_json::Value;

use super::error::{Code, Error, Result, grouped};
use super::limits::{Limits, within};

/// Parses `what`, within the limit `body`; malformed text gives `code`. A parsed value takes dozens of times
/// the two bytes that can spell it, so the count of values is held to that limit too.
pub(crate) fn parse(what: &str, text: &str, code: Code, limits: &Limits) -> Result<Value> {
    within(what, text.len(), "body", limits.body)?;
    let most = (limits.body.as_u64() as usize / 32).max(4096);
    if text.len() > most && values(text) > most {
        let detail =
            format!("{what} has over {} JSON values, all that the limit `body` allows", grouped(most));
        return Err(Error::new(Code::TooLarge, detail));
    }
    // serde_json's syntax errors give a position and quote nothing, so none can hold a sealed value.
    serde_json::from_str(text).map_err(|cause| Error::new(code, format!("{what} is not JSON: {cause}")))
}

fn values(text: &str) -> usize {
    let (mut bytes, mut in_string, mut count) = (text.bytes(), false, 0);
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            b'"' => in_string = !in_string,
            b',' | b'[' | b'{' if !in_string => count += 1,
            _ => {}
        }
    }
    count
}
