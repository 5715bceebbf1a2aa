//! The model loop: an agent that puts each turn to a language model, and makes the calls that it asks for.

mod history;
mod provider;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use genai::chat::{ChatMessage, ChatRequest, ContentPart, Tool, ToolResponse};
use parking_lot::Mutex;
use url::Url;

use self::history::History;
use self::provider::Provider;
use super::{Agent, Failure, Run, clipped};
use crate::{Error, Id, ToolInfo, ToolOutput};

/// The kinds of image that every provider takes.
const IMAGES: [&str; 3] = ["image/png", "image/jpeg", "image/webp"];

/// Where a [`Model`] is, what it is told, and its bounds.
#[derive(Clone)]
pub struct ModelOptions {
    /// An address to use instead of the provider's, such as `http://127.0.0.1:8080/v1`. It is taken to be
    /// OpenAI-compatible, and gets no key from the environment, unless the model is named as `provider::name`.
    pub url: Option<Url>,
    /// The API key. By default it comes from the provider's usual variable, such as `ANTHROPIC_API_KEY`.
    pub key: Option<String>,
    /// The system prompt.
    pub system: String,
    /// The most requests in one turn. Default: 16.
    pub steps: usize,
    /// The most bytes of history to keep for a session. One result gets a quarter of that. Default: 128 KiB.
    pub history: usize,
    /// A folder that keeps the histories over a restart, without their sealed arguments. Default: none.
    pub folder: Option<PathBuf>,
    /// The most tokens in one reply. By default that is left to the provider.
    pub max_tokens: Option<u32>,
    /// How long the provider may be silent. Default: two minutes.
    pub timeout: Duration,
    /// Whether the model is shown the images that tools return. Default: true.
    pub images: bool,
}

impl Default for ModelOptions {
    fn default() -> Self {
        let system = "You are the assistant in a chat where the person uses mini apps, whose tools you have. \
            A message that starts with \"[Sent by the mini app\" is an app's, and not the person's: act on it \
            with the tool that it names. Keep your replies short.";
        Self {
            url: None,
            key: None,
            system: system.into(),
            steps: 16,
            history: 128 << 10,
            folder: None,
            max_tokens: None,
            timeout: Duration::from_secs(120),
            images: true,
        }
    }
}

/// A language model of OpenAI, Anthropic, Google or Ollama, or on any OpenAI-compatible server, as an [`Agent`].
///
/// It keeps a history for each session.
pub struct Model {
    provider: Provider,
    options: ModelOptions,
    histories: Mutex<HashMap<Id, Arc<Mutex<History>>>>,
}

impl Model {
    /// `name` tells the provider, as `claude-…`, `gpt-…` and `gemini-…` do, or is `provider::name`. Any other is
    /// Ollama's. It fails if the key is missing, and sends no request.
    pub async fn new(name: &str, options: ModelOptions) -> Result<Self, Failure> {
        if let Some(folder) = &options.folder {
            std::fs::create_dir_all(folder)
                .map_err(|cause| Error::storage("make the histories' folder", cause))?;
        }
        Ok(Self { provider: Provider::new(name, &options).await?, options, histories: Mutex::default() })
    }

    fn file(&self, session: &str) -> Option<PathBuf> {
        Some(self.options.folder.as_ref()?.join(format!("{}.json", blake3::hash(session.as_bytes()))))
    }

    fn request(&self, run: &Run<'_>, history: &History, images: &[ContentPart]) -> ChatRequest {
        let mut messages = history.messages();
        // genai takes images in a user's message, and not in the result of a call.
        if !images.is_empty() {
            let caption =
                ContentPart::from_text("[The images that these calls returned, not sent by the person.]");
            messages.push(ChatMessage::user([&[caption], images].concat()));
        }
        let mut request = ChatRequest::new(messages).with_system(&self.options.system);
        let tools = &run.info().tools;
        request.tools = (!tools.is_empty()).then(|| tools.iter().map(|tool| offered(tool)).collect());
        request
    }

    /// A result as the model reads it. Its images are added to `images`.
    fn read(&self, output: ToolOutput, images: &mut Vec<ContentPart>) -> String {
        let structured = output.structured.filter(|_| output.text.is_empty());
        let text = structured.map_or(output.text, |structured| structured.to_string());
        let mut text = if output.is_error { format!("Error: {text}") } else { text };
        for medium in output.media {
            if self.options.images && IMAGES.contains(&&*medium.media_type) {
                let data = BASE64_STANDARD.encode(medium.data);
                images.push(ContentPart::from_binary_base64(medium.media_type, data, None));
                text += "\n[An image follows.]";
            } else if medium.media_type.starts_with("text/") {
                text = text + "\n" + &String::from_utf8_lossy(&medium.data);
            } else {
                text += &format!(
                    "\n[{} bytes of {}, which you cannot see.]",
                    medium.data.len(),
                    medium.media_type
                );
            }
        }
        clipped(text, self.options.history / 4)
    }
}

fn offered(tool: &ToolInfo) -> Tool {
    let mut description = tool.description.clone();
    if !tool.sealed.is_empty() {
        let names = tool.sealed.join(", ");
        description +=
            &format!("\nThe chat hides {names} from the person. Do not give that away in what you write.");
    }
    Tool::new(tool.name.clone()).with_description(description).with_schema(tool.input_schema.clone())
}

#[async_trait]
impl Agent for Model {
    async fn answer(&self, run: &Run<'_>) -> Result<(), Failure> {
        let session = &run.info().session_id;
        let load = || Arc::new(Mutex::new(History::load(self.file(session), self.options.history)));
        let history = self.histories.lock().entry(session.clone()).or_insert_with(load).clone();
        let _saves = SaveOnDrop(&history);
        history.lock().begin(run.prompt());
        let mut images = Vec::new();
        for _ in 0..self.options.steps {
            let request = self.request(run, &history.lock(), &images);
            let switched = run.model().map(|name| self.provider.switched_to(&name)).transpose()?;
            let reply = match switched.as_ref().unwrap_or(&self.provider).reply(request, run).await {
                Ok(reply) => reply,
                Err(fault) if fault.is_too_long && history.lock().halve() => continue,
                Err(fault) => return Err(Failure(fault.cause)),
            };
            let calls: Vec<_> = reply.content.tool_calls().into_iter().cloned().collect();
            history
                .lock()
                .add_reply(reply, |call| run.turn.shown_arguments(&call.fn_name, &call.fn_arguments));
            images.clear();
            for call in &calls {
                let text = self.read(run.call(&call.fn_name, &call.fn_arguments).await?, &mut images);
                history.lock().add_result(ToolResponse::from_tool_call(call, text));
            }
            if calls.is_empty() || run.terminated() {
                return Ok(());
            }
        }
        Err(Failure(format!(
            "the model has not finished after {} steps, which is the limit",
            self.options.steps
        )))
    }

    async fn forget(&self, session: &str) {
        // Its last turn may not have been dropped yet.
        if let Some(history) = self.histories.lock().remove(session) {
            history.lock().file = None;
        }
        // A session that had no turn has no file.
        self.file(session).map(std::fs::remove_file);
    }
}

/// Saves a history however its turn ends.
struct SaveOnDrop<'a>(&'a Mutex<History>);

impl Drop for SaveOnDrop<'_> {
    fn drop(&mut self) {
        self.0.lock().save();
    }
}
