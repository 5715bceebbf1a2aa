//! The host on which one scenario is played, with its sessions, tabs and turns.

use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use bytesize::ByteSize;
use futures_util::FutureExt;
use tempfile::TempDir;

use super::Args;
use super::checks::Failure;
use super::connectors::CannedConnectors;
use super::origin::CannedOrigin;
use super::runs::Runs;
use super::scenario::{Placed, Scenario, Step};
use super::screenshot::Shot;
use super::values::Values;
use crate::cli::build::write_if_changed;
use crate::cli::check::log_tail;
use crate::contract::error::grouped;
use crate::package::{MANIFEST, Package, is_portable};
use crate::{App, Event, Events, Host, Limits, Session, Tab, Turn};

pub(super) struct Stage<'a> {
    pub host: Host,
    pub app: App,
    pub origin: CannedOrigin,
    pub connectors: CannedConnectors,
    pub runs: Runs,
    /// Sessions and views, by the scenario's names for them.
    pub seats: BTreeMap<String, Seat>,
    /// The name of the one that was opened last.
    pub current: Option<String>,
    args: &'a Args,
    values: Values,
    pictures: Vec<PathBuf>,
    // Last, so that the host has let go of its files when they are removed.
    _scratch: TempDir,
}

/// A session with the app's tab, or a view that belongs to none.
pub(super) struct Seat {
    pub user: String,
    /// None for a view, and once the session is deleted.
    pub session: Option<Session>,
    pub turn: Option<Turn>,
    pub tab: Tab,
    /// Events that no step has taken, by name.
    pub heard: BTreeMap<String, VecDeque<Arc<Event>>>,
    events: Events,
}

impl Seat {
    pub fn new(user: String, session: Option<Session>, tab: Tab) -> crate::Result<Self> {
        Ok(Self { events: tab.events(None)?, user, session, turn: None, tab, heard: BTreeMap::new() })
    }

    /// Reads the events that have come, as a page would: the host drops one that does not.
    pub fn listen(&mut self) {
        while let Some(Some(event)) = self.events.next().now_or_never() {
            self.heard.entry(event.name.clone()).or_default().push_back(event);
        }
    }

    pub fn session(&self) -> Result<&Session> {
        self.session.as_ref().context("this step needs a session, and its tab belongs to none")
    }

    pub async fn finish_turn(&mut self) -> crate::Result<()> {
        match self.turn.take() {
            Some(turn) => turn.finish().await,
            None => Ok(()),
        }
    }
}

impl<'a> Stage<'a> {
    /// Gives the screenshots that were saved, or the report of the first failure.
    pub async fn play(args: &'a Args, scenario: &Scenario<'_>) -> Result<Result<Vec<PathBuf>, String>> {
        let scratch = tempfile::tempdir().context("cannot make a folder for scratch data")?;
        let origin = CannedOrigin::start().await.context("cannot start the canned origin")?;
        let builder = args.cache.builder(&scratch.path().join("state"));
        let host = builder.limits(scenario.limits.clone()).open().await?;
        let source = asking_for(&origin, &args.dir, &scratch.path().join("app"), host.limits())?;
        let connectors = CannedConnectors::default();
        connectors.serve(&host);
        let mut stage = Self {
            runs: Runs::serve(&host),
            connectors,
            app: host.install(source).await?,
            values: Values::new(&origin.url),
            host,
            origin,
            args,
            seats: BTreeMap::new(),
            current: None,
            pictures: Vec::new(),
            _scratch: scratch,
        };
        let verdict = stage.steps(scenario).await.map_err(|report| report + &log_tail(&stage.app));
        stage.host.shutdown().await;
        Ok(verdict.map(|()| stage.pictures))
    }

    async fn steps(&mut self, scenario: &Scenario<'_>) -> Result<(), String> {
        let report = |placed, failure: Failure| scenario.at(placed, &failure.key, &failure.cause);
        self.start(&scenario.start.step).await.map_err(|failure| report(&scenario.start, failure))?;
        for placed in &scenario.steps {
            self.step(placed).await.map_err(|failure| report(placed, failure))?;
        }
        Ok(())
    }

    async fn start(&mut self, start: &Step) -> Result<(), Failure> {
        let Step { settings, grants, .. } = self.values.fill(start)?;
        self.app.set_settings(settings.unwrap_or_default()).await?;
        self.grant(grants.unwrap_or_default()).await
    }

    async fn step(&mut self, Placed { step: written, .. }: &Placed) -> Result<(), Failure> {
        let runs = written.repeat.map_or(1, |runs| runs.get() as usize);
        let mut warm_memory = 0;
        let mut step = Step::default();
        for run in 1..=runs {
            self.values.set("i", run);
            step = self.values.fill(written)?;
            self.once(&step).await.map_err(|failure| match runs {
                1 => failure,
                _ => Failure { cause: format!("in run {}, {}", grouped(run), failure.cause), ..failure },
            })?;
            if run == runs.div_ceil(5) {
                warm_memory = self.app.status().memory;
            }
        }
        if let Some(most) = written.memory_growth {
            let growth = ByteSize(self.app.status().memory.saturating_sub(warm_memory));
            if growth > most {
                let expected = format!("at most {most}");
                return Err(Failure::mismatch("memory-growth", "the app's memory grew", expected, growth));
            }
        }
        if let Some(name) = &step.screenshot {
            self.screenshot(name, &step)
                .await
                .map_err(|cause| Failure::at("screenshot", format!("{cause:#}")))?;
        }
        Ok(())
    }

    async fn once(&mut self, step: &Step) -> Result<(), Failure> {
        let found = self.act(step).await?;
        // Each step sees all that came of those before it, also what a notice's handler did.
        self.app.settle().await?;
        while self.runs.await_due(self.seats.values().map(|seat| &seat.tab)).await? {
            self.app.settle().await?;
        }
        self.seats.values_mut().for_each(Seat::listen);
        found.map_or(Ok(()), |found| found.check(step, &mut self.values))
    }

    async fn screenshot(&mut self, name: &str, step: &Step) -> Result<()> {
        anyhow::ensure!(
            is_portable(name) && name.ends_with(".png"),
            "{name:?} must be a name such as \"won.png\""
        );
        let tab = self.seat(step)?.tab.clone();
        let (host, app, browser) = (&self.host, &self.app, self.args.browser.as_deref());
        let file = self.args.screenshot(name);
        Shot { host, app, tab: &tab, theme: step.theme, browser }.save(&file).await?;
        self.pictures.push(file);
        Ok(())
    }

    /// The session or view that a step acts in.
    pub fn seat(&mut self, step: &Step) -> Result<&mut Seat> {
        let name = step.session.as_ref().or(self.current.as_ref()).cloned();
        self.named(&name.context("no tab is open: begin with a step such as `open = \"chat\"`")?)
    }

    pub fn named(&mut self, name: &str) -> Result<&mut Seat> {
        self.seats.get_mut(name).ok_or_else(|| anyhow!("no earlier step opened {name:?}"))
    }

    /// Sets the grants. The canned origin is among them, unless they list their own.
    pub async fn grant(&self, mut grants: serde_json::Map<String, serde_json::Value>) -> Result<(), Failure> {
        grants.entry("http").or_insert_with(|| vec![self.origin.url.as_str()].into());
        let grants = serde_json::from_value(grants.into()).map_err(|cause| Failure::at("grants", cause))?;
        Ok(self.app.set_grants(grants).await?)
    }

    pub async fn restart_service(&mut self) -> Result<()> {
        self.app.stop().await?;
        self.app.start().await?;
        self.return_to_seats().await
    }

    pub async fn restart_host(&mut self) -> Result<()> {
        self.host.shutdown().await;
        let builder = self.args.cache.builder(self.host.state_dir());
        self.host = builder.limits(self.host.limits().clone()).open().await?;
        self.connectors.serve(&self.host);
        self.runs = Runs::serve(&self.host);
        self.app = self.host.app(self.app.id())?;
        for seat in self.seats.values_mut() {
            seat.turn.take().map(Turn::detach);
            seat.session =
                seat.session.take().map(|session| self.host.find_session(session.id())).transpose()?;
        }
        self.return_to_seats().await
    }

    /// Does what people do after a restart: they go back to the pages that they had open.
    async fn return_to_seats(&mut self) -> Result<()> {
        for seat in self.seats.values_mut() {
            seat.listen();
            seat.tab = match &seat.session {
                Some(session) if session.tabs().is_empty() => continue,
                Some(session) => session.open(&self.app).await?,
                None => self.app.view(&seat.user).await?,
            };
            seat.events = seat.tab.events(None)?;
        }
        Ok(())
    }
}

/// The app in `dir`; or, if it asks for any origin, a copy of it that asks for the canned one too.
fn asking_for(origin: &CannedOrigin, dir: &Path, copy: &Path, limits: &Limits) -> Result<PathBuf> {
    if crate::package::Manifest::read(dir, limits)?.asks.http.is_empty() {
        return Ok(dir.to_owned());
    }
    for (path, bytes) in Package::read(dir, limits)?.files() {
        if path != MANIFEST {
            write_if_changed(&copy.join(path), bytes)?;
            continue;
        }
        let mut manifest: toml::Table = toml::from_slice(bytes)?;
        let asked = manifest.get_mut("asks").and_then(|asks| asks.get_mut("http")?.as_array_mut());
        asked.context("the manifest has changed")?.push(origin.url.as_str().into());
        write_if_changed(&copy.join(path), manifest.to_string().as_bytes())?;
    }
    Ok(copy.to_owned())
}
