//! Builds each guest once per test run, and makes app folders.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock};

use tempfile::TempDir;

/// The repository, for the tests and for the crate in `fuzz/` alike.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().find(|folder| folder.join("wit").is_dir()).unwrap()
}

/// The component of the Rust guest in `tests/guests/<name>`.
pub fn guest(name: &str) -> PathBuf {
    once(name, || {
        let mut cargo = Command::new("cargo");
        cargo.args(["build", "--locked", "--release", "--target", "wasm32-wasip2"]);
        build(cargo.current_dir(root().join("tests/guests").join(name)));
        root().join("target/guests/wasm32-wasip2/release").join(name.replace('-', "_")).with_extension("wasm")
    })
}

/// This folder of the repository, after `wakehost build`.
#[cfg(test)]
pub fn built(folder: &str) -> PathBuf {
    once(folder, || {
        let folder = root().join(folder);
        build(Command::new(env!("CARGO_BIN_EXE_wakehost")).arg("build").arg(&folder));
        folder
    })
}

/// The folder `guest-examples/<name>`, built.
#[cfg(test)]
pub fn example(name: &str) -> PathBuf {
    built(&format!("guest-examples/{name}"))
}

/// Tests that want the same thing wait for one build of it, and other tests do not wait.
fn once(key: &str, make: impl FnOnce() -> PathBuf) -> PathBuf {
    static BUILT: Mutex<BTreeMap<String, Arc<OnceLock<PathBuf>>>> = Mutex::new(BTreeMap::new());
    let cell = BUILT.lock().unwrap().entry(key.into()).or_default().clone();
    cell.get_or_init(make).clone()
}

fn build(command: &mut Command) {
    command.env("CARGO_TARGET_DIR", root().join("target/guests"));
    // Flags for the host's build, such as a fuzzer's, do not suit a guest.
    command.env_remove("RUSTFLAGS").env_remove("CARGO_ENCODED_RUSTFLAGS");
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
}

/// An app in a temporary folder, which goes when this is dropped.
pub struct AppFolder(TempDir);

impl AppFolder {
    /// An app of this manifest and component.
    pub fn new(manifest: &str, component: impl AsRef<[u8]>) -> Self {
        let folder = Self(tempfile::Builder::new().prefix("an äpp ").tempdir().unwrap());
        folder.with("wakehost.toml", manifest).with("app.wasm", component)
    }

    /// The probe under this id, with `more` at the end of its manifest.
    pub fn probe(id: &str, more: &str) -> Self {
        let manifest = include_str!("../guests/probe/wakehost.toml").replacen("probe", id, 1);
        Self::new(&format!("{manifest}\n{more}"), fs::read(guest("probe")).unwrap())
            .with("view/index.html", include_str!("../guests/probe/view/index.html"))
    }

    /// Adds or replaces a file.
    pub fn with(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        let path = self.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }
}

impl AsRef<Path> for AppFolder {
    fn as_ref(&self) -> &Path {
        self.path()
    }
}
