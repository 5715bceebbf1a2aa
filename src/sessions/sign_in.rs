//! Each user's sign-in, and what its changes do to apps' connectors (I1 to I3).

use std::sync::Arc;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use super::index::Index;
use super::state::{Record, State, Stored};
use super::{Change, Tx};
use crate::contract::error::{Code, Error, Result};
use crate::contract::ids::{self, Id};

/// A user's latest account.
#[derive(Serialize, Deserialize)]
pub(crate) struct SignIn {
    user: Id,
    pub account: String,
    /// Signs the references that apps get, so that they end with it. None while signed out.
    secret: Option<Id>,
    /// Takes back what the host application has been asked to do as this account.
    #[serde(skip)]
    pub ended: CancellationToken,
}

impl SignIn {
    /// What proves that this app was shown this tool during this sign-in.
    pub fn seal(&self, app: &str, connector: &str, name: &str) -> blake3::Hash {
        blake3::hash(&serde_json::to_vec(&(&self.secret, app, connector, name)).expect("these are strings"))
    }
}

/// A local app's service that has run across a user's switch of accounts.
#[derive(Serialize, Deserialize)]
pub(crate) struct CutOff {
    app: Id,
    user: Id,
}

#[derive(Default)]
pub(super) struct SignIns {
    by_user: HashMap<Id, Arc<SignIn>>,
    /// By app, then user.
    cut_off: Index<Id, Arc<CutOff>>,
}

impl State {
    /// The account that a user is signed in to.
    pub fn account(&self, user: &str) -> Option<&Arc<SignIn>> {
        self.sign_ins.by_user.get(user).filter(|sign_in| sign_in.secret.is_some())
    }

    /// The sign-in whose connectors an app may use for one of its users.
    pub fn connector_access(&self, app: &str, user: &str) -> Result<Arc<SignIn>> {
        self.check_user(app, user)?;
        if self.sign_ins.cut_off.get(app, user).is_some() {
            return Err(Error::new(
                Code::Revoked,
                format!("the user has switched accounts: restart {app} to use the new one"),
            ));
        }
        self.account(user).cloned().ok_or_else(|| Error::new(Code::Revoked, "the user is not signed in"))
    }
}

impl Tx<'_> {
    /// Signs a user in, and returns the apps that this has stopped.
    pub fn sign_in(&mut self, user: &Id, account: &str) -> Vec<Id> {
        if self.account(user).is_some_and(|current| current.account == account) {
            return Vec::new();
        }
        let switches = self.sign_ins.by_user.get(user).is_some_and(|last| last.account != account);
        let affected =
            self.apps_of(user).into_iter().filter(|app| switches && self.running_scopes(app).is_some());
        let (official, local): (Vec<_>, Vec<_>) =
            affected.partition(|app| self.install(app).is_some_and(|install| install.official));
        official.iter().for_each(|app| self.stop_service(app));
        for app in local {
            self.put(CutOff { app, user: user.clone() });
        }
        self.replace_sign_in(user, account, Some(ids::random()));
        official
    }

    pub fn sign_out(&mut self, user: &str) {
        if let Some(current) = self.account(user).cloned() {
            self.replace_sign_in(&current.user, &current.account, None);
        }
    }

    fn replace_sign_in(&mut self, user: &Id, account: &str, secret: Option<Id>) {
        if let Some(last) = self.account(user).cloned() {
            self.end_afterwards(&last.ended);
        }
        self.put(SignIn {
            user: user.clone(),
            account: account.into(),
            secret,
            ended: CancellationToken::new(),
        });
        self.announce(Change::SignInChanged { user_id: user.clone() });
    }

    /// A service that starts again has the current accounts' connectors.
    pub(super) fn forget_cut_offs_of(&mut self, app: &str) {
        self.sign_ins.cut_off.list(app).iter().for_each(|cut_off| self.remove(cut_off));
    }
}

impl Record for SignIn {
    fn link(self: Arc<Self>, state: &mut State) -> Option<Arc<Self>> {
        state.sign_ins.by_user.insert(self.user.clone(), self)
    }

    fn unlink(&self, state: &mut State) {
        state.sign_ins.by_user.remove(&self.user);
    }
}

impl Stored for SignIn {
    const KIND: &'static str = "sign-in";

    fn key(&self) -> String {
        self.user.to_string()
    }
}

impl Record for CutOff {
    fn link(self: Arc<Self>, state: &mut State) -> Option<Arc<Self>> {
        state.sign_ins.cut_off.insert(&self.app, self.user.clone(), self.clone())
    }

    fn unlink(&self, state: &mut State) {
        state.sign_ins.cut_off.remove(&self.app, &self.user);
    }
}

impl Stored for CutOff {
    const KIND: &'static str = "cut-off";

    fn key(&self) -> String {
        format!("{}\n{}", self.app, self.user)
    }
}
