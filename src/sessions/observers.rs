//! The chats that apps observe (R2).

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::index::Index;
use super::state::{Record, State, Stored};
use super::{Chat, Tx};
use crate::contract::ids::Id;

/// Begins the kind of every notice about an observed chat.
const PREFIX: &str = "chat.";

#[derive(Serialize, Deserialize)]
pub(crate) struct Observer {
    app: Id,
    session: Id,
    user: Id,
}

#[derive(Default)]
pub(super) struct Observers {
    by_app: Index<Id, Arc<Observer>>,
    by_session: Index<Id, Arc<Observer>>,
}

impl State {
    /// The sessions that an app observes.
    pub fn observed_by(&self, app: &str) -> impl Iterator<Item = &Id> {
        self.observers.by_app.group(app).map(|observer| &observer.session)
    }
}

impl Tx<'_> {
    /// Begins or ends an observer. It does not begin where the session or the grant has gone since the app asked.
    pub fn set_observing(&mut self, app: &Id, session: &Id, on: bool) {
        let granted = self.install(app).is_some_and(|install| install.grants.transcripts);
        let user = self
            .chat(session)
            .ok()
            .map(|chat| chat.user.clone())
            .filter(|user| granted && self.is_user(app, user));
        match (self.observers.by_app.get(app, session).cloned(), user) {
            (Some(known), _) if !on => self.remove(&known),
            (None, Some(user)) if on => {
                drop(self.put(Observer { app: app.clone(), session: session.clone(), user }))
            }
            _ => {}
        }
    }

    /// Sends the notice `chat.<kind>` to a chat's observers.
    pub fn tell_observers(&mut self, chat: &Chat, kind: &str, data: impl Fn() -> Value) {
        for observer in self.observers.by_session.list(&chat.id) {
            self.stream_notice(&observer.app, format!("{PREFIX}{kind}"), &chat.user, &chat.id, data());
        }
    }

    /// Ends an app's observers of one user's chats, or of all, with what they have yet to hear.
    pub(super) fn end_observers_of(&mut self, app: &str, user: Option<&Id>) {
        let is_theirs = |owner: &Id| user.is_none_or(|user| user == owner);
        self.observers
            .by_app
            .list(app)
            .iter()
            .filter(|observer| is_theirs(&observer.user))
            .for_each(|observer| self.remove(observer));
        self.drop_streamed_notices(app, |notice| {
            notice.kind.starts_with(PREFIX) && notice.user.as_ref().is_some_and(is_theirs)
        });
    }

    pub(super) fn end_observers_in(&mut self, session: &str) {
        self.observers.by_session.list(session).iter().for_each(|observer| self.remove(observer));
    }
}

impl Record for Observer {
    fn link(self: Arc<Self>, state: &mut State) -> Option<Arc<Self>> {
        state.observers.by_app.insert(&self.app, self.session.clone(), self.clone());
        state.observers.by_session.insert(&self.session, self.app.clone(), self.clone())
    }

    fn unlink(&self, state: &mut State) {
        state.observers.by_app.remove(&self.app, &self.session);
        state.observers.by_session.remove(&self.session, &self.app);
    }
}

impl Stored for Observer {
    const KIND: &'static str = "observer";

    fn key(&self) -> String {
        format!("{}\n{}", self.app, self.session)
    }
}
