//! Hands each turn to an agent, and writes down what happens in it.

use std::sync::Arc;

use super::transcripts::{Outcome, Record};
use super::{AgentKind, Workbench};
use crate::drivers::{Finish, Update, drive};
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
    let is_scripted = bench.scripted.covers(info) || (info.tools.is_empty() && !bench.scripted.is_empty());
    let kind = if is_scripted || chosen != AgentKind::Script { chosen } else { AgentKind::Manual };
    let prompt = typed.as_deref().unwrap_or(turn.prompt());
    let write = |record: Record| {
        bench.transcripts.append(&info.session_id, &record);
        bench.announce();
    };

    write(Record::Turn {
        id: &info.id,
        agent: kind,
        app: info.app.as_deref(),
        message: info.message.as_deref(),
        prompt,
    });
    let report = |update: Update| {
        bench.permissions.note(&info.id, &update);
        write(Record::Update(update));
    };
    let ended = drive(bench.agent_of(kind), &turn, prompt, &report).await;
    write(match ended {
        Ok(Finish::Done) => Record::End { outcome: Outcome::Done, cause: None },
        Ok(Finish::Cancelled) => Record::End { outcome: Outcome::Stopped, cause: None },
        Err(failure) => Record::End { outcome: Outcome::Failed, cause: Some(failure.0) },
    });
}

pub(super) async fn forget_deleted_chats(bench: Arc<Workbench>) {
    let mut changes = bench.host().changes();
    while let Some(change) = changes.next().await {
        if let Change::SessionDeleted { session_id } = change {
            bench.transcripts.remove(&session_id);
            for agent in bench.agents() {
                agent.forget(&session_id).await;
            }
        }
    }
}
