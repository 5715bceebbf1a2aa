//! Sorts a client's message before rmcp sees it.
//!
//! A well-formed call of an app's tool is answered from here. That skips rmcp's task and channels for each
//! request, which cost several times the call itself, and keeps sealed arguments out of rmcp's traces.

use std::borrow::Cow;

use rmcp::ErrorData;
use rmcp::model::{
    ClientJsonRpcMessage, JsonObject, ProtocolVersion, RequestId, ResultType, ServerJsonRpcMessage,
    ServerResult,
};
use serde::Deserialize;
use serde_json::Value;

use super::Endpoint;

pub(super) enum Message {
    Call(Call),
    /// Any other message of the protocol.
    Other(Box<ClientJsonRpcMessage>),
    /// The error that answers it, as where it is malformed.
    Refused(Option<RequestId>, ErrorData),
}

pub(super) struct Call {
    pub id: RequestId,
    pub name: String,
    arguments: Value,
    /// Whether it is of 2026-07-28, where a request carries its own version.
    pub stateless: bool,
}

#[derive(Deserialize)]
struct Request<'a> {
    #[serde(borrow)]
    jsonrpc: Cow<'a, str>,
    id: RequestId,
    #[serde(borrow)]
    method: Cow<'a, str>,
    params: Params,
}

#[derive(Deserialize)]
struct Params {
    name: String,
    arguments: Option<JsonObject>,
    #[serde(default, rename = "_meta")]
    meta: Meta,
}

#[derive(Default, Deserialize)]
struct Meta {
    #[serde(rename = "io.modelcontextprotocol/protocolVersion")]
    version: Option<String>,
    #[serde(rename = "io.modelcontextprotocol/clientCapabilities")]
    capabilities: Option<JsonObject>,
}

impl Message {
    pub(super) fn parse(bytes: &[u8]) -> Self {
        let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes).trim_ascii();
        if let Some(call) = Call::parse(bytes) {
            return Self::Call(call);
        }
        let message: Value = match serde_json::from_slice(bytes) {
            Ok(message) => message,
            Err(cause) => {
                return Self::Refused(None, ErrorData::parse_error(format!("not JSON: {cause}"), None));
            }
        };
        let id = RequestId::deserialize(&message["id"]).ok();
        let params = &message["params"];
        let is_request = message.get("method").is_some();
        let invalid =
            |cause: &'static str| Self::Refused(id.clone(), ErrorData::invalid_request(cause, None));
        if message.is_array() {
            return invalid("batches are not supported: send one message at a time");
        }
        if is_request && id.is_none() && message.get("id").is_some() {
            return invalid("a request's id must be a string or an integer");
        }
        if message["method"] == "tools/call"
            && id.is_some()
            && !(params["name"].is_string()
                && (params["arguments"].is_object() || params["arguments"].is_null()))
        {
            let cause = "tools/call takes a string as `name`, and an object as `arguments`";
            return Self::Refused(id, ErrorData::invalid_params(cause, None));
        }
        match ClientJsonRpcMessage::deserialize(&message) {
            Ok(parsed) => Self::Other(Box::new(parsed)),
            Err(_) => invalid("not a JSON-RPC 2.0 request, notification or response"),
        }
    }
}

/// The request that a message cancels.
pub(super) fn cancelled(message: &ClientJsonRpcMessage) -> Option<&RequestId> {
    let ClientJsonRpcMessage::Notification(message) = message else { return None };
    let rmcp::model::ClientNotification::CancelledNotification(cancelled) = &message.notification else {
        return None;
    };
    cancelled.params.request_id.as_ref()
}

impl Call {
    fn parse(bytes: &[u8]) -> Option<Self> {
        let Request { jsonrpc, id, method, params } = serde_json::from_slice(bytes).ok()?;
        let stateless = match params.meta {
            Meta { version: None, .. } => false,
            Meta { version: Some(version), capabilities: Some(_) }
                if version == ProtocolVersion::V_2026_07_28.as_str() =>
            {
                true
            }
            _ => return None,
        };
        let is_call = bytes.starts_with(b"{") && jsonrpc == "2.0" && method == "tools/call";
        let arguments = params.arguments.unwrap_or_default().into();
        (is_call && params.name.contains("__")).then_some(Self {
            id,
            name: params.name,
            arguments,
            stateless,
        })
    }

    pub(super) async fn answer(self, endpoint: &Endpoint) -> ServerJsonRpcMessage {
        match endpoint.call(&self.name, &self.arguments).await {
            Ok(mut result) => {
                result.result_type = self.stateless.then_some(ResultType::COMPLETE);
                ServerJsonRpcMessage::response(ServerResult::CallToolResult(result), self.id)
            }
            Err(error) => ServerJsonRpcMessage::error(error, Some(self.id)),
        }
    }
}

/// The longest message: room for the `body` limit in base64, as a page's request has it.
pub(super) fn longest(endpoint: &Endpoint) -> usize {
    let body = endpoint.0.host.limits().body.as_u64();
    usize::try_from(body.saturating_add(body / 2).saturating_add(64 << 10)).unwrap_or(usize::MAX)
}

pub(super) fn too_long(endpoint: &Endpoint) -> ServerJsonRpcMessage {
    let cause =
        format!("the message is too long for the limit `body`, which is {}", endpoint.0.host.limits().body);
    ServerJsonRpcMessage::error(ErrorData::invalid_request(cause, None), None)
}
