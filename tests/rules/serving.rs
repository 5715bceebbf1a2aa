//! The setting of the tests of duties: an app with every grant, and a host application that is played by hand.

use std::sync::Arc;

use futures_util::FutureExt;
use serde_json::{Value, json};
use tokio::task::JoinHandle;
use wakehost::duties::{Asked, DutyKind, Reply, Request, Requests};
use wakehost::{AgentEvents, App, Host, Run, SessionOptions};

use super::stage::{MONITORS, Stage, field};
use super::steps::{op, with};
use crate::harness::soon;

pub const ASKS: &str =
    "[asks]\nagents = { tools = ['search', 'shell'] }\ntranscripts = true\nconnectors = true";

/// A host application that serves every duty for as long as it lives.
pub struct Application {
    host: Host,
    pub requests: Requests,
}

impl Application {
    pub fn connect(host: &Host) -> Self {
        Self { host: host.clone(), requests: host.serve(DutyKind::ALL) }
    }

    /// The next request. The ends of earlier ones are passed over.
    pub async fn asked(&mut self) -> Arc<Request> {
        loop {
            if let Asked::Request(request) = soon("a request", self.requests.next()).await.unwrap() {
                return request;
            }
        }
    }

    /// Replies to the next request, and gives it as JSON.
    pub async fn answer(&mut self, reply: Reply) -> Value {
        let request = self.asked().await;
        self.host.reply(&request.id, reply).unwrap();
        json!(*request)
    }

    /// Waits until it is told that this request has ended.
    pub async fn ended(&mut self, request: &Request) {
        while soon("an end", self.requests.next()).await.unwrap() != Asked::Ended(request.id.clone()) {}
    }

    /// Whether no request has come that it has yet to take.
    pub fn is_idle(&mut self) -> bool {
        std::iter::from_fn(|| self.requests.next().now_or_never()?).all(|it| matches!(it, Asked::Ended(_)))
    }

    /// The next request, which is for a run, and that run.
    pub async fn run(&mut self) -> (Arc<Request>, Run) {
        let request = self.asked().await;
        let run = self.host.run(&request.id).unwrap();
        (request, run)
    }

    /// Completes a run with the message `done`.
    pub async fn finish(&self, request: &Request) {
        let run = self.host.run(&request.id).unwrap();
        self.host.reply(&request.id, Reply::Finished { text: "done".into() }).unwrap();
        soon("the run's end", run.ended()).await;
    }
}

/// Grants all that [`ASKS`] asks for, but the tool `shell`, and but what `changes` sets.
pub async fn grant(app: &App, changes: Value) {
    let all = json!({ "agents": { "tools": ["search"] }, "transcripts": true, "connectors": true });
    app.set_grants(serde_json::from_value(with(all, changes)).unwrap()).await.unwrap();
}

impl Stage {
    /// With these limits and every grant, and its host application.
    pub async fn served(limits: &str) -> (Self, Application) {
        let stage = Self::limited(limits).await;
        stage.granted("probe").await;
        let application = Application::connect(&stage.host);
        (stage, application)
    }

    /// The probe under this id, with every grant.
    pub async fn granted(&self, id: &str) -> App {
        let app = self.host.probe(id, &format!("{MONITORS}\n{ASKS}")).await;
        grant(&app, json!({})).await;
        app
    }

    /// Updates a session of `user-1` with these fields.
    pub async fn update(&self, session: &str, fields: Value) {
        let options: SessionOptions =
            serde_json::from_value(with(json!({ "userId": "user-1" }), fields)).unwrap();
        self.host.session_with(session, options).await.unwrap();
    }

    /// Has the backend create a private session for `user-1`.
    pub async fn private(&self) -> String {
        self.step(create("user-1")).await["created"].as_str().unwrap().into()
    }

    /// The kind of every notice so far.
    pub async fn kinds(&self) -> Vec<String> {
        field(&self.notices().await, "/subject")
    }

    /// How each run so far has ended, as its backend was told.
    pub async fn run_outcomes(&self) -> Vec<String> {
        field(&self.notices().await, "/data/outcome")
    }
}

pub fn create(user: &str) -> Value {
    json!({ "op": "create", "user": user })
}

/// A step that is about a private session, such as `cancel`.
pub fn to(session: &str, name: &str) -> Value {
    with(op(name), json!({ "session": session }))
}

pub fn run_in(session: &str, prompt: impl Into<Value>) -> Value {
    with(to(session, "run"), json!({ "prompt": prompt.into() }))
}

pub fn listen(session: &str, on: bool) -> Value {
    with(to(session, "listen"), json!({ "on": on }))
}

pub fn observe(user: &str, session: &str) -> Value {
    json!({ "op": "observe", "user": user, "session": session })
}

/// Runs a method of a clone of `handle` in a task of its own.
pub fn start<H: Clone, F>(handle: &H, work: impl FnOnce(H) -> F) -> JoinHandle<F::Output>
where
    F: Future<Output: Send + 'static> + Send + 'static,
{
    tokio::spawn(work(handle.clone()))
}

/// What such a task gives.
pub async fn result<T>(task: JoinHandle<T>) -> T {
    soon("a task", task).await.unwrap()
}

/// The next event of a private session, as JSON.
pub async fn heard(events: &mut AgentEvents) -> Value {
    json!(*soon("an event", events.next()).await.expect("the events have ended"))
}
