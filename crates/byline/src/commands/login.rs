//! `byline login`, `logout` and `whoami`.

use std::fs;

use anyhow::{Context, Result};
use byline_client::Client;
use byline_client::api::{self, NewKey, SignIn};

use super::saved_login::SavedLogin;
use super::session::{DEFAULT_URL, Session, shown_once};
use crate::input::{read_hidden, read_line};
use crate::output::Output;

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
    SavedLogin { url: client.url().into(), workspace: options.workspace, token, key_id }.store()?;
    output.show(
        &me,
        format!("Signed in to {} at {} as {}.", client.workspace(), client.url(), me.name),
    )
}

pub async fn logout(revoke: bool, output: Output) -> Result<()> {
    let (Some(saved), Some(path)) = (SavedLogin::load()?, SavedLogin::path()) else {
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
