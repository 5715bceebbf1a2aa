//! Section L: each limit, set as the config file sets it, on both of its sides.

use std::fs;
use std::time::Duration;

use futures_util::future::{join_all, select_all};
use serde_json::{Value, json};
use wakehost::{Code, Limits, Message};

use super::stage::{Stage, advance, denied, event, refused, spawn};
use super::steps::*;
use crate::harness::{AppFolder, Scratch, limits, post, reports, run, soon, try_run};

const MIB: usize = 1 << 20;

#[test]
fn the_defaults_are_those_of_the_contract() {
    let table = "
        slots = 3\n memory = '256MiB'\n cpu-time = '5s'\n call-time = '30s'\n disk = '256MiB'\n files = 20000
        handles = 256\n body = '16MiB'\n store-key = '1KiB'\n event = '256KiB'\n waiting-calls = 1024
        waiting-bytes = '64MiB'\n waiting-wakes = 16\n wake-burst = 120\n wake-interval = '6s'\n poll-wakes = 200
        turn-time = '1h'\n tools = 128\n tool-size = '64KiB'\n monitor-interval = '100ms'\n event-replay = '1MiB'
        compile-cache = '2GiB'\n log = '1MiB'\n package = '128MiB'\n package-files = 4096\n component = '64MiB'";
    assert_eq!(toml::from_str::<Limits>(table).unwrap(), Limits::default());
    assert!(toml::from_str::<Limits>("cpu_time = '1s'").is_err());
}

#[tokio::test]
async fn slots_bound_the_running_services() {
    let stage = Stage::limited("slots = 2").await;
    stage.host.probe("second", "").await.start().await.unwrap();
    refused(stage.host.probe("third", "").await.start().await, Code::ServiceLimit, &["slots"]);
}

#[tokio::test]
async fn memory_past_the_limit_fails_in_the_guest() {
    let stage = Stage::limited("memory = '8MiB'").await;
    let allocate = |bytes| json!({ "op": "allocate", "bytes": bytes });
    let results = stage.run(json!([allocate(6 * MIB), allocate(2 * MIB), op("count")])).await;
    assert_eq!(json!([results[0], results[1]["error"], results[2]]), json!([null, "out-of-memory", 1]));
    assert!((6 * MIB..=8 * MIB).contains(&(stage.app.status().memory as usize)));
}

#[tokio::test]
async fn cpu_time_counts_computing_in_one_call_and_not_waiting() {
    let stage = Stage::limited("cpu-time = '2s'").await;
    stage.run(json!([{ "op": "spin", "ms": 50 }, { "op": "sleep", "ms": 2200 }])).await;
    refused(try_run(&stage.tab, json!([set("a", "1"), op("spin")])).await, Code::CpuLimit, &["cpu-time"]);
    assert_eq!(stage.step(get("a")).await, json!(null));
}

#[tokio::test]
async fn call_time_counts_waiting() {
    let stage = Stage::limited("call-time = '1h'").await;
    let held = stage.hold(json!([]), json!([])).await;
    advance(Duration::from_secs(50 * 60)).await;
    held.release().await.unwrap();

    let call = spawn(&stage.tab, json!([set("a", "1"), pause("for ever")]));
    stage.paused("for ever").await;
    advance(Duration::from_secs(3600)).await;
    refused(soon("the timeout", call).await.unwrap(), Code::Timeout, &["call-time"]);
    assert_eq!(stage.step(get("a")).await, json!(null));
}

#[tokio::test]
async fn disk_covers_the_store_and_the_files_together_across_restarts() {
    let mut stage = Stage::limited("disk = '1MiB'").await;
    let third = || times("a", 400_000);
    assert_eq!(stage.run(json!([set("a", third()), write("a", third())])).await, json!([null, null]));
    for _ in 0..2 {
        denied(&stage.step(set("b", third())).await, "quota_exceeded", &["disk"]);
        assert!(stage.step(write("b", third())).await["error"].is_string());
        stage.step(json!({ "op": "remove", "path": "b" })).await;
        assert_eq!(stage.step(set("a", third())).await, json!(null));
        stage.restart().await;
    }
    stage.fails(json!([delete("a"), op("fail")])).await;
    denied(&stage.step(set("b", third())).await, "quota_exceeded", &[]);
    assert_eq!(stage.run(json!([delete("a"), set("b", third())])).await, json!([null, null]));
}

#[tokio::test]
async fn disk_that_a_call_staged_comes_back_with_its_rollback() {
    let stage = Stage::limited("disk = '1MiB'").await;
    let most = || set("a", times("a", 900_000));
    stage.fails(json!([most(), op("trap")])).await;
    assert_eq!(stage.app.status().disk, 0);
    assert_eq!(stage.step(most()).await, json!(null));
}

#[tokio::test]
async fn files_past_the_limit_are_an_error_until_one_is_removed() {
    let stage = Stage::limited("files = 3").await;
    assert_eq!(stage.step(repeat(3, write("$n", ""))).await, json!([null]));
    assert!(stage.step(write("3", "")).await["error"].is_string());
    assert_eq!(
        stage.run(json!([{ "op": "remove", "path": "0" }, write("3", "")])).await,
        json!([null, null])
    );
}

#[tokio::test]
async fn handles_past_the_limit_are_an_error_that_the_guest_can_handle() {
    let stage = Stage::limited("handles = 32").await;
    let open = json!({ "op": "open", "path": "a" });
    let results = stage.run(vec![open.clone(); 33].into()).await;
    assert_eq!(results[24], 24);
    assert!(results[32]["error"].is_string(), "{results}");
    assert!(stage.run(json!([{ "op": "close", "handle": 0 }, open])).await[1].is_number());
}

#[tokio::test]
async fn body_bounds_a_request_and_a_response() {
    let stage = Stage::limited("body = '10000'").await;
    assert_eq!(stage.tab.route(post("/echo", vec![0; 10_000])).await.unwrap().body().len(), 10_000);
    refused(stage.tab.route(post("/length", vec![0; 10_001])).await, Code::TooLarge, &["body", "10,001"]);
    let long = json!([{ "op": "respond", "body": times("a", 10_001) }]);
    refused(try_run(&stage.tab, long).await, Code::TooLarge, &["body"]);
}

#[tokio::test]
async fn body_bounds_a_tools_arguments_and_result() {
    let stage = Stage::limited("body = '10000'").await;
    for (size, code) in [(10_000, None), (10_001, Some(Code::TooLarge))] {
        let arguments = json!({ "a": "a".repeat(size - r#"{"a":""}"#.len()) });
        assert_eq!(stage.chat.call("probe__t1", &arguments).await.unwrap().code, code);
        assert_eq!(stage.tool("t1", json!([{ "op": "result", "text": times("a", size) }])).await.code, code);
    }
    let in_parts =
        json!({ "op": "result", "text": times("a", 6000), "media": [["image/png", times("a", 6000)]] });
    assert_eq!(stage.tool("t1", json!([in_parts])).await.code, Some(Code::TooLarge));
}

#[tokio::test]
async fn body_bounds_the_effects_that_one_call_stages() {
    let stage = Stage::limited("body = '10000'").await;
    let part = || times("a", 4000);
    let results =
        stage.run(json!([set("a", part()), publish(part()), set("b", part()), publish(part())])).await;
    assert_eq!(json!([results[0], results[1]]), json!([null, null]));
    denied(&results[2], "too_large", &["body"]);
    denied(&results[3], "too_large", &["body"]);
    assert_eq!(stage.step(set("b", part())).await, json!(null));
    for empty in [publish(""), delete("$n"), set("$n", "")] {
        denied(&stage.step(repeat(10_000, empty)).await[0], "too_large", &[]);
    }
}

#[tokio::test]
async fn a_store_key_and_an_event_are_bounded_in_bytes() {
    let stage = Stage::limited("store-key = '10'\nevent = '100'").await;
    assert_eq!(
        stage.run(json!([set(times("é", 5), ""), publish(times("a", 100))])).await,
        json!([null, null])
    );
    denied(&stage.step(set("éééééa", "")).await, "too_large", &["store-key"]);
    denied(&stage.step(publish(times("a", 101))).await, "too_large", &["event"]);
}

/// Sends these requests while a call runs. Asserts that one is `busy` at once, and the others succeed.
async fn one_is_busy(limit: &str, bodies: &[usize]) {
    let stage = Stage::limited(limit).await;
    let other = stage.chat.open(&stage.host.probe("other", "").await).await.unwrap();
    let held = stage.hold(json!([]), json!([])).await;
    let calls = bodies.iter().map(|&size| Box::pin(stage.tab.route(post("/length", vec![0; size]))));
    let (first, _, waiting) = soon("a refusal", select_all(calls)).await;
    refused(first, Code::Busy, &[limit.split_once(' ').unwrap().0]);
    run(&other, json!([])).await;
    held.pause.release();
    assert!(join_all(waiting).await.iter().all(Result::is_ok));
    stage.tab.route(post("/length", vec![0; bodies[0]])).await.unwrap();
}

#[tokio::test]
async fn waiting_calls_are_those_behind_the_one_that_runs() {
    one_is_busy("waiting-calls = 4", &[0; 5]).await;
}

#[tokio::test]
async fn waiting_bytes_bound_the_bodies_that_wait() {
    one_is_busy("waiting-bytes = '100000'", &[40_000; 3]).await;
}

#[tokio::test]
async fn waiting_wakes_are_per_app_and_session() {
    let stage = Stage::limited("waiting-wakes = 2").await;
    stage.join("chat-2", "user-1").await;
    let other = stage.chat.open(&stage.host.probe("other", "").await).await.unwrap();
    let results = stage.run(json!([wake("m"), wake("m"), wake("m"), wake_in("user-1", "chat-2", "m")])).await;
    assert_eq!(outcomes(&results), ["delivered", "delivered", "failed queue_full", "delivered"]);
    denied(&results[2], "queue_full", &["waiting-wakes"]);
    assert_eq!(outcomes(&run(&other, json!([wake("m")])).await), ["delivered"]);
    let _started = stage.chat.next_turn().await;
    assert_eq!(outcomes(&stage.run(json!([wake("m"), wake("m")])).await), ["delivered", "failed queue_full"]);
}

fn delivered(results: &Value) -> usize {
    outcomes(results).iter().filter(|&outcome| outcome == "delivered").count()
}

#[tokio::test]
async fn wakes_come_in_a_burst_and_then_one_for_each_interval() {
    let stage = Stage::limited("wake-burst = 3\nwake-interval = '1h'").await;
    stage.join("chat-2", "user-1").await;
    for (minutes, allowed) in [(0, 3), (50, 0), (10, 1), (120, 2), (6000, 3)] {
        advance(Duration::from_secs(minutes * 60)).await;
        let results = stage.run(vec![wake("m"); 4].into()).await;
        assert_eq!(delivered(&results), allowed, "after {minutes} more minutes");
        denied(&results[3], "rate_limited", &["wake-burst"]);
    }
    assert_eq!(stage.outcome(wake_in("user-1", "chat-2", "m")).await, "delivered");
}

#[tokio::test]
async fn restarting_its_service_gives_an_app_no_new_burst() {
    let stage = Stage::limited("wake-burst = 1\nwake-interval = '1h'").await;
    assert_eq!(stage.outcome(wake("m")).await, "delivered");
    stage.reload(json!([])).await.unwrap();
    assert_eq!(stage.outcome(wake("m")).await, "failed rate_limited");
}

#[tokio::test]
async fn poll_wakes_are_per_day_and_leave_routes_alone() {
    let stage = Stage::limited("poll-wakes = 2").await;
    for (hours, allowed) in [(0, 2), (11, 0), (24, 2)] {
        advance(Duration::from_secs(hours * 3600)).await;
        stage.poll(vec![wake("m"); 3].into()).await.unwrap();
        let results = reports(&stage.app, "poll").pop().unwrap()["results"].take();
        assert_eq!(delivered(&results), allowed, "after {hours} more hours");
        denied(&results[2], "rate_limited", &["poll-wakes"]);
        assert_eq!(stage.outcome(wake("m")).await, "delivered");
    }
}

#[tokio::test]
async fn turn_time_interrupts_a_turn_that_nobody_finishes() {
    let stage = Stage::limited("turn-time = '2h'").await;
    let persons = stage.chat.begin_turn(Message::default()).await.unwrap();
    stage.step(wake("m")).await;
    advance(Duration::from_secs(110 * 60)).await;
    assert!(stage.notices().await.is_empty() && stage.host.turn(persons.id()).is_ok());
    advance(Duration::from_secs(10 * 60)).await;
    let turn = stage.turn().await;
    advance(Duration::from_secs(120 * 60)).await;
    soon("the turn to end", turn.ended()).await;
    assert_eq!(stage.endings().await, ["interrupted"]);
}

#[tokio::test]
async fn tools_are_counted_over_all_scopes() {
    let stage = Stage::limited("tools = 8").await;
    let eight = repeat(8, register(&["t$n"]));
    refused(stage.reload(json!([eight, register(&["ninth"])])).await, Code::LoadFailed, &["tools", "8"]);
    stage
        .reload(json!([when("", eight), when("red", register(&["t1"])), when("blue", register(&["ninth"]))]))
        .await
        .unwrap();
    stage.scoped("chat-2", "red").await.open(&stage.app).await.unwrap();
    refused(stage.scoped("chat-3", "blue").await.open(&stage.app).await, Code::LoadFailed, &["tools"]);
}

#[tokio::test]
async fn tool_size_covers_the_description_and_the_schemas() {
    let stage = Stage::limited("tool-size = '1000'").await;
    let schema = r#"{"type":"object"}"#;
    let of_size = |size: usize| {
        let description = times("a", size - 2 * schema.len());
        json!([register_one(
            json!({ "name": "t1", "description": description, "inputSchema": schema, "outputSchema": schema })
        )])
    };
    stage.reload(of_size(1000)).await.unwrap();
    refused(stage.reload(of_size(1001)).await, Code::LoadFailed, &["t1", "tool-size"]);
}

#[tokio::test]
async fn a_monitor_may_not_be_faster_than_the_shortest_interval() {
    let host = Scratch::limited("monitor-interval = '2s'").await;
    host.probe("probe", "[monitors.watch]\nevery = '2s'").await;
    let hasty = AppFolder::probe("probe", "[monitors.watch]\nevery = '1999ms'");
    refused(host.install(hasty).await, Code::BadManifest, &["monitor-interval"]);
}

#[tokio::test]
async fn a_page_further_behind_than_event_replay_is_reset() {
    let stage = Stage::limited("event-replay = '10000'").await;
    let start = stage.tab.events(None).unwrap().position().to_owned();
    for first in ["note", "note", "reset"] {
        stage.step(publish(times("a", 4000))).await;
        assert_eq!(event(&mut stage.tab.events(Some(&start)).unwrap()).await.0, first);
    }
}

#[tokio::test]
async fn the_log_keeps_its_latest_lines() {
    let stage = Stage::limited("log = '10000'").await;
    stage.step(repeat(5, log(json!(["line $n ", times("a", 1000)])))).await;
    assert!(stage.logged("line 0 "));
    stage.step(repeat(20, log(json!(["line 1$n ", times("a", 1000)])))).await;
    assert!(!stage.logged("line 0 ") && stage.logged("line 119 "));
    for flood in [log(times("a", 50_000)), repeat(20_000, log(""))] {
        stage.step(flood).await;
        let lines = stage.app.log(0);
        assert!(lines.iter().map(|line| line.text.len().max(1)).sum::<usize>() <= 10_000);
    }
}

#[tokio::test]
async fn the_compile_cache_lets_its_least_used_entry_go() {
    let cache = tempfile::tempdir().unwrap();
    let entries = || fs::read_dir(&cache).unwrap().map(|entry| entry.unwrap().path()).collect::<Vec<_>>();
    // Each install is on a new host, which has nothing compiled in memory.
    let install = async |limit: u64, variant: &str| {
        let (folder, limits) = (cache.path().to_owned(), limits(&format!("compile-cache = '{limit}'")));
        let host = Scratch::with(move |builder| builder.limits(limits.clone()).cache_dir(&folder)).await;
        let before = entries();
        host.install(super::abi::app(variant)).await.unwrap();
        entries().into_iter().find(|entry| !before.contains(entry))
    };
    let first = install(1 << 30, "first").await.unwrap();
    let two_and_a_half = first.metadata().unwrap().len() * 5 / 2;
    let second = install(two_and_a_half, "other").await.unwrap();
    assert_eq!(install(two_and_a_half, "first").await, None);
    let third = install(two_and_a_half, "third").await.unwrap();
    assert_eq!([first, second, third].map(|entry| entry.exists()), [true, false, true]);
}

#[tokio::test]
async fn a_package_its_files_and_its_component_are_bounded() {
    let folder = AppFolder::probe("probe", "");
    let size = |file| folder.path().join(file).metadata().unwrap().len();
    let whole = ["wakehost.toml", "app.wasm", "view/index.html"].map(size).iter().sum();
    for (name, needed) in [("package", whole), ("package-files", 3), ("component", size("app.wasm"))] {
        Scratch::limited(&format!("{name} = {needed}")).await.probe("probe", "").await;
        let host = Scratch::limited(&format!("{name} = {}", needed - 1)).await;
        refused(host.install(&folder).await, Code::TooLarge, &[name]);
    }
}
