//! P4: a page adds to the draft of its own session, if the person agrees.

use serde_json::json;
use tokio::task::JoinHandle;
use wakehost::duties::Reply;
use wakehost::{Code, Tab};

use super::serving::{result, start};
use super::stage::{Stage, refused};

pub fn append(tab: &Tab, text: &str) -> JoinHandle<wakehost::Result<()>> {
    let text = text.to_owned();
    start(tab, async move |tab| tab.append(&text).await)
}

/// Leaves the session with no draft to add to.
async fn spoil(stage: &Stage, session: &str, how: &str) {
    match how {
        "deleted" => stage.host.find_session(session).unwrap().delete().await.unwrap(),
        field => stage.update(session, json!({ field: false })).await,
    }
}

#[tokio::test]
async fn p4_the_person_confirms_each_append_to_the_pages_own_session() {
    let (stage, mut application) = Stage::served("").await;
    let (_, tab) = stage.join("chat-2", "user-2").await;
    let (first, second) = (append(&tab, " a\r\n<b>"), append(&tab, "more"));
    let mut request = application.answer(Reply::Confirmed).await;
    request["id"].take();
    let expected = json!({
        "id": null, "type": "confirm_append", "app": "probe", "userId": "user-2", "sessionId": "chat-2",
        "text": " a\r\n<b>",
    });
    assert_eq!(request, expected);
    application.answer(Reply::Declined).await;
    result(first).await.unwrap();
    refused(result(second).await, Code::UserCancelled, &[]);
    assert!(stage.try_turn().await.is_none() && stage.host.sessions().len() == 2);
}

#[tokio::test]
async fn p4_a_page_without_a_writable_local_session_asks_nobody() {
    let (stage, mut application) = Stage::served("").await;
    for how in ["deleted", "writable", "local"] {
        let (_, tab) = stage.join(how, "user-1").await;
        spoil(&stage, how, how).await;
        refused(tab.append("text").await, Code::TargetUnavailable, &[]);
    }
    refused(stage.app.view("user-2").await.unwrap().append("text").await, Code::TargetUnavailable, &[]);
    assert!(application.is_idle());
}

#[tokio::test]
async fn p4_a_session_that_goes_during_the_confirmation_takes_the_question_back() {
    let (stage, mut application) = Stage::served("").await;
    for how in ["deleted", "writable", "local"] {
        let appending = append(&stage.join(how, "user-1").await.1, "text");
        let request = application.asked().await;
        spoil(&stage, how, how).await;
        refused(result(appending).await, Code::TargetUnavailable, &[]);
        application.ended(&request).await;
    }
}

#[tokio::test]
async fn p4_a_yes_that_races_the_sessions_going_is_refused_on_both_sides() {
    let (stage, mut application) = Stage::served("").await;
    let appending = append(&stage.tab, "text");
    let request = application.asked().await;
    let disk = super::data::stall(&stage);
    let mut spoiling = Box::pin(spoil(&stage, "chat-1", "writable"));
    assert!(futures_util::FutureExt::now_or_never(&mut spoiling).is_none());
    refused(stage.host.reply(&request.id, Reply::Confirmed), Code::TargetUnavailable, &[]);
    refused(result(appending).await, Code::TargetUnavailable, &[]);
    drop(disk);
}

#[tokio::test]
async fn p4_closing_the_tab_takes_its_question_back() {
    let (stage, mut application) = Stage::served("").await;
    let appending = append(&stage.tab, "text");
    let request = application.asked().await;
    stage.chat.close(&stage.app, true).await.unwrap();
    refused(result(appending).await, Code::NoSuchTab, &[]);
    application.ended(&request).await;
}

#[tokio::test]
async fn p4_a_page_that_keeps_asking_is_busy_and_holds_up_no_other_user() {
    let (stage, mut application) = Stage::served("").await;
    for _ in 0..32 {
        append(&stage.tab, "again");
        application.asked().await;
    }
    refused(stage.tab.append("again").await, Code::Busy, &[]);
    let other = append(&stage.join("chat-2", "user-2").await.1, "text");
    assert_eq!(application.answer(Reply::Confirmed).await["userId"], "user-2");
    result(other).await.unwrap();
}

#[tokio::test]
async fn l_draft_append_counts_utf16_units() {
    let (stage, mut application) = Stage::served("").await;
    let full = "😀".repeat(50_000);
    refused(stage.tab.append(&format!("{full}a")).await, Code::TooLarge, &["`draft-append`", "100,001"]);
    refused(stage.tab.append("").await, Code::BadRequest, &[]);
    let appending = append(&stage.tab, &full);
    assert_eq!(application.answer(Reply::Confirmed).await["text"], full);
    result(appending).await.unwrap();
}
