//! A host application that answers late, twice or never, or drops its stream, leaves nothing hanging.

use std::time::Duration;

use serde_json::json;
use wakehost::Code;
use wakehost::duties::{DutyKind, Reply};

use super::drafts::append;
use super::serving::*;
use super::stage::{Stage, advance, denied, field, refused, spawn};

const SECOND: Duration = Duration::from_secs(1);

#[tokio::test]
async fn a_duty_that_nobody_serves_is_unavailable_at_once() {
    let stage = Stage::new().await;
    stage.granted("probe").await;
    let _others = stage.host.serve(&[DutyKind::ReadChat]);
    refused(stage.tab.append("text").await, Code::Unavailable, &["confirm_append"]);
    refused(stage.tab.create_agent_session(None, None).await, Code::Unavailable, &["run_agent"]);
    denied(&stage.step(create("user-1")).await, "unavailable", &["run_agent"]);
    denied(&stage.step(json!({ "op": "chats", "user": "user-1" })).await, "unavailable", &["list_chats"]);
}

#[tokio::test]
async fn only_the_first_fitting_reply_is_accepted_and_every_server_hears_of_the_end() {
    let (stage, mut first) = Stage::served("").await;
    let mut second = Application::connect(&stage.host);
    let appending = append(&stage.tab, "text");
    let request = first.asked().await;
    assert_eq!(second.asked().await, request);
    refused(stage.host.reply(&request.id, Reply::Closed), Code::BadRequest, &["confirm_append"]);
    stage.host.reply(&request.id, Reply::Confirmed).unwrap();
    refused(stage.host.reply(&request.id, Reply::Confirmed), Code::NoSuchRequest, &[]);
    result(appending).await.unwrap();
    first.ended(&request).await;
    second.ended(&request).await;
}

#[tokio::test]
async fn a_failed_duty_gives_the_host_applications_reason() {
    let (stage, mut application) = Stage::served("").await;
    let appending = append(&stage.tab, "text");
    application.answer(Reply::Failed { detail: "the editor is gone".into() }).await;
    refused(result(appending).await, Code::HostFailed, &["the editor is gone"]);
}

#[tokio::test]
async fn l_confirm_time_takes_a_reply_within_it_and_none_later() {
    let (stage, mut application) = Stage::served("confirm-time = '2h'").await;
    let (early, late) = (append(&stage.tab, "early"), append(&stage.tab, "late"));
    let requests = [application.asked().await, application.asked().await];
    advance(3600 * SECOND).await;
    stage.host.reply(&requests[0].id, Reply::Confirmed).unwrap();
    result(early).await.unwrap();
    advance(3600 * SECOND).await;
    refused(result(late).await, Code::Timeout, &["`confirm-time`", "2h"]);
    refused(stage.host.reply(&requests[1].id, Reply::Confirmed), Code::NoSuchRequest, &[]);
    application.ended(&requests[1]).await;
}

#[tokio::test]
async fn l_duty_time_frees_a_guest_that_is_never_answered() {
    let (stage, mut application) = Stage::served("duty-time = '2h'\ncall-time = '9h'").await;
    let chats = json!({ "op": "chats", "user": "user-1" });
    let call = spawn(&stage.tab, json!([chats, chats]));
    let request = application.asked().await;
    advance(3600 * SECOND).await;
    stage.host.reply(&request.id, Reply::Chats { chats: Vec::new() }).unwrap();
    application.asked().await;
    advance(7200 * SECOND).await;
    let results = result(call).await.unwrap();
    assert_eq!(results[0], json!([]));
    denied(&results[1], "timeout", &["`duty-time`"]);
}

#[tokio::test]
async fn l_reconnect_time_keeps_a_request_for_an_application_that_returns_within_it() {
    let (stage, mut application) = Stage::served("reconnect-time = '2h'\nconfirm-time = '9h'").await;
    let before = append(&stage.tab, "before");
    let request = application.asked().await;
    drop(application);
    let meanwhile = append(&stage.tab, "meanwhile");
    advance(3600 * SECOND).await;
    let mut application = Application::connect(&stage.host);
    assert_eq!(application.answer(Reply::Confirmed).await, json!(*request));
    result(before).await.unwrap();
    assert_eq!(json!(*application.asked().await)["text"], "meanwhile");

    drop(application);
    advance(7200 * SECOND).await;
    refused(result(meanwhile).await, Code::Unavailable, &["confirm_append"]);
    assert!(Application::connect(&stage.host).is_idle());
}

#[tokio::test]
async fn a_run_goes_on_over_a_reconnection_and_fails_when_deserted() {
    let (stage, mut application) = Stage::served("reconnect-time = '2h'\nturn-time = '9h'").await;
    stage.step(run_in(&stage.private().await, "go")).await;
    let (request, run) = application.run().await;
    drop(application);
    assert_eq!(Application::connect(&stage.host).asked().await, request);
    advance(7200 * SECOND).await;
    result(start(&run, async |run| run.ended().await)).await;
    assert_eq!(stage.run_outcomes().await, ["failed"]);
    assert!(field(&stage.notices().await, "/data/text")[0].contains("run_agent"));
}

#[tokio::test]
async fn a_request_ends_when_its_asker_goes_away_or_its_service_stops() {
    let (stage, mut application) = Stage::served("").await;
    let appending = append(&stage.tab, "text");
    let request = application.asked().await;
    appending.abort();
    application.ended(&request).await;
    refused(stage.host.reply(&request.id, Reply::Confirmed), Code::NoSuchRequest, &[]);

    let call = spawn(&stage.tab, json!([{ "op": "chats", "user": "user-1" }]));
    let request = application.asked().await;
    stage.app.stop().await.unwrap();
    refused(result(call).await, Code::ServiceStopped, &[]);
    application.ended(&request).await;
}

#[tokio::test]
async fn a_shutdown_ends_everything_that_waits() {
    let (stage, mut application) = Stage::served("duty-time = '9h'\nconfirm-time = '9h'").await;
    super::windows::set_profile(&stage, json!({ "inspectsPages": true }));
    let session = stage.private().await;
    stage.run(json!([listen(&session, true), run_in(&session, "go")])).await;
    let asking = start(&application.run().await.1, async |run| run.ask("Which?").await.map(drop));
    let looking = start(&stage.chat, async |chat| chat.call("inspect_page", &json!({})).await.map(drop));
    let appending = append(&stage.tab, "text");
    application.asked().await;
    application.asked().await;
    stage.host.shutdown().await;
    for waiting in [asking, looking, appending] {
        refused(result(waiting).await, Code::Unavailable, &[]);
    }
}
