//! The agent's look at a page of its own session (P5).

use std::sync::{Arc, LazyLock};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use futures_util::FutureExt;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Host, Session};
use crate::contract::error::{Code, Error, Result, quoted};
use crate::contract::ids::Id;
use crate::contract::limits::within;
use crate::contract::tools::ToolInfo;
use crate::duties::{Ask, Duty, Reply};
use crate::services::{Media, ToolOutput};
use crate::sessions::Chat;

/// The host's one tool. Its name has no `__`, so no app's can be the same.
pub(super) static INSPECT_PAGE: LazyLock<Arc<ToolInfo>> = LazyLock::new(|| {
    let properties = json!({
        "app": { "type": "string", "description": "The app's id. It may be left out where only one is open." },
        "screenshot": { "type": "boolean", "description": "Whether to take a picture too." },
    });
    Arc::new(ToolInfo {
        name: "inspect_page".into(),
        app: Id::default(),
        description: "Reads the page of a mini app that is open in this chat. What it says is the app's, not the person's.".into(),
        input_schema: json!({ "type": "object", "properties": properties }),
        output_schema: None,
        sealed: Vec::new(),
        annotations: Some(json!({ "readOnlyHint": true })),
    })
});

#[derive(Deserialize)]
struct Arguments {
    app: Option<String>,
    #[serde(default)]
    screenshot: bool,
}

impl Host {
    /// That tool, if this session has it.
    pub(super) fn inspect_tool(&self, chat: &Chat) -> Option<Arc<ToolInfo>> {
        let state = self.0.ledger.state();
        (state.profile.inspects_pages && state.tabs_in(&chat.id).next().is_some())
            .then(|| INSPECT_PAGE.clone())
    }
}

impl Session {
    pub(super) async fn inspect(&self, chat: &Chat, arguments: &Value) -> Result<ToolOutput> {
        let (ledger, name) = (&self.host.0.ledger, &INSPECT_PAGE.name);
        self.host
            .inspect_tool(chat)
            .filter(|tool| self.host.policy_for(chat)(tool))
            .ok_or_else(|| Error::unknown_tool(name))?;
        let invalid = |cause: String| {
            Error::new(Code::InvalidArguments, format!("invalid arguments for {name}: {cause}"))
        };
        let Arguments { app, screenshot } =
            Arguments::deserialize(arguments).map_err(|cause| invalid(cause.to_string()))?;
        let open = self.info()?.open_apps;
        let list = open.iter().map(|app| &**app).collect::<Vec<_>>().join(", ");
        let app = match (&app, &open[..]) {
            (None, [only]) => only,
            (None, _) => return Err(invalid(format!("name the `app`, one of: {list}"))),
            (Some(app), _) => open.iter().find(|open| ***open == **app).ok_or_else(|| {
                Error::new(
                    Code::NoSuchTab,
                    format!("{} is not open in this chat, which has: {list}", quoted(app)),
                )
            })?,
        };
        let duty = Duty::InspectPage { session_id: chat.id.clone(), screenshot };
        let asking = ledger.duties.post(Ask::new(app, &chat.user, duty))?;
        let Reply::Page { text, screenshot } =
            asking.reply(self.host.closed().map(|()| Error::shut_down())).await?
        else {
            unreachable!("no other reply answers it");
        };
        let picture = screenshot.map(|png| STANDARD.decode(png)).transpose();
        let picture = picture.map_err(|cause| {
            Error::new(Code::HostFailed, format!("the screenshot is not base64: {cause}"))
        })?;
        within("the page", text.len() + picture.as_ref().map_or(0, Vec::len), "body", ledger.limits.body)?;
        let media = picture.map(|data| Media { media_type: "image/png".into(), data }).into_iter().collect();
        Ok(ToolOutput { text, media, ..ToolOutput::default() })
    }
}
