//! A call's use of its app's private sessions (A1, A2). Nothing starts before the call commits.

use std::sync::Arc;

use foldhash::HashMap;

use super::Call;
use crate::contract::error::{Error, Result};
use crate::contract::ids::Id;
use crate::duties::DutyKind;
use crate::sessions::{AgentDemand, AgentOp, Private, Tx, no_private};

/// What an operation counts toward the limit `body`, beside its text.
const OP_OVERHEAD: usize = 1024;

#[derive(Default)]
pub(super) struct StagedAgents {
    ops: Vec<(Id, AgentOp)>,
    /// The sessions that the call has created or, where none, removed.
    sessions: HashMap<Id, Option<Arc<Private>>>,
    demand: AgentDemand,
}

impl StagedAgents {
    pub fn is_empty(&self) -> bool {
        self.ops.is_empty()
    }

    pub fn commit(&mut self, tx: &mut Tx) {
        self.ops.drain(..).for_each(|(session, op)| tx.apply_op(&session, op));
    }
}

impl Call {
    pub fn create_private(&mut self, user: &str, agent: Option<String>, model: Option<String>) -> Result<Id> {
        self.rights.check_agents()?;
        let private = self.home.ledger.state().new_private(&self.home.app, &user.into(), agent, model);
        self.stage_op(Arc::new(private.clone()), AgentOp::Create(private))
    }

    pub fn change_private(&mut self, session: &str, op: AgentOp) -> Result<()> {
        self.rights.check_agents()?;
        let private = match self.staged.agents.sessions.get(session) {
            Some(staged) => staged.clone().ok_or_else(|| no_private(session))?,
            None => self.home.ledger.state().private_of(&self.home.app, session)?.clone(),
        };
        self.stage_op(private, op).map(drop)
    }

    /// The ids of a user's private sessions, oldest first.
    pub fn privates(&self, user: &str) -> Result<Vec<Id>> {
        self.rights.check_agents()?;
        let staged = &self.staged.agents;
        let committed = self.home.ledger.state().privates_of(&self.home.app, &user.into());
        let created = staged.ops.iter().filter_map(|(_, op)| match op {
            AgentOp::Create(private) if *private.user == *user => Some(&private.id),
            _ => None,
        });
        let all = committed.iter().map(|private| &private.id).chain(created);
        Ok(all.filter(|id| !matches!(staged.sessions.get(*id), Some(None))).cloned().collect())
    }

    fn stage_op(&mut self, private: Arc<Private>, op: AgentOp) -> Result<Id> {
        let (ledger, bytes) = (&self.home.ledger, self.size_with(op.size() + OP_OVERHEAD, None)?);
        // After a restart, the app hears of its interrupted runs before the host application can have connected.
        let is_awaited = || ledger.duties.is_new() && ledger.state().has_privates(&private.app);
        if matches!(op, AgentOp::Create(_) | AgentOp::Run { .. }) && !is_awaited() {
            ledger.duties.check_served(DutyKind::RunAgent)?;
        }
        let (staged, id) = (&mut self.staged.agents, private.id.clone());
        ledger.state().check_op(&private, &op, &staged.demand, &ledger.limits)?;
        staged.demand.add(&private, &op);
        if matches!(op, AgentOp::Create(_) | AgentOp::Remove) {
            staged.sessions.insert(id.clone(), matches!(op, AgentOp::Create(_)).then_some(private));
        }
        staged.ops.push((id.clone(), op));
        self.staged.bytes = bytes;
        Ok(id)
    }
}

impl super::Rights {
    pub fn check_agents(&self) -> Result<()> {
        self.grants.agents.as_ref().map(drop).ok_or_else(|| Error::not_granted("agents"))
    }
}
