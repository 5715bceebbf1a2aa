//! Rust's own tests: the examples of docs/rust.md, what no scenario can see of a tool, and the recipe.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use bytes::Bytes;
use serde_json::{Value, json};
use wakehost::{Code, SessionOptions};

use super::{Opened, run_scenarios, succeed};
use crate::harness::{post, root};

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

#[tokio::test]
async fn a_packed_request_arrives_whole_and_keeps_nothing_of_the_one_before() {
    let guest = Opened::new("rust").await;
    let (user, session, scope) = ("zoë: 🂡", "chät", "a\nb: c\n");
    let options = SessionOptions { user_id: user.into(), scope: Some(scope.into()), ..Default::default() };
    let tab = guest.host.session_with(session, options).await.unwrap().open(&guest.app).await.unwrap();
    let whole = async |tab: &wakehost::Tab, request| {
        serde_json::from_slice::<Value>(tab.route(request).await.unwrap().body()).unwrap()
    };

    let headers = [["x-a", "1:2: é"], ["x-a", ""], ["x-b", "\t"]];
    let request = http::Request::builder().method("MKCALENDAR").uri("/whole/%0A?q=%0A:");
    let request =
        headers.iter().fold(request, |request, [name, value]| request.header(*name, value.as_bytes()));
    assert_eq!(
        whole(&tab, request.body(Bytes::from("x: y\n")).unwrap()).await,
        json!([user, session, scope, ["MKCALENDAR", "/whole/%0A", "q=%0A:", headers, "x: y\n"]])
    );
    let bare = json!(["POST", "/whole/a", "", [], ""]);
    assert_eq!(whole(&guest.tab, post("/whole/a?sessionId=gone", "")).await, json!(["user", null, "", bare]));
    assert_eq!(whole(&guest.tab, post("/whole/a", "")).await, json!(["user", "chat", "", bare]));
}

#[tokio::test]
async fn a_response_has_one_media_type_which_is_checked_as_any_header() {
    let guest = Opened::new("rust").await;
    let response = guest.tab.route(post("/typed", "text/csv")).await.unwrap();
    let headers =
        Vec::from_iter(response.headers().iter().map(|(name, value)| (name.as_str(), value.as_bytes())));
    assert_eq!(headers, [("content-type", &b"text/csv"[..]), ("etag", b"1")]);
    for (media_type, code) in
        [("a\r\nset-cookie: b".into(), Code::GuestError), ("a".repeat(65_536), Code::TooLarge)]
    {
        assert_eq!(guest.tab.route(post("/typed", media_type)).await.unwrap_err().code, code);
    }
    assert_eq!(guest.app.stored("typed").await.unwrap().unwrap(), r#""text/csv""#);
}

#[tokio::test]
async fn the_app_and_the_page_see_the_same_media_type_for_each_kind_of_answer() {
    let guest = Opened::new("rust").await;
    for (kind, expected) in [
        ("json", Some("application/json")),
        ("bytes", Some("application/octet-stream")),
        ("text", Some("text/plain; charset=utf-8")),
        ("nothing", None),
    ] {
        let response = guest.tab.route(post("/kinds", kind)).await.unwrap();
        let header = |name| response.headers().get(name).map(|value| value.to_str().unwrap());
        assert_eq!([header("content-type"), header("x-seen")], [expected, expected.or(Some(""))]);
    }
}

#[tokio::test]
async fn the_log_names_the_route_and_the_place_of_a_fault() {
    let guest = Opened::new("rust").await;
    guest.tab.route(http::Request::get("/broken/7").body(Bytes::new()).unwrap()).await.unwrap_err();
    let log = Vec::from_iter(guest.app.log(0).into_iter().map(|line| line.text)).join("\n");
    assert!(log.contains("GET /broken/{id} failed at src/sdk.rs") && log.contains("/broken/7"), "{log}");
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
