//! `wakehost completions`: the script that completes commands in a shell.

use std::io::Write;

use clap::CommandFactory;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The shell to write the script for
    shell: clap_complete::Shell,
}

pub(super) async fn run(args: Args) -> anyhow::Result<()> {
    // `generate` panics where it cannot write, as into a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut super::Cli::command(), "wakehost", &mut script);
    Ok(std::io::stdout().write_all(&script)?)
}
