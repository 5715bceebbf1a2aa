//! Each account's connectors: the MCP servers that the config file names.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use async_trait::async_trait;
use futures_util::future::try_join_all;
use rmcp::model::CallToolRequestParams;
use rmcp::service::RunningService;
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::{RoleClient, ServiceExt};
use serde_json::Value;
use tokio::process::{Child, Command};
use tokio::sync::Mutex;

use crate::ToolOutput;
use crate::cli::config::{Account, McpServer};
use crate::drivers::{Connectors, Failure};
use crate::duties::ConnectorTool;

struct Connection {
    client: RunningService<RoleClient, ()>,
    /// Dropping it ends the server.
    _child: Option<Child>,
}

struct Connector {
    server: McpServer,
    connection: Mutex<Option<Arc<Connection>>>,
}

pub(super) struct Accounts {
    /// By account, then name.
    connectors: BTreeMap<String, BTreeMap<String, Connector>>,
    /// Where commands run.
    folder: PathBuf,
    /// How long a server has to start, and to list its tools.
    patience: Duration,
}

impl Accounts {
    pub fn new(
        accounts: &BTreeMap<String, Account>,
        config: Option<&Path>,
        patience: Duration,
    ) -> Result<Self> {
        let connector = |(name, server): (&String, &McpServer)| {
            (name.clone(), Connector { server: server.clone(), connection: Mutex::default() })
        };
        let connectors = accounts
            .iter()
            .map(|(name, account)| (name.clone(), account.connectors.iter().map(connector).collect()))
            .collect();
        let mut folder = config.map(std::path::absolute).transpose()?.unwrap_or_default();
        folder.pop();
        Ok(Self { connectors, folder, patience })
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.connectors.keys()
    }

    /// Calls a tool, and gives MCP's whole result.
    pub async fn call_tool(
        &self,
        account: &str,
        connector: &str,
        tool: &str,
        input: &Value,
    ) -> Result<Value, Failure> {
        let call = async {
            let known = self.connectors.get(account).and_then(|connectors| connectors.get(connector));
            let arguments = input.as_object().context("a tool's input is a JSON object")?.clone();
            let connection = self.connect(known.context("this account has not connected it")?).await?;
            let call = CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments);
            anyhow::Ok(serde_json::to_value(connection.client.call_tool(call).await?)?)
        };
        call.await.map_err(|cause| failure(connector, &cause))
    }

    async fn tools_of(&self, name: &str, connector: &Connector) -> Result<Vec<ConnectorTool>, Failure> {
        let list = async {
            let connection = self.connect(connector).await?;
            let tools = tokio::time::timeout(self.patience, connection.client.list_all_tools()).await;
            anyhow::Ok(tools.context("it does not list its tools")??)
        };
        let tools = list.await.map_err(|cause| failure(name, &cause))?;
        let tool = |tool: rmcp::model::Tool| ConnectorTool {
            connector: name.to_owned(),
            name: tool.name.into(),
            description: tool.description.unwrap_or_default().into(),
            input_schema: Value::Object(Arc::unwrap_or_clone(tool.input_schema)),
        };
        Ok(tools.into_iter().map(tool).collect())
    }

    async fn connect(&self, connector: &Connector) -> Result<Arc<Connection>> {
        let mut connection = connector.connection.lock().await;
        if let Some(open) = connection.as_ref().filter(|open| !open.client.is_transport_closed()) {
            return Ok(open.clone());
        }
        let opened = tokio::time::timeout(self.patience, self.open(&connector.server)).await;
        Ok(connection.insert(Arc::new(opened.context("it does not answer")??)).clone())
    }

    async fn open(&self, server: &McpServer) -> Result<Connection> {
        match server {
            McpServer::Command { program, arguments, env } => {
                let cannot_run = || format!("cannot run {program}");
                // On Windows, this is what finds `npx.cmd`.
                let found = which::which_in(program, std::env::var_os("PATH"), &self.folder);
                let mut command = Command::new(found.with_context(cannot_run)?);
                command.args(arguments).envs(env).current_dir(&self.folder).kill_on_drop(true);
                let mut child =
                    command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().with_context(cannot_run)?;
                let pipes = child.stdout.take().zip(child.stdin.take()).expect("both are piped");
                Ok(Connection { client: ().serve(pipes).await?, _child: Some(child) })
            }
            McpServer::Url { url, headers } => {
                let header = |(name, value): (&String, &String)| anyhow::Ok((name.parse()?, value.parse()?));
                let headers: HashMap<http::HeaderName, http::HeaderValue> =
                    headers.iter().map(header).collect::<Result<_>>()?;
                let config =
                    StreamableHttpClientTransportConfig::with_uri(url.as_str()).custom_headers(headers);
                let client = ().serve(StreamableHttpClientTransport::from_config(config)).await?;
                Ok(Connection { client, _child: None })
            }
        }
    }
}

/// It is logged too, since an agent is only left without the tools.
fn failure(connector: &str, cause: &anyhow::Error) -> Failure {
    tracing::warn!(connector, cause = format!("{cause:#}"), "a connector has failed");
    // The causes can hold the server's address, with a key in it, and the app reads this.
    let is_transports = cause.is::<rmcp::service::ClientInitializeError>()
        || matches!(cause.downcast_ref(), Some(rmcp::ServiceError::TransportSend(_)));
    let cause = if is_transports { "it cannot be reached".into() } else { cause.to_string() };
    Failure(format!("the connector {connector} has failed: {cause}"))
}

#[async_trait]
impl Connectors for Accounts {
    async fn tools(&self, account: &str) -> Result<Vec<ConnectorTool>, Failure> {
        let mut lists = Vec::new();
        for (name, connector) in self.connectors.get(account).into_iter().flatten() {
            lists.push(self.tools_of(name, connector));
        }
        Ok(try_join_all(lists).await?.concat())
    }

    async fn call(&self, account: &str, tool: &ConnectorTool, input: &Value) -> Result<ToolOutput, Failure> {
        let result = self.call_tool(account, &tool.connector, &tool.name, input).await?;
        let structured = result.get("structuredContent").cloned();
        let blocks = result["content"].as_array().into_iter().flatten();
        let texts: Vec<_> = blocks
            .filter_map(|block| block["text"].as_str().or(block["resource"]["text"].as_str()))
            .collect();
        let text = match &structured {
            Some(structured) if texts.is_empty() => structured.to_string(),
            _ => texts.join("\n"),
        };
        Ok(ToolOutput { text, structured, is_error: result["isError"] == true, ..ToolOutput::default() })
    }
}
