//! An endpoint's token. It is signed, not stored, so that a client's config outlives a restart.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};

use super::WakeRoute;
use crate::{Error, Result};

const ROUTES: [WakeRoute; 3] = [WakeRoute::Wait, WakeRoute::Channel, WakeRoute::HostApplication];

/// The state folder's secret.
pub(super) struct Key([u8; 32]);

impl Key {
    pub(super) async fn load(state_dir: PathBuf) -> Result<Self> {
        let loaded = tokio::task::spawn_blocking(move || read_or_make(&state_dir)).await;
        let loaded = loaded.unwrap_or_else(|cause| Err(cause.into()));
        loaded.map(Self).map_err(|cause| Error::storage("use the file mcp-key of the state folder", cause))
    }

    pub(super) fn token(&self, session: &str, route: WakeRoute) -> String {
        let subject = [&[route as u8], session.as_bytes()].concat();
        BASE64_URL_SAFE_NO_PAD
            .encode([blake3::keyed_hash(&self.0, &subject).as_bytes(), &subject[..]].concat())
    }

    /// The session and the route, if this key made the token.
    pub(super) fn open(&self, token: &str) -> Option<(String, WakeRoute)> {
        let bytes = BASE64_URL_SAFE_NO_PAD.decode(token).ok()?;
        let (signature, subject) = bytes.split_first_chunk::<32>()?;
        // A `Hash` compares in constant time.
        (blake3::keyed_hash(&self.0, subject) == *signature).then_some(())?;
        let (route, session) = subject.split_first()?;
        Some((str::from_utf8(session).ok()?.into(), ROUTES.into_iter().find(|known| *known as u8 == *route)?))
    }
}

fn read_or_make(state_dir: &Path) -> io::Result<[u8; 32]> {
    let path = state_dir.join("mcp-key");
    match std::fs::read(&path) {
        Ok(bytes) => {
            bytes.try_into().map_err(|_| io::Error::other("it is damaged; delete it for new addresses"))
        }
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
            let key: [u8; 32] = rand::random();
            let mut file = tempfile::NamedTempFile::new_in(state_dir)?;
            file.write_all(&key)?;
            file.as_file().sync_all()?;
            file.persist(path)?;
            Ok(key)
        }
        Err(cause) => Err(cause),
    }
}
