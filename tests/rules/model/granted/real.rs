//! A host application that serves runs, transcripts and connectors to a real host.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use serde_json::{Value, json};
use wakehost::duties::{
    Asked, ChatMessage, ChatSummary, ConnectorTool, Duty, DutyKind, Reply, Request, Requests,
};
use wakehost::{AgentEvent, AgentSessionInfo, Change, ChatEvent, Code, Error, Host, Id, Result};

use super::super::actions::{APPS, Name, SESSIONS};
use super::super::real::group;
use super::actions::*;

pub struct Application {
    host: Host,
    runs: Requests,
    /// By private session: the latest run that it has been asked for.
    asked: BTreeMap<String, Arc<Request>>,
    /// Every private session that a guest was told of. The model knows only their places.
    privates: Vec<String>,
    /// The same, of references.
    references: Vec<String>,
    /// Every approval and question so far.
    requests: Vec<Posed>,
}

struct Posed {
    session: Id,
    id: Id,
    /// What its agent is told.
    end: Shared<BoxFuture<'static, Name>>,
}

/// The prompt of a run that was started with `listen`. Another's requests end at a moment of the host's choice.
const HEARD: &str = "go, and be heard";

impl Application {
    pub fn new(host: &Host) -> Self {
        let (asked, privates, references, requests) = Default::default();
        Self { host: host.clone(), runs: serve(host), asked, privates, references, requests }
    }

    pub fn reconnect(&mut self, host: &Host) {
        (self.host, self.runs) = (host.clone(), serve(host));
    }

    pub async fn apply(&mut self, action: &Action) -> Result<()> {
        let host = &self.host;
        match *action {
            Action::Grant { app, except } => {
                let grants: Value = GRANTS.into_iter().map(|grant| (grant, Some(grant) != except)).collect();
                host.app(app)?.set_grants(serde_json::from_value(grants).unwrap()).await
            }
            Action::SignIn { user, account } => host.sign_in(user, account).await,
            Action::SignOut { user } => host.sign_out(user).await,
            Action::Say { run } => {
                host.run(&self.active(run)?.id)?.report(AgentEvent::TextDelta { text: "more".into() }).await
            }
            Action::Ask { run, approval, .. } => self.ask(run, approval).await,
            Action::Finish { run, outcome } => {
                let id = &self.active(run)?.id;
                let reply = match outcome {
                    "failed" => Reply::Failed { detail: "no model".into() },
                    _ => Reply::Finished { text: "done".into() },
                };
                let run = host.run(id)?;
                host.reply(id, reply)?;
                run.ended().await;
                Ok(())
            }
            Action::Report { session } => {
                host.find_session(session)?.report(ChatEvent::Message(message(session, 0))).await
            }
        }
    }

    async fn ask(&mut self, index: usize, approval: bool) -> Result<()> {
        let request = self.active_among(index, |request| json!(request)["prompt"] == HEARD)?;
        let (run, tool) = (self.host.run(&request.id)?, format!("{}__t1", request.app));
        let mut changes = self.host.changes();
        let end = tokio::spawn(async move {
            if !approval {
                return if run.ask("Which?").await.is_ok_and(|it| it.answered) {
                    "replied"
                } else {
                    "dropped"
                };
            }
            match run.permit(&tool, &json!({})).await.map(|permission| permission.message) {
                Ok(None) => "allowed",
                Ok(Some(why)) if !why.contains("nobody") => "denied",
                _ => "dropped",
            }
        });
        loop {
            if let Change::Agent { agent_session_id: session, event, .. } = changes.next().await.unwrap()
                && let Some(id) = json!(*event)["requestId"].as_str()
            {
                let end = end.map(|end| end.unwrap()).boxed().shared();
                self.requests.push(Posed { session, id: id.into(), end });
                return Ok(());
            }
        }
    }

    /// Waits until it has been asked for as many runs as can be active, and describes each private session and
    /// each request.
    pub async fn settle(&mut self) -> Value {
        while !APPS.iter().all(|app| self.has_all_runs(app)) {
            if let Asked::Request(request) = self.runs.next().await.unwrap()
                && let Duty::RunAgent { agent_session_id, .. } = &request.duty
            {
                self.asked.insert(agent_session_id.to_string(), request.clone());
            }
        }
        let describe = |(number, info): (usize, AgentSessionInfo)| {
            let active = self.run_of(&info).map(|request| [json!(**request)["model"].take()]);
            json!([number, info.app, info.user_id, info.model, info.runs.len(), active])
        };
        let waiting: Vec<_> = self.sessions().flat_map(|(_, info)| info.waiting).collect();
        let mut ends = Vec::new();
        for Posed { id, end, .. } in &self.requests {
            let waits = waiting.iter().any(|event| json!(**event)["requestId"] == **id);
            ends.push(if waits { None } else { Some(end.clone().await) });
        }
        json!([self.sessions().map(describe).collect::<Value>(), ends])
    }

    /// Replaces each private session's id, and each reference, with its place.
    pub fn normalize(&mut self, name: &str, value: &mut Value) {
        let Some(text) = value.as_str().map(String::from) else { return };
        if name == "reference" {
            *value = self.references.len().into();
            return self.references.push(text);
        }
        self.privates.extend((name == "created").then(|| text.clone()));
        if let Some(number) = self.privates.iter().position(|id| *id == text) {
            *value = number.into();
        }
    }

    pub fn step(&self, step: &Step) -> Value {
        let back = |told: &[String], back| json!(told.iter().nth_back(back).map_or("none", String::as_str));
        match *step {
            Step::Create { user, model, ref then } => {
                let create = json!({ "op": "create", "user": user, "model": model });
                group([create].into_iter().chain(then.iter().map(|op| change(Value::Null, op))).collect())
            }
            Step::Change(n, ref op) => change(back(&self.privates, n), op),
            Step::Reply(n, answer) => {
                let posed = self.requests.iter().nth_back(n);
                let (session, id) = posed.map_or(("none", "none"), |posed| (&*posed.session, &*posed.id));
                match answer {
                    Answer::Approval(allow) => {
                        json!({ "op": "approve", "session": session, "request": id, "allow": allow })
                    }
                    Answer::Text { model } => {
                        json!({ "op": "answer", "session": session, "request": id, "text": "a", "model": model })
                    }
                }
            }
            Step::Sessions(user) => json!({ "op": "sessions", "user": user }),
            Step::Chats(user) => json!({ "op": "chats", "user": user }),
            Step::Read { user, session, limit } => {
                json!({ "op": "read-chat", "user": user, "session": session, "limit": limit })
            }
            Step::Observe { user, session } => json!({ "op": "observe", "user": user, "session": session }),
            Step::Unobserve(session) => json!({ "op": "unobserve", "session": session }),
            Step::Tools(user) => json!({ "op": "connector-tools", "user": user }),
            Step::Call(n) => {
                json!({ "op": "call-connector", "reference": back(&self.references, n), "input": "{}" })
            }
        }
    }

    fn sessions(&self) -> impl Iterator<Item = (usize, AgentSessionInfo)> {
        let info = |id: &String| self.host.agent_session(id).and_then(|session| session.info()).ok();
        self.privates.iter().enumerate().filter_map(move |(number, id)| Some((number, info(id)?)))
    }

    fn run_of(&self, info: &AgentSessionInfo) -> Option<&Arc<Request>> {
        self.asked.get(&*info.id).filter(|request| info.runs.first() == Some(&request.id))
    }

    fn has_all_runs(&self, app: &str) -> bool {
        let busy: Vec<_> =
            self.sessions().filter(|(_, its)| *its.app == *app && !its.runs.is_empty()).collect();
        busy.iter().filter_map(|(_, info)| self.run_of(info)).count() >= busy.len().min(RUNS)
    }

    fn active(&self, index: usize) -> Result<&Arc<Request>> {
        self.active_among(index, |_| true)
    }

    fn active_among(&self, index: usize, chosen: impl Fn(&Request) -> bool) -> Result<&Arc<Request>> {
        let active: Vec<_> =
            self.sessions().filter_map(|(_, info)| self.run_of(&info)).filter(|run| chosen(run)).collect();
        Ok(active[index.checked_rem(active.len()).ok_or(Error::new(Code::NoSuchTurn, "none is active"))?])
    }
}

fn change(session: Value, op: &Op) -> Value {
    let mut step = match *op {
        Op::Run { model, listen } => {
            json!({ "op": "run", "prompt": if listen { HEARD } else { "go" }, "model": model, "listen": listen })
        }
        Op::Listen(on) => json!({ "op": "listen", "on": on }),
        Op::Cancel => json!({ "op": "cancel" }),
        Op::Remove => json!({ "op": "remove-session" }),
    };
    step["session"] = session;
    step
}

/// Gives the requests for runs, and answers those that a guest waits for until the host shuts down.
fn serve(host: &Host) -> Requests {
    use DutyKind::*;
    let (mut requests, server) =
        (host.serve(&[ListChats, ReadChat, ListConnectorTools, CallConnector]), host.clone());
    tokio::spawn(async move {
        while let Some(asked) = requests.next().await {
            if let Asked::Request(request) = asked {
                server.reply(&request.id, answer(&request)).unwrap();
            }
        }
    });
    host.serve(&[RunAgent])
}

/// It lists everyone's chats, and gives more messages than were asked for: the rest is the host's job.
fn answer(request: &Request) -> Reply {
    match &request.duty {
        Duty::ListChats => {
            let chat = |(id, updated_at): (&str, _)| ChatSummary {
                session_id: id.into(),
                title: id.into(),
                updated_at,
            };
            Reply::Chats { chats: SESSIONS.into_iter().zip(0..).map(chat).collect() }
        }
        Duty::ReadChat { session_id, .. } => {
            Reply::Messages { messages: (0..3).map(|n| message(session_id, n)).collect() }
        }
        Duty::ListConnectorTools { account } => {
            let (connector, name, description) = ("mail".into(), account.clone(), String::new());
            Reply::ConnectorTools {
                tools: vec![ConnectorTool { connector, name, description, input_schema: json!({}) }],
            }
        }
        Duty::CallConnector { account, .. } => {
            Reply::ConnectorResult { output: json!([request.app, request.user_id, account]) }
        }
        other => panic!("{other:?} is not served"),
    }
}

fn message(session: &str, sent_at: u64) -> ChatMessage {
    let (id, text) = (sent_at.to_string(), format!("{session} {sent_at}"));
    ChatMessage { id, role: "user".into(), text, source: "person".into(), sent_at }
}
