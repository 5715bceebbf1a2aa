//! The connectors that a scenario cans: each tool's result, and the inputs that it was given.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use anyhow::{Context, Result};
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::Host;
use crate::duties::{Asked, ConnectorTool, Duty, DutyKind, Reply};

struct Canned {
    reply: Reply,
    inputs: VecDeque<Value>,
}

/// The tools, by connector and name.
#[derive(Clone, Default)]
pub(super) struct CannedConnectors(Arc<Mutex<BTreeMap<(String, String), Canned>>>);

impl CannedConnectors {
    /// Answers for every account, until the host shuts down.
    pub fn serve(&self, host: &Host) {
        let mut requests = host.serve(&[DutyKind::ListConnectorTools, DutyKind::CallConnector]);
        let (this, host) = (self.clone(), host.clone());
        tokio::spawn(async move {
            while let Some(asked) = requests.next().await {
                if let Asked::Request(request) = asked {
                    // It fails only where the call that asked has ended.
                    host.reply(&request.id, this.reply(&request.duty)).ok();
                }
            }
        });
    }

    /// Offers a tool, whose every call gets `reply`.
    pub fn set(&self, tool: &str, reply: Reply) -> Result<()> {
        self.0.lock().insert(parts(tool)?, Canned { reply, inputs: VecDeque::new() });
        Ok(())
    }

    /// Takes the oldest input that the backend has given a tool.
    pub fn called(&self, tool: &str) -> Result<Option<Value>> {
        Ok(self.0.lock().get_mut(&parts(tool)?).and_then(|canned| canned.inputs.pop_front()))
    }

    fn reply(&self, duty: &Duty) -> Reply {
        let mut tools = self.0.lock();
        if let Duty::CallConnector { connector, name, input, .. } = duty {
            let canned =
                tools.get_mut(&(connector.clone(), name.clone())).expect("the app was given this tool");
            canned.inputs.push_back(input.clone());
            return canned.reply.clone();
        }
        let tool = |(connector, name): &(String, String)| ConnectorTool {
            connector: connector.clone(),
            name: name.clone(),
            description: String::new(),
            input_schema: json!({ "type": "object" }),
        };
        Reply::ConnectorTools { tools: tools.keys().map(tool).collect() }
    }
}

fn parts(tool: &str) -> Result<(String, String)> {
    let form = || format!("{tool:?} must be a connector and its tool, such as \"library__search\"");
    let (connector, name) = tool.split_once("__").with_context(form)?;
    Ok((connector.to_owned(), name.to_owned()))
}
