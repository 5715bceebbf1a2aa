//! What only shows from outside the host's process.

use std::fs;

use serde_json::json;

use super::guests::tiny;
use crate::http::served::{Home, Served};

/// The process's mappings, its descriptors, and its resident KiB.
fn footprint(pid: u32) -> [usize; 3] {
    let read = |name| fs::read_to_string(format!("/proc/{pid}/{name}")).unwrap();
    let resident = read("status")
        .lines()
        .find_map(|line| line.strip_prefix("RssAnon:")?.split_whitespace().next()?.parse().ok());
    [
        read("maps").lines().count(),
        fs::read_dir(format!("/proc/{pid}/fd")).unwrap().count(),
        resident.unwrap(),
    ]
}

/// `WAKEHOST_CHURN_ROUNDS` sets the rounds.
#[tokio::test]
async fn starts_stops_and_traps_leave_nothing_behind() {
    let rounds = std::env::var("WAKEHOST_CHURN_ROUNDS").map_or(1000, |rounds| rounds.parse().unwrap());
    let served = Served::start("[limits]\nlog = '16KiB'").await;
    served
        .install(tiny(
            "tiny",
            "",
            "(memory.fill $main (i32.const 0) (i32.const 1) (i32.const 65536)) unreachable",
            |wit| wit,
        ))
        .await;
    let page = served.open("chat", "ann", "tiny").await;
    let churn = async |rounds| {
        for _ in 0..rounds {
            page.run(json!([])).await.problem(500, "trap");
            served.ask("DELETE /v1/apps/tiny/service").await.ok();
            served.ask("PUT /v1/apps/tiny/service").await.ok();
            page.run(json!([])).await.problem(500, "trap");
            page.run(json!([])).await.problem(500, "trap");
        }
        footprint(served.pid())
    };
    let (before, after) = (churn(100).await, churn(rounds).await);
    // One leak in each round would be a mapping, a descriptor or 64 KiB.
    assert!(
        after
            .iter()
            .zip(before)
            .zip([100, 10, 24 * 1024])
            .all(|((after, before), slack)| *after <= before + slack),
        "{before:?} to {after:?}"
    );
}

#[tokio::test]
async fn nothing_that_a_guest_prints_reaches_the_hosts_own_output() {
    let (served, page) = Served::with_probe("").await;
    page.run(json!([{ "op": "print", "text": "a guest's line\n" }, { "op": "print", "text": "a guest's line\n", "stderr": true }])).await;
    let (status, stdout, home) = served.signal("TERM").await;
    assert!(status.success() && stdout.is_empty() && !home.log().contains("a guest's line"));
}

#[tokio::test]
async fn three_apps_run_in_8_gib_of_address_space() {
    let served = Served::in_home(Home::new(""), &[]).await;
    // The engine starts with the first app, so this is as good as `ulimit -v`.
    rlimit::prlimit(served.pid() as i32, rlimit::Resource::AS, Some((8 << 30, 8 << 30)), None).unwrap();
    for id in ["one", "two", "three"] {
        served
            .install(tiny(
                id,
                "",
                "(if (i32.lt_s (memory.grow $main (i32.const 4000)) (i32.const 0)) (then unreachable))",
                |wit| wit,
            ))
            .await;
        assert_eq!(served.open("chat", "ann", id).await.run(json!([])).await.status, 200);
    }
}
