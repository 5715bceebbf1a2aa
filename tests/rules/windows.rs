//! P5 to P7: the agent's look at a page, and a page's own window.

use serde_json::{Value, json};
use tokio::task::JoinHandle;
use wakehost::duties::{Mode, Reply};
use wakehost::{Change, Code, Message, Tab, ToolOutput, WindowInfo};

use super::serving::{Application, result, start};
use super::stage::{Stage, event, names, refused};
use super::steps::op;
use crate::harness::{change, eventually};

pub fn set_profile(stage: &Stage, written: Value) {
    stage.host.set_profile(serde_json::from_value(written).unwrap());
}

fn inspect(stage: &Stage, arguments: Value) -> JoinHandle<ToolOutput> {
    start(&stage.chat, async move |chat| chat.call("inspect_page", &arguments).await.unwrap())
}

fn page(text: &str, screenshot: Option<&str>) -> Reply {
    Reply::Page { text: text.into(), screenshot: screenshot.map(String::from) }
}

fn move_to(tab: &Tab, mode: Mode) -> JoinHandle<wakehost::Result<WindowInfo>> {
    start(tab, async move |tab| tab.set_mode(mode).await)
}

async fn pop_out(tab: &Tab, application: &mut Application) -> WindowInfo {
    let moving = move_to(tab, Mode::Window);
    application.answer(Reply::Confirmed).await;
    result(moving).await.unwrap()
}

#[tokio::test]
async fn p5_the_agent_reads_its_sessions_page_as_text_and_as_a_screenshot() {
    let (stage, mut application) = Stage::served("").await;
    assert_eq!(result(inspect(&stage, json!({}))).await.code, Some(Code::UnknownTool));
    set_profile(&stage, json!({ "inspectsPages": true }));
    let turn = stage.chat.begin_turn(Message::default()).await.unwrap();
    assert_eq!(names(&turn.info().tools).last(), Some(&"inspect_page"));

    let looking = inspect(&stage, json!({ "screenshot": true }));
    let request = application.answer(page("X to move", Some("UE5H"))).await;
    assert_eq!(
        json!([request["app"], request["sessionId"], request["screenshot"]]),
        json!(["probe", "chat-1", true])
    );
    let output = result(looking).await;
    assert_eq!((&*output.text, &*output.media[0].media_type), ("X to move", "image/png"));
    assert_eq!(output.media[0].data, b"PNG");
}

#[tokio::test]
async fn p5_no_page_of_another_session_can_be_inspected() {
    let (stage, mut application) = Stage::served("").await;
    set_profile(&stage, json!({ "inspectsPages": true }));
    let (other, bare) = (stage.granted("other").await, stage.host.session("chat-2", "user-1").await.unwrap());
    assert_eq!(
        bare.call("inspect_page", &json!({ "app": "probe" })).await.unwrap().code,
        Some(Code::UnknownTool)
    );
    bare.open(&other).await.unwrap();
    let foreign = inspect(&stage, json!({ "app": "other", "sessionId": "chat-2" }));
    assert_eq!(result(foreign).await.code, Some(Code::NoSuchTab));
    stage.chat.open(&other).await.unwrap();
    assert_eq!(result(inspect(&stage, json!({}))).await.code, Some(Code::InvalidArguments));
    assert!(application.is_idle());
}

#[tokio::test]
async fn l_body_bounds_what_a_page_shows_the_agent() {
    let (stage, mut application) = Stage::served("body = 1000").await;
    set_profile(&stage, json!({ "inspectsPages": true }));
    for (length, code) in [(997, None), (998, Some(Code::TooLarge))] {
        let looking = inspect(&stage, json!({}));
        application.answer(page(&"a".repeat(length), Some("UE5H"))).await;
        assert_eq!(result(looking).await.code, code);
    }
}

#[tokio::test]
async fn p6_a_window_keeps_its_tab_its_id_and_its_service_out_and_back() {
    let (stage, mut application) = Stage::served("").await;
    let (inline, mut changes) = (stage.tab.window().unwrap(), stage.host.changes());
    assert_eq!(stage.step(op("count")).await, 1);
    for mode in [Mode::Window, Mode::Inline] {
        let moving = move_to(&stage.tab, mode);
        let request = application.answer(Reply::Confirmed).await;
        assert_eq!(json!([request["windowId"], request["mode"]]), json!([inline.id, mode]));
        assert!(request["impact"].as_str().unwrap().contains("loads again"));
        let window = result(moving).await.unwrap();
        assert_eq!((&window.id, window.mode), (&inline.id, mode));
        let changed = change(&mut changes, |change| matches!(change, Change::WindowChanged { .. })).await;
        let (session_id, app, window_id) = ("chat-1".into(), "probe".into(), window.id);
        assert_eq!(changed, Change::WindowChanged { session_id, app, window_id, mode });
        assert_eq!(stage.chat.open(&stage.app).await.unwrap().token(), stage.tab.token());
    }
    assert_eq!(stage.step(op("count")).await, 2);
    assert_ne!(stage.join("chat-2", "user-1").await.1.window().unwrap().id, inline.id);
}

#[tokio::test]
async fn p6_until_the_person_confirms_and_on_cancel_the_page_and_its_requests_stay() {
    let (stage, mut application) = Stage::served("").await;
    stage.tab.save_state("kept").await.unwrap();
    let (before, mut events) = (stage.tab.window().unwrap(), stage.tab.events(None).unwrap());
    let held = stage.hold(json!([]), json!([super::steps::publish("went on")])).await;
    let moving = move_to(&stage.tab, Mode::Window);
    let request = application.asked().await;
    refused(stage.tab.set_mode(Mode::Window).await, Code::Busy, &[]);
    assert_eq!(stage.tab.window().unwrap(), before);
    stage.host.reply(&request.id, Reply::Declined).unwrap();
    refused(result(moving).await, Code::UserCancelled, &[]);
    held.release().await.unwrap();
    assert_eq!(event(&mut events).await.1, "went on");
    assert_eq!(stage.tab.window().unwrap(), before);
}

#[tokio::test]
async fn p6_a_page_saves_its_state_before_the_change_and_gets_it_back() {
    let (stage, mut application) = Stage::served("").await;
    stage.tab.save_state("old").await.unwrap();
    let mut events = stage.tab.events(None).unwrap();
    let moving = move_to(&stage.tab, Mode::Window);
    application.answer(Reply::Confirmed).await;
    assert_eq!(event(&mut events).await.0, "wakehost.save");
    stage.tab.save_state("new").await.unwrap();
    assert_eq!(result(moving).await.unwrap().state.as_deref(), Some("new"));
    assert_eq!(event(&mut events).await, ("wakehost.mode".into(), r#"{"mode":"window"}"#.into()));
    assert_eq!(stage.join("chat-2", "user-1").await.1.window().unwrap().state, None);
}

#[tokio::test]
async fn p6_a_confirmed_change_happens_though_the_page_goes_away_without_saving() {
    let (stage, mut application) = Stage::served("").await;
    stage.tab.save_state("old").await.unwrap();
    let mut events = stage.tab.events(None).unwrap();
    let moving = move_to(&stage.tab, Mode::Window);
    application.answer(Reply::Confirmed).await;
    assert_eq!(event(&mut events).await.0, "wakehost.save");
    moving.abort();
    let moved = async || stage.tab.window().ok().filter(|window| window.mode == Mode::Window);
    assert_eq!(eventually("the window", moved).await.state.as_deref(), Some("old"));
}

#[tokio::test]
async fn p6_where_a_change_reloads_nothing_nobody_is_asked() {
    let stage = Stage::new().await;
    set_profile(&stage, json!({ "modeChangeReloadsPage": false }));
    refused(stage.tab.set_mode(Mode::Window).await, Code::Unavailable, &["confirm_mode"]);
    let mut application = Application::connect(&stage.host);
    assert_eq!(stage.tab.set_mode(Mode::Window).await.unwrap().mode, Mode::Window);
    refused(
        stage.app.view("user-1").await.unwrap().set_mode(Mode::Window).await,
        Code::TargetUnavailable,
        &[],
    );
    assert!(application.is_idle());
}

#[tokio::test]
async fn p7_a_window_closes_with_its_service_its_tab_or_its_session() {
    let (stage, mut application) = Stage::served("").await;
    for cause in ["stop", "close", "delete"] {
        let (chat, tab) = stage.join(cause, "user-2").await;
        let window = pop_out(&tab, &mut application).await;
        let mut changes = stage.host.changes();
        match cause {
            "stop" => stage.app.stop().await.unwrap(),
            "close" => chat.close(&stage.app, true).await.unwrap(),
            _ => chat.delete().await.unwrap(),
        }
        let closed =
            json!(change(&mut changes, |change| matches!(change, Change::WindowChanged { .. })).await);
        assert_eq!(json!([closed["windowId"], closed["mode"]]), json!([window.id, "inline"]), "{cause}");
    }
}

#[tokio::test]
async fn p7_a_window_outlasts_the_main_windows_stream_and_not_the_host() {
    let (mut stage, mut application) = Stage::served("").await;
    let window = pop_out(&stage.tab, &mut application).await;
    drop(application);
    stage.run(json!([])).await;
    assert_eq!(stage.tab.window().unwrap(), window);
    stage.restart().await;
    let after = stage.tab.window().unwrap();
    assert_eq!((after.id, after.mode), (window.id, Mode::Inline));
}

#[tokio::test]
async fn l_event_bounds_a_pages_saved_state() {
    let stage = Stage::limited("event = 100").await;
    stage.tab.save_state(&"a".repeat(100)).await.unwrap();
    refused(stage.tab.save_state(&"b".repeat(101)).await, Code::TooLarge, &["`event`"]);
    assert_eq!(stage.tab.window().unwrap().state.as_deref(), Some(&*"a".repeat(100)));
}
