//! A third app, beside two that spin, allocate, print and write without end.

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use serde_json::Value;
use tokio::time::sleep_until;
use wakehost::Limits;

use crate::bench::Bench;
use crate::client::{self, Connection};
use crate::figure::{Figure, Unit, percentile};
use crate::process::Core;
use crate::server::{Kind, Server, state};

const PACE: Duration = Duration::from_millis(10);
const HOGS: [&str; 2] = ["hog-1", "hog-2"];

/// The server has every core. A round outlasts `cpu-time`, and so includes the hogs' traps and new instances.
pub fn third_app(bench: &Bench) -> Result<Vec<Figure>> {
    let limits = Limits::default();
    let time = if bench.quick { Duration::from_secs(2) } else { limits.cpu_time + Duration::from_secs(2) };
    let server = Server::empty(bench, Kind::Wakehost, Core::Any)?;
    let rounds = client::run(bench, Core::Any, async || {
        let tab = server.add(bench, "rust", "bench").await?;
        let hogs = [server.add(bench, "rust", HOGS[0]).await?, server.add(bench, "rust", HOGS[1]).await?];
        let rounds = tokio::select! {
            ended = hog(&server, &hogs[0]) => ended,
            ended = hog(&server, &hogs[1]) => ended,
            rounds = third(&server, &tab, time, bench.rounds().min(3)) => rounds,
        }?;
        for id in HOGS {
            let status: Value = server.connect().await?.json("GET", &format!("/v1/apps/{id}"), "").await?;
            ensure!(status["disk"].as_u64() > Some(0), "{id} has written nothing: {status}");
        }
        Ok(rounds)
    })?;
    let (peak, limit) = (server.process.peak_memory()?, limits.memory.as_u64() as f64);
    ensure!(bench.quick || peak > limit, "the hogs have not filled their memory");
    let p99 = |what: &str, index: usize| {
        let work = format!("Beside two apps that take all they can: p99 of a third's {what}");
        Figure::of(&work, Unit::Seconds, rounds.iter().map(|round| round[index])).at_most(0.025)
    };
    let memory = Figure::of("Beside those two: the host's peak memory", Unit::Bytes, [peak]);
    Ok(vec![p99("read", 0), p99("durable write", 1), memory.at_most(3.0 * limit + f64::from(100 << 20))])
}

/// All apps share one writer, so a write waits for the commits ahead of it, however large.
pub fn beside_large_commits(bench: &Bench) -> Result<Vec<Figure>> {
    let server = Server::empty(bench, Kind::Wakehost, Core::Any)?;
    let rounds = client::run(bench, Core::Any, async || {
        let (tab, flooder) =
            (server.add(bench, "rust", "bench").await?, server.add(bench, "rust", HOGS[0]).await?);
        let flood = async {
            let mut page = Connection::open(server.port, "").await?;
            loop {
                page.call("POST", &format!("{flooder}api/flood"), "").await?;
            }
        };
        tokio::select! {
            ended = flood => ended,
            rounds = third(&server, &tab, bench.time(3000), bench.rounds().min(3)) => rounds,
        }
    })?;
    let p99 = |(index, what)| {
        let work = format!("Beside an app that commits 15 MiB at a time: p99 of another's {what}");
        Figure::of(&work, Unit::Seconds, rounds.iter().map(|round: &[f64; 2]| round[index]))
    };
    Ok([(0, "read"), (1, "durable write")].map(p99).into())
}

/// Calls again whenever the host has ended the call. It returns only with an error.
async fn hog<T>(server: &Server, tab: &str) -> Result<T> {
    let mut page = Connection::open(server.port, "").await?;
    loop {
        match page.call("POST", &format!("{tab}api/hog"), "").await {
            Err(error)
                if ["cpu_limit", "timeout", "trap"].iter().any(|it| error.to_string().contains(it)) => {}
            other => bail!("a hog has stopped: {other:?}"),
        }
    }
}

/// Each round's p99 of a read and of a write.
async fn third(server: &Server, tab: &str, time: Duration, rounds: usize) -> Result<Vec<[f64; 2]>> {
    let (read_path, write_path, state) =
        (format!("{tab}api/store/state"), format!("{tab}api/count"), state());
    let (mut page, mut count) = (Connection::open(server.port, "").await?, 0);
    page.call("PUT", &read_path, &state).await?;
    let mut p99s = Vec::new();
    for _ in 0..rounds {
        // The two take turns: a read would otherwise wait for the commit of the write before it.
        let read = paced(time / 2, async || {
            ensure!(page.call("GET", &read_path, "").await? == state.as_bytes(), "the state differs");
            Ok(())
        });
        let read = read.await?;
        let write = paced(time / 2, async || {
            count += 1;
            ensure!(page.json::<u64>("POST", &write_path, "").await? == count, "a write was lost");
            Ok(())
        });
        p99s.push([read, write.await?]);
    }
    Ok(p99s)
}

/// Requests are due at a fixed pace, and one that an earlier one holds up counts from when it was due.
async fn paced(time: Duration, mut request: impl AsyncFnMut() -> Result<()>) -> Result<f64> {
    let (start, mut latencies) = (Instant::now(), Vec::new());
    for due in (0..).map(|index| start + PACE * index).take_while(|&due| due < start + time) {
        let mut from = due;
        if Instant::now() < due {
            sleep_until(due.into()).await;
            from = Instant::now();
        }
        request().await?;
        latencies.push(from.elapsed().as_secs_f64());
    }
    Ok(percentile(&mut latencies, 0.99))
}
