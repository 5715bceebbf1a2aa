//! One streamed request to a model's provider, and what to tell the person when it fails.

use std::time::Duration;

use futures_util::StreamExt;
use genai::adapter::AdapterKind;
use genai::chat::{
    ChatMessage, ChatOptions, ChatRequest, ChatStreamEvent, ContentPart, StopReason, StreamEnd,
};
use genai::resolver::{AuthData, Endpoint};
use genai::{Client, Error, ModelIden, ServiceTarget};
use http::StatusCode;
use serde_json::Value;

use super::ModelOptions;
use crate::contract::error::quoted;
use crate::drivers::{Failure, Run, unquoted};

/// More than any model writes in one reply; a small one that is caught in a loop never stops.
const LONGEST_REPLY: usize = 1 << 20;

#[derive(Clone)]
pub(super) struct Provider {
    client: Client,
    target: ServiceTarget,
    options: ChatOptions,
    timeout: Duration,
}

/// Why there is no reply.
pub(super) struct Fault {
    pub cause: String,
    /// The request does not fit the model's context.
    pub is_too_long: bool,
}

impl From<String> for Fault {
    fn from(cause: String) -> Self {
        Self { cause, is_too_long: false }
    }
}

impl Provider {
    pub async fn new(name: &str, options: &ModelOptions) -> Result<Self, Failure> {
        let unusable =
            |cause: &dyn std::fmt::Display| Failure(format!("cannot use the model {name}: {cause}"));
        let client = Client::builder().build().map_err(|error| unusable(&error))?;
        let is_compatible = options.url.is_some() && !name.contains("::");
        let target = match is_compatible {
            true => client.resolve_service_target(ModelIden::new(AdapterKind::OpenAI, name)).await,
            false => client.resolve_service_target(name).await,
        };
        let mut target = target.map_err(|error| unusable(&error))?;
        if let Some(url) = &options.url {
            if !["http", "https"].contains(&url.scheme()) {
                return Err(unusable(&"its address must start with http:// or https://"));
            }
            let mut base = url.clone();
            base.set_path(&format!("{}/", url.path().trim_end_matches('/')));
            target.endpoint = Endpoint::from_owned(base.as_str());
        }
        match (&options.key, &target.auth) {
            (Some(key), _) => target.auth = AuthData::from_single(key),
            // OpenAI's key is not for any server that speaks its protocol.
            (None, _) if is_compatible => target.auth = AuthData::from_single("none"),
            (None, AuthData::FromEnv(variable)) if std::env::var(variable).unwrap_or_default().is_empty() => {
                return Err(unusable(&format!("set {variable} to your API key")));
            }
            _ => {}
        }
        // Reasoning is captured because providers want it back with the results of the calls that followed it.
        let mut chat = ChatOptions::default()
            .with_capture_content(true)
            .with_capture_tool_calls(true)
            .with_capture_reasoning_content(true);
        chat.max_tokens = options.max_tokens;
        Ok(Self { client, target, options: chat, timeout: options.timeout })
    }

    /// Another model, at the same address and with the same key.
    pub fn switched_to(&self, name: &str) -> Result<Self, Failure> {
        // An app chooses it, and Gemini takes it as part of a path.
        if name.contains("..") || !name.chars().all(|it| it.is_ascii_alphanumeric() || "-_.:/@".contains(it))
        {
            return Err(Failure(format!("{} is not the name of a model", quoted(name))));
        }
        let mut other = self.clone();
        other.target.model = ModelIden::new(self.target.model.adapter_kind, name);
        Ok(other)
    }

    /// Says the model's text as it comes, and gives its whole reply.
    pub async fn reply(&self, request: ChatRequest, run: &Run<'_>) -> Result<ChatMessage, Fault> {
        let failed = |error: Error| self.fault(&error, run);
        let started = self.client.exec_chat_stream(self.target.clone(), request, Some(&self.options)).await;
        let (mut stream, mut size) = (started.map_err(failed)?.stream, 0);
        let silent = |_| {
            let time = humantime::format_duration(self.timeout);
            format!("{} timed out: it sent nothing for {time}", self.name())
        };
        while let Some(event) = tokio::time::timeout(self.timeout, stream.next()).await.map_err(silent)? {
            match event.map_err(failed)? {
                ChatStreamEvent::Chunk(chunk) if !chunk.content.is_empty() => {
                    size += chunk.content.len();
                    run.say(chunk.content);
                }
                ChatStreamEvent::ReasoningChunk(chunk) => size += chunk.content.len(),
                // Each holds all of the call so far.
                ChatStreamEvent::ToolCallChunk(chunk) => size = (size + 1).max(chunk.tool_call.size()),
                ChatStreamEvent::End(end) => return self.whole(end).map_err(Fault::from),
                _ => {}
            }
            if size > LONGEST_REPLY {
                return Err(format!("the reply of {} is longer than 1 MiB", self.name()).into());
            }
        }
        Err(self.broke_off().into())
    }

    fn name(&self) -> &str {
        self.target.model.model_name.namespace_and_name().1
    }

    fn broke_off(&self) -> String {
        format!("the reply of {} broke off before its end", self.name())
    }

    fn whole(&self, mut end: StreamEnd) -> Result<ChatMessage, String> {
        let name = self.name();
        let content = end.captured_content.clone().unwrap_or_default();
        match end.captured_stop_reason.take() {
            // genai makes up an end for Gemini's stream, however that stops.
            None if self.target.model.adapter_kind == AdapterKind::Gemini => Err(self.broke_off()),
            Some(StopReason::ContentFilter(reason)) => Err(format!("{name} refused to answer ({reason})")),
            Some(StopReason::MaxTokens(_)) if !content.contains_tool_call() => {
                Err(format!("{name} reached its limit of tokens"))
            }
            Some(StopReason::Other(reason)) if content.is_empty() => {
                Err(format!("{name} stopped without a reply ({reason})"))
            }
            _ => Ok(end.into_assistant_message_for_tool_use().unwrap_or_else(|| {
                let text = content.into_joined_texts().filter(|text| !text.trim().is_empty());
                ChatMessage::assistant(Vec::from_iter(text.map(ContentPart::Text)))
            })),
        }
    }

    fn fault(&self, error: &Error, run: &Run<'_>) -> Fault {
        let name = self.name();
        let (what, detail) = match error {
            Error::WebStream { error, .. } => match error.downcast_ref::<Error>() {
                Some(inner) => return self.fault(inner, run),
                None => {
                    let root = std::iter::successors(error.source(), |cause| (*cause).source()).last();
                    let url = url::Url::parse(self.target.endpoint.base_url());
                    let origin = url.map(|url| url.origin().ascii_serialization()).unwrap_or_default();
                    let cause = root.map_or_else(|| error.to_string(), ToString::to_string);
                    (format!("the connection to {name} at {origin} failed"), cause)
                }
            },
            Error::HttpError { status, body, headers, .. } => {
                let wait =
                    headers.get("retry-after").and_then(|wait| wait.to_str().ok()?.parse::<u32>().ok());
                let wait = wait.map(|seconds| format!(", try again in {seconds} s")).unwrap_or_default();
                let what = match *status {
                    StatusCode::TOO_MANY_REQUESTS => "is rate limited",
                    StatusCode::UNAUTHORIZED => "refused the API key",
                    _ => "failed",
                };
                let detail = serde_json::from_str(body).map_or_else(|_| body.clone(), |body| message(&body));
                (format!("{name} {what} (HTTP {}{wait})", status.as_u16()), detail)
            }
            Error::ChatResponse { body, .. } => (format!("{name} failed"), message(body)),
            Error::StreamParse { serde_error, .. } => {
                (format!("{name} sent no valid JSON"), serde_error.to_string())
            }
            other => (format!("{name} failed"), other.to_string()),
        };
        // No provider has a status for this alone. These are OpenAI's and llama.cpp's, Anthropic's and Gemini's words.
        let is_too_long = matches!(error.status(), Some(StatusCode::BAD_REQUEST))
            && ["context", "too long", "token count"].iter().any(|words| detail.contains(words));
        Fault { cause: format!("{what}: {}", unquoted(&detail, &run.info().tools)), is_too_long }
    }
}

/// The sentence in an error's body.
fn message(body: &Value) -> String {
    let places = [&body["error"]["message"], &body["message"], &body["error"]];
    places.into_iter().find_map(Value::as_str).map_or_else(|| body.to_string(), str::to_owned)
}
