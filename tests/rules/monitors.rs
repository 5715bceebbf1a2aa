//! Section M: monitors, arms, and the wakes that lines make.

use std::time::Duration;

use serde_json::{Value, json};
use wakehost::{Code, MonitorStatus};

use super::stage::{Stage, advance, denied, field, refused};
use super::steps::*;
use crate::harness::{Scratch, eventually, program, reports, run_tool};

/// With `watch` armed for `chat-1`.
async fn armed(limits: &str) -> Stage {
    let stage = Stage::limited(limits).await;
    stage.step(arm("user-1", "chat-1")).await;
    stage
}

async fn emit(stage: &Stage, texts: Value) {
    stage.poll(json!([lines(texts)])).await.unwrap();
}

fn watch(stage: &Stage) -> MonitorStatus {
    stage.app.status().monitors.into_iter().find(|monitor| monitor.name == "watch").unwrap()
}

fn polls(stage: &Stage) -> usize {
    field(&reports(&stage.app, "poll"), "/subject").iter().filter(|&monitor| monitor == "watch").count()
}

#[tokio::test]
async fn m1_a_monitor_is_polled_while_its_service_runs_and_wakes_with_its_tools() {
    let mut stage = Stage::on(Scratch::new().await).await;
    stage.step(arm("user-1", "chat-1")).await;
    stage.restart().await;
    program(&stage.app, "poll", json!([when("watch", lines(json!(["build 7 failed"])))])).await;
    let turn = stage.turn().await;
    assert!(turn.info().message.as_ref().unwrap().starts_with("build 7 failed"));
    assert_eq!(turn.info().answer_tools, ["probe__t2"]);
    eventually("more polls", async || (polls(&stage) >= 3).then_some(())).await;

    stage.app.stop().await.unwrap();
    let before = polls(&stage);
    advance(Duration::from_secs(60)).await;
    stage.host.probe("other", "").await.start().await.unwrap();
    assert_eq!(polls(&stage), before);
}

#[tokio::test]
async fn m1_a_monitor_is_never_polled_twice_at_once() {
    let stage = Stage::new().await;
    program(&stage.app, "poll", json!([op("count"), { "op": "sleep", "ms": 5 }, op("count")])).await;
    futures_util::future::try_join_all((0..3).map(|_| stage.app.poll("watch"))).await.unwrap();
    let counts: Value = reports(&stage.app, "poll").iter().map(|poll| poll["results"].clone()).collect();
    assert_eq!(counts, json!([[1, null, 2], [3, null, 4], [5, null, 6]]));
    refused(stage.app.poll("undeclared").await, Code::UnknownMonitor, &["undeclared"]);
}

#[tokio::test]
async fn m1_a_failing_poll_backs_off_and_shows_until_it_recovers() {
    let stage = Stage::on(Scratch::new().await).await;
    let fault = json!({ "op": "fail", "message": ["the server", " is down"] });
    program(&stage.app, "poll", json!([when("watch", fault)])).await;
    eventually("three failures", async || (watch(&stage).failures >= 3).then_some(())).await;
    assert!(watch(&stage).last_error.unwrap().contains("the server is down"));
    let log = stage.app.log(0);
    let times: Vec<_> =
        log.iter().filter(|line| line.text.contains("the server is down")).map(|line| line.at).collect();
    assert!(times[2] - times[1] >= 200, "no back-off from 100 ms: {times:?}");
    program(&stage.app, "poll", json!([])).await;
    eventually("the recovery", async || (watch(&stage).failures == 0).then_some(())).await;
}

#[tokio::test]
async fn m1_a_poll_that_traps_leaves_the_pages_instance_alone() {
    let stage = armed("").await;
    stage.step(op("count")).await;
    refused(stage.poll(json!([lines(json!(["lost"])), op("trap")])).await, Code::Trap, &[]);
    emit(&stage, json!(["kept"])).await;
    assert_eq!(stage.messages("chat-1").await, ["kept"]);
    assert_eq!(stage.step(op("count")).await, 2);
}

#[tokio::test]
async fn m2_arm_and_disarm_take_the_apps_own_monitors_and_sessions_that_it_may_wake() {
    let stage = Stage::new().await;
    stage.host.probe("other", "[monitors.theirs]\nevery = '1s'").await.start().await.unwrap();
    stage.host.session("of-a-stranger", "user-2").await.unwrap();
    for step in [arm, disarm] {
        let theirs = with(step("user-1", "chat-1"), json!({ "monitor": "theirs" }));
        denied(&stage.step(theirs).await, "unknown_monitor", &["theirs"]);
        for (user, session) in
            [("user-1", "unknown"), ("user-1", "of-a-stranger"), ("user-2", "of-a-stranger")]
        {
            denied(&stage.step(step(user, session)).await, "no_such_session", &[]);
        }
    }
    denied(&stage.step(json!({ "op": "armed", "monitor": "theirs" })).await, "unknown_monitor", &[]);
}

#[tokio::test]
async fn m2_arm_and_disarm_are_idempotent_and_tools_may_call_them() {
    let stage = Stage::new().await;
    for (step, count) in [(arm("user-1", "chat-1"), 1), (disarm("user-1", "chat-1"), 0)] {
        for _ in 0..2 {
            assert_eq!(run_tool(&stage.chat, "probe__t1", json!([step, step])).await, json!([null, null]));
            assert_eq!((stage.armed().await.len(), watch(&stage).armed), (count, count));
        }
    }
}

#[tokio::test]
async fn m3_each_nonempty_line_wakes_every_session_that_the_monitor_is_armed_for() {
    let stage = armed("").await;
    stage.join("chat-2", "user-2").await;
    stage.join("chat-3", "user-1").await;
    stage
        .run(json!([arm("user-2", "chat-2"), with(arm("user-1", "chat-3"), json!({ "monitor": "other" }))]))
        .await;
    emit(&stage, json!(["", " \n\u{feff}"])).await;
    assert!(stage.try_turn().await.is_none());
    emit(&stage, json!(["", " red ", ""])).await;
    for (session, expected) in [("chat-1", &["red"][..]), ("chat-2", &["red"]), ("chat-3", &[])] {
        assert_eq!(stage.messages(session).await, expected);
    }
}

#[tokio::test]
async fn m3_an_unarmed_line_wakes_no_one_then_or_later() {
    let stage = Stage::new().await;
    emit(&stage, json!(["before"])).await;
    stage.step(arm("user-1", "chat-1")).await;
    emit(&stage, json!(["during"])).await;
    stage.step(disarm("user-1", "chat-1")).await;
    emit(&stage, json!(["after"])).await;
    assert_eq!(stage.messages("chat-1").await, ["during"]);
}

#[tokio::test]
async fn m3_a_deleted_session_is_disarmed_and_a_read_only_one_is_not_woken() {
    let stage = armed("").await;
    let (doomed, _) = stage.join("chat-2", "user-1").await;
    stage.step(arm("user-1", "chat-2")).await;
    doomed.delete().await.unwrap();
    stage.set_writable(false).await;
    emit(&stage, json!(["line"])).await;
    stage.set_writable(true).await;
    assert_eq!(stage.armed().await, ["chat-1"]);
    assert!(stage.try_turn().await.is_none());
}

#[tokio::test]
async fn m4_a_burst_joins_the_monitors_waiting_wake_and_never_a_started_one() {
    let mut stage = armed("").await;
    emit(&stage, json!(["1", "2"])).await;
    stage.step(wake("from a route")).await;
    stage.restart().await;
    emit(&stage, json!(["3"])).await;
    let turn = stage.turn().await;
    emit(&stage, json!(["4"])).await;
    assert_eq!(turn.info().message.as_deref(), Some("1\n2\n3"));
    turn.finish().await.unwrap();
    assert_eq!(stage.messages("chat-1").await, ["from a route", "4"]);
}

#[tokio::test]
async fn m4_two_monitors_never_share_a_wake() {
    let stage = armed("").await;
    stage.step(with(arm("user-1", "chat-1"), json!({ "monitor": "other" }))).await;
    emit(&stage, json!(["line"])).await;
    stage.app.poll("other").await.unwrap();
    assert_eq!(stage.messages("chat-1").await, ["line", "line"]);
}

#[tokio::test]
async fn m4_lines_join_while_they_fit_in_2000_units() {
    let stage = armed("").await;
    for (second, units) in [(999, &[2000][..]), (1000, &[1000, 1000])] {
        emit(&stage, json!([times("😀", 500), times("b", second)])).await;
        let messages = stage.messages("chat-1").await;
        assert_eq!(messages.iter().map(|message| message.encode_utf16().count()).collect::<Vec<_>>(), units);
    }
}

#[tokio::test]
async fn m4_a_longer_line_is_cut_between_characters_and_ends_in_an_ellipsis() {
    let stage = armed("").await;
    emit(&stage, json!([times("a", 2000), times("a", 2001), times("😀", 1001)])).await;
    let expected = ["a".repeat(2000), "a".repeat(1999) + "…", "😀".repeat(999) + "…"];
    assert_eq!(stage.messages("chat-1").await, expected);
}

#[tokio::test]
async fn m4_lines_that_w9_turns_away_are_counted() {
    for limit in ["waiting-wakes = 2", "wake-burst = 2\nwake-interval = '1h'", "poll-wakes = 2"] {
        let stage = armed(limit).await;
        emit(&stage, json!(["a", "b"])).await;
        stage.poll(json!([repeat(4, lines(json!([times("c", 2000)])))])).await.unwrap();
        assert_eq!(stage.messages("chat-1").await.len(), 2, "{limit}");
        assert_eq!(stage.app.status().dropped_lines, 3, "{limit}");
    }
}
