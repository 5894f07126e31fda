//! The client for requests that an admin or an owner has named the address of.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Result, anyhow};
use parking_lot::Mutex;
use reqwest::{Client, Response};

/// It follows no redirect, which could lead a secret to an address that nobody named.
fn build(silence: Duration) -> reqwest::Result<Client> {
    Client::builder()
        .connect_timeout(Duration::from_secs(10))
        .read_timeout(silence)
        .redirect(reqwest::redirect::Policy::none())
        .user_agent(concat!("Byline/", env!("CARGO_PKG_VERSION")))
        .build()
}

pub fn client() -> Result<&'static Client> {
    static CLIENT: LazyLock<reqwest::Result<Client>> =
        LazyLock::new(|| build(Duration::from_secs(10 * 60)));
    CLIENT.as_ref().map_err(|error| anyhow!("there is no HTTP client: {error}"))
}

/// One that hangs up on a server that is silent for this long.
pub(crate) fn impatient_client(silence: Duration) -> Result<Client> {
    static CLIENTS: Mutex<BTreeMap<Duration, Client>> = Mutex::new(BTreeMap::new());
    Ok(match CLIENTS.lock().entry(silence) {
        Entry::Occupied(known) => known.get().clone(),
        Entry::Vacant(place) => place.insert(build(silence)?).clone(),
    })
}

/// The beginning of an answer's body, as far as it arrives.
pub(crate) async fn body(response: &mut Response, limit: usize) -> Vec<u8> {
    let mut body = Vec::new();
    while body.len() < limit
        && let Ok(Some(chunk)) = response.chunk().await
    {
        body.extend(chunk);
    }
    body
}

/// Why a request failed. Its address is left out, since that may be a secret.
pub(crate) fn cause(error: reqwest::Error) -> String {
    anyhow::Error::from(error.without_url()).root_cause().to_string()
}

/// What an error's body says, for a person. A proxy answers with a whole page, whose title says it all.
pub(crate) fn gist(body: &str) -> &str {
    let body = body.trim();
    let title = || Some(body.split_once("<title>")?.1.split_once("</title>")?.0.trim());
    if body.starts_with('<') { title().unwrap_or("a web page") } else { body }
}
