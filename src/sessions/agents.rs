//! An app's private agent sessions, and what its backend and its pages can do with them (A1, A2).

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::index::Index;
use super::questions::Answer;
use super::state::{Record, State, Stored};
use super::{Change, Run, RunEvent, Tx};
use crate::contract::error::{Code, Error, Result, quoted};
use crate::contract::ids::{self, Id};
use crate::contract::limits::{Limits, within};

/// The bytes of an agent's or a model's name.
const NAME_LENGTH: usize = 256;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Private {
    pub id: Id,
    place: u64,
    pub app: Id,
    pub user: Id,
    pub agent: Option<String>,
    pub model: Option<String>,
    /// Whether the backend hears every event of every run.
    pub(super) listening: bool,
}

/// A private session as it is now.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct AgentSessionInfo {
    /// Its id.
    pub id: Id,
    /// The app that has created it.
    pub app: Id,
    /// Whom it was created for.
    pub user_id: Id,
    /// Its agent; none is the host application's default.
    pub agent: Option<String>,
    /// Its model.
    pub model: Option<String>,
    /// Its runs that have not finished, the active one first.
    pub runs: Vec<Id>,
    /// The approvals and questions that wait.
    pub waiting: Vec<Arc<RunEvent>>,
}

/// One thing done to a private session. The backend's are staged until its call commits.
pub(crate) enum AgentOp {
    Create(Private),
    Run { id: Id, prompt: String, model: Option<String>, listen: bool },
    Answer { request: String, answer: Answer },
    Listen(bool),
    Cancel,
    Remove,
}

/// What a running call has staged, and so has used up already.
#[derive(Default)]
pub(crate) struct AgentDemand {
    sessions: isize,
    /// The session of each run that it has added, and not cancelled since.
    pub(super) runs: Vec<Id>,
    /// The sessions whose earlier runs it has cancelled.
    pub(super) cancelled: HashSet<Id>,
    runs_by_user: HashMap<Id, u32>,
}

impl AgentDemand {
    pub fn add(&mut self, private: &Private, op: &AgentOp) {
        match op {
            AgentOp::Create(_) => self.sessions += 1,
            AgentOp::Run { .. } => {
                self.runs.push(private.id.clone());
                *self.runs_by_user.entry(private.user.clone()).or_default() += 1;
            }
            AgentOp::Cancel | AgentOp::Remove => {
                self.sessions -= isize::from(matches!(op, AgentOp::Remove));
                self.runs.retain(|session| *session != private.id);
                self.cancelled.insert(private.id.clone());
            }
            AgentOp::Answer { .. } | AgentOp::Listen(_) => {}
        }
    }
}

impl AgentOp {
    pub fn size(&self) -> usize {
        match self {
            Self::Run { prompt: text, .. } | Self::Answer { answer: Answer::Text { text, .. }, .. } => {
                text.len()
            }
            _ => 0,
        }
    }
}

#[derive(Default)]
pub(super) struct Privates {
    by_id: HashMap<Id, Arc<Private>>,
    /// By app, then user and id.
    by_app: Index<(Id, Id), Arc<Private>>,
}

pub(crate) fn no_private(id: &str) -> Error {
    Error::new(Code::NoSuchSession, format!("there is no private session {}", quoted(id)))
}

impl State {
    pub fn private(&self, id: &str) -> Result<&Arc<Private>> {
        self.privates.by_id.get(id).ok_or_else(|| no_private(id))
    }

    /// A session to be created, which takes the host application's defaults as they are now (A2).
    pub fn new_private(&self, app: &Id, user: &Id, agent: Option<String>, model: Option<String>) -> Private {
        let agent = agent.or_else(|| self.profile.default_agent.clone());
        let model = model.or_else(|| self.profile.default_model.clone());
        Private {
            id: ids::random(),
            place: 0,
            app: app.clone(),
            user: user.clone(),
            agent,
            model,
            listening: false,
        }
    }

    /// One of an app's private sessions. Another app's is as good as none.
    pub fn private_of(&self, app: &str, id: &str) -> Result<&Arc<Private>> {
        self.private(id).ok().filter(|private| *private.app == *app).ok_or_else(|| no_private(id))
    }

    pub fn has_privates(&self, app: &str) -> bool {
        self.count_privates(app) > 0
    }

    pub(super) fn count_privates(&self, app: &str) -> usize {
        self.privates.by_app.count(app)
    }

    /// An app's private sessions for a user, oldest first.
    pub fn privates_of(&self, app: &str, user: &Id) -> Vec<Arc<Private>> {
        let mut privates: Vec<_> = self.privates.by_app.under(app, user).cloned().collect();
        privates.sort_by_key(|private| private.place);
        privates
    }

    pub fn agent_session_info(&self, private: &Private) -> AgentSessionInfo {
        AgentSessionInfo {
            id: private.id.clone(),
            app: private.app.clone(),
            user_id: private.user.clone(),
            agent: private.agent.clone(),
            model: private.model.clone(),
            runs: self.runs_in(private).iter().map(|run| run.id.clone()).collect(),
            waiting: self.open_questions(&private.id),
        }
    }

    /// Whether `op` may be done to `private`, beyond what a running call has `staged`.
    pub fn check_op(
        &self,
        private: &Private,
        op: &AgentOp,
        staged: &AgentDemand,
        limits: &Limits,
    ) -> Result<()> {
        let Private { app, user, .. } = private;
        let busy =
            |name, limit| Err(Error::new(Code::Busy, format!("the limit `{name}` of {app} is {limit}")));
        let names = match op {
            AgentOp::Create(new) => [&new.agent, &new.model],
            AgentOp::Run { model, .. } | AgentOp::Answer { answer: Answer::Text { model, .. }, .. } => {
                [model, &None]
            }
            _ => [&None, &None],
        };
        if names.into_iter().flatten().any(|name| name.len() > NAME_LENGTH) {
            return Err(Error::new(
                Code::TooLarge,
                format!("an agent's or a model's name holds at most {NAME_LENGTH} bytes"),
            ));
        }
        within("the text", op.size(), "prompt", limits.prompt)?;
        match op {
            AgentOp::Create(_) => {
                self.check_user(app, user)?;
                if self.count_privates(app).saturating_add_signed(staged.sessions) >= limits.private_sessions
                {
                    return busy("private-sessions", limits.private_sessions);
                }
            }
            AgentOp::Run { .. } => {
                self.check_user(app, user)?;
                if !self.has_room_for_run(private, staged, limits) {
                    return busy("waiting-runs", limits.waiting_runs);
                }
                self.check_run_rate(app, user, staged.runs_by_user.get(user).copied().unwrap_or(0), limits)?;
            }
            AgentOp::Answer { request, answer } => self.check_answer(&private.id, request, answer)?,
            AgentOp::Listen(_) | AgentOp::Cancel | AgentOp::Remove => {}
        }
        Ok(())
    }
}

impl Tx<'_> {
    /// Does what has been checked. Whatever has gone since then, it leaves undone.
    pub fn apply_op(&mut self, session: &str, op: AgentOp) {
        let mut private = match (&op, self.private(session)) {
            (AgentOp::Create(new), _) => Private { place: self.next_place(), ..new.clone() },
            (_, Ok(private)) => Private::clone(private),
            (_, Err(_)) => return,
        };
        match op {
            AgentOp::Create(_) => {}
            AgentOp::Run { id, prompt, model, listen } => {
                private.model = model.or(private.model);
                self.queue_run(Run::new(id, &private, prompt, listen));
            }
            AgentOp::Answer { request, answer } => {
                if let Answer::Text { model: Some(model), .. } = &answer {
                    private.model = Some(model.clone());
                }
                self.end_question(&request, Some(answer));
            }
            AgentOp::Listen(on) => {
                if on && !private.listening {
                    self.repeat_questions(&private.id);
                }
                private.listening = on;
            }
            AgentOp::Cancel => {
                self.cancel_runs_of(&private.app, "it was cancelled", |run| run.session == private.id)
            }
            AgentOp::Remove => return self.remove_private(&Arc::new(private)),
        }
        self.announce(Change::AgentSessionChanged {
            agent_session_id: private.id.clone(),
            app: private.app.clone(),
        });
        self.put(private);
    }

    fn remove_private(&mut self, private: &Arc<Private>) {
        self.cancel_runs_of(&private.app, "its session was removed", |run| run.session == private.id);
        self.remove(private);
        self.announce(Change::AgentSessionRemoved {
            agent_session_id: private.id.clone(),
            app: private.app.clone(),
        });
    }

    pub(super) fn remove_privates_of(&mut self, app: &str) {
        self.privates.by_app.list(app).iter().for_each(|private| self.remove_private(private));
    }
}

impl Record for Private {
    fn link(self: Arc<Self>, state: &mut State) -> Option<Arc<Self>> {
        state.last_place = state.last_place.max(self.place);
        state.audiences.thinned.notify_waiters();
        state.privates.by_app.insert(&self.app, (self.user.clone(), self.id.clone()), self.clone());
        state.privates.by_id.insert(self.id.clone(), self)
    }

    fn unlink(&self, state: &mut State) {
        state.privates.by_app.remove(&self.app, &(self.user.clone(), self.id.clone()));
        state.privates.by_id.remove(&self.id);
        state.dismiss_audience(&self.id);
    }
}

impl Stored for Private {
    const KIND: &'static str = "private-session";

    fn key(&self) -> String {
        self.id.to_string()
    }
}
