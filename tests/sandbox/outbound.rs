//! D5: `wasi:http` reaches granted origins, on servers that these tests start, and nothing else.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use axum::http::{HeaderMap, StatusCode};
use axum::routing::{any, get};
use serde_json::{Value, json};
use wakehost::{Code, Grants};

use crate::harness::{eventually, soon};
use crate::rules::stage::{Stage, refused, spawn};

struct Server {
    port: u16,
    origin: String,
    requests: Arc<AtomicUsize>,
}

/// Its `/redirect` leads to the address in the header `x-to`, and its `/stall` never answers.
async fn server() -> Server {
    let requests = Arc::new(AtomicUsize::new(0));
    let counted = requests.clone();
    let routes = axum::Router::new()
        .route(
            "/echo",
            any(async |headers: HeaderMap, body: String| format!("{:?} {body}", headers.get("x-key"))),
        )
        .route(
            "/redirect",
            get(async |headers: HeaderMap| (StatusCode::FOUND, [("location", headers["x-to"].clone())])),
        )
        .route("/stall", get(std::future::pending::<()>))
        .layer(axum::middleware::map_request(move |request: axum::extract::Request| {
            counted.fetch_add(1, SeqCst);
            async { request }
        }));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    tokio::spawn(axum::serve(listener, routes).into_future());
    Server { port, origin: format!("http://127.0.0.1:{port}"), requests }
}

async fn granted(limits: &str, origin: &str) -> Stage {
    let stage = Stage::limited(limits).await;
    let asks = format!("http = ['{origin}']");
    stage.host.probe("probe", &format!("[asks]\n{asks}")).await;
    stage.app.set_grants(toml::from_str::<Grants>(&asks).unwrap()).await.unwrap();
    stage
}

fn fetch(url: impl Into<String>) -> Value {
    json!({ "op": "fetch", "url": url.into() })
}

#[tokio::test]
async fn a_granted_origin_gets_the_headers_and_the_body() {
    let server = server().await;
    let stage = granted("", &server.origin).await;
    let (url, body) = (format!("{}/echo", server.origin), json!({ "text": "b", "times": 200_000 }));
    let reply =
        stage.step(json!({ "op": "fetch", "url": url, "headers": [["x-key", "k"]], "body": body })).await;
    assert_eq!((&reply["status"], &reply["length"]), (&json!(200), &json!(200_010)));
    assert!(reply["body"].as_str().unwrap().starts_with("Some(\"k\") bbb"));
}

#[tokio::test]
async fn no_other_spelling_port_scheme_redirect_or_socket_gets_through() {
    let (allowed, other) = (server().await, server().await);
    let stage = granted("", &allowed.origin).await;
    for url in [
        format!("{}/echo", other.origin),
        format!("http://localhost:{}/echo", allowed.port),
        format!("https://127.0.0.1:{}/echo", allowed.port),
        format!("{}@127.0.0.1:{}/echo", allowed.origin, other.port),
    ] {
        assert_eq!(stage.step(fetch(&url)).await["error"], "HttpRequestDenied", "{url}");
    }
    assert!(stage.logged("not_granted"));
    for port in [allowed.port, other.port] {
        assert_eq!(stage.step(json!({ "op": "connect", "port": port })).await["error"], "PermissionDenied");
    }
    let (url, to) = (format!("{}/redirect", allowed.origin), format!("{}/echo", other.origin));
    assert_eq!(
        stage.step(json!({ "op": "fetch", "url": url, "headers": [["x-to", to]] })).await["status"],
        302
    );
    assert_eq!((allowed.requests.load(SeqCst), other.requests.load(SeqCst)), (1, 0));
}

#[tokio::test]
async fn localhost_is_reached_where_it_is_granted_by_name() {
    let origin = format!("http://localhost:{}", server().await.port);
    assert_eq!(granted("", &origin).await.step(fetch(format!("{origin}/echo"))).await["status"], 200);
}

#[tokio::test]
async fn a_request_is_bounded_in_its_body_and_its_address() {
    let server = server().await;
    let stage = granted("body = '64KiB'", &server.origin).await;
    let url = format!("{}/echo", server.origin);
    let reply =
        stage.step(json!({ "op": "fetch", "url": url, "body": { "text": "b", "times": 65_537 } })).await;
    assert_eq!(reply["error"], "HttpRequestBodySize");
    let long = "a".repeat(17_000);
    for url in [format!("{url}?{long}"), format!("http://{long}@127.0.0.1:{}/", server.port)] {
        assert_eq!(stage.step(fetch(url)).await["error"], "HttpRequestUriInvalid");
    }
}

#[tokio::test]
async fn a_guest_that_waits_for_a_server_times_out_and_stopping_it_does_not_wait() {
    let server = server().await;
    let stall = json!([fetch(format!("{}/stall", server.origin))]);
    let stage = granted("call-time = '1h'", &server.origin).await;
    let call = spawn(&stage.tab, stall.clone());
    eventually("the request", async || (server.requests.load(SeqCst) == 1).then_some(())).await;
    soon("the stop", stage.app.stop()).await.unwrap();
    refused(call.await.unwrap(), Code::ServiceStopped, &[]);

    assert_eq!(granted("call-time = '2s'", &server.origin).await.fails(stall).await.code, Code::Timeout);
}
