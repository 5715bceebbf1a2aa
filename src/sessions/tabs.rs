//! Tabs and their addresses (P1, P2).

use std::sync::Arc;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use super::index::Index;
use super::state::{Record, State, Stored};
use super::{Change, Tx};
use crate::contract::error::{Code, Error, Result};
use crate::contract::ids::{self, Id};

/// An app's page, in a session or in none.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct OpenTab {
    pub token: Id,
    pub app: Id,
    pub user: Id,
    pub session: Option<Id>,
    /// Ends the page's event streams: the tab has closed, or has lost its session.
    #[serde(skip)]
    pub ended: CancellationToken,
}

#[derive(Default)]
pub(super) struct Tabs {
    by_token: HashMap<Id, Arc<OpenTab>>,
    /// By session, then app.
    by_session: Index<Id, Arc<OpenTab>>,
    /// By app, then user and token.
    by_app: Index<(Id, Id), Arc<OpenTab>>,
    /// The same, for those that belong to no session.
    views: Index<(Id, Id), Arc<OpenTab>>,
}

impl State {
    pub fn tab(&self, token: &str) -> Result<&Arc<OpenTab>> {
        let closed = || Error::new(Code::NoSuchTab, "no tab is open at this address: open the app again");
        self.tabs.by_token.get(token).ok_or_else(closed)
    }

    pub fn tab_in(&self, session: &str, app: &str) -> Option<&Arc<OpenTab>> {
        self.tabs.by_session.get(session, app)
    }

    pub fn tabs_in(&self, session: &str) -> impl Iterator<Item = &Arc<OpenTab>> {
        self.tabs.by_session.group(session)
    }

    pub(super) fn tabs_of_user<'a>(
        &'a self,
        app: &str,
        user: &'a Id,
    ) -> impl Iterator<Item = &'a Arc<OpenTab>> {
        self.tabs.by_app.under(app, user)
    }
}

impl Tx<'_> {
    /// A session's tab of a running app, opened if it has none.
    pub fn open_tab(&mut self, app: &Id, session: &Id) -> Result<Arc<OpenTab>> {
        let user = self.chat(session)?.user.clone();
        self.admit_user(app, &user)?;
        if let Some(tab) = self.tab_in(session, app) {
            return Ok(tab.clone());
        }
        self.announce(Change::SessionChanged { session_id: session.clone() });
        Ok(self.new_tab(app, user, Some(session.clone())))
    }

    /// A user's view of a running app that belongs to no session, opened if they have none.
    pub fn open_view(&mut self, app: &Id, user: &Id) -> Result<Arc<OpenTab>> {
        self.admit_user(app, user)?;
        let open = self.tabs.views.under(app, user).next().cloned();
        Ok(open.unwrap_or_else(|| self.new_tab(app, user.clone(), None)))
    }

    fn new_tab(&mut self, app: &Id, user: Id, session: Option<Id>) -> Arc<OpenTab> {
        self.put(OpenTab {
            token: ids::random(),
            app: app.clone(),
            user,
            session,
            ended: CancellationToken::new(),
        })
    }

    pub(super) fn close_tab(&mut self, tab: &Arc<OpenTab>) {
        self.close_window(tab);
        self.remove(tab);
        self.end_afterwards(&tab.ended);
        if let Some(session) = &tab.session {
            self.announce(Change::SessionChanged { session_id: session.clone() });
        }
    }

    /// Closes one user's tabs of an app, or everyone's.
    pub(super) fn close_tabs_of(&mut self, app: &str, user: Option<&Id>) {
        let tabs = match user {
            Some(user) => self.tabs_of_user(app, user).cloned().collect(),
            None => self.tabs.by_app.list(app),
        };
        tabs.iter().for_each(|tab| self.close_tab(tab));
    }

    pub(super) fn close_views_of(&mut self, app: &str) {
        self.tabs.views.list(app).iter().for_each(|view| self.close_tab(view));
    }

    /// A deleted session's tabs belong to no session, and last until their service stops.
    pub(super) fn orphan_tabs_in(&mut self, session: &str) {
        for tab in self.tabs.by_session.list(session) {
            self.close_window(&tab);
            self.remove(&tab);
            self.end_afterwards(&tab.ended);
            if self.running_scopes(&tab.app).is_some() {
                self.put(OpenTab { session: None, ended: CancellationToken::new(), ..OpenTab::clone(&tab) });
            }
        }
    }
}

impl Record for OpenTab {
    fn link(self: Arc<Self>, state: &mut State) -> Option<Arc<Self>> {
        let (tabs, key) = (&mut state.tabs, (self.user.clone(), self.token.clone()));
        match &self.session {
            Some(session) => tabs.by_session.insert(session, self.app.clone(), self.clone()),
            None => tabs.views.insert(&self.app, key.clone(), self.clone()),
        };
        tabs.by_app.insert(&self.app, key, self.clone());
        tabs.by_token.insert(self.token.clone(), self)
    }

    fn unlink(&self, state: &mut State) {
        let (tabs, key) = (&mut state.tabs, (self.user.clone(), self.token.clone()));
        match &self.session {
            Some(session) => tabs.by_session.remove(session, &self.app),
            None => tabs.views.remove(&self.app, &key),
        }
        tabs.by_app.remove(&self.app, &key);
        tabs.by_token.remove(&self.token);
    }
}

impl Stored for OpenTab {
    const KIND: &'static str = "tab";

    fn key(&self) -> String {
        self.token.to_string()
    }
}
