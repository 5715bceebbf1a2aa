//! Fills the `{name}` in a rule's text and arguments.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

/// A rule's groups and picks, by name.
pub(super) type Values = HashMap<String, Value>;

static PLACE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{|\}\}|\{([A-Za-z_][\w-]*)\}").expect("the pattern is valid"));

pub(super) fn names(text: &str) -> impl Iterator<Item = &str> {
    PLACE.captures_iter(text).filter_map(|place| Some(place.get(1)?.as_str()))
}

pub(super) fn names_in(template: &Value) -> Vec<&str> {
    match template {
        Value::String(text) => names(text).collect(),
        Value::Array(items) => items.iter().flat_map(names_in).collect(),
        Value::Object(fields) => fields.values().flat_map(names_in).collect(),
        _ => Vec::new(),
    }
}

pub(super) fn fill(text: &str, values: &Values) -> String {
    let filled =
        PLACE.replace_all(text, |place: &Captures| match place.get(1).map(|name| &values[name.as_str()]) {
            Some(Value::String(text)) => text.clone(),
            Some(value) => value.to_string(),
            None => place[0][..1].to_owned(),
        });
    filled.into_owned()
}

/// Fills every string in `template`, which is to fit `schema`.
pub(super) fn fill_json(template: &Value, values: &Values, schema: &Value) -> Value {
    match template {
        Value::String(text) => {
            let only = text.strip_prefix('{').and_then(|rest| values.get(rest.strip_suffix('}')?));
            match only {
                Some(Value::String(text)) => typed(text, schema),
                Some(value) => value.clone(),
                None => fill(text, values).into(),
            }
        }
        Value::Array(items) => items.iter().map(|item| fill_json(item, values, &schema["items"])).collect(),
        Value::Object(fields) => {
            let field = |(key, value): (&String, _)| {
                (key.clone(), fill_json(value, values, &schema["properties"][key]))
            };
            fields.iter().map(field).collect()
        }
        other => other.clone(),
    }
}

/// Reads matched text as a number or a boolean, where the schema takes one and no string.
fn typed(text: &str, schema: &Value) -> Value {
    match serde_json::from_str(text) {
        Ok(value @ (Value::Number(_) | Value::Bool(_)))
            if !takes(schema, "string")
                && ["integer", "number", "boolean"].iter().any(|kind| takes(schema, kind)) =>
        {
            value
        }
        _ => text.into(),
    }
}

fn takes(schema: &Value, kind: &str) -> bool {
    let listed = |key: &str| schema[key].as_array().into_iter().flatten();
    schema["type"] == kind
        || listed("type").any(|listed| listed == kind)
        || listed("anyOf").chain(listed("oneOf")).any(|branch| takes(branch, kind))
}
