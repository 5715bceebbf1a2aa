//! The setting of most tests: the probe, open in `chat-1` of `user-1`, and polled only on request.

use std::fmt::Debug;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::task::JoinHandle;
use wakehost::{App, Code, Error, Events, Message, Session, SessionOptions, Tab, ToolInfo, ToolOutput, Turn};

use super::steps::{outcome, pause};
use crate::harness::{Pause, Scratch, limits, program, reports, run, soon, try_run};

pub const MONITORS: &str = r#"
[monitors.watch]
every = "100ms"
tools = ["t2"]

[monitors.other]
every = "100ms"
"#;

pub struct Stage {
    pub app: App,
    pub chat: Session,
    pub tab: Tab,
    pub host: Scratch,
}

impl Stage {
    pub async fn new() -> Self {
        Self::limited("").await
    }

    /// With the limits of this `[limits]` table.
    pub async fn limited(table: &str) -> Self {
        let limits = limits(table);
        Self::on(Scratch::with(move |builder| builder.limits(limits.clone()).manual_polls()).await).await
    }

    pub async fn on(host: Scratch) -> Self {
        let app = host.probe("probe", MONITORS).await;
        let chat = host.session("chat-1", "user-1").await.unwrap();
        let tab = chat.open(&app).await.unwrap();
        Self { app, chat, tab, host }
    }

    pub async fn restart(&mut self) {
        self.host.restart().await;
        self.app = self.host.app("probe").unwrap();
        self.chat = self.host.find_session("chat-1").unwrap();
        self.tab = self.host.tab(self.tab.token()).unwrap();
    }

    /// Another session, with the probe open.
    pub async fn join(&self, session: &str, user: &str) -> (Session, Tab) {
        let session = self.host.session(session, user).await.unwrap();
        let tab = session.open(&self.app).await.unwrap();
        (session, tab)
    }

    /// A session of `user-1` in this scope.
    pub async fn scoped(&self, session: &str, scope: &str) -> Session {
        let options =
            SessionOptions { user_id: "user-1".into(), scope: Some(scope.into()), ..Default::default() };
        self.host.session_with(session, options).await.unwrap()
    }

    pub async fn set_writable(&self, writable: bool) {
        let options =
            SessionOptions { user_id: "user-1".into(), writable: Some(writable), ..Default::default() };
        self.host.session_with("chat-1", options).await.unwrap();
    }

    /// Starts the service anew, with this program in its `load`.
    pub async fn reload(&self, steps: Value) -> wakehost::Result<()> {
        self.app.stop().await.unwrap();
        program(&self.app, "load", steps).await;
        self.chat.open(&self.app).await.map(drop)
    }

    pub async fn run(&self, steps: Value) -> Value {
        run(&self.tab, steps).await
    }

    /// Runs one step in a route, and gives its result.
    pub async fn step(&self, step: Value) -> Value {
        self.run(json!([step])).await[0].take()
    }

    /// Runs a wake in a route, and gives its outcome.
    pub async fn outcome(&self, wake: Value) -> String {
        outcome(&self.step(wake).await)
    }

    /// Runs a route that must fail.
    pub async fn fails(&self, steps: Value) -> Error {
        try_run(&self.tab, steps).await.unwrap_err()
    }

    /// Starts a route, and holds it between these steps and those.
    pub async fn hold(&self, before: Value, after: Value) -> Held {
        let mut steps = before.as_array().unwrap().clone();
        steps.push(pause("held"));
        steps.extend(after.as_array().unwrap().clone());
        let call = spawn(&self.tab, steps.into());
        Held { call, pause: self.paused("held").await }
    }

    pub async fn paused(&self, name: &str) -> Pause {
        Pause::reached(self.host.state_dir(), name).await
    }

    /// Runs the steps in one of the probe's tools, called from `chat-1`.
    pub async fn tool(&self, tool: &str, steps: Value) -> ToolOutput {
        self.chat.call(&format!("probe__{tool}"), &json!({ "program": steps })).await.unwrap()
    }

    /// Polls `watch` with these steps.
    pub async fn poll(&self, steps: Value) -> wakehost::Result<Vec<String>> {
        program(&self.app, "poll", steps).await;
        self.app.poll("watch").await
    }

    /// The sessions that `watch` is armed for, sorted.
    pub async fn armed(&self) -> Vec<String> {
        let targets = self.step(json!({ "op": "armed", "monitor": "watch" })).await;
        let mut sessions = field(targets.as_array().unwrap(), "/session");
        sessions.sort();
        sessions
    }

    /// Starts the turn of a wake that waits in any session, if there is one.
    pub async fn try_turn(&self) -> Option<Turn> {
        self.host.next_turn_within(None, Duration::ZERO).await.unwrap()
    }

    pub async fn turn(&self) -> Turn {
        soon("a turn", self.host.next_turn()).await.unwrap()
    }

    /// Takes and finishes the turn of each wake that waits in the session, and gives their messages.
    pub async fn messages(&self, session: &str) -> Vec<String> {
        let mut messages = Vec::new();
        while let Some(turn) = self.host.next_turn_within(Some(session), Duration::ZERO).await.unwrap() {
            messages.push(turn.info().message.clone().unwrap());
            turn.finish().await.unwrap();
        }
        messages
    }

    /// Every run of the notice handler so far. Notices that wait run before the route that this sends.
    pub async fn notices(&self) -> Vec<Value> {
        self.run(json!([])).await;
        reports(&self.app, "notice")
    }

    pub async fn endings(&self) -> Vec<String> {
        field(&self.notices().await, "/data/ending")
    }

    pub async fn stored(&self, key: &str) -> Option<String> {
        self.app.stored(key).await.unwrap().map(|value| String::from_utf8(value.into()).unwrap())
    }

    pub fn logged(&self, text: &str) -> bool {
        self.app.log(0).iter().any(|line| line.text.contains(text))
    }
}

pub type Running = JoinHandle<wakehost::Result<Value>>;

/// A route that waits at a pause.
pub struct Held {
    pub call: Running,
    pub pause: Pause,
}

impl Held {
    pub async fn release(self) -> wakehost::Result<Value> {
        self.pause.release();
        soon("the held call", self.call).await.unwrap()
    }
}

/// Runs a route in a task of its own.
pub fn spawn(tab: &Tab, steps: Value) -> Running {
    let tab = tab.clone();
    tokio::spawn(async move { try_run(&tab, steps).await })
}

/// The text at this JSON pointer, of each item that has it.
pub fn field(items: &[Value], pointer: &str) -> Vec<String> {
    items.iter().filter_map(|item| Some(item.pointer(pointer)?.as_str()?.into())).collect()
}

pub fn names(tools: &[Arc<ToolInfo>]) -> Vec<&str> {
    tools.iter().map(|tool| tool.name.as_str()).collect()
}

/// A person's message that references these apps.
pub fn referencing(apps: &[&str]) -> Message {
    Message { references: apps.iter().map(|&app| app.into()).collect(), ..Default::default() }
}

/// The next event, as its name and data.
pub async fn event(events: &mut Events) -> (String, String) {
    let event = soon("an event", events.next()).await.expect("the events have ended");
    (event.name.clone(), event.data.clone())
}

/// Asserts that the result is an error with this code, whose sentence has each of these words.
#[track_caller]
pub fn refused<T>(result: wakehost::Result<T>, code: Code, words: &[&str]) -> Error {
    let Err(error) = result else { panic!("expected {code}, and it succeeded") };
    assert_eq!(error.code, code, "{error}");
    mentions(&error.detail, words);
    error
}

/// Asserts that a step was refused with this code, in a sentence that has each of these words.
#[track_caller]
pub fn denied(result: &Value, code: &str, words: &[&str]) {
    assert_eq!(result.get("error").unwrap_or(&result["code"]), code, "{result}");
    mentions(result["detail"].as_str().unwrap(), words);
}

#[track_caller]
pub fn mentions(text: &str, words: &[impl AsRef<str> + Debug]) {
    assert!(words.iter().all(|word| text.contains(word.as_ref())), "{text:?} lacks one of {words:?}");
}

/// Moves tokio's clock on. It runs again at once, as a paused clock would skip past every wait for the disk.
pub async fn advance(by: Duration) {
    tokio::time::pause();
    tokio::time::advance(by).await;
    tokio::time::resume();
}

/// The SQLite file in a state folder.
pub fn database(state_dir: &Path) -> PathBuf {
    let mut files = fs::read_dir(state_dir).unwrap().map(|entry| entry.unwrap().path());
    // By its name: closing a file that we had opened to look would drop SQLite's locks on it.
    files.find(|file| file.extension().is_some_and(|extension| extension == "db")).unwrap()
}
