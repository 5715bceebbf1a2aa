//! One chat's agent: its process, the connection to it, and its session there.

use std::sync::Arc;
use std::time::Duration;

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::schema::{
    CancelNotification, ContentBlock, EnvVariable, Implementation, InitializeRequest, McpServer,
    McpServerHttp, McpServerStdio, NewSessionRequest, PermissionOptionKind, PromptRequest,
    RequestPermissionOutcome, RequestPermissionRequest, RequestPermissionResponse, SelectedPermissionOutcome,
    SessionId, SessionNotification, SessionUpdate, StopReason, TextContent, ToolCallUpdate,
};
use agent_client_protocol::v1::{ConnectionTo, Responder};
use agent_client_protocol::{
    AcpAgent, Agent, Client, Error, ErrorCode, Result, is_connection_terminated,
    is_incoming_transport_closed, on_receive_notification, on_receive_request,
};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::{Acp, GRACE, SERVER};
use crate::drivers::{Choice, Failure, unquoted};
use crate::mcp::Endpoint;

/// `npx` may have to download the agent first.
const START_TIME: Duration = Duration::from_secs(120);

pub(super) enum Event {
    Update(Box<SessionUpdate>),
    Permission(Box<Request>),
    Stopped(Result<StopReason>),
}

/// Where the events of the current prompt go. Those that come between prompts are dropped.
#[derive(Clone, Default)]
struct Listener(Arc<Mutex<Option<mpsc::Sender<Event>>>>);

impl Listener {
    async fn tell(&self, event: Event) -> Result<()> {
        let sender = self.0.lock().clone();
        if let Some(sender) = sender {
            sender.send(event).await.ok();
        }
        Ok(())
    }
}

/// The task that runs the connection. Dropping it ends the agent's process, and those that it has started.
pub(super) struct Process(AbortOnDropHandle<Option<Result<()>>>);

impl Process {
    fn spawn(acp: &Acp, listener: &Listener) -> (Self, oneshot::Receiver<ConnectionTo<Agent>>) {
        let (connected, connection) = oneshot::channel();
        let (updates, requests, host) = (listener.clone(), listener.clone(), acp.host.clone());
        let client = Client
            .v1()
            .on_receive_notification(
                async move |notice: SessionNotification, _| {
                    updates.tell(Event::Update(notice.update.into())).await
                },
                on_receive_notification!(),
            )
            .on_receive_request(
                async move |asked: RequestPermissionRequest, responder, _| {
                    requests
                        .tell(Event::Permission(Request { asked, responder: Some(responder) }.into()))
                        .await
                },
                on_receive_request!(),
            );
        let running = client.connect_with(
            AcpAgent::new(acp.program.clone()),
            async move |connection: ConnectionTo<Agent>| {
                connected.send(connection.clone()).ok();
                connection.incoming_closed().await;
                // A process that has failed ends this sooner, with its status and its stderr.
                sleep(Duration::from_secs(3)).await;
                Ok(())
            },
        );
        let task = tokio::spawn(async move {
            tokio::select! {
                outcome = running => Some(outcome),
                () = host.closed() => None,
            }
        });
        (Self(AbortOnDropHandle::new(task)), connection)
    }

    /// Why a request has failed, for the person.
    pub async fn explain(&mut self, error: &Error) -> String {
        if is_incoming_transport_closed(error) || is_connection_terminated(error) {
            self.end().await
        } else if error.code == ErrorCode::AUTH_REQUIRED {
            format!(
                "the agent is not signed in: run it in a terminal once, and sign in there ({})",
                words(error)
            )
        } else {
            format!("the agent failed: {}", words(error))
        }
    }

    async fn end(&mut self) -> String {
        match (&mut self.0).await {
            Ok(Some(Err(error))) => format!("the agent stopped: {}", words(&error)),
            _ => "the agent stopped: it closed its output without an answer".into(),
        }
    }
}

/// An error's message and its detail, without the wrapping that the library adds to its own.
fn words(error: &Error) -> String {
    let mut data = error.data.as_ref().unwrap_or(&Value::Null);
    while data.get("spawned_at").is_some() {
        data = &data["data"];
    }
    match data.as_str().or(data["details"].as_str()) {
        Some(detail) if error.code == ErrorCode::INTERNAL_ERROR => detail.into(),
        _ if data.is_null() => error.message.clone(),
        _ => format!("{}: {data}", error.message),
    }
}

pub(super) struct Link {
    pub process: Process,
    connection: ConnectionTo<Agent>,
    session: SessionId,
    listener: Listener,
    /// Cancelled once the last prompt has its answer.
    idle: Option<CancellationToken>,
}

impl Link {
    /// Starts the agent, and returns once it has its tools (T6).
    pub async fn start(acp: &Acp, endpoint: &Endpoint) -> Result<Self, Failure> {
        let (listener, listed) = (Listener::default(), endpoint.listed());
        let (mut process, connection) = Process::spawn(acp, &listener);
        let Ok(connection) = connection.await else {
            return Err(Failure(unquoted(&process.end().await, &[])));
        };
        let session = match timeout(START_TIME, new_session(acp, &connection, endpoint)).await {
            Ok(Ok(session)) => session,
            Ok(Err(error)) => return Err(Failure(unquoted(&process.explain(&error).await, &[]))),
            Err(_) => {
                return Err(Failure(
                    "the agent has not started after two minutes: does it speak ACP?".into(),
                ));
            }
        };
        // Some agents list them only when they are prompted.
        timeout(GRACE, listed).await.ok();
        Ok(Self { process, connection, session, listener, idle: None })
    }

    /// Whether it can take a prompt: it still runs, and has stopped working on the last.
    pub async fn becomes_idle(&self) -> bool {
        if let Some(idle) = &self.idle
            && timeout(GRACE, idle.cancelled()).await.is_err()
        {
            tracing::warn!("the agent has ignored a cancellation, and is started anew");
            return false;
        }
        !self.connection.is_incoming_closed() && self.connection.termination().is_none()
    }

    pub fn prompt(&mut self, text: String) -> Result<Prompt<'_>> {
        let (sender, events) = mpsc::channel(64);
        *self.listener.0.lock() = Some(sender.clone());
        let idle = self.idle.insert(CancellationToken::new()).clone().drop_guard();
        let request =
            PromptRequest::new(self.session.clone(), vec![ContentBlock::Text(TextContent::new(text))]);
        // Unlike a future, this callback runs in order with the updates.
        self.connection.prepare_request(request).on_receiving_result(async move |response| {
            drop(idle);
            sender.send(Event::Stopped(response.map(|response| response.stop_reason))).await.ok();
            Ok(())
        })?;
        Ok(Prompt { link: self, events })
    }
}

async fn new_session(acp: &Acp, connection: &ConnectionTo<Agent>, endpoint: &Endpoint) -> Result<SessionId> {
    let unfit = |cause: String| Error::internal_error().data(cause);
    let hello = InitializeRequest::new(ProtocolVersion::V1)
        .client_info(Implementation::new(SERVER, env!("CARGO_PKG_VERSION")));
    let agent = connection.send_request(hello).block_task().await?;
    if agent.protocol_version != ProtocolVersion::V1 {
        return Err(unfit(format!(
            "it speaks version {} of ACP, and wakehost version 1",
            agent.protocol_version
        )));
    }
    let server = match &acp.bridge {
        _ if agent.agent_capabilities.mcp_capabilities.http => {
            McpServer::Http(McpServerHttp::new(SERVER, endpoint.url()))
        }
        Some(wakehost) => McpServer::Stdio(
            McpServerStdio::new(SERVER, wakehost)
                .args(vec!["mcp".into()])
                .env(vec![EnvVariable::new("WAKEHOST_MCP_ENDPOINT", endpoint.url())]),
        ),
        None => return Err(unfit("it has MCP on stdio only, which needs `Acp::with_bridge`".into())),
    };
    let request = NewSessionRequest::new(&acp.folder).mcp_servers(vec![server]);
    Ok(connection.send_request(request).block_task().await?.session_id)
}

/// A prompt that the agent works on. Dropping it cancels that work.
pub(super) struct Prompt<'a> {
    link: &'a Link,
    events: mpsc::Receiver<Event>,
}

impl Prompt<'_> {
    pub async fn next(&mut self) -> Event {
        let Link { connection, session, .. } = self.link;
        tokio::select! {
            biased;
            Some(event) = self.events.recv() => event,
            // A connection that ends drops its callbacks. What it says to a new request is why.
            _ = connection.terminated() => {
                let ended = connection.send_request(PromptRequest::new(session.clone(), Vec::new())).block_task().await;
                Event::Stopped(ended.map(|response| response.stop_reason))
            }
        }
    }
}

impl Drop for Prompt<'_> {
    fn drop(&mut self) {
        let Link { connection, session, idle, .. } = self.link;
        if !idle.as_ref().is_some_and(CancellationToken::is_cancelled) {
            connection.send_notification(CancelNotification::new(session.clone())).ok();
        }
    }
}

/// A request for permission. Dropping it tells the agent that its turn is cancelled.
pub(super) struct Request {
    asked: RequestPermissionRequest,
    responder: Option<Responder<RequestPermissionResponse>>,
}

fn allows(kind: PermissionOptionKind) -> bool {
    matches!(kind, PermissionOptionKind::AllowOnce | PermissionOptionKind::AllowAlways)
}

impl Request {
    pub fn call(&self) -> ToolCallUpdate {
        self.asked.tool_call.clone()
    }

    pub fn choices(&self) -> Vec<Choice> {
        let options = self.asked.options.iter();
        options.map(|option| Choice { label: option.name.clone(), allows: allows(option.kind) }).collect()
    }

    /// Without a choice, it refuses this once.
    pub fn answer(mut self, chosen: Option<usize>) {
        let options = &self.asked.options;
        let refusal = || options.iter().find(|option| option.kind == PermissionOptionKind::RejectOnce);
        if let Some(option) = chosen.map_or_else(refusal, |index| options.get(index)) {
            let selected = SelectedPermissionOutcome::new(option.option_id.clone());
            self.respond(RequestPermissionOutcome::Selected(selected));
        }
    }

    fn respond(&mut self, outcome: RequestPermissionOutcome) {
        if let Some(responder) = self.responder.take() {
            responder.respond(RequestPermissionResponse::new(outcome)).ok();
        }
    }
}

impl Drop for Request {
    fn drop(&mut self) {
        self.respond(RequestPermissionOutcome::Cancelled);
    }
}
