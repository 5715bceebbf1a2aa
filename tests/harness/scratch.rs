//! A host on a temporary state folder.

use std::ops::Deref;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use wakehost::{App, Builder, Host, Limits};

use super::guests::{AppFolder, root};
use super::waiting::DEADLINE;

/// The compile cache of all tests, so that a guest is compiled once.
pub fn cache_dir() -> PathBuf {
    root().join("target/compile-cache")
}

/// The limits that this `[limits]` table of a config file sets. Unless it names them, a call and a duty get as long
/// as a test waits: the defaults suit an optimised host that has its cores to itself.
pub fn limits(table: &str) -> Limits {
    let mut table: toml::Table = table.parse().unwrap();
    for name in ["cpu-time", "call-time", "duty-time"] {
        table.entry(name).or_insert(format!("{}s", DEADLINE.as_secs()).into());
    }
    table.try_into().unwrap()
}

/// A host, which it dereferences to, and its state folder, which goes when this is dropped.
pub struct Scratch {
    host: Host,
    configure: Box<dyn Fn(Builder) -> Builder + Send + Sync>,
    folder: TempDir,
}

impl Scratch {
    /// With the [`limits`] of an empty table.
    pub async fn new() -> Self {
        Self::with(|builder| builder).await
    }

    /// With the limits of this `[limits]` table.
    pub async fn limited(table: &str) -> Self {
        let limits = limits(table);
        Self::with(move |builder| builder.limits(limits.clone())).await
    }

    pub async fn with(configure: impl Fn(Builder) -> Builder + Send + Sync + 'static) -> Self {
        let folder = tempfile::Builder::new().prefix("the stäte ").tempdir().unwrap();
        Self { host: open(folder.path(), &configure).await, configure: Box::new(configure), folder }
    }

    /// Shuts the host down, and opens its folder again. Handles to the old host are dead.
    pub async fn restart(&mut self) {
        self.host.shutdown().await;
        self.host = open(self.folder.path(), &self.configure).await;
    }

    /// Installs or upgrades the probe under this id, with `more` at the end of its manifest.
    pub async fn probe(&self, id: &str, more: &str) -> App {
        // The first install fills the cache, where tests that start together would each compile.
        static COMPILED: tokio::sync::OnceCell<()> = tokio::sync::OnceCell::const_new();
        let folder = AppFolder::probe(id, more);
        COMPILED.get_or_init(async || _ = Self::new().await.install(&folder).await).await;
        self.install(&folder).await.unwrap()
    }
}

async fn open(folder: &Path, configure: &impl Fn(Builder) -> Builder) -> Host {
    configure(Host::builder(folder.join("state")).cache_dir(cache_dir()).limits(limits("")))
        .open()
        .await
        .unwrap()
}

impl Deref for Scratch {
    type Target = Host;

    fn deref(&self) -> &Host {
        &self.host
    }
}
