//! Generates JSON values and schemas from few names, so that the values often fit the schemas.

use arbitrary::{Result, Unstructured};
use serde_json::{Map, Value, json};

pub const NAMES: [&str; 5] = ["action", "a", "b", "", "a/b~"];
const TYPES: [&str; 7] = ["object", "string", "array", "integer", "number", "boolean", "null"];
const TARGETS: [&str; 6] = ["#/$defs/a", "#/$defs/b", "#", "#/properties/a", "#/oneOf/0", "#/$defs/a~1b~0"];
const PATTERNS: [&str; 5] = ["^a", "(a+)+$", "(?=a)\\1", "\\p{L}{2}", "("];

fn name(u: &mut Unstructured) -> Result<String> {
    Ok(u.choose(&NAMES)?.to_string())
}

fn several<T, All: FromIterator<T>>(
    u: &mut Unstructured,
    mut one: impl FnMut(&mut Unstructured) -> Result<T>,
) -> Result<All> {
    (0..u.int_in_range(0..=4u8)?).map(|_| one(u)).collect()
}

/// Any value, at most `depth` levels deep, whose texts and keys are from `words`.
pub fn value(u: &mut Unstructured, depth: u8, words: &[&str]) -> Result<Value> {
    Ok(match u.int_in_range(0..=if depth == 0 { 4u8 } else { 6 })? {
        0 => json!(u.choose(words)?),
        1 => json!(u.int_in_range(-2..=9i8)?),
        2 => json!(u.choose(&[0.5, -0.0, 1e308, 5e-324])?),
        3 => json!(u.arbitrary::<bool>()?),
        4 => Value::Null,
        5 => several(u, |u| value(u, depth - 1, words))?,
        _ => several(u, |u| Ok((*u.choose(words)?, value(u, depth - 1, words)?)))?,
    })
}

/// A tool's arguments.
pub fn arguments(u: &mut Unstructured) -> Result<Map<String, Value>> {
    several(u, |u| Ok((name(u)?, value(u, 3, &NAMES)?)))
}

/// A tool's schema, which is often valid.
pub fn schema(u: &mut Unstructured) -> Result<Value> {
    let mut schema = keywords(u, 4)?;
    if !u.arbitrary::<bool>()? {
        schema.insert("type".into(), "object".into());
    }
    Ok(schema.into())
}

fn keywords(u: &mut Unstructured, depth: u8) -> Result<Map<String, Value>> {
    let inner = |u: &mut Unstructured| match u.int_in_range(0..=9u8)? {
        9 => Ok(json!(u.arbitrary::<bool>()?)),
        _ => keywords(u, depth - 1).map(Value::from),
    };
    several(u, |u| {
        let (choices, value): (&[&str], Value) = match u
            .int_in_range(0..=if depth == 0 { 8u8 } else { 13 })?
        {
            0 => (&["type"], json!(u.choose(&TYPES)?)),
            1 => (&["type"], several(u, |u| u.choose(&TYPES).copied())?),
            2 => (&["required", "enum"], several(u, name)?),
            3 => (&["const", "description", "title", "format", "$anchor", "$id"], name(u)?.into()),
            4 => (&["$ref", "$dynamicRef"], json!(u.choose(&TARGETS)?)),
            5 => (&["pattern"], json!(u.choose(&PATTERNS)?)),
            6 => (
                &["minimum", "maximum", "multipleOf", "minLength", "maxLength", "minItems", "maxProperties"],
                json!(u.int_in_range(0..=3u8)?),
            ),
            7 => {
                (&["const", "enum", "default", "uniqueItems", "nullable", "multipleOf"], value(u, 2, &NAMES)?)
            }
            8 => (&["$schema"], json!("http://json-schema.org/draft-07/schema#")),
            9 | 10 => (
                &["properties", "$defs", "patternProperties", "dependentSchemas"],
                several(u, |u| Ok((name(u)?, inner(u)?)))?,
            ),
            11 => (&["oneOf", "anyOf", "allOf", "prefixItems", "items"], several(u, inner)?),
            12 => (&["items", "additionalProperties", "unevaluatedProperties", "propertyNames"], inner(u)?),
            _ => (&["not", "if", "then", "else", "contains", "unevaluatedItems"], inner(u)?),
        };
        Ok((u.choose(choices)?.to_string(), value))
    })
}
