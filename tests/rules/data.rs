//! D1 to D3: transactions, the output gate, and events.

use futures_util::FutureExt;
use rusqlite::Connection;
use serde_json::{Value, json};
use wakehost::{Code, Events};

use super::stage::{Running, Stage, database, denied, event, refused, spawn};
use super::steps::*;
use crate::harness::{eventually, program, reports, run, soon};

/// One effect of each kind.
fn effects() -> Value {
    let steps = [set("a", "1"), wake("m"), arm("user-1", "chat-1"), publish("effect"), log("it ran")];
    json!({ "op": "repeat", "times": 1, "steps": steps })
}

/// Whether the write, the wake, the arm and the event of [`effects`] took effect.
async fn taken(stage: &Stage, events: &mut Events) -> [bool; 4] {
    stage.step(publish("end")).await;
    let published = until_end(events).await.contains(&"effect".into());
    let (written, woken) = (stage.stored("a").await.is_some(), stage.try_turn().await.is_some());
    [written, woken, !stage.armed().await.is_empty(), published]
}

#[tokio::test]
async fn d1_effects_commit_together_whatever_the_http_status() {
    let stage = Stage::new().await;
    let mut events = stage.tab.events(None).unwrap();
    stage.run(json!([effects(), { "op": "respond", "status": 500 }])).await;
    assert_eq!(taken(&stage, &mut events).await, [true; 4]);
}

#[tokio::test]
async fn d1_a_call_that_does_not_return_ok_leaves_only_its_log_lines_and_files() {
    let too_large = json!({ "op": "respond", "body": times("a", 70_000) });
    for (fault, code) in
        [(op("fail"), Code::GuestError), (op("trap"), Code::Trap), (too_large, Code::TooLarge)]
    {
        let stage = Stage::limited("body = '64KiB'").await;
        let mut events = stage.tab.events(None).unwrap();
        assert_eq!(stage.fails(json!([effects(), write("file", "stays"), fault])).await.code, code);
        assert_eq!(taken(&stage, &mut events).await, [false; 4], "{code}");
        assert!(stage.logged("it ran"));
        assert_eq!(stage.step(read("file")).await, "stays");
    }
}

#[tokio::test]
async fn d1_nothing_shows_before_the_call_returns() {
    let stage = Stage::new().await;
    let mut events = stage.tab.events(None).unwrap();
    let held = stage.hold(json!([effects()]), json!([])).await;
    assert_eq!(stage.stored("a").await, None);
    assert!(stage.try_turn().await.is_none() && events.next().now_or_never().is_none());
    assert!(stage.app.status().monitors.iter().all(|monitor| monitor.armed == 0));
    held.release().await.unwrap();
    assert_eq!(taken(&stage, &mut events).await, [true; 4]);
}

#[tokio::test]
async fn d1_tools_loads_polls_and_notices_are_transactions_too() {
    for (last, kept) in [(op("count"), true), (op("fail"), false)] {
        let stage = Stage::new().await;
        stage.tool("t1", json!([set("tool", "1"), { "op": "result", "isError": true }, last])).await;
        _ = stage.poll(json!([set("poll", "1"), last])).await;
        program(&stage.app, "notice", json!([set("notice", "1"), last])).await;
        stage.run(json!([wake("m"), op("withdraw")])).await;
        stage.notices().await;
        _ = stage.reload(json!([set("load", "1"), last])).await;
        for key in ["tool", "poll", "notice", "load"] {
            assert_eq!(stage.stored(key).await.is_some(), kept, "{key}");
        }
    }
}

#[tokio::test]
async fn d1_a_call_reads_its_own_writes() {
    let stage = Stage::new().await;
    stage.run(json!([set("k/a", "old"), set("k/b", "old"), set("k/d", "old")])).await;
    let scan = json!({ "op": "scan", "prefix": "k/", "limit": 10 });
    let armed = json!({ "op": "armed", "monitor": "watch" });
    let writes = [set("k/a", "new"), delete("k/b"), set("k/c", ""), arm("user-1", "chat-1")];
    let results = stage.run([writes, [get("k/a"), get("k/b"), scan, armed]].concat().into()).await;
    assert_eq!((&results[4], &results[5]), (&json!("new"), &json!(null)));
    assert_eq!(results[6], json!([["k/a", "new"], ["k/c", ""], ["k/d", "old"]]));
    assert_eq!(results[7][0]["session"], "chat-1");
}

#[tokio::test]
async fn a_scan_pages_through_its_prefix_in_byte_order() {
    let mut stage = Stage::new().await;
    let inside = ["k%", "k%\0", "k%Z", "k%a", "k%\u{ff5e}", "k%😀", "k%\u{10ffff}", "k%\u{10ffff}a"];
    stage.run(inside.iter().chain(&["k", "k&", "K%", "kx"]).map(|key| set(*key, "v")).collect()).await;
    stage.restart().await;
    let mut keys = Vec::new();
    loop {
        let page =
            stage.step(json!({ "op": "scan", "prefix": "k%", "after": keys.last(), "limit": 3 })).await;
        match page.as_array().unwrap().as_slice() {
            [] => break,
            page @ ([_] | [_, _] | [_, _, _]) => keys.extend(page.iter().map(|entry| entry[0].clone())),
            page => panic!("the page is past its limit: {page:?}"),
        }
    }
    assert_eq!(keys, inside);
}

#[tokio::test]
async fn d1_a_poll_whose_reads_have_changed_is_rolled_back_and_runs_again() {
    let scan = json!({ "op": "scan", "prefix": "k", "limit": 10 });
    for (reading, meanwhile, runs) in [
        (get("k1"), set("k1", "new"), 2),
        (get("k1"), delete("k1"), 2),
        (get("k2"), set("k2", "new"), 2),
        (scan.clone(), set("k2", "new"), 2),
        (json!({ "op": "armed", "monitor": "watch" }), arm("user-1", "chat-2"), 2),
        (get("k1"), set("unread", "new"), 1),
        (scan, set("unread", "new"), 1),
    ] {
        let stage = Stage::new().await;
        stage.join("chat-2", "user-1").await;
        stage.run(json!([set("k1", "old"), arm("user-1", "chat-1")])).await;
        let page = async {
            let poll = stage.paused("poll").await;
            stage.step(meanwhile.clone()).await;
            poll.release();
        };
        let steps = json!([reading, increment("polls"), wake("woke"), lines(json!(["line"])), pause("poll")]);
        tokio::join!(stage.poll(steps), page).0.unwrap();
        assert_eq!(reports(&stage.app, "poll").len(), runs, "{reading}, {meanwhile}");
        assert_eq!(stage.stored("polls").await.unwrap(), "1");
        assert_eq!(stage.messages("chat-1").await, ["woke", "line"]);
    }
}

#[tokio::test]
async fn d1_a_poll_never_commits_in_the_middle_of_another_call() {
    let stage = Stage::new().await;
    stage.poll(json!([])).await.unwrap();
    let held = stage.hold(json!([get("n")]), json!([increment("n")])).await;
    let page = async {
        eventually("the poll", async || reports(&stage.app, "poll").get(1).map(drop)).await;
        held.release().await.unwrap()
    };
    let (polled, results) = tokio::join!(stage.poll(json!([increment("n")])), page);
    polled.unwrap();
    assert_eq!(results, json!([null, null, 1]));
    assert_eq!(stage.stored("n").await.unwrap(), "2");
}

/// Holds the database's write lock, so that the host's next commit waits as for a slow disk.
pub fn stall(stage: &Stage) -> Connection {
    let disk = Connection::open(database(stage.host.state_dir())).unwrap();
    disk.execute_batch("BEGIN IMMEDIATE").unwrap();
    disk
}

/// Ends a stall, and has every commit fail that adds to an app's store.
fn fail_writes(disk: &Connection) {
    let fault =
        "CREATE TRIGGER fault BEFORE INSERT ON entries BEGIN SELECT RAISE(ABORT, 'no room'); END; COMMIT";
    disk.execute_batch(fault).unwrap();
}

/// A call with [`effects`], and one that only reads them, both run to their end.
async fn write_then_read(stage: &Stage) -> [Running; 2] {
    let calls = [json!([op("count"), effects()]), json!([get("a"), log("it read")])];
    let calls = calls.map(|steps| spawn(&stage.tab, steps));
    eventually("the later call", async || stage.logged("it read").then_some(())).await;
    calls
}

#[tokio::test]
async fn d2_replies_events_and_turns_wait_for_the_disk_while_later_calls_run() {
    let stage = Stage::new().await;
    let idle = stage.chat.open(&stage.host.probe("idle", "").await).await.unwrap();
    let mut events = stage.tab.events(None).unwrap();
    let disk = stall(&stage);
    let [writer, reader] = write_then_read(&stage).await;
    let mut turn = Box::pin(stage.turn());
    assert!((&mut turn).now_or_never().is_none());
    assert_eq!(run(&idle, json!([get("a")])).await, json!([null]));
    assert!(!writer.is_finished() && !reader.is_finished());
    assert!((&mut turn).now_or_never().is_none() && events.next().now_or_never().is_none());

    drop(disk);
    writer.await.unwrap().unwrap();
    assert_eq!(reader.await.unwrap().unwrap()[0], "1");
    assert_eq!(turn.await.info().message.as_deref(), Some("m"));
    assert_eq!(event(&mut events).await.1, "effect");
}

#[tokio::test]
async fn d2_an_http_request_waits_for_the_apps_earlier_commits() {
    let stage = Stage::new().await;
    let server = super::grants::Server::start().await;
    let app = stage.host.probe("probe", &server.asked()).await;
    app.set_grants(server.granted()).await.unwrap();
    stage.run(json!([])).await;
    let disk = stall(&stage);
    let _writer = spawn(&stage.tab, json!([set("a", "1")]));
    let fetcher = spawn(&stage.tab, json!([log("about to fetch"), server.fetch()]));
    eventually("the later call", async || stage.logged("about to fetch").then_some(())).await;
    tokio::time::sleep(std::time::Duration::from_millis(100)).await;
    assert_eq!(server.requests(), 0);
    drop(disk);
    assert_eq!(fetcher.await.unwrap().unwrap()[1]["status"], 200);
}

#[tokio::test]
async fn d2_a_failed_commit_fails_every_call_that_waits_for_it_and_replaces_the_instance() {
    let stage = Stage::new().await;
    let mut events = stage.tab.events(None).unwrap();
    let disk = stall(&stage);
    let calls = write_then_read(&stage).await;
    fail_writes(&disk);
    for call in calls {
        refused(soon("a call", call).await.unwrap(), Code::StorageFailed, &[]);
    }
    let count = async || crate::harness::try_run(&stage.tab, json!([op("count")])).await.ok();
    assert_eq!(eventually("the host to recover", count).await[0], 1);
    assert_eq!(taken(&stage, &mut events).await, [false; 4]);
}

#[tokio::test]
async fn d2_a_notice_that_fails_with_an_earlier_commit_runs_again_unprompted() {
    let stage = Stage::new().await;
    program(&stage.app, "notice", json!([pause("notice")])).await;
    stage.step(wake("m")).await;
    let writer = stage.hold(json!([set("a", "1")]), json!([])).await;
    stage.turn().await.finish().await.unwrap();
    let disk = stall(&stage);
    writer.pause.release();
    let handler = stage.paused("notice").await;
    fail_writes(&disk);
    refused(soon("the writer", writer.call).await.unwrap(), Code::StorageFailed, &[]);
    handler.release();
    eventually("a second run", async || (reports(&stage.app, "notice").len() == 2).then_some(())).await;
}

/// The data of the app's events, up to one that says `end`.
async fn until_end(events: &mut Events) -> Vec<String> {
    let mut seen = Vec::new();
    while let (_, data) = event(events).await
        && data != "end"
    {
        seen.push(data);
    }
    seen
}

#[tokio::test]
async fn d3_an_event_reaches_its_audience_in_order_live_and_in_replay() {
    let stage = Stage::new().await;
    let other = stage.chat.open(&stage.host.probe("other", "").await).await.unwrap();
    let pages = [
        (stage.tab.clone(), &["all", "user-1", "chat-1"][..]),
        (stage.join("chat-2", "user-1").await.1, &["all", "user-1"]),
        (stage.app.view("user-1").await.unwrap(), &["all", "user-1"]),
        (stage.join("chat-3", "user-2").await.1, &["all"]),
        (other.clone(), &[]),
    ];
    let live: Vec<_> = pages.iter().map(|(tab, _)| tab.events(None).unwrap()).collect();
    let to = |audience: &str, id: &str| with(publish(id), json!({ audience: id }));
    stage.run(json!([publish("all"), to("user", "user-1")])).await;
    stage.tool("t1", json!([to("session", "chat-1"), publish("end")])).await;
    run(&other, json!([publish("end")])).await;
    for ((tab, expected), mut live) in pages.into_iter().zip(live) {
        let mut replay = tab.events(Some(live.position())).unwrap();
        assert_eq!(until_end(&mut live).await, expected);
        assert_eq!(until_end(&mut replay).await, expected);
    }
}

#[tokio::test]
async fn d3_a_page_that_reconnects_gets_what_it_missed_or_a_reset() {
    let mut stage = Stage::new().await;
    let mut events = stage.tab.events(None).unwrap();
    stage.run(json!([publish("seen"), publish("missed"), publish("end")])).await;
    let seen = soon("an event", events.next()).await.unwrap().id.clone();
    assert_eq!(until_end(&mut stage.tab.events(Some(&seen)).unwrap()).await, ["missed"]);
    assert_eq!(event(&mut stage.tab.events(Some("no id")).unwrap()).await.0, "reset");
    stage.restart().await;
    stage.step(repeat(5, publish("of the next host"))).await;
    assert_eq!(event(&mut stage.tab.events(Some(&seen)).unwrap()).await.0, "reset");
}

#[tokio::test]
async fn d3_a_page_that_does_not_read_is_dropped_and_one_that_reads_is_not() {
    let stage = Stage::limited("event-replay = '64KiB'").await;
    let (mut reading, mut idle) = (stage.tab.events(None).unwrap(), stage.tab.events(None).unwrap());
    for _ in 0..100 {
        stage.step(publish(times("a", 30_000))).await;
        assert_eq!(event(&mut reading).await.1.len(), 30_000);
    }
    let mut buffered = 0;
    while soon("the end of the events", idle.next()).await.is_some() {
        buffered += 1;
    }
    assert!(buffered < 50, "{buffered} events were kept for it");
}

#[tokio::test]
async fn d3_an_app_cannot_forge_the_hosts_events_or_break_out_of_a_name() {
    let stage = Stage::new().await;
    for name in ["", "a\nid: 7", "a\rb", "reset", "wakehost.reload"] {
        denied(&stage.step(with(publish("x"), json!({ "name": name }))).await, "bad_event", &[]);
    }
}

#[tokio::test]
async fn d3_a_pages_events_end_when_its_tab_closes() {
    let stage = Stage::new().await;
    let (_, theirs) = stage.join("chat-2", "user-2").await;
    let mut events = stage.tab.events(None).unwrap();
    stage.chat.close(&stage.app, true).await.unwrap();
    run(&theirs, json!([publish("later")])).await;
    assert!(soon("the end of the events", events.next()).await.is_none());
    refused(stage.tab.events(None), Code::NoSuchTab, &[]);
}
