//! A session's tool calls, from a model's arguments to what it reads (T7, T9).

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::{Map, Value};
use tracing::Instrument;

use super::Session;
use super::inspect::INSPECT_PAGE;
use crate::contract::error::{Code, Error, Result};
use crate::contract::tools::Tool;
use crate::contract::{ids, json, sealing};
use crate::services::{ToolOutput, to_completion};
use crate::sessions::{ActiveTurn, Change, Chat};

/// Longer than any tool's name. A model may still make one up.
const NAME_LENGTH: usize = 128;

impl Session {
    /// Calls a tool, by the name that a model sees. The call counts toward the active turn, if there is one.
    ///
    /// `arguments` is an object, or a string that holds one as JSON text, as some models write it. A failure that
    /// the model should read, such as invalid arguments, is an output with `is_error`, and no `Err`.
    pub async fn call(&self, name: &str, arguments: &Value) -> Result<ToolOutput> {
        let turn = self.host.0.ledger.state().turn_in(&self.id).cloned();
        self.call_in(turn, name, arguments).await
    }

    /// The arguments of a call as a transcript may show them, before the call is made.
    pub fn shown_arguments(&self, name: &str, arguments: &Value) -> Value {
        let parsed = self.parse(arguments);
        shown(name, self.last_known(name).as_deref(), parsed.as_deref().unwrap_or(arguments))
    }

    pub(super) async fn call_in(
        &self,
        turn: Option<Arc<ActiveTurn>>,
        name: &str,
        arguments: &Value,
    ) -> Result<ToolOutput> {
        let output = self.call_as(&self.chat()?, &turn, name, arguments).await?;
        self.host.0.ledger.announce(|| Change::ToolCalled {
            session_id: self.id.clone(),
            turn: turn.map(|turn| turn.id.clone()),
            name: name[..name.floor_char_boundary(NAME_LENGTH)].to_owned(),
            shown_arguments: brief(&output.shown_arguments),
            is_error: output.is_error,
        });
        Ok(output)
    }

    pub(super) async fn call_as(
        &self,
        chat: &Arc<Chat>,
        turn: &Option<Arc<ActiveTurn>>,
        name: &str,
        arguments: &Value,
    ) -> Result<ToolOutput> {
        let span = tracing::debug_span!("tool", name, session = ?self.id, turn = ?turn.as_ref().map(|turn| &turn.id));
        let (mut tool, parsed) = (self.last_known(name), self.parse(arguments));
        let mut output = match self.run(chat, turn, name, &parsed, &mut tool).instrument(span).await {
            Err(error) if error.code == Code::NoSuchSession || self.host.0.commons.closing.is_cancelled() => {
                return Err(error);
            }
            result => result.unwrap_or_else(ToolOutput::from),
        };
        output.shown_arguments = shown(name, tool.as_deref(), parsed.as_deref().unwrap_or(arguments));
        Ok(output)
    }

    /// Leaves the tool that it has called in `called`.
    async fn run(
        &self,
        chat: &Arc<Chat>,
        turn: &Option<Arc<ActiveTurn>>,
        name: &str,
        arguments: &Result<Cow<'_, Value>>,
        called: &mut Option<Arc<Tool>>,
    ) -> Result<ToolOutput> {
        if name == INSPECT_PAGE.name {
            return Box::pin(self.inspect(chat, arguments.as_ref().map_err(Error::clone)?)).await;
        }
        let unknown = || Error::unknown_tool(name);
        let (app, own_name) = ids::unqualified(name).ok_or_else(unknown)?;
        let installed = self.host.installed(app).map_err(|_| unknown())?;
        loop {
            let service = installed
                .running()
                .map_err(|stopped| installed.install().map_or_else(|_| unknown(), |_| stopped))?;
            self.host.0.ledger.state().check_may_call(app, chat)?;
            service.load_scope(&chat.scope).await?;
            let tool = called.insert(service.tools().get(own_name).ok_or_else(unknown)?.clone());
            if !self.host.policy_for(chat)(&tool.info) {
                return Err(unknown());
            }
            let input = tool.checked_input(arguments.as_ref().map_err(Error::clone)?).await?;
            if let Some(output) =
                to_completion(service.call_tool(chat.clone(), turn.clone(), tool.clone(), input)).await?
            {
                return Ok(output);
            }
        }
    }

    fn parse<'a>(&self, arguments: &'a Value) -> Result<Cow<'a, Value>> {
        match arguments {
            Value::String(text) if !text.trim().is_empty() => {
                json::parse("the text of the arguments", text, Code::InvalidArguments, self.host.limits())
                    .map(Cow::Owned)
            }
            Value::String(_) | Value::Null => Ok(Cow::Owned(Map::new().into())),
            _ => Ok(Cow::Borrowed(arguments)),
        }
    }

    /// A stopped service's tools still say which arguments are sealed.
    fn last_known(&self, name: &str) -> Option<Arc<Tool>> {
        let (app, tool) = ids::unqualified(name)?;
        self.host.installed(app).ok()?.last_service()?.tools().get(tool).cloned()
    }
}

fn shown(name: &str, tool: Option<&Tool>, arguments: &Value) -> Value {
    if name == INSPECT_PAGE.name {
        return arguments.clone();
    }
    sealing::shown(arguments, tool.map(|tool| (&tool.input, &tool.info.sealed[..])))
}

/// Thousands of changes may wait for a slow reader, so large arguments are left out of them.
pub(super) fn brief(arguments: &Value) -> Value {
    let fits = serde_json::to_writer(&mut [0; 4096][..], arguments).is_ok();
    if fits { arguments.clone() } else { "[too long to show]".into() }
}
