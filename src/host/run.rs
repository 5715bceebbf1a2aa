//! Handing the runs of private sessions to the host application, and what it does during one (A4, A5).

use std::fmt;
use std::sync::{Arc, Weak};

use serde::Serialize;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::{Host, Session, Shared};
use crate::contract::error::{Code, Error, Result};
use crate::contract::ids::{self, Id};
use crate::contract::limits::within;
use crate::duties::{Ask, Duty, DutyKind, Reply};
use crate::services::{ToolOutput, to_completion};
use crate::sessions::{self, AgentEvent, Answer, Chat, Ledger, RETRY, RunOutcome, Tx};

/// An active run of a private session. It ends with the reply to its request, the duty `RunAgent`.
#[derive(Clone)]
pub struct Run {
    host: Host,
    run: Arc<sessions::Run>,
}

/// Whether the agent may use a tool, this once.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Permission {
    /// Whether it may.
    pub allowed: bool,
    /// If not, what to tell the model.
    pub message: Option<String>,
}

/// The answer to an agent's question.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct RunAnswer {
    /// What to tell the model: the answer, or that nobody is there to give one.
    pub text: String,
    /// Whether someone has answered.
    pub answered: bool,
    /// The model to go on with, where the answer has switched it.
    pub model: Option<String>,
}

impl fmt::Debug for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Run").field(&self.run.id).finish()
    }
}

impl Host {
    /// The active run whose request has this id.
    pub fn run(&self, id: &str) -> Result<Run> {
        Ok(Run { host: self.clone(), run: self.0.ledger.state().active_run(id)?.clone() })
    }
}

impl Run {
    /// Passes on a `TextDelta`, or the `ToolStarted` or `ToolFinished` of one of the host application's own tools.
    pub async fn report(&self, mut event: AgentEvent) -> Result<()> {
        match &mut event {
            // An agent may announce every call that it makes, those of the app's tools too (T9).
            AgentEvent::ToolStarted { name, arguments, .. } => *arguments = self.shown(name, arguments),
            AgentEvent::TextDelta { .. } | AgentEvent::ToolFinished { .. } => {}
            _ => {
                let detail = "only `text.delta`, `tool.started` and `tool.finished` can be reported";
                return Err(Error::new(Code::BadRequest, detail));
            }
        }
        self.emit(event).await
    }

    /// Calls one of the app's own tools, as [`Session::call`] does, and reports that.
    pub async fn call(&self, name: &str, arguments: &Value) -> Result<ToolOutput> {
        let (session, call_id) = (self.session(), ids::random().to_string());
        let shown = session.shown_arguments(name, arguments);
        if !self.is_own(name) {
            return Ok(ToolOutput { shown_arguments: shown, ..Error::unknown_tool(name).into() });
        }
        let arguments_shown = super::calls::brief(&shown);
        self.emit(AgentEvent::ToolStarted {
            call_id: call_id.clone(),
            name: name.into(),
            arguments: arguments_shown,
        })
        .await?;
        let output = session.call_as(&Arc::new(stand_in(&self.run)), &None, name, arguments).await?;
        // The tool itself may have cancelled the run.
        self.emit(AgentEvent::ToolFinished { call_id, name: name.into(), is_error: output.is_error })
            .await
            .ok();
        Ok(output)
    }

    /// Asks whether the agent may use a tool. It waits only while someone can answer, and never allows a tool
    /// that is neither the app's nor named in its grant.
    pub async fn permit(&self, tool: &str, arguments: &Value) -> Result<Permission> {
        let is_granted = || self.host.host_tools(&self.run.app).iter().any(|granted| granted == tool);
        let why = if self.is_own(tool) || is_granted() {
            let arguments = self.shown(tool, arguments);
            match self
                .pose(|request_id| AgentEvent::PermissionRequested {
                    request_id,
                    tool: tool.into(),
                    arguments,
                })
                .await?
            {
                Some(Answer::Approval(true)) => return Ok(Permission { allowed: true, message: None }),
                Some(_) => "was denied",
                None => "was denied, as nobody is there to approve it",
            }
        } else {
            "is not allowed in this session"
        };
        Ok(Permission {
            allowed: false,
            message: Some(format!("The use of {tool} {why}. Continue without that tool.")),
        })
    }

    /// Puts the agent's question to whoever listens. It waits only while someone can answer.
    pub async fn ask(&self, question: &str) -> Result<RunAnswer> {
        Ok(
            match self
                .pose(|request_id| AgentEvent::QuestionRequested { request_id, question: question.into() })
                .await?
            {
                Some(Answer::Text { text, model }) => RunAnswer { text, answered: true, model },
                _ => RunAnswer {
                    text: "Nobody is there to answer. Continue without an answer.".into(),
                    answered: false,
                    model: None,
                },
            },
        )
    }

    /// The arguments of one of the app's tools as a transcript may show them.
    pub fn shown_arguments(&self, name: &str, arguments: &Value) -> Value {
        self.session().shown_arguments(name, arguments)
    }

    /// The account whose connectors its agent may use now. It fails with `revoked` where the app's backend would.
    pub fn account(&self) -> Result<String> {
        Ok(self.host.0.ledger.state().connector_access(&self.run.app, &self.run.user)?.account.clone())
    }

    /// Resolves once it has ended, as by being cancelled, or the host has shut down.
    pub async fn ended(&self) {
        self.run.ended.run_until_cancelled(self.host.closed()).await;
    }

    async fn pose(&self, event: impl FnOnce(Id) -> AgentEvent) -> Result<Option<Answer>> {
        let id = ids::random();
        let (this, event) = (self.clone(), event(id.clone()));
        self.check_size(&event)?;
        to_completion(async move {
            let Self { host, run } = &this;
            let pose = |tx: &mut Tx| tx.is_attended(run).then(|| tx.pose_question(run, id, event));
            let Some(question) = this.while_active(pose).await? else { return Ok(None) };
            let bell = host.0.ledger.state().attention_bell();
            loop {
                let thinned = bell.notified();
                if !host.0.ledger.state().is_attended(run) {
                    host.apply(|tx| tx.end_question(&question.id, None)).await?;
                }
                tokio::select! {
                    answer = question.answer.wait() => return Ok(answer.clone()),
                    () = host.closed() => return Err(Error::shut_down()),
                    () = thinned => {}
                }
            }
        })
        .await
    }

    async fn emit(&self, event: AgentEvent) -> Result<()> {
        self.check_size(&event)?;
        self.while_active(|tx| drop(tx.emit(&self.run, event))).await
    }

    async fn while_active<T>(&self, change: impl FnOnce(&mut Tx) -> T) -> Result<T> {
        self.host.change(|tx| tx.active_run(&self.run.id).map(drop).map(|()| change(tx))).await
    }

    fn check_size(&self, event: &AgentEvent) -> Result<()> {
        let size = serde_json::to_vec(event).expect("an event has only string keys").len();
        within("the event", size, "event", self.host.limits().event)
    }

    /// Whether it is one of the app's tools, within policy.
    fn is_own(&self, name: &str) -> bool {
        let chat = stand_in(&self.run);
        let tool = self.host.tool_for(&chat, name).filter(|tool| tool.app == self.run.app);
        tool.is_some_and(|tool| self.host.policy_for(&chat)(&tool))
    }

    /// The arguments of any tool, as an event may hold them.
    fn shown(&self, name: &str, arguments: &Value) -> Value {
        let is_an_apps = ids::unqualified(name).is_some_and(|(app, _)| self.host.installed(app).is_ok());
        if is_an_apps { self.session().shown_arguments(name, arguments) } else { arguments.clone() }
    }

    fn session(&self) -> Session {
        Session { host: self.host.clone(), id: self.run.session.clone() }
    }
}

/// A private session as a tool call and the host application's policy see it.
fn stand_in(run: &sessions::Run) -> Chat {
    Chat { id: run.session.clone(), user: run.user.clone(), ..Chat::default() }
}

impl Host {
    /// The host application's tools that an app's grant names.
    fn host_tools(&self, app: &str) -> Vec<String> {
        let rights =
            self.installed(app).and_then(|installed| installed.running()).map(|service| service.rights());
        rights.ok().and_then(|rights| Some(rights.grants.agents.as_ref()?.tools.clone())).unwrap_or_default()
    }

    fn request_for(&self, run: &sessions::Run) -> Ask {
        let chat = stand_in(run);
        let agent =
            self.0.ledger.state().private(&run.session).ok().and_then(|private| private.agent.clone());
        let (mut tools, allows) = (self.tools_for(&chat, &run.app), self.policy_for(&chat));
        tools.retain(|tool| allows(tool));
        let (agent_session_id, model, prompt) = (run.session.clone(), run.model.clone(), run.prompt.clone());
        let duty = Duty::RunAgent {
            agent_session_id,
            agent,
            model,
            prompt,
            tools,
            host_tools: self.host_tools(&run.app),
        };
        Ask::new(&run.app, &run.user, duty).with_id(&run.id)
    }
}

/// Starts each run when it is due, until the host shuts down. It does not keep the host alive.
pub(super) async fn dispatch(host: Weak<Shared>, ledger: Arc<Ledger>, closing: CancellationToken) {
    let bell = ledger.state().run_bell();
    let runs = async {
        loop {
            bell.notified().await;
            if ledger.state().due_runs(&ledger.limits).is_empty() {
                continue;
            }
            // After a restart, the host application needs a moment to connect.
            tokio::time::timeout(ledger.limits.reconnect_time, ledger.duties.served(DutyKind::RunAgent))
                .await
                .ok();
            let Ok(started) = ledger.change(|tx| Ok(tx.start_due_runs())).await else {
                tokio::time::sleep(RETRY).await;
                continue;
            };
            let Some(host) = host.upgrade().map(Host) else { return };
            for run in started {
                let attended = attend(ledger.clone(), host.request_for(&run), run);
                tokio::spawn(closing.clone().run_until_cancelled_owned(attended));
            }
        }
    };
    closing.run_until_cancelled(runs).await;
}

async fn attend(ledger: Arc<Ledger>, ask: Ask, run: Arc<sessions::Run>) {
    let cancelled = async {
        run.ended.cancelled().await;
        Error::new(Code::NoSuchTurn, "the run has ended")
    };
    let finished = async {
        let Reply::Finished { text } = ledger.duties.post(ask)?.reply(cancelled).await? else {
            unreachable!("no other reply answers it");
        };
        within("the agent's last message", text.len(), "prompt", ledger.limits.prompt).map(|()| text)
    };
    let (outcome, text) = match finished.await {
        Ok(text) => (RunOutcome::Completed, text),
        Err(Error { code: Code::Timeout, detail, .. }) => (RunOutcome::Interrupted, detail),
        Err(error) => (RunOutcome::Failed, error.detail),
    };
    while ledger.apply(|tx| tx.finish_run(&run.id, outcome, text.clone())).await.is_err() {
        tokio::time::sleep(RETRY).await;
    }
}
