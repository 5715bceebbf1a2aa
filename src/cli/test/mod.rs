//! `wakehost test`: builds an app, and runs its scenarios against a real host.

mod actions;
mod checks;
mod connectors;
mod origin;
mod runs;
mod scenario;
mod screenshot;
mod stage;
mod values;

use std::fs;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use self::stage::Stage;
use super::build::{WORK, build, progress};
use super::check::{Cache, plain};
use crate::contract::error::grouped;
use crate::package::TomlFile;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The app's folder
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Run only the scenarios whose file names contain one of these
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// The folder of scenarios [default: DIR/scenarios]
    #[arg(long, value_name = "FOLDER")]
    scenarios: Option<PathBuf>,
    /// The folder for screenshots [default: DIR/.wakehost/screenshots]
    #[arg(long, value_name = "FOLDER")]
    screenshots: Option<PathBuf>,
    /// The browser that takes them [default: Chromium, Chrome or Edge, where it is installed]
    #[arg(long, value_name = "PROGRAM", env = "WAKEHOST_BROWSER")]
    browser: Option<PathBuf>,
    #[command(flatten)]
    cache: Cache,
}

pub(crate) async fn run(args: Args) -> Result<()> {
    build(&args.dir).await?;
    let files = args.files()?;
    let mut failed = 0;
    for file in &files {
        let started = Instant::now();
        let name = file.file_name().unwrap_or_default().display();
        let progress = std::io::stderr().is_terminal().then(|| progress(&format!("Running {name}")));
        let verdict = run_file(&args, file).await?;
        drop(progress);
        match verdict {
            Ok(pictures) => {
                println!("ok      {name} ({:.1} s)", started.elapsed().as_secs_f32());
                pictures.iter().for_each(|picture| println!("        saved {}", picture.display()));
            }
            Err(report) => {
                failed += 1;
                println!("FAILED  {name}\n\n{}\n", plain(&report));
            }
        }
    }
    println!("{} passed, {} failed", grouped(files.len() - failed), grouped(failed));
    ensure!(failed == 0, "a scenario failed");
    Ok(())
}

/// Gives the screenshots that the scenario saved, or why it failed. An error is one that every scenario would meet.
async fn run_file(args: &Args, path: &Path) -> Result<Result<Vec<PathBuf>, String>> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    match TomlFile::new(path, &bytes).and_then(scenario::Scenario::parse) {
        Ok(scenario) => Stage::play(args, &scenario).await,
        Err(report) => Ok(Err(report)),
    }
}

impl Args {
    fn files(&self) -> Result<Vec<PathBuf>> {
        let folder = self.scenarios.clone().unwrap_or_else(|| self.dir.join("scenarios"));
        let mut files = Vec::new();
        for entry in fs::read_dir(&folder).with_context(|| format!("cannot read {}", folder.display()))? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            let is_named = self.names.is_empty() || self.names.iter().any(|part| name.contains(part));
            if is_named && name.ends_with(".toml") && !name.starts_with('.') {
                files.push(entry.path());
            }
        }
        let wanted = match self.names.join(" or ") {
            names if names.is_empty() => "*.toml".into(),
            names => format!("named {names}"),
        };
        ensure!(!files.is_empty(), "{} holds no scenario ({wanted})", folder.display());
        files.sort();
        Ok(files)
    }

    fn screenshot(&self, name: &str) -> PathBuf {
        self.screenshots.clone().unwrap_or_else(|| self.dir.join(WORK).join("screenshots")).join(name)
    }
}
