//! Slow, endless and idle clients cost the host a bounded amount, and only their own app its service.

use serde_json::json;

use super::served::Served;
use super::wire::{Bare, Sse, send};
use crate::harness::eventually;

#[tokio::test]
async fn an_endless_upload_is_refused_at_the_limit() {
    let (_served, page) = Served::with_probe("limits.body = '4KiB'").await;
    let mut endless = Bare::request("POST", &page.url, "api/length", &["transfer-encoding: chunked"]).await;
    endless.write(format!("400\r\n{}\r\n", "a".repeat(1024)).repeat(5)).await;
    endless.reply().await.problem(413, "too_large");
    let mut announced =
        Bare::request("POST", &page.url, "api/length", &["content-length: 999999999999"]).await;
    announced.reply().await.problem(413, "too_large");
}

#[tokio::test]
async fn an_upload_that_stalls_times_out() {
    let (_served, page) = Served::with_probe("limits.call-time = '2s'").await;
    let mut stalled = Bare::request("POST", &page.url, "api/length", &["content-length: 2"]).await;
    stalled.write("a").await;
    stalled.reply().await.problem(408, "timeout");
}

#[tokio::test]
async fn unfinished_uploads_are_bounded_per_app() {
    let (served, page) = Served::with_probe("[limits]\nwaiting-bytes = '8KiB'\ncall-time = '1h'").await;
    served.install_probe("other").await;
    let other = served.open("chat", "ann", "other").await;
    let in_pieces = async |url: &str| {
        let mut upload = Bare::request("POST", url, "api/length", &["transfer-encoding: chunked"]).await;
        upload.write("1\r\na\r\n1\r\nb\r\n0\r\n\r\n").await;
        upload.reply().await
    };
    let mut stalled = Bare::request("POST", &page.url, "api/length", &["content-length: 8193"]).await;
    stalled.write([0; 8192]).await;
    let refusal =
        eventually("a refusal", async || Some(in_pieces(&page.url).await).filter(|to| to.status != 200));
    refusal.await.problem(503, "busy");
    assert_eq!(in_pieces(&other.url).await.text(), "2");
    drop(stalled);
    eventually("room", async || (in_pieces(&page.url).await.status == 200).then_some(())).await;
}

#[tokio::test]
async fn unread_responses_are_bounded_per_app() {
    let (_served, page) = Served::with_probe("limits.waiting-bytes = '1MiB'").await;
    let respond = |size| json!([{ "op": "respond", "body": { "text": "a", "times": size } }]);
    let large = respond(16_000_000).to_string();
    let mut unread =
        Bare::request("POST", &page.url, "api/", &[&format!("content-length: {}", large.len())]).await;
    unread.write(large).await;
    assert_eq!(unread.head().await.status, 200);
    page.run(respond(100_000)).await.problem(503, "busy");
    assert_eq!(page.run(respond(100)).await.status, 200);
    drop(unread);
    eventually("room", async || (page.run(respond(100_000)).await.status == 200).then_some(())).await;
}

#[tokio::test]
async fn event_streams_are_bounded_per_app() {
    let (_served, page) = Served::with_probe("limits.waiting-calls = 2").await;
    let streams = [Sse::open(page.request("GET events")).await, Sse::open(page.request("GET events")).await];
    page.get("events").await.problem(503, "busy");
    drop(streams);
    eventually("room", async || (send(page.request("HEAD events")).await.status == 200).then_some(())).await;
}

#[tokio::test]
async fn a_connection_that_sends_no_request_is_closed_and_a_long_poll_is_not() {
    let (served, page) = Served::with_probe("").await;
    let poll = tokio::spawn(send(served.request("POST /v1/turns/next?wait=100")));
    let (mut silent, mut slow) = (Bare::connect(&served.url).await, Bare::connect(&served.url).await);
    slow.write("GET /openapi.json HTTP/1.1\r\nhost: ").await;
    assert_eq!((silent.rest().await, slow.rest().await), (vec![], vec![]));
    page.run(json!([{ "op": "wake", "user": "ann", "session": "chat", "message": "late" }])).await.ok();
    assert_eq!(poll.await.unwrap().ok()["message"], "late");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn idle_connections_give_way_when_descriptors_run_out() {
    let (served, page) = Served::with_probe("").await;
    let mut events = Sse::open(page.request("GET events")).await;
    rlimit::prlimit(served.pid() as i32, rlimit::Resource::NOFILE, Some((64, 64)), None).unwrap();
    let mut idle = Vec::new();
    for _ in 0..100 {
        idle.push(Bare::connect(&served.url).await);
    }
    assert_eq!(Bare::request("GET", &page.url, "api/length", &[]).await.reply().await.text(), "0");
    page.run(json!([{ "op": "publish", "name": "news", "data": "still here" }])).await.ok();
    events.next().await;
    assert_eq!(events.next().await.unwrap().data.unwrap(), "still here");
}
