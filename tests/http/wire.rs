//! The clients' side: replies, pages, event streams and bare connections.

use bytes::Bytes;
use http::HeaderMap;
use reqwest::{Method, RequestBuilder};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpSocket, TcpStream};
use url::{Position, Url};

use crate::harness::soon;

/// A client that follows no redirect, and knows no proxy.
pub fn client() -> reqwest::Client {
    let builder = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
    builder.tls_certs_only([]).build().unwrap()
}

/// A whole response.
#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Bytes,
}

pub async fn send(request: RequestBuilder) -> Reply {
    try_send(request).await.unwrap()
}

/// Fails where the server is gone.
pub async fn try_send(request: RequestBuilder) -> reqwest::Result<Reply> {
    let response = soon("a response", request.send()).await?;
    let (status, headers) = (response.status().as_u16(), response.headers().clone());
    Ok(Reply { status, headers, body: soon("a body", response.bytes()).await? })
}

impl Reply {
    /// The JSON of a success, or null where it has no body.
    #[track_caller]
    pub fn ok(&self) -> Value {
        assert!((200..300).contains(&self.status), "{self:?}");
        if self.body.is_empty() { Value::Null } else { serde_json::from_slice(&self.body).unwrap() }
    }

    /// The JSON of a problem that must have this status and code.
    #[track_caller]
    pub fn problem(&self, status: u16, code: &str) -> Value {
        assert_eq!(
            (self.status, self.header("content-type")),
            (status, "application/problem+json"),
            "{self:?}"
        );
        let problem: Value = serde_json::from_slice(&self.body).unwrap();
        assert!(
            problem["code"] == code && problem["status"] == status && problem["detail"] != "",
            "{problem}"
        );
        problem
    }

    /// A header, or nothing.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    pub fn text(&self) -> &str {
        str::from_utf8(&self.body).unwrap()
    }
}

/// What a page can do at its tab's address.
#[derive(Clone)]
pub struct Page {
    pub url: String,
    pub client: reqwest::Client,
}

impl Page {
    /// A request such as `POST api/move`.
    pub fn request(&self, line: &str) -> RequestBuilder {
        let (method, path) = line.split_once(' ').unwrap();
        self.client.request(Method::from_bytes(method.as_bytes()).unwrap(), format!("{}{path}", self.url))
    }

    pub async fn get(&self, path: &str) -> Reply {
        send(self.request(&format!("GET {path}"))).await
    }

    /// Runs the probe's steps in a route.
    pub async fn run(&self, steps: Value) -> Reply {
        send(self.request("POST api/").json(&steps)).await
    }
}

/// A stream of server-sent events.
pub struct Sse {
    response: reqwest::Response,
    unread: Vec<u8>,
}

/// One block of it, as a browser would read it.
#[derive(Debug, Default, PartialEq)]
pub struct Block {
    pub id: Option<String>,
    pub event: Option<String>,
    pub data: Option<String>,
}

impl Sse {
    pub async fn open(request: RequestBuilder) -> Self {
        let response = soon("a stream", request.send()).await.unwrap();
        assert_eq!(response.headers()["content-type"], "text/event-stream", "{response:?}");
        Self { response, unread: Vec::new() }
    }

    /// The next block that is more than a comment, until the stream ends cleanly.
    pub async fn next(&mut self) -> Option<Block> {
        let mut block = Block::default();
        loop {
            let line = self.line().await?;
            match line.split_once(": ") {
                Some(("id", id)) => block.id = Some(id.into()),
                Some(("event", event)) => block.event = Some(event.into()),
                Some(("data", data)) => {
                    block.data = Some(block.data.map_or(data.into(), |old| old + "\n" + data))
                }
                None if line.is_empty() && block != Block::default() => return Some(block),
                _ => assert!(line.is_empty() || line == ":", "{line}"),
            }
        }
    }

    async fn line(&mut self) -> Option<String> {
        while !self.unread.contains(&b'\n') {
            self.unread.extend_from_slice(&soon("an event", self.response.chunk()).await.unwrap()?);
        }
        let rest = self.unread.split_off(self.unread.iter().position(|&byte| byte == b'\n')? + 1);
        let mut line = String::from_utf8(std::mem::replace(&mut self.unread, rest)).unwrap();
        line.pop();
        Some(line)
    }
}

/// A connection that does only what the test says.
pub struct Bare(pub BufReader<TcpStream>);

impl Bare {
    pub async fn connect(url: &str) -> Self {
        let url = Url::parse(url).unwrap();
        let address = url[Position::BeforeHost..Position::AfterPort].parse().unwrap();
        // Left to itself, the kernel may grow the buffer until it holds all that a test means to leave unread.
        let socket = TcpSocket::new_v4().unwrap();
        socket.set_recv_buffer_size(128 << 10).unwrap();
        Self(BufReader::new(socket.connect(address).await.unwrap()))
    }

    /// Sends a request's head. `below` is added to the URL's path as it is, dots and all.
    pub async fn request(method: &str, url: &str, below: &str, headers: &[&str]) -> Self {
        let mut bare = Self::connect(url).await;
        let url = Url::parse(url).unwrap();
        let (host, path) = (&url[Position::BeforeHost..Position::AfterPort], url.path());
        let headers: String = headers.iter().flat_map(|header| [header, "\r\n"]).collect();
        bare.write(format!("{method} {path}{below} HTTP/1.1\r\nhost: {host}\r\n{headers}\r\n")).await;
        bare
    }

    pub async fn write(&mut self, bytes: impl AsRef<[u8]>) {
        soon("the server to read", self.0.write_all(bytes.as_ref())).await.unwrap();
    }

    /// Reads a response's status and headers, and leaves its body unread.
    pub async fn head(&mut self) -> Reply {
        let mut lines = (&mut self.0).lines();
        let mut line = async || soon("a response", lines.next_line()).await.unwrap().unwrap();
        let status = line().await.split(' ').nth(1).unwrap().parse().unwrap();
        let mut headers = HeaderMap::new();
        while let Some((name, value)) = line().await.split_once(": ") {
            headers.append(name.parse::<http::HeaderName>().unwrap(), value.parse().unwrap());
        }
        Reply { status, headers, body: Bytes::new() }
    }

    pub async fn reply(&mut self) -> Reply {
        let head = self.head().await;
        let mut body = vec![0; head.header("content-length").parse().unwrap()];
        soon("a body", self.0.read_exact(&mut body)).await.unwrap();
        Reply { body: body.into(), ..head }
    }

    /// Reads until the server closes the connection.
    pub async fn rest(&mut self) -> Vec<u8> {
        let mut rest = Vec::new();
        _ = soon("the connection to close", self.0.read_to_end(&mut rest)).await;
        rest
    }
}
