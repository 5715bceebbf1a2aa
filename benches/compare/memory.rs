//! What running apps and sessions cost in memory, and an idle host in CPU.

use std::ops::Range;
use std::thread::sleep;
use std::time::Instant;

use anyhow::{Result, ensure};
use futures_util::future::try_join_all;
use serde_json::Value;

use crate::bench::Bench;
use crate::client::{self, CLIENTS, Connection};
use crate::figure::{Figure, Unit, side};
use crate::process::Core;
use crate::server::{Kind, Server};

const TYPESCRIPT: &str = "wakehost with TypeScript";

pub fn each_app(bench: &Bench) -> Result<Vec<Figure>> {
    let node = || {
        let server = Server::empty(bench, Kind::Node, Core::Any)?;
        client::run(bench, Core::Any, async || first_move(&server, "/t/chat/").await)?;
        server.process.private_memory()
    };
    let sides = vec![
        side("wakehost", || further_app(bench, "rust")),
        side(TYPESCRIPT, || further_app(bench, "ts")),
        side("Node", node),
    ];
    let figure = Figure::measure(bench, "Private memory of each further running app", Unit::Bytes, sides)?;
    Ok(vec![figure.target("wakehost", 50.0, "Node").target(TYPESCRIPT, 10.0, "Node")])
}

fn further_app(bench: &Bench, guest: &'static str) -> Result<f64> {
    // What compiling leaves in the allocator would hide what the apps take, so another process compiles.
    let compiler = Server::empty(bench, Kind::Wakehost, Core::Any)?;
    let (server, further) = (Server::empty(bench, Kind::Wakehost, Core::Any)?, bench.size(40));
    client::run(bench, Core::Any, async || {
        compiler.add(bench, guest, "bench").await?;
        run_apps(bench, &server, guest, 0..4).await?;
        let before = server.process.private_memory()?;
        run_apps(bench, &server, guest, 4..4 + further).await?;
        Ok((server.process.private_memory()? - before) / further as f64)
    })
}

async fn run_apps(bench: &Bench, server: &Server, guest: &'static str, ids: Range<usize>) -> Result<()> {
    for id in ids {
        first_move(server, &server.add(bench, guest, &format!("app-{id}")).await?).await?;
    }
    Ok(())
}

async fn first_move(server: &Server, tab: &str) -> Result<()> {
    let mut page = Connection::open(server.port, "").await?;
    ensure!(page.call("POST", &format!("{tab}api/move"), "").await? == b"1", "the first ply is not 1");
    Ok(())
}

/// One server with 1,000 running apps and 100,000 sessions.
pub fn full_host(bench: &Bench) -> Result<Vec<Figure>> {
    let (apps, sessions) = (bench.size(1000), bench.size(100_000));
    let mut command = Kind::Wakehost.http(bench, &bench.folder()?)?;
    let server = Server::spawn(bench, Kind::Wakehost, Core::Any, &mut command)?;
    client::run(bench, Core::Any, async || {
        run_apps(bench, &server, "rust", 0..apps).await?;
        let register = async |first| {
            let mut control = server.connect().await?;
            for id in (first..sessions).step_by(CLIENTS) {
                let user = format!(r#"{{"userId":"user-{}"}}"#, id / 10);
                control.call("PUT", &format!("/v1/sessions/chat-{id}"), &user).await?;
            }
            anyhow::Ok(())
        };
        try_join_all((0..CLIENTS).map(register)).await
    })?;
    let memory = server.process.private_memory()?;
    sleep(bench.time(2000));
    let idle = (0..bench.rounds()).map(|_| {
        let (before, time) = (server.process.cpu_time()?, bench.time(1000));
        sleep(time);
        Ok((server.process.cpu_time()? - before).max(0.0) / time.as_secs_f64())
    });
    let idle = idle.collect::<Result<Vec<_>>>()?;
    drop(server);
    let starts = (0..bench.rounds().min(3)).map(|_| {
        let start = Instant::now();
        let server = Server::spawn(bench, Kind::Wakehost, Core::Any, &mut command)?;
        let elapsed = start.elapsed().as_secs_f64();
        let statuses: Vec<Value> = client::run(bench, Core::Any, async || {
            server.connect().await?.json("GET", "/v1/apps", "").await
        })?;
        let running = statuses.iter().filter(|status| status["state"] == "running").count();
        ensure!(running == apps, "only {running} apps run after the restart");
        Ok(elapsed)
    });
    let host = format!("A host with {apps} running apps and {sessions} sessions");
    Ok(vec![
        Figure::of(&format!("{host}: private memory"), Unit::Bytes, [memory]),
        Figure::of(&format!("{host}: CPU when idle"), Unit::Cores, idle).at_most(0.001),
        Figure::of(&format!("{host}: its start"), Unit::Seconds, starts.collect::<Result<Vec<_>>>()?),
    ])
}
