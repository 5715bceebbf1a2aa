//! `wakehost serve`: the host as a server.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Context;
use serde_json::{Value, json};

use super::config::{Configured, ServerArgs, shutdown_on_signal};
use crate::Host;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Folders or .wakeapp files to install or upgrade; none is started
    #[arg(value_name = "APP")]
    apps: Vec<PathBuf>,
    #[command(flatten)]
    server: ServerArgs,
    /// Stop when stdin ends, as a pipe from the parent process does however that dies
    #[arg(long)]
    exit_with_stdin: bool,
}

pub(super) async fn run(args: Args) -> anyhow::Result<()> {
    let configured = args.server.host.open().await?;
    let server = configured.bind(args.server.listen).await?;
    let ready = json!({ "url": server.url(), "token": server.token() });
    let shutdown = tokio::spawn(shutdown_on_signal(&configured.host)?);
    if args.exit_with_stdin {
        tokio::spawn(shutdown_after_stdin(configured.host.clone()));
    }
    // Restored tabs are served while the apps compile.
    let serving = tokio::spawn(server.run());
    let announced = tokio::select! {
        announced = install_and_announce(&configured, &args.apps, ready) => announced,
        () = configured.host.closed() => Ok(()),
    };
    if announced.is_err() {
        configured.host.shutdown().await;
    }
    tokio::try_join!(shutdown, serving)?;
    announced
}

async fn shutdown_after_stdin(host: Host) {
    // A pipe that cannot be read has ended as well.
    _ = tokio::io::copy(&mut tokio::io::stdin(), &mut tokio::io::sink()).await;
    host.shutdown().await;
}

async fn install_and_announce(configured: &Configured, apps: &[PathBuf], ready: Value) -> anyhow::Result<()> {
    for path in apps {
        configured.install(path).await.with_context(|| format!("cannot install {}", path.display()))?;
    }
    writeln!(std::io::stdout(), "{ready}").context("cannot print the address and the token")
}
