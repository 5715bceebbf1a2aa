//! Stopping, being killed, and a full disk: nothing that was acknowledged is lost.

use std::collections::BTreeSet;
use std::time::Duration;

use futures_util::future::join_all;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use super::events::Socket;
use super::served::{Home, Served};
use super::wire::{Bare, Page, Sse, send, try_send};
use crate::harness::example;

/// Starts the killed server's folder again, and finds the tab of `chat`.
async fn restart(home: Home) -> (Served, Page) {
    let served = Served::in_home(home, &[]).await;
    let page = served.page(&served.ask("GET /v1/sessions/chat/tabs").await.ok()[0]);
    (served, page)
}

#[tokio::test]
async fn a_signal_stops_the_server_cleanly_under_open_streams_and_polls() {
    for signal in ["TERM", "INT"] {
        let (served, page) = Served::with_probe("").await;
        page.run(json!([{ "op": "set", "key": "a", "value": "1" }])).await.ok();
        let headers = [&*format!("authorization: Bearer {}", served.token), "content-length: 2"];
        let _unfinished = Bare::request("POST", &served.url, "v1/apps", &headers).await;
        let _idle = Bare::connect(&served.url).await;
        let mut poll = Bare::request("POST", &served.url, "v1/turns/next?wait=1000", &headers[..1]).await;
        let streams =
            [Sse::open(served.request("GET /v1/events")).await, Sse::open(page.request("GET events")).await];
        let mut socket = Socket::open(&page, "").await;

        let (status, stdout, home) = served.signal(signal).await;
        assert_eq!((status.code(), stdout.len()), (Some(0), 0), "{}", home.log());
        assert_eq!(poll.head().await.status, 204);
        for mut stream in streams {
            while stream.next().await.is_some() {}
        }
        while socket.next().await.is_some() {}
        let (_served, page) = restart(home).await;
        assert_eq!(page.run(json!([{ "op": "get", "key": "a" }])).await.ok(), json!(["1"]));
    }
}

#[tokio::test]
async fn a_move_and_its_turn_survive_a_kill_between_them() {
    let served = Served::in_home(Home::new(""), &[&example("tic-tac-toe")]).await;
    let before = served.open("chat", "ann", "tic-tac-toe").await;
    send(before.request("POST api/move").json(&json!({ "cell": 5 }))).await.ok();

    let (served, page) = restart(served.kill().await).await;
    // Another test's socket may have taken the port meanwhile, and then the server says so.
    assert!(page.url == before.url || served.home.log().contains("tabs get new addresses"));
    assert_eq!(page.get("api/game").await.ok()["cells"][4], "X");
    let turn = served.ask("POST /v1/turns/next?wait=100").await.ok();
    assert!(turn["message"].as_str().unwrap().contains("cell 5"), "{turn}");
    let call = json!({ "name": turn["answerTools"][0], "arguments": { "action": "move", "cell": 1 } });
    assert_eq!(served.tell("POST /v1/sessions/chat/calls", call).await.ok()["terminate"], true);

    let (served, page) = restart(served.kill().await).await;
    assert_eq!(page.get("api/game").await.ok()["cells"][0], "O");
    assert_eq!(served.ask("POST /v1/turns/next").await.status, 204);
}

const ROOMY: &str = "[limits]\nwaiting-wakes = 100000\nwake-burst = 1000000";

/// One call that writes `name` and wakes with it.
fn write_and_wake(page: &Page, name: &str) -> reqwest::RequestBuilder {
    let wake = json!({ "op": "wake", "user": "ann", "session": "chat", "message": name });
    let set = json!({ "op": "set", "key": name, "value": { "text": "a", "times": 500 } });
    page.request("POST api/").json(&json!([wake, set, { "op": "increment", "key": "total" }]))
}

/// The names that were written under `prefix`, after checking that exactly those have a waiting wake.
async fn written_and_woken(served: &Served, page: &Page, prefix: &str) -> BTreeSet<String> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let mut written = BTreeSet::new();
    loop {
        let scan = json!([{ "op": "scan", "prefix": prefix, "after": written.last(), "limit": 100 }]);
        match page.run(scan).await.ok()[0].as_array().unwrap() {
            entries if entries.is_empty() => break,
            entries => written.extend(entries.iter().map(|entry| text(&entry[0]))),
        }
    }
    let mut woken = BTreeSet::new();
    while let turn @ Value::Object(_) = served.ask("POST /v1/turns/next").await.ok() {
        assert!(woken.insert(text(&turn["message"])), "{turn} came twice");
        served.ask(&format!("DELETE /v1/turns/{}", text(&turn["id"]))).await.ok();
    }
    assert_eq!(written, woken);
    written
}

async fn total(page: &Page) -> usize {
    page.run(json!([{ "op": "get", "key": "total" }])).await.ok()[0].as_str().unwrap_or("0").parse().unwrap()
}

/// `WAKEHOST_CRASH_ROUNDS` sets the number of kills, and `WAKEHOST_CRASH_SEED` their moments.
#[tokio::test]
async fn kills_at_random_moments_lose_nothing_acknowledged_and_part_no_write_from_its_wake() {
    let setting = |name, default| std::env::var(name).map_or(default, |value| value.parse::<u64>().unwrap());
    let (rounds, seed) = (setting("WAKEHOST_CRASH_ROUNDS", 10), setting("WAKEHOST_CRASH_SEED", 1));
    let mut random = StdRng::seed_from_u64(seed);
    let (mut served, mut page) = Served::with_probe(ROOMY).await;
    let (mut all_written, mut all_acknowledged) = (0, 0);
    for round in 0..rounds {
        let first_reply = tokio::sync::Notify::new();
        let writer = async |writer: u32| {
            let mut acknowledged = Vec::new();
            loop {
                let name = format!("{round}/{writer}/{}", acknowledged.len());
                let Ok(reply) = try_send(write_and_wake(&page, &name)).await else { return acknowledged };
                assert_eq!(reply.ok()[0]["outcome"], "delivered");
                acknowledged.push(name);
                first_reply.notify_one();
            }
        };
        let killer = async {
            first_reply.notified().await;
            tokio::time::sleep(Duration::from_micros(random.random_range(0..60_000))).await;
            served.kill().await
        };
        let (acknowledged, home) = tokio::join!(join_all((0..8).map(writer)), killer);
        (served, page) = restart(home).await;

        let written = written_and_woken(&served, &page, &format!("{round}/")).await;
        let acknowledged = BTreeSet::from_iter(acknowledged.concat());
        assert!(
            acknowledged.is_subset(&written),
            "round {round} lost {:?}",
            acknowledged.difference(&written)
        );
        all_written += written.len();
        all_acknowledged += acknowledged.len();
        assert_eq!(total(&page).await, all_written, "round {round}");
    }
    println!(
        "{rounds} kills with seed {seed}: {all_acknowledged} calls acknowledged, {all_written} committed"
    );
}

/// The limit on a file's size makes the server's writes fail in the kernel, as a full disk does.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_full_disk_fails_calls_cleanly_until_there_is_room() {
    let (served, page) = Served::with_probe(ROOMY).await;
    let limit_files = |bytes| {
        rlimit::prlimit(served.pid() as i32, rlimit::Resource::FSIZE, Some((bytes, rlimit::INFINITY)), None)
            .unwrap();
    };
    let write = async |name: String| {
        let reply = send(write_and_wake(&page, &name)).await;
        if reply.status != 200 {
            reply.problem(507, "storage_failed");
        }
        (reply.status == 200).then_some(name)
    };
    let mut acknowledged = BTreeSet::from([write("0/before".into()).await.unwrap()]);
    let mut events = Sse::open(page.request("GET events")).await;

    // The disk fills in the middle of a commit, with other calls behind it.
    let files = std::fs::read_dir(served.home.state()).unwrap();
    limit_files(files.map(|file| file.unwrap().metadata().unwrap().len()).max().unwrap() + 100_000);
    for batch in 0.. {
        let names = join_all((0..8).map(|call| write(format!("0/{batch}/{call}")))).await;
        acknowledged.extend(names.iter().flatten().cloned());
        if names.contains(&None) {
            break;
        }
    }
    limit_files(0);
    let publish = |data| json!([{ "op": "set", "key": "a", "value": data }, { "op": "publish", "name": "news", "data": data }]);
    page.run(publish("lost")).await.problem(507, "storage_failed");
    served.tell("PUT /v1/sessions/new", json!({ "userId": "ann" })).await.problem(507, "storage_failed");
    served.ask("POST /v1/turns/next").await.problem(507, "storage_failed");
    served.ask("GET /v1/sessions/new").await.problem(404, "no_such_session");
    assert_eq!(total(&page).await, acknowledged.len());

    limit_files(rlimit::INFINITY);
    acknowledged.insert(write("0/after".into()).await.unwrap());
    page.run(publish("kept")).await.ok();
    let news = loop {
        let block = events.next().await.unwrap();
        if block.event.as_deref() == Some("news") {
            break block.data.unwrap();
        }
    };
    assert_eq!(news, "kept");
    assert_eq!(served.ask("GET /v1/sessions/chat").await.ok()["waitingWakes"], acknowledged.len());
    let (served, page) = restart(served.kill().await).await;
    assert_eq!(written_and_woken(&served, &page, "0/").await, acknowledged);
}
