//! `--agent`: who answers the workbench's turns.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use agent_client_protocol::{AcpAgent, AcpAgentConfig};
use anyhow::Context;
use serde::{Deserialize, Serialize};
use url::Url;

use super::Workbench;
use crate::cli::config::Configured;
use crate::drivers::{Acp, Agent, Model, ModelOptions};
use crate::{Code, Error};

#[derive(clap::Args)]
pub(super) struct AgentArgs {
    /// Who answers turns: script, manual, model:NAME or acp:COMMAND [default: the script, for an app that has one]
    #[arg(long, value_parser = named)]
    agent: Option<Named>,
    /// An OpenAI-compatible address for model:NAME, such as http://127.0.0.1:8080/v1; WAKEHOST_MODEL_KEY has its key
    #[arg(long, value_name = "URL", requires = "agent")]
    model_url: Option<Url>,
    /// How long the model may be silent [default: 2m]
    #[arg(long, value_name = "TIME", requires = "agent", value_parser = humantime::parse_duration)]
    model_timeout: Option<Duration>,
}

#[derive(Clone)]
enum Named {
    Script,
    Manual,
    Model(String),
    Acp(AcpAgentConfig),
}

fn named(text: &str) -> Result<Named, &'static str> {
    match text.split_once(':').map_or((text, ""), |(kind, rest)| (kind, rest.trim())) {
        ("script", "") => Ok(Named::Script),
        ("manual", "") => Ok(Named::Manual),
        ("model", name) if !name.is_empty() => Ok(Named::Model(name.into())),
        ("acp", command) => match command.parse::<AcpAgent>() {
            Ok(agent) => Ok(Named::Acp(agent.into_config())),
            Err(_) => Err("acp: takes a program and its arguments, quoted as in a POSIX shell"),
        },
        _ => Err("write script, manual, model:NAME or acp:COMMAND"),
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum AgentKind {
    /// The rules in each app's agent.toml.
    Script,
    /// The author, through a form made from the tool's schema.
    Manual,
    Model,
    Acp,
}

/// The model or ACP agent that `--agent` names.
pub(super) struct Real {
    pub label: Label,
    agent: Box<dyn Agent>,
}

#[derive(Clone, Serialize)]
pub(super) struct Label {
    kind: AgentKind,
    name: String,
}

impl AgentArgs {
    pub fn kind(&self) -> Option<AgentKind> {
        self.agent.as_ref().map(|named| match named {
            Named::Script => AgentKind::Script,
            Named::Manual => AgentKind::Manual,
            Named::Model(_) => AgentKind::Model,
            Named::Acp(_) => AgentKind::Acp,
        })
    }

    pub async fn real(&self, configured: &Configured) -> anyhow::Result<Option<Real>> {
        match &self.agent {
            Some(Named::Model(name)) => self.model(name, configured).await.map(Some),
            _ if self.model_url.is_some() || self.model_timeout.is_some() => {
                anyhow::bail!("--model-url and --model-timeout go with --agent model:NAME")
            }
            Some(Named::Acp(config)) => acp(config, configured).map(Some),
            _ => Ok(None),
        }
    }

    async fn model(&self, name: &str, configured: &Configured) -> anyhow::Result<Real> {
        let defaults = ModelOptions::default();
        let options = ModelOptions {
            url: self.model_url.clone(),
            // That address's key is not for whichever provider another run names.
            key: self.model_url.as_ref().and_then(|_| std::env::var("WAKEHOST_MODEL_KEY").ok()),
            timeout: self.model_timeout.unwrap_or(defaults.timeout),
            folder: Some(configured.host.state_dir().join("workbench/history")),
            ..defaults
        };
        let label = Label { kind: AgentKind::Model, name: format!("Model: {name}") };
        Ok(Real { label, agent: Box::new(Model::new(name, options).await?) })
    }
}

fn acp(config: &AcpAgentConfig, Configured { host, mcp, .. }: &Configured) -> anyhow::Result<Real> {
    let program = config.command();
    let found =
        which::which(program).with_context(|| format!("cannot run the agent {}", program.display()))?;
    let mut command = Command::new(found);
    command.args(config.arguments()).envs(config.environment());
    let agent = Acp::new(host, mcp, &command)?.with_bridge(std::env::current_exe()?);
    let name = Path::new(program.file_name().unwrap_or_default()).display();
    Ok(Real { label: Label { kind: AgentKind::Acp, name: format!("ACP: {name}") }, agent: Box::new(agent) })
}

impl Workbench {
    pub(super) fn agent_of(&self, kind: AgentKind) -> &dyn Agent {
        match (kind, &self.real) {
            (AgentKind::Script, _) => &self.scripted,
            (AgentKind::Manual, _) | (_, None) => &self.manual,
            (_, Some(real)) => &*real.agent,
        }
    }

    pub(super) fn agents(&self) -> Vec<&dyn Agent> {
        let kinds = [AgentKind::Script, AgentKind::Manual].into_iter();
        kinds.chain(self.real.as_ref().map(|real| real.label.kind)).map(|kind| self.agent_of(kind)).collect()
    }

    /// Has this agent answer the turns that start from now on.
    pub(super) fn choose(&self, kind: AgentKind) -> crate::Result<()> {
        let is_named = self.real.as_ref().is_some_and(|real| real.label.kind == kind);
        if !is_named && matches!(kind, AgentKind::Model | AgentKind::Acp) {
            return Err(Error::new(
                Code::BadRequest,
                "start `wakehost dev` with --agent to name such an agent",
            ));
        }
        *self.agent.lock() = kind;
        self.update_profile();
        self.announce();
        Ok(())
    }
}
