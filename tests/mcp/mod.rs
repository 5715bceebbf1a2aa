//! Managed MCP through the library. The `.test.mjs` files beside this one use the binary and real clients.

use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream};
use wakehost::http::Server;
use wakehost::mcp::{Endpoint, Mcp, WakeRoute};
use wakehost::{Change, Code, Ending, Host, Tab};

use crate::harness::{AppFolder, Scratch, change, run, soon};
use crate::http::served::{Served, wakehost};

/// A client on an endpoint's stdio transport, and the id of its latest request.
struct Client(BufReader<DuplexStream>, u32);

impl Client {
    fn connect(endpoint: &Endpoint) -> Self {
        let (ours, theirs) = tokio::io::duplex(1 << 16);
        let endpoint = endpoint.clone();
        tokio::spawn(async move { endpoint.serve(theirs).await });
        Self(BufReader::new(ours), 0)
    }

    async fn send(&mut self, message: Value) {
        self.0.write_all(format!("{message}\n").as_bytes()).await.unwrap();
    }

    async fn ask(&mut self, method: &str, params: Value) -> Value {
        self.1 += 1;
        self.send(json!({"jsonrpc": "2.0", "id": self.1, "method": method, "params": params})).await;
        let mut line = String::new();
        soon("an answer", self.0.read_line(&mut line)).await.unwrap();
        serde_json::from_str(&line).unwrap()
    }

    async fn call(&mut self, name: &str, arguments: Value) -> Value {
        self.ask("tools/call", json!({"name": name, "arguments": arguments})).await
    }

    /// Has the probe wake the chat, and takes that wake.
    async fn take_wake(&mut self, tab: &Tab) {
        run(tab, json!([{"op": "wake", "user": "ann", "session": "chat", "message": "Go", "tools": ["t1"]}]))
            .await;
        let answer = self.call("wait_for_wake", json!({})).await;
        assert!(answer["result"]["content"][0]["text"].as_str().unwrap().ends_with("> Go"), "{answer}");
    }
}

async fn open(scratch: &Scratch, mcp: Mcp, route: WakeRoute) -> (Endpoint, Tab) {
    mcp.mount(Server::bind(scratch, ([127, 0, 0, 1], 0).into()).await.unwrap());
    let chat = scratch.session("chat", "ann").await.unwrap();
    let tab = chat.open(&scratch.probe("probe", "").await).await.unwrap();
    (mcp.endpoint(&chat, route).await.unwrap(), tab)
}

fn next_ending(host: &Host) -> impl Future<Output = Ending> + use<> {
    let mut changes = host.changes();
    async move {
        match change(&mut changes, |change| matches!(change, Change::WakeEnded { .. })).await {
            Change::WakeEnded { ending, .. } => ending,
            _ => unreachable!(),
        }
    }
}

#[tokio::test]
async fn a_turn_ends_once_its_agent_is_idle() {
    let host = Scratch::new().await;
    let (endpoint, tab) =
        open(&host, Mcp::with_idle_time(&host, Duration::from_millis(50)), WakeRoute::Wait).await;
    let (mut client, ending) = (Client::connect(&endpoint), next_ending(&host));
    client.take_wake(&tab).await;
    assert_eq!(ending.await, Ending::Unanswered);
}

#[tokio::test]
async fn a_turn_ends_when_its_client_disconnects() {
    let host = Scratch::new().await;
    let (endpoint, tab) = open(&host, Mcp::with_idle_time(&host, Duration::MAX), WakeRoute::Wait).await;
    let (mut client, ending) = (Client::connect(&endpoint), next_ending(&host));
    client.take_wake(&tab).await;
    drop(client);
    assert_eq!(ending.await, Ending::Unanswered);
}

#[tokio::test]
async fn a_turn_that_was_given_back_ends_with_its_answer_and_not_with_another_tools_terminate() {
    let host = Scratch::new().await;
    let (endpoint, tab) = open(&host, Mcp::with_idle_time(&host, Duration::MAX), WakeRoute::Wait).await;
    let (mut client, ending) = (Client::connect(&endpoint), next_ending(&host));
    let is_active = || endpoint.session().info().unwrap().active_turn.is_some();
    client.take_wake(&tab).await;
    let params = json!({"requestId": client.1});
    client.send(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params})).await;
    client.call("probe__t2", json!({"program": [{"op": "result", "terminate": true}]})).await;
    assert!(is_active());
    client.call("probe__t1", json!({"program": []})).await;
    assert_eq!((ending.await, is_active()), (Ending::Answered, false));
}

#[tokio::test]
async fn whoever_drives_an_agent_hears_of_its_list_and_of_terminate() {
    let host = Scratch::new().await;
    let (endpoint, _) = open(&host, Mcp::new(&host), WakeRoute::HostApplication).await;
    let (mut client, listed, terminated) =
        (Client::connect(&endpoint), endpoint.listed(), endpoint.terminated());
    client.ask("tools/list", json!({})).await;
    soon("the list", listed).await;
    client.call("probe__t1", json!({"program": [{"op": "result", "terminate": true}]})).await;
    soon("terminate", terminated).await;
}

#[tokio::test]
async fn the_tool_policy_holds_over_mcp() {
    let host = Scratch::with(|builder| builder.tool_policy(|_, tool| tool.name == "probe__t1")).await;
    let (endpoint, _) = open(&host, Mcp::new(&host), WakeRoute::HostApplication).await;
    let mut client = Client::connect(&endpoint);
    let list = client.ask("tools/list", json!({})).await.to_string();
    assert!(list.contains("probe__t1") && !list.contains("probe__t2"), "{list}");
    assert_eq!(client.call("probe__t2", json!({})).await["error"]["code"], -32602);
}

#[tokio::test]
async fn an_endpoint_needs_a_server() {
    let host = Scratch::new().await;
    let chat = host.session("chat", "ann").await.unwrap();
    let refusal = Mcp::new(&host).endpoint(&chat, WakeRoute::Wait).await.err();
    assert_eq!(refusal.map(|error| error.code), Some(Code::Unavailable));
}

#[tokio::test]
async fn a_bridge_names_an_app_that_it_cannot_open_once() {
    let served = Served::start("").await;
    for (manifest, why) in [("id = 'a'\nversion = '0.1.0'", ": it has no"), ("id = ", ": wakehost.toml:1")] {
        let app = AppFolder::new(manifest, "");
        std::fs::remove_file(app.path().join("app.wasm")).unwrap();
        let mut bridge = wakehost();
        bridge.args(["mcp", "--state"]).args([&served.home.state(), app.path()]);
        let mut bridge = bridge.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let _client = bridge.stdin.take();
        let said =
            String::from_utf8(soon("its exit", bridge.wait_with_output()).await.unwrap().stderr).unwrap();
        let parts: Vec<_> = said.split(app.path().to_str().unwrap()).collect();
        assert!(matches!(parts[..], [_, rest] if rest.starts_with(why)), "{said}");
    }
}
