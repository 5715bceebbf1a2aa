//! Tools, their names and their results, in MCP's shapes.

use std::borrow::Cow;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::ErrorData;
use rmcp::model::{CallToolResult, ContentBlock, JsonObject, ResourceContents, Tool, ToolAnnotations};
use serde::Deserialize;
use serde_json::{Value, json};

use super::wakes::{DEFAULT_WAIT, LONGEST_WAIT};
use crate::{Error, Media, Session, ToolInfo, ToolOutput, TurnInfo};

pub(super) const WAIT_FOR_WAKE: &str = "wait_for_wake";
/// Cursor allows 60 characters for a server's name and a tool's together.
const LONGEST_NAME: usize = 45;

/// A tool's name over MCP: its qualified name or, past 45 characters, a stable alias.
///
/// ```
/// assert_eq!(wakehost::mcp::alias("chess__play"), "chess__play");
/// assert_eq!(wakehost::mcp::alias("quarterly-revenue-forecasts__recalculate_every_region").len(), 45);
/// ```
pub fn alias(name: &str) -> Cow<'_, str> {
    if name.len() <= LONGEST_NAME {
        return name.into();
    }
    // What is kept holds all of the app's id, so no other app can take the alias.
    let kept = &name[..name.floor_char_boundary(LONGEST_NAME - 9)];
    format!("{kept}_{}", &blake3::hash(name.as_bytes()).to_hex()[..8]).into()
}

/// A wake's prompt, with its answer tools under the names that they have over MCP.
pub fn prompt(turn: &TurnInfo) -> String {
    let aliases: Vec<_> = turn.answer_tools.iter().map(|name| alias(name)).collect();
    // They first occur in the frame, above the app's message.
    turn.prompt.as_deref().unwrap_or_default().replacen(&turn.answer_tools.join(", "), &aliases.join(", "), 1)
}

/// The qualified name behind a name that a client calls.
pub(super) fn resolve<'a>(session: &Session, name: &'a str) -> Cow<'a, str> {
    let tools = if name.len() == LONGEST_NAME { session.tools().unwrap_or_default() } else { Vec::new() };
    tools.iter().find(|tool| alias(&tool.name) == name).map_or(name.into(), |tool| tool.name.clone().into())
}

pub(super) fn has_output_schema(session: &Session, name: &str) -> bool {
    session.tools().unwrap_or_default().iter().any(|tool| tool.name == name && tool.output_schema.is_some())
}

pub(super) fn object(value: Value) -> JsonObject {
    match value {
        Value::Object(members) => members,
        _ => JsonObject::new(),
    }
}

pub(super) fn listed(tool: &ToolInfo) -> Tool {
    let name = alias(&tool.name).into_owned();
    let mut listed = Tool::new(name, tool.description.clone(), object(tool.input_schema.clone()));
    // Clients refuse a whole list over one union without a `type`, or one annotation of the wrong kind.
    listed.output_schema = tool.output_schema.clone().map(|mut schema| {
        schema["type"] = "object".into();
        for property in schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten() {
            if let Value::Bool(any) = *property.1 {
                *property.1 = if any { json!({}) } else { json!({"not": {}}) };
            }
        }
        Arc::new(object(schema))
    });
    listed.annotations = tool.annotations.as_ref().and_then(|hints| ToolAnnotations::deserialize(hints).ok());
    listed
}

pub(super) fn wait_for_wake() -> Tool {
    let description = "Waits until one of the person's mini apps has something for you, such as their move in \
        a game or news from a monitor, and returns it. Act on it with the tool that it names. Call this \
        whenever you expect more from an app, and again if nothing came.";
    let seconds = json!({
        "type": "number",
        "minimum": 0,
        "maximum": LONGEST_WAIT.as_secs(),
        "description": format!("How long to wait. The default, {}, is below most clients' timeouts.", DEFAULT_WAIT.as_secs()),
    });
    let schema = object(json!({"type": "object", "properties": {"seconds": seconds}}));
    let hints = ToolAnnotations::new().destructive(false).open_world(false);
    Tool::new(WAIT_FOR_WAKE, description, schema).with_annotations(hints)
}

/// Many clients show a model only the text, so a result that is all structure is repeated there.
pub(super) fn text_or_json(text: String, structured: Option<&Value>) -> String {
    structured.filter(|_| text.is_empty()).map_or(text, Value::to_string)
}

pub(super) fn result(output: ToolOutput) -> CallToolResult {
    let text = text_or_json(output.text, output.structured.as_ref());
    let text = (!text.is_empty() || output.media.is_empty()).then(|| ContentBlock::text(text));
    let content = text.into_iter().chain(output.media.into_iter().enumerate().map(block)).collect();
    let mut result = CallToolResult::success(content);
    result.structured_content = output.structured;
    result.is_error = Some(output.is_error);
    result.meta = output.code.map(|code| object(json!({"wakehost/code": code})).into());
    result
}

fn block((index, Media { media_type, data, .. }): (usize, Media)) -> ContentBlock {
    let uri = format!("wakehost://result/{index}");
    let contents = match (media_type.split('/').next(), str::from_utf8(&data)) {
        (Some("image"), _) => return ContentBlock::image(BASE64_STANDARD.encode(data), media_type),
        (Some("audio"), _) => return ContentBlock::audio(BASE64_STANDARD.encode(data), media_type),
        (Some("text"), Ok(text)) => ResourceContents::text(text, uri),
        _ => ResourceContents::blob(BASE64_STANDARD.encode(data), uri),
    };
    ContentBlock::resource(contents.with_mime_type(media_type))
}

pub(super) fn says(text: impl Into<String>) -> CallToolResult {
    CallToolResult::success(vec![ContentBlock::text(text)])
}

/// A failure that the model should read.
pub(super) fn refuses(text: impl Into<String>) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(text)])
}

/// A failure of the host, which no model can mend.
pub(super) fn failure(error: Error) -> ErrorData {
    ErrorData::internal_error(error.detail, Some(json!({"code": error.code})))
}
