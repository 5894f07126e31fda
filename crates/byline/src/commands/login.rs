//! `byline login`, `logout` and `whoami`.

use std::fs::{self, DirBuilder};
use std::io::ErrorKind;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use anyhow::{Context, Result};
use byline_client::Client;
use byline_client::api::{self, NewKey, SignIn};
use byline_client::id::CredentialId;
use serde::{Deserialize, Serialize};

use super::input::{read_hidden, read_line};
use super::session::{DEFAULT_URL, shown_once};
use super::{Output, Session};

pub const EXAMPLES: &str = "\
Examples:
  byline login --name ada
  byline login --url https://byline.example.com --workspace design
  byline login --with-key < key.txt";

#[derive(clap::Args)]
pub struct Options {
    /// The server
    #[arg(long, env = "BYLINE_URL", default_value = DEFAULT_URL)]
    url: String,
    #[arg(long, env = "BYLINE_WORKSPACE", default_value = "main")]
    workspace: String,
    /// Your name. The password comes from a prompt or standard input
    #[arg(long)]
    name: Option<String>,
    /// Save a key that you already have, from a prompt or standard input
    #[arg(long, conflicts_with = "name")]
    with_key: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Saved {
    pub url: String,
    pub workspace: String,
    pub token: String,
    /// Set if `login` made the key.
    key_id: Option<CredentialId>,
}

impl Saved {
    fn path() -> Option<PathBuf> {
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
    fn store(&self) -> Result<()> {
        let path = Self::path().context("there is no home folder to save the login in")?;
        let folder = path.with_file_name("");
        DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        let file = tempfile::NamedTempFile::new_in(folder)?;
        serde_json::to_writer_pretty(&file, self)?;
        file.persist(path)?;
        Ok(())
    }
}

pub async fn login(options: Options, output: Output) -> Result<()> {
    let client = Client::new(&options.url, &options.workspace, "")?;
    let (token, key_id) = if options.with_key {
        (read_hidden("Key")?.trim().to_owned(), None)
    } else {
        let name = options.name.map_or_else(|| read_line("Name"), Ok)?;
        let sign_in = SignIn { name, password: read_hidden("Password")? };
        let key = client
            .key_for(&sign_in, &NewKey { name: "byline login".into(), ..NewKey::default() })
            .await?;
        (shown_once(key.key.as_deref())?.into(), Some(key.id))
    };
    let me = client.with_token(&token).get(api::ME, ()).await?;
    Saved { url: client.url().into(), workspace: options.workspace, token, key_id }.store()?;
    output.show(
        &me,
        format!("Signed in to {} at {} as {}.", client.workspace(), client.url(), me.name),
    )
}

pub async fn logout(revoke: bool, output: Output) -> Result<()> {
    let (Some(saved), Some(path)) = (Saved::load()?, Saved::path()) else {
        return output.done("Not signed in.");
    };
    if revoke {
        let key = saved
            .key_id
            .context("this key was not made by `byline login`; use `byline key revoke`")?;
        match Client::new(&saved.url, &saved.workspace, &saved.token)?
            .get(api::REVOKE_KEY, key)
            .await
        {
            Err(error) if error.status() != Some(401) => return Err(error.into()),
            _ => {}
        }
    }
    fs::remove_file(path)?;
    match saved.key_id.filter(|_| !revoke) {
        Some(key) => {
            output.done(format!("Signed out. The key stays valid until `byline key revoke {key}`."))
        }
        None => output.done("Signed out."),
    }
}

pub async fn whoami(session: &Session) -> Result<()> {
    let Session { client, output, .. } = session;
    let me = client.get(api::ME, ()).await?;
    let role = me.role.map_or("no role", api::Role::as_str);
    output.show(
        &me,
        format!("{} ({}, {role}) in {} at {}", me.name, me.kind, client.workspace(), client.url()),
    )
}
