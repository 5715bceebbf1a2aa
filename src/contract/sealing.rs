//! What may be shown of a tool call's arguments (T9).

use serde_json::Value;

use super::schema::Schema;

/// What stands in for a value that is not shown.
const SEALED: &str = "[sealed]";

/// The arguments as a transcript may show them, given the tool's schema and sealed names.
///
/// A model that gets a call wrong may have put a secret anywhere: under a misspelt name, in text that
/// is not JSON, or in a call to a tool that does not exist. So then only what is known to be open is shown.
pub(crate) fn shown(arguments: &Value, tool: Option<(&Schema, &[String])>) -> Value {
    let Value::Object(members) = arguments else {
        return if tool.is_some_and(|(_, sealed)| sealed.is_empty()) {
            arguments.clone()
        } else {
            SEALED.into()
        };
    };
    let mut valid = None;
    let mut is_open = |name: &String| {
        tool.is_some_and(|(schema, sealed)| {
            !sealed.contains(name)
                && (schema.has_property(name)
                    || *valid.get_or_insert_with(|| schema.is_plainly_valid(arguments)))
        })
    };
    let shown =
        members.iter().map(|(name, value)| (name, if is_open(name) { value.clone() } else { SEALED.into() }));
    shown.collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn shown_by_throw(arguments: Value, sealed: &[&str]) -> Value {
        let schema = json!({"type": "object", "properties": {"hand": {}, "round": {}}, "required": ["hand"]});
        let sealed: Vec<_> = sealed.iter().map(ToString::to_string).collect();
        shown(&arguments, Some((&Schema::compile(&schema.to_string()).unwrap(), &sealed)))
    }

    #[test]
    fn valid_arguments_lose_only_their_sealed_values() {
        let shown = shown_by_throw(json!({"hand": {"is": "rock"}, "round": 2, "note": "hi"}), &["hand"]);
        assert_eq!(shown, json!({"hand": "[sealed]", "round": 2, "note": "hi"}));
    }

    #[test]
    fn a_misspelt_name_does_not_unseal_its_value() {
        let shown = shown_by_throw(json!({"hnad": "rock", "round": 2}), &["hand"]);
        assert_eq!(shown, json!({"hnad": "[sealed]", "round": 2}));
    }

    #[test]
    fn what_is_no_object_is_shown_only_where_nothing_is_sealed() {
        assert_eq!(shown_by_throw(json!("{\"hand\": \"rock\""), &["hand"]), "[sealed]");
        assert_eq!(shown_by_throw(json!(["rock"]), &[]), json!(["rock"]));
    }

    #[test]
    fn an_unknown_tool_shows_no_value() {
        assert_eq!(shown(&json!({"hand": "rock"}), None), json!({"hand": "[sealed]"}));
        assert_eq!(shown(&json!("rock"), None), "[sealed]");
    }
}
