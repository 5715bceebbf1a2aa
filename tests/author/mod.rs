//! An author's tools: the manifest, packages, and the commands `new`, `build`, `check`, `test` and `pack`.

mod building;
mod checking;
mod examples;
mod manifest;
mod package;
mod scenarios;
mod tutorial;

use std::path::Path;
use std::process::Command;

use crate::harness::{cache_dir, root};

/// The command, to be run in `folder`, with the caches that all tests share.
fn wakehost(folder: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wakehost"));
    command.current_dir(folder).args(args);
    command.env("WAKEHOST_CACHE", cache_dir()).env("CARGO_TARGET_DIR", root().join("target/guests"));
    command
}

/// Runs a command that must end with this status, and gives its stderr and then its stdout.
#[track_caller]
fn output(command: &mut Command, status: i32) -> String {
    let output = command.output().unwrap();
    let text = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
    assert_eq!(output.status.code(), Some(status), "{command:?} printed:\n{text}");
    text
}

#[track_caller]
fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

fn scratch() -> tempfile::TempDir {
    tempfile::Builder::new().prefix("my äpps ").tempdir().unwrap()
}
