//! wakehost as a library in this process, and the rows that echo through it.

use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Result, ensure};
use bytes::Bytes;
use bytesize::ByteSize;
use http::{Method, Request, Uri};
use tokio::runtime::Runtime;
use wakehost::{App, Host, Limits, Session, Tab};

use crate::bare::{BARE, Bare};
use crate::bench::Bench;
use crate::extism::Extism;
use crate::figure::{Figure, Unit, mean, side};
use crate::floor::Echo;

/// Opens a host whose only raised limits are the slots and the wake rate.
pub async fn open(state: &Path, cache: &Path) -> Result<Host> {
    let mut limits = Limits::default();
    (limits.slots, limits.wake_interval) = (2000, Duration::from_micros(1));
    Ok(Host::builder(state).cache_dir(cache).limits(limits).open().await?)
}

/// A host with one app, which is open in one chat.
pub struct Embedded {
    pub host: Host,
    pub app: App,
    pub chat: Session,
    pub tab: Tab,
}

impl Embedded {
    pub async fn new(bench: &Bench, app: &Path) -> Result<Self> {
        let host = open(&bench.folder()?, &bench.cache()).await?;
        let (app, chat) = (host.install(app).await?, host.session("chat", "ann").await?);
        Ok(Self { tab: chat.open(&app).await?, host, app, chat })
    }
}

/// The response's body. Any status but 2xx is an error.
pub async fn route(tab: &Tab, method: &str, path: &str, body: impl Into<Bytes>) -> Result<Bytes> {
    let response = tab.route(Request::builder().method(method).uri(path).body(body.into())?).await?;
    ensure!(response.status().is_success(), "{method} {path}: {} {:?}", response.status(), response.body());
    Ok(response.into_body())
}

/// Checks that a route answers with `expected`.
pub async fn expect(
    tab: &Tab,
    method: &str,
    path: &str,
    body: impl Into<Bytes>,
    expected: &[u8],
) -> Result<()> {
    let reply = route(tab, method, path, body).await?;
    ensure!(reply == expected, "{method} {path} gave {:?}", reply.slice(..reply.len().min(100)));
    Ok(())
}

/// Like the other sides, this has its arguments at hand, and parses none from text.
pub async fn echo_once(tab: &Tab, body: &Bytes) -> Result<()> {
    static ECHO: LazyLock<Uri> = LazyLock::new(|| Uri::from_static("/echo"));
    let mut request = Request::new(body.clone());
    (*request.method_mut(), *request.uri_mut()) = (Method::POST, ECHO.clone());
    let response = tab.route(request).await?;
    ensure!(response.status().is_success() && response.body() == body, "the echo differs");
    Ok(())
}

pub fn payload(size: usize) -> Bytes {
    (0..size).map(|at| (at % 251) as u8).collect()
}

pub fn echo(bench: &Bench, size: usize, target: f64) -> Result<Vec<Figure>> {
    let (runtime, body, time) = (Runtime::new()?, payload(size), bench.time(250));
    let ours = runtime.block_on(Embedded::new(bench, &bench.guest("echo")?))?;
    let extism = Extism::compile(bench, true)?;
    let (mut plugin, mut floor) = (extism.start()?, Echo::compile()?.start(&body)?);
    let mut bare = Bare::compile(bench)?.start(&body)?;
    let sides = vec![
        side("wakehost", || runtime.block_on(mean(time, async || echo_once(&ours.tab, &body).await))),
        side("Extism", || runtime.block_on(mean(time, async || plugin.echo(&body)))),
        side(BARE, || runtime.block_on(mean(time, async || bare()))),
        side("floor", || runtime.block_on(mean(time, async || floor()))),
    ];
    let work = format!("Library: a route that echoes {:.0}", ByteSize(size as u64));
    Ok(vec![Figure::measure(bench, &work, Unit::Seconds, sides)?.target("wakehost", target, "Extism")])
}
