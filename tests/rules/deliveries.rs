//! W10, W11, W13 and W14: what becomes of a wake once it is admitted.

use std::time::Duration;

use serde_json::{Value, json};
use wakehost::{Change, Code, Ending, Message};

use super::stage::{Stage, denied, field, refused};
use super::steps::*;
use crate::harness::{change, eventually, program, reports, run, run_tool, soon, try_run};

#[tokio::test]
async fn w10_wakes_with_one_key_are_one_delivery_with_the_first_message() {
    let stage = Stage::new().await;
    let first = stage.step(keyed("k", "first")).await;
    let second = stage.step(keyed("k", "second")).await;
    assert_eq!(second, json!({ "outcome": "delivered", "id": first["id"], "joined": true }));
    assert_eq!(stage.messages("chat-1").await, ["first"]);
    assert_eq!(stage.endings().await, ["unanswered"]);
}

#[tokio::test]
async fn w10_a_key_belongs_to_one_app_and_one_session() {
    let stage = Stage::new().await;
    stage.join("chat-2", "user-1").await;
    let other = stage.chat.open(&stage.host.probe("other", "").await).await.unwrap();
    let elsewhere = with(keyed("k", "m"), json!({ "session": "chat-2" }));
    let results = stage.run(json!([keyed("k", "m"), keyed("K", "m"), wake("m"), wake("m"), elsewhere])).await;
    assert_eq!(outcomes(&results), ["delivered"; 5]);
    assert_eq!(outcomes(&run(&other, json!([keyed("k", "m")])).await), ["delivered"]);
}

#[tokio::test]
async fn w10_a_key_is_free_once_its_turn_has_started() {
    let stage = Stage::new().await;
    let first = stage.step(keyed("k", "first")).await;
    let turn = stage.turn().await;
    let second = stage.step(keyed("k", "second")).await;
    assert_eq!(outcome(&second), "delivered");
    assert_ne!(second["id"], first["id"]);
    turn.finish().await.unwrap();
    assert_eq!(stage.messages("chat-1").await, ["second"]);
}

#[tokio::test]
async fn w10_a_joined_delivery_does_not_start_until_the_joining_call_ends() {
    for ending in [json!([]), json!([op("trap")])] {
        let stage = Stage::new().await;
        stage.run(json!([keyed("k", "first"), wake("behind it")])).await;
        let held = stage.hold(json!([keyed("k", "second")]), ending).await;
        assert!(stage.try_turn().await.is_none());
        let (turn, _) = tokio::join!(stage.turn(), held.release());
        assert_eq!(turn.info().message.as_deref(), Some("first"));
    }
}

#[tokio::test]
async fn w11_wakes_are_admitted_while_the_session_is_busy_and_start_in_order() {
    let stage = Stage::new().await;
    let other = stage.chat.open(&stage.host.probe("other", "").await).await.unwrap();
    let persons = stage.chat.begin_turn(Message::default()).await.unwrap();
    for (tab, message) in [(&stage.tab, "1"), (&other, "2"), (&stage.tab, "3")] {
        assert_eq!(outcomes(&run(tab, json!([wake(message)])).await), ["delivered"]);
    }
    assert!(stage.try_turn().await.is_none());
    assert_eq!(stage.chat.info().unwrap().waiting_wakes, 3);
    persons.finish().await.unwrap();
    assert_eq!(stage.messages("chat-1").await, ["1", "2", "3"]);
}

#[tokio::test]
async fn w11_a_session_has_one_turn_at_a_time_and_holds_up_no_other() {
    let stage = Stage::new().await;
    stage.join("chat-2", "user-1").await;
    stage.run(json!([wake("1"), wake("2"), wake_in("user-1", "chat-2", "3")])).await;
    let first = soon("a turn", stage.chat.next_turn()).await.unwrap();
    let busy = refused(stage.chat.begin_turn(Message::default()).await, Code::SessionBusy, &[]);
    assert_eq!(busy.subjects, [first.id()]);
    let elsewhere = stage.turn().await;
    assert_eq!(elsewhere.session().id(), "chat-2");
    assert!(stage.try_turn().await.is_none());
    drop(first);
    assert_eq!(stage.turn().await.info().message.as_deref(), Some("2"));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn w11_takers_that_race_start_each_wake_once() {
    let stage = Stage::new().await;
    let (started, mut starts) = tokio::sync::mpsc::unbounded_channel();
    for _ in 0..4 {
        let (host, started) = ((*stage.host).clone(), started.clone());
        tokio::spawn(async move {
            while let Some(turn) = host.next_turn().await {
                started.send(turn.info().message.clone().unwrap()).unwrap();
            }
        });
    }
    stage.step(repeat(16, wake("$n"))).await;
    for n in 0..16 {
        assert_eq!(soon("a turn", starts.recv()).await.unwrap(), n.to_string());
    }
    stage.host.shutdown().await;
    drop(started);
    assert_eq!(soon("the takers to end", starts.recv()).await, None);
}

#[tokio::test]
async fn w11_the_host_application_can_see_the_active_turn_and_end_it() {
    let stage = Stage::new().await;
    stage.step(wake("m")).await;
    let turn = stage.turn().await;
    let active = stage.chat.info().unwrap().active_turn.unwrap();
    assert_eq!(stage.host.turn(&active).unwrap().message.as_deref(), Some("m"));
    stage.host.finish_turn(&active).await.unwrap();
    soon("the turn to end", turn.ended()).await;
    refused(turn.call("probe__t1", &json!({})).await, Code::NoSuchTurn, &[]);
    refused(stage.host.finish_turn(&active).await, Code::NoSuchTurn, &[]);
    drop(turn);
    assert_eq!(stage.endings().await, ["unanswered"]);
}

#[tokio::test]
async fn w13_an_ending_has_the_deliverys_id_key_user_and_session() {
    let stage = Stage::new().await;
    let mut changes = stage.host.changes();
    let delivery = stage.step(keyed("k", "m")).await;
    let turn = stage.turn().await;
    let about = run_tool(turn.session(), "probe__t1", json!([op("about")])).await;
    assert_eq!(about[0]["caller"]["delivery"], delivery["id"]);
    run_tool(turn.session(), "probe__t1", json!([])).await;
    turn.finish().await.unwrap();
    let expected = json!({
        "export": "notice", "subject": "wake.ended", "user": "user-1", "session": "chat-1",
        "data": { "id": delivery["id"], "key": "k", "ending": "answered" }, "results": [], "input": null,
    });
    assert_eq!(stage.notices().await, [expected]);
    change(&mut changes, |change| matches!(change, Change::WakeEnded { ending: Ending::Answered, .. })).await;
}

#[tokio::test]
async fn w13_only_the_success_of_an_answer_tool_answers() {
    let stage = Stage::new().await;
    stage.chat.open(&stage.host.probe("other", "").await).await.unwrap();
    let (elsewhere, _) = stage.join("chat-2", "user-1").await;
    let is_error = json!([{ "op": "result", "isError": true }]);
    let cases: [(&[&str], _, _, _, _); 9] = [
        (&["t1", "t2"], &stage.chat, "probe__t2", json!([]), "answered"),
        (&[], &stage.chat, "probe__t5", json!([]), "answered"),
        (&["t1"], &stage.chat, "probe__t2", json!([]), "unanswered"),
        (&["t1"], &stage.chat, "other__t1", json!([]), "unanswered"),
        (&[], &stage.chat, "other__t1", json!([]), "unanswered"),
        (&["t1"], &elsewhere, "probe__t1", json!([]), "unanswered"),
        (&["t1"], &stage.chat, "probe__t1", is_error, "unanswered"),
        (&["t1"], &stage.chat, "probe__t1", json!([op("fail")]), "unanswered"),
        (&["t1"], &stage.chat, "probe__t1", json!([op("trap")]), "unanswered"),
    ];
    for (done, (tools, session, tool, steps, ending)) in cases.into_iter().enumerate() {
        stage.step(with(wake("m"), json!({ "tools": tools }))).await;
        let turn = stage.turn().await;
        session.call(tool, &json!({ "program": steps })).await.unwrap();
        turn.finish().await.unwrap();
        assert_eq!(stage.endings().await[done..], [ending], "{tools:?}, {tool}, {steps}");
    }
}

#[tokio::test]
async fn w13_an_answer_commits_with_its_tools_writes() {
    let mut stage = Stage::new().await;
    program(&stage.app, "notice", json!([{ "op": "journal", "key": "notices" }])).await;
    stage.step(wake("m")).await;
    stage.turn().await.detach();
    stage.tool("t1", json!([set("move", "4")])).await;
    stage.restart().await;
    assert_eq!(stage.stored("move").await.unwrap(), "4");
    assert_eq!(field(&journal(&stage).await, "/data/ending"), ["answered"]);
}

#[tokio::test]
async fn w13_a_turn_that_the_hosts_stop_interrupts_is_not_retried() {
    let mut stage = Stage::new().await;
    program(&stage.app, "notice", json!([{ "op": "journal", "key": "notices" }])).await;
    stage.step(wake("m")).await;
    stage.turn().await.detach();
    stage.restart().await;
    assert!(stage.try_turn().await.is_none());
    assert_eq!(stage.chat.info().unwrap().active_turn, None);
    assert_eq!(field(&journal(&stage).await, "/data/ending"), ["interrupted"]);
}

#[tokio::test]
async fn w13_an_app_can_take_back_only_its_own_waiting_wake() {
    let stage = Stage::new().await;
    let other = stage.chat.open(&stage.host.probe("other", "").await).await.unwrap();
    let wakes = stage.run(json!([wake("started"), keyed("k", "undone"), wake("kept")])).await;
    let turn = stage.turn().await;
    denied(&run(&other, json!([withdraw(&wakes[2])])).await[0], "not_waiting", &[]);
    stage.fails(json!([withdraw(&wakes[2]), op("fail")])).await;

    let steps = json!([withdraw(&wakes[0]), withdraw(&wakes[1]), withdraw(&wakes[1]), keyed("k", "redone")]);
    let results = stage.run(steps).await;
    denied(&results[0], "not_waiting", &[]);
    assert_eq!(results[1], Value::Null);
    denied(&results[2], "not_waiting", &[]);
    assert_eq!(outcome(&results[3]), "delivered");
    assert_eq!(stage.endings().await, ["withdrawn"]);
    turn.finish().await.unwrap();
    assert_eq!(stage.messages("chat-1").await, ["kept", "redone"]);
}

#[tokio::test]
async fn w13_a_wake_taken_back_in_its_own_call_ends_too() {
    let stage = Stage::new().await;
    assert_eq!(stage.run(json!([wake("m"), op("withdraw")])).await[1], Value::Null);
    assert!(stage.try_turn().await.is_none());
    assert_eq!(stage.endings().await, ["withdrawn"]);
}

#[tokio::test]
async fn w13_a_wake_being_taken_back_does_not_start() {
    let stage = Stage::new().await;
    let delivery = stage.step(wake("m")).await;
    let held = stage.hold(json!([withdraw(&delivery)]), json!([])).await;
    assert!(stage.try_turn().await.is_none());
    held.release().await.unwrap();
    assert_eq!(stage.endings().await, ["withdrawn"]);
}

#[tokio::test]
async fn w13_wakes_are_withdrawn_when_their_session_or_service_goes() {
    for cause in ["deleted", "read-only", "stopped", "failed"] {
        let stage = Stage::new().await;
        stage.run(json!([wake("1"), wake("2")])).await;
        match cause {
            "deleted" => stage.chat.delete().await.unwrap(),
            "read-only" => stage.set_writable(false).await,
            "stopped" => stage.app.stop().await.unwrap(),
            _ => {
                program(&stage.app, "load", json!([at_first(2, op("trap"))])).await;
                stage.fails(json!([op("trap")])).await;
                let failed = async || try_run(&stage.tab, json!([])).await.err();
                eventually("the service to fail", failed).await;
            }
        }
        assert!(stage.try_turn().await.is_none(), "{cause}");
        run(&stage.app.view("user-1").await.unwrap(), json!([])).await;
        assert_eq!(field(&reports(&stage.app, "notice"), "/data/ending"), ["withdrawn"; 2], "{cause}");
    }
}

#[tokio::test]
async fn w13_a_wake_whose_session_goes_before_its_call_commits_is_withdrawn() {
    for deleted in [true, false] {
        let stage = Stage::new().await;
        let held = stage.hold(json!([wake("m")]), json!([])).await;
        match deleted {
            true => stage.chat.delete().await.unwrap(),
            false => stage.set_writable(false).await,
        }
        assert_eq!(outcome(&held.release().await.unwrap()[0]), "delivered");
        assert!(stage.try_turn().await.is_none());
        assert_eq!(stage.endings().await, ["withdrawn"]);
    }
}

#[tokio::test]
async fn w13_deleting_a_session_ends_its_turn_once() {
    let stage = Stage::new().await;
    stage.step(wake("m")).await;
    let turn = stage.turn().await;
    stage.chat.delete().await.unwrap();
    soon("the turn to end", turn.ended()).await;
    drop(turn);
    assert_eq!(stage.endings().await.len(), 1);
    assert!(soon("the session's turns to end", stage.chat.next_turn()).await.is_none());
}

#[tokio::test]
async fn w14_a_notice_needs_no_request_to_run() {
    let stage = Stage::new().await;
    stage.run(json!([wake("m"), op("withdraw")])).await;
    eventually("the notice", async || reports(&stage.app, "notice").pop()).await;
}

#[tokio::test]
async fn w14_notices_outlast_a_restart_and_run_once_in_order_before_the_first_route() {
    let mut stage = Stage::new().await;
    program(&stage.app, "notice", json!([{ "op": "journal", "key": "notices" }])).await;
    let (doomed, _) = stage.join("chat-2", "user-1").await;
    stage.run(json!([keyed("first", "m"), keyed("second", "m")])).await;
    stage.app.stop().await.unwrap();
    doomed.delete().await.unwrap();
    stage.restart().await;
    assert_eq!(stage.stored("notices").await, None);
    stage.app.start().await.unwrap();
    let notices = journal(&stage).await;
    assert_eq!(field(&notices, "/subject"), ["wake.ended", "wake.ended", "session.deleted"]);
    assert_eq!(field(&notices, "/data/key"), ["first", "second"]);
    stage.restart().await;
    assert_eq!(journal(&stage).await, notices);
}

#[tokio::test]
async fn w14_a_notice_whose_handler_is_cut_short_runs_again() {
    let mut stage = Stage::new().await;
    let steps = json!([{ "op": "journal", "key": "notices" }, at_first(1, pause("notice"))]);
    program(&stage.app, "notice", steps).await;
    stage.run(json!([wake("m"), op("withdraw")])).await;
    stage.paused("notice").await;
    stage.restart().await;
    assert_eq!(journal(&stage).await.len(), 1);
}

#[tokio::test]
async fn w14_a_notice_is_tried_three_times_then_dropped_and_logged() {
    for (failures, kept) in [(2, &["first", "second"][..]), (3, &["second"])] {
        let stage = Stage::new().await;
        let steps = json!([{ "op": "journal", "key": "notices" }, at_first(failures, op("fail"))]);
        program(&stage.app, "notice", steps).await;
        stage.run(json!([keyed("first", "m"), op("withdraw"), keyed("second", "m"), op("withdraw")])).await;
        assert_eq!(field(&journal(&stage).await, "/data/key"), kept);
        assert_eq!(stage.logged("dropped"), failures == 3);
    }
}

#[tokio::test]
async fn a_taker_that_gives_up_loses_no_wake() {
    let stage = Stage::new().await;
    let waited = stage.host.next_turn_within(None, Duration::from_millis(1)).await.unwrap();
    assert!(waited.is_none());
    stage.step(wake("m")).await;
    // Polled once, then dropped, as in a `select!` that another branch wins.
    let turn = match futures_util::FutureExt::now_or_never(stage.host.next_turn()) {
        Some(turn) => turn.unwrap(),
        None => stage.turn().await,
    };
    assert_eq!(turn.info().message.as_deref(), Some("m"));
}

/// The notices whose handler has committed, as a route reads them.
async fn journal(stage: &Stage) -> Vec<Value> {
    serde_json::from_str(stage.step(get("notices")).await.as_str().unwrap_or("[]")).unwrap()
}
