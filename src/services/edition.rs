//! One installed version of an app: its manifest, its compiled component and its view's files.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use foldhash::HashMap;
use tokio::sync::OnceCell;

use super::blocking;
use crate::contract::error::{Code, Error, Result, quoted};
use crate::contract::limits::Limits;
use crate::package::Manifest;
use crate::sandbox::{Cache, Program};
use crate::sessions::{Install, Release};

/// A file of an app's view.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ViewFile {
    /// What its name says that it is, such as `text/html`.
    pub media_type: String,
    /// Its content.
    pub body: Bytes,
}

pub(crate) struct Edition {
    pub manifest: Arc<Manifest>,
    pub release: Release,
    pub folder: PathBuf,
    program: OnceCell<Program>,
    /// The view's files by path, each read at most once. A request only ever looks a name up here, so no
    /// path of a page's reaches the file system, and many requests for a large file share one copy.
    view: OnceCell<HashMap<String, (PathBuf, OnceCell<Bytes>)>>,
}

impl Edition {
    pub fn new(manifest: Manifest, release: Release, folder: PathBuf, program: Option<Program>) -> Arc<Self> {
        let (manifest, program) = (Arc::new(manifest), OnceCell::new_with(program));
        Arc::new(Self { manifest, release, folder, program, view: OnceCell::new() })
    }

    /// The edition that a record names. One whose files are gone or damaged has only its id: it cannot start, and
    /// can be installed again or purged.
    pub fn read(install: &Install, releases: &Path) -> Arc<Self> {
        // An installed app stays installed under a limit that has changed since: its timers obey the new one.
        let lenient = Limits { monitor_interval: Duration::ZERO, ..Limits::default() };
        let folder = releases.join(install.release.as_ref().map_or(&*install.app, |release| &release.folder));
        if let Some(release) = &install.release {
            match Manifest::read(&folder, &lenient) {
                Ok(manifest) => return Self::new(manifest, release.clone(), folder, None),
                Err(error) => {
                    tracing::error!(error = ?error.detail, "an installed app is damaged: install it again")
                }
            }
        }
        let bare = format!("id = '{}'\nversion = '0.0.0'", install.app);
        Self::new(
            Manifest::parse(bare.as_bytes(), &lenient).expect("its id has been checked"),
            Release::default(),
            folder,
            None,
        )
    }

    pub(super) async fn program(&self, cache: &Cache) -> Result<&Program> {
        if self.release.component_digest.is_empty() {
            return Err(Error::new(
                Code::BadPackage,
                format!("the files of {} are damaged: install it again", self.manifest.id),
            ));
        }
        let load = || {
            let (cache, digest) = (cache.clone(), self.release.component_digest.clone());
            let path = self.folder.join(&self.manifest.component);
            blocking(move || {
                Program::load(&cache, &digest, || Ok(fs::read(path).map_err(unreadable)?.into()))
            })
        };
        self.program.get_or_try_init(load).await
    }

    pub async fn view_file(&self, path: &str) -> Result<ViewFile> {
        let missing = || {
            Error::new(
                Code::NotFound,
                format!("the view of {} has no file {}", self.manifest.id, quoted(path)),
            )
        };
        let folder = self.folder.join(self.manifest.view.as_ref().ok_or_else(missing)?);
        let list = || {
            blocking(move || {
                let mut files = HashMap::default();
                list(&folder, "", &mut files).map(|()| files).map_err(unreadable)
            })
        };
        let name = if path.is_empty() || path.ends_with('/') {
            format!("{path}index.html")
        } else {
            path.to_owned()
        };
        let (file, body) = self.view.get_or_try_init(list).await?.get(&name).ok_or_else(missing)?;
        let body = body.get_or_try_init(async || tokio::fs::read(file).await.map(Bytes::from)).await;
        let media_type = mime_guess::from_path(file).first_or_octet_stream().to_string();
        Ok(ViewFile { media_type, body: body.map_err(unreadable)?.clone() })
    }
}

fn list(
    folder: &Path,
    prefix: &str,
    files: &mut HashMap<String, (PathBuf, OnceCell<Bytes>)>,
) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = format!("{prefix}{}", entry.file_name().to_string_lossy());
        if entry.file_type()?.is_dir() {
            list(&entry.path(), &format!("{name}/"), files)?;
        } else {
            files.insert(name, (entry.path(), OnceCell::new()));
        }
    }
    Ok(())
}

fn unreadable(cause: io::Error) -> Error {
    Error::storage("read the app's installed files", cause)
}
