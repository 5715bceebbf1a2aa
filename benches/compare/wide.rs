//! What else users wait for, with no peer: each language's template, and an app's data.

use std::time::Instant;

use anyhow::{Result, ensure};
use bytesize::ByteSize;
use serde_json::{Value, json};
use tokio::runtime::Runtime;
use wakehost::Message;

use crate::bench::Bench;
use crate::figure::{Figure, Unit, mean, side};
use crate::library::{Embedded, expect, open, payload, route};
use crate::process::output;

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

/// The app that `wakehost new` makes. What takes seconds is measured once.
pub fn language(bench: &Bench, lang: &str, name: &str) -> Result<Vec<Figure>> {
    let (runtime, app) = (Runtime::new()?, bench.folder()?.join("hello"));
    let once = |work: &str, start: Instant| {
        Figure::of(&format!("{name}: {work}"), Unit::Seconds, [start.elapsed().as_secs_f64()])
    };
    let start = Instant::now();
    output(bench.wakehost().arg("new").arg(&app).args(["--lang", lang]))?;
    output(bench.wakehost().arg("build").arg(&app))?;
    let mut figures = vec![once("`new` and the first `build`", start)];

    let start = Instant::now();
    let ours = runtime.block_on(Embedded::new(bench, &app))?;
    figures.push(once("the first install, which compiles", start));

    let install = async || {
        let host = open(&bench.folder()?, &bench.cache()).await?;
        let start = Instant::now();
        host.install(&app).await?;
        let elapsed = start.elapsed().as_secs_f64();
        host.shutdown().await;
        Ok(elapsed)
    };
    let sides = vec![side("wakehost", || runtime.block_on(install()))];
    figures.push(Figure::measure(
        bench,
        &format!("{name}: an install, compiled before"),
        Unit::Seconds,
        sides,
    )?);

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
