//! P1 to P3 over the wire: a tab's address, its files and its routes.

use serde_json::{Value, json};

use super::served::{Served, probe};
use super::wire::{Bare, Page, Reply, send};

const NO_SOURCES: &str = "sandbox; default-src 'none'";

#[track_caller]
fn assert_confined(reply: &Reply, page: &Page) {
    let (tab, socket) = (&page.url, page.url.replacen("http", "ws", 1));
    let csp = format!(
        "sandbox allow-scripts allow-forms; default-src {tab} {socket} 'unsafe-inline' 'wasm-unsafe-eval'; \
         img-src {tab} data: blob:; form-action {tab}; base-uri 'none'"
    );
    let data = ["application/json", "application/problem+json", "text/plain; charset=utf-8"];
    let is_data = data.contains(&reply.header("content-type"));
    assert_eq!(reply.header("connection-allowlist"), if is_data { "" } else { "(response-origin)" });
    for (name, value) in [
        ("content-security-policy", if is_data { NO_SOURCES } else { &csp }),
        ("referrer-policy", "no-referrer"),
        ("x-content-type-options", "nosniff"),
        ("access-control-allow-origin", "*"),
    ] {
        assert_eq!(reply.headers.get_all(name).iter().collect::<Vec<_>>(), [value], "{reply:?}");
    }
}

async fn about(page: &Page, line: &str) -> Value {
    send(page.request(line).json(&json!([{ "op": "about" }]))).await.ok()[0].take()
}

#[tokio::test]
async fn a_session_has_one_tab_per_app_whose_address_dies_with_it() {
    let (served, page) = Served::with_probe("").await;
    assert!(page.url.starts_with(&format!("{}/t/", served.url)) && page.url.ends_with('/'));
    assert_eq!(served.open("chat", "ann", "probe").await.url, page.url);
    assert_eq!(served.ask("GET /v1/sessions/chat/tabs").await.ok()[0]["url"], page.url);
    let other = served.open("other", "ann", "probe").await;
    assert_ne!(other.url, page.url);

    let refusal = served.ask("DELETE /v1/sessions/chat/tabs/probe").await.problem(409, "needs_confirmation");
    assert_eq!(refusal["sessions"], json!(["chat", "other"]));
    served.ask("DELETE /v1/sessions/chat/tabs/probe?confirm=true").await.ok();
    for path in ["", "api/echo", "events", "wakehost.js", "host/context"] {
        for page in [&page, &other] {
            let reply = page.get(path).await;
            reply.problem(404, "no_such_tab");
            assert_confined(&reply, page);
        }
    }
    assert_ne!(served.open("chat", "ann", "probe").await.url, page.url);
}

#[tokio::test]
async fn a_route_is_called_for_its_tabs_session_or_another_of_its_user() {
    let (served, page) = Served::with_probe("").await;
    served.open("mine", "ann", "probe").await;
    served.open("theirs", "bob", "probe").await;
    for (query, session) in
        [("", json!("chat")), ("sessionId=mine", json!("mine")), ("sessionId=theirs", json!(null))]
    {
        assert_eq!(about(&page, &format!("POST api/?{query}")).await["caller"]["session"], session);
    }
    let digest = served.ask("GET /v1/apps/probe").await.ok()["digest"].take();
    let context = json!({ "app": "probe", "userId": "ann", "sessionId": "chat", "digest": digest });
    assert_eq!(page.get("host/context").await.ok(), context);

    let view = served.page(&served.tell("POST /v1/apps/probe/views", json!({ "userId": "ann" })).await.ok());
    assert_eq!(about(&view, "POST api/").await["caller"]["session"], json!(null));
    assert_eq!(view.get("host/context").await.ok()["sessionId"], json!(null));
}

#[tokio::test]
async fn a_route_gets_the_request_as_it_was_sent() {
    let (_served, page) = Served::with_probe("").await;
    for method in ["PATCH", "OPTIONS", "REPORT"] {
        let seen = about(&page, &format!("{method} api//a%20b/%FF?x=/1%262&sessionId=chat")).await;
        assert_eq!(
            json!([seen["method"], seen["subject"], seen["query"]]),
            json!([method, "//a%20b/%FF", "x=/1%262"])
        );
    }
    let bytes: Vec<u8> = (0..=255).cycle().take(3_000_000).collect();
    assert!(send(page.request("POST api/echo").body(bytes.clone())).await.body == bytes);
}

#[tokio::test]
async fn every_response_below_a_tab_carries_its_policy() {
    let (served, page) = Served::with_probe("").await;
    let other = served.open("other", "ann", "probe").await;
    for (path, status) in
        [("", 200), ("wakehost.js", 200), ("host/frame", 200), ("host/x", 404), ("x.js", 404)]
    {
        // Both tabs share a connection.
        for page in [&page, &other] {
            let reply = page.get(path).await;
            assert_eq!(reply.status, status, "{path}");
            assert_confined(&reply, page);
        }
    }
    assert_confined(&Bare::request("GET", &page.url, "events", &[]).await.head().await, &page);
    for (reply, status, code) in [
        (send(page.request("POST index.html")).await, 405, "method_not_allowed"),
        (page.run(json!([{ "op": "fail" }])).await, 500, "guest_error"),
        (page.run(json!([{ "op": "trap" }])).await, 500, "trap"),
    ] {
        reply.problem(status, code);
        assert_confined(&reply, &page);
    }
    served.ask("DELETE /v1/apps/probe/service").await.ok();
    page.get("api/").await.problem(503, "service_stopped");
    let forged = send(served.anonymous("GET /t/a;script-src*/")).await;
    assert_eq!(forged.header("content-security-policy"), NO_SOURCES);
}

#[tokio::test]
async fn a_tab_is_confined_under_the_name_that_its_client_uses() {
    let (served, page) = Served::with_probe("").await;
    let forwarded = |request: reqwest::RequestBuilder| send(request.header("host", "localhost:9"));
    let there = served.page(&forwarded(served.request("PUT /v1/sessions/chat/tabs/probe")).await.ok());
    assert_eq!(there.url, page.url.replace(&served.url, "http://localhost:9"));
    assert_confined(&forwarded(page.request("GET ")).await, &there);
}

#[tokio::test]
async fn preflights_are_answered_below_a_tab_and_nowhere_else() {
    let (served, page) = Served::with_probe("").await;
    let preflight = |request: reqwest::RequestBuilder| {
        let request = request.header("origin", "null").header("access-control-request-method", "PUT");
        send(request.header("access-control-request-headers", "content-type,x-mine"))
    };
    let reply = preflight(page.request("OPTIONS api/move")).await;
    let allowed = ["methods", "headers"].map(|what| reply.header(&format!("access-control-allow-{what}")));
    assert_eq!((reply.status, allowed), (204, ["PUT", "content-type,x-mine"]));
    assert_confined(&reply, &page);
    assert_eq!(
        preflight(served.anonymous("OPTIONS /v1/apps")).await.header("access-control-allow-origin"),
        ""
    );
}

#[tokio::test]
async fn a_route_sees_no_credentials_and_changes_no_policy() {
    let (served, page) = Served::with_probe("").await;
    let request = page.request("POST api/").bearer_auth(&served.token).header("cookie", "a=crumb");
    let request = request.header("sec-fetch-mode", "crumb");
    let seen = send(request.header("x-mine", "kept").json(&json!([{ "op": "about" }]))).await;
    assert!(
        seen.text().contains("kept")
            && !seen.text().contains("crumb")
            && !seen.text().contains(&served.token)
    );

    let headers = json!([
        ["set-cookie", "a=b"],
        ["content-security-policy", "default-src *"],
        ["referrer-policy", "unsafe-url"],
        ["access-control-allow-origin", "null"],
        ["content-length", "1"],
        ["x-mine", "kept"],
    ]);
    let reply =
        page.run(json!([{ "op": "respond", "status": 418, "headers": headers, "body": "tea" }])).await;
    assert_eq!(
        (reply.status, reply.text(), reply.header("x-mine"), reply.header("set-cookie")),
        (418, "tea", "kept", "")
    );
    assert_confined(&reply, &page);

    let headers = json!([["content-type", "application/json"], ["x-mine", "kept"]]);
    let data = page.run(json!([{ "op": "respond", "headers": headers }])).await;
    assert_eq!([&reply, &data].map(|reply| reply.header("access-control-expose-headers")), ["*", "*"]);
}

#[tokio::test]
async fn only_what_a_browser_takes_for_data_goes_without_the_connection_allowlist() {
    let (_served, page) = Served::with_probe("").await;
    for (status, types, is_data) in [
        (200, &["application/json"][..], true),
        (404, &["application/octet-stream"], true),
        (302, &["application/json"], false),
        (200, &[], false),
        (200, &["image/svg+xml"], false),
        (200, &["application/json, text/html"], false),
        (200, &["application/json", "text/html"], false),
    ] {
        let headers = Vec::from_iter(types.iter().map(|value| ["content-type", value]));
        let reply = page.run(json!([{ "op": "respond", "status": status, "headers": headers }])).await;
        assert_eq!(reply.headers.get_all("content-type").iter().collect::<Vec<_>>(), types);
        assert_eq!(reply.header("content-security-policy") == NO_SOURCES, is_data, "{reply:?}");
        assert_eq!(reply.header("connection-allowlist").is_empty(), is_data, "{reply:?}");
    }
}

#[tokio::test]
async fn a_route_redirects_only_within_its_tab() {
    let (_served, page) = Served::with_probe("").await;
    for (location, stays) in [
        ("other?x=1", true),
        ("../index.html", true),
        ("../../other/", false),
        ("%2e%2e/%2E%2E/", false),
        ("/v1/apps", false),
        ("\\\\a.test", false),
        ("https://a.test/", false),
    ] {
        let reply =
            page.run(json!([{ "op": "respond", "status": 302, "headers": [["location", location]] }])).await;
        assert_eq!(reply.header("location"), if stays { location } else { "" });
    }
}

#[tokio::test]
async fn a_view_serves_its_own_files_as_utf_8_and_no_others() {
    let files = [
        ("index.html", "", "text/html; charset=utf-8", "<p>é ✓"),
        ("a b/é.js", "a%20b/%C3%A9.js?v=2", "text/javascript; charset=utf-8", "\u{feff}'é'\r\n"),
        ("style.css", "style.css", "text/css; charset=utf-8", "p::after { content: 'é' }"),
        ("dot.png", "dot.png", "image/png", "\0"),
    ];
    let app = probe("probe", "").await;
    let served = Served::start("").await;
    served
        .install(
            files.iter().fold(app, |app, (name, .., content)| app.with(&format!("view/{name}"), content)),
        )
        .await;
    let page = served.open("chat", "ann", "probe").await;
    for (_, path, media_type, content) in files {
        let reply = page.get(path).await;
        assert_eq!((reply.header("content-type"), reply.text()), (media_type, content));
    }
    for outside in ["../wakehost.toml", "%2e%2e%2fapp.wasm", "..%5capp.wasm", "/../app.wasm", "%00", "%FF"] {
        Bare::request("GET", &page.url, outside, &[]).await.reply().await.problem(404, "not_found");
    }
}
