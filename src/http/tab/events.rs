//! A tab's events, as SSE or over a WebSocket (D3).

use std::pin::pin;
use std::time::Duration;

use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::extract::{FromRequestParts, Request};
use axum::response::Response;
use futures_util::{Stream, StreamExt, stream};
use http::header::UPGRADE;
use http::request::Parts;
use serde::Deserialize;
use serde_json::json;
use tokio::time::timeout;

use crate::http::budget::Share;
use crate::http::request::QueryParams;
use crate::http::sse;
use crate::{AgentEvents, Code, Error, Events, Result, Tab};

/// How long a page may leave its WebSocket full before it is dropped.
const SEND_TIME: Duration = Duration::from_secs(10);
/// A page has nothing to say but pings and a goodbye.
const INCOMING: usize = 1024;

#[derive(Deserialize)]
struct Resume {
    after: Option<String>,
}

pub(super) async fn respond(tab: &Tab, request: Request, share: Share) -> Result<Response> {
    let (mut parts, _) = request.into_parts();
    let QueryParams(Resume { after }) = QueryParams::from_request_parts(&mut parts, &()).await?;
    // An EventSource reconnects to the same URL, so its header is newer than its query.
    let last_seen = parts.headers.get("last-event-id").map(|id| String::from_utf8_lossy(id.as_bytes()));
    let after = last_seen.as_deref().or(after.as_deref());
    let events = tab.events(after.filter(|id| !id.is_empty()))?;
    if !parts.headers.get(UPGRADE).is_some_and(|to| to.as_bytes().eq_ignore_ascii_case(b"websocket")) {
        return Ok(as_sse(events, share));
    }
    let position = (after == Some("")).then(|| json!({ "id": events.position() }).to_string());
    let frames = stream::unfold(events, |mut events| async {
        let event = events.next().await?;
        Some((json!({ "id": event.id, "name": event.name, "data": event.data }).to_string(), events))
    });
    as_websocket(parts, stream::iter(position).chain(frames), share).await
}

/// A private session's events, over a WebSocket. The page counts as listening before the handshake ends.
pub(super) async fn of_agent(events: AgentEvents, request: Request, share: Share) -> Result<Response> {
    let frames = stream::unfold(events, |mut events| async {
        Some((json!(events.next().await?).to_string(), events))
    });
    as_websocket(request.into_parts().0, frames, share).await
}

async fn as_websocket(
    mut parts: Parts,
    frames: impl Stream<Item = String> + Send + 'static,
    share: Share,
) -> Result<Response> {
    let upgrade = WebSocketUpgrade::from_request_parts(&mut parts, &()).await;
    let upgrade = upgrade.map_err(|cause| Error::new(Code::BadRequest, cause.body_text()))?;
    let upgrade = upgrade.read_buffer_size(INCOMING).max_frame_size(INCOMING).max_message_size(INCOMING);
    Ok(upgrade.on_upgrade(move |socket| async move {
        forward(socket, frames).await;
        drop(share);
    }))
}

fn as_sse(events: Events, share: Share) -> Response {
    let position = format!("id: {}\n\n", events.position());
    let blocks = stream::unfold((events, share), |(mut events, share)| async {
        let event = events.next().await?;
        Some((sse::block(Some(&event.id), &event.name, &event.data), (events, share)))
    });
    sse::response(position, blocks)
}

async fn forward(mut socket: WebSocket, frames: impl Stream<Item = String>) -> Option<()> {
    let mut frames = pin!(frames);
    loop {
        tokio::select! {
            frame = frames.next() => {
                let Some(frame) = frame else { return send(&mut socket, Message::Close(None)).await };
                send(&mut socket, Message::text(frame)).await?;
            }
            // Reading answers pings and a goodbye, and notices a page that is gone.
            incoming = socket.recv() => drop(incoming?.ok()?),
        }
    }
}

async fn send(socket: &mut WebSocket, message: Message) -> Option<()> {
    timeout(SEND_TIME, socket.send(message)).await.ok()?.ok()
}
