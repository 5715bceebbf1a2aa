//! Starts a host for the bridges of a state folder, where none runs.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Context, bail};

use super::beacon::Beacon;
use super::bridge::Lease;
use super::leases::Request;
use crate::cli::config::{HostArgs, shutdown_on_signal};
use crate::{Code, Error};

/// How long a host waits for its next bridge, so that a client that restarts finds it still there.
const LINGER: Duration = Duration::from_secs(5);
/// How long another process may take to start serving the folder, or to let go of it.
const PATIENCE: Duration = Duration::from_secs(20);

/// Why a launched host does not serve. It writes this on stdout, or `null` once it does.
#[derive(serde::Serialize, serde::Deserialize)]
struct Failure {
    code: Option<Code>,
    detail: String,
}

/// Takes a lease from the folder's host, which may have to be started first.
pub(super) fn lease(state: &Path, cache: Option<&Path>, request: &Request) -> anyhow::Result<Lease> {
    let (began, mut pause) = (Instant::now(), Duration::from_millis(2));
    loop {
        let obstacle = match Beacon::find(state).map(|host| Lease::take(&host, request)) {
            Some(Ok(lease)) => return Ok(lease),
            // It may be on its way out.
            Some(Err(refusal)) => refusal,
            None => match launch(state, cache, request.config.as_deref()).context("cannot start a host")? {
                None if began.elapsed() < PATIENCE => continue,
                None => bail!("the host that was started for {} cannot be found", state.display()),
                Some(Failure { code: Some(Code::StateLocked), detail }) => {
                    Error::new(Code::StateLocked, detail).into()
                }
                Some(Failure { code: Some(code), detail }) => bail!(Error::new(code, detail)),
                Some(Failure { code: None, detail }) => bail!(detail),
            },
        };
        if began.elapsed() > PATIENCE {
            return Err(obstacle);
        }
        thread::sleep(pause);
        pause = (pause * 2).min(Duration::from_millis(500));
    }
}

fn launch(state: &Path, cache: Option<&Path>, config: Option<&Path>) -> io::Result<Option<Failure>> {
    let mut command = Command::new(env::current_exe()?);
    command.args(["mcp", "--as-host", "--state"]).arg(state);
    for (option, path) in [("--cache", cache), ("--config", config)] {
        command.args(path.map(|path| [Path::new(option), path]).into_iter().flatten());
    }
    // It outlives this bridge, so it must hold none of the client's pipes, folders or process groups.
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).current_dir(env::temp_dir());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(&mut command, 0x208); // Detached, in a new group.
    let mut host = command.spawn()?;
    let (Some(stdout), Some(stderr)) = (host.stdout.take(), host.stderr.take()) else {
        return Err(io::ErrorKind::BrokenPipe.into());
    };
    // A client that never reads its bridge's stderr must not block the host of all others, so lines may be lost.
    let (lines, log) = mpsc::sync_channel(256);
    thread::spawn(move || log.iter().try_for_each(|line: String| writeln!(io::stderr(), "{line}")));
    thread::spawn(move || {
        BufReader::new(stderr).lines().map_while(Result::ok).for_each(|line| drop(lines.try_send(line)));
        host.wait()
    });
    let mut said = serde_json::Deserializer::from_reader(stdout.take(1 << 20)).into_iter();
    Ok(said.next().ok_or_else(|| io::Error::other("it ended at once"))??)
}

/// Serves the folder until it has had no bridge for a while.
pub(super) async fn be_host(args: &HostArgs) -> anyhow::Result<()> {
    let started = async {
        let configured = args.open().await?;
        let server = configured.bind(None).await?;
        anyhow::Ok((shutdown_on_signal(&configured.host)?, configured, server))
    };
    let started = started.await;
    let failure = started.as_ref().err().map(|error| Failure {
        code: error.downcast_ref::<Error>().map(|error| error.code),
        detail: format!("{error:#}"),
    });
    // The bridge may have gone already, and others may want this host all the same.
    writeln!(io::stdout(), "{}", serde_json::json!(failure)).ok();
    let Ok((shutdown, configured, server)) = started else { return Ok(()) };
    let idle = async {
        tokio::select! {
            () = configured.leases.none_for(LINGER) => configured.host.shutdown().await,
            () = configured.host.closed() => {}
        }
    };
    tokio::join!(server.run(), shutdown, idle);
    Ok(())
}
