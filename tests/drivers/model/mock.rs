//! A provider on loopback, which gives prepared answers in OpenAI's, Anthropic's or Gemini's form.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use axum::body::Body;
use axum::response::Response;
use axum::{Json, Router};
use futures_util::{StreamExt, stream};
use http::{HeaderMap, Uri};
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;
use wakehost::drivers::{Model, ModelOptions};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Dialect {
    OpenAi,
    Anthropic,
    Gemini,
}

pub const DIALECTS: [Dialect; 3] = [Dialect::OpenAi, Dialect::Anthropic, Dialect::Gemini];

fn event(data: Value) -> String {
    let name = data["type"].as_str().map(|name| format!("event: {name}\n")).unwrap_or_default();
    format!("{name}data: {data}\n\n")
}

fn delta(delta: Value, finish: Value) -> String {
    event(json!({ "choices": [{ "index": 0, "delta": delta, "finish_reason": finish }] }))
}

fn block(start: Value, deltas: &[Value]) -> String {
    let deltas = deltas.iter().map(|delta| event(json!({ "type": "content_block_delta", "delta": delta })));
    event(json!({ "type": "content_block_start", "content_block": start }))
        + &deltas.collect::<String>()
        + &event(json!({ "type": "content_block_stop" }))
}

fn part(part: Value) -> String {
    event(json!({ "candidates": [{ "content": { "role": "model", "parts": [part] } }] }))
}

impl Dialect {
    pub fn text(self, text: &str) -> String {
        match self {
            Self::OpenAi => delta(json!({ "content": text }), Value::Null),
            Self::Anthropic => {
                block(json!({ "type": "text", "text": "" }), &[json!({ "type": "text_delta", "text": text })])
            }
            Self::Gemini => part(json!({ "text": text })),
        }
    }

    /// A call of `probe__act`. Where the provider streams arguments, they come in two pieces.
    pub fn call(self, index: usize, arguments: impl ToString) -> String {
        let (id, name, text) = (format!("call-{index}"), "probe__act", arguments.to_string());
        let (head, tail) = text.split_at(text.floor_char_boundary(text.len() / 2));
        match self {
            Self::OpenAi => [
                json!({ "index": index, "id": id, "function": { "name": name, "arguments": head } }),
                json!({ "index": index, "function": { "arguments": tail } }),
            ]
            .map(|call| delta(json!({ "tool_calls": [call] }), Value::Null))
            .concat(),
            Self::Anthropic => block(
                json!({ "type": "tool_use", "id": id, "name": name, "input": {} }),
                &[head, tail].map(|piece| json!({ "type": "input_json_delta", "partial_json": piece })),
            ),
            Self::Gemini => {
                let arguments: Value = serde_json::from_str(&text).unwrap();
                part(
                    json!({ "functionCall": { "name": name, "args": arguments }, "thoughtSignature": "signed" }),
                )
            }
        }
    }

    /// The end of a reply, for one of these reasons in OpenAI's, Anthropic's and Gemini's words.
    pub fn stop(self, reasons: [&str; 3]) -> String {
        let reason = reasons[self as usize];
        match self {
            Self::OpenAi => delta(json!({}), reason.into()) + "data: [DONE]\n\n",
            Self::Anthropic => {
                event(json!({ "type": "message_delta", "delta": { "stop_reason": reason } }))
                    + &event(json!({ "type": "message_stop" }))
            }
            Self::Gemini => event(json!({ "candidates": [{ "finishReason": reason }] })),
        }
    }

    pub fn reply(self, events: &[String]) -> Response {
        streamed(events.concat() + &self.stop(["stop", "end_turn", "STOP"]))
    }

    fn error(self, status: u16, message: &str) -> Value {
        match self {
            Self::OpenAi => json!({ "error": { "message": message, "type": "server_error", "code": null } }),
            Self::Anthropic => {
                json!({ "type": "error", "error": { "type": "api_error", "message": message } })
            }
            Self::Gemini => json!({ "error": { "code": status, "message": message, "status": "INTERNAL" } }),
        }
    }

    pub fn error_event(self, message: &str) -> String {
        event(self.error(500, message))
    }

    pub fn refusal(self, status: u16, message: &str) -> Response {
        let response = Response::builder().status(status).header("content-type", "application/json");
        let response = if status == 429 { response.header("retry-after", "7") } else { response };
        response.body(self.error(status, message).to_string().into()).unwrap()
    }
}

pub fn streamed(body: impl Into<Body>) -> Response {
    Response::builder().header("content-type", "text/event-stream").body(body.into()).unwrap()
}

/// A reply that stays open after these events. The sender closes when the client has gone.
pub fn unfinished(events: String) -> (Response, mpsc::Sender<String>) {
    let (sender, mut more) = mpsc::channel(1);
    let body = stream::iter([events]).chain(stream::poll_fn(move |context| more.poll_recv(context)));
    (streamed(Body::from_stream(body.map(Ok::<_, Infallible>))), sender)
}

#[derive(Clone)]
pub struct Request {
    pub uri: Uri,
    pub headers: HeaderMap,
    pub body: Value,
}

pub struct Mock {
    pub url: url::Url,
    dialect: Dialect,
    answers: Arc<Mutex<VecDeque<Response>>>,
    requests: Arc<Mutex<Vec<Request>>>,
    _server: AbortOnDropHandle<()>,
}

impl Mock {
    pub async fn new(dialect: Dialect) -> Self {
        let (answers, requests) =
            (Arc::<Mutex<VecDeque<Response>>>::default(), Arc::<Mutex<Vec<_>>>::default());
        let (to_give, seen) = (answers.clone(), requests.clone());
        let answer = move |uri: Uri, headers: HeaderMap, Json(body): Json<Value>| async move {
            seen.lock().unwrap().push(Request { uri, headers, body });
            to_give.lock().unwrap().pop_front().unwrap_or_else(|| dialect.reply(&[dialect.text("Done.")]))
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap()).parse().unwrap();
        let server =
            tokio::spawn(async { axum::serve(listener, Router::new().fallback(answer)).await.unwrap() });
        Self { url, dialect, answers, requests, _server: AbortOnDropHandle::new(server) }
    }

    /// Adds an answer. Once they are used up, each reply is "Done."
    pub fn then(&self, answer: Response) -> &Self {
        self.answers.lock().unwrap().push_back(answer);
        self
    }

    pub async fn model(&self, options: ModelOptions) -> Model {
        let name = ["openai::mock", "anthropic::mock", "gemini::mock"][self.dialect as usize];
        let options = ModelOptions { url: Some(self.url.clone()), key: Some("the-key".into()), ..options };
        Model::new(name, options).await.unwrap()
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    /// The body of the latest request.
    pub fn last(&self) -> Value {
        self.requests().pop().unwrap().body
    }
}
