//! The agents, on real components.

mod dev;
mod script;
mod turns;

use std::sync::Mutex;

use serde_json::{Value, json};
use wakehost::drivers::{Agent, Failure, Finish, drive};
use wakehost::{Message, Session, Tab, Turn};

use crate::harness::{Scratch, program, run, soon};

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
}

/// Runs a turn to its end, and gives its updates as JSON.
async fn answer(agent: &dyn Agent, turn: Turn, prompt: &str) -> (Result<Finish, Failure>, Vec<Value>) {
    let updates = Mutex::new(Vec::new());
    let ended = drive(agent, &turn, prompt, &|update| updates.lock().unwrap().push(json!(update))).await;
    turn.finish().await.ok();
    (ended, updates.into_inner().unwrap())
}
