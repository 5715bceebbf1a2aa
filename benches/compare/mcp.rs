//! MCP tool calls over HTTP and stdio, and the time to a client's first tool list.

use std::cell::Cell;
use std::io::Write;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::bench::Bench;
use crate::client::{self, CLIENTS, Connection, load};
use crate::figure::{Figure, MOST, Side, Unit, side};
use crate::process::{Core, Process, on};
use crate::server::{Kind, Server, path_of};

const KINDS: [Kind; 3] = [Kind::Wakehost, Kind::Node, Kind::Floor];

const HEADERS: &str = "content-type: application/json\r\naccept: application/json, text/event-stream\r\n\
                       mcp-protocol-version: 2025-11-25\r\n";
const INITIALIZE: &str = concat!(
    r#"{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","#,
    r#""capabilities":{},"clientInfo":{"name":"bench","version":"0"}}}"#
);
const INITIALIZED: &str = r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#;
const LIST: &str = r#"{"jsonrpc":"2.0","id":1,"method":"tools/list","params":{}}"#;

pub fn over_http(bench: &Bench) -> Result<Vec<Figure>> {
    let sides = KINDS.into_iter().map(|kind| http_caller(bench, kind)).collect::<Result<_>>()?;
    let figure = Figure::measure(bench, "MCP tool call over HTTP, 32 connections", Unit::PerSecond, sides)?;
    Ok(vec![figure.target("wakehost", 5.0, "Node")])
}

pub fn over_stdio(bench: &Bench) -> Result<Vec<Figure>> {
    let sides = KINDS.into_iter().map(|kind| stdio_caller(bench, kind)).collect::<Result<_>>()?;
    let figure = Figure::measure(bench, "MCP tool call over stdio, 32 in flight", Unit::PerSecond, sides)?;
    Ok(vec![figure.target("wakehost", 1.0, "Node")])
}

pub fn spawn_to_list(bench: &Bench) -> Result<Vec<Figure>> {
    let spawn = |kind: Kind| {
        side(kind.name(), move || {
            // A state that has been used, and a new one each time, since the bridge's host lingers.
            let folder = bench.folder()?;
            drop(Server::running(bench, kind, &folder)?);
            let mut command = kind.stdio(bench, &folder)?;
            let start = Instant::now();
            let mut process = Process::spawn(bench, Core::Any, &mut command)?;
            greet(&mut process)?;
            Ok(start.elapsed().as_secs_f64())
        })
    };
    let work = "MCP: from spawn to the tool list, no host running";
    let figure = Figure::measure(bench, work, Unit::Seconds, KINDS.map(spawn).into())?;
    Ok(vec![figure.target("wakehost", 5.0, "Node")])
}

fn call(id: u64) -> String {
    let params = format_args!(r#"{{"name":"bench__add","arguments":{{"a":{id},"b":7}}}}"#);
    format!("{{\"jsonrpc\":\"2.0\",\"id\":{id},\"method\":\"tools/call\",\"params\":{params}}}\n")
}

/// Checks a call's reply, and gives its id.
fn check(reply: &[u8]) -> Result<u64> {
    #[derive(Deserialize)]
    struct Reply<'a> {
        id: u64,
        #[serde(borrow)]
        result: Output<'a>,
    }
    #[derive(Deserialize)]
    struct Output<'a> {
        #[serde(borrow)]
        content: [Text<'a>; 1],
    }
    #[derive(Deserialize)]
    struct Text<'a> {
        text: &'a str,
    }
    let parsed = serde_json::from_slice::<Reply>(reply).ok();
    let right = parsed.filter(|reply| reply.result.content[0].text.parse() == Ok(reply.id + 7));
    Ok(right.with_context(|| format!("a wrong reply: {}", String::from_utf8_lossy(reply)))?.id)
}

/// The path of the chat's endpoint, and the header lines of a client that has been initialized there.
pub async fn endpoint(server: &Server, kind: Kind) -> Result<(String, String)> {
    let path = match kind {
        Kind::Wakehost => path_of(&mut server.connect().await?, "/v1/sessions/chat/mcp").await?,
        _ => "/mcp".into(),
    };
    let mut first = Connection::open(server.port, HEADERS).await?;
    first.call("POST", &path, INITIALIZE).await?;
    let session = first.mcp_session.map(|id| format!("mcp-session-id: {id}\r\n"));
    let headers = format!("{HEADERS}{}", session.unwrap_or_default());
    Connection::open(server.port, &headers).await?.call("POST", &path, INITIALIZED).await?;
    Ok((path, headers))
}

fn http_caller(bench: &Bench, kind: Kind) -> Result<Side<'_>> {
    let (server, _) = Server::running(bench, kind, &bench.folder()?)?;
    let (path, headers) = client::run(bench, Core::Client, async || endpoint(&server, kind).await)?;
    let mut next = 2;
    Ok(side(kind.name(), move || {
        let server = &server;
        client::run(bench, Core::Client, async || {
            let mut connections = Connection::open_many(server.port, &headers, CLIENTS).await?;
            let next = Cell::from_mut(&mut next);
            let add = async |connection: &mut Connection| {
                let id = next.replace(next.get() + 1);
                ensure!(
                    check(connection.call("POST", &path, &call(id)).await?)? == id,
                    "another call's reply"
                );
                Ok(())
            };
            load(bench.time(700), &mut connections, add).await
        })
    }))
}

fn greet(process: &mut Process) -> Result<()> {
    process.stdin.write_all(format!("{INITIALIZE}\n").as_bytes())?;
    process.line()?;
    process.stdin.write_all(format!("{INITIALIZED}\n{LIST}\n").as_bytes())?;
    let list = process.line()?;
    ensure!(list.contains(r#""bench__add""#), "the list lacks the tool: {list}");
    Ok(())
}

/// wakehost's bridge and the host behind it share the one core.
fn stdio_caller(bench: &Bench, kind: Kind) -> Result<Side<'_>> {
    let mut process = Process::spawn(bench, Core::Server, &mut kind.stdio(bench, &bench.folder()?)?)?;
    greet(&mut process)?;
    let mut next = 2;
    Ok(side(kind.name(), move || {
        on(bench, Core::Client, || {
            let (start, first, mut waiting) = (Instant::now(), next, Vec::new());
            loop {
                // All replies that have arrived are replaced with one write.
                if process.stdout.buffer().is_empty() && start.elapsed() < bench.time(700) {
                    let end = (next + (CLIENTS - waiting.len()) as u64).min(first + MOST as u64);
                    process.stdin.write_all((next..end).map(call).collect::<String>().as_bytes())?;
                    waiting.extend(next..end);
                    next = end;
                }
                if waiting.is_empty() {
                    return Ok((next - first) as f64 / start.elapsed().as_secs_f64());
                }
                let id = check(process.line()?.as_bytes())?;
                waiting.swap_remove(waiting.iter().position(|&it| it == id).context("a reply to no call")?);
            }
        })
    }))
}
