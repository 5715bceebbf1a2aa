//! Another program as the agent, over version 1 of the Agent Client Protocol. It reaches the apps over MCP.

mod calls;
mod link;

use std::collections::HashMap;
use std::path::PathBuf;
use std::pin::pin;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use agent_client_protocol::AcpAgentConfig;
use agent_client_protocol::v1::schema::{ContentBlock, SessionUpdate, StopReason};
use async_trait::async_trait;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep};

use self::calls::Calls;
use self::link::{Event, Link};
use super::{Agent, Failure, Run, unquoted};
use crate::mcp::{self, Endpoint, Mcp, WakeRoute};
use crate::{Host, Id, Source};

/// How long an agent gets for what it should do at once: list its tools, report a result, obey a cancellation.
const GRACE: Duration = Duration::from_secs(10);
/// The name of our MCP server, as the agent knows it.
const SERVER: &str = "wakehost";

/// A program that speaks ACP, such as Claude Code, Codex or Gemini CLI, as an [`Agent`].
///
/// Each chat gets a process of its own, from its first turn until [`Agent::forget`] or the host's shutdown.
/// The program runs with this process's rights, outside any sandbox.
pub struct Acp {
    host: Host,
    mcp: Mcp,
    program: AcpAgentConfig,
    folder: PathBuf,
    bridge: Option<PathBuf>,
    links: Mutex<HashMap<Id, Arc<tokio::sync::Mutex<Option<Link>>>>>,
}

impl Acp {
    /// Takes the program, its arguments and its added variables from `command`, and starts nothing yet. The
    /// command's folder, or else the current one, is where the agent is told to work.
    pub fn new(host: &Host, mcp: &Mcp, command: &Command) -> Result<Self, Failure> {
        let variables = command.get_envs().filter_map(|(name, value)| Some((name, value?)));
        let program = AcpAgentConfig::new(command.get_program())
            .args(command.get_args().map(|argument| argument.to_string_lossy()))
            .envs(variables.map(|(name, value)| (name.to_string_lossy(), value.to_string_lossy())));
        let folder = std::path::absolute(command.get_current_dir().unwrap_or(".".as_ref()))
            .map_err(|cause| Failure(format!("the agent has no folder to work in: {cause}")))?;
        Ok(Self {
            host: host.clone(),
            mcp: mcp.clone(),
            program,
            folder,
            bridge: None,
            links: Mutex::default(),
        })
    }

    /// Gives the absolute path of the `wakehost` binary, which an agent needs if its MCP is on stdio only.
    pub fn with_bridge(self, wakehost: impl Into<PathBuf>) -> Self {
        Self { bridge: Some(wakehost.into()), ..self }
    }
}

#[async_trait]
impl Agent for Acp {
    async fn answer(&self, run: &Run<'_>) -> Result<(), Failure> {
        let id = &run.info().session_id;
        // A private session's agent may have no tools but the app's and the grant's (A5).
        let session = self.host.find_session(id).map_err(|_| {
            Failure("an ACP agent has tools of its own, so it answers only in a person's chat".into())
        })?;
        let endpoint = self.mcp.endpoint(&session, WakeRoute::HostApplication).await?;
        let slot = self.links.lock().entry(id.clone()).or_default().clone();
        let mut slot = slot.lock().await;
        if let Some(link) = &*slot
            && !link.becomes_idle().await
        {
            *slot = None;
        }
        let link = match slot.take() {
            Some(link) => slot.insert(link),
            None => slot.insert(Link::start(self, &endpoint).await?),
        };
        let mut calls = Calls::new(run, session);
        match converse(link, &endpoint, run, &mut calls).await {
            Ok(StopReason::Refusal) => Err(Failure("the agent refused to answer".into())),
            Ok(StopReason::MaxTokens) => Err(Failure("the agent reached its limit of tokens".into())),
            Ok(StopReason::MaxTurnRequests) => Err(Failure("the agent reached its limit of steps".into())),
            Ok(_) => Ok(()),
            Err(error) => Err(Failure(unquoted(&link.process.explain(&error).await, calls.tools()))),
        }
    }

    async fn forget(&self, session: &str) {
        self.links.lock().remove(session);
    }
}

/// Prompts the agent, and reports what it does until it stops.
async fn converse(
    link: &mut Link,
    endpoint: &Endpoint,
    run: &Run<'_>,
    calls: &mut Calls<'_>,
) -> agent_client_protocol::Result<StopReason> {
    let text =
        if run.info().source == Source::Plugin { mcp::prompt(run.info()) } else { run.prompt().into() };
    let mut terminated = pin!(endpoint.terminated());
    // Dropped after the prompt, so that the agent hears of a cancellation before its requests are given up.
    let mut requests = FuturesUnordered::new();
    let mut prompt = link.prompt(text)?;
    let mut overdue = pin!(sleep(GRACE));
    loop {
        tokio::select! {
            biased;
            () = &mut terminated, if !calls.terminating => {
                calls.terminating = true;
                overdue.as_mut().reset(Instant::now() + GRACE);
            }
            () = &mut overdue, if calls.terminating => return Ok(StopReason::Cancelled),
            Some(()) = requests.next() => {}
            event = prompt.next() => match event {
                Event::Stopped(outcome) => return outcome,
                Event::Permission(request) => {
                    let (name, arguments) = calls.asked_about(request.call());
                    requests.push(async move {
                        let chosen = run.ask(name, arguments, request.choices()).await;
                        request.answer(chosen);
                    });
                }
                Event::Update(update) => match *update {
                    SessionUpdate::AgentMessageChunk(chunk) => {
                        if let ContentBlock::Text(content) = chunk.content {
                            run.say(content.text);
                        }
                    }
                    SessionUpdate::ToolCall(call) => calls.update(call.into()),
                    SessionUpdate::ToolCallUpdate(update) => calls.update(update),
                    _ => {}
                },
            },
        }
        // Not sooner: an agent that is cancelled during a call remembers that call as interrupted.
        if run.terminated() {
            return Ok(StopReason::Cancelled);
        }
    }
}
