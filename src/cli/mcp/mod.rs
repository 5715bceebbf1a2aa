//! `wakehost mcp`: a bridge from one MCP client's stdio to the one host of a state folder (S1).
//!
//! The bridge takes a *lease* from the host, which is a chat with the named apps open, and then only copies
//! bytes between its stdio and that chat's endpoint. The lease ends with its connection, however the bridge does.

mod beacon;
mod bridge;
mod launch;
pub(super) mod leases;
mod relay;

use std::path::{PathBuf, absolute};

use url::Url;

use self::leases::Request;
use self::relay::Relay;
use super::config::HostArgs;
use crate::mcp::WakeRoute;
use crate::mcp::greeting::Greeting;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Folders or .wakeapp files to install or upgrade, and open in this client's chat
    #[arg(value_name = "APP", required_unless_present_any = ["endpoint", "as_host"])]
    apps: Vec<PathBuf>,
    /// Send wakes on Claude Code's channel, instead of offering the tool wait_for_wake
    #[arg(long)]
    channel: bool,
    /// With no APP: bridge to this endpoint, which a host application has handed out
    #[arg(long, value_name = "URL", env = "WAKEHOST_MCP_ENDPOINT", hide_env_values = true)]
    endpoint: Option<Url>,
    /// Be the host that bridges share
    #[arg(long, hide = true)]
    as_host: bool,
    #[command(flatten)]
    host: HostArgs,
}

pub(super) async fn run(args: Args) -> anyhow::Result<()> {
    if args.as_host {
        return launch::be_host(&args.host).await;
    }
    // Plain threads that block on stdio and a socket are the shortest way between the two.
    tokio::task::spawn_blocking(move || {
        if let Some(endpoint) = args.endpoint.filter(|_| args.apps.is_empty()) {
            return bridge::to_endpoint(&endpoint);
        }
        args.host.read_config()?;
        // The host has another working directory.
        let state = absolute(args.host.state_dir()?)?;
        let config = args.host.config.map(absolute).transpose()?;
        let cache = args.host.cache.map(absolute).transpose()?;
        let apps = args.apps.iter().map(absolute).collect::<Result<_, _>>()?;
        let route = if args.channel { WakeRoute::Channel } else { WakeRoute::Wait };
        let relay = Relay::start(Some(Greeting(route)));
        bridge::with_lease(relay, launch::lease(&state, cache.as_deref(), &Request { apps, config, route })?)
    })
    .await?
}
