//! What any release has stored opens, whole. Each stored format has a file here.

use std::fs;

use serde_json::json;
use wakehost::duties::{Asked, Duty, DutyKind};
use wakehost::{AppState, Code, Host};

use crate::harness::{AppFolder, cache_dir, guest, limits, reports, run, soon};
use crate::rules::stage::{MONITORS, field, refused};

#[tokio::test]
async fn format_1_opens_whole() {
    let state = tempfile::tempdir().unwrap();
    let (release, data) = (state.path().join("releases/probe-1"), state.path().join("data/app-probe"));
    let app = AppFolder::probe(
        "probe",
        &format!("[asks]\nagents = true\ntranscripts = true\nconnectors = true\n{MONITORS}"),
    );
    for (folder, name) in [(&release, "wakehost.toml"), (&release, "app.wasm"), (&data, "wakehost.toml")] {
        fs::create_dir_all(folder).unwrap();
        fs::copy(app.path().join(name), folder.join(name)).unwrap();
    }
    let digest = blake3::hash(&fs::read(guest("probe")).unwrap()).to_string();
    let script = include_str!("1.sql").replace("DIGEST", &digest);
    rusqlite::Connection::open(state.path().join("wakehost.db")).unwrap().execute_batch(&script).unwrap();
    let builder = Host::builder(state.path()).cache_dir(cache_dir()).limits(limits("reconnect-time = '1h'"));
    let host = builder.manual_polls().open().await.unwrap();

    let (app, chat) = (host.app("probe").unwrap(), host.find_session("chat").unwrap());
    let status = app.status();
    assert_eq!(
        (status.state, &*status.publisher, status.files, status.monitors[1].armed),
        (AppState::Running, "acme", 1, 1)
    );
    assert_eq!(status.disk, 39 + 4096 + fs::metadata(data.join("wakehost.toml")).unwrap().len());
    assert_eq!((status.grants.http.len(), status.settings["poll"].as_deref()), (1, Some("[]")));
    assert_eq!(app.stored("board").await.unwrap().unwrap(), "XO");
    assert_eq!(field(&reports(&app, "load"), "/subject"), ["", "red"]);
    let info = chat.info().unwrap();
    assert_eq!(
        (&*info.title, info.local, info.activated_tools),
        ("A game", false, vec!["probe__t3".to_owned()])
    );
    refused(host.session("old", "ann").await, Code::SessionConflict, &[]);
    refused(host.install(AppFolder::probe("gone", "")).await, Code::AppConflict, &["other"]);

    let turn = soon("the waiting wake", host.next_turn()).await.unwrap();
    assert_eq!(
        (turn.info().key.as_deref(), turn.info().message.as_deref()),
        (Some("move-1"), Some("Your move."))
    );
    let tab = host.tab("00112233445566778899aabbccddeeff").unwrap();
    let connectors = json!({ "op": "granted", "interface": "connectors", "user": "ann", "session": "chat" });
    assert_eq!(run(&tab, json!([connectors])).await[0][0]["error"], "revoked");
    assert_eq!(
        field(&reports(&app, "notice"), "/subject"),
        ["session.deleted", "wake.ended", "chat.turn.started"]
    );
    assert_eq!(host.account("ann").as_deref(), Some("work"));

    let Some(Asked::Request(request)) =
        soon("the waiting run", host.serve(&[DutyKind::RunAgent]).next()).await
    else {
        panic!()
    };
    let Duty::RunAgent { agent, model, prompt, .. } = &request.duty else { panic!() };
    assert_eq!((agent.as_deref(), model.as_deref(), &**prompt), (Some("scout"), Some("large"), "Look."));
}
