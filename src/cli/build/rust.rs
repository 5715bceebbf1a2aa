//! The recipe for Rust, whose compiler makes a component by itself.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::{Build, Inputs, Install, Recipe};

pub(super) const RECIPE: Recipe =
    Recipe { lang: "rust", marker: "Cargo.toml", inputs: Inputs::Tracked, build };

const TARGET: &str = "wasm32-wasip2";

const RUSTUP: &str = "curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh";
const RUST: Install = Install {
    what: "Rust, from rustup",
    linux: RUSTUP,
    macos: RUSTUP,
    windows: "winget install Rustlang.Rustup",
};

/// A line of cargo's JSON output that tells what was compiled.
#[derive(Deserialize)]
struct Artifact {
    filenames: Vec<PathBuf>,
}

fn build(build: &Build) -> Result<Vec<u8>> {
    let mut cargo = Command::new(RUST.find(&["cargo"])?);
    add_target(build)?;
    // The SDK finds the WIT at the relative path that it has in our source.
    build.write_sdk("rust", "sdk/rust")?;
    build.write_wit()?;

    cargo.args(["build", "--release", "--lib", "--quiet", "--target", TARGET]);
    cargo.arg("--message-format=json-render-diagnostics");
    // Cargo runs in the app's folder, and a relative path was meant from ours.
    if let Some(folder) = std::env::var_os("CARGO_TARGET_DIR").filter(|folder| !folder.is_empty()) {
        cargo.env("CARGO_TARGET_DIR", std::path::absolute(folder)?);
    }
    // `app!` reads this. Where two apps of one name share a target folder, cargo would take one for the other.
    cargo.env("WAKEHOST_APP_DIR", &build.dir);
    // In a file, the JSON stays out of a failed build's error.
    let report = build.work.join("cargo.json");
    build.run("Compiling with cargo", cargo.stdout(File::create(&report)?))?;
    let messages = fs::read_to_string(report)?;

    // The app is compiled last, after all that it depends on.
    let component = (messages.lines().rev())
        .find_map(|line| serde_json::from_str::<Artifact>(line).ok())
        .and_then(|app| {
            app.filenames.into_iter().find(|file| file.extension().is_some_and(|ending| ending == "wasm"))
        })
        .context("cargo made no component: Cargo.toml needs `crate-type = [\"cdylib\"]` under `[lib]`")?;
    fs::read(&component).with_context(|| format!("cannot read {}", component.display()))
}

/// Both tools run in the app's folder, whose `rust-toolchain.toml` may choose the toolchain.
fn add_target(build: &Build) -> Result<()> {
    let mut rustc = Command::new(RUST.find(&["rustc"])?);
    let library = build.ask(rustc.args(["--print", "target-libdir", "--target", TARGET]))?;
    if Path::new(library.trim()).is_dir() {
        return Ok(());
    }
    let rustup = which::which("rustup").map_err(|_| {
        RUST.missing(&format!("this Rust has neither the target {TARGET} nor rustup to add it"))
    })?;
    eprintln!("Rust's target {TARGET} is missing: running `rustup target add {TARGET}`");
    build.run("Adding the target", Command::new(rustup).args(["target", "add", TARGET]))?;
    Ok(())
}
