//! Serves an endpoint as lines of JSON on a byte stream: MCP's stdio transport.

use std::io;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use rmcp::RoleServer;
use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, ClientRequest, CustomNotification, RequestId,
    ServerJsonRpcMessage, ServerNotification,
};
use rmcp::service::{Peer, serve_directly};
use rmcp::transport::Transport;
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

use super::greeting::Greeting;
use super::handler::Handler;
use super::message::{self, Message};
use super::wakes::Receiver;
use super::{Endpoint, WakeRoute, tools};

/// Requests under way, past which no more are read.
const IN_FLIGHT: usize = 512;
/// Answers are gathered while more are ready, up to this many bytes a write.
const BATCH: usize = 64 << 10;

impl Endpoint {
    /// Serves one client as MCP's stdio transport does, until its input ends or the session does. Requests
    /// that are under way at the end of input are still answered.
    pub async fn serve(&self, stream: impl AsyncRead + AsyncWrite + Unpin) -> io::Result<()> {
        let served =
            self.0.closed.run_until_cancelled(self.converse(BufReader::with_capacity(BATCH, stream))).await;
        self.0.wakes.end().await;
        served.unwrap_or(Ok(()))
    }

    async fn converse(&self, mut stream: BufReader<impl AsyncRead + AsyncWrite + Unpin>) -> io::Result<()> {
        let (to_rmcp, incoming) = mpsc::channel(16);
        let (outgoing, mut from_rmcp) = mpsc::unbounded_channel();
        let rmcp = serve_directly(Handler(self.clone()), Channels { incoming, outgoing }, None);
        let mut pushing = None;
        let mut calls = FuturesUnordered::new();
        // The requests that are owed an answer, and whether each only waits for something to happen.
        let mut owed = foldhash::HashMap::<RequestId, bool>::default();
        let (mut line, mut out, longest) = (Vec::new(), Vec::new(), message::longest(self));
        let (mut reading, mut skipping) = (true, false);

        while reading || !out.is_empty() || owed.values().any(|waits| !waits) {
            let room = (longest - line.len()) as u64;
            let mut limited = (&mut stream).take(room);
            let gathering = out.len() < BATCH;
            let answer = tokio::select! {
                biased;
                Some(answer) = calls.next(), if gathering => answer,
                Some(answer) = from_rmcp.recv(), if gathering => answer,
                read = limited.read_until(b'\n', &mut line), if gathering && reading && owed.len().max(calls.len()) < IN_FLIGHT => {
                    read?;
                    let cut = line.len() == longest && !line.ends_with(b"\n");
                    reading = cut || line.ends_with(b"\n");
                    let message = (!skipping && !cut && !line.trim_ascii().is_empty()).then(|| Greeting(self.0.route).parse(&line));
                    if cut && !skipping {
                        write(&mut out, &message::too_long(self))?;
                    }
                    skipping = cut;
                    line.clear();
                    line.shrink_to(BATCH);
                    match message {
                        None => {}
                        Some(Message::Refused(id, error)) => write(&mut out, &ServerJsonRpcMessage::error(error, id))?,
                        Some(Message::Call(call)) => {
                            owed.insert(call.id.clone(), false);
                            calls.push(call.answer(self));
                        }
                        Some(Message::Other(message)) => {
                            if let Some(id) = message::cancelled(&message) {
                                owed.remove(id);
                                self.0.wakes.cancel(id);
                            } else if let ClientJsonRpcMessage::Request(request) = &*message {
                                owed.insert(request.id.clone(), only_waits(&request.request));
                            } else if is_initialized(&message) {
                                let push = || tokio::spawn(self.clone().push(rmcp.peer().clone()));
                                pushing.get_or_insert_with(|| AbortOnDropHandle::new(push()));
                            }
                            to_rmcp.send(*message).await.map_err(|_| io::ErrorKind::BrokenPipe)?;
                        }
                    }
                    continue;
                }
                () = std::future::ready(()), if !out.is_empty() => {
                    stream.write_all(&out).await?;
                    stream.flush().await?;
                    out.clear();
                    out.shrink_to(2 * BATCH);
                    continue;
                }
                else => break,
            };
            let id = match &answer {
                ServerJsonRpcMessage::Response(response) => Some(&response.id),
                ServerJsonRpcMessage::Error(error) => error.id.as_ref(),
                _ => None,
            };
            // A cancelled request gets no answer.
            if id.is_none_or(|id| owed.remove(id).is_some()) {
                write(&mut out, &answer)?;
            }
        }
        // A wait that is left may have been handed a turn that its client will never see.
        owed.keys().for_each(|id| self.0.wakes.cancel(id));
        Ok(())
    }

    /// What a client of the older era is sent unasked, once its handshake is over.
    async fn push(self, client: Peer<RoleServer>) {
        let mut list = self.watch_list();
        let lists = async {
            while list.changed().await.is_some() && client.notify_tool_list_changed().await.is_ok() {}
        };
        let wakes = async {
            while self.0.route == WakeRoute::Channel && self.0.wakes.offered().await.is_some() {
                let Some(turn) = self.0.wakes.take(Receiver::Channel) else { continue };
                let params = json!({"content": tools::prompt(&turn), "meta": {"app": turn.app}});
                let wake = CustomNotification::new("notifications/claude/channel", Some(params));
                if client.send_notification(ServerNotification::CustomNotification(wake)).await.is_err() {
                    return self.0.wakes.give_back(&Receiver::Channel);
                }
            }
        };
        tokio::join!(lists, wakes);
    }
}

fn write(out: &mut Vec<u8>, message: &ServerJsonRpcMessage) -> io::Result<()> {
    serde_json::to_writer(&mut *out, message)?;
    out.push(b'\n');
    Ok(())
}

fn only_waits(request: &ClientRequest) -> bool {
    match request {
        ClientRequest::CallToolRequest(call) => {
            [tools::WAIT_FOR_WAKE, super::page::TUNNEL].contains(&&*call.params.name)
        }
        other => matches!(other, ClientRequest::SubscriptionsListenRequest(_)),
    }
}

fn is_initialized(message: &ClientJsonRpcMessage) -> bool {
    matches!(message, ClientJsonRpcMessage::Notification(message)
        if matches!(message.notification, ClientNotification::InitializedNotification(_)))
}

/// rmcp's end of the stream. [`IN_FLIGHT`] bounds the answers that wait in it.
struct Channels {
    incoming: mpsc::Receiver<ClientJsonRpcMessage>,
    outgoing: mpsc::UnboundedSender<ServerJsonRpcMessage>,
}

impl Transport<RoleServer> for Channels {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        std::future::ready(self.outgoing.send(message).map_err(|_| io::ErrorKind::BrokenPipe.into()))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.incoming.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
