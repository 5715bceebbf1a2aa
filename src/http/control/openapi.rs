//! `/openapi.json`: what the handlers say of themselves, and what holds for all of them.

use serde_json::{Value, json};
use utoipa::OpenApi;

use super::schemas::CHOSEN_ID;
use crate::Change;
use crate::http::problem::{self, Problem};

#[derive(OpenApi)]
#[openapi(info(title = "wakehost control API"), components(schemas(Change, Problem)))]
struct Shared;

/// Adds the token, the path's parameters and the problem response to every operation of `handlers`.
pub(super) fn complete(handlers: &utoipa::openapi::OpenApi) -> Value {
    let mut document = json!(Shared::openapi().merge_from(handlers.clone()));
    document["security"] = json!([{ "token": [] }]);
    document["components"]["securitySchemes"] = json!({ "token": { "type": "http", "scheme": "bearer" } });
    super::schemas::correct(&mut document);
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
