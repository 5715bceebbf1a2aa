//! Which services run, who their users are, and what stopping one undoes (S5).

use std::sync::Arc;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::index::Index;
use super::state::{Record, State, Stored};
use super::{Change, Chat, Tx};
use crate::contract::error::{Code, Error, Result, quoted};
use crate::contract::ids::Id;

/// A service that runs, and that a restart of the host brings back.
#[derive(Serialize, Deserialize)]
pub(crate) struct Running {
    app: Id,
    scopes: Vec<Id>,
    /// It runs only for clients that end with the host, so a restart stops it instead.
    borrowed: bool,
}

/// Someone who has used an app, and whose data it may hold.
#[derive(Serialize, Deserialize)]
pub(crate) struct Member {
    app: Id,
    user: Id,
    /// Whether they are one of the running service's users.
    current: bool,
}

#[derive(Default)]
pub(super) struct Members {
    running: HashMap<Id, Arc<Running>>,
    by_user: Index<Id, Arc<Member>>,
    current_by_app: Index<Id, ()>,
    by_app: Index<Id, Arc<Member>>,
}

impl State {
    /// The scopes that an app's service has loaded, if it runs.
    pub fn running_scopes(&self, app: &str) -> Option<&[Id]> {
        self.members.running.get(app).map(|running| &running.scopes[..])
    }

    pub fn running_apps(&self) -> Vec<Id> {
        self.members.running.keys().cloned().collect()
    }

    pub fn is_borrowed(&self, app: &str) -> bool {
        self.members.running.get(app).is_some_and(|running| running.borrowed)
    }

    pub fn check_running(&self, app: &str) -> Result<()> {
        self.running_scopes(app).map(drop).ok_or_else(|| Error::service_stopped(app))
    }

    pub fn is_user(&self, app: &str, user: &str) -> bool {
        self.members.current_by_app.get(app, user).is_some()
    }

    /// Whether a session may call an app's tools (T7). A tab or an activation outlasts a restart of the service.
    pub fn may_call(&self, app: &str, chat: &Chat) -> bool {
        self.is_user(app, &chat.user) || self.tab_in(&chat.id, app).is_some() || chat.activates(app)
    }

    pub fn check_may_call(&self, app: &str, chat: &Chat) -> Result<()> {
        let stranger = || Error::new(Code::UnknownTool, format!("this session's user has not opened {app}"));
        self.may_call(app, chat).then_some(()).ok_or_else(stranger)
    }

    /// The session, if the app may wake it for this user (W7).
    pub fn target(&self, app: &str, user: &str, session: &str) -> Option<&Arc<Chat>> {
        self.chat(session).ok().filter(|chat| *chat.user == *user && self.is_user(app, user))
    }

    pub fn checked_target(&self, app: &str, user: &str, session: &str) -> Result<&Arc<Chat>> {
        let missing =
            || format!("{} is no chat of this user, or they are not one of the app's users", quoted(session));
        self.target(app, user, session).ok_or_else(|| Error::new(Code::NoSuchSession, missing()))
    }

    pub fn check_user(&self, app: &str, user: &str) -> Result<()> {
        let stranger =
            || Error::new(Code::NoSuchUser, format!("{} is not one of the users of {app}", quoted(user)));
        self.is_user(app, user).then_some(()).ok_or_else(stranger)
    }

    /// The apps that a user has ever used.
    pub fn apps_of(&self, user: &str) -> Vec<Id> {
        self.members.by_user.group(user).map(|member| member.app.clone()).collect()
    }
}

impl Tx<'_> {
    /// Records that a service runs, with these scopes loaded.
    pub fn run_service(&mut self, app: &Id, scopes: Vec<Id>) {
        if self.running_scopes(app) != Some(&scopes) {
            self.put(Running { app: app.clone(), scopes, borrowed: self.is_borrowed(app) });
            self.announce(Change::AppChanged { app: app.clone() });
        }
    }

    pub fn set_borrowed(&mut self, app: &Id, borrowed: bool) {
        if let Some(running) = self.members.running.get(app).filter(|running| running.borrowed != borrowed) {
            self.put(Running { app: app.clone(), scopes: running.scopes.clone(), borrowed });
        }
    }

    /// Makes someone a user of a running service.
    pub fn admit_user(&mut self, app: &Id, user: &Id) -> Result<()> {
        self.check_running(app)?;
        if !self.is_user(app, user) {
            self.put(Member { app: app.clone(), user: user.clone(), current: true });
            self.announce(Change::AppChanged { app: app.clone() });
        }
        Ok(())
    }

    /// Closes a session's tab. Where the service runs, that ends its user's use of it, and needs confirming.
    pub fn close_app(&mut self, app: &Id, session: &str, confirmed: bool) -> Result<()> {
        let user = self.chat(session)?.user.clone();
        let Some(tab) = self.tab_in(session, app).cloned() else {
            return Err(Error::new(Code::NoSuchTab, format!("this session has no tab of {app}")));
        };
        if self.running_scopes(app).is_none() {
            self.close_tab(&tab);
            return Ok(());
        }
        if !confirmed {
            let mut sessions: Vec<_> =
                self.tabs_of_user(app, &user).filter_map(|tab| tab.session.clone()).collect();
            sessions.sort();
            let detail =
                format!("closing {app} closes it in {} of this user's sessions: confirm it", sessions.len());
            return Err(Error::new(Code::NeedsConfirmation, detail).about(sessions));
        }
        self.close_tabs_of(app, Some(&user));
        self.withdraw_wakes_of(app, |wake| wake.user == user);
        self.disarm_all(app, |arm| arm.user == user);
        self.cancel_runs_of(app, "its user has closed the app", |run| run.user == user);
        self.end_observers_of(app, Some(&user));
        self.put(Member { app: app.clone(), user, current: false });
        self.announce(Change::AppChanged { app: app.clone() });
        if self.members.current_by_app.count(app) == 0 {
            self.stop_service(app);
        }
        Ok(())
    }

    /// Stops a service for all its users. Sessions keep their tabs, which recover when it starts again (S7).
    pub fn stop_service(&mut self, app: &Id) {
        let Some(running) = self.members.running.get(app).cloned() else { return };
        self.remove(&running);
        self.withdraw_wakes_of(app, |_| true);
        self.disarm_all(app, |_| true);
        self.cancel_runs_of(app, "its app has stopped", |_| true);
        self.end_observers_of(app, None);
        self.forget_cut_offs_of(app);
        self.close_windows_of(app);
        self.close_views_of(app);
        for member in self.members.by_app.list(app).iter().filter(|member| member.current) {
            self.put(Member { app: app.clone(), user: member.user.clone(), current: false });
        }
        self.announce(Change::AppChanged { app: app.clone() });
    }

    pub(super) fn forget_members_of(&mut self, app: &str) {
        self.members.by_app.list(app).iter().for_each(|member| self.remove(member));
    }
}

impl Record for Running {
    fn link(self: Arc<Self>, state: &mut State) -> Option<Arc<Self>> {
        state.members.running.insert(self.app.clone(), self)
    }

    fn unlink(&self, state: &mut State) {
        state.members.running.remove(&self.app);
    }
}

impl Stored for Running {
    const KIND: &'static str = "service";

    fn key(&self) -> String {
        self.app.to_string()
    }
}

impl Record for Member {
    fn link(self: Arc<Self>, state: &mut State) -> Option<Arc<Self>> {
        let members = &mut state.members;
        if self.current {
            members.current_by_app.insert(&self.app, self.user.clone(), ());
        } else {
            members.current_by_app.remove(&self.app, &self.user);
        }
        members.by_user.insert(&self.user, self.app.clone(), self.clone());
        members.by_app.insert(&self.app, self.user.clone(), self.clone())
    }

    fn unlink(&self, state: &mut State) {
        state.members.current_by_app.remove(&self.app, &self.user);
        state.members.by_user.remove(&self.user, &self.app);
        state.members.by_app.remove(&self.app, &self.user);
    }
}

impl Stored for Member {
    const KIND: &'static str = "member";

    fn key(&self) -> String {
        format!("{}\n{}", self.app, self.user)
    }
}
