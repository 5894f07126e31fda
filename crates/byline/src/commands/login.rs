//! `byline login`, `logout` and `whoami`.

use std::fs;

use anyhow::{Result, ensure};
use byline_client::Client;
use byline_client::api::{self, NewKey, SignIn};

use super::disclosure::Consent;
use super::holdings;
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

/// The key that `login` made ends, unless other things would end with it and `revoke` is not given.
pub async fn logout(revoke: bool, consent: Consent, output: Output) -> Result<()> {
    let (Some(saved), Some(path)) = (SavedLogin::load()?, SavedLogin::path()) else {
        return output.done("Not signed in.");
    };
    let Some(key) = saved.key_id else {
        ensure!(!revoke, "this key was not made by `byline login`; use `byline key revoke`");
        fs::remove_file(path)?;
        return output.done("Signed out.");
    };
    let session = Session::new(&saved.url, &saved.workspace, saved.token, output)?;
    let ending = async {
        let holdings = session.client.get(api::GET_KEY_HOLDINGS, key).await?;
        let effects = holdings::effects(&session, &holdings, None).await?;
        if !effects.is_empty() {
            let listed = holdings::under("These end with it:".into(), effects);
            ensure!(revoke, listed);
            consent.ask(&listed)?;
        }
        Ok(session.client.get(api::REVOKE_KEY, key).await?)
    };
    let has_ended = |error: &anyhow::Error| {
        error
            .downcast_ref::<byline_client::Error>()
            .is_some_and(|error| error.status() == Some(401))
    };
    let said = match ending.await {
        Err(error) if !has_ended(&error) && revoke => return Err(error),
        Err(error) if !has_ended(&error) => {
            format!("Signed out. The key stays valid until `byline key revoke {key}`. {error}")
        }
        _ => "Signed out, and revoked the key.".into(),
    };
    fs::remove_file(path)?;
    output.done(said)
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
