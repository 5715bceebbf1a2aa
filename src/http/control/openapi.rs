//! `/openapi.json`: what the handlers say of themselves, and what holds for all of them.

use serde_json::{Value, json};
use utoipa::OpenApi;

use crate::Change;
use crate::http::problem::{self, Problem};

/// The form of an id, as near as a pattern comes: the limit is in bytes.
const CHOSEN_ID: &str = r"^[^\x00-\x1f\x7f-\x9f]{1,256}$";

#[derive(OpenApi)]
#[openapi(info(title = "wakehost control API"), components(schemas(Change, Problem)))]
struct Shared;

/// Adds the token, the path's parameters and the problem response to every operation of `handlers`.
pub(super) fn complete(handlers: &utoipa::openapi::OpenApi) -> Value {
    let mut document = json!(Shared::openapi().merge_from(handlers.clone()));
    document["security"] = json!([{ "token": [] }]);
    document["components"]["securitySchemes"] = json!({ "token": { "type": "http", "scheme": "bearer" } });
    // `Grants` also reads `agents` as a flag, which its derived schema cannot know.
    let agents = document.pointer_mut("/components/schemas/Grants/properties/agents/oneOf");
    if let Some(Value::Array(forms)) = agents {
        forms.push(json!({ "type": "boolean" }));
    }
    for chooser in ["SessionOptions", "Viewer"] {
        document["components"]["schemas"][chooser]["properties"]["userId"]["pattern"] = CHOSEN_ID.into();
    }
    let problem = json!({
        "description": "The request was refused, or failed; `code` says why.",
        "content": { problem::MEDIA_TYPE: { "schema": { "$ref": "#/components/schemas/Problem" } } },
    });
    for (path, item) in document["paths"].as_object_mut().into_iter().flatten() {
        for (_, operation) in item.as_object_mut().into_iter().flatten() {
            operation["responses"]["default"] = problem.clone();
        }
        let names = path.split('/').filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}'));
        let parameter = |name| {
            let schema = json!({ "type": "string", "pattern": CHOSEN_ID });
            json!({ "name": name, "in": "path", "required": true, "description": format!("The {name}'s id"), "schema": schema })
        };
        item["parameters"] = names.map(parameter).collect();
    }
    document
}
