//! ACP, against an agent on the official TypeScript SDK. `tests/browser/acp.test.mjs` has it in the workbench.

use std::process::Command;
use std::sync::Mutex;

use serde_json::{Value, json};
use tokio::sync::Notify;
use wakehost::Message;
use wakehost::drivers::{Acp, Agent, Finish, Update, drive};
use wakehost::http::Server;
use wakehost::mcp::Mcp;

use super::{Chat, Private, answer, kinds, returning};
use crate::harness::{root, soon};

async fn with_command(command: &Command) -> (Chat, Acp) {
    let chat = Chat::new().await;
    let mcp = Mcp::new(&chat.host);
    tokio::spawn(mcp.mount(Server::bind(&chat.host, ([127, 0, 0, 1], 0).into()).await.unwrap()).run());
    let acp = Acp::new(&chat.host, &mcp, command).unwrap();
    (chat, acp)
}

async fn start(flags: &[&str]) -> (Chat, Acp) {
    with_command(Command::new("node").arg(root().join("tests/drivers/acp/agent.mjs")).args(flags)).await
}

fn call(input: Value) -> Value {
    json!({ "call": { "tool": "probe__act", "input": input } })
}

fn command(line: &str) -> Value {
    json!({ "call": { "style": "command", "input": { "command": line }, "ask": true } })
}

impl Chat {
    /// The updates of a wake's turn, in which the agent takes these steps.
    async fn steps(&self, acp: &Acp, steps: Value) -> Vec<Value> {
        let (ended, updates) = self.ask(acp, &steps.to_string()).await;
        assert_eq!(ended, Ok(Finish::Done), "{updates:?}");
        updates
    }

    async fn failure(&self, acp: &Acp, steps: Value) -> String {
        self.ask(acp, &steps.to_string()).await.0.unwrap_err().0
    }

    async fn recall(&self, acp: &Acp) -> Value {
        let updates = self.steps(acp, json!([{ "recall": true }])).await;
        serde_json::from_str(updates[0]["text"].as_str().unwrap()).unwrap()
    }

    /// Ends the turn at its first text or request for permission, which stays unanswered.
    async fn cancel(&self, acp: &Acp, steps: Value) {
        let (turn, shown, kept) =
            (self.wake(&steps.to_string()).await, Notify::new(), Mutex::new(Vec::new()));
        let report = |update: Update| {
            if matches!(update, Update::Text { .. } | Update::Permission { .. }) {
                kept.lock().unwrap().push(update);
                shown.notify_one();
            }
        };
        let stop = async {
            shown.notified().await;
            self.host.finish_turn(turn.id()).await.unwrap();
        };
        let (ended, ()) = soon("the end", async { tokio::join!(drive(acp, &turn, "", &report), stop) }).await;
        assert_eq!(ended, Ok(Finish::Cancelled));
    }
}

#[tokio::test]
async fn a_wake_is_a_prompt_once_the_tools_are_listed_and_terminate_cancels_the_rest() {
    let (chat, acp) = start(&[]).await;
    let steps = json!([{ "say": "Hm." }, call(returning("played", true)), { "untilCancelled": true }]);
    let updates = chat.steps(&acp, steps).await;
    assert_eq!(kinds(&updates), ["text", "call", "result"]);
    assert_eq!(
        (&updates[1]["name"], &updates[2]["output"]["terminate"]),
        (&json!("probe__act"), &json!(true))
    );
    chat.hears(1, "answered").await;

    let memory = chat.recall(&acp).await;
    assert!(memory["prompts"][0].as_str().unwrap().starts_with("[Sent by the mini app probe, not typed"));
    assert!(memory["tools"].as_array().unwrap().contains(&json!("probe__act")));
    assert_eq!(memory["cancels"], 1);
}

#[tokio::test]
async fn an_agent_with_mcp_on_stdio_only_gets_the_bridge() {
    let (chat, acp) = start(&["--stdio"]).await;
    assert!(chat.failure(&acp, json!([])).await.contains("it has MCP on stdio only"));
    let acp = acp.with_bridge(env!("CARGO_BIN_EXE_wakehost"));
    chat.steps(&acp, json!([call(returning("played", false))])).await;
    chat.hears(1, "answered").await;
}

#[tokio::test]
async fn a_sealed_value_is_in_no_update_however_the_agent_reports_the_call() {
    let (chat, acp) = start(&[]).await;
    let input = json!({ "hand": "scissors", "cell": 5, "program": [{ "op": "about" }] });
    for style in ["titled", "named", "wrapped", "vague", "reading"] {
        let steps = json!([
            { "call": { "tool": "probe__act", "input": input, "style": style } },
            { "call": { "tool": "probe__act", "input": input, "style": style, "ask": true } },
        ]);
        let updates = chat.steps(&acp, steps).await;
        assert_eq!(kinds(&updates), ["call", "result", "call", "permission", "decided", "result"]);
        assert!(!json!(updates).to_string().contains("scissors"), "{updates:?}");
        assert_eq!(updates[0]["arguments"]["cell"] == 5, style != "vague", "{updates:?}");
    }
    let crash = json!([{ "exit": { "status": 1, "stderr": "cannot send { hand: 'scissors' }" } }]);
    assert!(chat.failure(&acp, crash).await.ends_with("cannot send { [sealed]"));
}

#[tokio::test]
async fn a_request_for_permission_shows_its_command_and_is_refused_unless_it_is_allowed() {
    let (chat, acp) = start(&[]).await;
    let steps = json!([command("make clean # probe__act")]);
    let updates = chat.steps(&acp, steps.clone()).await;
    assert_eq!(updates[1]["name"], "make clean # probe__act");
    assert_eq!(
        updates[1]["choices"],
        json!([{ "label": "Allow", "allows": true }, { "label": "Reject", "allows": false }])
    );

    let allow = |update: Update| {
        if let Update::Permission { reply, .. } = update {
            assert!(!reply.choose(2) && reply.choose(0));
        }
    };
    let turn = chat.persons_turn().await;
    soon("the turn", drive(&acp, &turn, &steps.to_string(), &allow)).await.unwrap();
    drop(turn);
    chat.cancel(&acp, steps).await;
    let memory = chat.recall(&acp).await;
    assert_eq!((&memory["outcomes"], &memory["cancels"]), (&json!(["no", "yes", "cancelled"]), &json!(1)));
}

#[tokio::test]
async fn an_agent_that_ignores_a_cancellation_is_replaced() {
    let (chat, acp) = start(&[]).await;
    chat.cancel(&acp, json!([{ "say": "Hm." }, { "hang": true }])).await;
    assert_eq!(chat.recall(&acp).await["prompts"].as_array().unwrap().len(), 1);
}

#[tokio::test]
async fn a_crash_fails_the_turn_with_its_cause_and_the_next_turn_starts_anew() {
    let (chat, acp) = start(&[]).await;
    let cause = chat.failure(&acp, json!([{ "exit": { "status": 3, "stderr": "out of cheese\n" } }])).await;
    assert!(cause.starts_with("the agent stopped: ") && cause.ends_with(": 3: out of cheese"), "{cause}");
    let cause = chat.failure(&acp, json!([{ "exit": { "status": 0 } }])).await;
    assert_eq!(cause, "the agent stopped: it closed its output without an answer");
    assert_eq!(chat.failure(&acp, json!([{ "fail": "No credit" }])).await, "the agent failed: No credit");
    assert_eq!(chat.failure(&acp, json!([{ "stop": "refusal" }])).await, "the agent refused to answer");
    chat.hears(4, "unanswered").await;
    assert_eq!(chat.recall(&acp).await["prompts"].as_array().unwrap().len(), 3);
}

#[tokio::test]
async fn an_agent_that_cannot_start_says_why() {
    let (chat, acp) = start(&["--signed-out"]).await;
    assert!(chat.failure(&acp, json!([])).await.starts_with("the agent is not signed in"));
    // It waits for the greeting, which would otherwise race its exit, and might find a broken pipe.
    let missing = "process.stdin.once('data', () => require('./no such agent.mjs'))";
    let (chat, acp) = with_command(Command::new("node").args(["--eval", missing])).await;
    let cause = chat.failure(&acp, json!([])).await;
    assert!(cause.contains("Cannot find module"), "{cause}");
    let (chat, acp) = with_command(&Command::new(root().join("no such program"))).await;
    let cause = chat.failure(&acp, json!([])).await;
    assert!(cause.contains("os error 2"), "{cause}");
}

#[tokio::test]
async fn a_malformed_message_gets_the_protocols_error_and_the_connection_lives_on() {
    let (chat, acp) = start(&[]).await;
    let request = |method: &str| json!({ "jsonrpc": "2.0", "id": "x", "method": method, "params": { "sessionId": "s" } });
    let notice = json!({ "jsonrpc": "2.0", "method": "session/update", "params": { "update": 5 } });
    let steps = json!([
        { "malformed": "Starting up..." },
        { "malformed": r#"{"jsonrpc":"2.0","id":1,"method":7}"# },
        { "malformed": request("fs/read_text_file").to_string() },
        { "malformed": request("session/request_permission").to_string() },
        { "raw": notice.to_string() },
        { "raw": r#"{"jsonrpc":"2.0","id":"unasked","result":{}}"# },
    ]);
    assert!(chat.steps(&acp, steps).await.is_empty());
    assert_eq!(chat.recall(&acp).await["errors"], json!([-32700, -32600, -32601, -32602]));
}

#[tokio::test]
async fn each_chat_has_its_own_agent_until_it_is_forgotten() {
    let (chat, acp) = start(&[]).await;
    let first = chat.recall(&acp).await["pid"].clone();
    let other = chat.host.session("other", "user").await.unwrap();
    let turn = other.begin_turn(Message::default()).await.unwrap();
    soon("the turn", answer(&acp, turn, "[]")).await.0.unwrap();
    let memory = chat.recall(&acp).await;
    assert_eq!((&memory["pid"], memory["prompts"].as_array().unwrap().len()), (&first, 2));
    acp.forget("chat").await;
    assert_ne!(chat.recall(&acp).await["pid"], first);
}

#[tokio::test]
async fn a_private_session_is_refused() {
    let (chat, acp) = start(&[]).await;
    let failure = drive(&acp, &Private::new(&chat, "any").await, "[]", &|_| {}).await.unwrap_err();
    assert!(failure.0.contains("has tools of its own"), "{failure}");
}
