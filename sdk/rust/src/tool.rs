//! Tools, declared by the type of their arguments, and what they reply.

use std::rc::Rc;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::exported::{self, Media, ToolResult};
use crate::{Ctx, Result, refuse};

/// The outer error is about the arguments, and the inner one is the handler's.
type Handler = Rc<dyn Fn(&Ctx, &str) -> serde_json::Result<Result<Reply>>>;

/// A tool for the agent.
#[derive(Clone)]
#[must_use]
pub struct Tool {
    pub(crate) declared: exported::Tool,
    handler: Handler,
}

impl Tool {
    /// A tool whose schema comes from `A`: a struct with named fields, or an enum with
    /// `#[serde(tag = "action")]`. The model reads their doc comments.
    pub fn new<A: DeserializeOwned + JsonSchema, R: Into<Reply>>(
        name: &str,
        description: &str,
        handler: impl Fn(&Ctx, A) -> Result<R> + 'static,
    ) -> Self {
        let declared = exported::Tool {
            name: name.into(),
            description: description.into(),
            input_schema: schema::<A>(SchemaSettings::draft2020_12().for_deserialize()),
            output_schema: None,
            sealed: Vec::new(),
            annotations: None,
        };
        let handler =
            move |ctx: &Ctx, input: &str| Ok(handler(ctx, serde_json::from_str(input)?).map(R::into));
        Self { declared, handler: Rc::new(handler) }
    }

    /// Names the top-level arguments that reach the handler, and nothing else.
    pub fn sealed(mut self, arguments: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.declared.sealed.extend(arguments.into_iter().map(Into::into));
        self
    }

    /// Declares the type that the handler gives to [`Reply::structured`].
    pub fn output<T: JsonSchema>(mut self) -> Self {
        self.declared.output_schema = Some(schema::<T>(SchemaSettings::draft2020_12().for_serialize()));
        self
    }

    /// Sets MCP's tool annotations, such as `json!({ "readOnlyHint": true })`.
    pub fn annotations(mut self, annotations: Value) -> Self {
        self.declared.annotations = Some(annotations.to_string());
        self
    }

    /// The host has checked `input` against the schema, but a type can be stricter than its schema.
    pub(crate) fn call(&self, ctx: &Ctx, input: &str) -> Result<Reply> {
        match (self.handler)(ctx, input) {
            Ok(result) => result,
            Err(error) if self.declared.sealed.is_empty() => refuse!("The arguments are wrong: {error}."),
            // serde's message may quote a value.
            Err(_) => refuse!("An argument has a value that this tool cannot take."),
        }
    }
}

fn schema<T: JsonSchema>(settings: SchemaSettings) -> String {
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    // The Rust type's name means nothing to a model.
    schema.remove("title");
    schema.as_value().to_string()
}

/// A tool's result. Plain text converts into one.
#[derive(Debug)]
#[must_use]
pub struct Reply(pub(crate) ToolResult);

impl Reply {
    /// Text for the model.
    pub fn text(text: impl Into<String>) -> Self {
        let text = text.into();
        Self(ToolResult { text, structured: None, media: Vec::new(), is_error: false, terminate: false })
    }

    /// Tells the model that the call failed and, unlike a refusal, still commits. It answers no wake.
    pub fn error(text: impl Into<String>) -> Self {
        Self(ToolResult { is_error: true, ..Self::text(text).0 })
    }

    /// Adds a value that serializes to a JSON object.
    #[track_caller]
    pub fn structured(mut self, value: &impl Serialize) -> Result<Self> {
        self.0.structured = Some(serde_json::to_string(value)?);
        Ok(self)
    }

    /// Adds an image, a sound or a document.
    pub fn media(mut self, media_type: &str, data: impl Into<Vec<u8>>) -> Self {
        self.0.media.push(Media { media_type: media_type.into(), data: data.into() });
        self
    }

    /// Ends the agent's turn, where the result speaks for itself.
    pub fn terminate(mut self) -> Self {
        self.0.terminate = true;
        self
    }
}

impl<T: Into<String>> From<T> for Reply {
    fn from(text: T) -> Self {
        Self::text(text)
    }
}
