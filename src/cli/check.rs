//! `wakehost check`: loads an app with no grants on scratch data, and says what it offers and asks for.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use bytesize::ByteSize;

use super::build::progress;
use super::config::folders;
use crate::package::Package;
use crate::{App, Builder, Grants, Host, ToolInfo};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The app's folder, or its .wakeapp file
    #[arg(default_value = ".")]
    app: PathBuf,
    #[command(flatten)]
    cache: Cache,
}

/// `--cache`, for commands whose host lives on scratch data.
#[derive(clap::Args)]
pub(super) struct Cache {
    /// The folder for compiled components [default: in the platform's cache folder]
    #[arg(long, value_name = "DIR", env = "WAKEHOST_CACHE")]
    cache: Option<PathBuf>,
}

impl Cache {
    /// A host that compiles only what no earlier run has, and polls only when told to.
    pub fn builder(&self, state: &Path) -> Builder {
        let cache = self.cache.clone().or_else(|| Some(folders().ok()?.cache_dir().join("components")));
        Host::builder(state).cache_dir(cache.unwrap_or_else(|| state.join("cache"))).manual_polls()
    }
}

pub(crate) async fn run(args: Args) -> Result<()> {
    let state = tempfile::tempdir().context("cannot make a folder for scratch data")?;
    let host = args.cache.builder(state.path()).open().await?;
    let report = check(&host, &args.app).await;
    host.shutdown().await;
    print!("{}", plain(&report?));
    Ok(())
}

async fn check(host: &Host, path: &Path) -> Result<String> {
    let package = Package::read(path, host.limits())?;
    let _progress = progress(&format!("{}: Loading the component", package.manifest().id));
    let app = host.install(path).await?;
    if let Err(error) = app.start().await {
        return Err(crate::Error::new(error.code, plain(&format!("{error}{}", log_tail(&app)))).into());
    }
    Ok(report(&package, &app.tools())?)
}

fn report(package: &Package, tools: &[Arc<ToolInfo>]) -> Result<String, std::fmt::Error> {
    let manifest = package.manifest();
    let size = ByteSize(package.files().map(|(_, bytes)| bytes.len() as u64).sum());
    let mut text = format!("{} {} ({}) is valid\n", manifest.id, manifest.version, manifest.name);
    writeln!(text, "Digest  {}", package.digest())?;
    writeln!(text, "Files   {}, of {size} in all", package.files().count())?;
    writeln!(
        text,
        "Page    {}",
        manifest.view.as_ref().map_or("none".into(), |view| format!("{view}/index.html"))
    )?;

    let described = tools.iter().map(|tool| {
        let mut entry = format!("{}\n{}\narguments: {}", tool.name, tool.description, tool.input_schema);
        entry.extend((!tool.sealed.is_empty()).then(|| format!("\nsealed: {}", tool.sealed.join(", "))));
        entry
    });
    section(&mut text, "Tools", described)?;
    let monitors = manifest.monitors.iter().map(|(name, monitor)| {
        let mut entry = format!("{name}, every {}", humantime::format_duration(monitor.every));
        for tool in &monitor.tools {
            let name = crate::contract::ids::qualified(&manifest.id, tool);
            entry += &format!("\nanswered with {tool}");
            if !tools.iter().any(|known| known.name == name) {
                entry += " (warning: it is not among the tools above, so only a scope can register it)";
            }
        }
        entry
    });
    section(&mut text, "Monitors", monitors)?;
    let settings = manifest.settings.iter().map(|(name, setting)| {
        format!("{name}{}\n{}", if setting.secret { " (secret)" } else { "" }, setting.description)
    });
    section(&mut text, "Settings", settings)?;
    section(&mut text, "Asks for", asks(&manifest.asks))?;
    Ok(text)
}

fn asks(Grants { http, agents, transcripts, connectors }: &Grants) -> impl Iterator<Item = String> {
    let agents = agents.iter().map(|agents| match agents.tools.join(", ") {
        tools if tools.is_empty() => "agents: private agent sessions, with its own tools".into(),
        tools => format!("agents: private agent sessions, with its own tools and {tools}"),
    });
    (http.iter().map(|origin| format!("http: {origin}")))
        .chain(agents)
        .chain(transcripts.then(|| "transcripts: reading its users' chats".into()))
        .chain(connectors.then(|| "connectors: the services that its users have connected".into()))
}

/// An entry's later lines are indented further, so that no text of the app's can pass for a heading.
fn section(text: &mut String, title: &str, entries: impl Iterator<Item = String>) -> std::fmt::Result {
    let entries: Vec<_> = entries.map(|entry| entry.trim_end().replace('\n', "\n    ")).collect();
    if entries.is_empty() {
        return writeln!(text, "\n{title}: none");
    }
    writeln!(text, "\n{title}:\n  {}", entries.join("\n  "))
}

/// The end of an app's log, to follow an error; empty if the log is.
pub(super) fn log_tail(app: &App) -> String {
    let log = app.log(0);
    let lines: Vec<_> = log.iter().flat_map(|entry| entry.text.lines()).collect();
    match &lines[lines.len().saturating_sub(40)..] {
        [] => String::new(),
        tail => format!("\n\nThe end of the app's log:\n  {}", tail.join("\n  ")),
    }
}

/// Escapes what would let an app's text steer the terminal.
pub(super) fn plain(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() && !matches!(c, '\n' | '\t') {
            plain.extend(c.escape_debug());
        } else {
            plain.push(c);
        }
    }
    plain
}
