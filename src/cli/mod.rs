//! The `wakehost` command. Each subcommand is a module with its `Args` and its `run`.

mod build;
mod check;
mod completions;
mod config;
mod dev;
mod mcp;
mod new;
mod pack;
mod serve;
mod test;

use std::io::{IsTerminal, stderr};
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use tracing_subscriber::EnvFilter;

/// Runs the mini apps of AI chat products as sandboxed WebAssembly components.
#[derive(Parser)]
#[command(name = "wakehost", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Start an app, with a page, a tool, a wake and a passing test
    New(new::Args),
    /// Build an app's component
    Build(build::Args),
    /// Build apps, and try them in a workbench that reloads on change
    Dev(dev::Args),
    /// Validate an app, and print its tools and what it asks for
    Check(check::Args),
    /// Build an app, and run its scenarios
    Test(test::Args),
    /// Build an app, and make its package
    Pack(pack::Args),
    /// Run the host as a server, with the control API
    Serve(serve::Args),
    /// Offer apps to an MCP client on stdio
    Mcp(mcp::Args),
    /// Print the script that completes commands in a shell
    Completions(completions::Args),
}

impl Command {
    async fn run(self) -> anyhow::Result<()> {
        match self {
            Self::New(args) => new::run(args).await,
            Self::Dev(args) => dev::run(args).await,
            Self::Build(args) => build::run(args).await,
            Self::Check(args) => check::run(args).await,
            Self::Test(args) => test::run(args).await,
            Self::Pack(args) => pack::run(args).await,
            Self::Serve(args) => serve::run(args).await,
            Self::Mcp(args) => mcp::run(args).await,
            Self::Completions(args) => completions::run(args).await,
        }
    }
}

/// Runs the command line. The status is 0, 1 for a failure, or 2 for wrong usage.
pub fn main() -> ExitCode {
    let Cli { command } = Cli::parse();
    tracing_subscriber::fmt()
        .with_env_filter(
            EnvFilter::try_from_env("WAKEHOST_LOG").unwrap_or("warn,wakehost=info,genai=off".into()),
        )
        .with_span_events(tracing_subscriber::fmt::format::FmtSpan::CLOSE)
        .with_ansi(stderr().is_terminal())
        .with_writer(stderr)
        // Reporting that stderr is closed or full would write to it again, and panic.
        .log_internal_errors(false)
        .init();
    let outcome = tokio::runtime::Runtime::new().map_err(anyhow::Error::from).and_then(|runtime| {
        let outcome = runtime.block_on(command.run());
        // A read of stdin or a compile may still hold a thread, and nothing needs its result.
        runtime.shutdown_background();
        outcome
    });
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{}", describe(&error));
            ExitCode::FAILURE
        }
    }
}

/// An error as the command line shows it: `error[bad_manifest]: …`, with its code where it has one.
fn describe(error: &anyhow::Error) -> String {
    match error.chain().find_map(|cause| cause.downcast_ref::<crate::Error>()) {
        Some(cause) => format!("error[{}]: {error:#}", cause.code),
        None => format!("error: {error:#}"),
    }
}
