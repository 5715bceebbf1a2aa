//! The end of a call that returned `ok`: its effects take hold together (D1), behind the output gate (D2).

use std::mem;

use super::{Call, Export, Published};
use crate::contract::error::Result;
use crate::sessions::{Pending, Tx, Usage};
use crate::store::Commit;

/// What a call's output waits for.
#[must_use]
pub(crate) enum Gate {
    /// Nothing of its app is on its way to disk.
    Open,
    /// An earlier call's commit.
    Behind(Commit),
    /// Its own.
    Own(Pending),
}

impl Gate {
    pub fn commit(&self) -> Option<&Commit> {
        match self {
            Self::Open => None,
            Self::Behind(commit) | Self::Own(Pending { commit, .. }) => Some(commit),
        }
    }

    pub async fn pass(self) -> Result<()> {
        match self {
            Self::Open => Ok(()),
            Self::Behind(commit) => commit.durable().await,
            Self::Own(pending) => pending.durable().await,
        }
    }
}

impl Call {
    /// The bytes that it has staged.
    pub fn size(&self) -> usize {
        self.staged.bytes
    }

    /// Whether a poll may commit: nothing that it has seen has changed. The caller holds the main lane.
    pub async fn is_current(&mut self) -> Result<bool> {
        if !self.reads_hold().await? || !self.staged.wakes.still_hold(&self.home.app, &self.home.ledger) {
            return Ok(false);
        }
        self.remeasure().map(|()| true)
    }

    /// The gate of whatever leaves the host before this call has committed.
    pub fn earlier_commits(&self) -> Result<Gate> {
        Ok(self.home.data.latest_commit(self.failures)?.map_or(Gate::Open, Gate::Behind))
    }

    /// Commits what is staged. A call that has changed nothing takes no lock of the host's.
    pub fn commit(&mut self) -> Result<(Gate, Vec<Published>)> {
        let staged = &self.staged;
        let is_plain = staged.arms.is_empty() && staged.agents.is_empty() && staged.observers.is_empty();
        if !staged.writes.is_empty() || staged.wakes.has_steps() || !is_plain {
            return self.commit_with(|_| Ok(()));
        }
        let output = (self.earlier_commits()?, mem::take(&mut self.staged.events));
        self.roll_back();
        Ok(output)
    }

    /// Commits what is staged, and what `also` does, as one transaction.
    pub fn commit_with(
        &mut self,
        also: impl FnOnce(&mut Tx) -> Result<()>,
    ) -> Result<(Gate, Vec<Published>)> {
        let (home, staged) = (&self.home, &mut self.staged);
        let ((), pending) = home.ledger.submit(|tx| {
            home.data.latest_commit(self.failures)?;
            staged.writes.iter().for_each(|(key, value)| tx.write_entry(&home.app, key, value.clone()));
            if staged.growth != 0 {
                let bytes = tx.store_usage(&home.app).saturating_add_signed(staged.growth);
                tx.put(Usage { app: home.app.clone(), bytes });
            }
            mem::take(&mut staged.arms).into_values().for_each(|(arm, armed)| tx.set_armed(arm, armed));
            staged.wakes.commit(tx, self.export == Export::Poll);
            // A page or the other lane may have taken the room that this call saw.
            let may_grow = !staged.agents.is_empty() || !staged.observers.is_empty();
            let before = may_grow.then(|| tx.holdings(&home.app));
            staged.agents.commit(tx);
            staged.observers.iter().for_each(|(session, on)| tx.set_observing(&home.app, session, *on));
            before.map_or(Ok(()), |before| tx.check_growth(&home.app, before))?;
            also(tx)?;
            tx.check_running(&home.app)
        })?;
        let growth = mem::take(&mut staged.growth);
        home.quota.bytes.adjust(growth.min(0));
        home.data.apply(&pending.commit, mem::take(&mut staged.writes), growth);
        let events = mem::take(&mut staged.events);
        self.roll_back();
        Ok((Gate::Own(pending), events))
    }
}
