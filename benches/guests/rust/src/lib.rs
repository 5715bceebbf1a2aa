//! The work of most benchmarks, as an author would write it.

use std::fs::{self, File};
use std::hint::black_box;
use std::io::Write;

use wakehost_guest::prelude::*;

app!(
    App::new()
        .post("/echo", |_, request| Ok(request.body))
        // The peers and the floor, too, serve the state at a fixed path.
        .get("/store/state", |ctx, _| Ok(ctx.host.store.get_bytes("state")?.unwrap_or_default()))
        .get("/store/{key}", |ctx, request| {
            Ok(ctx.host.store.get_bytes(request.param("key"))?.unwrap_or_default())
        })
        .put("/store/{key}", |ctx, request| ctx.host.store.set_bytes(request.param("key"), &request.body))
        .post("/count", |ctx, _| raise(ctx, "count").map(Json))
        .post("/move", person_moves)
        .tool("answer", "Answers a move.", agent_answers)
        .tool("add", "Adds two numbers.", |_, Add { a, b }| Ok((a + b).to_string()))
        .post("/keys", fill_store)
        .post("/scan", scan)
        .post("/files", fill_data_dir)
        .get("/files/{name}", |_, request| Ok(fs::read(path(request.param("name")))?))
        .put("/files/{name}", |_, request| Ok(fs::write(path(request.param("name")), &request.body)?))
        .post("/publish", |ctx, request| ctx.host.events.to_everyone("news", &request.json::<u64>()?))
        .post("/hog", hog)
        .post("/flood", flood)
);

#[derive(Deserialize, JsonSchema)]
struct Add {
    a: i64,
    b: i64,
}

#[derive(Deserialize, JsonSchema)]
struct Answer {
    ply: u64,
}

fn raise(ctx: &Ctx, key: &str) -> Result<u64> {
    let count = ctx.host.store.get(key)?.unwrap_or(0) + 1;
    ctx.host.store.set(key, &count)?;
    Ok(count)
}

fn person_moves(ctx: &Ctx, _: Request) -> Result<Json<u64>> {
    let ply = raise(ctx, ctx.session()?)?;
    let outcome = ctx.host.wake(Wake::new(ctx, format!("Answer ply {ply}.")).tool("answer"));
    if outcome.delivery().is_none() {
        refuse!("The wake was {}.", outcome.status());
    }
    Ok(Json(ply))
}

fn agent_answers(ctx: &Ctx, Answer { ply }: Answer) -> Result<Reply> {
    if raise(ctx, ctx.session()?)? != ply + 1 {
        refuse!("That is not the latest ply.");
    }
    ctx.host.events.to_session(ctx.session()?, "ply", &(ply + 1))?;
    Ok(Reply::text("Played.").terminate())
}

fn fill_store(ctx: &Ctx, request: Request) -> Result {
    let (from, to): (u32, u32) = request.json()?;
    (from..to).try_for_each(|key| ctx.host.store.set_bytes(&format!("key-{key:08}"), &[b'x'; 200]))
}

/// Counts the keys under the prefix in the body.
fn scan(ctx: &Ctx, request: Request) -> Result<Json<usize>> {
    ctx.host
        .store
        .scan_bytes(request.text()?, None)
        .map(|entry| entry.map(|_| 1))
        .sum::<Result<_>>()
        .map(Json)
}

fn fill_data_dir(_: &Ctx, request: Request) -> Result {
    let (from, to): (u32, u32) = request.json()?;
    Ok((from..to).try_for_each(|file| fs::write(path(&format!("file-{file}")), "x"))?)
}

fn path(name: &str) -> String {
    format!("{DATA_DIR}/{name}")
}

/// Takes all that it can get, ignores every refusal, and never returns.
fn hog(ctx: &Ctx, _: Request) -> Result {
    let block = vec![b'x'; 64 << 10];
    let mut file = File::create(path("hog"))?;
    let mut held = Vec::with_capacity(1024);
    // Given back once memory runs out, so that the rest of the loop goes on.
    let mut spare = Some(black_box(vec![1u8; 1 << 20]));
    for round in 0u64.. {
        let mut more = Vec::<u8>::new();
        if spare.is_some() && more.try_reserve_exact(4 << 20).is_ok() {
            more.resize(4 << 20, 1);
            held.push(black_box(more));
        } else {
            spare = None;
        }
        let sum = (0..200_000u64).fold(round, |sum, step| black_box(sum ^ step));
        (0..20).for_each(|line| println!("round {round}, line {line}: {sum:0>200}"));
        if file.write_all(&block).is_err() {
            file = File::create(path("hog"))?;
        }
        _ = ctx.host.store.set_bytes(&format!("hog-{}", round % 128), &block);
    }
    Ok(())
}

/// Commits nearly as much as one call may.
fn flood(ctx: &Ctx, _: Request) -> Result {
    let round = raise(ctx, "floods")?;
    ctx.host.store.set_bytes("flood", &vec![round as u8; 15 << 20])
}
