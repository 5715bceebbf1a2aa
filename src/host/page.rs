//! What a page can ask of its host application: an append to the draft (P4), and a window of its own (P6).

use std::sync::Arc;
use std::time::Duration;

use super::Tab;
use crate::call::Audience;
use crate::contract::error::{Code, Error, Result, grouped};
use crate::contract::limits::within;
use crate::contract::wake::units;
use crate::duties::{Ask, Duty, DutyKind, Mode, Reply};
use crate::services::to_completion;
use crate::sessions::{Chat, OpenTab, State, WindowInfo};

/// Asks a page to save its state now.
const SAVE: &str = "wakehost.save";
/// Tells a page its new mode.
const MODE: &str = "wakehost.mode";
/// How long a page that keeps state is given to save it.
const SAVE_TIME: Duration = Duration::from_secs(2);

/// What must hold of a tab for as long as its person is being asked.
type Condition = fn(&State, &OpenTab) -> Result<Arc<Chat>>;

fn in_session(state: &State, tab: &OpenTab) -> Result<Arc<Chat>> {
    let session = state.tab(&tab.token)?.session.as_ref();
    let chat = session.and_then(|session| state.chat(session).ok()).cloned();
    let chat = chat.ok_or_else(|| Error::new(Code::TargetUnavailable, "this page belongs to no chat"))?;
    state.check_running(&tab.app).map(|()| chat)
}

fn has_draft(state: &State, tab: &OpenTab) -> Result<Arc<Chat>> {
    let chat = in_session(state, tab)?;
    chat.check_writable()?;
    if chat.local {
        Ok(chat)
    } else {
        Err(Error::new(Code::TargetUnavailable, "the chat's draft is on another machine"))
    }
}

impl Tab {
    /// Asks the person to add text to the draft of the page's own session. `Ok` means that they have agreed, and
    /// that the host application adds it. Dropping the future takes the question back.
    pub async fn append(&self, text: &str) -> Result<()> {
        let (length, limit) = (units(text), self.host.limits().draft_append);
        if length > limit {
            let (length, limit) = (grouped(length), grouped(limit));
            let detail =
                format!("the text has {length} UTF-16 units, and the limit `draft-append` is {limit}");
            return Err(Error::new(Code::TooLarge, detail));
        }
        if text.is_empty() {
            return Err(Error::new(Code::BadRequest, "there is no text to append"));
        }
        self.confirm(has_draft, |chat| Duty::ConfirmAppend { session_id: chat.id.clone(), text: text.into() })
            .await
    }

    /// Its logical window.
    pub fn window(&self) -> Result<WindowInfo> {
        let tab = self.current()?;
        Ok(self.host.0.ledger.state().window(&tab).info())
    }

    /// Keeps text for the page to get back after a change of mode. A page that has done so once is asked to do
    /// so again, with the event `wakehost.save`, before each change.
    pub async fn save_state(&self, state: &str) -> Result<()> {
        within("the page's state", state.len(), "event", self.host.limits().event)?;
        self.host
            .change(|tx| tx.tab(self.token()).cloned().map(|tab| tx.save_page_state(&tab, state.into())))
            .await
    }

    /// Moves the page to a window, or back inline, as it or the host application asks. Where that loads it again,
    /// the person confirms first, and until then nothing changes. Then comes the change `window.changed`.
    pub async fn set_mode(&self, mode: Mode) -> Result<WindowInfo> {
        let (ledger, window) = (&self.host.0.ledger, self.window()?);
        if window.mode == mode {
            return Ok(window);
        }
        let reloads = self.host.profile().mode_change_reloads_page;
        if reloads {
            let kept = if window.state.is_some() {
                "what it saves is restored"
            } else {
                "what it has not saved is lost"
            };
            let impact =
                format!("The page loads again: its requests are cut off, and {kept}. The app keeps running.");
            self.confirm(in_session, |chat| Duty::ConfirmMode {
                session_id: chat.id.clone(),
                window_id: window.id,
                mode,
                impact,
            })
            .await?;
        } else if mode == Mode::Window {
            ledger.duties.check_served(DutyKind::ConfirmMode)?;
        }
        // What the person has confirmed happens, even if whoever asked goes away.
        to_completion(self.clone().change_mode(mode, reloads)).await
    }

    async fn change_mode(self, mode: Mode, reloads: bool) -> Result<WindowInfo> {
        if reloads {
            self.await_saved_state().await?;
        }
        let tab = self.current()?;
        self.host.change(|tx| in_session(tx, &tab).map(|_| tx.set_mode(&tab, mode))).await?;
        self.signal(MODE, serde_json::json!({ "mode": mode }).to_string());
        self.window()
    }

    async fn await_saved_state(&self) -> Result<()> {
        let tab = self.current()?;
        let window = self.host.0.ledger.state().window(&tab);
        if window.state.is_some() {
            let saved = window.saved.notified();
            self.signal(SAVE, "{}".into());
            // A page that does not answer gets back what it saved last.
            tokio::time::timeout(SAVE_TIME, saved).await.ok();
        }
        Ok(())
    }

    fn signal(&self, name: &str, data: String) {
        self.installed.hub.send_now(Audience::Tab(self.open.token.clone()), name, data);
    }

    /// Asks the person, for as long as `holds` does.
    async fn confirm(&self, holds: Condition, duty: impl FnOnce(&Chat) -> Duty) -> Result<()> {
        let (ledger, tab, mut changes) = (self.host.0.ledger.clone(), self.open.clone(), self.host.changes());
        let check = move || holds(&ledger.state(), &tab);
        let (duty, at_reply) = (duty(&*check()?), check.clone());
        let ask =
            Ask::new(&self.open.app, &self.open.user, duty).confirmable_while(move || at_reply().map(drop));
        let lost = async {
            while changes.next().await.is_some() {
                if let Err(error) = check() {
                    return error;
                }
            }
            Error::shut_down()
        };
        match self.host.0.ledger.duties.post(ask)?.reply(lost).await? {
            Reply::Confirmed => Ok(()),
            _ => Err(Error::new(Code::UserCancelled, "the person has declined")),
        }
    }
}
