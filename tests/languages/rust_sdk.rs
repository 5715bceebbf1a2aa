//! Rust's own tests: the examples of docs/rust.md, what no scenario can see of a tool, and the recipe.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;

use super::{Opened, run_scenarios, succeed};
use crate::harness::root;

fn wakehost(command: &str, app: &Path) -> Command {
    let mut wakehost = Command::new(env!("CARGO_BIN_EXE_wakehost"));
    wakehost.arg(command).arg(app).env("CARGO_TARGET_DIR", root().join("target/guests"));
    wakehost
}

/// A new app with the id `docs`, whose backend is `source`.
fn new_app(parent: &Path, source: &str) -> PathBuf {
    let app = parent.join("docs");
    succeed(wakehost("new", &app).args(["--lang", "rust"]));
    fs::write(app.join("src/lib.rs"), source).unwrap();
    // The versions that the other guests have compiled already.
    fs::copy(root().join("guest-examples/tic-tac-toe/Cargo.lock"), app.join("Cargo.lock")).unwrap();
    app
}

#[test]
fn the_documented_apps_run_and_are_not_confused_by_their_one_name() {
    let page = fs::read_to_string(root().join("docs/rust.md")).unwrap();
    let blocks = Vec::from_iter(page.split("```rust").skip(1).map(|rest| rest.split("```").next().unwrap()));
    let (hello, parts) = blocks.split_first().unwrap();
    assert!(hello.trim().lines().count() <= 15);

    let folders = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let hello = new_app(folders[0].path(), hello);
    let books = new_app(folders[1].path(), &parts.concat());
    let manifest = "id = 'docs'\nversion = '0.1.0'\n[settings.pin]\ndescription = 'PIN'\n\
        [monitors.arrivals]\nevery = '1h'\ntools = ['shelf']";
    fs::write(books.join("wakehost.toml"), manifest).unwrap();

    let scenarios = root().join("tests/languages/rust/docs");
    run_scenarios(&books, &scenarios.join("books"));
    // Its source is older than the other's build, so that by file times alone it would seem built.
    run_scenarios(&hello, &scenarios.join("hello"));
}

#[tokio::test]
async fn a_tool_has_its_media_annotations_and_output_schema() {
    let guest = Opened::new("rust").await;
    let tools = guest.app.tools();
    let tool = |name: &str| tools.iter().find(|tool| tool.name == name).unwrap();
    assert_eq!(tool("guest__picture").annotations, Some(json!({ "readOnlyHint": true })));
    assert_eq!(tool("guest__answer").output_schema.as_ref().unwrap()["required"], json!(["text"]));
    let media = guest.chat.call("guest__picture", &json!({})).await.unwrap().media;
    assert_eq!((&*media[0].media_type, &*media[0].data), ("image/png", &b"dot"[..]));
}

#[cfg(unix)]
#[test]
fn a_missing_target_is_added_and_the_author_is_told() {
    use std::os::unix::fs::symlink;

    let folder = tempfile::tempdir().unwrap();
    let app = new_app(folder.path(), "");
    // Each stand-in prints its arguments, which for rustc name no folder. Scripts that were only just written
    // could be busy, in a process that forks.
    let tools = folder.path().join("tools");
    fs::create_dir(&tools).unwrap();
    for tool in ["rustc", "cargo"] {
        symlink("/bin/echo", tools.join(tool)).unwrap();
    }
    let build = || {
        let output = wakehost("build", &app).env("PATH", &tools).output().unwrap();
        String::from_utf8(output.stderr).unwrap()
    };
    let said = build();
    assert!(said.contains("nor rustup to add it") && said.contains("sh.rustup.rs"), "{said}");

    // `sh target add wasm32-wasip2` runs this file, in the app's folder.
    symlink("/bin/sh", tools.join("rustup")).unwrap();
    fs::write(app.join("target"), "echo \"$@\" > asked").unwrap();
    let said = build();
    assert!(said.contains("running `rustup target add wasm32-wasip2`"), "{said}");
    assert_eq!(fs::read_to_string(app.join("asked")).unwrap(), "add wasm32-wasip2\n");
}
