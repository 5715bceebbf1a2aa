//! P1 and P2: tabs, and the session that a route is told. Of P3, what the library does to headers.

use futures_util::future::try_join_all;
use serde_json::{Value, json};
use wakehost::{Code, Tab};

use super::stage::{Stage, refused};
use super::steps::*;
use crate::harness::post;

/// What the guest is told of a request to this address.
async fn about(tab: &Tab, uri: &str) -> Value {
    let response = tab.route(post(uri, json!([op("about")]).to_string())).await.unwrap();
    serde_json::from_slice::<Value>(response.body()).unwrap()[0].take()
}

#[tokio::test]
async fn p1_a_session_has_one_tab_for_each_app_however_often_it_opens_it() {
    let stage = Stage::new().await;
    let other = stage.host.probe("other", "").await;
    let racing = try_join_all((0..4).map(|_| stage.chat.open(&other))).await.unwrap();
    assert!(racing.iter().all(|tab| tab.token() == racing[0].token()));
    assert_eq!(stage.chat.open(&stage.app).await.unwrap().token(), stage.tab.token());
    assert_ne!(stage.join("chat-2", "user-1").await.1.token(), stage.tab.token());
    stage.host.session("chat-3", "user-1").await.unwrap();

    let mut listed: Vec<_> =
        stage.host.sessions().into_iter().map(|info| (info.id, info.open_apps)).collect();
    listed.sort();
    listed[0].1.sort();
    assert_eq!(json!(listed), json!([["chat-1", ["other", "probe"]], ["chat-2", ["probe"]], ["chat-3", []]]));
}

#[tokio::test]
async fn p1_a_tabs_address_outlasts_its_service_and_dies_with_the_tab() {
    let stage = Stage::new().await;
    stage.app.stop().await.unwrap();
    assert_eq!(stage.chat.open(&stage.app).await.unwrap().token(), stage.tab.token());
    stage.chat.close(&stage.app, true).await.unwrap();
    assert_ne!(stage.chat.open(&stage.app).await.unwrap().token(), stage.tab.token());
    assert_eq!(stage.fails(json!([])).await.code, Code::NoSuchTab);
    refused(stage.tab.file("").await, Code::NoSuchTab, &[]);
}

#[tokio::test]
async fn p2_a_route_is_told_its_tabs_session_or_the_named_one_if_the_user_owns_it() {
    let stage = Stage::new().await;
    stage.scoped("my chat", "red").await;
    stage.join("foreign", "user-2").await;
    stage.join("deleted", "user-1").await.0.delete().await.unwrap();
    for (uri, session, scope) in [
        ("/", Some("chat-1"), ""),
        ("/?sessionId=my%20chat", Some("my chat"), "red"),
        ("/?sessionId=foreign", None, ""),
        ("/?sessionId=deleted", None, ""),
        ("/?sessionId=unknown", None, ""),
        ("/?xsessionId=foreign", Some("chat-1"), ""),
    ] {
        let caller = json!({ "user": "user-1", "session": session, "scope": scope, "delivery": null });
        assert_eq!(about(&stage.tab, uri).await["caller"], caller, "{uri}");
    }
}

#[tokio::test]
async fn p2_the_guest_gets_the_path_and_query_as_sent_less_the_session_id() {
    let stage = Stage::new().await;
    let seen = about(&stage.tab, "/a%2Fb/?x=%41+b&sessionId=chat-1&y&session%49d=foreign").await;
    assert_eq!(
        json!([seen["method"], seen["subject"], seen["query"]]),
        json!(["POST", "/a%2Fb/", "x=%41+b&y"])
    );
}

#[tokio::test]
async fn p2_a_view_may_belong_to_no_session() {
    let stage = Stage::new().await;
    let view = stage.app.view("user-1").await.unwrap();
    assert_eq!(view.session_id(), None);
    assert_eq!(about(&view, "/").await["caller"]["session"], json!(null));
    assert_eq!(about(&view, "/?sessionId=chat-1").await["caller"]["session"], "chat-1");
}

#[tokio::test]
async fn p2_a_deleted_sessions_tab_belongs_to_none_until_the_service_stops() {
    let stage = Stage::new().await;
    stage.chat.delete().await.unwrap();
    assert_eq!(stage.tab.session_id(), None);
    assert_eq!(about(&stage.tab, "/").await["caller"]["session"], json!(null));
    stage.app.stop().await.unwrap();
    refused(stage.host.tab(stage.tab.token()), Code::NoSuchTab, &[]);
}

#[tokio::test]
async fn p3_a_route_sees_no_credentials_and_sets_no_cookie_or_policy() {
    let stage = Stage::new().await;
    let ours = ["Set-Cookie", "content-security-policy", "access-control-allow-origin", "referrer-policy"];
    let headers: Vec<_> = ours.iter().chain(&["x-kept"]).map(|name| [name, "1"]).collect();
    let mut request = post("/", json!([op("about"), { "op": "respond", "headers": headers }]).to_string());
    for name in ["cookie", "authorization", "proxy-authorization", "x-kept"] {
        request.headers_mut().insert(name, 1.into());
    }
    let response = stage.tab.route(request).await.unwrap();
    assert_eq!(
        serde_json::from_slice::<Value>(response.body()).unwrap()[0]["headers"],
        json!([["x-kept", "1"]])
    );
    assert!(response.headers().contains_key("x-kept"));
    assert!(ours.iter().all(|&name| !response.headers().contains_key(name)));
}

#[tokio::test]
async fn a_response_that_is_not_http_fails_its_call_and_commits_nothing() {
    let stage = Stage::new().await;
    for fields in [
        json!({ "status": 0 }),
        json!({ "status": 101 }),
        json!({ "status": 1000 }),
        json!({ "headers": [["a b", "1"]] }),
        json!({ "headers": [["a", "1\r\nset-cookie: b"]] }),
    ] {
        let error = stage.fails(json!([set("a", "1"), with(op("respond"), fields.clone())])).await;
        assert_eq!((error.code, stage.stored("a").await), (Code::GuestError, None), "{fields}");
    }
}

#[tokio::test]
async fn p3_a_tab_serves_its_views_files_and_no_others() {
    let stage = Stage::new().await;
    let index = stage.tab.file("").await.unwrap();
    assert!(index.media_type.starts_with("text/html") && index.body.starts_with(b"<!doctype html>"));
    let outside = super::stage::database(stage.host.state_dir());
    for path in ["absent.js", "../wakehost.toml", "..\\app.wasm", "index.html\0", outside.to_str().unwrap()] {
        refused(stage.tab.file(path).await, Code::NotFound, &[]);
    }
}
