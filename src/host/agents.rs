//! Private sessions, as their app's page and the host application's panel use them (A1 to A4).

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;

use tokio::sync::broadcast::error::RecvError;
use tokio_util::sync::CancellationToken;

use super::{Host, Tab};
use crate::contract::error::{Code, Error, Result};
use crate::contract::ids::{self, Id};
use crate::duties::{Ask, Duty, DutyKind};
use crate::sessions::{
    AgentDemand, AgentOp, AgentSessionInfo, Answer, Listener, OpenTab, Private, RunEvent, Tx, no_private,
};

/// An app's private agent session. It is in no list of sessions.
#[derive(Clone)]
pub struct AgentSession {
    host: Host,
    id: Id,
    /// The page that holds this handle, and loses it with its tab or its grant.
    page: Option<Tab>,
}

impl fmt::Debug for AgentSession {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("AgentSession").field(&self.id).finish()
    }
}

impl Host {
    /// A private session, for the panel that shows it.
    pub fn agent_session(&self, id: &str) -> Result<AgentSession> {
        let id = self.0.ledger.state().private(id)?.id.clone();
        Ok(AgentSession { host: self.clone(), id, page: None })
    }
}

impl Tab {
    /// Creates a private session for the page's user. Without a `model` it takes its chat's, as of now.
    pub async fn create_agent_session(
        &self,
        agent: Option<String>,
        model: Option<String>,
    ) -> Result<AgentSession> {
        let (tab, duties) = (self.check_agents()?, &self.host.0.ledger.duties);
        duties.check_served(DutyKind::RunAgent)?;
        let create = |tx: &mut Tx| {
            tx.admit_user(&tab.app, &tab.user)?;
            let chats = tab.session.as_ref().and_then(|session| tx.chat(session).ok()?.model.clone());
            let private = tx.new_private(&tab.app, &tab.user, agent, model.or(chats));
            let op = AgentOp::Create(private.clone());
            tx.check_op(&private, &op, &AgentDemand::default(), self.host.limits())?;
            tx.apply_op(&private.id, op);
            Ok(private.id)
        };
        Ok(AgentSession {
            id: self.host.change(create).await?,
            host: self.host.clone(),
            page: Some(self.clone()),
        })
    }

    /// The app's private sessions for the page's user, oldest first, whoever has created them.
    pub fn agent_sessions(&self) -> Result<Vec<AgentSessionInfo>> {
        let tab = self.check_agents()?;
        let state = self.host.0.ledger.state();
        Ok(state
            .privates_of(&tab.app, &tab.user)
            .iter()
            .map(|private| state.agent_session_info(private))
            .collect())
    }

    /// One of those.
    pub fn agent_session(&self, id: &str) -> Result<AgentSession> {
        let session = AgentSession { host: self.host.clone(), id: id.into(), page: Some(self.clone()) };
        session.private().map(|_| session)
    }

    /// Shows one of those in the side panel of the page's chat, in place of the one that it shows.
    pub fn open_panel(&self, id: &str) -> Result<()> {
        let (tab, private, ledger) =
            (self.current()?, self.agent_session(id)?.private()?, &self.host.0.ledger);
        let chat = tab
            .session
            .clone()
            .ok_or_else(|| Error::new(Code::TargetUnavailable, "this page belongs to no chat"))?;
        let (mut listener, _) = Listener::new(ledger, &private.id)?;
        let mut panels = self.host.0.panels.lock();
        let duty = Duty::ShowPanel { session_id: chat.clone(), agent_session_id: private.id.clone() };
        // A page may open the same one any number of times. Its tab's end, for one, cancels `closed`.
        if panels.get(&chat).is_some_and(|(shown, closed)| *shown == private.id && !closed.is_cancelled())
            && ledger.duties.is_serving(&duty)
        {
            return Ok(());
        }
        let (asking, closed) =
            (ledger.duties.post(Ask::new(&tab.app, &tab.user, duty))?, tab.ended.child_token());
        if let Some((_, replaced)) = panels.insert(chat.clone(), (private.id.clone(), closed.clone())) {
            replaced.cancel();
        }
        let (panels, closing) = (self.host.0.panels.clone(), self.host.0.commons.closing.clone());
        tokio::spawn(async move {
            let removed = async { while listener.next().await != Err(RecvError::Closed) {} };
            let gone = async {
                closing.run_until_cancelled(closed.run_until_cancelled(removed)).await;
                no_private(&private.id)
            };
            asking.reply(gone).await.ok();
            closed.cancel();
            let mut panels = panels.lock();
            if panels.get(&chat).is_some_and(|(_, closed)| closed.is_cancelled()) {
                panels.remove(&chat);
            }
        });
        Ok(())
    }

    fn check_agents(&self) -> Result<Arc<OpenTab>> {
        let tab = self.current()?;
        self.installed.running()?.rights().check_agents().map(|()| tab)
    }
}

impl AgentSession {
    /// Its id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The session as it is now.
    pub fn info(&self) -> Result<AgentSessionInfo> {
        let private = self.private()?;
        Ok(self.host.0.ledger.state().agent_session_info(&private))
    }

    /// Queues a run, and returns its id. A `model` becomes the session's.
    pub async fn run(&self, prompt: String, model: Option<String>) -> Result<Id> {
        let (id, private) = (ids::random(), self.private()?);
        self.host.installed(&private.app)?.running()?.rights().check_agents()?;
        self.host.0.ledger.duties.check_served(DutyKind::RunAgent)?;
        self.change(AgentOp::Run { id: id.clone(), prompt, model, listen: false }).await.map(|()| id)
    }

    /// Answers the agent's question. A `model` becomes the session's.
    pub async fn answer(&self, request: &str, text: String, model: Option<String>) -> Result<()> {
        self.change(AgentOp::Answer { request: request.into(), answer: Answer::Text { text, model } }).await
    }

    /// Allows or denies the one use of a tool that the agent has asked for.
    pub async fn approve(&self, request: &str, allow: bool) -> Result<()> {
        self.change(AgentOp::Answer { request: request.into(), answer: Answer::Approval(allow) }).await
    }

    /// Cancels its active run, and those that wait.
    pub async fn cancel(&self) -> Result<()> {
        self.change(AgentOp::Cancel).await
    }

    /// Cancels its runs, and deletes it.
    pub async fn remove(&self) -> Result<()> {
        self.change(AgentOp::Remove).await
    }

    /// Its events from now on, after the approvals and questions that wait. Those wait while someone listens.
    pub fn listen(&self) -> Result<AgentEvents> {
        let (listener, waiting) = Listener::new(&self.host.0.ledger, &self.private()?.id)?;
        let closing = self.host.0.commons.closing.clone();
        let tab_ended = self.page.as_ref().map(Tab::current).transpose()?.map(|tab| tab.ended.clone());
        Ok(AgentEvents {
            listener,
            waiting: waiting.into(),
            closing,
            tab_ended: tab_ended.unwrap_or_default(),
        })
    }

    fn private(&self) -> Result<Arc<Private>> {
        let tab = self.page.as_ref().map(Tab::check_agents).transpose()?;
        let private = self.host.0.ledger.state().private(&self.id)?.clone();
        let is_theirs = tab.is_none_or(|tab| tab.app == private.app && tab.user == private.user);
        if is_theirs { Ok(private) } else { Err(no_private(&self.id)) }
    }

    async fn change(&self, op: AgentOp) -> Result<()> {
        let private = self.private()?;
        let apply = |tx: &mut Tx| {
            if self.page.is_some() {
                tx.admit_user(&private.app, &private.user)?;
            }
            tx.check_op(tx.private(&self.id)?, &op, &AgentDemand::default(), self.host.limits())?;
            tx.apply_op(&self.id, op);
            Ok(())
        };
        self.host.change(apply).await
    }
}

/// The events of a private session, in order.
pub struct AgentEvents {
    listener: Listener,
    waiting: VecDeque<Arc<RunEvent>>,
    closing: CancellationToken,
    tab_ended: CancellationToken,
}

impl AgentEvents {
    /// The next event. None means that the session or the page's tab has gone, that the host has shut down, or
    /// that the reader has fallen too far behind. Cancelling it loses nothing.
    pub async fn next(&mut self) -> Option<Arc<RunEvent>> {
        if let Some(waiting) = self.waiting.pop_front() {
            return Some(waiting);
        }
        self.closing
            .run_until_cancelled(self.tab_ended.run_until_cancelled(self.listener.next()))
            .await??
            .ok()
    }
}
