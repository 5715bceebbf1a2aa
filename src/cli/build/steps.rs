//! The steps that recipes are made of.

use std::fs;
use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use wasi_preview1_component_adapter_provider::{
    WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME, WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER,
};
use wit_component::{ComponentEncoder, StringEncoding};

use super::embedded::{files_under, mirror, wit_files};
use crate::package::Manifest;

/// One build of one app.
pub(crate) struct Build {
    /// The app's folder, absolute.
    pub dir: PathBuf,
    /// `dir/.wakehost`, which exists, and which git ignores. All that a recipe makes goes here.
    pub work: PathBuf,
    pub manifest: Manifest,
}

/// A toolchain, and the command that installs it on each system.
pub(crate) struct Install {
    /// Such as `Go 1.26 or later`.
    pub what: &'static str,
    pub linux: &'static str,
    pub macos: &'static str,
    pub windows: &'static str,
}

impl Install {
    /// The error for a toolchain that is absent or unfit, where `found` says which.
    pub fn missing(&self, found: &str) -> anyhow::Error {
        let command = match std::env::consts::OS {
            "macos" => self.macos,
            "windows" => self.windows,
            _ => self.linux,
        };
        anyhow!("this needs {}, and {found}. Install it with:\n    {command}", self.what)
    }

    /// The first of `programs` that is on the `PATH`.
    pub fn find(&self, programs: &[&str]) -> Result<PathBuf> {
        let found = programs.iter().find_map(|program| which::which(program).ok());
        found.ok_or_else(|| self.missing(&format!("`{}` is not on the PATH", programs[0])))
    }
}

/// Shows that a long step is under way, until the value is dropped: a spinner on a terminal, and else one line.
pub(crate) fn progress(doing: &str) -> ProgressBar {
    if !std::io::stderr().is_terminal() {
        eprintln!("{doing}");
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template("{spinner} {msg} ({elapsed})").expect("the template is valid");
    let spinner = ProgressBar::new_spinner().with_style(style).with_finish(ProgressFinish::AndClear);
    spinner.set_message(doing.to_owned());
    spinner.enable_steady_tick(Duration::from_millis(100));
    spinner
}

impl Build {
    /// Runs a tool, and shows `doing` (such as `Compiling with cargo`) meanwhile. See [`Self::ask`].
    pub fn run(&self, doing: &str, command: &mut Command) -> Result<String> {
        let _progress = progress(&format!("{}: {doing}", self.manifest.id));
        self.ask(command)
    }

    /// Runs a tool, in the app's folder unless the command names another, and returns its stdout.
    /// If it fails, the error holds all that it printed.
    pub fn ask(&self, command: &mut Command) -> Result<String> {
        if command.get_current_dir().is_none() {
            command.current_dir(&self.dir);
        }
        let program = PathBuf::from(command.get_program());
        let program = program.file_stem().unwrap_or_default().display();
        let output = command.env("NO_COLOR", "1").stdin(Stdio::null()).output();
        let output = output.with_context(|| format!("cannot run {program}"))?;
        let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        if !output.status.success() {
            bail!("{program} failed ({}):\n{}", output.status, format!("{stdout}{stderr}").trim_end());
        }
        Ok(stdout.into_owned())
    }

    /// Runs `set_up`, such as installing packages, unless it last succeeded with the same `key`, such as
    /// the list of those packages, and the file or folder that it makes, `made`, is still there.
    pub fn once(
        &self,
        made: &std::path::Path,
        key: &[u8],
        set_up: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let record = self.work.join(made.file_name().unwrap_or_default()).with_added_extension("done");
        // Virtual environments and the like hold their own path, and break when the app is moved.
        let key = blake3::Hasher::new().update(made.as_os_str().as_encoded_bytes()).update(key).finalize();
        if made.exists() && fs::read(&record).is_ok_and(|last| last == key.as_bytes()) {
            return Ok(());
        }
        fs::write(&record, "")?;
        set_up()?;
        Ok(fs::write(&record, key.as_bytes())?)
    }

    /// Makes `.wakehost/{to}` a copy of our `sdk/{from}`, and returns its path. Names lose `.in`. Only files that
    /// differ are written, and those that the SDK no longer has are removed.
    pub fn write_sdk(&self, from: &str, to: &str) -> Result<PathBuf> {
        let plain = |path: String| path.strip_suffix(".in").unwrap_or(&path).to_owned();
        mirror(self.work.join(to), files_under(from).map(|(path, bytes)| (plain(path), bytes)))
    }

    /// Writes our WIT, with the world `mini-app`, to `.wakehost/wit`, and returns that path.
    pub fn write_wit(&self) -> Result<PathBuf> {
        mirror(self.work.join("wit"), wit_files())
    }

    /// Writes the world `app`, which adds WASI's HTTP, files, randomness and clock to `mini-app`, to
    /// `.wakehost/wide`, and returns that path.
    pub fn write_wide(&self) -> Result<PathBuf> {
        let ours = wit_files().map(|(path, bytes)| (format!("deps/wakehost/{path}"), bytes));
        mirror(self.work.join("wide"), files_under("wide").chain(ours))
    }

    /// Makes a component of a WASI preview 1 reactor module, whose bindings are for `mini-app` or the wide world.
    /// The component imports only what the module uses.
    pub fn wrap(&self, mut module: Vec<u8>) -> Result<Vec<u8>> {
        let mut resolve = wit_parser::Resolve::default();
        let (package, _) = resolve.push_dir(self.write_wide()?)?;
        let world = resolve.select_world(&[package], Some("app"))?;
        wit_component::embed_component_metadata(&mut module, &resolve, world, StringEncoding::UTF8)?;
        let encode = || {
            ComponentEncoder::default()
                .validate(true)
                .module(&module)?
                .adapter(WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME, WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER)?
                .encode()
        };
        encode().context("cannot make a component of the compiled module")
    }
}
