//! Checks a step's result, and words a failure: what was expected beside what was found.

use std::fmt::Display;

use regex::Regex;
use serde_json::Value;

use super::scenario::{Step, Texts};
use super::values::Values;

/// Why a step failed, and the key whose line to show; for none, that of its action.
pub(super) struct Failure {
    pub key: String,
    pub cause: String,
}

impl Failure {
    pub fn at(key: &str, cause: impl Display) -> Self {
        Self { key: key.to_owned(), cause: cause.to_string() }
    }

    pub fn mismatch(key: &str, what: &str, expected: impl Display, found: impl Display) -> Self {
        let [expected, found] = [expected.to_string(), found.to_string()].map(|text| {
            let end = text.floor_char_boundary(4000);
            let cut = if end < text.len() { "…" } else { "" };
            text[..end].replace('\n', "\n            ") + cut
        });
        Self::at(key, format!("{what}\n  expected: {expected}\n     found: {found}"))
    }
}

impl<E: Into<anyhow::Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        let error = error.into();
        match error.downcast_ref::<crate::Error>() {
            Some(crate::Error { code, .. }) => Self::at("", format!("{code}: {error:#}")),
            None => Self::at("", format!("{error:#}")),
        }
    }
}

/// Text between quotes, so that an empty one and spaces at its ends show. Its lines stay lines.
pub(super) fn shown(text: &str) -> String {
    format!("\"{text}\"")
}

/// Fails at `key` if it gives a value, and that is not the one found.
pub(super) fn same<T: PartialEq + std::fmt::Debug>(
    key: &str,
    expected: Option<T>,
    found: T,
) -> Result<(), Failure> {
    match expected.filter(|expected| *expected != found) {
        Some(expected) => Err(Failure::mismatch(
            key,
            &format!("`{key}` differs"),
            format!("{expected:?}"),
            format!("{found:?}"),
        )),
        None => Ok(()),
    }
}

/// An action's result.
pub(super) struct Found {
    /// Such as `the response`.
    pub what: &'static str,
    pub text: String,
    /// A tool's structured result.
    pub structured: Option<Value>,
}

impl Found {
    pub fn new(what: &'static str, text: impl Into<String>) -> Self {
        Self { what, text: text.into(), structured: None }
    }

    /// Runs the step's checks, and keeps what it captures.
    pub fn check(&self, step: &Step, values: &mut Values) -> Result<(), Failure> {
        let Self { what, text, .. } = self;
        let fail = |key, how: &str, expected: String| {
            Err(Failure::mismatch(key, &format!("{what} {how}"), expected, shown(text)))
        };
        if let Some(expected) = step.equals.as_ref().filter(|expected| *expected != text) {
            // Two texts can look the same, as with a no-break space or a combining accent.
            let first = expected.chars().zip(text.chars()).find(|(ours, theirs)| ours != theirs);
            let how = match first.filter(|(ours, theirs)| !ours.is_ascii() || !theirs.is_ascii()) {
                Some((ours, theirs)) => {
                    format!("has U+{:04X} in place of U+{:04X}", u32::from(theirs), u32::from(ours))
                }
                None => "differs".into(),
            };
            return fail("equals", &how, shown(expected));
        }
        if let Some(lacking) = step.contains.iter().flat_map(Texts::all).find(|part| !text.contains(*part)) {
            return fail("contains", "lacks a text", format!("it holds {}", shown(lacking)));
        }
        for part in step.absent.iter().flat_map(Texts::all) {
            let mut texts = [text.clone()].into_iter().chain(self.structured.as_ref().map(Value::to_string));
            if let Some(text) = texts.find(|text| text.contains(part)) {
                let (what, expected) =
                    (format!("{what} holds a text that it must not"), format!("no {}", shown(part)));
                return Err(Failure::mismatch("absent", &what, expected, shown(&text)));
            }
        }
        if let Some(pattern) = &step.matches {
            let regex = Regex::new(pattern).map_err(|cause| Failure::at("matches", cause))?;
            let Some(groups) = regex.captures(text) else {
                return fail("matches", "has no match", format!("a match of {pattern}"));
            };
            for name in regex.capture_names().flatten() {
                values.set(name, groups.name(name).map_or("", |group| group.as_str()));
            }
        }
        if step.json.is_some() || !step.capture.is_empty() {
            self.check_json(step, values)?;
        }
        Ok(())
    }

    fn check_json(&self, step: &Step, values: &mut Values) -> Result<(), Failure> {
        let Self { what, text, structured } = self;
        let json = structured.clone().or_else(|| serde_json::from_str(text).ok());
        if let Some(expected) = &step.json {
            let not_json =
                || Failure::mismatch("json", &format!("{what} is not JSON"), expected, shown(text));
            fits("json", what, expected, json.as_ref().ok_or_else(not_json)?)?;
        }
        let json = json.unwrap_or_else(|| text.as_str().into());
        for (name, pointer) in &step.capture {
            let value = json.pointer(pointer).ok_or_else(|| {
                let expected =
                    format!("a value at the JSON pointer {}, which starts with a slash", shown(pointer));
                Failure::mismatch(
                    "capture",
                    &format!("{what} has nothing to capture as `{name}`"),
                    expected,
                    &json,
                )
            })?;
            values.set(name, value.clone());
        }
        Ok(())
    }
}

/// Fails at `key` unless `found` has all that `expected` has.
pub(super) fn fits(key: &str, what: &str, expected: &Value, found: &Value) -> Result<(), Failure> {
    let Some((pointer, expected, part)) = difference(expected, Some(found)) else { return Ok(()) };
    let part = part.map_or("nothing".into(), Value::to_string);
    Err(match pointer.is_empty() {
        true => Failure::mismatch(key, &format!("{what} differs"), expected, part),
        false => Failure::mismatch(
            key,
            &format!("{what} differs at {pointer}"),
            expected,
            format!("{part}\nin {found}"),
        ),
    })
}

/// The first place where `found` does not fit: its JSON pointer, and both values there.
fn difference<'a>(
    expected: &'a Value,
    found: Option<&'a Value>,
) -> Option<(String, &'a Value, Option<&'a Value>)> {
    let below = |name: String, expected, found| {
        let (pointer, expected, found) = difference(expected, found)?;
        Some((format!("/{name}{pointer}"), expected, found))
    };
    match (expected, found) {
        (Value::Object(fields), Some(Value::Object(found))) => {
            fields.iter().find_map(|(name, field)| below(name.clone(), field, found.get(name)))
        }
        (Value::Array(items), Some(Value::Array(found))) if items.len() == found.len() => items
            .iter()
            .enumerate()
            .find_map(|(index, item)| below(index.to_string(), item, found.get(index))),
        // Languages disagree on whether two is written `2` or `2.0`.
        (Value::Number(a), Some(Value::Number(b)))
            if a.is_f64() != b.is_f64() && a.as_f64() == b.as_f64() =>
        {
            None
        }
        _ => (found != Some(expected)).then(|| (String::new(), expected, found)),
    }
}
