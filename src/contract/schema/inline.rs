//! Rewrites a schema in the keywords that model providers share, with its `$ref`s inlined (T3).

use std::collections::HashSet;
use std::ptr;

use serde_json::{Map, Value, json};

use super::survey::Survey;

pub(super) type Keywords = Map<String, Value>;

/// Past this many bytes or levels a `$ref` is kept, as one that recurs is.
const INLINED_SIZE: usize = 128 << 10;
const INLINED_DEPTH: usize = 24;
/// Past this many bytes the schema is refused.
const SIZE: usize = 1 << 20;

/// Keywords that are copied as they are. What is neither here nor rewritten below is left out: it still
/// counts in validation.
const KEPT: &[&str] = &[
    "type",
    "title",
    "description",
    "default",
    "examples",
    "enum",
    "required",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "pattern",
    "minItems",
    "maxItems",
    "uniqueItems",
    "minProperties",
    "maxProperties",
];
/// Generators also write formats of their own, such as `uint8`, which providers refuse.
const FORMATS: &[&str] =
    &["date-time", "date", "time", "duration", "email", "hostname", "uri", "ipv4", "ipv6", "uuid"];

pub(super) fn inline<'a>(root: &'a Value, survey: &Survey<'a>) -> Result<Keywords, String> {
    let mut inliner = Inliner { survey, within: Vec::new(), kept: Vec::new(), size: 0 };
    let mut schema = inliner.schema(root, true)?;
    let mut definitions = Map::new();
    while let Some((name, target)) = inliner.kept.get(definitions.len()).cloned() {
        definitions.insert(name, inliner.schema(target, false)?.into());
    }
    if !definitions.is_empty() {
        schema.insert("$defs".into(), definitions.into());
    }
    Ok(schema)
}

struct Inliner<'a, 's> {
    survey: &'s Survey<'a>,
    /// The subschemas around the one being rewritten.
    within: Vec<&'a Value>,
    /// The targets of the `$ref`s that stay, with their names in `$defs`.
    kept: Vec<(String, &'a Value)>,
    size: usize,
}

impl<'a> Inliner<'a, '_> {
    /// `top` says that the subschema applies to the arguments as a whole, where no `$ref` may stay.
    fn schema(&mut self, schema: &'a Value, top: bool) -> Result<Keywords, String> {
        let mut out = Keywords::new();
        let Value::Object(keywords) = schema else { return Ok(out) };
        if self.size > SIZE {
            return Err("it grows past 1 MiB once its `$ref`s are inlined".into());
        }
        self.within.push(schema);
        self.size += 16;
        let mut parts = Vec::new();
        for (keyword, value) in keywords {
            let rewritten = match (keyword.as_str(), value) {
                ("$ref", Value::String(reference)) => {
                    parts.push(self.reference(reference, top)?);
                    continue;
                }
                ("allOf", Value::Array(all)) => {
                    parts.extend(self.each(all, top)?);
                    continue;
                }
                ("anyOf" | "oneOf", Value::Array(any)) => {
                    parts.push(Keywords::from_iter([("anyOf".into(), self.each(any, top)?.into())]));
                    continue;
                }
                ("const", _) => {
                    out.insert("enum".into(), json!([self.copy(value)]));
                    continue;
                }
                // Beside `patternProperties`, which is left out, it would forbid what those allow.
                ("additionalProperties", _) if keywords.contains_key("patternProperties") => continue,
                ("items" | "additionalProperties", Value::Object(_)) => self.schema(value, false)?.into(),
                ("additionalProperties", _) => value.clone(),
                ("items" | "prefixItems", Value::Array(tuple)) => self.each(tuple, false)?.into(),
                ("properties", Value::Object(named)) => {
                    let mut properties = Map::new();
                    for (name, property) in named.iter().filter(|(_, property)| **property != false) {
                        self.size += name.len() + 4;
                        properties.insert(name.clone(), self.schema(property, false)?.into());
                    }
                    properties.into()
                }
                ("format", Value::String(format)) if FORMATS.contains(&format.as_str()) => value.clone(),
                (keyword, _) if KEPT.contains(&keyword) => self.copy(value),
                _ => continue,
            };
            out.insert(keyword.clone(), rewritten);
        }
        self.within.pop();
        parts.into_iter().for_each(|part| merge(&mut out, part));
        complete(&mut out);
        Ok(out)
    }

    fn each(&mut self, schemas: &'a [Value], top: bool) -> Result<Vec<Keywords>, String> {
        schemas.iter().filter(|schema| **schema != false).map(|schema| self.schema(schema, top)).collect()
    }

    fn copy(&mut self, value: &Value) -> Value {
        self.size += 8 + value.as_str().map_or_else(|| value.to_string().len(), str::len);
        value.clone()
    }

    fn reference(&mut self, reference: &str, top: bool) -> Result<Keywords, String> {
        let target = self.survey.targets[reference];
        let recurs = self.within.iter().any(|outer| ptr::eq(*outer, target));
        if top || !(recurs || self.size > INLINED_SIZE || self.within.len() > INLINED_DEPTH) {
            return self.schema(target, top);
        }
        let index = self.kept.iter().position(|(_, kept)| ptr::eq(*kept, target)).unwrap_or_else(|| {
            let last = reference.rsplit(['/', '#']).next().unwrap_or_default();
            let mut name: String = last.chars().filter(char::is_ascii_alphanumeric).take(64).collect();
            if name.is_empty() || self.kept.iter().any(|(taken, _)| *taken == name) {
                name = format!("{name}_{}", self.kept.len());
            }
            self.kept.push((name, target));
            self.kept.len() - 1
        });
        Ok(Keywords::from_iter([("$ref".into(), format!("#/$defs/{}", self.kept[index].0).into())]))
    }
}

/// Adds a schema that holds as well. Where both have a keyword, the first's stands.
pub(super) fn merge(into: &mut Keywords, part: Keywords) {
    for (keyword, value) in part {
        match (keyword.as_str(), into.get_mut(&keyword), value) {
            (_, None, value) => drop(into.insert(keyword, value)),
            ("properties", Some(Value::Object(ours)), Value::Object(theirs)) => {
                for (name, property) in theirs {
                    match (ours.get_mut(&name), property) {
                        (Some(Value::Object(known)), Value::Object(property)) => merge(known, property),
                        (_, property) => drop(ours.insert(name, property)),
                    }
                }
            }
            ("required" | "allOf", Some(Value::Array(ours)), Value::Array(theirs)) => add_new(ours, theirs),
            ("items", Some(ours), theirs) if *ours == json!({}) => *ours = theirs,
            ("anyOf", _, theirs) => {
                merge(into, Keywords::from_iter([("allOf".into(), json!([{ "anyOf": theirs }]))]));
            }
            _ => {}
        }
    }
}

/// Appends the values that the list lacks.
pub(super) fn add_new(list: &mut Vec<Value>, values: impl IntoIterator<Item = Value>) {
    let mut known: HashSet<String> = list.iter().map(Value::to_string).collect();
    list.extend(values.into_iter().filter(|value| known.insert(value.to_string())));
}

/// One schema that takes what any of these does.
pub(super) fn any_of(schemas: impl IntoIterator<Item = Value>) -> Value {
    let mut distinct = Vec::new();
    add_new(&mut distinct, schemas);
    match distinct.len() {
        0 => json!({}),
        1 => distinct.remove(0),
        _ => json!({ "anyOf": distinct }),
    }
}

/// Adds what providers insist on: the `type` of an `enum`, and one schema for an array's `items`.
fn complete(schema: &mut Keywords) {
    if schema.get("enum").and_then(Value::as_array).is_some_and(|all| all.iter().all(Value::is_string)) {
        schema.entry("type").or_insert("string".into());
    }
    let tuple = schema.shift_remove("prefixItems").or_else(|| match schema.get("items") {
        Some(Value::Array(_)) => schema.shift_remove("items"),
        _ => None,
    });
    if let Some(Value::Array(tuple)) = tuple {
        let rest = schema.shift_remove("items");
        schema.insert("items".into(), any_of(tuple.into_iter().chain(rest)));
    }
    if allows(schema, "array") == Some(true) {
        schema.entry("items").or_insert(json!({}));
    }
}

/// Whether the schema's `type`, if it has one, takes this one.
pub(super) fn allows(schema: &Keywords, kind: &str) -> Option<bool> {
    let declared = schema.get("type")?;
    Some(declared == kind || declared.as_array().is_some_and(|kinds| kinds.iter().any(|one| one == kind)))
}
