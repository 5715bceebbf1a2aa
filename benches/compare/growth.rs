//! What an operation costs in a host that has ten times as much of something.

use std::cell::Cell;

use anyhow::{Context, Result, ensure};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::json;
use tokio::runtime::Runtime;
use wakehost::{Events, Message};

use crate::bench::Bench;
use crate::figure::{Figure, Unit, mean, side};
use crate::library::{Embedded, expect, route};

/// Two hosts, the second with ten times as many `things`.
struct Pair<'a> {
    bench: &'a Bench,
    things: &'a str,
    hosts: Vec<(usize, Embedded)>,
    runtime: Runtime,
}

impl<'a> Pair<'a> {
    fn new(
        bench: &'a Bench,
        few: usize,
        things: &'a str,
        fill: impl AsyncFn(&Embedded, usize) -> Result<()>,
    ) -> Result<Self> {
        let (runtime, few, mut hosts) = (Runtime::new()?, bench.size(few), Vec::new());
        for count in [few, few * 10] {
            let ours = runtime.block_on(Embedded::new(bench, &bench.guest("rust")?))?;
            runtime.block_on(fill(&ours, count))?;
            hosts.push((count, ours));
        }
        Ok(Self { bench, things, hosts, runtime })
    }

    /// An operation whose job is the same in both, so that it may cost twice as much at the most.
    fn same(&self, work: &str, operation: impl AsyncFn(&Embedded, usize) -> Result<()>) -> Result<Figure> {
        self.measure(work, false, operation)
    }

    fn measure(
        &self,
        work: &str,
        for_each: bool,
        operation: impl AsyncFn(&Embedded, usize) -> Result<()>,
    ) -> Result<Figure> {
        let names: Vec<_> = self.hosts.iter().map(|(count, _)| format!("{count} {}", self.things)).collect();
        let operation = &operation;
        let sides = self.hosts.iter().zip(&names).map(|((count, ours), name)| {
            side(name, move || {
                let seconds = mean(self.bench.time(150), async || operation(ours, *count).await);
                Ok(self.runtime.block_on(seconds)? / if for_each { *count as f64 } else { 1.0 })
            })
        });
        Ok(Figure::measure(self.bench, work, Unit::Seconds, sides.collect())?
            .target(&names[1], 0.5, &names[0]))
    }
}

/// Many at a time, so that they share commits.
async fn each(count: usize, work: impl AsyncFn(usize) -> Result<()>) -> Result<()> {
    stream::iter(0..count).map(|index| work(index)).buffer_unordered(256).try_collect().await
}

/// A move, and the turn that answers it.
async fn exchange(ours: &Embedded, _: usize) -> Result<()> {
    let ply: u64 = serde_json::from_slice(&route(&ours.tab, "POST", "/move", "").await?)?;
    let turn = ours.chat.next_turn().await.context("no turn")?;
    let text = turn.call("bench__answer", &json!({ "ply": ply })).await?.text;
    ensure!(text == "Played.", "the tool says {text:?}");
    Ok(turn.finish().await?)
}

/// Chats of the one user, each with the app open.
async fn open_chats(
    ours: &Embedded,
    count: usize,
    then: impl AsyncFn(wakehost::Tab) -> Result<()>,
) -> Result<()> {
    let open =
        async |id| then(ours.host.session(&format!("chat-{id}"), "ann").await?.open(&ours.app).await?).await;
    each(count, open).await
}

pub fn sessions(bench: &Bench) -> Result<Vec<Figure>> {
    let fill = async |ours: &Embedded, count| open_chats(ours, count, async |_| Ok(())).await;
    let (pair, next) = (Pair::new(bench, 10_000, "sessions", fill)?, Cell::new(0));
    let lifetime = async |ours: &Embedded, _| {
        let chat = ours.host.session(&format!("new-{}", next.replace(next.get() + 1)), "ann").await?;
        chat.open(&ours.app).await?;
        Ok(chat.delete().await?)
    };
    Ok(vec![
        pair.same("The main job", exchange)?,
        pair.same("Register a session, open a tab, delete it", lifetime)?,
    ])
}

pub fn keys(bench: &Bench) -> Result<Vec<Figure>> {
    // Even the fewer are well beyond the read cache, whose hits would else be what is compared.
    let pair = Pair::new(bench, 50_000, "keys", async |ours, count| {
        for from in (0..count).step_by(1000) {
            route(&ours.tab, "POST", "/keys", format!("[{from}, {}]", from + 1000)).await?;
        }
        Ok(())
    })?;
    let read = async |ours: &Embedded, count| {
        let path = format!("/store/key-{:08}", rand::random_range(0..count));
        expect(&ours.tab, "GET", &path, "", &[b'x'; 200]).await
    };
    let write = async |ours: &Embedded, count| {
        let path = format!("/store/key-{:08}", rand::random_range(0..count));
        expect(&ours.tab, "PUT", &path, rand::random::<[u8; 200]>().to_vec(), b"").await
    };
    let scan = async |ours: &Embedded, count: usize| {
        let prefix = format!("key-{:06}", rand::random_range(0..count / 100));
        expect(&ours.tab, "POST", "/scan", prefix, b"100").await
    };
    Ok(vec![
        pair.same("Read a random key", read)?,
        pair.same("Scan 100 keys", scan)?,
        pair.same("Write a random key", write)?,
    ])
}

pub fn wakes(bench: &Bench) -> Result<Vec<Figure>> {
    let pair = Pair::new(bench, 2000, "waiting wakes", async |ours, count| {
        open_chats(ours, count, async |tab| expect(&tab, "POST", "/move", "", b"1").await).await
    })?;
    // The chat wakes again, so that as many keep waiting.
    let any = async |ours: &Embedded, _| {
        let turn = ours.host.next_turn().await.context("no turn")?;
        let tab = turn.session().tabs().pop().context("no tab")?;
        turn.finish().await?;
        route(&tab, "POST", "/move", "").await.map(drop)
    };
    Ok(vec![pair.same("The main job", exchange)?, pair.same("Take any chat's turn, and wake it again", any)?])
}

pub fn subscribers(bench: &Bench) -> Result<Vec<Figure>> {
    let pages = tokio::sync::Mutex::new(Vec::<Events>::new());
    let pair = Pair::new(bench, 100, "subscribers", async |ours, count| {
        let subscribe = async |tab: wakehost::Tab| {
            pages.lock().await.push(tab.events(None)?);
            Ok(())
        };
        open_chats(ours, count, subscribe).await
    })?;
    let few = pair.hosts[0].0;
    let fan_out = async |ours: &Embedded, count: usize| {
        let news = rand::random::<u32>().to_string();
        route(&ours.tab, "POST", "/publish", news.clone()).await?;
        let first = if count == few { 0 } else { few };
        for page in &mut pages.lock().await[first..first + count] {
            ensure!(page.next().await.is_some_and(|event| event.data == news), "a page has missed an event");
        }
        Ok(())
    };
    Ok(vec![
        pair.measure("An event to everyone, for each page", true, fan_out)?,
        pair.same("The main job, whose event is for one chat", exchange)?,
    ])
}

pub fn files(bench: &Bench) -> Result<Vec<Figure>> {
    let pair = Pair::new(bench, 1500, "files", async |ours, count| {
        for from in (0..count).step_by(500) {
            route(&ours.tab, "POST", "/files", format!("[{from}, {}]", count.min(from + 500))).await?;
        }
        Ok(())
    })?;
    let rewrite = async |ours: &Embedded, count| {
        let path = format!("/files/file-{}", rand::random_range(0..count));
        route(&ours.tab, "PUT", &path, "y").await?;
        expect(&ours.tab, "GET", &path, "", b"y").await
    };
    let restart = async |ours: &Embedded, _| {
        ours.chat.close(&ours.app, true).await?;
        expect(&ours.chat.open(&ours.app).await?, "POST", "/echo", "x", b"x").await
    };
    Ok(vec![pair.same("Write and read a file", rewrite)?, pair.same("Stop and start the service", restart)?])
}

pub fn apps(bench: &Bench) -> Result<Vec<Figure>> {
    let pair = Pair::new(bench, 100, "running apps", async |ours, count| {
        let chat = ours.host.session("other", "ann").await?;
        for id in 0..count {
            chat.open(&ours.host.install(bench.copy("rust", &format!("app-{id}"))?).await?).await?;
        }
        Ok(())
    })?;
    let turn =
        async |ours: &Embedded, _| Ok(ours.chat.begin_turn(Message::default()).await?.finish().await?);
    Ok(vec![pair.same("The main job", exchange)?, pair.same("A person's turn, with one tab open", turn)?])
}
