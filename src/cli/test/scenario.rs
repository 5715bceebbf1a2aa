//! A scenario file, as `docs/scenarios.md` describes it.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::ops::Range;

use bytesize::ByteSize;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use toml::Spanned;

use crate::Limits;
use crate::package::TomlFile;

/// Keys that any step may have.
const ANYWHERE: &[&str] = &["session", "screenshot", "theme", "repeat", "memory-growth"];
/// Keys that a step with a result may have.
const CHECKS: &[&str] = &["equals", "contains", "absent", "matches", "json", "capture"];
/// Each action, and the keys that go with it alone.
const ACTIONS: &[(&str, &[&[&str]])] = &[
    ("open", &[&["user", "scope", "writable"]]),
    ("view", &[&["user"]]),
    ("close", &[]),
    ("delete", &[]),
    ("route", &[CHECKS, &["body", "headers", "status"]]),
    ("wake", &[CHECKS, &["tools", "key"]]),
    ("tool", &[CHECKS, &["arguments", "error", "terminate", "shown"]]),
    ("finish", &[]),
    ("event", &[CHECKS, &["latest"]]),
    ("no-event", &[]),
    ("stored", &[CHECKS, &["missing"]]),
    ("poll", &[CHECKS, &["error"]]),
    ("log", &[CHECKS]),
    ("settings", &[]),
    ("grants", &[]),
    ("serve", &[&["body", "headers", "status"]]),
    ("requested", &[CHECKS]),
    ("restart", &[]),
    ("sign-in", &[&["user"]]),
    ("sign-out", &[&["user"]]),
    ("connector", &[&["body", "error"]]),
    ("called", &[CHECKS]),
    ("run", &[CHECKS]),
    ("say", &[]),
    ("call", &[CHECKS, &["arguments", "error"]]),
    ("permit", &[&["arguments"]]),
    ("ask", &[]),
    ("answer", &[CHECKS]),
    ("end", &[&["error"]]),
];

pub(super) struct Scenario<'a> {
    file: TomlFile<'a>,
    pub limits: Limits,
    /// `[settings]` and `[grants]`, as a step that is done before the service starts.
    pub start: Placed,
    pub steps: Vec<Placed>,
}

/// A step, and where its keys are in the file.
pub(super) struct Placed {
    pub step: Step,
    /// Its action, or `screenshot` if it has none.
    action: &'static str,
    keys: Keys,
}

type Keys = BTreeMap<Spanned<String>, IgnoredAny>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    settings: Option<BTreeMap<String, String>>,
    grants: Option<Map<String, Value>>,
    #[serde(default)]
    limits: Limits,
    step: Vec<Step>,
}

#[derive(Deserialize)]
struct Places {
    step: Vec<Spanned<Keys>>,
}

/// It serializes so that values can be filled into all of its strings alike.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case", expecting = "a `[[step]]` table")]
pub(super) struct Step {
    pub open: Option<String>,
    pub view: Option<String>,
    pub close: Option<String>,
    pub delete: Option<String>,
    pub route: Option<String>,
    pub wake: Option<bool>,
    pub tool: Option<String>,
    pub finish: Option<bool>,
    pub event: Option<String>,
    pub no_event: Option<String>,
    pub stored: Option<String>,
    pub poll: Option<String>,
    pub log: Option<bool>,
    pub settings: Option<BTreeMap<String, String>>,
    pub grants: Option<Map<String, Value>>,
    pub serve: Option<String>,
    pub requested: Option<String>,
    pub restart: Option<Restart>,
    pub sign_in: Option<String>,
    pub sign_out: Option<bool>,
    pub connector: Option<String>,
    pub called: Option<String>,
    pub run: Option<bool>,
    pub say: Option<String>,
    pub call: Option<String>,
    pub permit: Option<String>,
    pub ask: Option<String>,
    pub answer: Option<bool>,
    pub end: Option<String>,

    pub session: Option<String>,
    pub screenshot: Option<String>,
    pub theme: Theme,
    pub repeat: Option<NonZeroU32>,
    #[serde(skip_serializing)]
    pub memory_growth: Option<ByteSize>,

    pub user: Option<String>,
    pub scope: Option<String>,
    pub writable: Option<bool>,
    pub body: Option<Value>,
    pub headers: BTreeMap<String, String>,
    pub status: Option<u16>,
    pub tools: Option<Vec<String>>,
    pub key: Option<String>,
    pub arguments: Option<Value>,
    pub error: Option<Failing>,
    pub terminate: Option<bool>,
    pub shown: Option<Value>,
    pub latest: bool,
    pub missing: bool,

    pub equals: Option<String>,
    pub contains: Option<Texts>,
    pub absent: Option<Texts>,
    pub matches: Option<String>,
    pub json: Option<Value>,
    pub capture: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Restart {
    Service,
    Host,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Theme {
    #[default]
    Light,
    Dark,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged, expecting = "`error` must be true, false or an error's code")]
pub(super) enum Failing {
    Any(bool),
    With(String),
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged, expecting = "this must be a string, or a list of strings")]
pub(super) enum Texts {
    One(String),
    Several(Vec<String>),
}

impl Texts {
    pub fn all(&self) -> &[String] {
        match self {
            Self::One(text) => std::slice::from_ref(text),
            Self::Several(texts) => texts,
        }
    }
}

impl Step {
    /// Whether `error` asks for a failure.
    pub fn fails(&self) -> bool {
        !matches!(self.error, None | Some(Failing::Any(false)))
    }
}

impl<'a> Scenario<'a> {
    pub fn parse(file: TomlFile<'a>) -> Result<Self, String> {
        let Written { settings, grants, limits, step: steps } = file.parse()?;
        if steps.is_empty() {
            return Err(file.at(0..0, "a scenario needs a `[[step]]`"));
        }
        let start = Step { settings, grants, ..Step::default() };
        let start = Placed { step: start, action: "settings", keys: file.parse()? };
        let steps = steps.into_iter().zip(file.parse::<Places>()?.step).map(|(step, keys)| {
            let action = action_of(&step, &keys).map_err(|(span, cause)| file.at(span, cause))?;
            Ok(Placed { step, action, keys: keys.into_inner() })
        });
        Ok(Self { steps: steps.collect::<Result<_, String>>()?, file, limits, start })
    }

    /// `file:line: cause`, at that key of the step if it has it, and else at its action.
    pub fn at(&self, placed: &Placed, key: &str, cause: &str) -> String {
        let span = |key: &str| placed.keys.get_key_value(key).map(|(key, _)| key.span());
        self.file.at(span(key).or(span(placed.action)).unwrap_or_default(), cause)
    }
}

/// A key that nothing would look at is refused, since its check would pass unseen.
fn action_of(step: &Step, keys: &Spanned<Keys>) -> Result<&'static str, (Range<usize>, String)> {
    let span = |key: &str| keys.get_ref().get_key_value(key).map(|(key, _)| key.span());
    let mut actions = ACTIONS.iter().filter(|(action, _)| span(action).is_some());
    let (action, others) = match (actions.next(), actions.next()) {
        (Some(action), None) => *action,
        (Some((first, _)), Some((second, _))) => {
            let later = [first, second].into_iter().filter_map(|key| span(key)).max_by_key(|span| span.start);
            let cause =
                format!("a step has one action, and this has `{first}` and `{second}`: add a `[[step]]`");
            return Err((later.unwrap_or_default(), cause));
        }
        (None, _) if step.screenshot.is_some() => ("screenshot", &[][..]),
        (None, _) => {
            let actions: Vec<_> = ACTIONS.iter().map(|(action, _)| *action).collect();
            return Err((keys.span(), format!("this step needs an action: {}", actions.join(", "))));
        }
    };

    // These have no result to check.
    let (written, others): (String, &[&[&str]]) = match action {
        "wake" if step.wake == Some(false) => ("`wake = false`".into(), &[]),
        "run" if step.run == Some(false) => ("`run = false`".into(), &[]),
        "stored" if step.missing => ("`missing = true`".into(), &[&["missing"]]),
        _ => (format!("`{action}`"), others),
    };
    let fits = |key: &str| key == action || others.iter().chain([&ANYWHERE]).any(|keys| keys.contains(&key));
    if let Some(key) = keys.get_ref().keys().find(|key| !fits(key.get_ref())) {
        return Err((key.span(), format!("`{key}` does not go with {written}")));
    }
    for (key, needed) in [("memory-growth", "repeat"), ("theme", "screenshot")] {
        if let (Some(span), None) = (span(key), span(needed)) {
            return Err((span, format!("`{key}` needs `{needed}`")));
        }
    }
    if [step.finish, step.log, step.sign_out, step.answer].contains(&Some(false)) {
        return Err((span(action).unwrap_or_default(), format!("`{action}` can only be true")));
    }
    Ok(action)
}
