//! An agent's reports of its calls, as a transcript may show them (T9).
//!
//! ACP does not say which MCP tool a call is for, and an agent may put the arguments in a title or a result too.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use agent_client_protocol::v1::schema::{
    ContentBlock, ToolCall, ToolCallContent, ToolCallId, ToolCallStatus, ToolCallUpdate, ToolKind,
};
use serde_json::{Value, json};

use super::SERVER;
use crate::drivers::{Run, SEALED, Update, clipped, unquoted};
use crate::mcp::alias;
use crate::{Session, ToolInfo, ToolOutput};

const LONGEST_RESULT: usize = 32 << 10;

pub(super) struct Calls<'a> {
    run: &'a Run<'a>,
    session: Session,
    /// All that the agent has had in this turn.
    tools: Vec<Arc<ToolInfo>>,
    /// Those that have not finished, with their ids in the transcript once they are shown. Finished ones are none.
    known: HashMap<ToolCallId, Option<(ToolCall, Option<u32>)>>,
    /// A result has asked for the turn to end, which it does with the batch (T8).
    pub terminating: bool,
}

struct Shown {
    name: String,
    arguments: Value,
    /// Whether what else the agent says of the call can hold no sealed value.
    is_open: bool,
}

impl<'a> Calls<'a> {
    pub fn new(run: &'a Run<'a>, session: Session) -> Self {
        Self {
            run,
            tools: session.tools().unwrap_or_default(),
            session,
            known: HashMap::new(),
            terminating: false,
        }
    }

    pub fn tools(&self) -> &[Arc<ToolInfo>] {
        &self.tools
    }

    /// The name and the arguments to show in a request for permission.
    pub fn asked_about(&mut self, update: ToolCallUpdate) -> (String, Value) {
        let known = self.known.get(&update.tool_call_id).cloned().flatten();
        let mut call = known.map_or_else(|| ToolCall::new(update.tool_call_id, ""), |(call, _)| call);
        call.update(update.fields);
        let Shown { name, arguments, .. } = self.shown(&call);
        (name, arguments)
    }

    pub fn update(&mut self, ToolCallUpdate { tool_call_id: key, fields, .. }: ToolCallUpdate) {
        let known = self.known.insert(key.clone(), None);
        let Some((mut call, mut id)) = known.unwrap_or_else(|| Some((ToolCall::new(key.clone(), ""), None)))
        else {
            return;
        };
        call.update(fields);
        let Shown { name, arguments, is_open } = self.shown(&call);
        // An agent announces a call before its model has written the arguments.
        let has_input = call.raw_input.as_ref().is_some_and(|input| *input != json!({}));
        if id.is_none() && (has_input || call.status != ToolCallStatus::Pending) {
            let id = *id.insert(self.run.next_id());
            (self.run.report)(Update::Call { id, name, arguments: arguments.clone() });
        }
        let (Some(id), ToolCallStatus::Completed | ToolCallStatus::Failed) = (id, call.status) else {
            self.known.insert(key, Some((call, id)));
            return;
        };
        let output = ToolOutput {
            text: if is_open { clipped(result(&call), LONGEST_RESULT) } else { SEALED.into() },
            is_error: call.status == ToolCallStatus::Failed,
            terminate: self.terminating && self.known.values().all(Option::is_none),
            shown_arguments: arguments,
            ..ToolOutput::default()
        };
        self.run.terminated.fetch_or(output.terminate, Ordering::Relaxed);
        (self.run.report)(Update::Result { id, output });
    }

    fn shown(&mut self, call: &ToolCall) -> Shown {
        // A service may have started, or been upgraded, during the turn.
        for tool in self.session.tools().unwrap_or_default() {
            if !self.tools.contains(&tool) {
                self.tools.push(tool);
            }
        }
        let mut input = call.raw_input.clone().unwrap_or_else(|| json!({}));
        // Some agents wrap the arguments, as `{server, tool, arguments}`.
        let is_wrapped =
            input["server"] == SERVER && input.as_object().is_some_and(|members| members.len() <= 3);
        // A command's title is the command. One that only mentions a tool must not pass for a call of it.
        let title = (call.kind == ToolKind::Other).then_some(&*call.title);
        let label = input["tool"].as_str().filter(|_| is_wrapped).or(call.name.as_deref()).or(title);
        let named =
            self.tools.iter().filter(|tool| label.is_some_and(|label| label.contains(&*alias(&tool.name))));
        if let Some(tool) = named.max_by_key(|tool| tool.name.len()) {
            let arguments = if is_wrapped { &input["arguments"] } else { &input };
            let arguments = self.run.turn.shown_arguments(&tool.name, arguments);
            return Shown { name: tool.name.clone(), arguments, is_open: tool.sealed.is_empty() };
        }
        let sealed: Vec<_> = self.tools.iter().flat_map(|tool| &tool.sealed).collect();
        if call.kind == ToolKind::Other && !sealed.is_empty() {
            let name = call.name.clone().unwrap_or_else(|| "an unnamed tool".into());
            return Shown { name, arguments: SEALED.into(), is_open: false };
        }
        let is_open = !seal(&mut input, &sealed);
        // A command is shown whole, since the person may be asked to allow it.
        let name = if call.kind == ToolKind::Execute {
            call.title.clone()
        } else {
            unquoted(&call.title, &self.tools)
        };
        Shown { name, arguments: input, is_open }
    }
}

/// Hides the members with these names, at any depth, and tells whether there were any.
fn seal(value: &mut Value, names: &[&String]) -> bool {
    let mut found = false;
    for (name, member) in value.as_object_mut().into_iter().flatten() {
        if names.contains(&name) {
            (*member, found) = (SEALED.into(), true);
        }
        found |= seal(member, names);
    }
    found
}

fn result(call: &ToolCall) -> String {
    let lines = call.content.iter().filter_map(|content| match content {
        ToolCallContent::Content(content) => match &content.content {
            ContentBlock::Text(content) => Some(content.text.clone()),
            _ => None,
        },
        ToolCallContent::Diff(diff) => Some(format!("Changed {}", diff.path.display())),
        _ => None,
    });
    let text = lines.collect::<Vec<_>>().join("\n");
    call.raw_output.as_ref().filter(|_| text.is_empty()).map_or(text, Value::to_string)
}
