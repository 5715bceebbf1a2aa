//! Captured values, and how `${name}` stands for them in later steps.

use std::collections::BTreeMap;

use serde_json::Value;

use super::checks::Failure;
use super::scenario::Step;

/// The keys whose values are JSON, where a value that is a whole string keeps its type.
const TYPED: [&str; 4] = ["body", "arguments", "json", "shown"];

pub(super) struct Values(BTreeMap<String, Value>);

impl Values {
    pub fn new(origin: &str) -> Self {
        Self(BTreeMap::from([("origin".into(), origin.into()), ("null".into(), Value::Null)]))
    }

    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.0.insert(name.to_owned(), value.into());
    }

    /// The step, with each `${name}` replaced.
    pub fn fill(&self, step: &Step) -> Result<Step, Failure> {
        let mut written = serde_json::to_value(step)?;
        for (key, value) in written.as_object_mut().into_iter().flatten() {
            self.fill_value(value, TYPED.contains(&key.as_str())).map_err(|cause| Failure::at(key, cause))?;
        }
        // Absent and null are one to serde, and here a null that was written must stay.
        let [body, json] = ["body", "json"].map(|key| written[key].take());
        Ok(Step {
            body: step.body.as_ref().and(Some(body)),
            json: step.json.as_ref().and(Some(json)),
            ..serde_json::from_value(written)?
        })
    }

    fn fill_value(&self, value: &mut Value, typed: bool) -> Result<(), String> {
        match value {
            Value::String(text) => {
                let whole = text.strip_prefix("${").and_then(|rest| self.0.get(rest.strip_suffix('}')?));
                *value = match whole.filter(|_| typed) {
                    Some(whole) => whole.clone(),
                    None => self.fill_text(text)?.into(),
                };
            }
            Value::Array(items) => items.iter_mut().try_for_each(|item| self.fill_value(item, typed))?,
            Value::Object(fields) => {
                for (name, mut field) in std::mem::take(fields) {
                    self.fill_value(&mut field, typed)?;
                    fields.insert(self.fill_text(&name)?, field);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn fill_text(&self, mut text: &str) -> Result<String, String> {
        let mut filled = String::new();
        while let Some((before, after)) = text.split_once("${") {
            filled += before;
            if before.ends_with('$') {
                filled.push('{');
                text = after;
                continue;
            }
            let (name, rest) =
                after.split_once('}').ok_or("a `${` has no `}`: write `$${` for a plain one")?;
            match self.0.get(name) {
                Some(Value::String(value)) => filled += value,
                Some(value) => filled += &value.to_string(),
                None => {
                    let known: Vec<_> = self.0.keys().map(String::as_str).collect();
                    return Err(format!(
                        "no earlier step captured `{name}`; there are: {}",
                        known.join(", ")
                    ));
                }
            }
            text = rest;
        }
        Ok(filled + text)
    }
}
