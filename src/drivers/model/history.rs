//! What a model remembers of a session: the latest turns that fit, in a form that every provider accepts.

use std::collections::VecDeque;

use genai::chat::{ChatMessage, ContentPart, ToolResponse};
use serde_json::json;

pub(super) struct History {
    turns: VecDeque<Turn>,
    size: usize,
    most: usize,
}

struct Turn {
    prompt: String,
    steps: VecDeque<Step>,
}

/// A reply, and the results of those of its calls that have returned. They are kept and dropped together.
struct Step {
    reply: ChatMessage,
    results: Vec<ToolResponse>,
}

impl Step {
    fn size(&self) -> usize {
        self.reply.size() + self.results.iter().map(ToolResponse::size).sum::<usize>()
    }
}

impl History {
    pub fn new(most: usize) -> Self {
        Self { turns: VecDeque::new(), size: 0, most }
    }

    pub fn begin(&mut self, prompt: &str) {
        self.turns.push_back(Turn { prompt: prompt.into(), steps: VecDeque::new() });
        self.grow(prompt.len());
    }

    pub fn add_reply(&mut self, mut reply: ChatMessage) {
        // Providers refuse a history with an empty message, or with arguments that are no object.
        let Some(turn) = self.turns.back_mut().filter(|_| !reply.content.is_empty()) else { return };
        for part in reply.content.iter_mut() {
            if let ContentPart::ToolCall(call) = part
                && !call.fn_arguments.is_object()
            {
                call.fn_arguments = json!({});
            }
        }
        let size = reply.size();
        turn.steps.push_back(Step { reply, results: Vec::new() });
        self.grow(size);
    }

    pub fn add_result(&mut self, result: ToolResponse) {
        let size = result.size();
        if let Some(step) = self.turns.back_mut().and_then(|turn| turn.steps.back_mut()) {
            step.results.push(result);
            self.grow(size);
        }
    }

    /// Forgets the older half. It is `false` if nothing could go.
    pub fn halve(&mut self) -> bool {
        let before = self.size;
        self.shrink_to(before / 2);
        self.size < before
    }

    pub fn messages(&self) -> Vec<ChatMessage> {
        let mut messages = Vec::new();
        for Turn { prompt, steps } in &self.turns {
            messages.push(ChatMessage::user(prompt));
            for Step { reply, results } in steps {
                messages.push(reply.clone());
                let calls = reply.content.tool_calls();
                let cut_short = calls[results.len()..].iter().map(|call| {
                    ToolResponse::from_tool_call(call, "The turn ended before this call returned.")
                });
                if !calls.is_empty() {
                    messages.push(results.iter().cloned().chain(cut_short).collect::<Vec<_>>().into());
                }
            }
        }
        messages
    }

    fn grow(&mut self, by: usize) {
        self.size += by;
        self.shrink_to(self.most);
    }

    /// Drops the oldest turns, and then the oldest steps of the last. Its prompt and its latest step stay.
    fn shrink_to(&mut self, size: usize) {
        while self.size > size {
            self.size -= if self.turns.len() > 1
                && let Some(turn) = self.turns.pop_front()
            {
                turn.prompt.len() + turn.steps.iter().map(Step::size).sum::<usize>()
            } else if let Some(turn) = self.turns.back_mut().filter(|turn| turn.steps.len() > 1)
                && let Some(step) = turn.steps.pop_front()
            {
                step.size()
            } else {
                return;
            };
        }
    }
}
