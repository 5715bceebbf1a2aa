//! What an author waits for at the command line, with the app that `wakehost new` makes.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::bench::Bench;
use crate::client::{self, Connection};
use crate::figure::{Figure, Unit, side};
use crate::process::{Core, output};
use crate::server::{Server, path_of};
use crate::wide::Language;

/// Makes the app in the folder `app`, and leaves it built.
pub fn figures(bench: &Bench, language: Language, app: &Path) -> Result<Vec<Figure>> {
    let name = language.name;
    let start = Instant::now();
    output(bench.wakehost().arg("new").arg(app).args(["--lang", language.option]))?;
    let workbench = Workbench::open(bench, app)?;
    let first_page = [start.elapsed().as_secs_f64()];
    let mut figures =
        vec![Figure::of(&format!("{name}: `new` and `dev`, to the page"), Unit::Seconds, first_page)];

    let mut timed = |work: &str, round: &mut dyn FnMut() -> Result<f64>| {
        let sides = vec![side("wakehost", round)];
        Figure::measure(bench, &format!("{name}: {work}"), Unit::Seconds, sides).map(|it| figures.push(it))
    };
    let mut backend = Source::new(app.join(language.source), "The count is ")?;
    timed("a save of the backend, to the reloaded page", &mut || {
        workbench.reload(bench, &mut backend, async |_| workbench.tool_text().await)
    })?;
    let mut view = Source::new(app.join("view/index.html"), "<title>")?;
    timed("a save of the view, to the reloaded page", &mut || {
        workbench.reload(bench, &mut view, async |page| Ok(page))
    })?;
    drop(workbench);
    fs::write(&backend.path, &backend.original)?;

    for command in ["check", "test", "pack"] {
        timed(&format!("`{command}`, with nothing to build"), &mut || {
            let start = Instant::now();
            output(bench.wakehost().arg(command).current_dir(app))?;
            Ok(start.elapsed().as_secs_f64())
        })?;
    }
    Ok(figures)
}

/// A file to edit: each save puts a new mark behind `anchor`.
struct Source {
    path: PathBuf,
    original: String,
    anchor: &'static str,
    saves: u32,
}

impl Source {
    fn new(path: PathBuf, anchor: &'static str) -> Result<Self> {
        Ok(Self { original: fs::read_to_string(&path)?, path, anchor, saves: 0 })
    }

    /// Gives the mark.
    fn save(&mut self) -> Result<String> {
        self.saves += 1;
        let mark = format!("{}edit {} ", self.anchor, self.saves);
        fs::write(&self.path, self.original.replace(self.anchor, &mark))?;
        Ok(mark)
    }
}

/// A running `wakehost dev`, with the app open in its first chat.
struct Workbench {
    server: Server,
    chat: String,
    tab: String,
}

impl Workbench {
    fn open(bench: &Bench, app: &Path) -> Result<Self> {
        let server = Server::workbench(bench, bench.wakehost().arg("dev").arg(app).stderr(Stdio::null()))?;
        client::run(bench, Core::Any, async || {
            let mut control = server.connect().await?;
            let chats: Value = control.json("GET", "/v1/sessions", "").await?;
            let chat = format!("/v1/sessions/{}", chats[0]["id"].as_str().context("there is no chat")?);
            let tab = path_of(&mut control, &format!("{chat}/tabs/hello")).await?;
            let workbench = Self { server, chat, tab };
            workbench.page().await.map(|_| workbench)
        })
    }

    /// Fetches what a browser needs to show the count, and gives the page's HTML.
    async fn page(&self) -> Result<String> {
        let mut page = Connection::open(self.server.port, "").await?;
        for path in ["style.css", "wakehost.js", "page.js", "api/count"] {
            page.call("GET", &format!("{}{path}", self.tab), "").await?;
        }
        Ok(String::from_utf8(page.call("GET", &self.tab, "").await?.into())?)
    }

    async fn tool_text(&self) -> Result<String> {
        let (path, call) =
            (format!("{}/calls", self.chat), r#"{"name":"hello__add","arguments":{"amount":0}}"#);
        Ok(String::from_utf8(self.server.connect().await?.call("POST", &path, call).await?.into())?)
    }

    /// The seconds from a save until the page has loaded again. `shown` gives a text that must hold the edit.
    fn reload(
        &self,
        bench: &Bench,
        source: &mut Source,
        shown: impl AsyncFnOnce(String) -> Result<String> + Send,
    ) -> Result<f64> {
        client::run(bench, Core::Any, async || {
            let mut events = Connection::open(self.server.port, "").await?;
            events.subscribe(&format!("{}events", self.tab)).await?;
            let (start, mark) = (Instant::now(), source.save()?);
            while events.field("event").await? != b"wakehost.reload" {}
            let (page, elapsed) = (self.page().await?, start.elapsed().as_secs_f64());
            ensure!(
                shown(page).await?.contains(&mark),
                "the app lacks the edit of {}",
                source.path.display()
            );
            Ok(elapsed)
        })
    }
}
