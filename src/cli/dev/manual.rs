//! The manual agent, whose steps the author takes in the workbench.

use std::collections::HashMap;

use async_trait::async_trait;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};

use crate::drivers::{Agent, Failure, Run};
use crate::{Code, Error, Id, Result};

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

#[derive(Default)]
pub(super) struct Manual {
    /// By turn.
    waiting: Mutex<HashMap<Id, Steps>>,
}

impl Manual {
    /// Takes a step in a turn, and returns when it is done.
    pub async fn take(&self, turn: &str, step: Step) -> Result<()> {
        let ended = || Error::new(Code::NoSuchTurn, "this turn is not waiting for a manual answer");
        let steps = self.waiting.lock().get(turn).cloned().ok_or_else(ended)?;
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
            waiting.retain(|_, steps| !steps.is_closed());
            waiting.insert(run.info().id.clone(), sender);
        }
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
