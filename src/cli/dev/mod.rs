//! `wakehost dev`: builds apps, serves the workbench, answers its turns, and reloads on change.

mod agent;
mod connectors;
mod duties;
mod manual;
mod messages;
mod pages;
mod permissions;
mod project;
mod routes;
mod transcripts;
mod turns;
mod watch;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use self::agent::{AgentArgs, AgentKind, Real};
use self::connectors::Accounts;
use self::manual::Manual;
use self::permissions::Permissions;
use self::project::{BuildStatus, Project};
use self::transcripts::Transcripts;
use super::build::WORK;
use super::config::{Configured, ServerArgs, shutdown_on_signal};
use crate::drivers::{Script, Scripted};
use crate::{Host, Profile, SessionOptions};

/// The workbench's one user.
const USER: &str = "you";

#[derive(clap::Args)]
#[command(mut_arg("state", |state| {
    state.help("The folder that holds chats and the apps' data [default: .wakehost/state in the first DIR]")
}))]
pub(super) struct Args {
    /// The apps' folders
    #[arg(value_name = "DIR", default_value = ".")]
    dirs: Vec<PathBuf>,
    #[command(flatten)]
    agent: AgentArgs,
    #[command(flatten)]
    server: ServerArgs,
}

/// What the workbench's routes, its turns and its builds share.
struct Workbench {
    configured: Configured,
    scripted: Scripted,
    manual: Manual,
    real: Option<Real>,
    permissions: Permissions,
    agent: Mutex<AgentKind>,
    /// One for each DIR, in order.
    builds: Mutex<Vec<BuildStatus>>,
    /// Cancelled once each has been built for the first time.
    built: CancellationToken,
    transcripts: Transcripts,
    accounts: Accounts,
    /// Rings when the agent, a build or a transcript has changed.
    changed: tokio::sync::watch::Sender<()>,
}

impl Workbench {
    fn host(&self) -> &Host {
        &self.configured.host
    }

    fn announce(&self) {
        self.changed.send_replace(());
    }

    /// A private session keeps the agent that was chosen when it was created.
    fn update_profile(&self) {
        // An ACP agent brings tools of its own, which a private session may not have (A5).
        let kind =
            Some(*self.agent.lock()).filter(|kind| *kind != AgentKind::Acp).unwrap_or(AgentKind::Script);
        let default_agent = serde_json::json!(kind).as_str().map(str::to_owned);
        self.host().set_profile(Profile { inspects_pages: true, default_agent, ..Profile::default() });
    }

    /// Makes the chat that a fresh start lands in, named as the workbench names its own.
    async fn ensure_a_chat(&self) -> Result<()> {
        if self.host().sessions().is_empty() {
            let id = format!("chat-{}", SystemTime::UNIX_EPOCH.elapsed()?.as_millis());
            let options =
                SessionOptions { user_id: USER.into(), title: Some("Chat 1".into()), ..Default::default() };
            self.host().session_with(&id, options).await?;
        }
        Ok(())
    }
}

pub(super) async fn run(mut args: Args) -> Result<()> {
    for dir in &args.dirs {
        let manifest = crate::package::MANIFEST;
        ensure!(
            dir.join(manifest).is_file(),
            "{} has no {manifest}: `wakehost new` makes an app",
            dir.display()
        );
    }
    ensure!(
        args.agent.kind() != Some(AgentKind::Script)
            || args.dirs.iter().any(|dir| dir.join(Script::FILE).is_file()),
        "no app here has an {}: write one, or use --agent manual",
        Script::FILE
    );
    args.server.host.state.get_or_insert_with(|| args.dirs[0].join(WORK).join("state"));
    crate::sandbox::keep_functions();
    let configured = args.server.host.open().await?;
    let host = configured.host.clone();
    let shutdown = tokio::spawn(shutdown_on_signal(&host)?);
    let served = tokio::select! {
        served = serve(args, configured) => served,
        // A first build can take minutes, and Ctrl-C does not wait for it.
        () = host.closed() => Ok(()),
    };
    host.shutdown().await;
    shutdown.await?;
    served
}

async fn serve(args: Args, configured: Configured) -> Result<()> {
    let folder = configured.host.state_dir().join("workbench");
    let server = configured.bind(args.server.listen).await?;
    let (is_fresh, changed) = (!folder.exists(), tokio::sync::watch::Sender::new(()));
    let (config, patience) = (args.server.host.config.as_deref(), configured.host.limits().duty_time);
    let bench = Arc::new(Workbench {
        accounts: Accounts::new(&configured.accounts, config, patience)?,
        built: CancellationToken::new(),
        transcripts: Transcripts::open(&configured.host, &folder)?,
        real: args.agent.real(&configured).await?,
        permissions: Permissions::default(),
        configured,
        scripted: Scripted::default(),
        manual: Manual::new(changed.clone()),
        agent: Mutex::new(args.agent.kind().unwrap_or(AgentKind::Script)),
        builds: Mutex::default(),
        changed,
    });
    bench.update_profile();
    tokio::spawn(duties::serve(bench.clone()));
    bench.ensure_a_chat().await?;
    let first_account = bench.accounts.names().next().filter(|_| is_fresh);
    if let Some(account) = first_account {
        bench.host().sign_in(USER, account).await?;
    }
    for dir in args.dirs {
        let mut project = Project::new(bench.clone(), dir)?;
        project.update(true).await;
        tokio::spawn(project.follow_changes());
    }
    bench.built.cancel();
    // Only now, so that a wake which waited over a restart finds its app's script.
    tokio::spawn(turns::answer_wakes(bench.clone()));
    tokio::spawn(turns::forget_deleted_chats(bench.clone()));

    let token = kept_token(&folder.join("token"), server.token())?;
    let server = server
        .with_token(token.clone())
        .merge_public(pages::router(bench.host()))
        .merge(routes::router(bench));
    writeln!(std::io::stdout(), "{}/#token={token}", server.url()).context("cannot print the address")?;
    server.run().await;
    Ok(())
}

/// The token that this state folder had first, so that an open workbench outlives a restart.
fn kept_token(file: &Path, fresh: &str) -> Result<String> {
    if let Some(kept) = std::fs::read_to_string(file).ok().filter(|kept| kept.len() == fresh.len()) {
        return Ok(kept);
    }
    std::fs::write(file, fresh).with_context(|| format!("cannot write {}", file.display()))?;
    Ok(fresh.to_owned())
}
