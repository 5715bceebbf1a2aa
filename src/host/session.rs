//! One chat of one user: its tabs, its person's messages, and its activated tools.

use std::sync::Arc;

use serde::Deserialize;

use super::{App, Host, Tab, Turn};
use crate::contract::error::{Error, Result};
use crate::contract::ids::{self, Id};
use crate::sessions::{Chat, SessionInfo};

/// A registered session. The handle is cheap to clone.
#[derive(Debug, Clone)]
pub struct Session {
    pub(super) host: Host,
    pub(super) id: Id,
}

/// What a person's message brings to its turn. Its text stays with the host application.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[serde(default)]
pub struct Message {
    /// The apps that it references as `@app`. Their services start before the turn does.
    pub references: Vec<String>,
    /// The open tabs whose context chips it carries; by default, all.
    pub chips: Option<Vec<String>>,
}

impl Session {
    /// The id that the host application gave it.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The session as it is now.
    pub fn info(&self) -> Result<SessionInfo> {
        let state = self.host.0.ledger.state();
        Ok(state.session_info(state.chat(&self.id)?))
    }

    /// Opens an app's tab, or returns the one that is open. This starts the app's service, if a slot is free.
    pub async fn open(&self, app: &App) -> Result<Tab> {
        self.open_tab(app, false).await
    }

    /// Opens a tab for a client that ends with the host. A service that only such tabs have started is not
    /// brought back by a restart, and [`App::release`] stops it.
    pub async fn borrow(&self, app: &App) -> Result<Tab> {
        self.open_tab(app, true).await
    }

    /// Its open tabs, in the order of their apps' ids.
    pub fn tabs(&self) -> Vec<Tab> {
        let tokens: Vec<_> =
            self.host.0.ledger.state().tabs_in(&self.id).map(|tab| tab.token.clone()).collect();
        tokens.iter().filter_map(|token| self.host.tab(token).ok()).collect()
    }

    /// Closes an app's tab. Where the app runs, this closes it in all the user's sessions, and stops it unless it
    /// has another user; so it fails with `needs_confirmation`, and names those sessions, unless `confirmed`.
    pub async fn close(&self, app: &App, confirmed: bool) -> Result<()> {
        let session = self.id.clone();
        app.maybe_stop(move |tx, app| tx.close_app(app, &session, confirmed)).await
    }

    /// Starts the turn of a person's message, once the apps that it references are ready.
    pub async fn begin_turn(&self, message: Message) -> Result<Turn> {
        self.host.0.ledger.state().check_idle(&self.id)?;
        let references =
            message.references.iter().map(|app| self.host.app(app)).collect::<Result<Vec<_>>>()?;
        for app in &references {
            app.start_for(self).await?;
        }
        let references: Vec<_> = references.iter().map(|app| app.installed.home.app.clone()).collect();
        let (turn, pending) =
            self.host.0.ledger.submit(|tx| tx.start_person_turn(&self.id, message.chips.as_deref()))?;
        self.host.hand_over(turn, pending, &references).await
    }

    /// Waits for the turn of its next wake. None means that the session was deleted, or the host has shut down.
    /// Cancelling it loses no wake.
    pub async fn next_turn(&self) -> Option<Turn> {
        self.host.keep_waiting_for_turn(Some(&self.id)).await
    }

    /// Replaces its explicitly activated tools, which every turn is offered while their services run.
    pub async fn activate(&self, tools: Vec<String>) -> Result<()> {
        let chat = self.chat()?;
        let mut apps = Vec::new();
        for name in tools.iter().filter(|name| !chat.activated.contains(name)) {
            let (app, tool) = ids::unqualified(name).ok_or_else(|| Error::unknown_tool(name))?;
            let installed = self.host.installed(app).map_err(|_| Error::unknown_tool(name))?;
            let service = installed.running()?;
            service.load_scope(&chat.scope).await?;
            service.tools().get(tool).ok_or_else(|| Error::unknown_tool(name))?;
            apps.push(installed.home.app.clone());
        }
        self.host
            .change(|tx| {
                apps.iter().try_for_each(|app| tx.admit_user(app, &chat.user))?;
                let chat = Chat { activated: tools, ..Chat::clone(tx.chat(&self.id)?) };
                tx.update_session(chat);
                Ok(())
            })
            .await
    }

    /// Deletes it, and tells the apps of its user. Its id can never be registered again.
    pub async fn delete(&self) -> Result<()> {
        self.host.change(|tx| tx.delete_session(&self.id)).await
    }

    pub(super) fn chat(&self) -> Result<Arc<Chat>> {
        self.host.0.ledger.state().chat(&self.id).cloned()
    }

    async fn open_tab(&self, app: &App, borrowed: bool) -> Result<Tab> {
        let chat = self.chat()?;
        let open = app.enter(chat.scope.clone(), borrowed, move |tx, app| tx.open_tab(app, &chat.id)).await?;
        Ok(Tab { host: self.host.clone(), installed: app.installed.clone(), open })
    }
}
