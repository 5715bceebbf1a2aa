//! What `WAKEHOST_LOG` shows of a server's work.

use serde_json::json;

use super::served::{Home, Served};
use crate::harness::eventually;

#[tokio::test]
async fn calls_wakes_and_turns_are_traced() {
    let home = Home::new("");
    let mut command = home.serve();
    command.env("WAKEHOST_LOG", "wakehost=debug");
    let served = Served::spawn(home, command).await;
    served.install_probe("probe").await;
    let page = served.open("chat", "ann", "probe").await;
    page.run(json!([{ "op": "wake", "user": "ann", "session": "chat", "message": "Go" }])).await.ok();
    let turn = served.ask("POST /v1/turns/next?wait=60").await.ok();
    served.tell("POST /v1/sessions/chat/calls", json!({ "name": "probe__t1", "arguments": {} })).await.ok();
    // The notice of the wake's end runs before this.
    page.run(json!([])).await.ok();

    let [id, delivery] = ["id", "delivery"].map(|name| turn[name].as_str().unwrap());
    let lines: [&[&str]; 8] = [
        &["load{app=probe", "time.busy="],
        &["route{app=probe", "time.busy="],
        &["route{app=probe", "wake{", "chat", "time.busy="],
        &["a wake is queued", delivery],
        &["turn{", id, "time.busy="],
        &["tool{", "probe__t1", id, "time.busy="],
        &["a wake has ended", delivery, "Answered"],
        &["notice{app=probe", "wake.ended", "time.busy="],
    ];
    for parts in lines {
        let is_it = |line: &str| parts.iter().all(|part| line.contains(part));
        eventually(&format!("{parts:?}"), async || served.home.log().lines().any(is_it).then_some(())).await;
    }
}
