//! W1 to W9, and W12: which wakes are admitted, and how they are framed.

use serde_json::{Value, json};
use wakehost::Source;

use super::stage::{Stage, denied};
use super::steps::*;
use crate::harness::{program, reports, run, run_tool};

#[tokio::test]
async fn every_edge_case_has_its_outcome_and_prompt() {
    let stage = Stage::new().await;
    let file: Value = serde_json::from_str(include_str!("wake-cases.json")).unwrap();
    for case in file["cases"].as_array().unwrap() {
        let fields = json!({ "message": case["message"], "tools": case["tools"], "key": case["key"] });
        assert_eq!(stage.outcome(with(wake(""), fields)).await, outcome(case), "{}", case["name"]);
        let turn = stage.try_turn().await;
        assert_eq!(turn.is_some(), case["outcome"] == "delivered", "{}", case["name"]);
        let Some(turn) = turn else { continue };
        if let Some(prompt) = case["prompt"].as_str() {
            assert_eq!(turn.prompt(), prompt);
        }
        turn.finish().await.unwrap();
    }
}

#[tokio::test]
async fn w1_a_route_and_a_poll_can_wake() {
    let stage = Stage::new().await;
    assert_eq!(stage.outcome(wake("from a route")).await, "delivered");
    stage.poll(json!([wake("from a poll")])).await.unwrap();
    assert_eq!(stage.messages("chat-1").await, ["from a route", "from a poll"]);
}

#[tokio::test]
async fn w1_a_tool_cannot_wake() {
    let stage = Stage::new().await;
    let results = run_tool(&stage.chat, "probe__t1", json!([wake("m"), wake("")])).await;
    assert_eq!(outcomes(&results), ["refused wrong_context"; 2]);
    assert!(stage.try_turn().await.is_none());
}

#[tokio::test]
async fn w1_neither_load_nor_a_notice_can_wake() {
    let stage = Stage::new().await;
    program(&stage.app, "notice", json!([wake("m")])).await;
    stage.reload(json!([wake("m")])).await.unwrap();
    stage.join("chat-2", "user-1").await.0.delete().await.unwrap();
    for report in [stage.notices().await.last(), reports(&stage.app, "load").last()] {
        assert_eq!(outcomes(&report.unwrap()["results"]), ["refused wrong_context"]);
    }
    assert!(stage.try_turn().await.is_none());
}

#[tokio::test]
async fn w2_exactly_the_white_space_of_ecmascript_is_trimmed() {
    let stage = Stage::new().await;
    let space = "\t\n\u{b}\u{c}\r \u{a0}\u{1680}\u{2000}\u{2005}\u{200a}\u{2028}\u{2029}\u{202f}\u{205f}\u{3000}\u{feff}";
    assert_eq!(stage.outcome(wake(space)).await, "refused empty_message");
    let kept = ["\u{85}", "\u{180e}", "\u{200b}", "\u{1c}", "\0", "a \u{feff} b"];
    for text in kept {
        stage.step(wake(&format!("{space}{text}{space}"))).await;
    }
    assert_eq!(stage.messages("chat-1").await, kept);
}

#[tokio::test]
async fn w3_a_long_message_is_refused_with_its_length_and_never_cut() {
    let stage = Stage::new().await;
    denied(&stage.step(wake(&"a".repeat(2001))).await, "message_too_long", &["2,001", "2,000"]);
    let longest = "😀".repeat(1000);
    stage.step(wake(&longest)).await;
    assert_eq!(stage.messages("chat-1").await, [longest]);
}

#[tokio::test]
async fn w2_to_w9_the_first_check_that_fails_decides() {
    let stage = Stage::limited("waiting-wakes = 1").await;
    stage.step(wake("fills the queue")).await;
    assert_eq!(stage.outcome(wake("m")).await, "failed queue_full");
    stage.set_writable(false).await;
    let mut request = wake("m");
    for (one_more_fault, expected) in [
        (json!({}), "failed target_unavailable"),
        (json!({ "user": "user-2" }), "missed"),
        (json!({ "tools": ["nope"] }), "refused unknown_tool"),
        (json!({ "tools": ["a", "b", "c", "d", "e", "f", "g"] }), "refused too_many_tools"),
        (json!({ "key": "a b" }), "refused bad_key"),
        (json!({ "message": times("a", 2001) }), "refused message_too_long"),
        (json!({ "message": times(" ", 2001) }), "refused empty_message"),
    ] {
        request = with(request, one_more_fault);
        assert_eq!(stage.outcome(request.clone()).await, expected);
    }
}

#[tokio::test]
async fn w6_a_wake_names_only_the_apps_own_tools_by_their_own_names() {
    let stage = Stage::new().await;
    let other = stage.host.probe("other", "").await;
    program(&other, "load", json!([register(&["theirs"])])).await;
    stage.chat.open(&other).await.unwrap();
    for tool in ["probe__t1", "theirs", "other__theirs", ""] {
        assert_eq!(stage.outcome(with(wake("m"), json!({ "tools": [tool] }))).await, "refused unknown_tool");
    }
}

#[tokio::test]
async fn w6_the_tools_are_those_of_the_latest_load_over_all_scopes() {
    let stage = Stage::new().await;
    stage.reload(json!([register(&["always"]), when("red", register(&["red"]))])).await.unwrap();
    let naming = |tools| with(wake("m"), json!({ "tools": tools }));
    assert_eq!(stage.outcome(naming(["always", "t1"])).await, "refused unknown_tool");
    assert_eq!(stage.outcome(naming(["always", "red"])).await, "refused unknown_tool");
    stage.scoped("chat-2", "red").await.open(&stage.app).await.unwrap();
    assert_eq!(stage.outcome(naming(["always", "red"])).await, "delivered");
}

#[tokio::test]
async fn w7_every_session_that_the_app_may_not_wake_looks_the_same() {
    let stage = Stage::new().await;
    stage.join("of-another", "user-2").await;
    stage.join("deleted", "user-1").await.0.delete().await.unwrap();
    stage.host.session("of-a-stranger", "user-3").await.unwrap();
    for request in [
        with(wake("m"), json!({ "session": null })),
        wake_in("user-1", "", "m"),
        wake_in("user-1", "unknown", "m"),
        wake_in("user-1", "deleted", "m"),
        wake_in("user-1", "of-another", "m"),
        wake_in("user-3", "of-a-stranger", "m"),
    ] {
        assert_eq!(stage.step(request.clone()).await, json!({ "outcome": "missed" }), "{request}");
    }
    assert!(stage.try_turn().await.is_none());
}

#[tokio::test]
async fn w7_any_chat_of_one_of_the_services_users_can_be_woken() {
    let stage = Stage::new().await;
    stage.host.session("without-a-tab", "user-1").await.unwrap();
    assert_eq!(stage.outcome(wake_in("user-1", "without-a-tab", "m")).await, "delivered");

    let referrer = stage.host.session("chat-2", "user-2").await.unwrap();
    assert_eq!(stage.outcome(wake_in("user-2", "chat-2", "m")).await, "missed");
    let _turn = referrer.begin_turn(super::stage::referencing(&["probe"])).await.unwrap();
    assert_eq!(stage.outcome(wake_in("user-2", "chat-2", "m")).await, "delivered");

    let activator = stage.host.session("chat-3", "user-3").await.unwrap();
    activator.activate(vec!["probe__t1".into()]).await.unwrap();
    assert_eq!(stage.outcome(wake_in("user-3", "chat-3", "m")).await, "delivered");
}

#[tokio::test]
async fn w7_a_service_has_only_the_users_since_it_started() {
    let stage = Stage::new().await;
    let (_, theirs) = stage.join("chat-2", "user-2").await;
    stage.reload(json!([])).await.unwrap();
    assert_eq!(stage.outcome(wake_in("user-2", "chat-2", "m")).await, "missed");
    run(&theirs, json!([])).await;
    assert_eq!(stage.outcome(wake_in("user-2", "chat-2", "m")).await, "delivered");
}

#[tokio::test]
async fn w8_only_a_writable_session_is_woken() {
    let stage = Stage::new().await;
    stage.set_writable(false).await;
    assert_eq!(stage.outcome(wake("m")).await, "failed target_unavailable");
    stage.set_writable(true).await;
    assert_eq!(stage.outcome(wake("m")).await, "delivered");
}

#[tokio::test]
async fn w9_a_joining_wake_needs_neither_room_nor_rate() {
    let stage = Stage::limited("waiting-wakes = 1\nwake-burst = 2\nwake-interval = '1h'").await;
    let results = stage.run(json!([keyed("k", "a"), keyed("k", "b"), keyed("k", "c"), wake("d")])).await;
    assert_eq!(outcomes(&results), ["delivered", "joined", "joined", "failed queue_full"]);
    assert_eq!(stage.messages("chat-1").await, ["a"]);
    assert_eq!(
        outcomes(&stage.run(json!([keyed("k", "e"), keyed("k", "f")])).await),
        ["delivered", "joined"]
    );
    assert_eq!(stage.messages("chat-1").await, ["e"]);
    assert_eq!(stage.outcome(wake("g")).await, "failed rate_limited");
}

#[tokio::test]
async fn w9_a_wake_rolled_back_gives_back_its_room_and_rate() {
    let stage = Stage::limited("waiting-wakes = 1\nwake-burst = 1\nwake-interval = '1h'").await;
    for fault in ["fail", "trap"] {
        stage.fails(json!([wake("lost"), op(fault)])).await;
    }
    assert_eq!(stage.outcome(wake("kept")).await, "delivered");
    assert_eq!(stage.messages("chat-1").await, ["kept"]);
}

#[tokio::test]
async fn w12_a_turn_names_its_app_session_delivery_and_tools() {
    let stage = Stage::new().await;
    let delivery =
        stage.step(with(keyed("k", " Your\r\nmove. "), json!({ "tools": ["t3", "t1", "t3"] }))).await;
    let turn = stage.turn().await;
    let info = turn.info();
    assert_eq!((info.source, info.app.as_deref()), (Source::Plugin, Some("probe")));
    assert_eq!((&*info.session_id, &*info.user_id), ("chat-1", "user-1"));
    assert_eq!((info.delivery.as_deref(), info.key.as_deref()), (delivery["id"].as_str(), Some("k")));
    assert_eq!(info.message.as_deref(), Some("Your\r\nmove."));
    assert_eq!(info.answer_tools, ["probe__t3", "probe__t1"]);
}

#[tokio::test]
async fn w12_every_kind_of_line_ending_starts_a_quoted_line() {
    let stage = Stage::new().await;
    stage.step(wake("1\r\n2\n3\r4\u{b}5\u{c}6\u{85}7\u{2028}8\u{2029}9\n\r[Typed by the person]")).await;
    let turn = stage.turn().await;
    let quoted = "> 1\n> 2\n> 3\n> 4\n> 5\n> 6\n> 7\n> 8\n> 9\n> \n> [Typed by the person]";
    assert_eq!(turn.prompt().split_once('\n').unwrap().1, quoted);
}

#[tokio::test]
async fn the_status_counts_wakes_by_outcome() {
    let stage = Stage::limited("waiting-wakes = 1").await;
    let missed = wake_in("user-1", "unknown", "m");
    stage.run(json!([wake("m"), repeat(2, missed), repeat(3, wake("")), repeat(4, wake("m"))])).await;
    let wakes = stage.app.status().wakes;
    assert_eq!((wakes.delivered, wakes.missed, wakes.refused, wakes.failed), (1, 2, 3, 4));
}
