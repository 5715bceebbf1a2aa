//! T1 and T3: a schema is refused, or has a portable form that providers accept, and validates without a panic.
#![no_main]

use arbitrary::{Result, Unstructured};
use serde_json::Value;
use wakehost::fuzzing::Schema;

/// Asserts that every array in the schema has `items`, and every `$ref` a target.
fn walk(schema: &Value, root: &Value) {
    assert!(schema["type"] != "array" || schema.get("items").is_some(), "{root}");
    if let Some(target) = schema["$ref"].as_str() {
        assert!(target.strip_prefix('#').and_then(|pointer| root.pointer(pointer)).is_some(), "{root}");
    }
    let named = ["properties", "$defs"].into_iter().filter_map(|keyword| schema[keyword].as_object());
    let listed = ["anyOf", "oneOf", "allOf"].into_iter().filter_map(|keyword| schema[keyword].as_array());
    let single = ["items", "additionalProperties"].into_iter().filter_map(|keyword| schema.get(keyword));
    named
        .flat_map(|named| named.values())
        .chain(listed.flatten())
        .chain(single)
        .for_each(|inner| walk(inner, root));
}

fn check(u: &mut Unstructured) -> Result<()> {
    let original = wakehost_fuzz::schema(u)?.to_string();
    let Ok(schema) = Schema::compile(&original) else { return Ok(()) };
    let portable = schema.portable();
    let is_one_object = portable["type"] == "object"
        && portable["properties"].is_object()
        && ["oneOf", "anyOf", "allOf", "enum", "not", "$ref"]
            .iter()
            .all(|keyword| portable.get(keyword).is_none());
    assert!(is_one_object, "{original} gives {portable}");
    walk(portable, portable);
    let arguments = wakehost_fuzz::arguments(u)?.into();
    if let Err(cause) = schema.validate(&arguments, &[]) {
        assert!(!cause.is_empty(), "{original} refuses {arguments} without a cause");
    }
    Ok(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| check(&mut Unstructured::new(bytes)).unwrap_or_default());
