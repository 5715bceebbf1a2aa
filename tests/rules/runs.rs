//! The runs of private sessions: D1, D2, S5, restarts, and their rows of section L.

use std::time::Duration;

use serde_json::{Value, json};
use wakehost::duties::Reply;
use wakehost::{AgentEvent, Code};

use super::serving::*;
use super::stage::{Held, Stage, advance, denied, field, refused, spawn};
use super::steps::*;
use crate::harness::{eventually, program, reports, soon};

fn prompt(request: &wakehost::duties::Request) -> Value {
    json!(request)["prompt"].take()
}

/// The code of each result, or `ok`.
fn codes(results: &Value) -> Vec<&str> {
    results.as_array().unwrap().iter().map(|result| result["error"].as_str().unwrap_or("ok")).collect()
}

#[tokio::test]
async fn d1_a_failed_call_creates_runs_cancels_and_removes_nothing() {
    let (stage, mut application) = Stage::served("wake-burst = 2\nwake-interval = '1day'").await;
    let id = stage.private().await;
    stage.step(run_in(&id, "first")).await;
    let (request, _) = application.run().await;
    let before = stage.tab.agent_sessions().unwrap();
    for fault in ["fail", "trap"] {
        let switch = with(run_in(&id, "lost"), json!({ "model": "large" }));
        stage
            .fails(json!([create("user-1"), switch, to(&id, "cancel"), to(&id, "remove-session"), op(fault)]))
            .await;
        assert_eq!(stage.tab.agent_sessions().unwrap(), before);
    }
    assert_eq!(stage.step(run_in(&id, "second")).await, Value::Null);
    application.finish(&request).await;
    assert_eq!(prompt(&*application.asked().await), "second");
    assert_eq!(stage.run_outcomes().await, ["completed"]);
}

#[tokio::test]
async fn d2_a_run_is_handed_over_only_once_its_call_is_durable() {
    let (stage, mut application) = Stage::served("").await;
    let id = stage.private().await;
    let held = stage.hold(json!([run_in(&id, "go")]), json!([])).await;
    let disk = super::data::stall(&stage);
    assert!(application.is_idle());
    held.pause.release();
    let session = stage.tab.agent_session(&id).unwrap();
    let queued = eventually("the commit", async || session.info().unwrap().runs.pop()).await;
    eventually("the start", async || stage.host.run(&queued).ok()).await;
    assert!(application.is_idle());
    drop(disk);
    assert_eq!(application.asked().await.id, queued);
}

#[tokio::test]
async fn cancelling_ends_a_sessions_active_and_waiting_runs_and_no_others() {
    let (stage, mut application) = Stage::served("").await;
    let (id, other) = (stage.private().await, stage.private().await);
    stage.run(json!([run_in(&id, "active"), run_in(&id, "waiting"), run_in(&other, "other")])).await;
    let ((request, run), (kept, _)) = (application.run().await, application.run().await);
    stage.step(to(&id, "cancel")).await;
    application.ended(&request).await;
    refused(stage.host.reply(&request.id, Reply::Finished { text: "late".into() }), Code::NoSuchRequest, &[]);
    refused(run.report(AgentEvent::TextDelta { text: "late".into() }).await, Code::NoSuchTurn, &[]);
    application.finish(&kept).await;
    assert_eq!(stage.run_outcomes().await, ["cancelled", "cancelled", "completed"]);
    assert!(application.is_idle());
}

#[tokio::test]
async fn s5_closing_cancels_that_users_runs_and_stopping_cancels_all() {
    let (stage, mut application) = Stage::served("").await;
    let (chat, tab) = stage.join("chat-2", "user-2").await;
    let (ours, theirs) = (stage.private().await, tab.create_agent_session(None, None).await.unwrap());
    stage.run(json!([run_in(&ours, "ours"), repeat(2, run_in(theirs.id(), "theirs"))])).await;
    let (kept, cancelled) = (application.asked().await, application.asked().await);
    chat.close(&stage.app, true).await.unwrap();
    application.ended(&cancelled).await;
    assert_eq!(field(&stage.notices().await, "/user"), ["user-2", "user-2"]);
    denied(&stage.step(run_in(theirs.id(), "again")).await, "no_such_user", &[]);

    stage.host.run(&kept.id).unwrap();
    stage.app.stop().await.unwrap();
    application.ended(&kept).await;
    stage.app.start().await.unwrap();
    assert_eq!(stage.run_outcomes().await, ["cancelled"; 3]);
}

#[tokio::test]
async fn s5_a_run_whose_user_or_grant_goes_during_its_call_never_starts() {
    let (stage, mut application) = Stage::served("").await;
    let (chat, tab) = stage.join("chat-2", "user-2").await;
    let (ours, theirs) = (stage.private().await, tab.create_agent_session(None, None).await.unwrap());
    let held = stage.hold(json!([run_in(theirs.id(), "go")]), json!([])).await;
    chat.close(&stage.app, true).await.unwrap();
    held.release().await.unwrap();
    assert_eq!(stage.run_outcomes().await, ["cancelled"]);

    let call = spawn(&stage.tab, json!([run_in(&ours, "go"), pause("again")]));
    let pause = stage.paused("again").await;
    grant(&stage.app, json!({ "agents": false })).await;
    pause.release();
    result(call).await.unwrap();
    assert_eq!(stage.run_outcomes().await, ["cancelled"; 2]);
    assert!(application.is_idle());
}

#[tokio::test]
async fn d5_revoking_the_grant_cancels_the_active_run() {
    let (stage, mut application) = Stage::served("").await;
    stage.step(run_in(&stage.private().await, "go")).await;
    let request = application.asked().await;
    grant(&stage.app, json!({ "agents": false })).await;
    application.ended(&request).await;
    assert_eq!(stage.run_outcomes().await, ["cancelled"]);
}

#[tokio::test]
async fn d5_the_notice_of_a_revoked_run_is_handled_without_the_grant() {
    let (stage, mut application) = Stage::served("").await;
    stage.step(run_in(&stage.private().await, "go")).await;
    application.asked().await;
    program(&stage.app, "notice", json!([create("user-1")])).await;
    let (disk, app) = (super::data::stall(&stage), stage.app.clone());
    let revoking = tokio::spawn(async move { grant(&app, json!({ "agents": false })).await });
    let report = eventually("the notice", async || reports(&stage.app, "notice").pop()).await;
    assert_eq!(codes(&report["results"]), ["not_granted"]);
    drop(disk);
    revoking.await.unwrap();
}

#[tokio::test]
async fn s7_a_restart_interrupts_the_active_run_and_keeps_sessions_and_waiting_runs() {
    let (mut stage, mut application) = Stage::served("reconnect-time = '9h'").await;
    let named = with(create("user-1"), json!({ "agent": "coder", "model": "small" }));
    let id = stage.step(named).await["created"].as_str().unwrap().to_owned();
    stage.run(json!([run_in(&id, "active"), run_in(&id, "second"), run_in(&id, "third")])).await;
    let interrupted = application.asked().await;
    stage.restart().await;
    assert_eq!(stage.run_outcomes().await, ["interrupted"]);
    refused(stage.host.run(&interrupted.id), Code::NoSuchTurn, &[]);

    let mut application = Application::connect(&stage.host);
    for prompt in ["second", "third"] {
        let request = application.answer(Reply::Finished { text: String::new() }).await;
        let seen = ["agentSessionId", "agent", "model", "prompt"].map(|name| &request[name]);
        assert_eq!(json!(seen), json!([id, "coder", "small", prompt]));
    }
}

#[tokio::test]
async fn s7_an_app_can_run_again_what_a_restart_interrupted_before_the_application_is_back() {
    let (mut stage, mut application) = Stage::served("reconnect-time = '9h'").await;
    let id = stage.private().await;
    program(&stage.app, "notice", json!([run_in(&id, "again")])).await;
    stage.step(run_in(&id, "go")).await;
    application.asked().await;
    stage.restart().await;
    assert_eq!(stage.notices().await[0]["results"], json!([null]));
    assert_eq!(prompt(&*Application::connect(&stage.host).asked().await), "again");
}

#[tokio::test]
async fn l_four_runs_are_active_and_sixteen_wait_in_order() {
    let (stage, mut application) = Stage::served("").await;
    let both =
        json!({ "op": "repeat", "times": 21, "steps": [create("user-1"), { "op": "run", "prompt": "$n" }] });
    denied(&stage.step(both).await[1], "busy", &["`waiting-runs`", "16"]);
    let sessions = stage.tab.agent_sessions().unwrap();
    assert_eq!(sessions.iter().map(|info| info.runs.len()).sum::<usize>(), 20);
    let last = stage.tab.agent_session(&sessions[20].id).unwrap();
    refused(last.run("20".into(), None).await, Code::Busy, &["`waiting-runs`"]);

    let mut active = Vec::new();
    for n in 0..4 {
        active.push(application.asked().await);
        assert_eq!(prompt(&active[n]), n.to_string());
    }
    assert!(sessions.iter().flat_map(|info| &info.runs).skip(4).all(|run| stage.host.run(run).is_err()));
    application.finish(&active[2]).await;
    assert_eq!(prompt(&*application.asked().await), "4");
    last.run("20".into(), None).await.unwrap();
}

#[tokio::test]
async fn l_waiting_runs_counts_what_a_call_has_queued_in_one_session_and_cancelled() {
    let (stage, _application) = Stage::served("waiting-runs = 1").await;
    let (id, other) = (stage.private().await, stage.private().await);
    let go = run_in(&id, "go");
    assert_eq!(
        codes(&stage.run(json!([go, go, go, run_in(&other, "go")])).await),
        ["ok", "ok", "busy", "ok"]
    );
    let steps = json!([go, to(&id, "cancel"), go, go, go]);
    assert_eq!(codes(&stage.run(steps).await), ["busy", "ok", "ok", "ok", "busy"]);
}

#[tokio::test]
async fn l_runs_have_the_rates_of_wakes_for_each_user() {
    let (stage, _application) =
        Stage::served("wake-burst = 2\nwake-interval = '1day'\nturn-time = '9day'").await;
    let (_, tab) = stage.join("chat-2", "user-2").await;
    let (ours, theirs) = (stage.private().await, tab.create_agent_session(None, None).await.unwrap());
    let go = run_in(&ours, "go");
    let results = stage.run(json!([go, go, to(&ours, "cancel"), go, run_in(theirs.id(), "go")])).await;
    assert_eq!(codes(&results), ["ok", "ok", "ok", "rate_limited", "ok"]);
    let fresh = stage.tab.create_agent_session(None, None).await.unwrap();
    refused(fresh.run("go".into(), None).await, Code::RateLimited, &["`wake-burst`"]);
    assert_eq!(stage.outcome(wake("m")).await, "delivered");
    advance(Duration::from_secs(24 * 3600)).await;
    assert_eq!(codes(&stage.run(json!([go, go])).await), ["ok", "rate_limited"]);
}

#[tokio::test]
async fn l_turn_time_interrupts_a_run_that_nobody_finishes() {
    let (stage, mut application) = Stage::served("").await;
    stage.step(repeat(2, run_in(&stage.private().await, "go"))).await;
    let (request, _) = application.run().await;
    advance(Duration::from_secs(1800)).await;
    application.finish(&request).await;
    let (_, run) = application.run().await;
    // The handler of the first run's end would be cut short, and run twice.
    stage.app.settle().await.unwrap();
    advance(Duration::from_secs(3600)).await;
    soon("the run's end", run.ended()).await;
    assert_eq!(stage.run_outcomes().await, ["completed", "interrupted"]);
}

#[tokio::test]
async fn l_prompt_bounds_what_goes_to_an_agent_and_what_comes_back() {
    let (stage, mut application) = Stage::served("prompt = 100").await;
    let id = stage.private().await;
    denied(&stage.step(run_in(&id, times("a", 101))).await, "too_large", &["`prompt`"]);
    for length in [100, 101] {
        stage.step(run_in(&id, times("a", 100))).await;
        let (request, run) = application.run().await;
        stage.host.reply(&request.id, Reply::Finished { text: "a".repeat(length) }).unwrap();
        soon("the run's end", run.ended()).await;
    }
    assert_eq!(stage.run_outcomes().await, ["completed", "failed"]);
}

#[tokio::test]
async fn l_streamed_notices_merge_and_the_oldest_go_but_never_a_runs_end() {
    for (limit, kept) in [(3, "1 abc 2 done"), (2, "abc 2 done")] {
        let (stage, mut application) = Stage::served(&format!("streamed-notices = {limit}")).await;
        let id = stage.private().await;
        stage.step(run_in(&id, "go")).await;
        let (request, run) = application.run().await;
        stage.step(listen(&id, true)).await;
        let held = stage.hold(json!([]), json!([])).await;
        for text in ["1", "a", "b", "c", "2"] {
            let event = match text {
                "1" | "2" => {
                    AgentEvent::ToolFinished { call_id: text.into(), name: "search".into(), is_error: false }
                }
                _ => AgentEvent::TextDelta { text: text.into() },
            };
            run.report(event).await.unwrap();
        }
        application.finish(&request).await;
        held.release().await.unwrap();
        stage.app.settle().await.unwrap();
        let notices = reports(&stage.app, "notice");
        let texts =
            notices.iter().filter_map(|it| it["data"].get("text").unwrap_or(&it["data"]["callId"]).as_str());
        assert_eq!(texts.collect::<Vec<_>>().join(" "), kept);
    }
}

#[tokio::test]
async fn l_waiting_bytes_bound_streamed_notices_and_a_question_goes_last() {
    let (stage, mut application) = Stage::served("waiting-bytes = '25000'").await;
    let id = stage.private().await;
    stage.step(run_in(&id, "go")).await;
    let (_, run) = application.run().await;
    stage.step(listen(&id, true)).await;
    let session = stage.host.agent_session(&id).unwrap();
    // In the second round, what the first has handled or dropped no longer counts.
    for round in 1..=2 {
        let name = format!("round-{round}");
        let call = spawn(&stage.tab, json!([pause(&name)]));
        let held = Held { call, pause: stage.paused(&name).await };
        start(&run, async |run| run.ask("Which?").await);
        eventually("the question", async || (session.info().unwrap().waiting.len() == round).then_some(()))
            .await;
        for call_id in ["1", "2", "3", "4"].map(String::from) {
            let arguments = "a".repeat(10_000).into();
            run.report(AgentEvent::ToolStarted { call_id, name: "search".into(), arguments }).await.unwrap();
        }
        held.release().await.unwrap();
        let notices = stage.notices().await;
        assert_eq!(field(&notices, "/data/question"), ["Which?"].repeat(round));
        assert_eq!(field(&notices, "/data/callId"), ["3", "4"].repeat(round));
    }
}

#[tokio::test]
async fn l_a_call_fails_whole_if_a_page_takes_its_private_session() {
    let (stage, _application) = Stage::served("private-sessions = 1").await;
    let held = stage.hold(json!([set("a", "1"), wake("m"), create("user-1")]), json!([])).await;
    stage.tab.create_agent_session(None, None).await.unwrap();
    refused(held.release().await, Code::Busy, &["`private-sessions`"]);
    assert_eq!((stage.tab.agent_sessions().unwrap().len(), stage.stored("a").await), (1, None));
    assert!(stage.try_turn().await.is_none());
}

#[tokio::test]
async fn l_a_call_fails_if_a_page_takes_its_waiting_runs_place() {
    let (stage, _application) = Stage::served("waiting-runs = 1").await;
    let session = stage.tab.create_agent_session(None, None).await.unwrap();
    session.run("active".into(), None).await.unwrap();
    let held = stage.hold(json!([run_in(session.id(), "late")]), json!([])).await;
    session.run("waiting".into(), None).await.unwrap();
    refused(held.release().await, Code::Busy, &["`waiting-runs`"]);
    assert_eq!(session.info().unwrap().runs.len(), 2);
}
