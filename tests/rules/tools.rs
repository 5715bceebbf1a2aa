//! T1 to T3, T8 and T9: registering tools, and calling them.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use wakehost::{AppState, Change, Code};

use super::stage::{Stage, field, mentions, names, refused};
use super::steps::*;
use crate::harness::{change, program, reports, run, run_tool};

/// A tool with action dispatch, as serde writes its schema.
fn dispatching() -> Value {
    let action = |name: &str, required: Value, more: Value| {
        let properties = with(json!({ "action": { "type": "string", "const": name } }), more);
        json!({ "type": "object", "properties": properties, "required": required })
    };
    let moving =
        json!({ "cell": { "$ref": "#/$defs/Cell" }, "secret": { "type": "string", "maxLength": 20 } });
    let schema = json!({
        "oneOf": [action("move", json!(["action", "cell"]), moving), action("state", json!(["action"]), json!({}))],
        "$defs": { "Cell": { "type": "integer", "minimum": 1, "maximum": 9 } },
    });
    register_one(json!({ "name": "play", "inputSchema": schema, "sealed": ["secret"] }))
}

#[tokio::test]
async fn t1_load_runs_first_with_no_scope_then_once_for_each_scope_used() {
    let stage = Stage::new().await;
    let before = reports(&stage.app, "load").len();
    stage.reload(json!([op("count")])).await.unwrap();
    stage.scoped("unused", "green").await;
    for session in ["red-1", "red-2"] {
        stage.scoped(session, "red").await.open(&stage.app).await.unwrap();
    }
    let about = run_tool(&stage.scoped("blue-1", "blue").await, "probe__t1", json!([op("about")])).await;
    assert_eq!(about[0]["caller"]["scope"], "blue");
    assert_eq!(field(&reports(&stage.app, "load")[before..], "/subject"), ["", "red", "blue"]);
    assert_eq!(stage.step(op("count")).await, 4);
}

#[tokio::test]
async fn t1_the_tools_are_the_union_and_the_latest_load_wins() {
    let stage = Stage::new().await;
    let shared =
        |scope| when(scope, register_one(json!({ "name": "shared", "description": format!("of {scope}") })));
    let steps =
        json!([shared(""), shared("red"), when("", register(&["plain"])), when("red", register(&["red"]))]);
    stage.reload(steps).await.unwrap();
    stage.scoped("chat-2", "red").await.open(&stage.app).await.unwrap();
    let mut tools = stage.app.tools();
    tools.sort_by(|a, b| a.name.cmp(&b.name));
    assert_eq!(names(&tools), ["probe__plain", "probe__red", "probe__shared"]);
    assert_eq!(tools[2].description, "of red");
}

#[tokio::test]
async fn t1_a_name_is_up_to_32_letters_digits_hyphens_and_underscores() {
    let stage = Stage::new().await;
    stage.reload(json!([register(&["_", "Az09_-", "a__b", &"n".repeat(32)])])).await.unwrap();
    for tool in stage.app.tools() {
        let about = run_tool(&stage.chat, &tool.name, json!([op("about")])).await;
        assert_eq!(about[0]["subject"].as_str(), tool.name.strip_prefix("probe__"));
    }
    for name in ["", "9lives", "-a", "a.b", "a b", "zügig", &"n".repeat(33)] {
        refused(stage.reload(json!([register(&[name])])).await, Code::LoadFailed, &[name]);
    }
    refused(stage.reload(json!([register(&["twin", "twin"])])).await, Code::LoadFailed, &["twin"]);
}

#[tokio::test]
async fn t1_a_bad_registration_fails_the_load_with_the_tool_and_the_cause() {
    let stage = Stage::new().await;
    for (fields, cause) in [
        (json!({ "inputSchema": "{" }), "JSON"),
        (json!({ "inputSchema": { "type": "string" } }), "object"),
        (json!({ "inputSchema": { "oneOf": [{ "type": "object" }, { "type": "array" }] } }), "object"),
        (json!({ "inputSchema": { "type": "object", "required": 7 } }), "7"),
        (json!({ "outputSchema": "{" }), "output"),
        (json!({ "sealed": ["absent"] }), "absent"),
        (json!({ "annotations": "[]" }), "annotations"),
    ] {
        let steps = json!([register_one(with(json!({ "name": "culprit" }), fields))]);
        refused(stage.reload(steps).await, Code::LoadFailed, &["culprit", cause]);
        assert_ne!(stage.app.status().state, AppState::Running);
    }
}

#[tokio::test]
async fn t1_a_ref_outside_the_schema_is_never_fetched() {
    let stage = Stage::new().await;
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, r#"{ "type": "string" }"#).unwrap();
    let on_disk = url::Url::from_file_path(&file).unwrap().to_string();
    for target in [format!("http://{}/cell.json", server.local_addr().unwrap()), on_disk] {
        let schema = json!({ "type": "object", "properties": { "cell": { "$ref": target } } });
        let steps = json!([register_one(json!({ "name": "play", "inputSchema": schema }))]);
        refused(stage.reload(steps).await, Code::LoadFailed, &["play"]);
    }
    assert!(server.accept().is_err());
}

#[tokio::test]
async fn t1_a_scope_that_fails_to_load_leaves_the_others_running() {
    let stage = Stage::new().await;
    stage.reload(json!([when("red", json!({ "op": "fail", "message": "no such project" }))])).await.unwrap();
    refused(
        stage.scoped("chat-2", "red").await.open(&stage.app).await,
        Code::LoadFailed,
        &["no such project"],
    );
    assert_eq!(stage.outcome(wake("m")).await, "delivered");
}

#[tokio::test]
async fn t2_the_same_name_in_two_apps_is_two_tools() {
    let stage = Stage::new().await;
    let other = stage.host.probe("other", "").await;
    program(&other, "load", json!([register(&["t1", "probe__t1"])])).await;
    let tab = stage.chat.open(&other).await.unwrap();
    assert_eq!(names(&other.tools()), ["other__t1", "other__probe__t1"]);
    for tool in ["probe__t1", "other__t1"] {
        run_tool(&stage.chat, tool, json!([set("by", tool)])).await;
    }
    assert_eq!(stage.step(get("by")).await, "probe__t1");
    assert_eq!(run(&tab, json!([get("by")])).await[0], "other__t1");
    for name in ["t1", "probe__nope", "nope__t1", "probe__", ""] {
        let output = stage.chat.call(name, &json!({})).await.unwrap();
        assert_eq!((output.is_error, output.code), (true, Some(Code::UnknownTool)), "{name}");
    }
}

#[tokio::test]
async fn t3_a_model_is_shown_one_object_for_a_union() {
    let stage = Stage::new().await;
    stage
        .reload(json!([
            dispatching(),
            register_one(json!({ "name": "bare", "inputSchema": { "type": "object" } }))
        ]))
        .await
        .unwrap();
    let tools = stage.app.tools();
    let schema = &tools[0].input_schema;
    assert_eq!((&schema["type"], schema.get("oneOf")), (&json!("object"), None));
    assert_eq!(schema["properties"]["action"]["enum"], json!(["move", "state"]));
    assert_eq!(schema["properties"]["cell"]["maximum"], 9);
    assert_eq!(schema["required"], json!(["action"]));
    let descriptions = format!("{} {}", schema["description"], schema["properties"]["action"]["description"]);
    mentions(&descriptions, &["move", "cell"]);
    assert_eq!(tools[1].input_schema["properties"], json!({}));
}

#[tokio::test]
async fn t3_arguments_that_the_original_schema_refuses_never_reach_the_guest() {
    let stage = Stage::new().await;
    stage.reload(json!([dispatching()])).await.unwrap();
    let counting = |arguments| with(arguments, json!({ "program": [op("count")] }));
    for (arguments, cause) in [
        (counting(json!({ "action": "move" })), "cell"),
        (counting(json!({ "action": "move", "cell": 10 })), "9"),
        (counting(json!({ "action": "resign" })), "state"),
        (json!([]), "object"),
        (json!("{\"action\": "), "JSON"),
    ] {
        let output = stage.chat.call("probe__play", &arguments).await.unwrap();
        assert_eq!((output.is_error, output.code), (true, Some(Code::InvalidArguments)), "{arguments}");
        mentions(&output.text, &[cause]);
    }
    let as_text = counting(json!({ "action": "move", "cell": 9 })).to_string();
    assert_eq!(stage.chat.call("probe__play", &as_text.into()).await.unwrap().text, "[1]");
}

#[tokio::test]
async fn a_tools_result_reaches_the_host_application_whole() {
    let stage = Stage::new().await;
    let result =
        json!({ "op": "result", "text": "done", "structured": { "n": 1 }, "media": [["image/png", "abc"]] });
    let output = stage.tool("t1", json!([result])).await;
    assert_eq!((output.text.as_str(), output.structured), ("done", Some(json!({ "n": 1 }))));
    assert_eq!((output.media[0].media_type.as_str(), &output.media[0].data[..]), ("image/png", &b"abc"[..]));
    assert_eq!((output.is_error, output.code, output.terminate), (false, None, false));

    let output = stage.tool("t1", json!([{ "op": "fail", "message": "that cell is taken" }])).await;
    assert_eq!((output.is_error, output.code), (true, Some(Code::GuestError)));
    mentions(&output.text, &["that cell is taken"]);
}

#[tokio::test]
async fn a_structured_result_that_breaks_its_schema_fails_the_call() {
    let stage = Stage::new().await;
    let schema = json!({ "type": "object", "required": ["n"] });
    stage.reload(json!([register_one(json!({ "name": "t1", "outputSchema": schema }))])).await.unwrap();
    for (structured, fits) in
        [(json!("{"), false), (json!([]), false), (json!({}), false), (json!({ "n": 1 }), true)]
    {
        let output =
            stage.tool("t1", json!([set("a", "1"), { "op": "result", "structured": structured }])).await;
        assert_eq!((!output.is_error, stage.stored("a").await.is_some()), (fits, fits), "{structured}");
    }
}

#[tokio::test]
async fn t8_terminate_is_reported_and_the_rest_of_the_batch_still_runs() {
    let stage = Stage::new().await;
    stage.step(wake("m")).await;
    let turn = stage.turn().await;
    let last = json!({ "program": [{ "op": "result", "terminate": true }] });
    assert!(turn.call("probe__t1", &last).await.unwrap().terminate);
    let rest = turn.call("probe__t2", &json!({})).await.unwrap();
    assert!(!rest.is_error && !rest.terminate);
}

#[tokio::test]
async fn t9_a_sealed_argument_reaches_the_guest_and_is_shown_as_sealed() {
    let stage = Stage::new().await;
    stage.reload(json!([dispatching()])).await.unwrap();
    let arguments = json!({ "action": "move", "cell": 4, "secret": "scissors", "program": [op("about")] });
    let shown = with(arguments.clone(), json!({ "secret": "[sealed]" }));
    assert_eq!(stage.app.tools()[0].sealed, ["secret"]);
    assert_eq!(stage.chat.shown_arguments("probe__play", &arguments), shown);
    let output = stage.chat.call("probe__play", &arguments).await.unwrap();
    assert_eq!(serde_json::from_str::<Value>(&output.text).unwrap()[0]["input"], arguments);
    assert_eq!(output.shown_arguments, shown);
}

#[tokio::test]
async fn t9_nothing_of_ours_holds_a_sealed_value_whatever_becomes_of_the_call() {
    let stage = Stage::new().await;
    stage.reload(json!([dispatching()])).await.unwrap();
    let mut changes = stage.host.changes();
    let good = json!({ "action": "move", "cell": 4, "secret": "scissors" });
    let but = |fields| with(good.clone(), fields);
    let mut seen = String::new();
    let mut call = async |name: &str, arguments: Value| {
        let before = stage.chat.shown_arguments(name, &arguments);
        let output = stage.chat.call(name, &arguments).await.unwrap();
        seen += &json!([before, output]).to_string();
    };
    for arguments in [
        good.clone(),
        good.to_string().into(),
        good.to_string().trim_end_matches('}').into(),
        json!([good]),
        but(json!({ "secret": "scissors, and too long for the schema" })),
        but(json!({ "secret": { "scissors": ["scissors"] } })),
        but(json!({ "action": "resign" })),
        but(json!({ "cell": null })),
        but(json!({ "program": [op("trap")] })),
        but(json!({ "program": [op("fail")] })),
    ] {
        call("probe__play", arguments).await;
    }
    call("probe__plya", good.clone()).await;
    stage.app.stop().await.unwrap();
    call("probe__play", good.clone()).await;
    for _ in 0..10 {
        let called = change(&mut changes, |change| matches!(change, Change::ToolCalled { .. })).await;
        seen += &json!(called).to_string();
    }
    seen += &json!([stage.app.log(0), stage.app.status()]).to_string();
    assert!(!seen.contains("scissors"), "{seen}");
    stage.host.shutdown().await;
    assert!(!holds(stage.host.state_dir(), b"scissors"));
}

/// Whether any file at or below `path` has these bytes.
fn holds(path: &Path, bytes: &[u8]) -> bool {
    match fs::read_dir(path) {
        Ok(mut entries) => entries.any(|entry| holds(&entry.unwrap().path(), bytes)),
        Err(_) => fs::read(path).unwrap().windows(bytes.len()).any(|window| window == bytes),
    }
}
