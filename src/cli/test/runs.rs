//! The runs of the app's private sessions, whose agent a scenario plays.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tokio::task::JoinHandle;

use super::actions::{Acted, failed_as_told};
use super::checks::{Failure, Found, shown};
use super::scenario::Step;
use crate::contract::ids;
use crate::duties::{Asked, Duty, DutyKind, Reply, Request, Requests};
use crate::{AgentEvent, Host, Id, Run, Tab};

pub(super) struct Runs {
    host: Host,
    requests: Requests,
    /// Every run that has started.
    started: BTreeSet<Id>,
    /// Those that no step has taken, oldest first.
    untaken: VecDeque<Arc<Request>>,
    /// The one that was taken last, and its session.
    playing: Option<(Id, Id)>,
    /// What the agent will be told of the approval or the answer that it has asked for.
    asked: Option<JoinHandle<crate::Result<Told>>>,
}

struct Told {
    text: String,
    /// The tool and its arguments, where its use was allowed.
    allowed: Option<(String, Value)>,
}

impl Runs {
    pub fn serve(host: &Host) -> Self {
        let (host, requests) = (host.clone(), host.serve(&[DutyKind::RunAgent]));
        Self {
            host,
            requests,
            started: BTreeSet::new(),
            untaken: VecDeque::new(),
            playing: None,
            asked: None,
        }
    }

    /// If a run of these tabs' users is about to start, waits for news of one, and says so.
    pub async fn await_due(&mut self, tabs: impl Iterator<Item = &Tab>) -> Result<bool> {
        let mut changes = self.host.changes();
        let sessions = tabs.flat_map(|tab| tab.agent_sessions().unwrap_or_default());
        let firsts: BTreeSet<_> = sessions.filter_map(|session| session.runs.into_iter().next()).collect();
        let active = self.started.iter().filter(|id| self.host.run(id).is_ok()).count();
        if firsts.is_subset(&self.started) || active >= self.host.limits().runs {
            return Ok(false);
        }
        let news = async {
            tokio::select! {
                asked = self.requests.next() => asked,
                // The app may cancel it before it is handed over.
                _ = changes.next() => None,
            }
        };
        let asked = tokio::time::timeout(self.host.limits().duty_time, news).await;
        if let Some(Asked::Request(request)) = asked.context("a run that was due did not start")? {
            self.started.insert(request.id.clone());
            self.untaken.push_back(request);
        }
        Ok(true)
    }

    pub fn take(&mut self, wanted: bool) -> Acted {
        self.untaken.retain(|request| self.host.run(&request.id).is_ok());
        let Some(Request { id, duty: Duty::RunAgent { prompt, agent_session_id, .. }, .. }) =
            self.untaken.pop_front().map(Arc::unwrap_or_clone)
        else {
            return if wanted {
                Err(Failure::mismatch("", "no run has started", "a run", "none"))
            } else {
                Ok(None)
            };
        };
        if !wanted {
            return Err(Failure::mismatch("", "a run has started", "no run", shown(&prompt)));
        }
        (self.playing, self.asked) = (Some((id, agent_session_id)), None);
        Ok(Some(Found::new("the run's prompt", prompt)))
    }

    pub async fn say(&self, text: &str) -> Result<()> {
        Ok(self.run()?.report(AgentEvent::TextDelta { text: text.into() }).await?)
    }

    pub async fn call(&self, name: &str, step: &Step) -> Acted {
        let output = self.run()?.call(name, step.arguments.as_ref().unwrap_or(&Value::Null)).await?;
        failed_as_told(step, "the tool", output.is_error, output.code, &output.text)?;
        Ok(Some(Found { what: "the tool's result", text: output.text, structured: output.structured }))
    }

    pub async fn permit(&mut self, tool: &str, step: &Step) -> Result<()> {
        let (run, tool, arguments) =
            (self.run()?, tool.to_owned(), step.arguments.clone().unwrap_or(json!({})));
        self.pose(async move {
            let permission = run.permit(&tool, &arguments).await?;
            let allowed = permission.allowed.then_some((tool, arguments));
            Ok(Told { text: permission.message.unwrap_or("allowed".into()), allowed })
        })
        .await
    }

    pub async fn ask(&mut self, question: &str) -> Result<()> {
        let (run, question) = (self.run()?, question.to_owned());
        self.pose(async move { Ok(Told { text: run.ask(&question).await?.text, allowed: None }) }).await
    }

    /// Returns once the request waits for its answer, or has had it.
    async fn pose(
        &mut self,
        asking: impl Future<Output = crate::Result<Told>> + Send + 'static,
    ) -> Result<()> {
        ensure!(self.asked.is_none(), "the agent has asked already: `answer = true` takes the answer");
        let mut changes = self.host.changes();
        let (done, mut is_done) = tokio::sync::oneshot::channel::<()>();
        self.asked = Some(tokio::spawn(async move {
            let _done = done;
            asking.await
        }));
        while !self.is_waiting()? {
            tokio::select! {
                _ = &mut is_done => break,
                _ = changes.next() => {}
            }
        }
        Ok(())
    }

    pub async fn answer(&mut self) -> Acted {
        let asked = self.asked.take().context("the agent has asked nothing: `permit` and `ask` do")?;
        if self.is_waiting()? {
            return Err(Failure::mismatch("", "the agent still waits", "an answer", "none"));
        }
        let Told { text, allowed } = asked.await??;
        if let Some((name, arguments)) = allowed {
            let (run, call_id) = (self.run()?, ids::random().to_string());
            run.report(AgentEvent::ToolStarted { call_id: call_id.clone(), name: name.clone(), arguments })
                .await?;
            run.report(AgentEvent::ToolFinished { call_id, name, is_error: false }).await?;
        }
        Ok(Some(Found::new("what the agent is told", text)))
    }

    pub async fn end(&self, text: &str, fails: bool) -> Result<()> {
        let (run, text) = (self.run()?, text.to_owned());
        let reply = if fails { Reply::Failed { detail: text } } else { Reply::Finished { text } };
        self.host.reply(&self.playing()?.0, reply)?;
        run.ended().await;
        Ok(())
    }

    fn playing(&self) -> Result<&(Id, Id)> {
        self.playing.as_ref().context("no run is being played: `run = true` takes one")
    }

    fn run(&self) -> Result<Run> {
        self.host.run(&self.playing()?.0).ok().context("the run has ended")
    }

    fn is_waiting(&self) -> Result<bool> {
        let session = self.host.agent_session(&self.playing()?.1).and_then(|session| session.info());
        Ok(session.is_ok_and(|session| !session.waiting.is_empty()))
    }
}
