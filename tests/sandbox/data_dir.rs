//! D4: the guest sees `/data` and nothing else, and the quota holds however it writes.

use std::fs;
use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use crate::rules::stage::Stage;

const KIB: u64 = 1024;
const ENTRY: u64 = 4 * KIB;

async fn stage() -> Stage {
    Stage::limited("disk = '1MiB'").await
}

fn data_dir(stage: &Stage) -> PathBuf {
    stage.host.state_dir().join("data/app-probe")
}

fn bytes(count: u64) -> Value {
    json!({ "text": "x", "times": count })
}

fn write(file: impl Into<Value>, count: u64) -> Value {
    json!({ "op": "write", "file": file.into(), "data": bytes(count) })
}

fn on(op: &str, path: &str) -> Value {
    json!({ "op": op, "path": path })
}

fn between(op: &str, from: &str, to: &str) -> Value {
    json!({ "op": op, "from": from, "to": to })
}

fn usage(stage: &Stage) -> (u64, u64) {
    let status = stage.app.status();
    (status.disk, status.files)
}

async fn all_succeed(stage: &Stage, steps: Value) {
    let results = stage.run(steps).await;
    assert!(results.as_array().unwrap().iter().all(|result| result.get("error").is_none()), "{results}");
}

#[tokio::test]
async fn no_path_or_link_leads_out_of_the_folder() {
    let stage = stage().await;
    let outside = data_dir(&stage).with_file_name("outside");
    fs::create_dir(&outside).unwrap();
    fs::write(outside.join("secret"), "the host's").unwrap();
    let absolute = outside.to_str().unwrap();
    all_succeed(&stage, json!([on("make-folder", "in"), write("mine", 1)])).await;
    stage.step(json!({ "op": "symlink", "path": "up", "target": "../outside" })).await;
    stage.step(json!({ "op": "symlink", "path": "far", "target": absolute })).await;
    stage.step(json!({ "op": "symlink", "path": "in/parent", "target": ".." })).await;
    #[cfg(unix)]
    std::os::unix::fs::symlink(&outside, data_dir(&stage).join("planted")).unwrap();

    for folder in ["../outside", "in/../../outside", absolute, "up", "far", "planted", "in/parent/../outside"]
    {
        let (secret, new) = (format!("{folder}/secret"), format!("{folder}/new"));
        for step in [
            on("list", folder),
            on("list", &format!("{folder}/")),
            on("list", &format!("{folder}/.")),
            json!({ "op": "read", "file": secret }),
            json!({ "op": "read", "file": format!("{secret}/") }),
            json!({ "op": "symlink", "path": new, "target": "mine" }),
            write(&*new, 1),
            on("truncate", &secret),
            on("remove", &secret),
            on("make-folder", &new),
            on("make-folder", &format!("{new}/")),
            on("remove-folder", &format!("{folder}/")),
            between("rename", &secret, "taken"),
            between("rename", "mine", &new),
            between("link", &secret, "taken"),
            between("link", "mine", &new),
        ] {
            let result = stage.step(step.clone()).await;
            assert!(result.get("error").is_some(), "{step} gave {result}");
        }
    }
    assert_eq!(fs::read_dir(&outside).unwrap().count(), 1);
    assert_eq!(fs::read_to_string(outside.join("secret")).unwrap(), "the host's");
}

#[tokio::test]
async fn every_way_to_grow_a_file_stops_at_the_quota() {
    let room = 1024 * KIB - ENTRY;
    let ways: [fn(u64) -> Value; 6] = [
        |length| write("f", length),
        |length| json!({ "op": "write", "file": "f", "data": bytes(length), "stream": true }),
        |length| json!({ "op": "append", "file": "f", "data": bytes(length) }),
        |length| json!({ "op": "write", "file": "f", "data": "x", "offset": length - 1 }),
        |length| json!({ "op": "write", "file": "f", "data": "x", "offset": length - 1, "stream": true }),
        |length| json!({ "op": "set-size", "file": "f", "size": length }),
    ];
    let stage = stage().await;
    for grow in ways {
        all_succeed(&stage, json!([grow(room)])).await;
        assert_eq!(usage(&stage), (1024 * KIB, 1));
        all_succeed(&stage, json!([on("remove", "f")])).await;
        assert_eq!(stage.step(grow(room + 1)).await["error"], "quota", "{}", grow(room + 1));
        assert!(fs::metadata(data_dir(&stage).join("f")).unwrap().len() <= room);
        all_succeed(&stage, json!([on("remove", "f")])).await;
        assert_eq!(usage(&stage), (0, 0));
    }
    for grow in &ways[3..] {
        assert_eq!(stage.step(grow(u64::MAX)).await["error"], "quota");
    }
    assert!(stage.logged("the limit `disk` is 1.0 MiB"));
}

#[tokio::test]
async fn empty_files_folders_and_links_count() {
    for entry in [
        write("e$n", 0),
        on("make-folder", "e$n"),
        json!({ "op": "symlink", "path": "e$n", "target": "first" }),
        between("link", "first", "e$n"),
    ] {
        let stage = stage().await;
        let results =
            stage.run(json!([write("first", 0), { "op": "repeat", "times": 300, "steps": [entry] }])).await;
        assert!(results[1].to_string().contains("quota"), "{results}");
        assert_eq!(fs::read_dir(data_dir(&stage)).unwrap().count(), 256);
    }
}

#[tokio::test]
async fn a_deleted_file_counts_until_it_is_closed() {
    let stage = stage().await;
    all_succeed(
        &stage,
        json!([on("open", "f"), write(0, 400 * KIB), on("remove", "f"), write(0, 800 * KIB)]),
    )
    .await;
    assert_eq!(usage(&stage), (800 * KIB, 0));
    assert_eq!(stage.step(write(0, 1025 * KIB)).await["error"], "quota");
    assert_eq!(stage.step(write("g", 400 * KIB)).await["error"], "quota");
    all_succeed(&stage, json!([{ "op": "close", "handle": 0 }, write("g", 1000 * KIB)])).await;

    // An instance that traps closes its files too.
    stage.fails(json!([on("open", "g"), on("remove", "g"), { "op": "trap" }])).await;
    assert_eq!(usage(&stage), (0, 0));
}

#[tokio::test]
async fn folders_nest_only_so_deep_that_the_host_can_walk_them() {
    let stage = stage().await;
    let nested = |name: &str, depth| vec![name; depth].join("/");
    for name in ["a", "b"] {
        all_succeed(&stage, (1..=64).map(|depth| on("make-folder", &nested(name, depth))).collect()).await;
    }
    assert_eq!(stage.step(on("make-folder", &nested("a", 65))).await["error"], "quota");
    assert_eq!(stage.step(between("rename", "b", "a/b")).await["error"], "quota");
    all_succeed(&stage, json!([between("rename", "b/b", "a/b")])).await;
    stage.app.uninstall(true).await.unwrap();
    assert!(!data_dir(&stage).exists());
}

fn any_step() -> impl Strategy<Value = Value> {
    let path = || prop::sample::select(vec!["a", "b", "c", "d", "d/", "d/a", "d/b", "a/", "d/../c"]);
    let size = || 0..300 * KIB;
    prop_oneof![
        (path(), size()).prop_map(|(path, size)| write(path, size)),
        (0..3, size()).prop_map(|(handle, size)| write(handle, size)),
        (path(), size()).prop_map(|(file, size)| json!({ "op": "set-size", "file": file, "size": size })),
        (path(), 0..9 * KIB)
            .prop_map(|(file, size)| json!({ "op": "append", "file": file, "data": bytes(size) })),
        (
            prop::sample::select(vec![
                "remove",
                "remove",
                "truncate",
                "make-folder",
                "remove-folder",
                "open"
            ]),
            path()
        )
            .prop_map(|(op, path)| on(op, path)),
        (prop::sample::select(vec!["rename", "link"]), path(), path())
            .prop_map(|(op, from, to)| between(op, from, to)),
        (path(), path())
            .prop_map(|(path, target)| json!({ "op": "symlink", "path": path, "target": target })),
    ]
}

/// The steps that delete everything below `folder`.
fn emptying(folder: &Path, prefix: &str) -> Vec<Value> {
    let mut steps = Vec::new();
    for entry in fs::read_dir(folder).unwrap().flatten() {
        let path = format!("{prefix}{}", entry.file_name().display());
        if entry.file_type().unwrap().is_dir() {
            steps.extend(emptying(&entry.path(), &format!("{path}/")));
            steps.push(on("remove-folder", &path));
        } else {
            steps.push(on("remove", &path));
        }
    }
    steps
}

#[tokio::test]
async fn the_running_count_is_what_a_restart_measures_and_deleting_all_makes_it_whole() {
    let (mut stage, mut runner) = (stage().await, TestRunner::deterministic());
    for _ in 0..12 {
        let mut steps = prop::collection::vec(any_step(), 60).new_tree(&mut runner).unwrap().current();
        steps.push(json!({ "op": "trap" }));
        stage.fails(steps.clone().into()).await;
        let counted = usage(&stage);
        assert!(counted.0 <= 1024 * KIB);
        stage.restart().await;
        assert_eq!(usage(&stage), counted, "{}", Value::from(steps));
        all_succeed(&stage, emptying(&data_dir(&stage), "").into()).await;
        assert_eq!(usage(&stage), (0, 0));
    }
}
