//! A `wakehost serve` process on a temporary state folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Output, Stdio};

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use super::wire::{Page, Reply, client, send};
use crate::harness::{AppFolder, Scratch, cache_dir, soon};

/// The binary, with the tests' compile cache. Its process is killed when its `Child` is dropped.
pub fn wakehost() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wakehost"));
    command.env("WAKEHOST_CACHE", cache_dir()).stdin(Stdio::null()).kill_on_drop(true);
    command
}

/// A state folder, with a config file and the server's log beside it.
pub struct Home(TempDir);

impl Home {
    pub fn new(config: &str) -> Self {
        let home = Self(tempfile::Builder::new().prefix("a sérver ").tempdir().unwrap());
        home.configure(config);
        home
    }

    pub fn configure(&self, config: &str) {
        fs::write(self.0.path().join("config.toml"), config).unwrap();
    }

    pub fn state(&self) -> PathBuf {
        self.0.path().join("state")
    }

    /// What the latest server has written to stderr.
    pub fn log(&self) -> String {
        fs::read_to_string(self.0.path().join("log")).unwrap()
    }

    /// `wakehost serve` on this folder.
    pub fn serve(&self) -> Command {
        let mut command = wakehost();
        command.current_dir(&self.0).args(["serve", "--state", "state", "--config", "config.toml"]);
        command
    }

    /// Runs a `serve` with these arguments, which must end by itself.
    pub async fn refused(&self, arguments: &[&str]) -> Output {
        soon("serve to end", self.serve().args(arguments).output()).await.unwrap()
    }
}

/// A running server, which is killed when this is dropped.
pub struct Served {
    child: Child,
    client: reqwest::Client,
    pub url: String,
    pub token: String,
    pub home: Home,
}

impl Served {
    /// With this config file, and no app.
    pub async fn start(config: &str) -> Self {
        Self::in_home(Home::new(config), &[]).await
    }

    /// With the probe installed, and open in the session `chat` of the user `ann`.
    pub async fn with_probe(config: &str) -> (Self, Page) {
        let served = Self::start(config).await;
        served.install_probe("probe").await;
        let page = served.open("chat", "ann", "probe").await;
        (served, page)
    }

    /// With these apps on the command line.
    pub async fn in_home(home: Home, apps: &[&Path]) -> Self {
        let mut command = home.serve();
        command.args(apps);
        Self::spawn(home, command).await
    }

    /// With this command, which is the home's [`Home::serve`] with additions.
    pub async fn spawn(home: Home, mut command: Command) -> Self {
        command.stdout(Stdio::piped()).stderr(fs::File::create(home.0.path().join("log")).unwrap());
        let mut child = command.spawn().unwrap();
        let mut line = String::new();
        soon("the ready line", BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line))
            .await
            .unwrap();
        let ready: Value = serde_json::from_str(&line).unwrap_or_else(|_| panic!("{line}{}", home.log()));
        let text = |name: &str| ready[name].as_str().unwrap().to_owned();
        Self { child, client: client(), url: text("url"), token: text("token"), home }
    }

    pub fn pid(&self) -> u32 {
        self.child.id().unwrap()
    }

    /// Ends the process at once, as SIGKILL does.
    pub async fn kill(mut self) -> Home {
        self.child.kill().await.unwrap();
        self.home
    }

    /// Sends a signal, such as `TERM`, and waits for the process to end. Gives its status and further stdout.
    #[cfg(unix)]
    pub async fn signal(self, name: &str) -> (ExitStatus, Vec<u8>, Home) {
        let script = format!("kill -{name} {}", self.pid());
        assert!(Command::new("sh").args(["-c", &script]).status().await.unwrap().success());
        let output = soon("the server to stop", self.child.wait_with_output()).await.unwrap();
        (output.status, output.stdout, self.home)
    }

    /// A request with the token, such as `GET /v1/apps`.
    pub fn request(&self, line: &str) -> RequestBuilder {
        self.anonymous(line).bearer_auth(&self.token)
    }

    /// The same without the token.
    pub fn anonymous(&self, line: &str) -> RequestBuilder {
        let (method, path) = line.split_once(' ').unwrap();
        self.client.request(Method::from_bytes(method.as_bytes()).unwrap(), format!("{}{path}", self.url))
    }

    /// Sends a request with no body.
    pub async fn ask(&self, line: &str) -> Reply {
        send(self.request(line)).await
    }

    /// Sends a request with a JSON body.
    pub async fn tell(&self, line: &str, body: Value) -> Reply {
        send(self.request(line).json(&body)).await
    }

    /// Installs a folder, and gives the app's status.
    pub async fn install(&self, app: impl AsRef<Path>) -> Value {
        self.tell("POST /v1/apps", json!({ "path": app.as_ref() })).await.ok()
    }

    pub async fn install_probe(&self, id: &str) -> Value {
        self.install(probe(id, "").await).await
    }

    /// Registers a session, and opens an app in it.
    pub async fn open(&self, session: &str, user: &str, app: &str) -> Page {
        self.tell(&format!("PUT /v1/sessions/{session}"), json!({ "userId": user })).await.ok();
        self.page(&self.ask(&format!("PUT /v1/sessions/{session}/tabs/{app}")).await.ok())
    }

    /// The page of a tab that the control API has described.
    pub fn page(&self, tab: &Value) -> Page {
        Page { url: tab["url"].as_str().unwrap().into(), client: self.client.clone() }
    }
}

/// The probe's folder, once the cache holds it: servers that start together would each compile it.
pub async fn probe(id: &str, more: &str) -> AppFolder {
    static COMPILED: tokio::sync::OnceCell<()> = tokio::sync::OnceCell::const_new();
    COMPILED.get_or_init(async || _ = Scratch::new().await.probe("probe", "").await).await;
    AppFolder::probe(id, more)
}
