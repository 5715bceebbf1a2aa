//! I1 to I3: what signing in, out and over does to apps and their connectors.

use serde_json::{Value, json};
use wakehost::duties::{Asked, ConnectorTool, Duty, DutyKind, Reply};
use wakehost::{AppState, InstallOptions, Tab};

use super::serving::*;
use super::stage::{Stage, denied, spawn};
use super::steps::*;
use crate::harness::{AppFolder, eventually, run};

fn tools(user: &str) -> Value {
    json!({ "op": "connector-tools", "user": user })
}

fn call(reference: &str) -> Value {
    json!({ "op": "call-connector", "reference": reference, "input": "{\"to\": 1}" })
}

/// With `user-1` signed in to `home`. Every account has one tool.
async fn signed_in() -> Stage {
    let stage = Stage::limited("duty-time = '9h'\ncall-time = '9h'").await;
    stage.granted("probe").await;
    stage.host.sign_in("user-1", "home").await.unwrap();
    serve(&stage, &[DutyKind::ListConnectorTools]);
    stage
}

/// Serves these until the host shuts down. A call returns its account.
fn serve(stage: &Stage, kinds: &[DutyKind]) {
    let mut requests = stage.host.serve(kinds);
    start(&*stage.host, async move |host| {
        while let Some(asked) = requests.next().await {
            let Asked::Request(request) = asked else { continue };
            let (connector, name, description) = ("mail".into(), "send".into(), String::new());
            let tool = ConnectorTool { connector, name, description, input_schema: json!({}) };
            let reply = match &request.duty {
                Duty::CallConnector { account, .. } => Reply::ConnectorResult { output: json!(account) },
                _ => Reply::ConnectorTools { tools: vec![tool] },
            };
            host.reply(&request.id, reply).unwrap();
        }
    });
}

async fn connected() -> Stage {
    let stage = signed_in().await;
    serve(&stage, &[DutyKind::CallConnector]);
    stage
}

async fn reference(tab: &Tab) -> String {
    run(tab, json!([tools(tab.user_id())])).await[0][0]["reference"].as_str().unwrap().into()
}

/// The account that the reference reaches, or the code of the refusal.
async fn reach(tab: &Tab, reference: &str) -> String {
    let result = run(tab, json!([call(reference)])).await[0].take();
    result.get("error").unwrap_or(&result).as_str().unwrap().replace('"', "")
}

async fn make_official(stage: &Stage, id: &str) {
    let options = InstallOptions { official: Some(true), ..Default::default() };
    stage.host.install_with(AppFolder::probe(id, ASKS), options).await.unwrap();
}

#[tokio::test]
async fn i1_a_refresh_changes_no_service_tool_or_reference() {
    let stage = connected().await;
    make_official(&stage, "probe").await;
    let (reference, tools) = (reference(&stage.tab).await, stage.app.tools());
    assert_eq!(stage.step(op("count")).await, 1);
    stage.host.sign_in("user-1", "home").await.unwrap();
    assert_eq!(reach(&stage.tab, &reference).await, "home");
    assert_eq!((stage.step(op("count")).await, stage.app.tools()), (json!(2), tools));
}

#[tokio::test]
async fn i2_signing_out_revokes_and_after_signing_in_the_app_lists_again_and_goes_on() {
    let stage = connected().await;
    make_official(&stage, "probe").await;
    let old = reference(&stage.tab).await;
    assert_eq!(stage.step(op("count")).await, 1);
    stage.host.sign_out("user-1").await.unwrap();
    assert_eq!(stage.host.account("user-1"), None);
    denied(&stage.step(tools("user-1")).await, "revoked", &["not signed in"]);
    assert_eq!(reach(&stage.tab, &old).await, "revoked");

    stage.host.sign_in("user-1", "home").await.unwrap();
    assert_eq!(reach(&stage.tab, &old).await, "revoked");
    assert_eq!(reach(&stage.tab, &reference(&stage.tab).await).await, "home");
    assert_eq!(stage.step(op("count")).await, 2);
}

#[tokio::test]
async fn i2_signing_out_or_over_takes_back_a_call_that_waits() {
    for switches in [false, true] {
        let stage = signed_in().await;
        let reference = reference(&stage.tab).await;
        let mut application = Application::connect(&stage.host);
        let calling = spawn(&stage.tab, json!([call(&reference)]));
        let request = application.asked().await;
        let (account, connector, name) = ("home".into(), "mail".into(), "send".into());
        assert_eq!(request.duty, Duty::CallConnector { account, connector, name, input: json!({ "to": 1 }) });
        match switches {
            true => stage.host.sign_in("user-1", "work").await.unwrap(),
            false => stage.host.sign_out("user-1").await.unwrap(),
        }
        application.ended(&request).await;
        denied(&result(calling).await.unwrap()[0], "revoked", &[]);
    }
}

#[tokio::test]
async fn i3_a_switch_stops_official_apps_before_it_returns() {
    let stage = connected().await;
    make_official(&stage, "probe").await;
    make_official(&stage, "theirs").await;
    let theirs = stage.host.app("theirs").unwrap();
    theirs.view("user-2").await.unwrap();
    let old = reference(&stage.tab).await;
    stage.host.sign_out("user-1").await.unwrap();
    stage.host.sign_in("user-1", "work").await.unwrap();
    assert_eq!((stage.app.status().state, theirs.status().state), (AppState::Stopped, AppState::Running));
    stage.chat.open(&stage.app).await.unwrap();
    assert_eq!(reach(&stage.tab, &old).await, "revoked");
    assert_eq!(reach(&stage.tab, &reference(&stage.tab).await).await, "work");
}

#[tokio::test]
async fn i3_a_local_app_runs_on_without_connectors_until_its_service_starts_again() {
    let mut stage = connected().await;
    let old = reference(&stage.tab).await;
    assert_eq!(stage.step(op("count")).await, 1);
    for account in ["work", "home", "work"] {
        stage.host.sign_in("user-1", account).await.unwrap();
        denied(&stage.step(tools("user-1")).await, "revoked", &["switched accounts"]);
        assert_eq!(reach(&stage.tab, &old).await, "revoked");
    }
    assert_eq!(stage.step(op("count")).await, 2);
    stage.fails(json!([op("trap")])).await;
    denied(&stage.step(tools("user-1")).await, "revoked", &["switched accounts"]);
    stage.restart().await;
    serve(&stage, &[DutyKind::ListConnectorTools, DutyKind::CallConnector]);
    denied(&stage.step(tools("user-1")).await, "revoked", &["switched accounts"]);

    stage.reload(json!([])).await.unwrap();
    assert_eq!(reach(&stage.tab, &reference(&stage.tab).await).await, "work");
}

#[tokio::test]
async fn i_each_user_has_their_own_sign_in() {
    let stage = connected().await;
    let (chat, tab) = stage.join("chat-2", "user-2").await;
    denied(&stage.step(tools("user-2")).await, "revoked", &["not signed in"]);
    denied(&stage.step(tools("stranger")).await, "no_such_user", &[]);
    stage.host.sign_in("user-2", "theirs").await.unwrap();
    let theirs = reference(&tab).await;
    stage.host.sign_in("user-1", "work").await.unwrap();
    assert_eq!(reach(&tab, &theirs).await, "theirs");
    chat.close(&stage.app, true).await.unwrap();
    assert_eq!(reach(&stage.tab, &theirs).await, "no_such_user");
}

#[tokio::test]
async fn i_a_reference_holds_for_one_app_user_and_tool_and_outlasts_the_host() {
    let mut stage = connected().await;
    stage.join("chat-2", "user-2").await;
    stage.host.sign_in("user-2", "home").await.unwrap();
    let (ours, other) =
        (reference(&stage.tab).await, stage.chat.open(&stage.granted("other").await).await.unwrap());
    assert_eq!(reach(&other, &ours).await, "revoked");
    for changed in [ours.replace("user-1", "user-2"), ours.replace("send", "erase"), String::new()] {
        assert_eq!(reach(&stage.tab, &changed).await, "revoked");
    }
    denied(&stage.step(with(call(&ours), json!({ "input": "{" }))).await, "invalid_arguments", &[]);
    stage.restart().await;
    serve(&stage, &[DutyKind::CallConnector]);
    assert_eq!(reach(&stage.tab, &ours).await, "home");
    grant(&stage.app, json!({ "connectors": false })).await;
    assert_eq!(reach(&stage.tab, &ours).await, "not_granted");
}

#[tokio::test]
async fn d2_a_connector_call_waits_for_the_apps_earlier_commits() {
    let stage = signed_in().await;
    let reference = reference(&stage.tab).await;
    let mut application = Application::connect(&stage.host);
    let idle = stage.chat.open(&stage.granted("idle").await).await.unwrap();
    let disk = super::data::stall(&stage);
    let _writer = spawn(&stage.tab, json!([set("a", "1")]));
    let calling = spawn(&stage.tab, json!([log("about to call"), call(&reference)]));
    eventually("the later call", async || stage.logged("about to call").then_some(())).await;
    // Another app's call takes longer than this one would to reach the host application.
    run(&idle, json!([{ "op": "sleep", "ms": 50 }])).await;
    assert!(application.is_idle());
    drop(disk);
    application.answer(Reply::ConnectorResult { output: json!([1]) }).await;
    assert_eq!(result(calling).await.unwrap()[1], "[1]");
}

#[tokio::test]
async fn l_body_bounds_a_connectors_result() {
    let (stage, mut application) = Stage::served("body = 1000").await;
    stage.host.sign_in("user-1", "home").await.unwrap();
    serve(&stage, &[DutyKind::ListConnectorTools]);
    let steps = json!([call(&reference(&stage.tab).await), op("report"), { "op": "respond", "body": "[]" }]);
    for length in [998, 999] {
        let calling = spawn(&stage.tab, steps.clone());
        application.answer(Reply::ConnectorResult { output: "a".repeat(length).into() }).await;
        result(calling).await.unwrap();
    }
    let reports = crate::harness::reports(&stage.app, "route");
    assert_eq!(reports[0]["results"][0].as_str().map(str::len), Some(1000));
    denied(&reports[1]["results"][0], "too_large", &["`body`"]);
}
