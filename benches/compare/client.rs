//! The load generator: HTTP/1.1 on loopback, with one write and as a rule one read for each request.

use std::net::Ipv4Addr;
use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use futures_util::future::try_join_all;
use httparse::Status;
use serde::de::DeserializeOwned;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::bench::Bench;
use crate::figure::{MOST, Sample, percentile};
use crate::process::{Core, on};

/// The connections, chats or calls in flight of a row with many.
pub const CLIENTS: usize = 32;

/// Runs a client to its end, on one thread.
pub fn run<T: Send>(bench: &Bench, core: Core, client: impl AsyncFnOnce() -> Result<T> + Send) -> Result<T> {
    on(bench, core, || tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(client()))
}

/// Each client repeats `step` for `time`, and waits for each answer. Gives the steps of all in a second.
pub async fn load<C>(
    time: Duration,
    clients: &mut [C],
    step: impl AsyncFn(&mut C) -> Result<()>,
) -> Result<Sample> {
    let (start, most) = (Instant::now(), MOST / clients.len());
    let repeat = async |client: &mut C| {
        let (mut latencies, mut last) = (Vec::new(), Instant::now());
        while latencies.is_empty() || (last - start < time && latencies.len() < most) {
            step(client).await?;
            let now = Instant::now();
            latencies.push((now - last).as_secs_f64());
            last = now;
        }
        anyhow::Ok(latencies)
    };
    // Tokio's budget is for fairness between tasks, and this is the only one.
    let latencies = tokio::task::unconstrained(try_join_all(clients.iter_mut().map(repeat))).await?;
    let (elapsed, mut latencies) = (start.elapsed().as_secs_f64(), latencies.concat());
    let latency = Some([0.5, 0.99].map(|share| percentile(&mut latencies, share)));
    Ok(Sample { value: latencies.len() as f64 / elapsed, latency })
}

pub struct Connection {
    stream: TcpStream,
    /// The header lines of every request.
    headers: String,
    request: Vec<u8>,
    /// What has arrived, of which `taken` bytes are dealt with.
    input: Vec<u8>,
    taken: usize,
    body: Vec<u8>,
    /// The `Mcp-Session-Id` of a response.
    pub mcp_session: Option<String>,
}

impl Connection {
    pub async fn open(port: u16, headers: &str) -> Result<Self> {
        let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await?;
        stream.set_nodelay(true)?;
        let headers = format!("host: 127.0.0.1:{port}\r\n{headers}");
        let (request, input, body) = Default::default();
        Ok(Self { stream, headers, request, input, taken: 0, body, mcp_session: None })
    }

    pub async fn open_many(port: u16, headers: &str, count: usize) -> Result<Vec<Self>> {
        try_join_all((0..count).map(|_| Self::open(port, headers))).await
    }

    /// The response's body. Any status but 2xx is an error.
    pub async fn call(&mut self, method: &str, path: &str, body: &str) -> Result<&[u8]> {
        let (status, length) = self.send(method, path, body).await?;
        self.body.clear();
        match length {
            Some(length) => {
                let range = self.take(length).await?;
                self.body.extend(&self.input[range]);
            }
            None => while self.chunk().await? {},
        }
        ensure!(status / 100 == 2, "{method} {path}: {status} {}", String::from_utf8_lossy(&self.body));
        Ok(&self.body)
    }

    pub async fn json<T: DeserializeOwned>(&mut self, method: &str, path: &str, body: &str) -> Result<T> {
        let body = self.call(method, path, body).await?;
        serde_json::from_slice(body).with_context(|| format!("{path}: {}", String::from_utf8_lossy(body)))
    }

    /// Opens a stream of server-sent events.
    pub async fn subscribe(&mut self, path: &str) -> Result<()> {
        let head = self.send("GET", path, "").await?;
        ensure!(head == (200, None), "{path} is no stream: {head:?}");
        self.body.clear();
        Ok(())
    }

    /// The next event's data, which is a number.
    pub async fn event(&mut self) -> Result<u64> {
        Ok(serde_json::from_slice(&self.field("data").await?)?)
    }

    /// The value of the next field of this name, in a stream of events.
    pub async fn field(&mut self, name: &str) -> Result<Vec<u8>> {
        loop {
            while let Some(end) = self.body.iter().position(|&byte| byte == b'\n') {
                let value =
                    self.body[..end].strip_prefix(name.as_bytes()).and_then(|it| it.strip_prefix(b": "));
                let value = value.map(Vec::from);
                self.body.drain(..=end);
                if let Some(value) = value {
                    return Ok(value);
                }
            }
            ensure!(self.chunk().await?, "the stream of events has ended");
        }
    }

    /// Gives the response's status, and its length unless it comes in chunks.
    async fn send(&mut self, method: &str, path: &str, body: &str) -> Result<(u16, Option<usize>)> {
        self.request.clear();
        let length = body.len().to_string();
        for part in [method, " ", path, " HTTP/1.1\r\n", &self.headers, "content-length: ", &length] {
            self.request.extend(part.as_bytes());
        }
        self.request.extend(b"\r\n\r\n");
        self.request.extend(body.as_bytes());
        self.stream.write_all(&self.request).await?;
        loop {
            self.read().await?;
            let mut headers = [httparse::EMPTY_HEADER; 24];
            let mut response = httparse::Response::new(&mut headers);
            let Status::Complete(head) = response.parse(&self.input)? else { continue };
            let mut length = Some(0);
            for header in response.headers.iter() {
                if header.name.eq_ignore_ascii_case("content-length") {
                    length = Some(str::from_utf8(header.value)?.parse()?);
                } else if header.name.eq_ignore_ascii_case("transfer-encoding") {
                    length = None;
                } else if header.name.eq_ignore_ascii_case("mcp-session-id") {
                    self.mcp_session = Some(str::from_utf8(header.value)?.into());
                }
            }
            self.taken = head;
            return Ok((response.code.unwrap_or_default(), length));
        }
    }

    /// Adds a chunk to the body, and tells whether more follow.
    async fn chunk(&mut self) -> Result<bool> {
        let (head, length) = loop {
            match httparse::parse_chunk_size(&self.input[self.taken..]).map_err(|cause| anyhow!("{cause}"))? {
                Status::Complete((head, length)) => break (head, length as usize),
                Status::Partial => self.read().await?,
            }
        };
        let start = self.take(head + length + 2).await?.start + head;
        self.body.extend(&self.input[start..start + length]);
        Ok(length > 0)
    }

    async fn take(&mut self, length: usize) -> Result<Range<usize>> {
        while self.input.len() - self.taken < length {
            self.read().await?;
        }
        self.taken += length;
        Ok(self.taken - length..self.taken)
    }

    async fn read(&mut self) -> Result<()> {
        self.input.drain(..std::mem::take(&mut self.taken));
        self.input.reserve(8 << 10);
        ensure!(self.stream.read_buf(&mut self.input).await? > 0, "the server has closed the connection");
        Ok(())
    }
}
