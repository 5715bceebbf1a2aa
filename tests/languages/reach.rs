//! Private sessions, transcripts and connectors through each SDK, on a host whose duties these tests serve.

use std::sync::Arc;

use serde_json::{Value, json};
use wakehost::duties::{
    Asked, ChatMessage, ChatSummary, ConnectorTool, Duty, DutyKind, Reply, Request, Requests,
};
use wakehost::{AgentEvent, ChatEvent};

use super::Opened;

/// It needs more than 32 bits.
const TIME: u64 = 1_700_000_000_123;
const SEARCH: &str = "library__search";

fn message() -> ChatMessage {
    let [id, role, text, source] = ["m8", "user", "Héllo", "person"].map(String::from);
    ChatMessage { id, role, text, source, sent_at: TIME }
}

async fn next(requests: &mut Requests) -> Arc<Request> {
    loop {
        if let Asked::Request(request) = requests.next().await.unwrap() {
            return request;
        }
    }
}

impl Opened {
    async fn post(&self, path: &str, body: &str) -> String {
        let response = self.tab.route(http::Request::post(path).body(body.to_owned().into()).unwrap()).await;
        let response = response.unwrap_or_else(|error| panic!("{path}: {error}\n{:?}", self.app.log(0)));
        assert!(response.status().is_success(), "{path}: {:?}", response.body());
        String::from_utf8(response.into_body().into()).unwrap()
    }

    /// What a route answers, once it has asked for exactly these duties, and has had these replies.
    async fn served(&self, path: &str, duties: Vec<(Duty, Reply)>) -> Value {
        let mut requests = self.host.serve(DutyKind::ALL);
        let serve = async {
            for (duty, reply) in duties {
                let request = next(&mut requests).await;
                assert_eq!((&*request.user_id, &request.duty), ("user", &duty));
                self.host.reply(&request.id, reply).unwrap();
            }
        };
        serde_json::from_str(&tokio::join!(self.post(path, ""), serve).0).unwrap()
    }

    /// The fields of a session's notices, as the guest's typed handlers have read them.
    async fn heard(&self, session: &str) -> Value {
        self.app.settle().await.unwrap();
        serde_json::from_slice(&self.app.stored(&format!("heard/{session}")).await.unwrap().unwrap()).unwrap()
    }

    async fn run_privately(&self) {
        let mut requests = self.host.serve(&[DutyKind::RunAgent]);
        let id = self.post("/agents/create", "").await;
        assert_eq!(self.post("/agents/list", "").await, json!([id]).to_string());
        let session = self.host.agent_session(&id).unwrap();
        assert_eq!(session.info().unwrap().model.unwrap(), "small");

        self.post("/agents/run", &id).await;
        let request = next(&mut requests).await;
        let Duty::RunAgent { agent, model, prompt, .. } = &request.duty else { panic!("{request:?}") };
        assert_eq!(json!([agent, model, prompt]), json!(["coder", "large", "Go"]));
        let run = self.host.run(&request.id).unwrap();
        assert!(run.permit(SEARCH, &json!(SEARCH)).await.unwrap().allowed);
        assert!(!run.permit(SEARCH, &json!("another")).await.unwrap().allowed);
        let answer = run.ask("Sure?").await.unwrap();
        assert_eq!(json!([answer.text, answer.model]), json!(["Sure? Yes.", "huge"]));
        for event in [
            AgentEvent::TextDelta { text: "Hm".into() },
            AgentEvent::ToolStarted {
                call_id: "c".into(),
                name: SEARCH.into(),
                arguments: json!({ "aB": 1 }),
            },
            AgentEvent::ToolFinished { call_id: "c".into(), name: SEARCH.into(), is_error: true },
        ] {
            run.report(event).await.unwrap();
        }
        self.host.reply(&request.id, Reply::Finished { text: "Done".into() }).unwrap();
        run.ended().await;

        self.post("/agents/listen", &id).await;
        let second = session.run("Again".into(), None).await.unwrap();
        next(&mut requests).await;
        self.post("/agents/cancel", &id).await;
        let expected = json!([
            ["started", request.id, "Go"],
            ["said", "Hm"],
            ["calls", "c", SEARCH, { "aB": 1 }],
            ["called", "c", SEARCH, true],
            ["finished", "completed", "Done"],
            ["started", second, "Again"],
            ["finished", "cancelled", "it was cancelled"],
        ]);
        assert_eq!(self.heard(&id).await, expected);
        self.post("/agents/remove", &id).await;
        assert_eq!(self.post("/agents/list", "").await, "[]");
    }

    async fn read_and_observe(&self) {
        let chats = vec![ChatSummary { session_id: "chat".into(), title: "Plans".into(), updated_at: TIME }];
        let listed = self.served("/chats/list", vec![(Duty::ListChats, Reply::Chats { chats })]).await;
        assert_eq!(listed, json!(["chat", "Plans", TIME]));
        let read = Duty::ReadChat { session_id: "chat".into(), before: Some("m9".into()), limit: 2 };
        let read =
            self.served("/chats/read", vec![(read, Reply::Messages { messages: vec![message()] })]).await;
        assert_eq!(read, json!(["m8", "user", "Héllo", "person", TIME]));

        self.post("/chats/observe", "").await;
        self.post("/wake", "Hello").await;
        let turn = self
            .host
            .next_turn_within(Some("chat"), std::time::Duration::from_secs(60))
            .await
            .unwrap()
            .unwrap();
        let id = turn.info().id.clone();
        self.chat.report(ChatEvent::TextDelta { text: "Hé".into() }).await.unwrap();
        self.chat.report(ChatEvent::Message(message())).await.unwrap();
        turn.finish().await.unwrap();
        let expected =
            json!([["began", id, "plugin"], ["wrote", "Hé"], ["sent", "Héllo", TIME], ["ended", id]]);
        assert_eq!(self.heard("chat").await, expected);
        self.post("/chats/unobserve", "").await;
        self.chat.report(ChatEvent::Message(message())).await.unwrap();
        assert_eq!(self.heard("chat").await, expected);
    }

    async fn call_a_connector(&self) {
        let [account, connector, name, description] =
            ["work", "library", "search", "Finds."].map(String::from);
        self.host.sign_in("user", &account).await.unwrap();
        let (input_schema, output) = (json!({ "type": "object" }), json!({ "found": [1] }));
        let expected = json!([connector, name, description, input_schema, output]);
        let tools = vec![ConnectorTool {
            connector: connector.clone(),
            name: name.clone(),
            description,
            input_schema,
        }];
        let list = Duty::ListConnectorTools { account: account.clone() };
        let call = Duty::CallConnector { account, connector, name, input: json!({ "query": "é" }) };
        let duties = vec![(list, Reply::ConnectorTools { tools }), (call, Reply::ConnectorResult { output })];
        assert_eq!(self.served("/connect", duties).await, expected);
    }
}

async fn reach(language: &'static str) {
    let guest = Opened::new(language).await;
    let grants = json!({ "agents": { "tools": [SEARCH] }, "transcripts": true, "connectors": true });
    guest.app.set_grants(serde_json::from_value(grants).unwrap()).await.unwrap();
    guest.run_privately().await;
    guest.read_and_observe().await;
    guest.call_a_connector().await;
}

#[tokio::test]
async fn rust_reaches_agents_transcripts_and_connectors() {
    reach("rust").await;
}

#[tokio::test]
async fn typescript_reaches_agents_transcripts_and_connectors() {
    reach("ts").await;
}

#[tokio::test]
async fn python_reaches_agents_transcripts_and_connectors() {
    reach("python").await;
}

#[test]
fn a_scenario_fails_where_a_run_or_a_connector_is_not_as_it_says() {
    let run =
        "{ route = 'POST /agents/create', capture.id = '' }, { route = 'POST /agents/run', body = '${id}' }";
    let cases = [
        ("{ run = true }".into(), "no run has started"),
        ("{ say = 'Hm' }".into(), "no run is being played"),
        ("{ called = 'library__search' }".into(), "the app did not call it"),
        ("{ connector = 'search' }".into(), "must be a connector and its tool"),
        (format!("{run}, {{ run = false }}"), "a run has started"),
        (format!("{run}, {{ run = true, equals = 'Stop' }}"), "the run's prompt differs"),
        (format!("{run}, {{ run = true }}, {{ answer = true }}"), "the agent has asked nothing"),
        (format!("{run}, {{ run = true }}, {{ end = '' }}, {{ say = 'Hm' }}"), "the run has ended"),
    ];
    let folder = tempfile::tempdir().unwrap();
    for (index, (steps, _)) in cases.iter().enumerate() {
        let scenario = format!("grants.agents = true\nstep = [{{ open = 'chat' }}, {steps}]");
        std::fs::write(folder.path().join(format!("{index}.toml")), scenario).unwrap();
    }
    let mut test = std::process::Command::new(env!("CARGO_BIN_EXE_wakehost"));
    test.arg("test").arg(super::guest("ts")).arg("--scenarios").arg(folder.path());
    let said = test.arg("--cache").arg(crate::harness::cache_dir()).output().unwrap().stdout;
    let said = String::from_utf8(said).unwrap();
    let reports = Vec::from_iter(said.split("FAILED").skip(1));
    assert_eq!(reports.len(), cases.len(), "{said}");
    for (report, (_, cause)) in reports.iter().zip(cases) {
        assert!(report.contains(cause), "{report}");
    }
}
