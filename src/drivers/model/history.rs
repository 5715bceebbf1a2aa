//! What a model remembers of a session: the latest turns that fit, in a form that every provider accepts.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use genai::chat::{ChatMessage, ContentPart, ToolCall, ToolResponse};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub(super) struct History {
    turns: VecDeque<Turn>,
    size: usize,
    most: usize,
    /// Where it is saved, if anywhere.
    pub file: Option<PathBuf>,
}

#[derive(Serialize, Deserialize)]
struct Turn {
    prompt: String,
    steps: VecDeque<Step>,
}

/// A reply, and the results of those of its calls that have returned. They are kept and dropped together.
#[derive(Serialize, Deserialize)]
struct Step {
    /// The reply as the model wrote it. Its calls and its reasoning may hold sealed values, so it is not saved (T9).
    #[serde(skip)]
    written: Option<ChatMessage>,
    /// The reply as a transcript has it.
    shown: ChatMessage,
    results: Vec<ToolResponse>,
}

impl Turn {
    fn size(&self) -> usize {
        self.prompt.len() + self.steps.iter().map(Step::size).sum::<usize>()
    }
}

impl Step {
    fn reply(&self) -> &ChatMessage {
        self.written.as_ref().unwrap_or(&self.shown)
    }

    fn size(&self) -> usize {
        self.reply().size() + self.results.iter().map(ToolResponse::size).sum::<usize>()
    }
}

impl History {
    /// What the file holds. One that cannot be read fails no turn.
    pub fn load(file: Option<PathBuf>, most: usize) -> Self {
        let read = |file: &Path| -> io::Result<_> { Ok(serde_json::from_slice(&std::fs::read(file)?)?) };
        let turns: VecDeque<Turn> = match file.as_deref().map(read) {
            Some(Ok(turns)) => turns,
            Some(Err(cause)) if cause.kind() != ErrorKind::NotFound => {
                tracing::warn!(?file, "cannot read the model's history, so it starts afresh: {cause}");
                VecDeque::new()
            }
            _ => VecDeque::new(),
        };
        Self { size: turns.iter().map(Turn::size).sum(), turns, most, file }
    }

    pub fn save(&self) {
        let Some((file, folder)) = self.file.as_ref().and_then(|file| Some((file, file.parent()?))) else {
            return;
        };
        let write = || -> io::Result<_> {
            let mut fresh = tempfile::NamedTempFile::new_in(folder)?;
            fresh.write_all(&serde_json::to_vec(&self.turns)?)?;
            Ok(fresh.persist(file)?)
        };
        if let Err(cause) = write() {
            tracing::error!(?file, "cannot save the model's history: {cause}");
        }
    }

    pub fn begin(&mut self, prompt: &str) {
        self.turns.push_back(Turn { prompt: prompt.into(), steps: VecDeque::new() });
        self.grow(prompt.len());
    }

    pub fn add_reply(&mut self, mut reply: ChatMessage, show: impl Fn(&ToolCall) -> Value) {
        // Providers refuse a history with an empty message, or with arguments that are no object.
        let Some(turn) = self.turns.back_mut().filter(|_| !reply.content.is_empty()) else { return };
        for part in reply.content.iter_mut() {
            if let ContentPart::ToolCall(call) = part
                && !call.fn_arguments.is_object()
            {
                call.fn_arguments = json!({});
            }
        }
        let shown = reply.content.iter().filter_map(|part| match part {
            ContentPart::Text(_) => Some(part.clone()),
            ContentPart::ToolCall(call) => {
                Some(ToolCall { fn_arguments: show(call), thought_signatures: None, ..call.clone() }.into())
            }
            _ => None,
        });
        let (shown, size) = (ChatMessage::assistant(shown.collect::<Vec<_>>()), reply.size());
        turn.steps.push_back(Step { written: Some(reply), shown, results: Vec::new() });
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
            for step in steps {
                let (reply, results) = (step.reply(), &step.results);
                messages.push(reply.clone());
                let calls = reply.content.tool_calls();
                let cut_short = calls.iter().skip(results.len()).map(|call| {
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
                turn.size()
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
