use serde_json::{Map, Value, json};

use super::Schema;

fn compile(schema: Value) -> Schema {
    Schema::compile(&schema.to_string()).unwrap()
}

fn refusal(schema: Value) -> String {
    Schema::compile(&schema.to_string()).unwrap_err()
}

fn fault(schema: &Schema, value: Value, sealed: &[&str]) -> String {
    schema.validate(&value, &sealed.iter().map(ToString::to_string).collect::<Vec<_>>()).unwrap_err()
}

fn with_property(property: Value) -> Value {
    json!({"type": "object", "properties": {"x": property}})
}

/// Definitions `0` to `levels`, where each is made from a `$ref` to the next.
fn ladder(levels: usize, rung: impl Fn(Value) -> Value) -> Value {
    let rungs = (0..levels).map(|n| (n.to_string(), rung(json!({"$ref": format!("#/$defs/{}", n + 1)}))));
    let definitions: Map<_, _> = rungs.chain([(levels.to_string(), json!({"type": "object"}))]).collect();
    json!({"$ref": "#/$defs/0", "$defs": definitions})
}

fn nested(levels: usize, leaf: Value) -> Value {
    (0..levels).fold(leaf, |inner, _| Value::from_iter([("x", inner)]))
}

fn game() -> Schema {
    compile(json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "oneOf": [
            {"type": "object", "description": "Take a cell.", "required": ["action", "cell"], "properties": {
                "action": {"const": "move"}, "cell": {"$ref": "#/$defs/Cell"},
                "plan": {"type": "object", "additionalProperties": {"type": "integer"}, "propertyNames": {"maxLength": 9}}}},
            {"type": "object", "required": ["action", "text"], "additionalProperties": false, "properties": {
                "action": {"const": "say"}, "text": {"anyOf": [{"type": "string", "minLength": 2}, {"type": "null"}]}}},
            {"type": "object", "required": ["action"], "properties": {"action": {"const": "resign"}}},
        ],
        "$defs": {"Cell": {"type": "integer", "format": "uint8", "maximum": 9}},
    }))
}

#[test]
fn action_dispatch_is_shown_as_one_object() {
    let expected = json!({
        "type": "object",
        "properties": {
            "action": {"type": "string", "enum": ["move", "say", "resign"], "description": "\"move\": Take a cell."},
            "cell": {"type": "integer", "maximum": 9},
            "plan": {"type": "object", "additionalProperties": {"type": "integer"}},
            "text": {"anyOf": [{"type": "string", "minLength": 2}, {"type": "null"}]},
        },
        "required": ["action"],
        "description": "action \"move\" requires: cell.\naction \"say\" requires: text.\naction \"resign\" requires: nothing else.",
    });
    assert_eq!(game().portable(), &expected);
    assert!(game().has_property("cell") && !game().has_property("board"));
    assert!(game().original().get("oneOf").is_some());
}

#[test]
fn objects_get_properties_and_arrays_get_items() {
    assert_eq!(compile(json!({"type": "object"})).portable(), &json!({"type": "object", "properties": {}}));
    let items = |array| compile(with_property(array)).portable()["properties"]["x"]["items"].clone();
    assert_eq!(items(json!({"type": ["array", "null"]})), json!({}));
    let pair = json!({"type": "array", "prefixItems": [{"type": "string"}, {"type": "string"}]});
    assert_eq!(items(pair), json!({"type": "string"}));
}

#[test]
fn all_of_is_merged() {
    let part =
        |name: &str| json!({"type": "object", "properties": {name: {"type": "string"}}, "required": [name]});
    let schema = compile(json!({"allOf": [part("a"), part("b")]}));
    assert_eq!(schema.portable()["required"], json!(["a", "b"]));
    assert!(schema.has_property("a") && schema.has_property("b") && schema.portable().get("allOf").is_none());
}

#[test]
fn a_ref_that_recurs_stays_and_resolves() {
    let schema = compile(with_property(json!({"$ref": "#"})));
    let portable = compile(schema.portable().clone());
    assert!(schema.portable()["properties"]["x"]["$ref"].is_string());
    assert!(portable.validate(&nested(5, json!({})), &[]).is_ok());
    assert!(portable.validate(&nested(5, json!(1)), &[]).is_err());
}

#[test]
fn an_error_names_the_chosen_actions_own_fault() {
    let game = game();
    assert_eq!(game.validate(&json!({"action": "move", "cell": 5}), &[]), Ok(()));
    for (value, expected) in [
        (json!({"action": "move"}), r#"for action "move", the object lacks the required "cell""#),
        (
            json!({"action": "move", "cell": 12}),
            r#"for action "move", "cell" is greater than the maximum of 9"#,
        ),
        (json!({"action": "say", "text": "a"}), r#"for action "say", "text" is shorter than 2 characters"#),
        (
            json!({"action": "say", "text": null, "cell": 1}),
            r#"for action "say", the object takes no "cell""#,
        ),
        (json!({"action": "fly"}), r#""action" must be one of ["move","say","resign"]"#),
        (json!([]), "a JSON object is needed"),
    ] {
        assert_eq!(fault(&game, value, &[]), expected);
    }
}

#[test]
fn an_error_holds_nothing_of_a_sealed_value() {
    for plan in [json!("SECRET"), json!({"SECRET": "SECRET"}), json!({"SECRET_AND_LONG": 1})] {
        let fault = fault(&game(), json!({"action": "move", "cell": 1, "plan": plan}), &["plan"]);
        assert!(fault.contains("plan") && !fault.contains("SECRET"), "{fault}");
    }
    let fault = fault(&game(), json!({"action": "move"}), &["action"]);
    assert!(!fault.contains("move") && !fault.contains("cell"), "{fault}");
}

#[test]
fn a_bad_schema_is_refused_with_the_cause() {
    assert!(Schema::compile("{").unwrap_err().contains("not JSON"));
    for (schema, cause) in [
        (json!(true), "must describe an object"),
        (json!({"type": "string"}), "must describe an object"),
        (json!({"anyOf": [{"type": "object"}, {"type": "null"}]}), "must describe an object"),
        (with_property(json!({"type": "text"})), "#/properties/x/type"),
        (with_property(json!({"pattern": "("})), "not valid JSON Schema"),
        (with_property(json!({"$ref": "https://example.com/x.json"})), "never fetched"),
        (with_property(json!({"$ref": "file:///x.json"})), "never fetched"),
        (with_property(json!({"$ref": "#/$defs/Gone"})), "leads to no one place"),
        (json!({"anyOf": [{"$ref": "#"}]}), "loop"),
        (ladder(20, |next| json!({"allOf": [next, next]})), "chains more than"),
        (ladder(8, |next| json!({"anyOf": [next, next, next, next]})), "expands to more than"),
        (ladder(2000, |next| next), "chains more than"),
        ((0..40).fold(json!({}), |inner, _| with_property(inner)), "levels deep"),
        (with_property(json!({"pattern": "((a{100}){100}){100}"})), "patterns repeat"),
    ] {
        let refusal = refusal(schema);
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn a_ref_bomb_is_not_inlined_to_its_end() {
    let bomb = compile(ladder(400, |next| json!({"type": "object", "properties": {"x": next, "y": next}})));
    assert!(bomb.portable().to_string().len() < 1 << 20);
    assert_eq!(bomb.validate(&nested(50, json!({})), &[]), Ok(()));
}

#[test]
fn the_deepest_schema_and_value_fit_a_threads_stack() {
    let wrap = |levels, inner| (0..levels).fold(inner, |inner, _| json!({"unevaluatedProperties": inner}));
    compile(ladder(40, |next| wrap(32, next)));
    compile(ladder(40, |next| (0..32).fold(next, |inner, _| with_property(inner))));
    let chain = (0..21).fold(json!({"$ref": "#"}), |inner, _| json!({"anyOf": [inner, {"type": "null"}]}));
    let schema = compile(with_property(chain));
    assert!(fault(&schema, nested(120, json!(1)), &[]).contains("levels deep"));
    assert!(fault(&schema, nested(15, json!(1)), &[]).contains("x"));
}

#[test]
fn unions_that_multiply_at_every_level_end() {
    let branch = |name| json!({"properties": {"x": {"$ref": "#"}}, "required": [name]});
    let schema =
        compile(json!({"type": "object", "anyOf": [branch("x"), branch("x"), branch("x"), branch("y")]}));
    for levels in [15, 60] {
        assert!(fault(&schema, nested(levels, json!(1)), &[]).len() < 4000);
    }
}

#[test]
fn slow_patterns_end() {
    let text = |length| json!({"x": "a".repeat(length) + "!"});
    let linear = compile(with_property(json!({"pattern": "^(a+)+$"})));
    assert!(fault(&linear, text(5000), &[]).contains("does not match"));
    let backtracking = compile(with_property(json!({"pattern": "^(a|a(?=a))+\\1$"})));
    assert!(fault(&backtracking, text(60), &[]).contains("too long to match"));
    assert!(fault(&backtracking, text(100_000), &[]).contains("too long for the schema's patterns"));
}

#[test]
fn a_long_text_beside_a_pattern_is_valid() {
    let properties = json!({"id": {"pattern": "^(?!-)\\w+$"}, "body": {"type": "string", "minLength": 1}});
    let schema = compile(json!({"type": "object", "properties": properties}));
    assert_eq!(schema.validate(&json!({"id": "a", "body": "b".repeat(1 << 20)}), &[]), Ok(()));
}

#[test]
fn a_costly_value_is_valid_but_not_plainly() {
    let schema = compile(with_property(json!({"pattern": "^[a-z]+(-[a-z]{1,99})?$"})));
    let long = json!({"x": "a".repeat(100_000)});
    assert!(schema.is_plainly_valid(&json!({"x": "a"})) && !schema.is_plainly_valid(&json!({"x": "-"})));
    assert!(!schema.is_plainly_valid(&long) && schema.validate(&long, &[]).is_ok());
}
