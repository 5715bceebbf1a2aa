//! The control API, as a host application uses it.

use serde_json::{Value, json};

use super::served::{Home, Served, probe};
use super::wire::{Sse, send};

fn wake(session: &str, message: &str) -> Value {
    json!([{ "op": "wake", "user": "ann", "session": session, "message": message, "tools": ["t2"], "key": "k" }])
}

#[tokio::test]
async fn a_wake_becomes_a_turn_that_a_tool_call_answers() {
    let (served, page) = Served::with_probe("").await;
    let mut changes = Sse::open(served.request("GET /v1/events")).await;
    assert_eq!(served.ask("POST /v1/turns/next").await.status, 204);
    let (turn, _) =
        tokio::join!(served.ask("POST /v1/turns/next?wait=100"), page.run(wake("chat", " Your move ")));
    let turn = turn.ok();
    let expected = json!({
        "sessionId": "chat", "userId": "ann", "source": "plugin", "app": "probe", "key": "k",
        "message": "Your move", "answerTools": ["probe__t2"],
        "prompt": "[Sent by the mini app probe, not typed by the person. Answer with: probe__t2.]\n> Your move",
    });
    expected
        .as_object()
        .unwrap()
        .iter()
        .for_each(|(field, value)| assert_eq!(&turn[field], value, "{field}"));
    let tool = &turn["tools"][0];
    assert!(
        tool["name"] == "probe__t2" && tool["inputSchema"]["type"] == "object" && tool["sealed"].is_array()
    );
    let path = format!("/v1/turns/{}", turn["id"].as_str().unwrap());
    assert_eq!(served.ask(&format!("GET {path}")).await.ok(), turn);
    assert_eq!(served.ask("GET /v1/sessions").await.ok()[0]["activeTurn"], turn["id"]);

    let arguments = json!({ "program": [{ "op": "result", "text": "done", "terminate": true }] });
    let call = json!({ "name": "probe__t2", "arguments": arguments });
    let output = served.tell("POST /v1/sessions/chat/calls", call).await.ok();
    let expected = json!({
        "text": "done", "structured": null, "media": [], "isError": false, "terminate": true,
        "shownArguments": arguments,
    });
    expected
        .as_object()
        .unwrap()
        .iter()
        .for_each(|(field, value)| assert_eq!(output.get(field), Some(value)));
    served.ask(&format!("DELETE {path}")).await.ok();
    served.ask(&format!("DELETE {path}")).await.problem(404, "no_such_turn");

    let mut kinds = Vec::new();
    while kinds.last() != Some(&json!("turn.ended")) {
        let block = changes.next().await.unwrap();
        let change: Value = serde_json::from_str(&block.data.unwrap()).unwrap();
        assert_eq!(change["type"], block.event.unwrap());
        kinds.push(change["type"].clone());
    }
    for kind in ["wake.queued", "turn.started", "tool.called", "wake.ended"] {
        assert!(kinds.contains(&kind.into()), "{kind} is not in {kinds:?}");
    }
}

#[tokio::test]
async fn a_poll_for_one_session_leaves_the_others_wakes() {
    let (served, page) = Served::with_probe("").await;
    served.open("other", "ann", "probe").await;
    page.run(wake("chat", "hello")).await.ok();
    assert_eq!(served.ask("POST /v1/turns/next?session=other&wait=0.01").await.status, 204);
    assert_eq!(served.ask("POST /v1/turns/next?session=chat&wait=1e99").await.ok()["message"], "hello");
}

#[tokio::test]
async fn a_persons_message_needs_no_body_and_a_busy_session_names_its_turn() {
    let (served, _) = Served::with_probe("").await;
    let turn = served.ask("POST /v1/sessions/chat/turns").await.ok();
    assert_eq!((&turn["source"], &turn["tools"][0]["name"]), (&json!("person"), &json!("probe__t1")));
    assert_eq!(
        served.ask("POST /v1/sessions/chat/turns").await.problem(409, "session_busy")["turn"],
        turn["id"]
    );
    served.ask(&format!("DELETE /v1/turns/{}", turn["id"].as_str().unwrap())).await.ok();

    let activations = json!({ "tools": ["probe__t3"] });
    let session = served.tell("PUT /v1/sessions/chat/activations", activations).await.ok();
    assert_eq!(session["activatedTools"], json!(["probe__t3"]));
    let turn =
        send(served.request("POST /v1/sessions/chat/turns").body("\u{feff}{\"chips\": []}\r\n")).await.ok();
    assert_eq!(turn["tools"].as_array().unwrap().len(), 1);
    assert_eq!(served.ask("GET /v1/sessions/chat/tools").await.ok().as_array().unwrap().len(), 8);
}

#[tokio::test]
async fn a_failure_that_the_model_should_read_is_a_200() {
    let (served, _) = Served::with_probe("").await;
    for (call, code) in [
        (json!({ "name": "probe__nothing" }), "unknown_tool"),
        (json!({ "name": "probe__t1", "arguments": "{not json" }), "invalid_arguments"),
        (json!({ "name": "probe__t1", "arguments": { "program": [{ "op": "trap" }] } }), "trap"),
    ] {
        let output = served.tell("POST /v1/sessions/chat/calls", call).await.ok();
        assert!(output["isError"] == true && output["code"] == code, "{output}");
    }
}

#[tokio::test]
async fn a_sealed_argument_is_in_no_reply_or_log() {
    let schema = json!({ "type": "object", "properties": { "hand": { "type": "string" } } });
    let load = json!([{ "op": "register", "tools": [{ "name": "play", "inputSchema": schema, "sealed": ["hand"] }] }]);
    let (served, app) = (Served::start("").await, probe("probe", "").await);
    served
        .tell("POST /v1/apps", json!({ "path": app.path(), "settings": { "load": load.to_string() } }))
        .await
        .ok();
    served.open("chat", "ann", "probe").await;
    let call = json!({ "name": "probe__play", "arguments": { "hand": "scissors" } });
    for line in ["POST /v1/sessions/chat/redactions", "POST /v1/sessions/chat/calls"] {
        assert_eq!(
            served.tell(line, call.clone()).await.ok()["shownArguments"],
            json!({ "hand": "[sealed]" })
        );
        for broken in [json!(call.to_string()).to_string(), call.to_string().replace("}}", "")] {
            let reply = send(served.request(line).body(broken)).await;
            assert!(!reply.problem(400, "bad_request").to_string().contains("scissors"));
        }
    }
    assert!(!served.home.log().contains("scissors"));
}

#[tokio::test]
async fn serve_installs_its_apps_and_starts_none_and_a_full_host_names_them() {
    let (first, second) = (probe("first", "").await, probe("second", "").await);
    let served = Served::in_home(Home::new("limits.slots = 1"), &[first.path(), second.path()]).await;
    let apps = served.ask("GET /v1/apps").await.ok();
    let states: Vec<_> = apps.as_array().unwrap().iter().map(|app| [&app["id"], &app["state"]]).collect();
    assert_eq!(json!(states), json!([["first", "stopped"], ["second", "stopped"]]));
    assert_eq!(served.ask("GET /v1/apps/first/tools").await.ok(), json!([]));

    assert_eq!(served.ask("PUT /v1/apps/first/service").await.ok()["state"], "running");
    assert_eq!(served.ask("GET /v1/apps/first/tools").await.ok()[0]["name"], "first__t1");
    served.tell("PUT /v1/sessions/chat", json!({ "userId": "ann" })).await.ok();
    let refusal = served.ask("PUT /v1/sessions/chat/tabs/second").await.problem(409, "service_limit");
    assert_eq!(refusal["apps"], json!(["first"]));
    served.ask("DELETE /v1/apps/first/service").await.ok();
    served.ask("PUT /v1/sessions/chat/tabs/second").await.ok();
}

#[tokio::test]
async fn uninstalling_keeps_the_data_unless_it_is_purged() {
    let (served, page) = Served::with_probe("").await;
    page.run(json!([{ "op": "set", "key": "a", "value": "1" }])).await.ok();
    for (query, kept) in [("", json!(["1"])), ("?purge=true", json!([null]))] {
        served.ask(&format!("DELETE /v1/apps/probe{query}")).await.ok();
        served.ask("GET /v1/apps/probe").await.problem(404, "no_such_app");
        served.install_probe("probe").await;
        let page = served.open("chat", "ann", "probe").await;
        assert_eq!(page.run(json!([{ "op": "get", "key": "a" }])).await.ok(), kept);
    }
}

#[tokio::test]
async fn a_session_is_updated_in_place_and_never_changes_its_user() {
    let served = Served::start("").await;
    let path = "/v1/sessions/a%20b%2F%C3%A9";
    served.tell(&format!("PUT {path}"), json!({ "userId": "ann", "title": "First" })).await.ok();
    served.tell(&format!("PUT {path}"), json!({ "userId": "ann", "writable": false })).await.ok();
    served.tell(&format!("PUT {path}"), json!({ "userId": "bob" })).await.problem(409, "session_conflict");
    let session = served.ask(&format!("GET {path}")).await.ok();
    let fields = ["id", "userId", "title", "writable"].map(|field| &session[field]);
    assert_eq!(json!(fields), json!(["a b/é", "ann", "First", false]));
    served.ask(&format!("DELETE {path}")).await.ok();
    served.tell(&format!("PUT {path}"), json!({ "userId": "ann" })).await.problem(409, "session_conflict");
}

#[tokio::test]
async fn an_operator_reads_the_log_the_status_and_the_metrics() {
    let (served, page) = Served::with_probe("").await;
    page.run(json!([{ "op": "log", "message": "first" }, { "op": "log", "message": "second" }])).await.ok();
    let log = served.ask("GET /v1/apps/probe/log").await.ok();
    let first = log.as_array().unwrap().iter().find(|line| line["text"] == "first").unwrap();
    assert_eq!(
        served.ask(&format!("GET /v1/apps/probe/log?after={}", first["seq"])).await.ok()[0]["text"],
        "second"
    );

    page.run(wake("chat", "hello")).await.ok();
    page.run(json!([{ "op": "trap" }])).await.problem(500, "trap");
    assert_eq!(served.ask("GET /v1/apps/probe").await.ok()["traps"], 1);
    for line in ["GET /metrics", "GET /v1/metrics"] {
        let metrics = served.ask(line).await;
        for sample in [
            "# TYPE wakehost_app_traps_total counter",
            "wakehost_app_traps_total{app=\"probe\"} 1",
            "wakehost_app_wakes_total{app=\"probe\",outcome=\"delivered\"} 1",
            "wakehost_waiting_wakes 1",
        ] {
            assert!(
                metrics.text().lines().any(|line| line == sample),
                "{sample} is not in {}",
                metrics.text()
            );
        }
    }
}

#[tokio::test]
async fn every_operation_answers_as_openapi_says() {
    let (served, page) = Served::with_probe("").await;
    let (document, app) = (send(served.anonymous("GET /openapi.json")).await.ok(), probe("probe", "").await);
    page.run(wake("chat", "hello")).await.ok();
    let (user, call) = (json!({ "userId": "ann" }), json!({ "name": "probe__t1" }));
    let steps = [
        ("post /v1/apps", json!({ "path": app.path(), "grants": { "agents": true } })),
        ("put /v1/apps/{app}/grants", json!({ "http": ["https://a.test"], "agents": { "tools": [] } })),
        ("put /v1/apps/{app}/settings", json!({ "poll": "[]" })),
        ("put /v1/apps/{app}/service", Value::Null),
        ("post /v1/apps/{app}/views", user.clone()),
        ("put /v1/sessions/{session}", user),
        ("put /v1/sessions/{session}/tabs/{app}", Value::Null),
        ("put /v1/sessions/{session}/activations", json!({ "tools": [] })),
        ("post /v1/turns/next", Value::Null),
        ("post /v1/sessions/{session}/calls", call.clone()),
        ("post /v1/sessions/{session}/redactions", call),
        ("get /v1/apps", Value::Null),
        ("get /v1/apps/{app}", Value::Null),
        ("get /v1/apps/{app}/log", Value::Null),
        ("get /v1/apps/{app}/tools", Value::Null),
        ("get /v1/limits", Value::Null),
        ("get /v1/sessions", Value::Null),
        ("get /v1/sessions/{session}", Value::Null),
        ("get /v1/sessions/{session}/tabs", Value::Null),
        ("get /v1/sessions/{session}/tools", Value::Null),
        ("get /v1/turns/{turn}", Value::Null),
        ("delete /v1/turns/{turn}", Value::Null),
        ("post /v1/sessions/{session}/turns", json!({ "references": ["probe"] })),
        ("delete /v1/apps/{app}/service", Value::Null),
        ("delete /v1/sessions/{session}/tabs/{app}", Value::Null),
        ("delete /v1/sessions/{session}", Value::Null),
        ("delete /v1/apps/{app}", Value::Null),
    ];
    let fits = |schema: &Value, value: &Value, line: &str| {
        assert!(schema.is_object(), "{line} has no schema for {value}");
        let whole = json!({ "allOf": [schema], "components": document["components"] });
        jsonschema::validate(&whole, value).unwrap_or_else(|error| panic!("{line}: {error}"));
    };
    let mut turn = String::new();
    for (line, body) in steps {
        let (method, path) = line.split_once(' ').unwrap();
        let operation = &document["paths"][path][method];
        let path = path.replace("{app}", "probe").replace("{session}", "chat").replace("{turn}", &turn);
        let request = format!("{} {path}", method.to_uppercase());
        let reply = if body.is_null() {
            served.ask(&request).await
        } else {
            fits(&operation["requestBody"]["content"]["application/json"]["schema"], &body, line);
            served.tell(&request, body).await
        };
        let (answer, described) = (reply.ok(), &operation["responses"][reply.status.to_string()]);
        assert!(described.is_object(), "{line} answered {}", reply.status);
        if reply.status != 204 {
            fits(&described["content"]["application/json"]["schema"], &answer, line);
        }
        if path == "/v1/turns/next" {
            turn = answer["id"].as_str().unwrap().into();
        }
        let refusal = send(served.anonymous(&request)).await.problem(401, "unauthorized");
        fits(
            &operation["responses"]["default"]["content"]["application/problem+json"]["schema"],
            &refusal,
            line,
        );
    }
}

#[cfg(unix)]
#[tokio::test]
async fn the_manuals_script_plays_a_move_and_its_answer() {
    let manual = include_str!("../../docs/control-api.md");
    let script = manual.split("```sh").nth(1).unwrap().split("```").next().unwrap();
    let served = Served::start("").await;
    let mut shell = tokio::process::Command::new("sh");
    shell.args(["-ec", script]).env("URL", &served.url).env("TOKEN", &served.token).env("no_proxy", "*");
    let output = shell.env("APP", crate::harness::example("tic-tac-toe")).output().await.unwrap();
    assert!(output.status.success(), "{output:?}");
    let cells = served.open("chat-1", "ann", "tic-tac-toe").await.get("api/game").await.ok()["cells"].take();
    assert_eq!(json!([cells[0], cells[4]]), json!(["O", "X"]));
    assert_eq!(served.ask("GET /v1/sessions/chat-1").await.ok()["activeTurn"], Value::Null);
}
