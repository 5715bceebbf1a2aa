//! What every row needs: the run's settings, scratch folders, built guests and installed peers.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;
use tempfile::TempDir;

use crate::process::output;

pub struct Bench {
    pub quick: bool,
    pub pin: bool,
    /// What lasts from run to run.
    pub work: PathBuf,
    /// Below `work`, since the system's temporary folder may be in memory, where a sync is free.
    scratch: TempDir,
    built: Mutex<HashSet<&'static str>>,
}

/// A path of the repository.
pub fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

impl Bench {
    pub fn new(quick: bool, pin: bool) -> Result<Self> {
        let work = Path::new(env!("CARGO_TARGET_TMPDIR")).join("bench");
        fs::create_dir_all(&work)?;
        let pin = pin && cfg!(target_os = "linux") && std::thread::available_parallelism()?.get() > 1;
        Ok(Self { quick, pin, scratch: TempDir::new_in(&work)?, work, built: Mutex::default() })
    }

    pub fn rounds(&self) -> usize {
        if self.quick { 1 } else { 5 }
    }

    /// How long one side works in one round.
    pub fn time(&self, milliseconds: u64) -> Duration {
        Duration::from_millis(if self.quick { milliseconds / 5 } else { milliseconds })
    }

    /// How many there are of something, of which a full run has `full`.
    pub fn size(&self, full: usize) -> usize {
        if self.quick { (full / 20).max(2) } else { full }
    }

    /// A new folder, which lasts to the end of the run.
    pub fn folder(&self) -> Result<PathBuf> {
        Ok(TempDir::new_in(&self.scratch)?.keep())
    }

    /// The compiled components.
    pub fn cache(&self) -> PathBuf {
        self.scratch.path().join("cache")
    }

    pub fn wakehost(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wakehost"));
        command.env("WAKEHOST_CACHE", self.cache()).env("WAKEHOST_LOG", "error");
        command.env("CARGO_TARGET_DIR", self.work.join("guests"));
        command
    }

    /// The built app of `benches/guests/NAME`, whose id is `bench`.
    pub fn guest(&self, name: &'static str) -> Result<PathBuf> {
        let folder = source("benches/guests").join(name);
        if !self.built.lock().contains(name) {
            output(self.wakehost().arg("build").arg(&folder))?;
            self.built.lock().insert(name);
        }
        Ok(folder)
    }

    /// The same component, as the app `id`.
    pub fn copy(&self, guest: &'static str, id: &str) -> Result<PathBuf> {
        let folder = self.folder()?;
        fs::copy(self.guest(guest)?.join("app.wasm"), folder.join("app.wasm"))?;
        fs::write(folder.join("wakehost.toml"), format!("id = {id:?}\nversion = \"0.1.0\"\n"))?;
        Ok(folder)
    }

    /// The folder of the peers' programs, with their npm packages.
    pub fn npm_peers(&self) -> Result<PathBuf> {
        let folder = self.work.join("npm");
        fs::create_dir_all(&folder)?;
        for file in ["package.json", "package-lock.json", "node.mjs", "worker.mjs", "workerd.capnp"] {
            fs::copy(source("benches/peers").join(file), folder.join(file))?;
        }
        install(&folder, "package-lock.json", Command::new(which::which("npm")?).arg("ci"))?;
        Ok(folder)
    }

    /// The plugin of `benches/peers/extism`, built as the PDK's README says.
    pub fn extism_plugin(&self) -> Result<Vec<u8>> {
        let (target, folder) = ("wasm32-unknown-unknown", self.work.join("guests"));
        output(Command::new("rustup").args(["target", "add", target]))?;
        let mut cargo = Command::new("cargo");
        cargo.args(["build", "--release", "--locked", "--target", target, "--target-dir"]).arg(&folder);
        output(cargo.current_dir(source("benches/peers/extism")))?;
        Ok(fs::read(folder.join(target).join("release/extism_echo.wasm"))?)
    }

    /// Extism's C library.
    pub fn extism(&self) -> Result<PathBuf> {
        let folder = self.work.join("pypi");
        fs::create_dir_all(&folder)?;
        let mut pip = Command::new(if cfg!(windows) { "python" } else { "python3" });
        pip.args("-m pip install --no-deps --only-binary :all: --upgrade --target . -r".split(' '));
        install(&folder, "pypi.txt", pip.arg(source("benches/peers/pypi.txt")))?;
        Ok(folder.join("extism_sys").join(libloading::library_filename("extism_sys")))
    }
}

/// Runs `command` in `folder`, unless it has succeeded there with this list of versions.
fn install(folder: &Path, list: &str, command: &mut Command) -> Result<()> {
    let (wanted, stamp) = (fs::read(source("benches/peers").join(list))?, folder.join("installed"));
    if fs::read(&stamp).ok().as_ref() != Some(&wanted) {
        eprintln!("Installing benches/peers/{list}, which can take some minutes");
        output(command.current_dir(folder))?;
        fs::write(stamp, wanted)?;
    }
    Ok(())
}
