//! Starting wakehost, a peer or the floor as a server. All answer at the same addresses.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use url::Url;

use crate::bench::Bench;
use crate::client::{self, Connection};
use crate::process::{Core, Process, output};

/// The only limits that are raised.
const CONFIG: &str = "[limits]\nslots = 2000\nwake-interval = \"1us\"\n";

/// What the read rows read.
pub fn state() -> String {
    "0123456789".repeat(20)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Wakehost,
    Node,
    Workerd,
    Floor,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Wakehost => "wakehost",
            Self::Node => "Node",
            Self::Workerd => "workerd",
            Self::Floor => "floor",
        }
    }

    /// The command that serves HTTP, with its state in `folder`.
    pub fn http(self, bench: &Bench, folder: &Path) -> Result<Command> {
        let mut command;
        match self {
            Self::Wakehost => {
                let config = folder.join("config.toml");
                fs::write(&config, CONFIG)?;
                command = bench.wakehost();
                command.args(["serve", "--listen", "127.0.0.1:0", "--config"]).arg(config);
                command.arg("--state").arg(folder.join("state"));
            }
            Self::Workerd => {
                // The binary itself, without the Node script that npm puts before it.
                let peers = bench.npm_peers()?;
                let find = ["--print", "require('workerd').default"];
                command = Command::new(output(Command::new("node").args(find).current_dir(&peers))?);
                command.arg("serve").arg(peers.join("workerd.capnp")).args(["--control-fd", "1"]);
                command.arg("--directory-path").arg(format!("state={}", folder.display()));
            }
            Self::Node | Self::Floor => command = self.program(bench, "http", folder)?,
        }
        Ok(command)
    }

    /// The command that offers the app's tools on stdio.
    pub fn stdio(self, bench: &Bench, folder: &Path) -> Result<Command> {
        if self != Self::Wakehost {
            return self.program(bench, "stdio", folder);
        }
        let mut command = bench.wakehost();
        command.arg("mcp").arg(bench.guest("rust")?).arg("--state").arg(folder.join("state"));
        Ok(command)
    }

    fn program(self, bench: &Bench, mode: &str, folder: &Path) -> Result<Command> {
        let (program, first) = match self {
            Self::Node => ("node".into(), bench.npm_peers()?.join("node.mjs")),
            _ => (std::env::current_exe()?, "--floor".into()),
        };
        let mut command = Command::new(program);
        command.arg(first).arg(mode).arg(folder).env("NODE_ENV", "production");
        Ok(command)
    }
}

pub struct Server {
    kind: Kind,
    pub process: Process,
    pub port: u16,
    /// The header lines of a request to the control API.
    control: String,
}

impl Server {
    /// Returns once it listens.
    pub fn spawn(bench: &Bench, kind: Kind, core: Core, command: &mut Command) -> Result<Self> {
        let mut process = Process::spawn(bench, core, command)?;
        let ready: Value = serde_json::from_str(&process.line()?)?;
        let port = match ready["url"].as_str() {
            Some(url) => Url::parse(url)?.port(),
            None => serde_json::from_value(ready["port"].clone())?,
        };
        Self::new(kind, process, port, ready["token"].as_str().unwrap_or("none"))
    }

    /// Returns once `wakehost dev` has printed its address.
    pub fn workbench(bench: &Bench, command: &mut Command) -> Result<Self> {
        let mut process = Process::spawn(bench, Core::Any, command)?;
        let url = Url::parse(&process.line()?)?;
        let token = url.fragment().and_then(|it| it.strip_prefix("token=")).context("there is no token")?;
        Self::new(Kind::Wakehost, process, url.port(), token)
    }

    fn new(kind: Kind, process: Process, port: Option<u16>, token: &str) -> Result<Self> {
        let control = format!("authorization: Bearer {token}\r\n");
        Ok(Self { kind, process, port: port.context("the server names no port")?, control })
    }

    /// A server with nothing in it.
    pub fn empty(bench: &Bench, kind: Kind, core: Core) -> Result<Self> {
        Self::spawn(bench, kind, core, &mut kind.http(bench, &bench.folder()?)?)
    }

    /// A server whose app runs and holds [`state`], and the address of a tab.
    pub fn running(bench: &Bench, kind: Kind, folder: &Path) -> Result<(Self, String)> {
        let server = Self::spawn(bench, kind, Core::Server, &mut kind.http(bench, folder)?)?;
        let tab = client::run(bench, Core::Client, async || {
            let mut connection = server.connect().await?;
            server.install(&mut connection, &bench.guest("rust")?).await?;
            let tab = server.open(&mut connection, "chat", "bench").await?;
            connection.call("PUT", &format!("{tab}api/store/state"), &state()).await?;
            Ok(tab)
        })?;
        Ok((server, tab))
    }

    /// A connection to the control API.
    pub async fn connect(&self) -> Result<Connection> {
        Connection::open(self.port, &self.control).await
    }

    /// Connections without the token, as pages have.
    pub async fn pages(&self, count: usize) -> Result<Vec<Connection>> {
        Connection::open_many(self.port, "", count).await
    }

    /// A peer is its one app already.
    pub async fn install(&self, connection: &mut Connection, app: &Path) -> Result<()> {
        if self.kind == Kind::Wakehost {
            connection.call("POST", "/v1/apps", &json!({ "path": app }).to_string()).await?;
        }
        Ok(())
    }

    /// Registers a chat, opens an app in it, and gives the tab's path.
    pub async fn open(&self, connection: &mut Connection, chat: &str, app: &str) -> Result<String> {
        if self.kind != Kind::Wakehost {
            return Ok(format!("/t/{chat}/"));
        }
        connection.call("PUT", &format!("/v1/sessions/{chat}"), r#"{"userId":"ann"}"#).await?;
        path_of(connection, &format!("/v1/sessions/{chat}/tabs/{app}")).await
    }

    /// Installs the guest once more, as `id`, and opens it.
    pub async fn add(&self, bench: &Bench, guest: &'static str, id: &str) -> Result<String> {
        let mut connection = self.connect().await?;
        self.install(&mut connection, &bench.copy(guest, id)?).await?;
        self.open(&mut connection, "chat", id).await
    }
}

/// The path of the `url` that a `PUT` gives.
pub async fn path_of(connection: &mut Connection, resource: &str) -> Result<String> {
    let reply: Value = connection.json("PUT", resource, "").await?;
    Ok(Url::parse(reply["url"].as_str().context("no url")?)?.path().into())
}

/// Reads the state from a server that has just started.
pub async fn first_reply(port: u16, tab: &str) -> Result<()> {
    let mut connection = Connection::open(port, "").await?;
    let reply = connection.call("GET", &format!("{tab}api/store/state"), "").await?;
    ensure!(reply == state().as_bytes(), "the state has not outlived the restart");
    Ok(())
}
