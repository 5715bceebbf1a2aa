//! Stops, starts, purges and damage, in the orders that leave most behind.

use std::fs;

use futures_util::future::join3;
use serde_json::json;
use wakehost::{AppState, Code, InstallOptions};

use super::stage::{Stage, refused};
use crate::harness::{AppFolder, soon};

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn racing_stops_and_starts_leave_a_service_that_can_be_opened() {
    let stage = Stage::new().await;
    for _ in 0..40 {
        let (first, second, start) = join3(stage.app.stop(), stage.app.stop(), stage.app.start()).await;
        first.and(second).and(start).unwrap();
        soon("the tab", stage.chat.open(&stage.app)).await.unwrap();
        assert!(!stage.tool("t1", json!([])).await.is_error);
    }
}

#[tokio::test]
async fn s9_an_uninstalled_apps_data_can_be_purged_after_a_restart_and_its_activations_go_too() {
    let mut stage = Stage::new().await;
    stage.step(json!({ "op": "set", "key": "a", "value": "1" })).await;
    stage.chat.activate(vec!["probe__t1".into()]).await.unwrap();
    stage.app.uninstall(false).await.unwrap();
    stage.host.restart().await;
    let (host, folder) = (&stage.host, AppFolder::probe("probe", ""));
    let stranger = || {
        host.install_with(
            &folder,
            InstallOptions { publisher: Some("stranger".into()), ..Default::default() },
        )
    };
    refused(stranger().await, Code::AppConflict, &["purge"]);
    refused(host.uninstall("probe", false).await, Code::NoSuchApp, &[]);
    host.uninstall("probe", true).await.unwrap();
    refused(host.uninstall("probe", true).await, Code::NoSuchApp, &[]);

    let (app, chat) = (stranger().await.unwrap(), host.find_session("chat-1").unwrap());
    app.start().await.unwrap();
    assert_eq!(app.stored("a").await.unwrap(), None);
    assert!(chat.info().unwrap().activated_tools.is_empty());
    assert_eq!(chat.call("probe__t1", &json!({})).await.unwrap().code, Some(Code::UnknownTool));
}

#[tokio::test]
async fn a_damaged_install_fails_with_its_cure_and_files_that_are_not_ours_stay() {
    let mut stage = Stage::new().await;
    stage.step(json!({ "op": "set", "key": "a", "value": "1" })).await;
    let releases = stage.host.state_dir().join("releases");
    let release = fs::read_dir(&releases).unwrap().next().unwrap().unwrap().path();
    fs::write(release.join("wakehost.toml"), "id =").unwrap();
    let (theirs, leftover) = (releases.join("v1-2"), releases.join("probe-0123456789abcdef"));
    [&theirs, &leftover].into_iter().try_for_each(fs::create_dir).unwrap();
    stage.restart().await;
    assert!(theirs.exists() && !leftover.exists());
    assert_eq!(stage.app.status().state, AppState::Failed);
    refused(stage.app.start().await, Code::BadPackage, &["install it again"]);

    assert_eq!(stage.host.probe("probe", "").await.status().state, AppState::Stopped);
    assert_eq!(stage.stored("a").await.as_deref(), Some("1"));
    stage.app.start().await.unwrap();
}

#[tokio::test]
async fn a_stop_or_an_upgrade_ends_the_state_failed() {
    for upgrades in [false, true] {
        let stage = Stage::new().await;
        crate::harness::program(&stage.app, "load", json!([{ "op": "trap" }])).await;
        stage.fails(json!([{ "op": "trap" }])).await;
        stage.fails(json!([])).await;
        assert_eq!(stage.app.status().state, AppState::Failed);
        if upgrades {
            drop(stage.host.probe("probe", "# new").await)
        } else {
            stage.app.stop().await.unwrap()
        }
        assert_eq!(stage.app.status().state, AppState::Stopped);
    }
}

#[tokio::test]
async fn m1_a_poll_that_the_host_fails_shows_in_the_log() {
    let stage = Stage::limited("body = '64KiB'").await;
    let poll = stage.poll(json!([{ "op": "lines", "lines": [{ "text": "a", "times": 70_000 }] }])).await;
    refused(poll, Code::TooLarge, &["body"]);
    assert!(stage.logged("the monitor watch failed"));
}

/// On one thread, the other task gets its turns only if the sending gives them.
#[tokio::test]
async fn s8_many_events_for_many_pages_share_the_thread() {
    let stage = Stage::new().await;
    let mut pages: Vec<_> = (0..500).map(|_| stage.tab.events(None).unwrap()).collect();
    let publish = json!({ "op": "publish", "name": "e", "data": "" });
    let call = super::stage::spawn(&stage.tab, json!([{ "op": "repeat", "times": 400, "steps": [publish] }]));
    soon("the first event", pages[0].next()).await.unwrap();
    assert!(!call.is_finished());
    call.await.unwrap().unwrap();
    for _ in 0..400 {
        assert_eq!(soon("an event", pages[499].next()).await.unwrap().name, "e");
    }
}
