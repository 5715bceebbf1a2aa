//! A4 and A5: who can approve, which tools a private session has, and its events.

use serde_json::{Value, json};
use tokio::task::JoinHandle;
use wakehost::duties::Reply;
use wakehost::{AgentEvent, AgentSession, Change, Code, Permission, Run};

use super::serving::*;
use super::stage::{Stage, denied, field, mentions, refused};
use super::steps::*;
use crate::harness::{Scratch, change, eventually, reports};

/// A page's private session, and its active run, which nobody listens to.
async fn running(stage: &Stage, application: &mut Application) -> (AgentSession, Run) {
    let session = stage.tab.create_agent_session(None, None).await.unwrap();
    session.run("go".into(), None).await.unwrap();
    (session, application.run().await.1)
}

/// Asks to use `search`, and gives the id of that request once it waits.
async fn waiting(session: &AgentSession, run: &Run) -> (String, JoinHandle<Permission>) {
    let permit = start(run, async |run| run.permit("search", &json!({ "for": "cats" })).await.unwrap());
    let event = eventually("the approval", async || session.info().unwrap().waiting.pop()).await;
    (json!(*event)["requestId"].as_str().unwrap().into(), permit)
}

#[track_caller]
fn unattended(permission: Permission) {
    assert!(!permission.allowed);
    mentions(&permission.message.unwrap(), &["nobody is there", "Continue without that tool"]);
}

#[tokio::test]
async fn a4_with_only_the_chat_that_it_came_from_an_approval_is_denied_at_once() {
    let (stage, mut application) = Stage::served("").await;
    let (_, run) = running(&stage, &mut application).await;
    let _page = stage.tab.events(None).unwrap();
    unattended(run.permit("search", &json!({})).await.unwrap());
    assert!(!run.ask("Which?").await.unwrap().answered);
}

#[tokio::test]
async fn a4_a_listening_page_allows_or_denies_one_use_once() {
    let (stage, mut application) = Stage::served("").await;
    let (session, run) = running(&stage, &mut application).await;
    let (mut events, other) =
        (session.listen().unwrap(), stage.tab.create_agent_session(None, None).await.unwrap());
    for allow in [true, false] {
        let (request, permit) = waiting(&session, &run).await;
        assert_eq!(heard(&mut events).await["requestId"], request);
        assert_eq!(heard(&mut session.listen().unwrap()).await["arguments"], json!({ "for": "cats" }));
        refused(other.approve(&request, true).await, Code::NoSuchRequest, &[]);
        refused(session.answer(&request, "yes".into(), None).await, Code::NoSuchRequest, &[]);
        session.approve(&request, allow).await.unwrap();
        refused(session.approve(&request, !allow).await, Code::NoSuchRequest, &[]);
        assert_eq!(result(permit).await.allowed, allow);
    }
}

#[tokio::test]
async fn a4_a_listening_backend_approves_when_its_call_commits() {
    let (stage, mut application) = Stage::served("").await;
    let id = stage.private().await;
    stage.step(with(run_in(&id, "go"), json!({ "listen": true }))).await;
    let session = stage.host.agent_session(&id).unwrap();
    let (request, permit) = waiting(&session, &application.run().await.1).await;
    assert_eq!(field(&stage.notices().await, "/data/requestId"), [&*request]);
    let approve = |allow| with(to(&id, "approve"), json!({ "request": request, "allow": allow }));
    stage.fails(json!([approve(false), op("fail")])).await;
    assert_eq!(stage.step(approve(true)).await, Value::Null);
    assert!(result(permit).await.allowed);
    denied(&stage.step(approve(true)).await, "no_such_request", &[]);
}

#[tokio::test]
async fn a4_an_approval_waits_for_the_last_page_panel_or_backend_to_go() {
    let (stage, mut application) = Stage::served("").await;
    let (session, run) = running(&stage, &mut application).await;
    let (_, tab) = stage.join("chat-2", "user-1").await;
    for last in 0..4 {
        let mut page = Some(session.listen().unwrap());
        stage.step(listen(session.id(), true)).await;
        let mut panels = Vec::new();
        for tab in [&stage.tab, &tab] {
            tab.open_panel(session.id()).unwrap();
            panels.push(application.asked().await);
        }
        let (_, permit) = waiting(&session, &run).await;
        for going in (1..=4).map(|step| (last + step) % 4) {
            stage.step(increment("commits")).await;
            assert_eq!(session.info().unwrap().waiting.len(), 1);
            match going {
                2 => page = None,
                3 => _ = stage.step(listen(session.id(), false)).await,
                panel => stage.host.reply(&panels[panel].id, Reply::Closed).unwrap(),
            }
        }
        unattended(result(permit).await);
        assert!(page.is_none() && session.info().unwrap().waiting.is_empty());
    }
}

#[tokio::test]
async fn a4_a_panel_stops_counting_when_its_window_goes() {
    let (stage, mut application) = Stage::served("").await;
    let (session, run) = running(&stage, &mut application).await;
    stage.tab.open_panel(session.id()).unwrap();
    let (_, permit) = waiting(&session, &run).await;
    let _reloaded = Application::connect(&stage.host);
    drop(application);
    unattended(result(permit).await);
}

#[tokio::test]
async fn a4_a_backend_that_begins_to_listen_hears_once_of_the_approval_that_waits() {
    let (stage, mut application) = Stage::served("").await;
    let (session, run) = running(&stage, &mut application).await;
    let _page = session.listen().unwrap();
    let (request, permit) = waiting(&session, &run).await;
    stage.step(repeat(2, listen(session.id(), true))).await;
    assert_eq!(field(&stage.notices().await, "/data/requestId"), [request]);
    session.cancel().await.unwrap();
    assert!(!result(permit).await.allowed);
}

#[tokio::test]
async fn a5_the_agent_has_the_apps_tools_and_the_granted_ones_and_no_approval_adds_any() {
    let policy =
        |builder: wakehost::Builder| builder.manual_polls().tool_policy(|_, tool| *tool.name < *"probe__t3");
    let stage = Stage::on(Scratch::with(policy).await).await;
    stage.granted("probe").await;
    stage.chat.open(&stage.granted("other").await).await.unwrap();
    super::windows::set_profile(&stage, json!({ "inspectsPages": true }));
    let mut application = Application::connect(&stage.host);
    let id = stage.private().await;
    stage.run(json!([listen(&id, true), run_in(&id, "go")])).await;
    let (request, run) = application.run().await;
    let request = json!(*request);
    assert_eq!(field(request["tools"].as_array().unwrap(), "/name"), ["probe__t1", "probe__t2"]);
    assert_eq!(request["hostTools"], json!(["search"]));

    grant(&stage.app, json!({ "agents": true })).await;
    for tool in ["other__t1", "probe__t3", "inspect_page", "shell", "search"] {
        let permission = crate::harness::soon("a refusal", run.permit(tool, &json!({}))).await.unwrap();
        mentions(&permission.message.unwrap(), &[tool, "not allowed"]);
        assert_eq!(run.call(tool, &json!({})).await.unwrap().code, Some(Code::UnknownTool));
    }
    let output = run.call("probe__t1", &json!({ "program": [op("about"), wake("m")] })).await.unwrap();
    let results: Value = serde_json::from_str(&output.text).unwrap();
    assert_eq!(
        results[0]["caller"],
        json!({ "user": "user-1", "session": id, "scope": "", "delivery": null })
    );
    assert_eq!(outcome(&results[1]), "refused wrong_context");
}

#[tokio::test]
async fn a5_listeners_hear_every_event_in_order_and_other_backends_only_the_last() {
    let (stage, mut application) = Stage::served("").await;
    let session = stage.tab.create_agent_session(None, None).await.unwrap();
    let all = "turn.started text.delta tool.started tool.finished permission.requested question.requested turn.finished";
    let mut events = session.listen().unwrap();
    for listens in [false, true] {
        stage.step(with(run_in(session.id(), "go"), json!({ "listen": listens }))).await;
        let (request, run) = application.run().await;
        run.report(AgentEvent::TextDelta { text: "Well".into() }).await.unwrap();
        refused(run.report(AgentEvent::TurnStarted { prompt: "no".into() }).await, Code::BadRequest, &[]);
        run.call("probe__t1", &json!({})).await.unwrap();
        let (approval, permit) = waiting(&session, &run).await;
        session.approve(&approval, true).await.unwrap();
        result(permit).await;
        start(&run, async |run| run.ask("Which?").await);
        eventually("the question", async || session.info().unwrap().waiting.pop()).await;
        application.finish(&request).await;
        for kind in all.split(' ') {
            let event = heard(&mut events).await;
            assert_eq!(json!([event["type"], event["runId"]]), json!([kind, request.id]));
        }
        refused(run.call("probe__t1", &json!({})).await, Code::NoSuchTurn, &[]);
    }
    assert_eq!(stage.kinds().await.join(" ").replace("agent.", ""), format!("turn.finished {all}"));
    let last = stage.notices().await.pop().unwrap();
    assert_eq!(
        json!([last["user"], last["session"], last["data"]["text"]]),
        json!(["user-1", session.id(), "done"])
    );
}

#[tokio::test]
async fn t9_no_event_of_a_run_holds_a_sealed_argument() {
    let (stage, mut application) = Stage::served("").await;
    let schema = json!({ "type": "object", "properties": { "hand": { "type": "string" }, "round": {} } });
    let tool = register_one(json!({ "name": "throw", "inputSchema": schema, "sealed": ["hand"] }));
    stage.reload(json!([tool])).await.unwrap();
    let (session, run) = running(&stage, &mut application).await;
    stage.step(listen(session.id(), true)).await;
    let (mut events, mut changes) = (session.listen().unwrap(), stage.host.changes());

    let valid = json!({ "hand": "SECRET", "round": 2 });
    for arguments in [valid.clone(), json!({ "hand": ["SECRET"] }), json!("{\"hand\": \"SECRET")] {
        let (call_id, name) = ("1".into(), "probe__throw".into());
        run.report(AgentEvent::ToolStarted { call_id, name, arguments: arguments.clone() }).await.unwrap();
        run.call("probe__throw", &arguments).await.unwrap();
    }
    start(&run, async move |run| run.permit("probe__throw", &valid).await);
    let mut seen = Vec::new();
    for _ in 0..10 {
        seen.push(heard(&mut events).await);
        seen.push(json!(change(&mut changes, |change| matches!(change, Change::Agent { .. })).await));
    }
    for index in [0, 2, 18] {
        assert_eq!(seen[index]["arguments"], json!({ "hand": "[sealed]", "round": 2 }));
    }
    assert_eq!(stage.notices().await.len(), 10);
    let all = json!([seen, session.info().unwrap(), reports(&stage.app, "notice")]).to_string();
    assert!(!all.contains("SECRET") && !stage.logged("SECRET"), "{all}");
}
