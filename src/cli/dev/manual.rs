//! The manual agent, whose steps the author takes in the workbench.

use std::collections::HashMap;

use async_trait::async_trait;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::{mpsc, oneshot, watch};

use crate::drivers::{Agent, Failure, Run};
use crate::{Code, Error, Id, Result, TurnInfo};

/// One thing that the author does as the agent.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase", deny_unknown_fields)]
pub(super) enum Step {
    Say { text: String },
    Call { name: String, arguments: Value },
    Finish,
}

/// Steps, each with a channel that is dropped once it is done.
type Steps = mpsc::Sender<(Step, oneshot::Sender<()>)>;

pub(super) struct Manual {
    /// By turn.
    waiting: Mutex<HashMap<Id, Waiting>>,
    /// Rung when a turn begins to wait.
    changed: watch::Sender<()>,
}

struct Waiting {
    steps: Steps,
    /// For a private run, which the control API does not describe.
    private: Option<TurnInfo>,
}

impl Manual {
    pub fn new(changed: watch::Sender<()>) -> Self {
        Self { waiting: Mutex::default(), changed }
    }

    /// The private runs that wait for the author.
    pub fn private_runs(&self) -> Vec<TurnInfo> {
        let waiting = self.waiting.lock();
        waiting
            .values()
            .filter(|turn| !turn.steps.is_closed())
            .filter_map(|turn| turn.private.clone())
            .collect()
    }

    /// Takes a step in a turn, and returns when it is done.
    pub async fn take(&self, turn: &str, step: Step) -> Result<()> {
        let ended = || Error::new(Code::NoSuchTurn, "this turn is not waiting for a manual answer");
        let steps = self.waiting.lock().get(turn).map(|turn| turn.steps.clone()).ok_or_else(ended)?;
        let (doing, done) = oneshot::channel();
        steps.send((step, doing)).await.map_err(|_| ended())?;
        done.await.ok();
        Ok(())
    }
}

#[async_trait]
impl Agent for Manual {
    async fn answer(&self, run: &Run<'_>) -> Result<(), Failure> {
        let (sender, mut steps) = mpsc::channel(1);
        {
            let mut waiting = self.waiting.lock();
            waiting.retain(|_, turn| !turn.steps.is_closed());
            let private = run.is_private().then(|| run.info().clone());
            waiting.insert(run.info().id.clone(), Waiting { steps: sender, private });
        }
        self.changed.send_replace(());
        while !run.terminated()
            && let Some((step, _doing)) = steps.recv().await
        {
            match step {
                Step::Say { text } => run.say(text + "\n"),
                Step::Call { name, arguments } => drop(run.call(&name, &arguments).await?),
                Step::Finish => break,
            }
        }
        Ok(())
    }
}
