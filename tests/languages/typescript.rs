//! What is particular to TypeScript: its types, its build's errors, its examples and its manual.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::json;

use super::{Opened, guest, run_scenarios, succeed};
use crate::harness::{example, root};

fn tsc() -> Command {
    let mut tsc = Command::new("node");
    tsc.arg(root().join("node_modules/typescript/bin/tsc"));
    tsc
}

/// The text of the manual's first block of code in that language.
fn from_manual(language: &str) -> String {
    let manual = fs::read_to_string(root().join("docs/typescript.md")).unwrap().replace('\r', "");
    manual.split(&format!("```{language}\n")).nth(1).unwrap().split("```").next().unwrap().to_owned()
}

/// What a build of this `app.ts` fails with.
fn build_error(app: &Path, source: &str) -> String {
    fs::write(app.join("app.ts"), source).unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_wakehost")).arg("build").arg(app).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    String::from_utf8_lossy(&output.stderr).into_owned()
}

#[test]
fn the_types_of_the_reference_apps_hold() {
    for app in ["checkers", "research-desk", "watcher"].map(example) {
        succeed(tsc().arg("--project").arg(app));
    }
}

#[test]
fn the_types_of_the_sdk_and_its_build_script_hold() {
    let app = guest("ts");
    succeed(tsc().arg("--project").arg(&app));
    succeed(tsc().arg("--project").arg(app.join("tsconfig.build.json")));
}

#[tokio::test]
async fn a_result_carries_media_and_a_tool_its_annotations() {
    let guest = Opened::new("ts").await;
    let output = guest.chat.call("guest__draw", &json!({ "action": "dot" })).await.unwrap();
    assert_eq!((&*output.media[0].media_type, &*output.media[0].data), ("image/png", &[137, 80][..]));
    let tool = guest.app.tools().into_iter().find(|tool| tool.name == "guest__draw").unwrap();
    assert_eq!(tool.annotations, Some(json!({ "readOnlyHint": true })));
}

// One test, since a new app has to install its packages.
#[test]
fn the_manuals_app_runs_and_mistakes_in_it_are_shown_with_their_lines() {
    let scratch = tempfile::Builder::new().prefix("my äpps 100% ").tempdir().unwrap();
    let app = scratch.path().join("hello");
    succeed(Command::new(env!("CARGO_BIN_EXE_wakehost")).arg("new").arg(&app).args(["--lang", "ts"]));
    let hello = from_manual("ts");
    assert!(hello.lines().count() <= 15);
    fs::write(app.join("app.ts"), format!("\u{feff}{}", hello.replace('\n', "\r\n"))).unwrap();
    fs::write(app.join("scenarios/count.toml"), from_manual("toml")).unwrap();
    run_scenarios(&app, &app.join("scenarios"));
    succeed(tsc().arg("--project").arg(&app));

    // A package may draw random values while it loads, as the polyfill of `URL` does.
    let package = app.join("node_modules/unique.cjs");
    fs::write(package, "exports.name = Math.random();").unwrap();
    let loading = "import { name } from 'unique.cjs';\nthrow Error(new URL(`http://loaded/${name}`));";
    for (source, expected) in [
        (loading, ["loaded", "/0."]),
        ("\nconst = 1;", ["Expected identifier", "app.ts:2"]),
        ("\nimport 'node:fs';", ["does not run on Node.js", "app.ts:2"]),
        ("\r\n\r\nthrow new Error('too early');", ["too early", "(app.ts:3)"]),
        ("\nconsole.log(Math.random());", ["the same on every instance", "(app.ts:2)"]),
    ] {
        let error = build_error(&app, source);
        assert!(expected.iter().all(|part| error.contains(part)), "{source:?} gives:\n{error}");
    }
}
