//! Bad input gets a problem with its code, and changes nothing.

use serde_json::json;

use super::served::{Home, Served, probe, wakehost};
use super::wire::{Bare, send};
use crate::harness::AppFolder;

#[tokio::test]
async fn a_wrong_token_is_refused() {
    let served = Served::start("").await;
    let token = &served.token;
    for line in ["PUT /v1/sessions/chat", "GET /v1/events", "GET /v1/nothing", "GET /metrics"] {
        let request = || served.anonymous(line).json(&json!({ "userId": "ann" }));
        send(request()).await.problem(401, "unauthorized");
        for wrong in ["Bearer", token, &format!("Bearer {token}0"), &format!("Bearer {}", &token[1..])] {
            let reply = send(request().header("authorization", wrong)).await;
            reply.problem(401, "unauthorized");
            assert_eq!(reply.header("www-authenticate"), "Bearer");
        }
    }
    let lower_case = served.anonymous("GET /v1/sessions").header("authorization", format!("bearer {token}"));
    assert_eq!(send(lower_case).await.ok(), json!([]));
}

#[tokio::test]
async fn a_foreign_host_or_origin_is_refused() {
    let (served, page) = Served::with_probe("").await;
    let delete = || served.request("DELETE /v1/sessions/chat");
    for host in ["evil.test", "localhost.evil.test:80", "127.0.0.1.evil.test", "localhost; script-src *"] {
        for request in [delete(), served.request("GET /openapi.json"), page.request("GET ")] {
            send(request.header("host", host)).await.problem(403, "foreign_host");
        }
    }
    for origin in ["http://evil.test", "null"] {
        send(delete().header("origin", origin)).await.problem(403, "foreign_host");
    }
    send(delete().header("origin", &served.url)).await.ok();
}

#[tokio::test]
async fn a_malformed_body_names_its_fault() {
    let served = Served::start("").await;
    let deep = format!("{{\"name\": \"a\", \"arguments\": {}", "[".repeat(10_000));
    for (line, body, fault) in [
        ("PUT /v1/sessions/chat", &b"{\"userId\": "[..], "not JSON"),
        ("PUT /v1/sessions/chat", b"{\"userId\": \"\xff\"}", "not JSON"),
        ("PUT /v1/sessions/chat", b"{\"userId\": \"ann\"} and more", "not JSON"),
        ("PUT /v1/sessions/chat", b"[\"ann\"]", "JSON object"),
        ("PUT /v1/sessions/chat", b"{}", "userId"),
        ("PUT /v1/apps/any/settings", b"", "JSON object"),
        ("PUT /v1/sessions/chat", b"{\"userId\": \"\"}", "1 to 256 bytes"),
        ("PUT /v1/sessions/chat", b"{\"userId\": \"ann\", \"writable\": 1}", "`writable` has the wrong type"),
        ("POST /v1/apps", b"{\"path\": \"a\", \"grants\": {\"http\": [\"a.test\"]}}", "`grants.http[0]`"),
        ("POST /v1/sessions/chat/calls", deep.as_bytes(), "not JSON"),
    ] {
        let problem = send(served.request(line).body(body.to_vec())).await.problem(400, "bad_request");
        assert!(problem["detail"].as_str().unwrap().contains(fault), "{problem} should name {fault}");
    }
    assert_eq!(served.ask("GET /v1/sessions").await.ok(), json!([]));
}

#[tokio::test]
async fn a_bad_path_method_or_query_is_a_problem() {
    let (served, _) = Served::with_probe("").await;
    for (line, status, code) in [
        ("GET /", 404, "not_found"),
        ("GET /v1/nothing", 404, "not_found"),
        ("PATCH /v1/apps", 405, "method_not_allowed"),
        ("POST /openapi.json", 405, "method_not_allowed"),
        ("POST /metrics", 405, "method_not_allowed"),
        ("GET /v1/sessions/%FF", 400, "bad_request"),
        ("POST /v1/turns/next?wait=soon", 400, "bad_request"),
        ("POST /v1/turns/next?wait=-1", 400, "bad_request"),
        ("POST /v1/turns/next?wait=NaN", 400, "bad_request"),
        ("DELETE /v1/apps/probe?purge=perhaps", 400, "bad_request"),
        ("DELETE /v1/sessions/chat/tabs/probe?confirm=perhaps", 400, "bad_request"),
        ("POST /v1/turns/next?session=nobody", 404, "no_such_session"),
        ("PUT /v1/sessions/nobody/tabs/probe", 404, "no_such_session"),
        ("POST /v1/sessions/nobody/turns", 404, "no_such_session"),
        ("PUT /v1/sessions/chat/tabs/nothing", 404, "no_such_app"),
        ("DELETE /v1/turns/nothing", 404, "no_such_turn"),
    ] {
        served.ask(line).await.problem(status, code);
    }
    assert_eq!(served.ask("PATCH /v1/apps").await.header("allow"), "GET,HEAD,POST");
    assert_eq!(served.ask("GET /v1/sessions/chat").await.ok()["openApps"], json!(["probe"]));
}

#[tokio::test]
async fn a_broken_app_is_refused_and_the_installed_one_runs_on() {
    let (served, page) = Served::with_probe("").await;
    let digest = served.ask("GET /v1/apps/probe").await.ok()["digest"].clone();
    for (app, code) in [
        (probe("probe", "").await.with("wakehost.toml", "id = "), "bad_manifest"),
        (probe("probe", "").await.with("app.wasm", "no component"), "bad_component"),
    ] {
        served.tell("POST /v1/apps", json!({ "path": app.path() })).await.problem(422, code);
    }
    served.tell("POST /v1/apps", json!({ "path": "nowhere" })).await.problem(422, "bad_package");
    assert_eq!(served.ask("GET /v1/apps/probe").await.ok()["digest"], digest);
    page.run(json!([])).await.ok();
}

#[tokio::test]
async fn a_client_that_sends_all_of_an_oversize_body_still_reads_the_refusal() {
    let served = Served::start("limits.body = '1KiB'").await;
    let headers = [&*format!("authorization: Bearer {}", served.token), "content-length: 2000000"];
    let mut client = Bare::request("PUT", &served.url, "v1/sessions/chat", &headers).await;
    client.write(vec![b' '; 2_000_000]).await;
    client.reply().await.problem(413, "too_large");
}

#[tokio::test]
async fn the_command_fails_with_1_and_its_code_and_wrong_usage_with_2() {
    let (home, broken) = (Home::new(""), AppFolder::new("id = 'No'", ""));
    let output = home.refused(&[broken.path().to_str().unwrap()]).await;
    assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0));
    assert!(
        String::from_utf8_lossy(&output.stderr).contains("error[bad_manifest]: cannot install"),
        "{output:?}"
    );
    for wrong in [&["--listen", "here"][..], &["--nothing"]] {
        assert_eq!(home.refused(wrong).await.status.code(), Some(2));
    }
    let script = wakehost().args(["completions", "bash"]).output().await.unwrap();
    assert!(script.status.success() && String::from_utf8_lossy(&script.stdout).contains("--listen"));
}

#[tokio::test]
async fn a_second_server_is_told_which_process_holds_the_folder() {
    let served = Served::start("").await;
    let error = String::from_utf8(served.home.refused(&[]).await.stderr).unwrap();
    assert!(error.contains("error[state_locked]") && error.contains(&served.pid().to_string()), "{error}");
    served.ask("GET /v1/apps").await.ok();
}
