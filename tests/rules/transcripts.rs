//! R1 and R2: what an app can read of its users' chats.

use serde_json::{Value, json};
use wakehost::duties::{ChatMessage, ChatSummary, Reply};
use wakehost::{ChatEvent, Code, Message, Session};

use super::serving::*;
use super::stage::{Stage, denied, field, refused, spawn};
use super::steps::*;

fn chats(user: &str) -> Value {
    json!({ "op": "chats", "user": user })
}

fn read_chat(user: &str, session: &str) -> Value {
    json!({ "op": "read-chat", "user": user, "session": session, "limit": 2 })
}

fn message(text: &str) -> ChatMessage {
    ChatMessage {
        id: text.into(),
        role: "user".into(),
        text: text.into(),
        source: "person".into(),
        sent_at: 1,
    }
}

async fn say(chat: &Session, text: &str) {
    chat.report(ChatEvent::Message(message(text))).await.unwrap();
}

async fn texts(stage: &Stage) -> Vec<String> {
    field(&stage.notices().await, "/data/text")
}

#[tokio::test]
async fn r1_without_the_grant_an_app_wakes_a_session_and_reads_nothing_of_it() {
    let (stage, mut application) = Stage::served("").await;
    grant(&stage.app, json!({ "transcripts": false })).await;
    for step in [chats("user-1"), read_chat("user-1", "chat-1"), observe("user-1", "chat-1")] {
        denied(&stage.step(step).await, "not_granted", &["transcripts"]);
    }
    assert_eq!(stage.outcome(wake("m")).await, "delivered");
    let turn = stage.turn().await;
    say(&stage.chat, "private").await;
    turn.finish().await.unwrap();
    assert_eq!(stage.kinds().await, ["wake.ended"]);
    assert!(application.is_idle());
}

#[tokio::test]
async fn r2_a_list_has_the_users_fifty_latest_chats_whatever_the_application_adds() {
    let (stage, mut application) = Stage::served("").await;
    let mut ids: Vec<_> = (0..51).map(|n| format!("own-{n}")).collect();
    futures_util::future::try_join_all(ids.iter().map(|id| stage.host.session(id, "user-1"))).await.unwrap();
    let latest: Vec<_> = ids[1..].iter().rev().cloned().collect();
    stage.join("foreign", "user-2").await;
    ids.extend(["foreign".into(), "unknown".into(), stage.private().await]);
    let summary = |(session_id, updated_at)| ChatSummary { session_id, title: String::new(), updated_at };
    let call = spawn(&stage.tab, json!([chats("user-1")]));
    let request =
        application.answer(Reply::Chats { chats: ids.into_iter().zip(0..).map(summary).collect() }).await;
    assert_eq!(request["userId"], "user-1");
    assert_eq!(result(call).await.unwrap()[0], json!(latest));
}

#[tokio::test]
async fn r2_a_read_gives_the_latest_messages_before_the_one_named() {
    let (stage, mut application) = Stage::served("").await;
    let call = spawn(&stage.tab, json!([with(read_chat("user-1", "chat-1"), json!({ "before": "d" }))]));
    let request = application.answer(Reply::Messages { messages: ["a", "b", "c"].map(message).into() }).await;
    assert_eq!(json!([request["sessionId"], request["before"], request["limit"]]), json!(["chat-1", "d", 2]));
    assert_eq!(result(call).await.unwrap()[0], json!(["b", "c"]));
}

#[tokio::test]
async fn r2_no_private_session_and_no_strangers_chat_is_read_or_observed() {
    let (stage, mut application) = Stage::served("").await;
    stage.host.session("strange", "stranger").await.unwrap();
    stage.join("chat-2", "user-2").await;
    for (user, session) in [("stranger", "strange"), ("user-1", "chat-2"), ("user-1", &stage.private().await)]
    {
        denied(&stage.step(read_chat(user, session)).await, "no_such_session", &[]);
        denied(&stage.step(observe(user, session)).await, "no_such_session", &[]);
    }
    denied(&stage.step(chats("stranger")).await, "no_such_user", &[]);
    assert!(application.is_idle());
}

#[tokio::test]
async fn r2_an_observer_hears_its_chat_in_order_across_a_restart_until_it_ends() {
    let (mut stage, _application) = Stage::served("").await;
    stage.step(repeat(2, observe("user-1", "chat-1"))).await;
    stage.restart().await;
    say(&stage.join("chat-2", "user-1").await.0, "elsewhere").await;
    let turn = stage.chat.begin_turn(Message::default()).await.unwrap();
    stage.chat.report(ChatEvent::TextDelta { text: "Hel".into() }).await.unwrap();
    say(&stage.chat, "Hello").await;
    turn.call("probe__t1", &json!({ "hand": "SECRET" })).await.unwrap();
    turn.finish().await.unwrap();
    stage.step(to("chat-1", "unobserve")).await;
    say(&stage.chat, "later").await;
    assert_eq!(
        stage.kinds().await,
        ["chat.turn.started", "chat.text.delta", "chat.message", "chat.turn.finished"]
    );
    assert_eq!(texts(&stage).await, ["Hel", "Hello"]);
    assert!(!stage.logged("SECRET"));
}

#[tokio::test]
async fn r2_revoking_ends_observers_with_what_they_had_yet_to_hear_and_a_read_under_way() {
    let (stage, mut application) = Stage::served("").await;
    stage.step(observe("user-1", "chat-1")).await;
    let call = spawn(&stage.tab, json!([observe("user-1", "chat-1"), read_chat("user-1", "chat-1")]));
    let request = application.asked().await;
    say(&stage.chat, "waiting").await;
    grant(&stage.app, json!({ "transcripts": false })).await;
    stage.host.reply(&request.id, Reply::Messages { messages: vec![message("read")] }).unwrap();
    denied(&result(call).await.unwrap()[1], "not_granted", &[]);
    grant(&stage.app, json!({})).await;
    say(&stage.chat, "later").await;
    assert!(stage.notices().await.is_empty());
}

#[tokio::test]
async fn s5_closing_ends_that_users_observers_and_stopping_ends_all() {
    let (stage, _application) = Stage::served("").await;
    let (chat, _) = stage.join("chat-2", "user-2").await;
    stage.run(json!([observe("user-1", "chat-1"), observe("user-2", "chat-2")])).await;
    chat.close(&stage.app, true).await.unwrap();
    chat.open(&stage.app).await.unwrap();
    say(&chat, "closed").await;
    say(&stage.chat, "heard").await;
    assert_eq!(texts(&stage).await, ["heard"]);
    stage.reload(json!([])).await.unwrap();
    say(&stage.chat, "stopped").await;
    assert_eq!(texts(&stage).await, ["heard"]);
}

#[tokio::test]
async fn d1_a_failed_call_neither_begins_nor_ends_an_observer() {
    let (stage, _application) = Stage::served("").await;
    let (other, _) = stage.join("chat-2", "user-1").await;
    stage.step(observe("user-1", "chat-1")).await;
    stage.fails(json!([to("chat-1", "unobserve"), observe("user-1", "chat-2"), op("fail")])).await;
    say(&other, "never").await;
    say(&stage.chat, "still").await;
    assert_eq!(texts(&stage).await, ["still"]);
}

#[tokio::test]
async fn l_an_app_observes_four_chats_and_an_ended_or_deleted_one_makes_room() {
    let (stage, _application) = Stage::served("").await;
    for n in 0..6 {
        stage.host.session(&format!("c{n}"), "user-1").await.unwrap();
    }
    let results = stage.run(json!([repeat(4, observe("user-1", "c$n")), observe("user-1", "c4")])).await;
    assert_eq!(results[0], json!([null]));
    denied(&results[1], "busy", &["`observers`", "4"]);
    let steps = json!([observe("user-1", "c3"), to("c0", "unobserve"), observe("user-1", "c4")]);
    assert_eq!(stage.run(steps).await, json!([null, null, null]));
    denied(&stage.step(observe("user-1", "c5")).await, "busy", &[]);
    stage.host.find_session("c1").unwrap().delete().await.unwrap();
    assert_eq!(stage.step(observe("user-1", "c5")).await, Value::Null);
}

#[tokio::test]
async fn l_prompt_bounds_a_reported_message() {
    let stage = Stage::limited("prompt = 100").await;
    say(&stage.chat, &"a".repeat(100)).await;
    refused(
        stage.chat.report(ChatEvent::TextDelta { text: "a".repeat(101) }).await,
        Code::TooLarge,
        &["`prompt`"],
    );
}

#[tokio::test]
async fn l_a_poll_fails_if_a_route_takes_its_observers_place() {
    let (stage, _application) = Stage::served("observers = 1").await;
    stage.join("chat-2", "user-1").await;
    crate::harness::program(&stage.app, "poll", json!([observe("user-1", "chat-2"), pause("poll")])).await;
    let poll = start(&stage.app, async |app| app.poll("watch").await);
    let pause = stage.paused("poll").await;
    assert_eq!(stage.step(observe("user-1", "chat-1")).await, Value::Null);
    pause.release();
    refused(result(poll).await, Code::Busy, &["`observers`"]);
}
