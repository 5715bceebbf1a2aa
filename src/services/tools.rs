//! An agent's call of a tool, through the backend's `call-tool` (T3, W13).

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Serialize, Serializer};
use serde_json::Value;

use super::blocking;
use super::service::Service;
use crate::call::Call;
use crate::contract::error::{Code, Error, Result};
use crate::contract::json;
use crate::contract::limits::within;
use crate::contract::schema::Schema;
use crate::contract::tools::Tool;
use crate::contract::wake::Ending;
use crate::sandbox::{Caller, ToolResult};
use crate::sessions::{ActiveTurn, Chat, infallible};

/// What a tool call gives the model.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ToolOutput {
    /// The result, or why there is none.
    pub text: String,
    /// The result as a JSON object.
    pub structured: Option<Value>,
    /// Images, sounds and documents.
    pub media: Vec<Media>,
    /// Whether the call failed.
    pub is_error: bool,
    /// Why, unless the tool itself reported the failure as its result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<Code>,
    /// Whether to end the turn, after the current batch of tool calls.
    pub terminate: bool,
    /// The arguments as a transcript may show them, with sealed ones replaced by `"[sealed]"`.
    pub shown_arguments: Value,
}

/// An image, a sound or a document.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Media {
    /// Such as `image/png`. It is the app's own text.
    pub media_type: String,
    /// Its content; in JSON, as base64.
    #[serde(serialize_with = "base64")]
    #[cfg_attr(feature = "http", schema(value_type = String, format = Byte))]
    pub data: Vec<u8>,
}

fn base64<S: Serializer>(data: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&STANDARD.encode(data))
}

impl From<Error> for ToolOutput {
    fn from(error: Error) -> Self {
        Self { text: error.detail, is_error: true, code: Some(error.code), ..Self::default() }
    }
}

impl Tool {
    /// Checks a model's arguments, and returns them as the guest gets them.
    pub(crate) async fn checked_input(self: &Arc<Self>, arguments: &Value) -> Result<String> {
        validate(self, |tool| &tool.input, arguments).await?.map_err(|cause| {
            Error::new(Code::InvalidArguments, format!("invalid arguments for {}: {cause}", self.info.name))
        })?;
        Ok(serde_json::to_string(arguments).expect("a JSON value has only string keys"))
    }
}

/// The schema is a stranger's, so whatever is not quickly seen to fit is checked off the async threads.
async fn validate(
    tool: &Arc<Tool>,
    schema: fn(&Tool) -> &Schema,
    value: &Value,
) -> Result<Result<(), String>> {
    if schema(tool).is_plainly_valid(value) {
        return Ok(Ok(()));
    }
    let (tool, value) = (tool.clone(), value.clone());
    blocking(move || Ok(schema(&tool).validate(&value, &tool.info.sealed))).await
}

impl Service {
    /// None means that an upgrade changed the tool while the call waited, and `input` must be checked again.
    pub async fn call_tool(
        self: Arc<Self>,
        chat: Arc<Chat>,
        turn: Option<Arc<ActiveTurn>>,
        tool: Arc<Tool>,
        input: String,
    ) -> Result<Option<ToolOutput>> {
        let (app, limits) = (&self.home.app, self.home.limits());
        within("the arguments", input.len(), "body", limits.body)?;
        let mut main = self.lane(input.len()).await?;
        let (turn, readmits, notices) = {
            let state = self.home.ledger.state();
            state.check_running(app)?;
            // A private session has no chat: the one given stands in for it.
            let current =
                state.chat(&chat.id).or_else(|gone| state.private(&chat.id).and(Ok(&chat)).or(Err(gone)))?;
            state.check_may_call(app, current)?;
            let turn = turn.filter(|turn| state.turn(&turn.id).is_ok());
            (turn, !state.is_user(app, &chat.user), state.notices_waiting(app))
        };
        if readmits {
            self.readmit(&chat.user).await?;
        }
        let instance = self.ready(&mut main, &chat.scope, notices).await?;
        if !instance.call().rights.tools.get(tool.name()).is_some_and(|current| Arc::ptr_eq(current, &tool)) {
            return Ok(None);
        }
        let wake = turn.as_ref().and_then(|turn| turn.wake.as_ref()).filter(|wake| wake.app == *app);
        let delivery = wake.map(|wake| &*wake.id);
        let caller = Caller { user_id: &chat.user, session_id: Some(&chat.id), scope: &chat.scope, delivery };
        let ran = match instance.call_tool(caller, tool.name(), &input).await {
            Ok(Ok(result)) => Ok(self.for_model(&tool, result).await),
            // It may quote a sealed argument, so it is for the model alone, and not for the log.
            Ok(Err(text)) if !tool.info.sealed.is_empty() => {
                Ok(Err(Error::new(Code::GuestError, self.home.log.presentable(&text))))
            }
            Ok(Err(text)) => self.refusal(Ok(Err(text)), || format!("the tool {}", tool.name())),
            Err(fault) => Err(fault),
        };
        let commit = |call: &mut Call, output: &ToolOutput| {
            let Some(wake) = wake.filter(|wake| !output.is_error && wake.is_answered_by(tool.name())) else {
                return call.commit();
            };
            call.commit_with(infallible(|tx| tx.end_wake(&wake.id, Ending::Answered)))
        };
        let (output, gated) = self.conclude(&mut main.instance, ran, commit);
        drop(main);

        gated.pass().await.and(output).map(Some)
    }

    async fn for_model(&self, tool: &Arc<Tool>, result: ToolResult) -> Result<ToolOutput> {
        let ToolResult { text, structured, media, is_error, terminate } = result;
        let limits = self.home.limits();
        let media_size: usize =
            media.iter().map(|media| media.media_type.len() + media.data.len() + size_of::<Media>()).sum();
        within(
            "the result",
            text.len() + structured.as_ref().map_or(0, String::len) + media_size,
            "body",
            limits.body,
        )?;

        let parse = |text: String| json::parse("the structured result", &text, Code::GuestError, limits);
        let structured = structured.map(parse).transpose()?;
        let checks_output = tool.output.is_some() && !is_error;
        let fit = match &structured {
            Some(value) if !value.is_object() => Err("it is no JSON object".into()),
            Some(value) if checks_output => {
                validate(tool, |tool| tool.output.as_ref().expect("checked above"), value).await?
            }
            None if checks_output => Err("it is missing".into()),
            _ => Ok(()),
        };
        fit.map_err(|cause| {
            Error::new(
                Code::GuestError,
                format!("the structured result of {} is wrong: {cause}", tool.info.name),
            )
        })?;
        let media =
            media.into_iter().map(|media| Media { media_type: media.media_type, data: media.data }).collect();
        Ok(ToolOutput { text, structured, media, is_error, terminate, ..ToolOutput::default() })
    }
}
