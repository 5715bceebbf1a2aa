//! The steps that call the interfaces of `wakehost:host`.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::refusal;
use crate::text::Text;
use crate::wakehost::host::events::Audience;
use crate::wakehost::host::problems::Problem;
use crate::wakehost::host::wake::{Outcome, WakeRequest};
use crate::wakehost::host::{agents, connectors, events, log, monitors, settings, store, transcripts, wake};

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "kebab-case")]
pub enum Step {
    /// Reports `{outcome, id, joined}` or `{outcome, code, detail}`.
    Wake {
        user: String,
        session: Option<String>,
        message: Text,
        #[serde(default)]
        tools: Vec<String>,
        key: Option<Text>,
    },
    /// Without an id, withdraws what the instance's latest wake delivered, if anything.
    Withdraw {
        id: Option<String>,
    },
    Arm(Target),
    Disarm(Target),
    Armed {
        monitor: String,
    },
    /// Reports the value as text, or its length.
    Get {
        key: Text,
        #[serde(default)]
        length: bool,
    },
    Set {
        key: Text,
        value: Text,
    },
    Delete {
        key: Text,
    },
    /// Reports one page, as pairs of a key and a value.
    Scan {
        prefix: String,
        after: Option<String>,
        limit: u32,
    },
    /// Adds one to the number under this key, and reports it.
    Increment {
        key: String,
    },
    /// To the user or the session, or else to everyone.
    Publish {
        user: Option<String>,
        session: Option<String>,
        name: Text,
        data: Text,
    },
    Log {
        level: Option<String>,
        message: Text,
    },
    Setting {
        name: String,
    },
    /// Calls every function of `agents`, `transcripts` or `connectors` that can be refused.
    Granted {
        interface: String,
        user: String,
        session: String,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize, Serialize)]
pub struct Target {
    user: String,
    session: String,
    monitor: String,
}

thread_local!(static LATEST: std::cell::RefCell<String> = const { std::cell::RefCell::new(String::new()) });

/// Runs the step, if it is one of this module's.
pub fn run(step: Step) -> Option<Value> {
    Some(match step {
        Step::Wake { user, session, message, tools, key } => {
            let key = key.map(String::from);
            outcome(wake::wake(&WakeRequest {
                user_id: user,
                session_id: session,
                message: message.0,
                tools,
                key,
            }))
        }
        Step::Withdraw { id } => {
            report(wake::withdraw(&id.unwrap_or_else(|| LATEST.with_borrow(String::clone))))
        }
        Step::Arm(target) => report(monitors::arm(&target.into())),
        Step::Disarm(target) => report(monitors::disarm(&target.into())),
        Step::Armed { monitor } => report(monitors::armed(&monitor).map(|targets| {
            let read = |to: monitors::Target| Target {
                user: to.user_id,
                session: to.session_id,
                monitor: to.monitor,
            };
            targets.into_iter().map(read).collect::<Vec<_>>()
        })),
        Step::Get { key, length: true } => {
            report(store::get(&key.0).map(|value| value.map(|value| value.len())))
        }
        Step::Get { key, length: false } => report(store::get(&key.0).map(|value| value.map(text))),
        Step::Set { key, value } => report(store::set(&key.0, value.0.as_bytes())),
        Step::Delete { key } => report(store::delete(&key.0)),
        Step::Scan { prefix, after, limit } => report(
            store::scan(&prefix, after.as_deref(), limit)
                .map(|page| page.into_iter().map(|entry| (entry.key, text(entry.value))).collect::<Vec<_>>()),
        ),
        Step::Increment { key } => report(store::get(&key).and_then(|old| {
            let new = old.and_then(|old| text(old).parse::<u64>().ok()).unwrap_or(0) + 1;
            store::set(&key, new.to_string().as_bytes()).map(|()| new)
        })),
        Step::Publish { user, session, name, data } => {
            let to =
                user.map(Audience::User).or(session.map(Audience::Session)).unwrap_or(Audience::Everyone);
            report(events::publish(&to, &name.0, &data.0))
        }
        Step::Log { level, message } => {
            let level = match level.as_deref() {
                Some("debug") => log::Level::Debug,
                Some("warn") => log::Level::Warn,
                Some("error") => log::Level::Error,
                _ => log::Level::Info,
            };
            log::write(level, &message.0);
            Value::Null
        }
        Step::Setting { name } => settings::get(&name).into(),
        Step::Granted { interface, user, session } => {
            granted(&interface, &user, &session).into_iter().map(report).collect()
        }
        Step::Other => return None,
    })
}

/// Appends `item` to the JSON array under `key`.
pub fn append(key: &str, item: &Value) -> Value {
    report(store::get(key).and_then(|old| {
        let mut items: Vec<Value> = old.and_then(|old| crate::program::parse(&old).ok()).unwrap_or_default();
        items.push(item.clone());
        store::set(key, Value::from(items).to_string().as_bytes())
    }))
}

fn granted(interface: &str, user: &str, session: &str) -> Vec<Result<(), Problem>> {
    match interface {
        "agents" => vec![
            agents::create(user, None, None).map(drop),
            agents::run(session, "prompt", None, false),
            agents::answer(session, "request", "text", None),
            agents::approve(session, "request", true),
            agents::sessions(user).map(drop),
            agents::listen(session, true),
            agents::cancel(session),
            agents::remove(session),
        ],
        "transcripts" => {
            let results = vec![
                transcripts::chats(user).map(drop),
                transcripts::read(user, session, None, 1).map(drop),
                transcripts::observe(user, session),
            ];
            transcripts::unobserve(session);
            results
        }
        "connectors" => {
            vec![connectors::tools(user).map(drop), connectors::call("reference", "{}").map(drop)]
        }
        other => panic!("{other} is no interface that needs a grant"),
    }
}

fn outcome(outcome: Outcome) -> Value {
    let denied =
        |outcome, Problem { code, detail }| json!({ "outcome": outcome, "code": code, "detail": detail });
    LATEST.take();
    match outcome {
        Outcome::Delivered(delivery) => {
            LATEST.set(delivery.id.clone());
            json!({ "outcome": "delivered", "id": delivery.id, "joined": delivery.joined })
        }
        Outcome::Missed => json!({ "outcome": "missed" }),
        Outcome::Refused(problem) => denied("refused", problem),
        Outcome::Failed(problem) => denied("failed", problem),
    }
}

pub fn report(result: Result<impl Serialize, Problem>) -> Value {
    result.map_or_else(|problem| refusal(&problem.code, problem.detail), |value| json!(value))
}

fn text(bytes: Vec<u8>) -> String {
    String::from_utf8_lossy(&bytes).into_owned()
}

impl From<Target> for monitors::Target {
    fn from(target: Target) -> Self {
        Self { user_id: target.user, session_id: target.session, monitor: target.monitor }
    }
}
