//! From nothing to the first reply.

use std::time::Instant;

use anyhow::Result;
use tokio::runtime::Runtime;
use wakehost::SessionOptions;

use crate::bare::{BARE, Bare};
use crate::bench::Bench;
use crate::client;
use crate::extism::Extism;
use crate::figure::{Figure, Side, Unit, median, side};
use crate::floor::Echo;
use crate::library::{Embedded, echo_once, payload};
use crate::process::Core;
use crate::server::{Kind, Server, first_reply};

const LESS_COMMIT: &str = "wakehost less one commit";

/// Every side has its code compiled already, but for Node, which cannot.
pub fn service(bench: &Bench) -> Result<Vec<Figure>> {
    let (runtime, body, time) = (Runtime::new()?, payload(64), bench.time(200));
    let Embedded { host, app, chat, .. } = &runtime.block_on(Embedded::new(bench, &bench.guest("echo")?))?;
    let other = runtime.block_on(host.session("other", "ann"))?;
    let (bare, floor, body) = (Bare::compile(bench)?, Echo::compile()?, &body);
    // Each of our starts follows a stop, which waits for a commit. That leaves the processor's caches cold, so the
    // other sides wait for one too.
    let wait = || {
        let title = Some(rand::random::<u64>().to_string());
        let renamed = SessionOptions { user_id: "ann".into(), title, ..SessionOptions::default() };
        anyhow::Ok(runtime.block_on(host.session_with("other", renamed)).map(drop)?)
    };
    let extism = |name, with_wasi, waits: bool| {
        let extism = Extism::compile(bench, with_wasi)?;
        let start = move || {
            waits.then(wait).transpose()?;
            seconds(|| extism.start().and_then(|mut it| it.echo(body).map(|()| it)))
        };
        anyhow::Ok(side(name, move || median(time, &start)))
    };
    // The seconds of a start, and of opening another tab after it, which is one commit and nothing else.
    let ours = || {
        let (app, chat, other, body) = (app.clone(), chat.clone(), other.clone(), body.clone());
        // In a task, as a host application's handler would be.
        runtime.block_on(runtime.spawn(async move {
            chat.close(&app, true).await?;
            let start = Instant::now();
            echo_once(&chat.open(&app).await?, &body).await?;
            let started = Instant::now();
            other.open(&app).await?;
            anyhow::Ok([started - start, started.elapsed()].map(|time| time.as_secs_f64()))
        }))?
    };
    let sides = vec![
        side("wakehost", || median(time, || ours().map(|[start, _]| start))),
        side(LESS_COMMIT, || median(time, || ours().map(|[start, commit]| start - commit))),
        extism("Extism", true, true)?,
        extism("Extism without WASI", false, true)?,
        extism("Extism with no wait between starts", true, false)?,
        restart(bench, Kind::Node)?,
        side(BARE, || median(time, || wait().and_then(|()| first_call(|| bare.start(body))))),
        side("floor", || median(time, || wait().and_then(|()| first_call(|| floor.start(body))))),
    ];
    let work = "Starting an installed app's service, to its first reply";
    let figure = Figure::measure(bench, work, Unit::Seconds, sides)?;
    Ok(vec![figure.target(LESS_COMMIT, 2.0, "Extism").target("wakehost", 100.0, "Node")])
}

pub fn host(bench: &Bench) -> Result<Vec<Figure>> {
    let sides = [Kind::Wakehost, Kind::Workerd, Kind::Node].map(|kind| restart(bench, kind));
    let work = "Starting the whole host and one app, to the first reply";
    let figure = Figure::measure(bench, work, Unit::Seconds, sides.into_iter().collect::<Result<_>>()?)?;
    Ok(vec![figure.target("wakehost", 2.0, "workerd")])
}

/// Times `work`, without the drop of what it made.
fn seconds<T>(work: impl FnOnce() -> Result<T>) -> Result<f64> {
    let start = Instant::now();
    let _made = work()?;
    Ok(start.elapsed().as_secs_f64())
}

fn first_call<F: FnMut() -> Result<()>>(start: impl FnOnce() -> Result<F>) -> Result<f64> {
    seconds(|| start().and_then(|mut call| call().map(|()| call)))
}

/// Starts a server on the state that it left, and reads from it. A start may use every core.
fn restart(bench: &Bench, kind: Kind) -> Result<Side<'_>> {
    let folder = bench.folder()?;
    let (_, tab) = Server::running(bench, kind, &folder)?;
    let mut command = kind.http(bench, &folder)?;
    Ok(side(kind.name(), move || {
        median(bench.time(400), || {
            client::run(bench, Core::Any, async || {
                let start = Instant::now();
                let server = Server::spawn(bench, kind, Core::Any, &mut command)?;
                first_reply(server.port, &tab).await?;
                Ok(start.elapsed().as_secs_f64())
            })
        })
    }))
}
