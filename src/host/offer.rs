//! Which tools a turn is offered, and which a session may call (T4, T5, T7).

use std::sync::Arc;

use foldhash::HashSet;

use super::{Host, Session};
use crate::contract::error::Result;
use crate::contract::frame::frame;
use crate::contract::ids::{self, Id};
use crate::contract::tools::{ToolInfo, Toolset};
use crate::sessions::{ActiveTurn, Chat, SessionInfo, Source, TurnInfo};

type Allows = dyn Fn(&SessionInfo, &ToolInfo) -> bool + Send + Sync;

/// The host application's say in the tools of a session.
#[derive(Default)]
pub(super) struct Policy {
    pub allows: Option<Box<Allows>>,
    pub budget: Option<usize>,
}

impl Host {
    /// Whether the host application lets this session use a tool.
    pub(super) fn policy_for(&self, chat: &Chat) -> impl Fn(&ToolInfo) -> bool + use<'_> {
        let policy =
            self.0.policy.allows.as_ref().map(|allows| (allows, self.0.ledger.state().session_info(chat)));
        move |tool| policy.as_ref().is_none_or(|(allows, session)| allows(session, tool))
    }

    /// What the model needs for a turn.
    pub(super) fn describe(&self, turn: &ActiveTurn, references: &[Id]) -> TurnInfo {
        let (chat, wake) = (&turn.chat, turn.wake.as_ref());
        let qualified =
            wake.into_iter().flat_map(|wake| wake.tools.iter().map(|tool| ids::qualified(&wake.app, tool)));
        // An upgrade may have removed some of the answer tools since the wake.
        let answers: Vec<_> = qualified.filter_map(|name| self.tool_for(chat, &name)).collect();
        let answer_tools: Vec<_> = answers.iter().map(|tool| tool.name.clone()).collect();

        let (allows, mut seen) = (self.policy_for(chat), HashSet::default());
        let tools = (answers.into_iter())
            .chain(
                wake.map(|wake| &wake.app)
                    .into_iter()
                    .chain(references)
                    .flat_map(|app| self.tools_for(chat, app)),
            )
            .chain(chat.activated.iter().filter_map(|name| self.tool_for(chat, name)))
            .chain(chat.chips.iter().flat_map(|app| self.tools_for(chat, app)))
            .chain(self.inspect_tool(chat))
            .filter(|tool| seen.insert(Arc::as_ptr(tool)) && allows(tool))
            .take(self.0.policy.budget.unwrap_or(usize::MAX));
        TurnInfo {
            id: turn.id.clone(),
            session_id: chat.id.clone(),
            user_id: chat.user.clone(),
            source: if wake.is_some() { Source::Plugin } else { Source::Person },
            app: wake.map(|wake| wake.app.clone()),
            delivery: wake.map(|wake| wake.id.clone()),
            key: wake.and_then(|wake| wake.key.clone()),
            message: wake.map(|wake| wake.message.clone()),
            prompt: wake.map(|wake| frame(&wake.app, &answer_tools, &wake.message)),
            tools: tools.collect(),
            answer_tools,
        }
    }

    /// The tools of a running service, if the session may call them.
    fn toolset_for(&self, chat: &Chat, app: &str) -> Option<Arc<Toolset>> {
        let service = self.installed(app).ok()?.running().ok()?;
        self.0.ledger.state().may_call(app, chat).then(|| service.tools())
    }

    pub(super) fn tools_for(&self, chat: &Chat, app: &str) -> Vec<Arc<ToolInfo>> {
        self.toolset_for(chat, app).map(|tools| tools.infos().cloned().collect()).unwrap_or_default()
    }

    pub(super) fn tool_for(&self, chat: &Chat, name: &str) -> Option<Arc<ToolInfo>> {
        let (app, tool) = ids::unqualified(name)?;
        Some(self.toolset_for(chat, app)?.get(tool)?.info.clone())
    }
}

impl Session {
    /// Every tool that it may call now: those of the running services that its user uses, within policy.
    pub fn tools(&self) -> Result<Vec<Arc<ToolInfo>>> {
        let (host, chat) = (&self.host, self.chat()?);
        let apps = host.0.ledger.state().apps_of(&chat.user);
        let allows = host.policy_for(&chat);
        Ok(apps
            .iter()
            .flat_map(|app| host.tools_for(&chat, app))
            .chain(host.inspect_tool(&chat))
            .filter(|tool| allows(tool))
            .collect())
    }
}
