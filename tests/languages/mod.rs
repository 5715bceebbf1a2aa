//! One app in five languages: see README.md.

mod python_go_c;
mod reach;
mod rust_sdk;
mod typescript;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use bytes::Bytes;
use futures_util::future::join_all;
use serde_json::json;
use wakehost::{App, Session, Tab};

use crate::harness::{Scratch, built, cache_dir, root};

/// Runs a command that must succeed.
fn succeed(command: &mut Command) {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{command:?} failed:\n{stdout}{stderr}");
}

fn run_scenarios(app: &Path, scenarios: &Path) {
    let mut test = Command::new(env!("CARGO_BIN_EXE_wakehost"));
    test.env("CARGO_TARGET_DIR", root().join("target/guests"));
    succeed(test.arg("test").arg(app).arg("--scenarios").arg(scenarios).arg("--cache").arg(cache_dir()));
}

/// A language's guest, built, and compiled into the cache, where tests that start together would each compile it.
fn guest(language: &'static str) -> PathBuf {
    static COMPILED: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let folder = built(&format!("tests/languages/{language}"));
    let mut compiled = COMPILED.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    if compiled.insert(language) {
        let mut check = Command::new(env!("CARGO_BIN_EXE_wakehost"));
        succeed(check.arg("check").arg(&folder).arg("--cache").arg(cache_dir()));
    }
    folder
}

/// A guest that is open in a chat.
struct Opened {
    app: App,
    chat: Session,
    tab: Tab,
    host: Scratch,
}

impl Opened {
    async fn new(language: &'static str) -> Self {
        let host = Scratch::new().await;
        let app = host.install(guest(language)).await.unwrap();
        let chat = host.session("chat", "user").await.unwrap();
        Self { tab: chat.open(&app).await.unwrap(), app, chat, host }
    }

    async fn route(&self, method: &str, path: &str, body: &str) -> Bytes {
        let request = http::Request::builder().method(method).uri(path).body(Bytes::from(body.to_owned()));
        let response = self.tab.route(request.unwrap()).await.unwrap();
        assert_eq!(response.status(), 200, "{:?}", response.body());
        response.into_body()
    }

    /// Makes that many calls, 50 at a time so that they share commits, and gives the guest's memory.
    async fn soak(&self, calls: usize) -> u64 {
        let text = "x".repeat(200);
        let caller = async || {
            for _ in 0..calls / 200 {
                assert_eq!(self.route("POST", "/soak", &text).await, text);
                assert_eq!(self.route("GET", "/caller", "").await, "user|chat|");
                let answer = self.chat.call("guest__answer", &json!({ "text": text })).await.unwrap();
                assert!(!answer.is_error, "{}", answer.text);
                assert!(self.chat.call("guest__refuse", &json!({})).await.unwrap().is_error);
            }
        };
        join_all((0..50).map(|_| caller())).await;
        self.app.status().memory
    }
}

fn pass_the_suite(language: &'static str) {
    let folder = guest(language);
    run_scenarios(&folder, &root().join("tests/languages/scenarios"));
    if folder.join("scenarios").is_dir() {
        run_scenarios(&folder, &folder.join("scenarios"));
    }
}

async fn keep_memory_flat(language: &'static str, slack: u64) {
    let guest = Opened::new(language).await;
    let warm = guest.soak(10_000).await;
    let end = guest.soak(40_000).await;
    assert!(warm > 0 && end <= warm + slack, "memory went from {warm} to {end} bytes");
    // A new instance would have hidden a leak.
    assert_eq!(guest.app.status().traps, 0);
}

async fn differ_in_randomness(language: &'static str) {
    let guest = Opened::new(language).await;
    let mut seen = BTreeSet::new();
    for _ in 0..3 {
        seen.insert(guest.route("GET", "/random", "").await);
        guest.app.stop().await.unwrap();
        guest.app.start_for(&guest.chat).await.unwrap();
    }
    assert_eq!(seen.len(), 3, "{seen:?}");
}

async fn log_a_fault(language: &'static str, place: &str) {
    let guest = Opened::new(language).await;
    let output = guest.chat.call("guest__fault", &json!({})).await.unwrap();
    let log = Vec::from_iter(guest.app.log(0).into_iter().map(|line| line.text)).join("\n");
    assert!(output.is_error);
    for part in ["the secret is 42", "explode", place] {
        assert!(log.contains(part), "the log lacks {part:?}:\n{log}");
        assert!(!output.text.contains(part), "the model reads {:?}", output.text);
    }
}

/// `place` is how a trace names the source, and `slack` how many bytes memory may grow over 40,000 calls.
macro_rules! language {
    ($name:ident, place = $place:literal, slack = $slack:expr) => {
        mod $name {
            #[test]
            fn passes_the_suite() {
                super::pass_the_suite(stringify!($name));
            }

            #[tokio::test]
            async fn serves_50_000_calls_in_flat_memory() {
                super::keep_memory_flat(stringify!($name), $slack).await;
            }

            #[tokio::test]
            async fn random_values_differ_between_instances() {
                super::differ_in_randomness(stringify!($name)).await;
            }

            #[tokio::test]
            async fn a_fault_reaches_the_log_and_not_the_model() {
                super::log_a_fault(stringify!($name), $place).await;
            }
        }
    };
}

language!(rust, place = "src/lib.rs:", slack = 128 << 10);
language!(ts, place = "at explode (app.ts:", slack = 128 << 10);
language!(python, place = "app.py\", line", slack = 256 << 10);
// Where the collector starts varies from run to run, and so does the heap at its largest.
language!(go, place = ".go:", slack = 2 << 20);
// C's traces have functions, and no lines.
language!(c, place = "explode", slack = 128 << 10);
