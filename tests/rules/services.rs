//! Section S: services, slots, faults and order. Upgrades have a file of their own.

use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::join_all;
use serde_json::json;
use wakehost::{App, AppState, Code, Host, Message};

use super::stage::{Stage, field, referencing, refused, spawn};
use super::steps::*;
use crate::harness::{Pause, Scratch, eventually, program, reports, run, soon, try_run};

fn state(app: &App) -> AppState {
    app.status().state
}

async fn probes(host: &Scratch, count: usize) -> Vec<App> {
    join_all((1..=count).map(async |n| host.probe(&format!("app-{n}"), "").await)).await
}

#[tokio::test]
async fn s1_every_session_reaches_the_same_memory_and_data() {
    let stage = Stage::new().await;
    let (_, theirs) = stage.join("chat-2", "user-2").await;
    stage.run(json!([op("count"), set("a", "stored"), write("a", "on disk")])).await;
    assert_eq!(
        run(&theirs, json!([op("count"), get("a"), read("a")])).await,
        json!([2, "stored", "on disk"])
    );
}

#[tokio::test]
async fn s1_one_process_holds_a_state_folder_and_the_next_is_told_which() {
    let host = Scratch::new().await;
    let second = async || Host::builder(host.state_dir()).open().await;
    refused(second().await, Code::StateLocked, &[&std::process::id().to_string()]);
    host.shutdown().await;
    second().await.unwrap();
}

#[cfg(unix)]
#[tokio::test]
async fn s1_only_its_owner_can_read_a_state_folder() {
    use std::os::unix::fs::PermissionsExt;
    let host = Scratch::new().await;
    assert_eq!(host.state_dir().metadata().unwrap().permissions().mode() & 0o077, 0);
}

#[tokio::test]
async fn s2_a_fourth_service_neither_starts_nor_opens_until_a_slot_is_free() {
    let host = Scratch::new().await;
    let apps = probes(&host, 4).await;
    let chat = host.session("chat-1", "user-1").await.unwrap();
    for app in &apps[..3] {
        chat.open(app).await.unwrap();
    }
    let mut error =
        refused(chat.open(&apps[3]).await, Code::ServiceLimit, &["slots", "app-1", "app-2", "app-3"]);
    error.subjects.sort();
    assert_eq!(error.subjects, ["app-1", "app-2", "app-3"]);
    refused(apps[3].start().await, Code::ServiceLimit, &[]);
    refused(apps[3].view("user-1").await, Code::ServiceLimit, &[]);
    assert_eq!(chat.tabs().len(), 3);
    host.session("chat-2", "user-2").await.unwrap().open(&apps[0]).await.unwrap();

    apps[1].stop().await.unwrap();
    let states: Vec<_> = apps.iter().map(state).collect();
    assert_eq!(states, [AppState::Running, AppState::Stopped, AppState::Running, AppState::Stopped]);
    chat.open(&apps[3]).await.unwrap();
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn s2_racing_opens_fill_the_slots_and_never_exceed_them() {
    let host = Scratch::limited("slots = 2").await;
    let apps = probes(&host, 5).await;
    let chat = host.session("chat-1", "user-1").await.unwrap();
    let opens = apps.iter().chain(&apps).map(|app| {
        let (chat, app) = (chat.clone(), app.clone());
        tokio::spawn(async move { chat.open(&app).await })
    });
    let opened = join_all(opens).await.into_iter().filter(|open| open.as_ref().unwrap().is_ok()).count();
    let running = apps.iter().filter(|app| state(app) == AppState::Running).count();
    assert_eq!((opened, running, chat.tabs().len()), (4, 2, 2));
}

#[tokio::test]
async fn s2_a_failed_start_frees_its_slot_and_opens_no_tab() {
    let host = Scratch::limited("slots = 1").await;
    let apps = probes(&host, 2).await;
    let chat = host.session("chat-1", "user-1").await.unwrap();
    program(&apps[0], "load", json!([op("fail")])).await;
    refused(chat.open(&apps[0]).await, Code::LoadFailed, &["the probe failed"]);
    assert!(chat.tabs().is_empty());
    chat.open(&apps[1]).await.unwrap();
}

#[tokio::test]
async fn s3_nothing_but_a_view_a_reference_or_an_explicit_start_starts_a_service() {
    let mut stage = Stage::new().await;
    let other = stage.host.probe("other", "").await;
    assert_eq!(state(&other), AppState::Stopped);
    stage.chat.begin_turn(referencing(&["probe"])).await.unwrap().finish().await.unwrap();
    stage.app.stop().await.unwrap();

    assert_eq!(stage.fails(json!([])).await.code, Code::ServiceStopped);
    assert_eq!(stage.tool("t1", json!([])).await.code, Some(Code::ServiceStopped));
    refused(stage.app.poll("watch").await, Code::ServiceStopped, &[]);
    _ = (
        stage.tab.file("").await,
        stage.tab.events(None),
        stage.chat.activate(vec!["probe__t1".into()]).await,
    );
    run(&stage.chat.open(&other).await.unwrap(), json!([wake("Open @probe")])).await;
    stage.turn().await.finish().await.unwrap();
    stage.chat.begin_turn(Message::default()).await.unwrap().finish().await.unwrap();
    assert_eq!(state(&stage.app), AppState::Stopped);
    stage.restart().await;
    assert_eq!(state(&stage.app), AppState::Stopped);
}

#[tokio::test]
async fn s4_an_open_goes_on_when_its_caller_goes_away() {
    let stage = Stage::new().await;
    let slow = stage.host.probe("slow", "").await;
    program(&slow, "load", json!([pause("load")])).await;
    assert!(stage.chat.open(&slow).now_or_never().is_none());
    stage.paused("load").await.release();
    let tab =
        eventually("the tab", async || stage.chat.tabs().into_iter().find(|tab| tab.app_id() == "slow"))
            .await;
    assert_eq!(run(&tab, json!([op("count")])).await[0], 1);
}

#[tokio::test]
async fn a_caller_that_goes_away_neither_cancels_its_call_nor_spoils_the_instance() {
    let stage = Stage::new().await;
    let held = stage.hold(json!([op("count")]), json!([set("a", "1")])).await;
    held.call.abort();
    assert!(held.call.await.unwrap_err().is_cancelled());
    held.pause.release();
    assert_eq!(stage.run(json!([op("count"), get("a")])).await, json!([2, "1"]));
}

#[tokio::test]
async fn s5_neither_a_dropped_reference_nor_a_deleted_session_stops_a_service() {
    let host = Scratch::new().await;
    let app = host.probe("probe", "").await;
    let chat = host.session("chat-1", "user-1").await.unwrap();
    for message in [referencing(&["probe"]), Message::default()] {
        chat.begin_turn(message).await.unwrap().finish().await.unwrap();
    }
    chat.open(&app).await.unwrap();
    chat.delete().await.unwrap();
    assert_eq!(state(&app), AppState::Running);
}

#[tokio::test]
async fn s5_closing_a_running_apps_tab_needs_confirmation_and_names_the_users_sessions() {
    let stage = Stage::new().await;
    stage.join("chat-2", "user-1").await;
    stage.join("of-another", "user-2").await;
    stage.host.session("without-a-tab", "user-1").await.unwrap();
    let mut error = refused(stage.chat.close(&stage.app, false).await, Code::NeedsConfirmation, &[]);
    error.subjects.sort();
    assert_eq!(error.subjects, ["chat-1", "chat-2"]);
    stage.run(json!([])).await;
    stage.app.stop().await.unwrap();
    stage.chat.close(&stage.app, false).await.unwrap();
    assert!(stage.chat.tabs().is_empty());
}

#[tokio::test]
async fn s5_a_confirmed_close_ends_all_of_that_users_part_and_nothing_of_anothers() {
    let stage = Stage::new().await;
    let (_, second) = stage.join("chat-2", "user-1").await;
    let view = stage.app.view("user-1").await.unwrap();
    let (their_chat, theirs) = stage.join("chat-3", "user-2").await;
    for (user, session) in [("user-1", "chat-1"), ("user-1", "chat-2"), ("user-2", "chat-3")] {
        stage.run(json!([wake_in(user, session, "m"), arm(user, session), set("a", "kept")])).await;
    }
    stage.chat.close(&stage.app, true).await.unwrap();
    for tab in [&stage.tab, &second, &view] {
        refused(stage.host.tab(tab.token()), Code::NoSuchTab, &[]);
        refused(try_run(tab, json!([])).await, Code::NoSuchTab, &[]);
    }
    let results = run(&theirs, json!([{ "op": "armed", "monitor": "watch" }, wake("m")])).await;
    assert_eq!(field(results[0].as_array().unwrap(), "/session"), ["chat-3"]);
    assert_eq!(outcome(&results[1]), "missed");
    assert_eq!(field(&reports(&stage.app, "notice"), "/data/ending"), ["withdrawn"; 2]);
    assert_eq!(stage.messages("chat-3").await, ["m"]);
    assert!(stage.try_turn().await.is_none());

    their_chat.close(&stage.app, true).await.unwrap();
    assert_eq!(state(&stage.app), AppState::Stopped);
    assert_eq!(stage.stored("a").await.unwrap(), "kept");
}

#[tokio::test]
async fn s5_a_call_that_outlasts_its_users_close_leaves_them_no_wake_or_arm() {
    let stage = Stage::new().await;
    let (_, theirs) = stage.join("chat-2", "user-2").await;
    let held = stage.hold(json!([wake("m"), arm("user-1", "chat-1")]), json!([])).await;
    stage.chat.close(&stage.app, true).await.unwrap();
    _ = held.release().await;
    assert_eq!(run(&theirs, json!([{ "op": "armed", "monitor": "watch" }])).await[0], json!([]));
    assert!(stage.try_turn().await.is_none());
}

#[tokio::test]
async fn s5_an_outright_stop_keeps_tabs_and_data_and_ends_views_arms_and_calls() {
    let stage = Stage::new().await;
    let view = stage.app.view("user-2").await.unwrap();
    stage.run(json!([set("a", "kept"), write("a", "kept"), arm("user-1", "chat-1"), op("count")])).await;
    let held = stage.hold(json!([set("a", "lost")]), json!([])).await;
    let waiting = spawn(&stage.tab, json!([set("a", "lost")]));
    soon("the stop", stage.app.stop()).await.unwrap();
    for call in [held.call, waiting] {
        refused(soon("a call", call).await.unwrap(), Code::ServiceStopped, &[]);
    }
    refused(stage.host.tab(view.token()), Code::NoSuchTab, &[]);
    stage.app.start().await.unwrap();
    assert_eq!(stage.run(json!([get("a"), read("a"), op("count")])).await, json!(["kept", "kept", 1]));
    assert!(stage.armed().await.is_empty());
}

#[tokio::test]
async fn s6_a_trap_fails_that_call_alone_and_the_next_instance_has_the_same_scopes() {
    let stage = Stage::new().await;
    stage.scoped("chat-2", "red").await.open(&stage.app).await.unwrap();
    let before = reports(&stage.app, "load").len();
    let held = stage.hold(json!([op("count")]), json!([op("trap")])).await;
    let behind = spawn(&stage.tab, json!([op("count")]));
    refused(held.release().await, Code::Trap, &[]);
    assert_eq!(behind.await.unwrap().unwrap()[0], 1);
    assert_eq!(field(&reports(&stage.app, "load")[before..], "/subject"), ["", "red"]);
    let status = stage.app.status();
    assert_eq!((status.state, status.traps, status.failed_calls), (AppState::Running, 1, 1));
}

#[tokio::test]
async fn s6_memory_goes_with_every_rollback_of_staged_effects_and_with_no_other_error() {
    let stage = Stage::new().await;
    let delivery = stage.step(wake("m")).await;
    let effects = [set("a", "1"), wake("m"), withdraw(&delivery), arm("user-1", "chat-1"), publish("x")];
    for effect in effects {
        stage.fails(json!([op("count"), effect, op("fail")])).await;
        assert_eq!(stage.step(op("count")).await, 1, "{effect}");
    }
    stage.fails(json!([get("a"), wake(""), op("fail")])).await;
    assert_eq!(stage.step(op("count")).await, 2);
}

#[tokio::test]
async fn s6_a_load_that_fails_once_is_tried_again() {
    let stage = Stage::new().await;
    program(&stage.app, "load", json!([at_first(1, op("trap"))])).await;
    stage.fails(json!([op("trap")])).await;
    assert_eq!(stage.step(op("count")).await, 1);
}

#[tokio::test]
async fn s6_a_load_that_fails_twice_fails_the_service_and_frees_its_slot() {
    let stage = Stage::limited("slots = 1").await;
    program(&stage.app, "load", json!([at_first(2, json!({ "op": "fail", "message": "no board" }))])).await;
    stage.fails(json!([op("trap")])).await;
    stage.fails(json!([])).await;
    eventually("the failure", async || (state(&stage.app) == AppState::Failed).then_some(())).await;
    assert!(stage.app.status().failure.unwrap().contains("no board"));
    let other = stage.host.probe("other", "").await;
    other.start().await.unwrap();
    other.stop().await.unwrap();
    stage.chat.open(&stage.app).await.unwrap();
    assert_eq!((state(&stage.app), stage.app.status().failure), (AppState::Running, None));
}

#[tokio::test]
async fn s7_sessions_tabs_services_arms_and_waiting_wakes_are_back_after_a_host_restart() {
    let mut stage = Stage::new().await;
    stage.reload(json!([register(&["t1", "t2"]), when("red", register(&["red"]))])).await.unwrap();
    stage.scoped("chat-2", "red").await.open(&stage.app).await.unwrap();
    stage.app.start_for(&stage.host.session("chat-3", "user-2").await.unwrap()).await.unwrap();
    let view = stage.app.view("user-1").await.unwrap();
    let waiting = stage.run(json!([keyed("k", "first"), wake("second"), arm("user-1", "chat-2")])).await;
    let (sessions, tools) = (json!(stage.host.sessions()), json!(stage.app.tools()));

    stage.restart().await;
    assert_eq!((json!(stage.host.sessions()), json!(stage.app.tools())), (sessions, tools));
    assert_eq!(stage.armed().await, ["chat-2"]);
    let steps = json!([keyed("k", "again"), wake("third"), wake_in("user-2", "chat-3", "m")]);
    let results = run(&stage.host.tab(view.token()).unwrap(), steps).await;
    assert_eq!(outcomes(&results), ["joined", "delivered", "delivered"]);
    assert_eq!(results[0]["id"], waiting[0]["id"]);
    stage.restart().await;
    assert_eq!(stage.messages("chat-1").await, ["first", "second", "third"]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn s8_routes_and_tools_run_one_at_a_time_on_one_instance() {
    let stage = Stage::new().await;
    let steps = json!([op("count"), { "op": "sleep", "ms": 1 }, increment("n"), op("count")]);
    let routes = join_all((0..10).map(|_| spawn(&stage.tab, steps.clone())));
    let tools = join_all((0..10).map(|_| crate::harness::run_tool(&stage.chat, "probe__t1", steps.clone())));
    let (routes, tools) = tokio::join!(routes, tools);
    for results in routes.into_iter().map(|call| call.unwrap().unwrap()).chain(tools) {
        let n = results[2].as_u64().unwrap();
        assert_eq!(results, json!([2 * n - 1, null, n, 2 * n]));
    }
    assert_eq!(stage.stored("n").await.unwrap(), "20");
}

#[tokio::test]
async fn s8_notices_share_that_instance_and_polls_have_their_own_which_registers_nothing() {
    let stage = Stage::new().await;
    program(&stage.app, "notice", json!([op("count")])).await;
    stage.run(json!([op("count"), wake("m"), op("withdraw")])).await;
    program(&stage.app, "load", json!([register(&["late"])])).await;
    stage.poll(json!([op("count")])).await.unwrap();
    assert_eq!(reports(&stage.app, "poll")[0]["results"], json!([1]));
    assert_eq!(stage.step(op("count")).await, 3);
    assert_eq!(stage.app.tools().len(), 8);
}

#[tokio::test]
async fn s8_a_slow_poll_freezes_no_page() {
    let stage = Stage::new().await;
    let page = async {
        let poll = stage.paused("poll").await;
        assert_eq!(stage.step(increment("n")).await, 1);
        poll.release();
    };
    tokio::join!(stage.poll(json!([pause("poll")])), page).0.unwrap();
}

#[tokio::test]
async fn s8_an_app_that_computes_without_end_holds_up_no_other_even_on_one_thread() {
    let stage = Stage::limited("cpu-time = '1h'\ncall-time = '1h'").await;
    let greedy = stage.host.probe("greedy", "").await;
    let spinning =
        spawn(&greedy.view("user-1").await.unwrap(), json!([write("spin.reached", ""), op("spin")]));
    Pause::reached(stage.host.state_dir(), "spin").await;
    assert_eq!(stage.outcome(wake("m")).await, "delivered");
    assert!(!spinning.is_finished());
    soon("the shutdown", stage.host.shutdown()).await;
}

#[tokio::test]
async fn s9_a_deleted_sessions_id_is_never_registered_again() {
    let mut stage = Stage::new().await;
    let (doomed, _) = stage.join("chat-2", "user-1").await;
    refused(stage.host.session("chat-2", "user-2").await, Code::SessionConflict, &[]);
    doomed.delete().await.unwrap();
    refused(doomed.call("probe__t1", &json!({})).await, Code::NoSuchSession, &[]);
    refused(doomed.open(&stage.app).await, Code::NoSuchSession, &[]);
    for _ in 0..2 {
        refused(stage.host.session("chat-2", "user-1").await, Code::SessionConflict, &["chat-2"]);
        refused(stage.host.next_turn_within(Some("chat-2"), Duration::ZERO).await, Code::NoSuchSession, &[]);
        stage.restart().await;
    }
}

#[tokio::test]
async fn s9_only_the_apps_of_its_user_hear_of_a_deleted_session() {
    let stage = Stage::new().await;
    for (session, user) in [("of-a-stranger", "user-2"), ("without-a-tab", "user-1")] {
        stage.host.session(session, user).await.unwrap().delete().await.unwrap();
    }
    let notices = stage.notices().await;
    let told = ["/subject", "/user", "/session"].map(|pointer| field(&notices, pointer));
    assert_eq!(told, [["session.deleted"], ["user-1"], ["without-a-tab"]]);
}
