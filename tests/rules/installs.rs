//! Bad input to `install` and `open`: a clear error, and nothing changed.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;
use wakehost::{AppState, Code, Host};

use super::stage::{Stage, database, refused};
use super::steps::*;
use crate::harness::{AppFolder, Scratch, guest};

/// Every path below the folder, sorted.
fn tree(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> = entries.flat_map(|path| [tree(&path), vec![path]].concat()).collect();
    paths.sort();
    paths
}

#[tokio::test]
async fn a_bad_app_is_refused_with_its_cause_and_changes_nothing() {
    let stage = Stage::new().await;
    stage.step(op("count")).await;
    let (files, digest) = (tree(stage.host.state_dir()), stage.app.status().digest);
    let whole = fs::read(guest("probe")).unwrap();
    for id in ["probe", "fresh"] {
        let probe = || AppFolder::probe(id, "");
        let component = |text| probe().with("app.wasm", wat::parse_str(text).unwrap());
        for (folder, code, cause) in [
            (probe().with("wakehost.toml", "id = "), Code::BadManifest, "wakehost.toml:1"),
            (probe().with("wakehost.toml", format!("id = '{id}'")), Code::BadManifest, "version"),
            (AppFolder::probe("Probe", ""), Code::BadManifest, "Probe"),
            (AppFolder::probe(id, "[asks]\nhtpp = []"), Code::BadManifest, "http"),
            (probe().with("app.wasm", ""), Code::BadComponent, "component"),
            (probe().with("app.wasm", "not Wasm"), Code::BadComponent, "component"),
            (probe().with("app.wasm", &whole[..whole.len() / 2]), Code::BadComponent, "component"),
            (component("(module)"), Code::BadComponent, "core WebAssembly module"),
            (component("(component)"), Code::BadComponent, "backend"),
        ] {
            refused(stage.host.install(&folder).await, code, &[cause]);
        }
    }
    assert_eq!(tree(stage.host.state_dir()), files);
    assert_eq!((stage.host.apps().len(), stage.app.status().digest), (1, digest));
    assert_eq!(stage.step(op("count")).await, 2);
}

#[tokio::test]
async fn a_path_that_holds_no_app_is_refused_by_name() {
    let host = Scratch::new().await;
    let folder = AppFolder::probe("probe", "").with("text.wakeapp", "not a zip");
    for (name, code) in
        [("absent", Code::BadPackage), ("text.wakeapp", Code::BadPackage), ("view", Code::BadManifest)]
    {
        refused(host.install(folder.path().join(name)).await, code, &[name]);
    }
    refused(host.app("probe"), Code::NoSuchApp, &["probe"]);
}

#[tokio::test]
async fn an_install_is_a_copy_that_starts_nothing() {
    let mut host = Scratch::new().await;
    host.probe("probe", "").await;
    host.restart().await;
    let app = host.app("probe").unwrap();
    assert_eq!(app.status().state, AppState::Stopped);
    app.view("user-1").await.unwrap().file("index.html").await.unwrap();
}

#[tokio::test]
async fn a_bad_session_or_user_id_is_refused() {
    let host = Scratch::new().await;
    for bad in ["", "a\nb", &"a".repeat(257)] {
        refused(host.session(bad, "user-1").await, Code::BadRequest, &[]);
        refused(host.session("chat-1", bad).await, Code::BadRequest, &[]);
    }
    assert!(host.sessions().is_empty());
    refused(host.find_session("chat-1"), Code::NoSuchSession, &["chat-1"]);
}

#[tokio::test]
async fn a_newer_stored_format_is_refused_untouched() {
    let stage = Stage::new().await;
    stage.run(json!([set("a", "1"), write("a", "1"), wake("m")])).await;
    stage.host.shutdown().await;
    let state = stage.host.state_dir();
    rusqlite::Connection::open(database(state)).unwrap().pragma_update(None, "user_version", 1000).unwrap();
    // A later version may keep things that this one would tidy away.
    for folder in tree(state).into_iter().filter(|path| path.is_dir()) {
        fs::write(folder.join("of a later version"), "kept").unwrap();
    }
    let contents = || tree(state).into_iter().map(|path| (fs::read(&path).ok(), path)).collect::<Vec<_>>();
    let before = contents();
    refused(Host::builder(state).open().await, Code::StateTooNew, &["1000", "upgrade"]);
    assert!(contents() == before, "{:#?}", tree(state));
}

#[tokio::test]
async fn a_state_folder_that_cannot_be_used_is_refused_and_kept() {
    let host = Scratch::new().await;
    host.shutdown().await;
    let file = database(host.state_dir());
    let garbage = "not a database ".repeat(100);
    fs::write(&file, &garbage).unwrap();
    for state in [host.state_dir(), &file] {
        refused(Host::builder(state).open().await, Code::StorageFailed, &[file.to_str().unwrap()]);
    }
    assert_eq!(fs::read_to_string(file).unwrap(), garbage);
}

#[tokio::test]
async fn a_host_that_has_shut_down_refuses_everything_and_hangs_nothing() {
    let stage = Stage::new().await;
    let held = stage.hold(json!([set("a", "lost")]), json!([])).await;
    let mut events = stage.tab.events(None).unwrap();
    crate::harness::soon("everything to end", async {
        stage.host.shutdown().await;
        assert!(held.call.await.unwrap().is_err());
        assert!(stage.host.next_turn().await.is_none());
        while events.next().await.is_some() {}
        stage.fails(json!([])).await;
        refused(stage.host.session("chat-2", "user-1").await, Code::Unavailable, &[]);
        refused(stage.app.start().await, Code::Unavailable, &[]);
        refused(stage.host.install(AppFolder::probe("late", "")).await, Code::Unavailable, &[]);
    })
    .await;
}
