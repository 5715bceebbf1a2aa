//! Registering, updating and deleting sessions.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::state::{Record, State, Stored};
use super::{Change, Tx};
use crate::contract::error::{Code, Error, Result, quoted};
use crate::contract::ids::{self, Id};
use crate::contract::wake::Ending;

/// The bytes that a session's title, scope or model may hold.
const LABEL_LENGTH: usize = 4096;

/// What the host application says of a session. What it leaves out stays as it is.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct SessionOptions {
    /// Who owns the session. This never changes.
    pub user_id: String,
    /// The chat's title.
    pub title: Option<String>,
    /// A label, such as the chat's project, for which apps may register other tools.
    pub scope: Option<String>,
    /// Whether it takes new turns. True at first.
    pub writable: Option<bool>,
    /// Whether its draft is on this machine. True at first.
    pub local: Option<bool>,
    /// The chat's model, which a private session that its page creates takes.
    pub model: Option<String>,
}

/// A session as it is now.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct SessionInfo {
    /// The id that the host application gave it.
    pub id: Id,
    /// Who owns it.
    pub user_id: Id,
    /// The chat's title.
    pub title: String,
    /// Its scope, or empty.
    pub scope: Id,
    /// Whether it takes new turns.
    pub writable: bool,
    /// Whether its draft is on this machine.
    pub local: bool,
    /// The apps that have a tab in it.
    pub open_apps: Vec<Id>,
    /// The id of its active turn.
    pub active_turn: Option<Id>,
    /// How many wakes wait for a turn.
    pub waiting_wakes: usize,
    /// The tools that the host application has activated for it.
    pub activated_tools: Vec<String>,
}

/// A session.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Chat {
    pub id: Id,
    pub user: Id,
    pub title: String,
    pub scope: Id,
    pub writable: bool,
    pub local: bool,
    pub model: Option<String>,
    /// The tabs that the person's latest message brought (T5).
    pub chips: Vec<Id>,
    pub activated: Vec<String>,
}

impl Chat {
    pub(super) fn activates(&self, app: &str) -> bool {
        self.activated.iter().filter_map(|name| ids::unqualified(name)).any(|(owner, _)| owner == app)
    }

    pub fn check_writable(&self) -> Result<()> {
        if self.writable {
            Ok(())
        } else {
            Err(Error::new(Code::TargetUnavailable, "the session is read-only"))
        }
    }
}

/// The id of a deleted session, which is never registered again (S9).
#[derive(Serialize, Deserialize)]
pub(crate) struct Deleted {
    id: Id,
}

#[derive(Default)]
pub(super) struct Chats {
    by_id: HashMap<Id, Arc<Chat>>,
    deleted: HashSet<Id>,
}

impl State {
    pub fn chat(&self, id: &str) -> Result<&Arc<Chat>> {
        let missing = || Error::new(Code::NoSuchSession, format!("there is no session {}", quoted(id)));
        self.chats.by_id.get(id).ok_or_else(missing)
    }

    pub fn chats(&self) -> impl Iterator<Item = &Arc<Chat>> {
        self.chats.by_id.values()
    }

    pub fn session_info(&self, chat: &Chat) -> SessionInfo {
        SessionInfo {
            id: chat.id.clone(),
            user_id: chat.user.clone(),
            title: chat.title.clone(),
            scope: chat.scope.clone(),
            writable: chat.writable,
            local: chat.local,
            open_apps: self.tabs_in(&chat.id).map(|tab| tab.app.clone()).collect(),
            active_turn: self.turn_in(&chat.id).map(|turn| turn.id.clone()),
            waiting_wakes: self.wakes.queues.count(&chat.id),
            activated_tools: chat.activated.clone(),
        }
    }
}

impl Tx<'_> {
    /// Registers a session, or updates it.
    pub fn register_session(&mut self, id: &str, options: SessionOptions) -> Result<Id> {
        let (id, user) = (ids::chosen("session id", id)?, ids::chosen("user id", &options.user_id)?);
        if options
            .title
            .iter()
            .chain(&options.scope)
            .chain(&options.model)
            .any(|label| label.len() > LABEL_LENGTH)
        {
            let detail = format!("a session's title, scope and model hold at most {LABEL_LENGTH} bytes each");
            return Err(Error::new(Code::BadRequest, detail));
        }
        let conflict =
            |why| Err(Error::new(Code::SessionConflict, format!("the session {} {why}", quoted(&id))));
        let known = match self.chats.by_id.get(&id) {
            Some(chat) if chat.user != user => return conflict("belongs to another user"),
            Some(chat) => Chat::clone(chat),
            None if self.chats.deleted.contains(&id) => {
                return conflict("was deleted, and ids are not used again");
            }
            None => Chat { id: id.clone(), user, writable: true, local: true, ..Chat::default() },
        };
        let chat = Chat {
            title: options.title.unwrap_or(known.title),
            scope: options.scope.map_or(known.scope, Id::from),
            writable: options.writable.unwrap_or(known.writable),
            local: options.local.unwrap_or(known.local),
            model: options.model.or(known.model),
            ..known
        };
        if !chat.writable {
            self.withdraw_wakes_in(&id);
        }
        self.update_session(chat);
        Ok(id)
    }

    pub fn update_session(&mut self, chat: Chat) {
        if self.chats.by_id.get(&chat.id).is_none_or(|known| **known != chat) {
            self.announce(Change::SessionChanged { session_id: chat.id.clone() });
            self.put(chat);
        }
    }

    /// Takes an app out of every session's activations and chips, which must not pass to another publisher.
    pub(super) fn forget_tools_of(&mut self, app: &Id) {
        let chats = self.chats().filter(|chat| chat.activates(app) || chat.chips.contains(app));
        for mut chat in chats.map(|chat| Chat::clone(chat)).collect::<Vec<_>>() {
            chat.chips.retain(|chip| chip != app);
            chat.activated.retain(|name| ids::unqualified(name).is_none_or(|(owner, _)| *owner != **app));
            self.update_session(chat);
        }
    }

    /// Deletes a session, and tells the apps of its user. That stops no service (S5).
    pub fn delete_session(&mut self, id: &str) -> Result<()> {
        let chat = self.chat(id)?.clone();
        if let Some(turn) = self.turn_in(id).cloned() {
            self.end_turn(&turn, Ending::Unanswered);
        }
        self.withdraw_wakes_in(id);
        self.disarm_session(id);
        self.end_observers_in(id);
        self.forget_rates_in(id);
        self.orphan_tabs_in(id);
        for app in self.apps_of(&chat.user) {
            self.send_notice(&app, "session.deleted", &chat.user, &chat.id, "{}".into());
        }
        self.remove(&chat);
        self.put(Deleted { id: chat.id.clone() });
        self.announce(Change::SessionDeleted { session_id: chat.id.clone() });
        Ok(())
    }
}

impl Record for Chat {
    fn link(self: Arc<Self>, state: &mut State) -> Option<Arc<Self>> {
        state.chats.by_id.insert(self.id.clone(), self)
    }

    fn unlink(&self, state: &mut State) {
        state.chats.by_id.remove(&self.id);
        state.turns.dismiss_takers(&self.id);
    }
}

impl Stored for Chat {
    const KIND: &'static str = "session";

    fn key(&self) -> String {
        self.id.to_string()
    }
}

impl Record for Deleted {
    fn link(self: Arc<Self>, state: &mut State) -> Option<Arc<Self>> {
        (!state.chats.deleted.insert(self.id.clone())).then_some(self)
    }

    fn unlink(&self, state: &mut State) {
        state.chats.deleted.remove(&self.id);
    }
}

impl Stored for Deleted {
    const KIND: &'static str = "deleted-session";

    fn key(&self) -> String {
        self.id.to_string()
    }
}
