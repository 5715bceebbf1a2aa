//! Whether each tab's page is inline or in a window (P6, P7). Windows close with the host, so none is stored.

use std::sync::Arc;

use serde::Serialize;
use tokio::sync::Notify;

use super::index::Index;
use super::state::{Record, State};
use super::{Change, OpenTab, Tx};
use crate::contract::ids::Id;
use crate::duties::Mode;

/// A tab's logical window.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct WindowInfo {
    /// The same for as long as the tab is open, in either mode.
    pub id: Id,
    /// Where the page is shown.
    pub mode: Mode,
    /// What the page has saved, to get back after it is loaded again.
    pub state: Option<Arc<str>>,
}

#[derive(Clone)]
pub(crate) struct Window {
    tab: Arc<OpenTab>,
    pub mode: Mode,
    pub state: Option<Arc<str>>,
    /// Rung when the page saves its state.
    pub saved: Arc<Notify>,
}

impl Window {
    pub fn info(&self) -> WindowInfo {
        // Derived, so that it lasts as the tab does; hashed, as the token is a credential.
        let id = blake3::hash(self.tab.token.as_bytes()).to_hex()[..16].into();
        WindowInfo { id, mode: self.mode, state: self.state.clone() }
    }
}

/// By app, then the tab's token. A tab that has none is inline, and has saved nothing.
#[derive(Default)]
pub(super) struct Windows(Index<Id, Arc<Window>>);

impl State {
    pub fn window(&self, tab: &Arc<OpenTab>) -> Window {
        let new = || Window { tab: tab.clone(), mode: Mode::Inline, state: None, saved: Arc::default() };
        self.windows.0.get(&tab.app, &tab.token).map_or_else(new, |window| Window::clone(window))
    }
}

impl Tx<'_> {
    pub fn set_mode(&mut self, tab: &Arc<OpenTab>, mode: Mode) {
        let window = self.window(tab);
        if let Some(session_id) = tab.session.clone().filter(|_| window.mode != mode) {
            self.announce(Change::WindowChanged {
                session_id,
                app: tab.app.clone(),
                window_id: window.info().id,
                mode,
            });
            self.link(Window { mode, ..window });
        }
    }

    pub fn save_page_state(&mut self, tab: &Arc<OpenTab>, state: Arc<str>) {
        self.link(Window { state: Some(state), ..self.window(tab) }).saved.notify_waiters();
    }

    pub(super) fn close_window(&mut self, tab: &Arc<OpenTab>) {
        self.set_mode(tab, Mode::Inline);
        if let Some(window) = self.windows.0.get(&tab.app, &tab.token).cloned() {
            self.unlink(&window);
        }
    }

    pub(super) fn close_windows_of(&mut self, app: &str) {
        self.windows.0.list(app).iter().for_each(|window| self.close_window(&window.tab));
    }
}

impl Record for Window {
    fn link(self: Arc<Self>, state: &mut State) -> Option<Arc<Self>> {
        state.windows.0.insert(&self.tab.app, self.tab.token.clone(), self.clone())
    }

    fn unlink(&self, state: &mut State) {
        state.windows.0.remove(&self.tab.app, &self.tab.token);
    }
}
