//! D3 over the wire: a tab's events, as SSE and over a WebSocket.

use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async};

use super::served::Served;
use super::wire::{Bare, Page, Sse};
use crate::harness::soon;

pub struct Socket(WebSocketStream<MaybeTlsStream<TcpStream>>);

impl Socket {
    pub async fn open(page: &Page, query: &str) -> Self {
        let url = format!("{}events{query}", page.url.replacen("http", "ws", 1));
        Self(soon("a WebSocket", connect_async(url)).await.unwrap().0)
    }

    /// The next frame, until the socket closes.
    pub async fn next(&mut self) -> Option<Value> {
        match soon("a frame", self.0.next()).await?.ok()? {
            Message::Text(text) => Some(serde_json::from_str(&text).unwrap()),
            Message::Close(_) => None,
            other => panic!("{other:?}"),
        }
    }
}

async fn publish(page: &Page, data: impl Into<Value>) {
    assert_eq!(
        page.run(json!([{ "op": "publish", "name": "news", "data": data.into() }])).await.ok(),
        json!([null])
    );
}

/// An SSE stream, and the position that it starts with.
async fn listen(page: &Page) -> (Sse, String) {
    let mut sse = Sse::open(page.request("GET events")).await;
    let first = sse.next().await.unwrap();
    assert_eq!((first.event, first.data), (None, None));
    (sse, first.id.unwrap())
}

#[tokio::test]
async fn events_arrive_in_order_and_their_text_stays_text() {
    let (_served, page) = Served::with_probe("").await;
    let ((mut sse, _), mut socket) = (listen(&page).await, Socket::open(&page, "").await);
    let texts = ["one", "", " é ✓ ", "a\n\nevent: forged\nid: 0\n", "a\r\nb\rc"];
    for text in texts {
        publish(&page, text).await;
    }
    for text in texts {
        let block = sse.next().await.unwrap();
        assert_eq!(block.event.unwrap(), "news");
        assert_eq!(block.data.unwrap(), text.replace("\r\n", "\n").replace('\r', "\n"));
        assert_eq!(
            socket.next().await.unwrap(),
            json!({ "id": block.id.unwrap(), "name": "news", "data": text })
        );
    }
}

#[tokio::test]
async fn a_page_hears_only_what_was_committed_for_it() {
    let (served, page) = Served::with_probe("").await;
    served.open("other", "bob", "probe").await;
    let (mut sse, _) = listen(&page).await;
    let event = |to: &str, whom: &str| json!({ "op": "publish", to: whom, "name": "news", "data": whom });
    page.run(json!([event("user", "ann"), { "op": "fail" }])).await.problem(500, "guest_error");
    page.run(json!([event("user", "bob"), event("session", "other"), event("session", "chat")])).await.ok();
    assert_eq!(sse.next().await.unwrap().data.unwrap(), "chat");
}

#[tokio::test]
async fn a_page_that_reconnects_gets_what_it_missed() {
    let (_served, page) = Served::with_probe("").await;
    let (_, position) = listen(&page).await;
    assert_eq!(Socket::open(&page, "?after=").await.next().await.unwrap(), json!({ "id": position }));
    publish(&page, "one").await;
    publish(&page, "two").await;

    let mut sse = Sse::open(page.request("GET events").header("last-event-id", &position)).await;
    // Were this block to skip ahead, a second drop would lose what is still to be replayed.
    assert_eq!(sse.next().await.unwrap().id.unwrap(), position);
    let one = sse.next().await.unwrap();
    assert_eq!([one.data.unwrap(), sse.next().await.unwrap().data.unwrap()], ["one", "two"]);
    let mut socket = Socket::open(&page, &format!("?after={}", one.id.unwrap())).await;
    assert_eq!(socket.next().await.unwrap()["data"], "two");
}

#[tokio::test]
async fn a_page_that_missed_too_much_is_told_to_reset() {
    let (_served, page) = Served::with_probe("limits.event-replay = '1KiB'").await;
    let (_, position) = listen(&page).await;
    for _ in 0..3 {
        publish(&page, "a".repeat(600)).await;
    }
    for after in [&*position, "nonsense%0Aevent:%20forged"] {
        assert_eq!(
            Socket::open(&page, &format!("?after={after}")).await.next().await.unwrap()["name"],
            "reset"
        );
        let mut sse = Sse::open(page.request(&format!("GET events?after={after}"))).await;
        assert_eq!(sse.next().await.unwrap().event, None);
        assert_eq!(sse.next().await.unwrap().event.unwrap(), "reset");
    }
}

#[tokio::test]
async fn streams_end_with_their_tab() {
    let (served, page) = Served::with_probe("").await;
    let ((mut sse, _), mut socket) = (listen(&page).await, Socket::open(&page, "").await);
    served.ask("DELETE /v1/sessions/chat/tabs/probe?confirm=true").await.ok();
    while let Some(block) = sse.next().await {
        assert_eq!(block.event.unwrap(), "wakehost.stopped");
    }
    while let Some(frame) = socket.next().await {
        assert_eq!(frame["name"], "wakehost.stopped");
    }
}

#[tokio::test]
async fn a_page_that_does_not_read_is_dropped_and_others_go_on() {
    const EVENTS: usize = 96;
    const SIZE: usize = 250_000;
    let (_served, page) = Served::with_probe("").await;
    let mut deaf_sse = Bare::request("GET", &page.url, "events", &["connection: close"]).await;
    deaf_sse.head().await;
    let (mut deaf_socket, mut reader) = (Socket::open(&page, "").await, Socket::open(&page, "").await);
    for _ in 0..EVENTS {
        publish(&page, json!({ "text": "a", "times": SIZE })).await;
        assert!(soon("a frame", reader.0.next()).await.unwrap().unwrap().len() > SIZE);
    }
    assert!(deaf_sse.rest().await.len() < EVENTS * SIZE);
    let mut heard = 0;
    while deaf_socket.next().await.is_some() {
        heard += 1;
    }
    assert!(heard < EVENTS);
}

#[tokio::test]
async fn a_socket_answers_pings_and_takes_no_large_message() {
    let (_served, page) = Served::with_probe("").await;
    let mut socket = Socket::open(&page, "").await;
    socket.0.send(Message::Ping("there?".into())).await.unwrap();
    assert_eq!(soon("a pong", socket.0.next()).await.unwrap().unwrap(), Message::Pong("there?".into()));
    socket.0.send(Message::text("a".repeat(2000))).await.unwrap();
    assert_eq!(socket.next().await, None);
    let mut half = Bare::request("GET", &page.url, "events", &["upgrade: websocket"]).await;
    half.reply().await.problem(400, "bad_request");
}
