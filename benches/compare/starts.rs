//! From nothing to the first reply.

use std::time::Instant;

use anyhow::Result;
use tokio::runtime::Runtime;

use crate::bare::{BARE, Bare};
use crate::bench::Bench;
use crate::client;
use crate::extism::Extism;
use crate::figure::{Figure, Side, Unit, median, side};
use crate::floor::Echo;
use crate::library::{Embedded, expect, payload};
use crate::process::Core;
use crate::server::{Kind, Server, first_reply};

const LESS_COMMIT: &str = "wakehost less one commit";

/// Every side has its code compiled already, but for Node, which cannot.
pub fn service(bench: &Bench) -> Result<Vec<Figure>> {
    let (runtime, body, time) = (Runtime::new()?, payload(64), bench.time(200));
    let Embedded { host, app, chat, .. } = &runtime.block_on(Embedded::new(bench, &bench.guest("echo")?))?;
    let other = runtime.block_on(host.session("other", "ann"))?;
    let (bare, floor, body) = (Bare::compile(bench)?, Echo::compile()?, &body);
    let extism = |name, with_wasi| {
        let extism = Extism::compile(bench, with_wasi)?;
        anyhow::Ok(side(name, move || {
            median(time, || seconds(|| extism.start().and_then(|mut it| it.echo(body).map(|()| it))))
        }))
    };
    // The seconds of a start, and of opening another tab after it, which is one commit and nothing else.
    let ours = || {
        let (app, chat, other, body) = (app.clone(), chat.clone(), other.clone(), body.clone());
        // In a task, as a host application's handler would be.
        runtime.block_on(runtime.spawn(async move {
            chat.close(&app, true).await?;
            let start = Instant::now();
            expect(&chat.open(&app).await?, "POST", "/echo", body.clone(), &body).await?;
            let started = Instant::now();
            other.open(&app).await?;
            anyhow::Ok([started - start, started.elapsed()].map(|time| time.as_secs_f64()))
        }))?
    };
    let sides = vec![
        side("wakehost", || median(time, || ours().map(|[start, _]| start))),
        side(LESS_COMMIT, || median(time, || ours().map(|[start, commit]| start - commit))),
        extism("Extism", true)?,
        extism("Extism without WASI", false)?,
        restart(bench, Kind::Node)?,
        side(BARE, || median(time, || seconds(|| bare.start(body).and_then(|mut it| it().map(|()| it))))),
        side("floor", || median(time, || seconds(|| floor.start(body).and_then(|mut it| it().map(|()| it))))),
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
