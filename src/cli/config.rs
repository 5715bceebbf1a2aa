//! What `serve`, `dev` and `mcp` share: the state folder, the config file, the address, and stopping.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;
use serde::Deserialize;
use url::Url;

use super::mcp::leases::{self, Leases};
use crate::http::Server;
use crate::mcp::Mcp;
use crate::{App, Code, Error, Host, InstallOptions, Limits, Presets};

/// `--state`, `--config` and `--cache`.
#[derive(Clone, clap::Args)]
pub(super) struct HostArgs {
    /// The folder that holds apps, sessions and data [default: in the platform's data folder]
    #[arg(long, value_name = "DIR")]
    pub state: Option<PathBuf>,
    /// A TOML file of limits, and of apps' grants and settings
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// The folder of compiled components, which several state folders can share [default: in the state folder]
    #[arg(long, value_name = "DIR", env = "WAKEHOST_CACHE")]
    pub cache: Option<PathBuf>,
}

/// Those, and `--listen`.
#[derive(Clone, clap::Args)]
pub(super) struct ServerArgs {
    #[command(flatten)]
    pub host: HostArgs,
    /// An IP address and a port [default: loopback, on the port that this state folder had last]
    #[arg(long, value_name = "ADDR", value_parser = address)]
    pub listen: Option<SocketAddr>,
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let numeric = text.replacen("localhost:", "127.0.0.1:", 1);
    numeric
        .parse()
        .map_err(|_| "write an IP address and a port, as in 127.0.0.1:8080; port 0 is any free one")
}

/// The config file.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Config {
    pub limits: Limits,
    pub apps: Presets,
    pub accounts: BTreeMap<String, Account>,
}

/// An account that the workbench can sign in to.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Account {
    pub connectors: BTreeMap<String, McpServer>,
}

/// How a connector is reached.
#[derive(Clone, Deserialize)]
#[serde(try_from = "McpServerKeys")]
pub(super) enum McpServer {
    Command { program: String, arguments: Vec<String>, env: BTreeMap<String, String> },
    Url { url: Url, headers: BTreeMap<String, String> },
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct McpServerKeys {
    command: Vec<String>,
    env: BTreeMap<String, String>,
    url: Option<Url>,
    headers: BTreeMap<String, String>,
}

impl TryFrom<McpServerKeys> for McpServer {
    type Error = &'static str;

    fn try_from(McpServerKeys { command, env, url, headers }: McpServerKeys) -> Result<Self, Self::Error> {
        match (&command[..], url) {
            ([program, arguments @ ..], None) if headers.is_empty() => {
                Ok(Self::Command { program: program.clone(), arguments: arguments.to_vec(), env })
            }
            ([], Some(url)) if env.is_empty() => Ok(Self::Url { url, headers }),
            _ => Err("a connector has either a `command`, with any `env`, or a `url`, with any `headers`"),
        }
    }
}

/// The platform's folders for wakehost.
pub(super) fn folders() -> anyhow::Result<directories::ProjectDirs> {
    directories::ProjectDirs::from("", "", "wakehost").context("this user has no home folder: give --state")
}

impl HostArgs {
    pub fn state_dir(&self) -> anyhow::Result<PathBuf> {
        match &self.state {
            Some(state) => Ok(state.clone()),
            None => Ok(folders()?.data_local_dir().join("state")),
        }
    }

    pub fn read_config(&self) -> anyhow::Result<Config> {
        let Some(file) = &self.config else { return Ok(Config::default()) };
        let text =
            std::fs::read_to_string(file).map_err(|cause| format!("cannot read {}: {cause}", file.display()));
        let config = text.and_then(|text| crate::package::parse_toml(file, &text));
        Ok(config.map_err(|detail| Error::new(Code::BadRequest, detail))?)
    }

    /// Opens the state folder under the config file's limits, and applies its grants and settings.
    pub async fn open(&self) -> anyhow::Result<Configured> {
        let Config { limits, apps: presets, accounts } = self.read_config()?;
        // Once SIGXFSZ is caught, a write past `ulimit -f` fails as on a full disk, and kills nothing.
        #[cfg(unix)]
        drop(tokio::signal::unix::signal(tokio::signal::unix::SignalKind::from_raw(25))?);
        let mut builder = Host::builder(self.state_dir()?).limits(limits).presets(presets.clone());
        if let Some(cache) = &self.cache {
            builder = builder.cache_dir(cache);
        }
        let host = builder.open().await?;
        Ok(Configured { mcp: Mcp::new(&host), leases: Arc::default(), host, presets, accounts })
    }
}

/// An open host, with what the config file gives to apps.
#[derive(Clone)]
pub(super) struct Configured {
    pub host: Host,
    pub presets: Presets,
    pub accounts: BTreeMap<String, Account>,
    /// It hands out endpoints once [`Configured::bind`] has run.
    pub mcp: Mcp,
    pub leases: Arc<Leases>,
}

impl Configured {
    /// Installs or upgrades an app, with the config file's grants and settings.
    pub async fn install(&self, path: &Path) -> crate::Result<App> {
        self.presets.install(&self.host, path, InstallOptions::default()).await
    }

    /// Binds `listen`, or else the port that this state folder had last, so that tabs keep their addresses.
    pub async fn bind(&self, listen: Option<SocketAddr>) -> anyhow::Result<Server> {
        // Each connection takes a descriptor, and a shell allows as few as 256.
        if let Err(error) = rlimit::increase_nofile_limit(1 << 16) {
            tracing::warn!(%error, "cannot raise the limit on open files");
        }
        let file = self.host.state_dir().join("port");
        let last = std::fs::read_to_string(&file).ok().and_then(|text| text.trim().parse::<u16>().ok());
        let loopback = |port| SocketAddr::from((Ipv4Addr::LOCALHOST, port));
        let address = listen.unwrap_or(loopback(last.unwrap_or(0)));
        let server = match Server::bind(&self.host, address).await {
            Err(taken) if listen.is_none() && last.is_some() => {
                tracing::warn!("{taken}; tabs get new addresses on another port");
                Server::bind(&self.host, loopback(0)).await?
            }
            bound => bound?,
        };
        let port = server.address().port();
        if last != Some(port) {
            std::fs::write(&file, port.to_string())
                .map_err(|cause| Error::storage("remember the port", cause))?;
        }
        leases::offer(self, self.mcp.mount(server.presets(self.presets.clone()))).await
    }
}

/// Shuts `host` down on SIGTERM or Ctrl-C. The signals are caught from this call on, so make it before
/// announcing the server. The future ends once the host has shut down, for whatever reason.
pub(super) fn shutdown_on_signal(host: &Host) -> std::io::Result<impl Future<Output = ()> + use<>> {
    #[cfg(unix)]
    let (mut interrupt, mut terminate) = {
        use tokio::signal::unix::{SignalKind, signal};
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
    };
    #[cfg(windows)]
    let (mut interrupt, mut terminate) = {
        use tokio::signal::windows::{ctrl_c, ctrl_close};
        (ctrl_c()?, ctrl_close()?)
    };
    let host = host.clone();
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            () = host.closed() => {}
        }
        host.shutdown().await;
    })
}
