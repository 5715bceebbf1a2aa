//! The floor: the same work on bare wasmtime, or on bare axum and rusqlite, with no rule kept.

use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::thread;

use anyhow::{Error, Result, ensure};
use axum::routing::{get, post};
use axum::serve::ListenerExt;
use bytes::Bytes;
use parking_lot::RwLock;
use rusqlite::Connection;
use serde::Deserialize;
use serde_json::json;
use tokio::sync::oneshot;
use wasmtime::component::{Component, InstancePre, Linker};
use wasmtime::{Engine, Store};

/// A compiled component that echoes.
pub struct Echo(InstancePre<()>);

impl Echo {
    pub fn compile() -> Result<Self> {
        let engine = Engine::default();
        let component = Component::new(&engine, wat::parse_str(include_str!("../peers/floor-echo.wat"))?)
            .map_err(Error::msg)?;
        Ok(Self(Linker::new(&engine).instantiate_pre(&component).map_err(Error::msg)?))
    }

    /// A new instance, as a function that has it echo `body` and checks the reply.
    pub fn start<'a>(&self, body: &'a [u8]) -> Result<impl FnMut() -> Result<()> + use<'a>> {
        let mut store = Store::new(self.0.engine(), ());
        let instance = self.0.instantiate(&mut store).map_err(Error::msg)?;
        let echo = instance.get_typed_func::<(&[u8],), (Vec<u8>,)>(&mut store, "echo").map_err(Error::msg)?;
        Ok(move || {
            ensure!(echo.call(&mut store, (body,)).map_err(Error::msg)?.0 == body, "the echo differs");
            Ok(())
        })
    }
}

/// A count on disk, as durable as wakehost's store.
struct Count(Connection);

impl Count {
    fn create(folder: &Path) -> Result<Self> {
        let connection = Connection::open(folder.join("floor.db"))?;
        connection.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
             CREATE TABLE count (value INTEGER); INSERT INTO count VALUES (0);",
        )?;
        Ok(Self(connection))
    }

    /// One commit. Gives the count before it.
    fn add(&self, amount: u32) -> Result<u32> {
        let count = self.0.prepare_cached("SELECT value FROM count")?.query_one([], |row| row.get(0))?;
        self.0.prepare_cached("UPDATE count SET value = ?")?.execute([count + amount])?;
        Ok(count)
    }
}

pub fn run(mode: &str, folder: &Path) -> Result<()> {
    if mode == "stdio" { stdio() } else { http(Count::create(folder)?) }
}

#[tokio::main]
async fn http(count: Count) -> Result<()> {
    let (queue, queued) = mpsc::channel::<oneshot::Sender<u32>>();
    // Group commit: all that has gathered during one commit goes into the next.
    thread::spawn(move || {
        while let Ok(first) = queued.recv() {
            let batch: Vec<_> = [first].into_iter().chain(queued.try_iter()).collect();
            let before = count.add(batch.len() as u32).expect("the floor can commit");
            batch.into_iter().zip(before + 1..).for_each(|(reply, count)| _ = reply.send(count));
        }
    });
    let raise = async move || {
        let (reply, committed) = oneshot::channel();
        queue.send(reply).ok();
        committed.await.unwrap_or_default().to_string()
    };
    let state = Arc::new(RwLock::new(Bytes::new()));
    let written = state.clone();
    let store = get(async move || state.read().clone()).put(async move |body| *written.write() = body);
    let router = axum::Router::new()
        .route("/t/chat/api/store/state", store)
        .route("/t/chat/api/count", post(raise))
        .route("/mcp", post(async |body: Bytes| answer(&body).unwrap_or_default()));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    println!("{}", json!({ "port": listener.local_addr()?.port() }));
    Ok(axum::serve(listener.tap_io(|stream| _ = stream.set_nodelay(true)), router).await?)
}

fn stdio() -> Result<()> {
    let (mut input, mut output) = (BufReader::new(io::stdin()), BufWriter::new(io::stdout()));
    let mut line = String::new();
    while input.read_line(&mut line)? > 0 {
        output.write_all(answer(line.as_bytes()).unwrap_or_default().as_bytes())?;
        if input.buffer().is_empty() {
            output.flush()?;
        }
        line.clear();
    }
    Ok(())
}

/// The line that answers an MCP request.
fn answer(message: &[u8]) -> Option<String> {
    #[derive(Deserialize)]
    struct Request<'a> {
        id: u64,
        method: &'a str,
        params: Params,
    }
    #[derive(Deserialize)]
    struct Params {
        arguments: Option<Add>,
    }
    #[derive(Deserialize)]
    struct Add {
        a: u64,
        b: u64,
    }
    let Request { id, method, params } = serde_json::from_slice(message).ok()?;
    let result = match (method, params.arguments) {
        ("tools/call", Some(Add { a, b })) => {
            format!(r#"{{"content":[{{"type":"text","text":"{}"}}]}}"#, a + b)
        }
        ("tools/list", _) => r#"{"tools":[{"name":"bench__add","inputSchema":{"type":"object"}}]}"#.into(),
        _ => r#"{"protocolVersion":"2025-11-25","capabilities":{"tools":{}}}"#.into(),
    };
    Some(format!("{{\"jsonrpc\":\"2.0\",\"id\":{id},\"result\":{result}}}\n"))
}
