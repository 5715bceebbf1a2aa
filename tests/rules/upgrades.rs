//! S7 and S9: upgrading and uninstalling, also while calls run.

use serde_json::{Value, json};
use wakehost::{App, AppState, Code, InstallOptions};

use super::stage::{MONITORS, Stage, event, field, names, refused, spawn};
use super::steps::*;
use crate::harness::{AppFolder, reports, run, soon, try_run};

/// Upgrades the probe to a version with another page, whose `load` runs these steps.
async fn upgrade(stage: &Stage, load: Value) -> wakehost::Result<App> {
    // Installing the same files again is no upgrade.
    let folder = AppFolder::probe("probe", MONITORS).with("view/random", rand::random::<[u8; 16]>());
    let folder = folder.with("view/index.html", "second");
    let settings = Some([("load".into(), load.to_string())].into());
    stage.host.install_with(&folder, InstallOptions { settings, ..Default::default() }).await
}

async fn is_upgraded(stage: &Stage) -> bool {
    stage.tab.file("").await.unwrap().body == "second"
}

#[tokio::test]
async fn s7_an_upgrade_keeps_tabs_data_arms_and_wakes_and_tells_pages_to_reload() {
    let mut stage = Stage::new().await;
    stage.run(json!([op("count"), set("a", "1"), write("a", "1"), arm("user-1", "chat-1"), wake("m")])).await;
    let (mut events, digest) = (stage.tab.events(None).unwrap(), stage.app.status().digest);
    upgrade(&stage, json!([register(&["t1", "t2", "new"])])).await.unwrap();
    while event(&mut events).await.0 != "wakehost.reload" {}
    for _ in 0..2 {
        assert!(is_upgraded(&stage).await && stage.app.status().digest != digest);
        assert_eq!(names(&stage.app.tools()), ["probe__t1", "probe__t2", "probe__new"]);
        assert_eq!(stage.run(json!([op("count"), get("a"), read("a")])).await, json!([1, "1", "1"]));
        assert_eq!(stage.armed().await, ["chat-1"]);
        stage.restart().await;
    }
    assert_eq!(stage.messages("chat-1").await, ["m"]);
}

#[tokio::test]
async fn s7_an_upgrade_loads_all_scopes_in_one_transaction_or_the_old_version_runs_on() {
    let mut stage = Stage::new().await;
    stage.scoped("chat-2", "red").await.open(&stage.app).await.unwrap();
    stage.run(json!([op("count"), wake("m")])).await;
    let failing = json!([increment("loads"), register(&["new"]), when("red", op("fail"))]);
    refused(upgrade(&stage, failing).await, Code::LoadFailed, &["the probe failed"]);
    assert_eq!(stage.run(json!([op("count"), get("loads")])).await, json!([2, null]));
    stage.restart().await;
    assert!(!is_upgraded(&stage).await && stage.app.tools().len() == 8);
    assert_eq!(stage.messages("chat-1").await, ["m"]);
    upgrade(&stage, json!([increment("loads")])).await.unwrap();
    assert_eq!(stage.stored("loads").await.unwrap(), "2");
}

#[tokio::test]
async fn s7_an_upgrade_lets_the_running_call_finish_first() {
    let stage = Stage::new().await;
    let held = stage.hold(json!([op("count"), set("a", "old")]), json!([op("count")])).await;
    let (upgraded, results) = tokio::join!(upgrade(&stage, json!([get("a")])), async {
        // Long enough for most upgrades to reach the service. The outcome is the same if this one has not.
        tokio::time::sleep(std::time::Duration::from_millis(200)).await;
        held.release().await
    });
    upgraded.unwrap();
    assert_eq!(results.unwrap()[3], 2);
    assert_eq!(reports(&stage.app, "load").pop().unwrap()["results"], json!(["old"]));
}

#[tokio::test]
async fn s7_calls_wait_during_an_upgrade_and_then_run_on_the_new_version() {
    let stage = Stage::new().await;
    let page = async {
        let load = stage.paused("load").await;
        let call = spawn(&stage.tab, json!([get("by")]));
        tokio::task::yield_now().await;
        load.release();
        call.await.unwrap()
    };
    let (upgraded, results) = tokio::join!(upgrade(&stage, json!([pause("load"), set("by", "new")])), page);
    upgraded.unwrap();
    assert_eq!(results.unwrap()[0], "new");
}

#[tokio::test]
async fn s7_a_poll_of_the_old_version_commits_nothing_after_the_upgrade() {
    let stage = Stage::new().await;
    let upgrading = async {
        let poll = stage.paused("poll").await;
        soon("the upgrade", upgrade(&stage, json!([set("by", "new")]))).await.unwrap();
        poll.release();
    };
    _ = tokio::join!(stage.poll(json!([set("by", "old"), pause("poll")])), upgrading);
    assert_eq!(stage.step(get("by")).await, "new");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn s7_upgrades_under_a_stream_of_calls_fail_none_and_lose_none() {
    let stage = Stage::new().await;
    let (done, tab) = (tokio_util::sync::CancellationToken::new(), stage.tab.clone());
    let page = async || {
        let mut calls = 0;
        while !done.is_cancelled() {
            run(&tab, json!([increment("n")])).await;
            calls += 1;
        }
        calls
    };
    let upgrades = async {
        for _ in 0..2 {
            tokio::try_join!(
                upgrade(&stage, json!([increment("n")])),
                upgrade(&stage, json!([increment("n")]))
            )
            .unwrap();
        }
        done.cancel();
    };
    let (first, second, ()) = tokio::join!(page(), page(), upgrades);
    assert_eq!(stage.stored("n").await.unwrap(), (first + second + 4).to_string());
}

#[tokio::test]
async fn w13_an_upgrade_withdraws_the_wakes_that_lost_all_their_answer_tools() {
    let stage = Stage::new().await;
    let naming = |key, tools: &[&str]| with(keyed(key, key), json!({ "tools": tools }));
    stage
        .run(json!([naming("all", &["t3", "t4"]), naming("some", &["t3", "t1"]), naming("none", &[])]))
        .await;
    upgrade(&stage, json!([register(&["t1", "t2"])])).await.unwrap();
    let notices = stage.notices().await;
    assert_eq!([field(&notices, "/data/key"), field(&notices, "/data/ending")], [["all"], ["withdrawn"]]);
    assert_eq!(stage.turn().await.info().answer_tools, ["probe__t1"]);
    assert_eq!(stage.turn().await.info().key.as_deref(), Some("none"));
}

#[tokio::test]
async fn s7_a_monitor_that_an_upgrade_removes_is_disarmed() {
    let stage = Stage::new().await;
    stage.step(arm("user-1", "chat-1")).await;
    assert!(stage.host.probe("probe", "").await.status().monitors.is_empty());
    stage.host.probe("probe", MONITORS).await;
    assert!(stage.armed().await.is_empty());
}

#[tokio::test]
async fn s7_an_upgrade_starts_no_stopped_service() {
    let stage = Stage::new().await;
    stage.app.stop().await.unwrap();
    assert_eq!(upgrade(&stage, json!([])).await.unwrap().status().state, AppState::Stopped);
    assert!(is_upgraded(&stage).await);
}

#[tokio::test]
async fn s9_uninstalling_ends_calls_tabs_and_wakes_and_frees_the_slot() {
    let stage = Stage::limited("slots = 1").await;
    stage.run(json!([wake("m"), set("a", "kept"), write("a", "kept")])).await;
    let held = stage.hold(json!([set("a", "lost"), wake("lost")]), json!([])).await;
    let waiting = spawn(&stage.tab, json!([set("a", "lost")]));
    soon("the uninstall", stage.app.uninstall(false)).await.unwrap();
    for call in [held.call, waiting] {
        soon("a call", call).await.unwrap().unwrap_err();
    }
    refused(stage.host.app("probe"), Code::NoSuchApp, &[]);
    refused(stage.chat.open(&stage.app).await, Code::NoSuchApp, &[]);
    assert!(stage.chat.tabs().is_empty() && stage.try_turn().await.is_none());
    let other = stage.host.probe("other", "").await;
    other.start().await.unwrap();
    other.stop().await.unwrap();

    let tab = stage.chat.open(&stage.host.probe("probe", "").await).await.unwrap();
    assert_eq!(run(&tab, json!([get("a"), read("a")])).await, json!(["kept", "kept"]));
    refused(try_run(&stage.tab, json!([])).await, Code::NoSuchTab, &[]);
}

#[tokio::test]
async fn s9_another_publisher_gets_the_id_only_once_the_data_is_purged() {
    let mut stage = Stage::new().await;
    let folder = AppFolder::probe("shop", "");
    let install = async |stage: &Stage, publisher: &str| {
        let options = InstallOptions { publisher: Some(publisher.into()), ..Default::default() };
        stage.host.install_with(&folder, options).await
    };
    let first = install(&stage, "first").await.unwrap();
    let tab = stage.chat.open(&first).await.unwrap();
    run(&tab, json!([set("a", "private"), write("a", "private"), log("private"), wake("m")])).await;
    refused(install(&stage, "second").await, Code::AppConflict, &["first"]);
    first.uninstall(false).await.unwrap();
    stage.restart().await;
    refused(install(&stage, "second").await, Code::AppConflict, &["first"]);

    let first = install(&stage, "first").await.unwrap();
    assert!(first.stored("a").await.unwrap().is_some());
    first.uninstall(true).await.unwrap();
    let second = install(&stage, "second").await.unwrap();
    let results = run(&stage.chat.open(&second).await.unwrap(), json!([get("a"), read("a")])).await;
    assert_eq!(json!([results[0], results[1]["error"]]), json!([null, "no-entry"]));
    assert!(reports(&second, "notice").is_empty());
    assert_eq!((second.status().disk, second.status().publisher.as_str()), (0, "second"));
}

#[tokio::test]
async fn s9_a_purge_leaves_nothing_of_a_call_that_was_running() {
    let stage = Stage::new().await;
    let held = stage.hold(json!([set("a", "1"), write("a", "1")]), json!([])).await;
    soon("the purge", stage.app.uninstall(true)).await.unwrap();
    soon("the call", held.call).await.unwrap().unwrap_err();
    assert!(!held.pause.data_dir().exists());
    assert_eq!(stage.host.probe("probe", "").await.stored("a").await.unwrap(), None);
}
