//! The folder that a guest sees as `/data` (D4).

use std::sync::Arc;
use std::{fs, io};

use crate::call::Home;
use crate::contract::error::{Error, Result};

pub(crate) struct DataDir;

impl DataDir {
    pub async fn prepare(home: &Arc<Home>) -> Result<()> {
        fs::create_dir_all(&home.data_dir).map_err(|cause| Error::storage("make the app's dataDir", cause))
    }

    /// Deletes it, with all that it holds. This blocks.
    pub fn remove(home: &Home) -> Result<()> {
        match fs::remove_dir_all(&home.data_dir) {
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
                Err(Error::storage("delete the dataDir", cause))
            }
            _ => Ok(()),
        }
    }
}
