//! The steps that call `agents`, `transcripts` and `connectors`.

use std::cell::RefCell;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::host::report;
use crate::text::Text;
use crate::wakehost::host::{agents, connectors, transcripts};

/// Without a `session`, a step of `agents` takes the one that the instance's latest `create` made, if any.
#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "kebab-case")]
pub enum Step {
    /// Reports `{created}`.
    Create {
        user: String,
        agent: Option<Text>,
        model: Option<Text>,
    },
    Run {
        session: Option<String>,
        prompt: Text,
        model: Option<String>,
        #[serde(default)]
        listen: bool,
    },
    Answer {
        session: Option<String>,
        request: String,
        text: Text,
        model: Option<String>,
    },
    Approve {
        session: Option<String>,
        request: String,
        allow: bool,
    },
    Sessions {
        user: String,
    },
    Listen {
        session: Option<String>,
        on: bool,
    },
    Cancel {
        session: Option<String>,
    },
    RemoveSession {
        session: Option<String>,
    },
    /// Reports their ids.
    Chats {
        user: String,
    },
    /// Reports the messages' texts.
    ReadChat {
        user: String,
        session: String,
        before: Option<String>,
        limit: u32,
    },
    Observe {
        user: String,
        session: String,
    },
    Unobserve {
        session: String,
    },
    /// Reports `{reference, name}` for each.
    ConnectorTools {
        user: String,
    },
    CallConnector {
        reference: String,
        input: Text,
    },
    #[serde(other)]
    Other,
}

thread_local!(static LATEST: RefCell<String> = const { RefCell::new(String::new()) });

/// Runs the step, if it is one of this module's.
pub fn run(step: Step) -> Option<Value> {
    let named = |session: Option<String>| session.unwrap_or_else(|| LATEST.with_borrow(String::clone));
    Some(match step {
        Step::Create { user, agent, model } => {
            let created =
                agents::create(&user, agent.map(String::from).as_deref(), model.map(String::from).as_deref());
            LATEST.set(created.clone().unwrap_or_default());
            report(created.map(|id| json!({ "created": id })))
        }
        Step::Run { session, prompt, model, listen } => {
            report(agents::run(&named(session), &prompt.0, model.as_deref(), listen))
        }
        Step::Answer { session, request, text, model } => {
            report(agents::answer(&named(session), &request, &text.0, model.as_deref()))
        }
        Step::Approve { session, request, allow } => {
            report(agents::approve(&named(session), &request, allow))
        }
        Step::Sessions { user } => report(agents::sessions(&user)),
        Step::Listen { session, on } => report(agents::listen(&named(session), on)),
        Step::Cancel { session } => report(agents::cancel(&named(session))),
        Step::RemoveSession { session } => report(agents::remove(&named(session))),
        Step::Chats { user } => report(
            transcripts::chats(&user)
                .map(|chats| chats.into_iter().map(|chat| chat.session_id).collect::<Value>()),
        ),
        Step::ReadChat { user, session, before, limit } => report(
            transcripts::read(&user, &session, before.as_deref(), limit)
                .map(|messages| messages.into_iter().map(|message| message.text).collect::<Value>()),
        ),
        Step::Observe { user, session } => report(transcripts::observe(&user, &session)),
        Step::Unobserve { session } => {
            transcripts::unobserve(&session);
            Value::Null
        }
        Step::ConnectorTools { user } => report(connectors::tools(&user).map(|tools| {
            tools
                .iter()
                .map(|tool| json!({ "reference": tool.reference, "name": tool.name }))
                .collect::<Value>()
        })),
        Step::CallConnector { reference, input } => report(connectors::call(&reference, &input.0)),
        Step::Other => return None,
    })
}
