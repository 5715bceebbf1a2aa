//! D5: what an app may do by default, asks and grants, settings and secrets.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};
use tokio::net::TcpListener;
use wakehost::{Code, Grants, InstallOptions};

use super::stage::{Stage, field, refused};
use super::steps::*;
use crate::harness::{AppFolder, run};

const INTERFACES: [&str; 3] = ["agents", "transcripts", "connectors"];
const SETTINGS: &str = r#"
[settings.region]
description = "Where the server is"

[settings.token]
description = "The server's token"
secret = true
"#;

/// A server on the loopback address, which counts its requests.
pub struct Server {
    port: u16,
    requests: Arc<AtomicUsize>,
}

impl Server {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let server = Self { port: listener.local_addr().unwrap().port(), requests: Arc::default() };
        let requests = server.requests.clone();
        let count = async move || _ = requests.fetch_add(1, Ordering::SeqCst);
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(count)).into_future());
        server
    }

    fn origin(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// The `[asks]` of a manifest that wants to reach it.
    pub fn asked(&self) -> String {
        format!("[asks]\nhttp = ['{}']", self.origin())
    }

    pub fn granted(&self) -> Grants {
        grants(json!({ "http": [self.origin()] }))
    }

    /// The step that sends it a request.
    pub fn fetch(&self) -> Value {
        json!({ "op": "fetch", "url": self.origin() })
    }

    pub fn requests(&self) -> usize {
        self.requests.load(Ordering::SeqCst)
    }
}

fn grants(written: Value) -> Grants {
    serde_json::from_value(written).unwrap()
}

fn settings(pairs: &[(&str, &str)]) -> BTreeMap<String, String> {
    pairs.iter().map(|&(name, value)| (name.into(), value.into())).collect()
}

fn setting(name: &str) -> Value {
    json!({ "op": "setting", "name": name })
}

/// The interfaces whose functions do not all answer `not_granted`.
async fn usable(stage: &Stage) -> Vec<&'static str> {
    let mut usable = Vec::new();
    for interface in INTERFACES {
        let step = json!({ "op": "granted", "interface": interface, "user": "user-1", "session": "chat-1" });
        let results = stage.step(step).await;
        if results.as_array().unwrap().iter().any(|result| result["error"] != "not_granted") {
            usable.push(interface);
        }
    }
    usable
}

#[tokio::test]
async fn d5_by_default_an_app_has_clocks_randomness_and_its_folder_and_nothing_else() {
    let stage = Stage::new().await;
    let server = Server::start().await;
    let connect = json!({ "op": "connect", "port": server.port });
    let results = stage
        .run(json!([op("environment"), op("environment"), op("preopens"), server.fetch(), connect]))
        .await;
    let seen = &results[0];
    assert_eq!(json!([seen["variables"], seen["arguments"], seen["stdin"]]), json!([[], [], ""]));
    assert!(seen["now"].as_u64().unwrap() > 1_700_000_000);
    assert_ne!(seen["random"], results[1]["random"]);
    assert_eq!(results[2], json!(["/data"]));
    assert_eq!(field(results.as_array().unwrap(), "/error"), ["HttpRequestDenied", "PermissionDenied"]);
    assert_eq!(server.requests(), 0);
    assert!(usable(&stage).await.is_empty());
}

#[tokio::test]
async fn d5_an_interface_needs_both_the_ask_and_the_grant() {
    let stage = Stage::new().await;
    let all = grants(json!({ "agents": true, "transcripts": true, "connectors": true }));
    stage.app.set_grants(all).await.unwrap();
    assert!(usable(&stage).await.is_empty());
    stage.host.probe("probe", "[asks]\nagents = true\ntranscripts = true\nconnectors = true").await;
    stage.app.set_grants(Grants::default()).await.unwrap();
    assert!(usable(&stage).await.is_empty());
}

#[tokio::test]
async fn d5_an_origin_needs_both_the_ask_and_the_grant_at_each_call() {
    let mut stage = Stage::new().await;
    let server = Server::start().await;
    let reaches = async |stage: &Stage| stage.step(server.fetch()).await["status"] == 200;
    stage.app.set_grants(server.granted()).await.unwrap();
    assert!(!reaches(&stage).await);
    stage.app.set_grants(Grants::default()).await.unwrap();
    stage.host.probe("probe", &server.asked()).await;
    assert!(!reaches(&stage).await);
    stage.app.set_grants(server.granted()).await.unwrap();
    assert!(reaches(&stage).await);
    stage.restart().await;
    assert!(reaches(&stage).await);
    stage.app.set_grants(Grants::default()).await.unwrap();
    assert!(!reaches(&stage).await);
    assert_eq!(server.requests(), 2);
}

#[tokio::test]
async fn d5_an_upgrade_keeps_its_grants_and_gets_no_more_by_asking() {
    let stage = Stage::new().await;
    let (old, new) = (Server::start().await, Server::start().await);
    let options = InstallOptions { grants: Some(old.granted()), ..Default::default() };
    stage.host.install_with(AppFolder::probe("probe", &old.asked()), options).await.unwrap();
    let more = format!("[asks]\nhttp = ['{}', '{}']\ntranscripts = true", old.origin(), new.origin());
    let status = stage.host.probe("probe", &more).await.status();
    assert_eq!((status.asks.http.len(), status.grants), (2, old.granted()));
    stage.run(json!([old.fetch(), new.fetch()])).await;
    assert_eq!((old.requests(), new.requests()), (1, 0));
    assert!(usable(&stage).await.is_empty());
}

#[tokio::test]
async fn a_guest_reads_the_settings_that_it_declares_and_no_other_apps() {
    let mut stage = Stage::new().await;
    stage.host.probe("probe", SETTINGS).await;
    let other = stage.chat.open(&stage.host.probe("other", SETTINGS).await).await.unwrap();
    let all = json!([setting("region"), setting("token"), setting("undeclared")]);
    stage.app.set_settings(settings(&[("region", "north"), ("token", "s3cr3t-value")])).await.unwrap();
    refused(
        stage.app.set_settings(settings(&[("undeclared", "x")])).await,
        Code::BadRequest,
        &["undeclared"],
    );
    assert_eq!(run(&other, all.clone()).await, json!([null, null, null]));
    stage.restart().await;
    assert_eq!(stage.run(all.clone()).await, json!(["north", "s3cr3t-value", null]));
    stage.host.probe("probe", "").await;
    assert_eq!(stage.run(all).await, json!([null, null, null]));
}

#[tokio::test]
async fn a_secret_shows_in_no_status_log_or_error() {
    let stage = Stage::new().await;
    stage.host.probe("probe", SETTINGS).await;
    let secret = "s3cr3t-value";
    stage.app.set_settings(settings(&[("region", "north"), ("token", secret)])).await.unwrap();
    let shown = BTreeMap::from([("region".into(), Some("north".into())), ("token".into(), None)]);
    assert_eq!(stage.app.status().settings, shown);

    let print = |text: &str| json!({ "op": "print", "text": text });
    stage.run(json!([log(format!("logs {secret}")), print("prints s3cr3t"), print("-value\n")])).await;
    let failed = stage.fails(json!([{ "op": "fail", "message": format!("fails with {secret}") }])).await;
    let panicked = stage.fails(json!([{ "op": "panic", "message": format!("panics with {secret}") }])).await;
    let seen = json!([stage.app.log(0), stage.app.status(), failed, panicked]).to_string();
    assert!(!seen.contains("s3cr3t"), "{seen}");
    super::stage::mentions(&seen, &["logs ", "prints ", "fails with ", "panics with "]);
}

#[tokio::test]
async fn an_upgrade_cannot_show_a_secret_by_declaring_it_plain() {
    let stage = Stage::new().await;
    stage.host.probe("probe", SETTINGS).await;
    stage.app.set_settings(settings(&[("token", "s3cr3t-value")])).await.unwrap();
    let app = stage.host.probe("probe", &SETTINGS.replace("secret = true", "")).await;
    assert!(!json!(app.status()).to_string().contains("s3cr3t"));
}

#[tokio::test]
async fn s9_uninstalling_drops_grants_and_secrets() {
    let stage = Stage::new().await;
    let server = Server::start().await;
    let manifest = format!("{SETTINGS}{}", server.asked());
    stage.host.probe("probe", &manifest).await;
    stage.app.set_grants(server.granted()).await.unwrap();
    stage.app.set_settings(settings(&[("token", "s3cr3t-value")])).await.unwrap();
    stage.app.uninstall(false).await.unwrap();
    let tab = stage.chat.open(&stage.host.probe("probe", &manifest).await).await.unwrap();
    assert_eq!(run(&tab, json!([setting("token"), server.fetch()])).await[0], json!(null));
    assert_eq!(server.requests(), 0);
}
