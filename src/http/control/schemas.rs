//! Where the derived schemas of `/openapi.json` differ from the JSON on the wire.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::duties::DutyKind;
use crate::http::sse;

/// The form of an id, as near as a pattern comes: the limit is in bytes.
pub(super) const CHOSEN_ID: &str = r"^[^\x00-\x1f\x7f-\x9f]{1,256}$";
const REFERENCE: &str = "#/components/schemas/";

pub(super) fn correct(document: &mut Value) {
    let report = "/paths/~1v1~1runs~1{run}~1events/post/requestBody/content/application~1json/schema/$ref";
    *document.pointer_mut(report).expect("a run takes events") = format!("{REFERENCE}RunReport").into();
    correct_stream(&mut document["paths"]["/v1/events"]["get"]);
    let mut schemas = document["components"]["schemas"].take();
    schemas["RunReport"] = run_report(&schemas["AgentEvent"]);
    // `Grants` also reads `agents` as a flag, and `ToolOutput` leaves out a `code` that it lacks.
    if let Value::Array(forms) = &mut schemas["Grants"]["properties"]["agents"]["oneOf"] {
        forms.push(json!({ "type": "boolean" }));
    }
    schemas["ToolOutput"]["properties"]["code"] = json!({ "$ref": format!("{REFERENCE}Code"), "description": "Why the call has failed, where the host knows." });
    // The channel is for stdio.
    if let Some(Value::Array(routes)) = schemas.pointer_mut("/WakeRoute/enum") {
        routes.retain(|route| route != "channel");
    }
    for (chooser, field) in [("SessionOptions", "userId"), ("Viewer", "userId"), ("SignIn", "account")] {
        schemas[chooser]["properties"][field]["pattern"] = CHOSEN_ID.into();
    }

    let mut received = BTreeSet::new();
    for operation in children(&document["paths"]).flat_map(children) {
        add_references(&operation["requestBody"], &schemas, &mut received);
    }
    for (name, schema) in schemas.as_object_mut().into_iter().flatten() {
        correct_fields(schema, received.contains(name));
    }
    document["components"]["schemas"] = schemas;
    correct_unsigned(document);
}

/// The schema of a stream is that of one event, whose data is text.
fn correct_stream(operation: &mut Value) {
    let event = &mut operation["responses"]["200"]["content"][sse::MEDIA_TYPE]["schema"];
    let data = json!({ "type": "string", "contentMediaType": "application/json", "contentSchema": event });
    *event = json!({
        "type": "object",
        "required": ["event", "data"],
        "properties": { "event": { "type": "string" }, "data": data },
    });
    let kind = DutyKind::ALL.iter().map(DutyKind::to_string).collect::<Vec<_>>().join("|");
    for parameter in operation["parameters"].as_array_mut().into_iter().flatten() {
        if parameter["name"] == "duties" {
            parameter["schema"]["pattern"] = format!("^({kind})?(,({kind})?)*$").into();
        }
    }
}

/// utoipa calls a `u64` an `int64`.
fn correct_unsigned(value: &mut Value) {
    if value["format"] == "int64" && value["minimum"] == 0 {
        (value["format"], value["maximum"]) = ("uint64".into(), u64::MAX.into());
    }
    match value {
        Value::Object(fields) => fields.values_mut().for_each(correct_unsigned),
        Value::Array(items) => items.iter_mut().for_each(correct_unsigned),
        _ => {}
    }
}

/// The events of a run that its agent reports. The others are the host's.
fn run_report(events: &Value) -> Value {
    let is_reported = |event: &&Value| {
        let tag = event["properties"]["type"]["enum"][0].as_str();
        matches!(tag, Some("text.delta" | "tool.started" | "tool.finished"))
    };
    let reported: Vec<_> = children(&events["oneOf"]).filter(is_reported).collect();
    json!({ "description": "What the agent of a run has said, or done with a tool of yours.", "oneOf": reported })
}

/// utoipa ignores serde's `rename_all_fields`, and takes a field that is sent as null for one that may be absent.
fn correct_fields(schema: &mut Value, is_received: bool) {
    for combinator in ["oneOf", "allOf"] {
        let parts = schema.get_mut(combinator).and_then(Value::as_array_mut);
        parts.into_iter().flatten().for_each(|part| correct_fields(part, is_received));
    }
    let Some(Value::Object(fields)) = schema.get("properties") else { return };
    let is_required = |(name, field): &(&String, &Value)| {
        children(&schema["required"]).any(|required| required == *name) || !is_received && is_nullable(field)
    };
    let required: Value = fields.iter().filter(is_required).map(|(name, _)| camel_case(name)).collect();
    schema["properties"] = fields.iter().map(|(name, field)| (camel_case(name), field.clone())).collect();
    schema["required"] = required;
}

fn is_nullable(schema: &Value) -> bool {
    children(&schema["type"]).any(|name| name == "null")
        || children(&schema["oneOf"]).any(|form| form["type"] == "null")
}

fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |name, word| name + &word[..1].to_uppercase() + &word[1..])
}

/// Adds the names of the schemas that `value` refers to, directly or not.
fn add_references(value: &Value, schemas: &Value, names: &mut BTreeSet<String>) {
    let name = value["$ref"].as_str().and_then(|target| target.strip_prefix(REFERENCE));
    if let Some(name) = name.filter(|name| names.insert((*name).into())) {
        add_references(&schemas[name], schemas, names);
    }
    children(value).for_each(|child| add_references(child, schemas, names));
}

/// An object's values, or an array's items.
fn children(value: &Value) -> impl Iterator<Item = &Value> {
    let values = value.as_object().into_iter().flat_map(|object| object.values());
    values.chain(value.as_array().into_iter().flatten())
}
