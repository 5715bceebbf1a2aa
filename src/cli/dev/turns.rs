//! Hands each turn to an agent, and writes down what happens in it.

use std::sync::Arc;

use super::messages::Messages;
use super::transcripts::Record;
use super::{AgentKind, Workbench};
use crate::drivers::{Update, drive};
use crate::{Change, Turn};

pub(super) async fn answer_wakes(bench: Arc<Workbench>) {
    while let Some(turn) = bench.host().next_turn().await {
        tokio::spawn(answer(bench.clone(), turn, None));
    }
}

/// Runs a turn to its end. `typed` is the person's message, in a turn that is no wake.
pub(super) async fn answer(bench: Arc<Workbench>, turn: Turn, typed: Option<String>) {
    let info = turn.info();
    let chosen = *bench.agent.lock();
    // A message that brings no app's tools would else wait for the author to answer themselves.
    let is_bare = info.tools.iter().all(|tool| tool.app.is_empty());
    let is_scripted = bench.scripted.covers(info) || (is_bare && !bench.scripted.is_empty());
    let kind = if is_scripted || chosen != AgentKind::Script { chosen } else { AgentKind::Manual };
    let prompt = typed.as_deref().unwrap_or(turn.prompt());
    let (sender, mut records) = tokio::sync::mpsc::unbounded_channel();
    let (bench, turn) = (&*bench, &turn);
    let answer = async move {
        let _in_order = bench.transcripts.hold_for_turn(&info.session_id).await;
        let write = |record: Record| drop(sender.send(bench.write(&info.session_id, &record)));
        let (app, message) = (info.app.as_deref(), info.message.as_deref());
        write(Record::Turn { id: &info.id, agent: kind, app, message, prompt });
        let report = |update: Update| {
            bench.permissions.note(&info.id, &update);
            write(Record::Update(update));
        };
        write(drive(bench.agent_of(kind), turn, prompt, &report).await.into());
    };
    let tell_observers = async {
        let mut messages = Messages::default();
        while let Some(record) = records.recv().await {
            for event in messages.add(&record) {
                // The chat may have been deleted.
                turn.session().report(event).await.ok();
            }
        }
    };
    tokio::join!(answer, tell_observers);
}

pub(super) async fn forget_deleted_chats(bench: Arc<Workbench>) {
    let mut changes = bench.host().changes();
    while let Some(change) = changes.next().await {
        if let Change::SessionDeleted { session_id }
        | Change::AgentSessionRemoved { agent_session_id: session_id, .. } = change
        {
            bench.transcripts.remove(&session_id);
            for agent in bench.agents() {
                agent.forget(&session_id).await;
            }
        }
    }
}

impl Workbench {
    pub fn write(&self, session: &str, record: &Record) -> serde_json::Value {
        let written = self.transcripts.append(session, record);
        self.announce();
        written
    }
}
