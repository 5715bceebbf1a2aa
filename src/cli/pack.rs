//! `wakehost pack`: builds an app, and writes its `.wakeapp` file.

use std::path::PathBuf;

use anyhow::Result;
use bytesize::ByteSize;

use super::build::build;
use crate::Limits;
use crate::package::{Manifest, pack};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The app's folder
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// The file to write [default: ID-VERSION.wakeapp]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub(crate) async fn run(Args { dir, output }: Args) -> Result<()> {
    let limits = Limits::default();
    let Manifest { id, version, .. } = Manifest::read(&dir, &limits)?;
    build(&dir).await?;
    let output = output.unwrap_or_else(|| format!("{id}-{version}.wakeapp").into());
    let digest = pack(&dir, &output, &limits)?;
    let size = ByteSize(output.metadata()?.len());
    println!("Packed {id} {version} into {} ({size})\nDigest {digest}", output.display());
    Ok(())
}
