//! T4 to T7: which tools a turn is offered, and which a session may call.

use serde_json::json;
use wakehost::{App, AppState, Builder, Code, Message, Source};

use super::stage::{Stage, names, referencing, refused};
use super::steps::*;
use crate::harness::{Scratch, limits, program, run_tool};

/// The probe with three tools, a tab of the app `tabbed`, and the service `active` running.
async fn crowded(configure: fn(Builder) -> Builder) -> (Stage, App) {
    let host =
        Scratch::with(move |builder| configure(builder.limits(limits("slots = 4")).manual_polls())).await;
    let stage = Stage::on(host).await;
    stage.reload(json!([register(&["t1", "t2", "t3"])])).await.unwrap();
    let tabbed = with_tools(&stage, "tabbed", &["a"]).await;
    stage.chat.open(&tabbed).await.unwrap();
    with_tools(&stage, "active", &["a", "b"]).await.start().await.unwrap();
    (stage, tabbed)
}

async fn with_tools(stage: &Stage, id: &str, tools: &[&str]) -> App {
    let app = stage.host.probe(id, "").await;
    program(&app, "load", json!([register(tools)])).await;
    app
}

/// What the turn of this message is offered.
async fn offer_to_person(stage: &Stage, message: Message) -> String {
    let turn = stage.chat.begin_turn(message).await.unwrap();
    let offer = names(turn.tools()).join(" ");
    turn.finish().await.unwrap();
    offer
}

/// What the turn of a wake that `t3` and `t2` answer is offered.
async fn offer_to_wake(stage: &Stage) -> String {
    stage.step(with(wake("m"), json!({ "tools": ["t3", "t2"] }))).await;
    let turn = stage.turn().await;
    let offer = names(turn.tools()).join(" ");
    turn.finish().await.unwrap();
    offer
}

fn chips(apps: &[&str]) -> Message {
    Message { chips: Some(referencing(apps).references), ..Default::default() }
}

#[tokio::test]
async fn t4_a_wake_is_offered_answer_tools_then_its_apps_then_activated_then_tabs() {
    let (stage, _) = crowded(|builder| builder).await;
    stage.chat.activate(vec!["active__b".into(), "probe__t1".into()]).await.unwrap();
    offer_to_person(&stage, Message::default()).await;
    assert_eq!(offer_to_wake(&stage).await, "probe__t3 probe__t2 probe__t1 active__b tabbed__a");
}

#[tokio::test]
async fn t4_a_message_is_offered_referenced_apps_then_activated_then_tabs() {
    let (stage, _) = crowded(|builder| builder).await;
    stage.chat.activate(vec!["active__b".into()]).await.unwrap();
    let offer = offer_to_person(&stage, referencing(&["tabbed", "tabbed"])).await;
    assert_eq!(offer, "tabbed__a active__b probe__t1 probe__t2 probe__t3");
}

#[tokio::test]
async fn t4_the_policy_filters_and_then_the_budget_cuts_from_the_end() {
    let (stage, _) = crowded(|builder| {
        builder
            .tool_budget(3)
            .tool_policy(|session, tool| &*session.id != "chat-1" || tool.name != "probe__t2")
    })
    .await;
    stage.chat.activate(vec!["active__b".into()]).await.unwrap();
    offer_to_person(&stage, Message::default()).await;
    assert_eq!(offer_to_wake(&stage).await, "probe__t3 probe__t1 active__b");
}

#[tokio::test]
async fn t5_a_wake_is_offered_the_tabs_of_the_latest_message() {
    let (stage, tabbed) = crowded(|builder| builder).await;
    assert!(!offer_to_wake(&stage).await.contains("tabbed"));
    offer_to_person(&stage, chips(&["tabbed"])).await;
    assert!(offer_to_wake(&stage).await.contains("tabbed"));
    assert_eq!(offer_to_person(&stage, chips(&[])).await, "");
    stage.chat.open(&tabbed).await.unwrap();
    assert!(!offer_to_wake(&stage).await.contains("tabbed"));
}

#[tokio::test]
async fn t5_closing_a_tab_changes_the_next_message_and_not_the_active_turn() {
    let (stage, tabbed) = crowded(|builder| builder).await;
    stage.host.session("chat-2", "user-2").await.unwrap().open(&tabbed).await.unwrap();
    let turn = stage.chat.begin_turn(chips(&["tabbed"])).await.unwrap();
    stage.chat.close(&tabbed, true).await.unwrap();
    assert_eq!(names(&stage.host.turn(turn.id()).unwrap().tools), ["tabbed__a"]);
    turn.finish().await.unwrap();
    assert_eq!(offer_to_person(&stage, Message::default()).await, "probe__t1 probe__t2 probe__t3");
}

#[tokio::test]
async fn t5_only_explicit_activations_last_and_until_the_host_application_ends_them() {
    let (mut stage, _) = crowded(|builder| builder).await;
    stage.chat.activate(vec!["active__b".into()]).await.unwrap();
    offer_to_person(&stage, referencing(&["active"])).await;
    offer_to_wake(&stage).await;
    stage.restart().await;
    assert_eq!(stage.chat.info().unwrap().activated_tools, ["active__b"]);
    assert_eq!(offer_to_person(&stage, chips(&[])).await, "active__b");
    stage.chat.activate(Vec::new()).await.unwrap();
    assert_eq!(offer_to_person(&stage, chips(&[])).await, "");
}

#[tokio::test]
async fn t6_a_referenced_app_is_running_with_its_scope_loaded_before_the_turn_exists() {
    let stage = Stage::new().await;
    let cold = stage.host.probe("cold", "").await;
    program(&cold, "load", json!([register(&["plain"]), when("red", register(&["red"]))])).await;
    let turn = stage.scoped("chat-2", "red").await.begin_turn(referencing(&["cold"])).await.unwrap();
    assert_eq!(names(turn.tools()), ["cold__plain", "cold__red"]);
    assert_eq!((turn.info().source, cold.status().state), (Source::Person, AppState::Running));
}

#[tokio::test]
async fn t6_a_message_whose_reference_cannot_start_fails_with_the_cause_and_has_no_turn() {
    let stage = Stage::limited("slots = 2").await;
    let broken = stage.host.probe("broken", "").await;
    program(&broken, "load", json!([{ "op": "fail", "message": "no board" }])).await;
    let send = async |apps| stage.chat.begin_turn(referencing(apps)).await;
    refused(send(&["probe", "broken"]).await, Code::LoadFailed, &["no board"]);
    refused(send(&["absent"]).await, Code::NoSuchApp, &["absent"]);
    stage.host.probe("second", "").await.start().await.unwrap();
    refused(send(&["broken"]).await, Code::ServiceLimit, &[]);
    assert_eq!(stage.chat.info().unwrap().active_turn, None);
}

#[tokio::test]
async fn t7_any_session_of_its_users_may_call_any_tool_in_a_turn_or_outside_one() {
    let stage = Stage::new().await;
    let without_a_tab = stage.host.session("chat-2", "user-1").await.unwrap();
    assert_eq!(without_a_tab.tools().unwrap().len(), 8);
    let caller = json!({ "user": "user-1", "session": "chat-2", "scope": "", "delivery": null });
    assert_eq!(run_tool(&without_a_tab, "probe__t8", json!([op("about")])).await[0]["caller"], caller);
    let turn = without_a_tab.begin_turn(Message::default()).await.unwrap();
    assert!(turn.tools().is_empty());
    assert!(!turn.call("probe__t8", &json!(null)).await.unwrap().is_error);
}

#[tokio::test]
async fn t7_neither_a_stranger_nor_a_call_against_the_policy_reaches_the_guest() {
    let host =
        Scratch::with(|builder| builder.manual_polls().tool_policy(|_, tool| tool.name != "probe__t2")).await;
    let stage = Stage::on(host).await;
    let stranger = stage.host.session("chat-2", "user-2").await.unwrap();
    assert!(stranger.tools().unwrap().is_empty());
    assert!(!names(&stage.chat.tools().unwrap()).contains(&"probe__t2"));
    let counting = json!({ "program": [op("count")] });
    assert!(stranger.call("probe__t1", &counting).await.unwrap().is_error);
    assert_eq!(stage.chat.call("probe__t2", &counting).await.unwrap().code, Some(Code::UnknownTool));
    assert_eq!(stage.step(op("count")).await, 1);
}

#[tokio::test]
async fn t7_a_stopped_services_tools_give_service_stopped() {
    let stage = Stage::new().await;
    let turn = stage.chat.begin_turn(Message::default()).await.unwrap();
    stage.app.stop().await.unwrap();
    let output = turn.call("probe__t1", &json!({})).await.unwrap();
    assert_eq!((output.is_error, output.code), (true, Some(Code::ServiceStopped)));
    assert!(stage.chat.tools().unwrap().is_empty());
}

#[tokio::test]
async fn only_the_app_that_woke_is_told_the_delivery() {
    let stage = Stage::new().await;
    stage.chat.open(&stage.host.probe("other", "").await).await.unwrap();
    let delivery = stage.step(wake("m")).await;
    let _turn = stage.turn().await;
    let told =
        async |tool| run_tool(&stage.chat, tool, json!([op("about")])).await[0]["caller"]["delivery"].take();
    assert_eq!(told("probe__t5").await, delivery["id"]);
    assert_eq!(told("other__t1").await, json!(null));
}
