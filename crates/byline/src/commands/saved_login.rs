//! The key that `byline login` saves for the other commands.

use std::fs::{self, DirBuilder};
use std::io::ErrorKind;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use anyhow::{Context, Result};
use byline_client::id::CredentialId;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SavedLogin {
    pub url: String,
    pub workspace: String,
    pub token: String,
    /// Set if `login` made the key.
    pub key_id: Option<CredentialId>,
}

impl SavedLogin {
    pub fn path() -> Option<PathBuf> {
        Some(dirs::config_dir()?.join("byline").join("login.json"))
    }

    pub fn load() -> Result<Option<Self>> {
        let Some(path) = Self::path() else { return Ok(None) };
        let saved = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            bytes => bytes.and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)),
        };
        saved.with_context(|| format!("cannot read {}; run `byline login` again", path.display()))
    }

    /// A temporary file is private from the start, and replaces the old one whole.
    pub fn store(&self) -> Result<()> {
        let path = Self::path().context("there is no home folder to save the login in")?;
        let folder = path.with_file_name("");
        DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        let file = tempfile::NamedTempFile::new_in(folder)?;
        serde_json::to_writer_pretty(&file, self)?;
        file.persist(path)?;
        Ok(())
    }
}
