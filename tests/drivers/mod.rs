//! The agents, on real components.

mod acp;
mod dev;
mod model;
mod script;
mod turns;

use std::sync::Mutex;

use serde_json::{Value, json};
use wakehost::drivers::{Agent, Failure, Finish, Seat, drive};
use wakehost::{Message, Session, Tab, ToolOutput, Turn, TurnInfo};

use crate::harness::{Scratch, eventually, program, reports, run, soon};

/// A chat with the probe open, whose tool `act` has typed arguments and a sealed one.
struct Chat {
    host: Scratch,
    session: Session,
    tab: Tab,
}

impl Chat {
    async fn new() -> Self {
        let host = Scratch::new().await;
        let app = host.probe("probe", "").await;
        let properties = json!({
            "program": { "type": "array", "items": {} },
            "cell": { "type": "integer" },
            "cells": { "type": "array", "items": { "type": "integer" } },
            "move": { "type": "string" },
            "sure": { "type": "boolean" },
            "hand": { "type": "string" },
        });
        let schema = json!({ "type": "object", "properties": properties });
        let tool = json!({ "name": "act", "inputSchema": schema, "sealed": ["hand"] });
        program(&app, "load", json!([{ "op": "register", "tools": [tool] }])).await;
        let session = host.session("chat", "user").await.unwrap();
        let tab = session.open(&app).await.unwrap();
        Self { host, session, tab }
    }

    async fn wake(&self, message: &str) -> Turn {
        run(&self.tab, json!([{ "op": "wake", "user": "user", "session": "chat", "message": message }]))
            .await;
        soon("the wake's turn", self.session.next_turn()).await.unwrap()
    }

    async fn persons_turn(&self) -> Turn {
        self.session.begin_turn(Message::default()).await.unwrap()
    }

    /// Has the agent answer a wake.
    async fn ask(&self, agent: &dyn Agent, message: &str) -> (Result<Finish, Failure>, Vec<Value>) {
        let turn = self.wake(message).await;
        let prompt = turn.prompt().to_owned();
        soon("the turn", answer(agent, turn, &prompt)).await
    }

    /// Waits until the app has heard that this many wakes ended in this way.
    async fn hears(&self, count: usize, ending: &str) {
        let app = self.host.app("probe").unwrap();
        let heard = || reports(&app, "notice").iter().filter(|it| it["data"]["ending"] == ending).count();
        eventually(ending, async || (heard() == count).then_some(())).await;
    }
}

/// A seat that is no chat's and has a model of its own, as a private run's is.
struct Private(TurnInfo, &'static str);

impl Private {
    async fn new(chat: &Chat, model: &'static str) -> Self {
        let mut info = chat.persons_turn().await.info().clone();
        (info.session_id, info.tools) = ("private".into(), Vec::new());
        Self(info, model)
    }
}

#[async_trait::async_trait]
impl Seat for Private {
    fn info(&self) -> &TurnInfo {
        &self.0
    }

    fn shown_arguments(&self, _: &str, _: &Value) -> Value {
        unreachable!("it has no tools")
    }

    async fn call(&self, _: &str, _: &Value) -> wakehost::Result<ToolOutput> {
        unreachable!("it has no tools")
    }

    async fn ended(&self) {
        std::future::pending().await
    }

    fn model(&self) -> Option<String> {
        Some(self.1.into())
    }
}

/// Arguments for which `act` returns this.
fn returning(text: &str, terminate: bool) -> Value {
    json!({ "program": [{ "op": "result", "text": text, "terminate": terminate }] })
}

fn kinds(updates: &[Value]) -> Vec<&str> {
    updates.iter().map(|update| update["type"].as_str().unwrap()).collect()
}

/// Runs a turn to its end, and gives its updates as JSON.
async fn answer(agent: &dyn Agent, turn: Turn, prompt: &str) -> (Result<Finish, Failure>, Vec<Value>) {
    let updates = Mutex::new(Vec::new());
    let ended = drive(agent, &turn, prompt, &|update| updates.lock().unwrap().push(json!(update))).await;
    turn.finish().await.ok();
    (ended, updates.into_inner().unwrap())
}
