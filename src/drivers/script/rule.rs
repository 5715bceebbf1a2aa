//! One rule of a script: when it applies, and what it then says and calls.

use std::collections::BTreeMap;
use std::fmt;

use rand::seq::{IndexedRandom, IteratorRandom};
use regex::{Captures, Regex};
use serde::de::value::MapAccessDeserializer;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use super::template::{self, Values};

/// The kind of text that a rule is tried on.
#[derive(Debug, Clone, Copy)]
pub(super) enum Cue {
    Wake,
    Message,
    Prompt,
    Result,
    Error,
}

#[derive(Debug, Deserialize)]
#[serde(remote = "Self", deny_unknown_fields)]
pub(super) struct Rule {
    wake: Option<Pattern>,
    message: Option<Pattern>,
    prompt: Option<Pattern>,
    result: Option<Pattern>,
    error: Option<Pattern>,
    #[serde(default)]
    pick: BTreeMap<String, Pick>,
    say: Option<String>,
    pub call: Option<String>,
    #[serde(default)]
    with: Map<String, Value>,
}

// `remote = "Self"` makes the derived reader an inherent function, so that this one can add the check.
// That runs inside a visitor, where an error still gets the line of its own rule.
impl<'de> Deserialize<'de> for Rule {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Checked;

        impl<'de> Visitor<'de> for Checked {
            type Value = Rule;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a rule")
            }

            fn visit_map<A: MapAccess<'de>>(self, keys: A) -> Result<Rule, A::Error> {
                let rule = Rule::deserialize(MapAccessDeserializer::new(keys))?;
                rule.check().map_err(serde::de::Error::custom)?;
                Ok(rule)
            }
        }

        deserializer.deserialize_map(Checked)
    }
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
struct Pattern(Regex);

impl TryFrom<String> for Pattern {
    type Error = regex::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Regex::new(&text).map(Self)
    }
}

impl Pattern {
    fn names(&self) -> impl Iterator<Item = &str> {
        self.0.capture_names().flatten()
    }

    /// Adds the named groups of a match. One that took no part is empty.
    fn bind(&self, found: &Captures, values: &mut Values) {
        for name in self.names() {
            values.insert(name.to_owned(), found.name(name).map_or("", |group| group.as_str()).into());
        }
    }
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "Value")]
enum Pick {
    Match(Pattern),
    Item(Vec<Value>),
}

impl TryFrom<Value> for Pick {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        match value {
            Value::String(text) => {
                Pattern::try_from(text).map(Self::Match).map_err(|error| error.to_string())
            }
            Value::Array(items) if !items.is_empty() => Ok(Self::Item(items)),
            _ => Err("a pick is a regular expression, or a list with at least one item".into()),
        }
    }
}

impl Rule {
    fn check(&self) -> Result<(), String> {
        let cues: Vec<_> = [&self.wake, &self.message, &self.prompt, &self.result, &self.error]
            .into_iter()
            .flatten()
            .collect();
        if cues.is_empty() {
            return Err(
                "this rule never applies: give it `wake`, `message`, `prompt`, `result` or `error`".into()
            );
        }
        if self.call.is_none() && (self.say.is_none() || !self.with.is_empty()) {
            return Err("this rule needs a `call`, or a `say` and no `with`".into());
        }
        let picked = |name: &str| {
            self.pick.iter().any(|(key, pick)| {
                key == name
                    || matches!(pick, Pick::Match(pattern) if pattern.names().any(|group| group == name))
            })
        };
        let matched = |name: &str| cues.iter().all(|cue| cue.names().any(|group| group == name));
        let said = self.say.iter().flat_map(|text| template::names(text));
        match said
            .chain(self.with.values().flat_map(template::names_in))
            .find(|name| !picked(name) && !matched(name))
        {
            Some(name) => {
                Err(format!("`{{{name}}}` has no value: add a group `(?<{name}>…)`, or `pick.{name}`"))
            }
            None => Ok(()),
        }
    }

    /// The rule's groups and picks, if it applies to `text`.
    pub fn apply(&self, cue: Cue, text: &str) -> Option<Values> {
        let pattern = match cue {
            Cue::Wake => &self.wake,
            Cue::Message => &self.message,
            Cue::Prompt => &self.prompt,
            Cue::Result => &self.result,
            Cue::Error => &self.error,
        };
        let pattern = pattern.as_ref()?;
        let found = pattern.0.captures(text)?;
        let mut values = Values::new();
        pattern.bind(&found, &mut values);
        for (name, pick) in &self.pick {
            let value = match pick {
                Pick::Item(items) => items.choose(&mut rand::rng())?.clone(),
                Pick::Match(option) => {
                    let is_group = pattern.names().any(|group| group == name);
                    let options = if is_group { found.name(name)?.as_str() } else { text };
                    let picked = option.0.captures_iter(options).choose(&mut rand::rng())?;
                    values.insert(name.clone(), picked[0].into());
                    option.bind(&picked, &mut values);
                    continue;
                }
            };
            values.insert(name.clone(), value);
        }
        Some(values)
    }

    /// What the rule says, less the values that go into these sealed arguments.
    pub fn says(&self, values: &Values, sealed: &[String]) -> Option<String> {
        let mut shown = values.clone();
        for name in sealed.iter().filter_map(|argument| self.with.get(argument)).flat_map(template::names_in)
        {
            shown.insert(name.to_owned(), "[sealed]".into());
        }
        Some(template::fill(self.say.as_ref()?, &shown))
    }

    pub fn arguments(&self, values: &Values, schema: &Value) -> Value {
        template::fill_json(&Value::Object(self.with.clone()), values, schema)
    }
}
