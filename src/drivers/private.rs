//! Runs an [`Agent`] in an app's private session (A4, A5).

use std::sync::{Arc, LazyLock};

use async_trait::async_trait;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::Notify;

use super::{Agent, Failure, Finish, Seat, Update, drive};
use crate::contract::ids;
use crate::duties::{ConnectorTool, Duty, Reply, Request};
use crate::{AgentEvent, Code, Error, Host, Id, Source, ToolInfo, ToolOutput, TurnInfo};

/// The bytes of one `text.delta`, well below the limit `event`.
const DELTA: usize = 16 << 10;

/// Its name has no `__`, so no app's or connector's can be the same.
static ASK_PERSON: LazyLock<Arc<ToolInfo>> = LazyLock::new(|| {
    let schema = json!({ "type": "object", "properties": { "question": { "type": "string" } }, "required": ["question"] });
    hosts_tool("ask_person".into(), "Asks the person a question, and gives their answer.".into(), schema)
});

fn hosts_tool(name: String, description: String, input_schema: Value) -> Arc<ToolInfo> {
    let (app, sealed) = (Id::default(), Vec::new());
    Arc::new(ToolInfo {
        name,
        app,
        description,
        input_schema,
        output_schema: None,
        sealed,
        annotations: None,
    })
}

/// The services that accounts have connected. An agent sees their tools as `<connector>__<tool>`.
/// `()` stands for none.
#[async_trait]
pub trait Connectors: Send + Sync {
    /// The tools of an account.
    async fn tools(&self, account: &str) -> Result<Vec<ConnectorTool>, Failure>;

    /// Calls one of those.
    async fn call(&self, account: &str, tool: &ConnectorTool, input: &Value) -> Result<ToolOutput, Failure>;
}

#[async_trait]
impl Connectors for () {
    async fn tools(&self, _: &str) -> Result<Vec<ConnectorTool>, Failure> {
        Ok(Vec::new())
    }

    async fn call(&self, _: &str, tool: &ConnectorTool, _: &Value) -> Result<ToolOutput, Failure> {
        Err(Error::unknown_tool(&tool.name).into())
    }
}

fn qualified(tool: &ConnectorTool) -> String {
    format!("{}__{}", tool.connector, tool.name)
}

/// A run of a private session, as an agent's seat.
struct Private<'a> {
    info: TurnInfo,
    model: Mutex<Option<String>>,
    host: &'a Host,
    run: crate::Run,
    connectors: &'a dyn Connectors,
    granted: &'a [String],
    /// The account, and those of its tools that the grant names; or why there are none.
    connected: Result<(String, Vec<ConnectorTool>), Failure>,
    /// What the agent has said since its last call.
    message: Mutex<String>,
    unsent: Mutex<String>,
    said: Notify,
    /// Held while text is sent, so that a call's events come after the text before it.
    sending: tokio::sync::Mutex<()>,
}

impl Private<'_> {
    fn say(&self, text: &str) {
        self.message.lock().push_str(text);
        self.unsent.lock().push_str(text);
        self.said.notify_one();
    }

    async fn send_text(&self) -> crate::Result<()> {
        let _sending = self.sending.lock().await;
        let unsent = std::mem::take(&mut *self.unsent.lock());
        let mut rest = unsent.as_str();
        while !rest.is_empty() {
            let (text, later) = rest.split_at(rest.floor_char_boundary(DELTA));
            self.run.report(AgentEvent::TextDelta { text: text.into() }).await?;
            rest = later;
        }
        Ok(())
    }

    fn is_hosts(&self, name: &str) -> bool {
        let is_apps = self.info.tools.iter().any(|tool| tool.name == name && !tool.app.is_empty());
        !is_apps && (name == ASK_PERSON.name || self.granted.iter().any(|granted| granted == name))
    }

    async fn ask(&self, arguments: &Value) -> Result<ToolOutput, Failure> {
        let question = arguments["question"].as_str();
        let answer = self.run.ask(question.ok_or(Failure("give the `question`, as text".into()))?).await?;
        if answer.model.is_some() {
            *self.model.lock() = answer.model;
        }
        Ok(ToolOutput { text: answer.text, is_error: !answer.answered, ..ToolOutput::default() })
    }

    async fn use_connector(&self, name: &str, arguments: &Value) -> Result<ToolOutput, Failure> {
        let (account, tools) = self.connected.as_ref().map_err(Failure::clone)?;
        let tool =
            tools.iter().find(|tool| qualified(tool) == name).ok_or_else(|| Error::unknown_tool(name))?;
        if let Some(refusal) = self.run.permit(name, arguments).await?.message {
            return Err(Failure(refusal));
        }
        // An approval can wait for long, and so can a call.
        let still_signed_in = || match self.run.account()? == *account {
            true => Ok(()),
            false => Err(Error::new(Code::Revoked, "the user has switched accounts")),
        };
        still_signed_in()?;
        let (call_id, name) = (ids::random().to_string(), name.to_owned());
        let started = AgentEvent::ToolStarted {
            call_id: call_id.clone(),
            name: name.clone(),
            arguments: arguments.clone(),
        };
        self.run.report(started).await?;
        let output = self.connectors.call(account, tool, arguments).await;
        let output = still_signed_in().map_err(Failure::from).and(output);
        let is_error = output.as_ref().map_or(true, |output| output.is_error);
        self.run.report(AgentEvent::ToolFinished { call_id, name, is_error }).await?;
        output
    }

    async fn answer(&self, agent: &dyn Agent, report: &(dyn Fn(Update) + Sync)) -> Result<Finish, Failure> {
        let report = |update: Update| {
            if let Update::Text { text } = &update {
                self.say(text);
            }
            report(update);
        };
        let answered = tokio_util::sync::CancellationToken::new();
        let answer = async {
            let _answered = answered.drop_guard_ref();
            drive(agent, self, self.info.prompt.as_deref().unwrap_or_default(), &report).await
        };
        let stream = async {
            while answered.run_until_cancelled(self.said.notified()).await.is_some() {
                self.send_text().await?;
            }
            self.send_text().await
        };
        let (finish, streamed) = tokio::join!(answer, stream);
        let finish = finish?;
        streamed?;
        if finish == Finish::Done {
            self.host.reply(&self.info.id, Reply::Finished { text: self.message.lock().clone() })?;
        }
        Ok(finish)
    }
}

#[async_trait]
impl Seat for Private<'_> {
    fn info(&self) -> &TurnInfo {
        &self.info
    }

    fn shown_arguments(&self, name: &str, arguments: &Value) -> Value {
        if self.is_hosts(name) { arguments.clone() } else { self.run.shown_arguments(name, arguments) }
    }

    async fn call(&self, name: &str, arguments: &Value) -> crate::Result<ToolOutput> {
        self.send_text().await?;
        self.message.lock().clear();
        if !self.is_hosts(name) {
            return self.run.call(name, arguments).await;
        }
        let output = match name == ASK_PERSON.name {
            true => self.ask(arguments).await,
            false => self.use_connector(name, arguments).await,
        };
        let failed = |Failure(text)| ToolOutput { text, is_error: true, ..ToolOutput::default() };
        Ok(ToolOutput { shown_arguments: arguments.clone(), ..output.unwrap_or_else(failed) })
    }

    async fn ended(&self) {
        self.run.ended().await;
    }

    fn model(&self) -> Option<String> {
        self.model.lock().clone()
    }
}

/// Has `agent` do the duty [`Duty::RunAgent`] of `request`, tells `report` each step, and replies.
///
/// The agent is offered the app's tools, `ask_person`, and those tools of `connectors` that the app's grant names,
/// each use of which needs an approval. What it says after its last call is the run's result.
pub async fn drive_private(
    agent: &dyn Agent,
    host: &Host,
    request: &Request,
    connectors: &dyn Connectors,
    report: &(dyn Fn(Update) + Sync),
) -> Result<Finish, Failure> {
    let Duty::RunAgent { agent_session_id, model, prompt, tools, host_tools, .. } = &request.duty else {
        return Err(Failure(format!("`{}` is no run", request.duty.kind())));
    };
    let Ok(run) = host.run(&request.id) else { return Ok(Finish::Cancelled) };
    let answer = async {
        let connected = granted_tools(&run, connectors, host_tools).await;
        let theirs = connected.iter().flat_map(|(_, tools)| tools);
        let theirs = theirs
            .map(|tool| hosts_tool(qualified(tool), tool.description.clone(), tool.input_schema.clone()));
        let info = TurnInfo {
            id: request.id.clone(),
            session_id: agent_session_id.clone(),
            user_id: request.user_id.clone(),
            source: Source::Plugin,
            app: Some(request.app.clone()),
            delivery: None,
            key: None,
            message: None,
            prompt: Some(prompt.clone()),
            answer_tools: Vec::new(),
            tools: tools.iter().cloned().chain(theirs).chain([ASK_PERSON.clone()]).collect(),
        };
        let private = Private {
            info,
            model: Mutex::new(model.clone()),
            host,
            run: run.clone(),
            connectors,
            granted: host_tools,
            connected,
            message: Mutex::default(),
            unsent: Mutex::default(),
            said: Notify::new(),
            sending: tokio::sync::Mutex::default(),
        };
        private.answer(agent, report).await
    };
    let answered = tokio::select! {
        biased;
        answered = answer => answered,
        () = run.ended() => return Ok(Finish::Cancelled),
    };
    let Err(failure) = answered else { return answered };
    // The reply is refused where the run was cancelled, and that is then why the agent has failed.
    match host.reply(&request.id, Reply::Failed { detail: failure.0.clone() }) {
        Ok(()) => Err(failure),
        Err(_) => Ok(Finish::Cancelled),
    }
}

async fn granted_tools(
    run: &crate::Run,
    connectors: &dyn Connectors,
    granted: &[String],
) -> Result<(String, Vec<ConnectorTool>), Failure> {
    let account = run.account()?;
    let mut tools = if granted.is_empty() { Vec::new() } else { connectors.tools(&account).await? };
    tools.retain(|tool| granted.contains(&qualified(tool)));
    Ok((account, tools))
}
