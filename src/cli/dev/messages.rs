//! A transcript's records as the messages that apps read and observe (R2).

use serde_json::Value;

use crate::duties::ChatMessage;
use crate::{ChatEvent, Code, Error, Result};

/// Turns records into events. A tool's result makes none, as it may reveal a sealed argument.
#[derive(Default)]
pub(super) struct Messages {
    turn: String,
    /// The messages of that turn so far.
    count: usize,
    /// What the agent is saying.
    unfinished: Option<ChatMessage>,
}

impl Messages {
    pub fn add(&mut self, record: &Value) -> Vec<ChatEvent> {
        let field = |name: &str| record[name].as_str().unwrap_or_default().to_owned();
        if record["type"] == "text" {
            let message = self.unfinished.take();
            let mut message = message.unwrap_or_else(|| self.message(record, "agent", String::new()));
            message.text += &field("text");
            self.unfinished = Some(message);
            return vec![ChatEvent::TextDelta { text: field("text") }];
        }
        let finished = self.unfinished.take();
        let message = match record["type"].as_str() {
            Some("turn") => {
                (self.turn, self.count) = (field("id"), 0);
                Some(match record["app"].is_null() {
                    true => self.message(record, "person", field("prompt")),
                    false => self.message(record, "plugin", field("message")),
                })
            }
            Some("call") => {
                Some(self.message(record, "tool", format!("{} {}", field("name"), record["arguments"])))
            }
            _ => None,
        };
        finished.into_iter().chain(message).map(ChatEvent::Message).collect()
    }

    fn message(&mut self, record: &Value, source: &str, text: String) -> ChatMessage {
        self.count += 1;
        ChatMessage {
            id: format!("{}.{}", self.turn, self.count),
            role: if matches!(source, "person" | "plugin") { "user" } else { "assistant" }.into(),
            text,
            source: source.into(),
            sent_at: record["at"].as_u64().unwrap_or_default(),
        }
    }
}

/// The whole messages that precede the message `before`.
pub(super) fn before(records: &[Value], before: Option<&str>) -> Result<Vec<ChatMessage>> {
    let (mut reader, mut messages) = (Messages::default(), Vec::new());
    for event in records.iter().flat_map(|record| reader.add(record)) {
        match event {
            ChatEvent::Message(message) if Some(&*message.id) == before => return Ok(messages),
            ChatEvent::Message(message) => messages.push(message),
            ChatEvent::TextDelta { .. } => {}
        }
    }
    match before {
        Some(_) => Err(Error::new(Code::NotFound, "`before` names no message of this chat")),
        None => Ok(messages),
    }
}
