//! What else users wait for, with no peer: each language's template, and an app's data.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, ensure};
use bytesize::ByteSize;
use serde_json::{Value, json};
use tokio::runtime::Runtime;
use wakehost::Message;

use crate::bench::Bench;
use crate::client::{self, CLIENTS, Connection, load};
use crate::figure::{Figure, Unit, mean, side};
use crate::library::{Embedded, expect, open, payload, route};
use crate::process::Core;
use crate::server::{Kind, Server};
use crate::{authoring, mcp};

#[derive(Clone, Copy)]
pub struct Language {
    pub name: &'static str,
    /// Its `--lang`.
    pub option: &'static str,
    /// The template's backend.
    pub source: &'static str,
}

pub const RUST: Language = Language { name: "Rust", option: "rust", source: "src/lib.rs" };
pub const TYPESCRIPT: Language = Language { name: "TypeScript", option: "ts", source: "app.ts" };
pub const PYTHON: Language = Language { name: "Python", option: "python", source: "app.py" };
pub const GO: Language = Language { name: "Go", option: "go", source: "main.go" };
pub const C: Language = Language { name: "C", option: "c", source: "app.c" };

/// A figure of one operation through the library.
fn timed(
    bench: &Bench,
    runtime: &Runtime,
    work: &str,
    mut operation: impl AsyncFnMut() -> Result<()>,
) -> Result<Figure> {
    let round = || runtime.block_on(mean(bench.time(100), &mut operation));
    Figure::measure(bench, work, Unit::Seconds, vec![side("wakehost", round)])
}

/// The app that `wakehost new` makes: through the CLI, the library, HTTP and MCP.
pub fn language(bench: &Bench, language: Language) -> Result<Vec<Figure>> {
    let app = bench.folder()?.join("hello");
    let mut figures = authoring::figures(bench, language, &app)?;
    figures.extend(embedded(bench, language.name, &app)?);
    figures.extend(served(bench, language.name, &app)?);
    Ok(figures)
}

fn embedded(bench: &Bench, name: &str, app: &Path) -> Result<Vec<Figure>> {
    let runtime = Runtime::new()?;
    let install = |work: &str, cache: &dyn Fn() -> Result<PathBuf>| {
        let round = async || {
            let host = open(&bench.folder()?, &cache()?).await?;
            let start = Instant::now();
            host.install(app).await?;
            let elapsed = start.elapsed().as_secs_f64();
            host.shutdown().await;
            Ok(elapsed)
        };
        let sides = vec![side("wakehost", || runtime.block_on(round()))];
        Figure::measure(bench, &format!("{name}: {work}"), Unit::Seconds, sides)
    };
    let mut figures = vec![
        install("the first install, which compiles", &|| bench.folder())?,
        install("an install, compiled before", &|| Ok(bench.cache()))?,
    ];

    let ours = runtime.block_on(Embedded::new(bench, app))?;
    let zero = runtime.block_on(route(&ours.tab, "GET", "/count", ""))?;
    ensure!(serde_json::from_slice::<Value>(&zero)? == json!({ "count": 0 }), "the count is {zero:?}");
    let read = async || expect(&ours.tab, "GET", "/count", "", &zero).await;
    figures.push(timed(bench, &runtime, &format!("{name}: a route that reads the store"), read)?);

    let restart = async || {
        ours.chat.close(&ours.app, true).await?;
        expect(&ours.chat.open(&ours.app).await?, "GET", "/count", "", &zero).await
    };
    figures.push(timed(bench, &runtime, &format!("{name}: a stop, a start and the first reply"), restart)?);

    let (turn, mut count) = (runtime.block_on(ours.chat.begin_turn(Message::default()))?, 0);
    let call = async || {
        count += 1;
        let text = turn.call("hello__add", &json!({ "amount": 1 })).await?.text;
        ensure!(text == format!("The count is {count}."), "the tool says {text:?}");
        Ok(())
    };
    figures.push(timed(bench, &runtime, &format!("{name}: a tool call that commits"), call)?);
    runtime.block_on(turn.finish())?;
    Ok(figures)
}

/// 32 connections, to `wakehost serve` on one core.
fn served(bench: &Bench, name: &str, app: &Path) -> Result<Vec<Figure>> {
    let server = Server::empty(bench, Kind::Wakehost, Core::Server)?;
    let (count, (endpoint, headers)) = client::run(bench, Core::Client, async || {
        let mut control = server.connect().await?;
        server.install(&mut control, app).await?;
        let count = server.open(&mut control, "chat", "hello").await? + "api/count";
        Ok((count, mcp::endpoint(&server, Kind::Wakehost).await?))
    })?;
    let rate = |work: &str, headers: &str, [method, path, body]: [&str; 3], expected: &str| {
        let request = async |connection: &mut Connection| {
            let reply = str::from_utf8(connection.call(method, path, body).await?)?;
            ensure!(reply.contains(expected), "{method} {path} gave {reply}");
            Ok(())
        };
        let round = || {
            client::run(bench, Core::Client, async || {
                load(
                    bench.time(200),
                    &mut Connection::open_many(server.port, headers, CLIENTS).await?,
                    request,
                )
                .await
            })
        };
        Figure::measure(bench, &format!("{name}: {work}"), Unit::PerSecond, vec![side("wakehost", round)])
    };
    let add = json!({ "name": "hello__add", "arguments": { "amount": 0 } });
    let add = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": add }).to_string();
    Ok(vec![
        rate("that route over HTTP", "", ["GET", &count, ""], "\"count\"")?,
        rate("that tool over MCP", &headers, ["POST", &endpoint, &add], "The count is 0.")?,
    ])
}

/// One event, until every page has it.
pub fn fan_out(bench: &Bench) -> Result<Vec<Figure>> {
    let ((server, tab), pages) = (Server::running(bench, Kind::Wakehost, &bench.folder()?)?, bench.size(200));
    let round = || {
        client::run(bench, Core::Client, async || {
            let (mut publisher, mut pages) = (server.connect().await?, server.pages(pages).await?);
            for page in &mut pages {
                page.subscribe(&format!("{tab}events")).await?;
            }
            let mut news = 0;
            let publish = async || {
                news += 1;
                publisher.call("POST", &format!("{tab}api/publish"), &news.to_string()).await?;
                for page in &mut pages {
                    ensure!(page.event().await? == news, "a page has missed an event");
                }
                Ok(())
            };
            mean(bench.time(200), publish).await
        })
    };
    let work = format!("HTTP: an event, until {pages} pages have it");
    Ok(vec![Figure::measure(bench, &work, Unit::Seconds, vec![side("wakehost", round)])?])
}

pub fn data(bench: &Bench) -> Result<Vec<Figure>> {
    let runtime = Runtime::new()?;
    let Embedded { tab, .. } = &runtime.block_on(Embedded::new(bench, &bench.guest("rust")?))?;
    let mut figures = Vec::new();
    for (place, path) in [("dataDir", "/files/one"), ("Store", "/store/one")] {
        for size in [1 << 10, 1 << 20] {
            let (body, size) = (payload(size), ByteSize(size as u64));
            // Two values in turn, since SQLite writes nothing for a row that stays the same.
            let mut bodies = [body.iter().map(|byte| !byte).collect(), body];
            let write = async || {
                bodies.swap(0, 1);
                expect(tab, "PUT", path, bodies[0].clone(), b"").await
            };
            figures.push(timed(bench, &runtime, &format!("{place}: write {size:.0}"), write)?);
            let read = async || expect(tab, "GET", path, "", &bodies[0]).await;
            figures.push(timed(bench, &runtime, &format!("{place}: read {size:.0}"), read)?);
        }
    }
    runtime.block_on(route(tab, "POST", "/keys", "[0, 10000]"))?;
    let scan = async || expect(tab, "POST", "/scan", "key-", b"10000").await;
    figures.push(timed(bench, &runtime, "Store: scan 10,000 values of 200 B", scan)?);
    Ok(figures)
}
