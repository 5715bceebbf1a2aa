//! A1 to A3: whose a private session is, its agent and model, and its panels.

use serde_json::{Value, json};
use wakehost::Code;
use wakehost::duties::Reply;

use super::serving::*;
use super::stage::{Stage, denied, refused};
use super::steps::*;
use super::windows::set_profile;
use crate::harness::{run, soon};

fn sessions(user: &str) -> Value {
    json!({ "op": "sessions", "user": user })
}

#[tokio::test]
async fn a1_the_page_and_the_backend_share_their_private_sessions_which_no_list_shows() {
    let (stage, mut application) = Stage::served("").await;
    let (backends, pages) =
        (stage.private().await, stage.tab.create_agent_session(None, None).await.unwrap());
    assert_eq!(stage.step(sessions("user-1")).await, json!([backends, pages.id()]));
    let listed: Vec<_> = stage.tab.agent_sessions().unwrap().into_iter().map(|info| info.id).collect();
    assert_eq!(json!(listed), json!([backends, pages.id()]));

    stage.step(run_in(pages.id(), "by the backend")).await;
    assert_eq!(json!(*application.asked().await)["agentSessionId"], pages.id());
    stage.tab.agent_session(&backends).unwrap().run("by the page".into(), None).await.unwrap();
    assert_eq!(json!(*application.asked().await)["agentSessionId"], backends);

    assert_eq!(stage.host.sessions().len(), 1);
    refused(stage.host.find_session(&backends), Code::NoSuchSession, &[]);
    assert_eq!(stage.outcome(wake_in("user-1", &backends, "m")).await, "missed");
}

#[tokio::test]
async fn a1_no_other_app_and_no_other_users_page_can_use_it() {
    let (stage, mut application) = Stage::served("").await;
    let session = stage.private().await;
    let (other_app, other_user) = (
        stage.chat.open(&stage.granted("other").await).await.unwrap(),
        stage.join("chat-2", "user-2").await.1,
    );
    for tab in [&other_app, &other_user] {
        refused(tab.agent_session(&session), Code::NoSuchSession, &[]);
        refused(tab.open_panel(&session), Code::NoSuchSession, &[]);
        assert_eq!(tab.agent_sessions().unwrap(), []);
    }
    let steps = [
        run_in(&session, "go"),
        listen(&session, true),
        to(&session, "cancel"),
        to(&session, "remove-session"),
    ];
    for result in run(&other_app, json!(steps)).await.as_array().unwrap() {
        denied(result, "no_such_session", &[]);
    }
    assert_eq!(run(&other_app, json!([sessions("user-1")])).await, json!([[]]));
    denied(&stage.step(create("stranger")).await, "no_such_user", &[]);
    assert!(application.is_idle());
}

#[tokio::test]
async fn a1_a_page_loses_its_handles_with_the_grant_and_with_its_tab() {
    let (stage, _application) = Stage::served("").await;
    let session = stage.tab.create_agent_session(None, None).await.unwrap();
    let mut events = session.listen().unwrap();
    grant(&stage.app, json!({ "agents": false })).await;
    refused(session.run("go".into(), None).await, Code::NotGranted, &["agents"]);
    refused(stage.tab.create_agent_session(None, None).await, Code::NotGranted, &[]);
    refused(stage.tab.agent_sessions(), Code::NotGranted, &[]);
    grant(&stage.app, json!({})).await;
    stage.chat.close(&stage.app, true).await.unwrap();
    refused(session.info(), Code::NoSuchTab, &[]);
    assert_eq!(soon("the end", events.next()).await, None);
}

#[tokio::test]
async fn a1_private_sessions_stay_with_the_apps_data_and_go_with_it() {
    let (stage, _application) = Stage::served("").await;
    let session = stage.private().await;
    stage.app.uninstall(false).await.unwrap();
    stage.host.agent_session(&session).unwrap();
    stage.granted("probe").await.uninstall(true).await.unwrap();
    refused(stage.host.agent_session(&session), Code::NoSuchSession, &[]);
}

#[tokio::test]
async fn a2_the_agent_is_fixed_and_the_model_captured_until_a_run_switches_it() {
    let (stage, mut application) = Stage::served("").await;
    set_profile(&stage, json!({ "defaultAgent": "helper", "defaultModel": "default" }));
    stage.update("chat-1", json!({ "model": "the chat's" })).await;
    let backends = stage.host.agent_session(&stage.private().await).unwrap();
    let session = stage.tab.create_agent_session(None, None).await.unwrap();
    set_profile(&stage, json!({ "defaultAgent": "another", "defaultModel": "another" }));
    stage.update("chat-1", json!({ "model": "another" })).await;
    assert_eq!(backends.info().unwrap().model.as_deref(), Some("default"));

    for (named, used) in [(None, "the chat's"), (Some("large"), "large"), (None, "large")] {
        session.run("go".into(), named.map(String::from)).await.unwrap();
        let request = application.answer(Reply::Finished { text: String::new() }).await;
        assert_eq!(json!([request["agent"], request["model"]]), json!(["helper", used]));
    }
}

#[tokio::test]
async fn a2_an_answer_can_switch_the_model() {
    let (stage, mut application) = Stage::served("").await;
    let session = stage.tab.create_agent_session(Some("coder".into()), Some("small".into())).await.unwrap();
    session.run("go".into(), None).await.unwrap();
    let (_, run) = application.run().await;
    let mut events = session.listen().unwrap();
    let asking = start(&run, async |run| run.ask("Which?").await.unwrap());
    let request = heard(&mut events).await["requestId"].take();
    let answer = json!({ "request": request, "text": "That one", "model": "large" });
    assert_eq!(stage.step(with(to(session.id(), "answer"), answer)).await, Value::Null);
    assert_eq!(
        json!(result(asking).await),
        json!({ "text": "That one", "answered": true, "model": "large" })
    );
    let info = session.info().unwrap();
    assert_eq!(json!([info.agent, info.model, info.waiting]), json!(["coder", "large", []]));
}

#[tokio::test]
async fn a3_one_session_shows_in_several_chats_and_a_chat_shows_one() {
    let (stage, mut application) = Stage::served("").await;
    let (first, second) = (stage.private().await, stage.private().await);
    let (_, tab) = stage.join("chat-2", "user-1").await;
    let mut panels = Vec::new();
    for (tab, chat) in [(&stage.tab, "chat-1"), (&tab, "chat-2")] {
        tab.open_panel(&first).unwrap();
        tab.open_panel(&first).unwrap();
        let panel = application.asked().await;
        assert_eq!(
            json!([json!(*panel)["sessionId"], json!(*panel)["agentSessionId"]]),
            json!([chat, first])
        );
        assert!(application.is_idle());
        panels.push(panel);
    }
    stage.tab.open_panel(&second).unwrap();
    application.ended(&panels[0]).await;
    stage.step(to(&first, "remove-session")).await;
    application.ended(&panels[1]).await;
    refused(stage.app.view("user-1").await.unwrap().open_panel(&second), Code::TargetUnavailable, &[]);
}

#[tokio::test]
async fn a3_a_panel_that_was_closed_or_lost_its_window_opens_again_at_once() {
    let (stage, mut application) = Stage::served("").await;
    let session = stage.private().await;
    stage.tab.open_panel(&session).unwrap();
    application.answer(Reply::Closed).await;
    stage.tab.open_panel(&session).unwrap();
    assert!(!application.is_idle());

    drop(application);
    let mut reloaded = Application::connect(&stage.host);
    assert!(reloaded.is_idle());
    stage.tab.open_panel(&session).unwrap();
    assert!(!reloaded.is_idle());
}

#[tokio::test]
async fn a3_after_its_chat_is_deleted_or_the_host_restarts_the_page_opens_it_again() {
    let (mut stage, mut application) = Stage::served("").await;
    let (chat, tab) = stage.join("chat-2", "user-1").await;
    let session = tab.create_agent_session(None, None).await.unwrap().id().to_owned();
    tab.open_panel(&session).unwrap();
    let panel = application.asked().await;
    chat.delete().await.unwrap();
    application.ended(&panel).await;
    stage.tab.open_panel(&session).unwrap();
    application.asked().await;

    stage.restart().await;
    let mut application = Application::connect(&stage.host);
    assert!(application.is_idle());
    stage.tab.open_panel(&session).unwrap();
    assert_eq!(json!(*application.asked().await)["agentSessionId"], session);
}

#[tokio::test]
async fn l_private_sessions_counts_all_users_and_what_a_call_has_staged() {
    let (stage, _application) = Stage::served("").await;
    let (_, tab) = stage.join("chat-2", "user-2").await;
    let pages = tab.create_agent_session(None, None).await.unwrap();
    let results = stage.run(json!([repeat(999, create("user-1")), create("user-1")])).await;
    assert!(results[0][0]["created"].is_string());
    denied(&results[1], "busy", &["`private-sessions`", "1000"]);
    refused(tab.create_agent_session(None, None).await, Code::Busy, &["`private-sessions`"]);
    let results = stage.run(json!([to(pages.id(), "remove-session"), create("user-2")])).await;
    assert!(results[1]["created"].is_string());
}

#[tokio::test]
async fn an_agents_or_a_models_name_holds_256_bytes() {
    let (stage, _application) = Stage::served("").await;
    for name in ["agent", "model"] {
        let named = |length| with(create("user-1"), json!({ name: times("a", length) }));
        assert!(stage.step(named(256)).await["created"].is_string());
        denied(&stage.step(named(257)).await, "too_large", &["256"]);
    }
}
