//! Guests that wait, spin, crash, grow or were built for something else.

use std::fs;
use std::time::Duration;

use futures_util::future::join_all;
use serde_json::json;
use wakehost::{AppState, Code};
use wit_component::{ComponentEncoder, StringEncoding, embed_component_metadata};

use crate::harness::{AppFolder, Scratch, post, program, root, run, soon};
use crate::rules::stage::{Stage, refused, spawn};

/// A guest with no tools, whose routes answer 200 after running `route`, built against the WIT as `edit` leaves it.
pub fn tiny(id: &str, items: &str, route: &str, edit: impl Fn(String) -> String) -> AppFolder {
    let mut wit = wit_parser::Resolve::default();
    let files = ["world", "backend", "packed", "wake", "state", "granted"];
    let text =
        edit(files.map(|name| fs::read_to_string(root().join(format!("wit/{name}.wit"))).unwrap()).concat());
    let package = wit.push_str("world.wit", &text).unwrap();
    let (name, world) =
        (&wit.packages[package].name, wit.select_world(&[package], Some("mini-app")).unwrap());
    let backend = name.interface_id("backend");
    let export = |name, words, body| {
        format!(r#"(func (export "{backend}#{name}") (param {}) (result i32) {body})"#, "i32 ".repeat(words))
    };
    let module = format!(
        r#"(module {items}
            (memory $main (export "memory") 1)
            (data (memory $main) (i32.const 68) "\c8")
            (func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32) i32.const 1024)
            {} {} {} {} {})"#,
        export("load", 2, "i32.const 0"),
        export("route", 1, &format!("{route} i32.const 64")),
        export("call-tool", 14, "i32.const 0"),
        export("poll-monitor", 2, "i32.const 0"),
        export("notify", 10, "i32.const 0"),
    );
    let mut module = wat::parse_str(module).unwrap();
    embed_component_metadata(&mut module, &wit, world, StringEncoding::UTF8).unwrap();
    let component = ComponentEncoder::default().module(&module).unwrap().encode().unwrap();
    AppFolder::new(&format!("id = '{id}'\nversion = '1.0.0'"), component)
}

#[tokio::test]
async fn a_guest_that_sleeps_for_an_hour_times_out_and_stopping_it_does_not_wait() {
    let hour = json!([{ "op": "sleep", "ms": 3_600_000 }]);
    let stage = Stage::limited("call-time = '2s'").await;
    assert_eq!(stage.fails(hour).await.code, Code::Timeout);

    let stage = Stage::limited("call-time = '1h'").await;
    let held = stage.hold(json!([]), json!([])).await;
    soon("the stop", stage.app.stop()).await.unwrap();
    refused(held.call.await.unwrap(), Code::ServiceStopped, &[]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn guests_that_spin_on_every_thread_stop_no_timer_other_app_or_shutdown() {
    let stage = Stage::limited("slots = 4\ncpu-time = '1h'\ncall-time = '1h'").await;
    let mut spinning = Vec::new();
    for id in ["one", "two", "three"] {
        let app = stage.host.probe(id, "").await;
        let tab = stage.chat.open(&app).await.unwrap();
        spinning.push(spawn(&tab, json!([{ "op": "pause", "name": id }, { "op": "spin" }])));
        stage.paused(id).await.release();
    }
    for count in 1..=5 {
        tokio::time::sleep(Duration::from_millis(10)).await;
        let write = json!([{ "op": "count" }, { "op": "set", "key": "a", "value": "b" }]);
        assert_eq!(soon("another app's answer", stage.run(write)).await[0], count);
    }
    soon("the shutdown", stage.host.shutdown()).await;
    assert!(join_all(spinning).await.into_iter().all(|call| call.unwrap().is_err()));
}

#[tokio::test]
async fn the_cpu_limit_holds_in_a_start_function_in_load_and_in_every_call() {
    let stage = Stage::limited("cpu-time = '2s'").await;
    let starter = tiny("starter", "(func $spin (loop br 0)) (start $spin)", "", |wit| wit);
    let starter = stage.host.install(starter).await.unwrap();
    refused(starter.start().await, Code::CpuLimit, &["cpu-time"]);
    for _ in 0..2 {
        assert_eq!(stage.step(json!({ "op": "count" })).await, 1);
        assert_eq!(stage.fails(json!([{ "op": "spin" }])).await.code, Code::CpuLimit);
    }
    refused(stage.reload(json!([{ "op": "spin" }])).await, Code::CpuLimit, &["cpu-time"]);
    assert_eq!(stage.app.status().state, AppState::Failed);
}

#[tokio::test]
async fn a_panic_an_overflow_or_an_exit_fails_that_call_with_its_reason_in_the_log() {
    let stage = Stage::new().await;
    for (step, reason) in [
        (json!({ "op": "panic", "message": "the fleet is at B4" }), "the fleet is at B4"),
        (json!({ "op": "overflow" }), "trap: "),
        (json!({ "op": "exit" }), "Exited"),
    ] {
        let seen = stage.app.log(0).last().map_or(0, |line| line.seq);
        let error = stage.fails(json!([step])).await;
        assert!(error.code == Code::Trap && !error.detail.contains("B4"), "{error}");
        assert!(
            stage.app.log(seen).iter().any(|line| line.text.contains(reason)),
            "{:?}",
            stage.app.log(seen)
        );
        assert_eq!(stage.step(json!({ "op": "count" })).await, 1);
    }
}

#[tokio::test]
async fn the_memory_limit_is_on_the_sum_of_memories_and_tables() {
    let host = Scratch::limited("memory = '1MiB'").await;
    let chat = host.session("chat", "ann").await.unwrap();
    // The limit is 16 pages, of which `$main` has one. The route traps unless only the last growth fails.
    let grow = |what, fails: bool| {
        format!(
            "(if (i32.ne (i32.eq {what} (i32.const -1)) (i32.const {})) (then unreachable))",
            u8::from(fails)
        )
    };
    let route = [
        grow("(memory.grow $a (i32.const 7))", false),
        grow("(table.grow $t (ref.null func) (i32.const 32768))", false),
        grow("(memory.grow $b (i32.const 3))", false),
        grow("(memory.grow $b (i32.const 2))", true),
        grow("(table.grow $t (ref.null func) (i32.const 16384))", true),
    ];
    let app = tiny("grower", "(memory $a 0) (memory $b 0) (table $t 0 funcref)", &route.concat(), |wit| wit);
    let app = host.install(app).await.unwrap();
    assert_eq!(chat.open(&app).await.unwrap().route(post("/", "")).await.unwrap().status(), 200);
    assert!((15 << 16..=16 << 16).contains(&app.status().memory));
    app.stop().await.unwrap();
    assert_eq!(app.status().memory, 0);

    for items in ["(memory 16)".to_owned(), "(memory 0)".repeat(8)] {
        let app = host.install(tiny("greedy", &items, "", |wit| wit)).await.unwrap();
        refused(app.start().await, Code::Trap, &[]);
    }
}

#[tokio::test]
async fn huge_or_overlapping_strings_are_refused_before_the_host_copies_them_all() {
    let host = Scratch::limited("body = '1MiB'").await;
    let chat = host.session("chat", "ann").await.unwrap();
    let wake = r#"(import "wakehost:host/wake@0.1.0" "wake" (func $wake (param i32 i32 i32 i32 i32 i32 i32 i32 i32 i32 i32 i32 i32)))"#;
    // A wake with a message of this length, and a million tools of that one, which all overlap.
    for (message, tools, tool) in [(8 << 20, 0, 0), (1, 1_000_000, 0), (1, 50_000, 60_000)] {
        let route = format!(
            "(local $at i32) (drop (memory.grow $main (i32.const 200)))
             (loop (i32.store $main offset=65536 (local.get $at) (i32.const 4096))
                   (i32.store $main offset=65540 (local.get $at) (i32.const {tool}))
                   (br_if 0 (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 8))) (i32.const 400000))))
             (call $wake {})",
            [8, 1, 0, 0, 0, 4 << 20, message, 65536, tools, 0, 0, 0, 512].map(|word| format!("(i32.const {word})")).concat(),
        );
        let app = host.install(tiny("flood", wake, &route, |wit| wit)).await.unwrap();
        refused(chat.open(&app).await.unwrap().route(post("/", "")).await, Code::TooLarge, &["body"]);
    }
}

#[tokio::test]
async fn a_guest_of_another_world_or_version_is_told_what_was_found_what_is_needed_and_the_fix() {
    let host = Scratch::new().await;
    let needed = ["wakehost:host/mini-app@0.1.0", "wakehost build"];
    for (from, to, found) in [
        ("@0.1.0", "@0.2.0", "version 0.2.0"),
        ("wakehost:host", "other:plugin", "other:plugin/backend"),
        (
            "poll-monitor: func(name: string)",
            "poll-monitor: func(name: bytes)",
            "`poll-monitor` has another type",
        ),
    ] {
        let error = host.install(tiny("foreign", "", "", |wit| wit.replace(from, to))).await;
        refused(error, Code::BadComponent, &[found, needed[0], needed[1]]);
    }
    let module = AppFolder::new("id = 'core'\nversion = '1.0.0'", wat::parse_str("(module)").unwrap());
    refused(host.install(module).await, Code::BadComponent, &["core", needed[0], needed[1]]);
}

#[tokio::test]
async fn printing_without_end_keeps_only_the_log_limit() {
    let stage = Stage::limited("log = '64KiB'").await;
    let line = json!({ "op": "print", "text": [{ "text": "x", "times": 1000 }, "\n"] });
    let endless_line = json!({ "op": "print", "text": { "text": "y", "times": 100_000 }, "stderr": true });
    stage.step(json!({ "op": "repeat", "times": 200, "steps": [line, endless_line] })).await;
    let kept: usize = stage.app.log(0).iter().map(|line| line.text.len()).sum();
    assert!((32_000..=65_536).contains(&kept), "{kept}");
}

#[tokio::test]
async fn a_damaged_cache_entry_is_compiled_again() {
    let cache = tempfile::tempdir().unwrap();
    let folder = cache.path().to_owned();
    let (app, other) = (tiny("tiny", "", "", |wit| wit), tiny("tiny", "", "unreachable", |wit| wit));
    let entry = || fs::read_dir(&cache).unwrap().next().unwrap().unwrap().path();
    let mut host = Scratch::with(move |builder| builder.cache_dir(&folder)).await;
    let tab =
        host.session("chat", "ann").await.unwrap().open(&host.install(&app).await.unwrap()).await.unwrap();
    let whole = fs::read(entry()).unwrap();
    let flipped = whole
        .iter()
        .enumerate()
        .map(|(at, byte)| if at == whole.len() / 2 { !byte } else { *byte })
        .collect();
    let foreign = [&b"of another engine"[..], blake3::hash(b"of another engine").as_bytes()].concat();
    for damaged in [Vec::new(), whole[..whole.len() / 2].to_vec(), flipped, foreign] {
        let path = entry();
        fs::remove_file(&path).unwrap();
        fs::write(&path, damaged).unwrap();
        host.restart().await;
        assert_eq!(host.tab(tab.token()).unwrap().route(post("/", "")).await.unwrap().status(), 200);
        assert_eq!(fs::read(path).unwrap(), whole);
    }

    // A package cannot bring native code: what is no component is refused, whatever it looks like.
    refused(host.install(other.with("app.wasm", whole)).await, Code::BadComponent, &["not WebAssembly"]);
}

#[tokio::test]
async fn a_stuck_notice_or_poll_does_not_keep_the_app_from_stopping() {
    let stage = Stage::limited("call-time = '1h'").await;
    program(&stage.app, "notice", json!([{ "op": "pause", "name": "notice" }])).await;
    program(&stage.app, "poll", json!([{ "op": "pause", "name": "poll" }])).await;
    let app = stage.app.clone();
    let poll = tokio::spawn(async move { app.poll("watch").await });
    stage.paused("poll").await;
    assert_eq!(run(&stage.tab, json!([{ "op": "count" }])).await[0], 1);
    stage.chat.delete().await.unwrap();
    stage.paused("notice").await;
    soon("the stop", stage.app.stop()).await.unwrap();
    refused(poll.await.unwrap(), Code::ServiceStopped, &[]);
    assert_eq!(stage.app.status().memory, 0);
}
