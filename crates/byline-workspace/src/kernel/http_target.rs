//! An outside address that Byline posts to. It is stored sealed, with its secret.

use byline_types::id::ResourceId;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::kernel::error::{Error, Result};
use crate::kernel::vault::Vault;

/// Where a request goes, and what it proves itself with.
#[derive(Clone, Serialize, Deserialize)]
pub struct HttpTarget {
    pub url: String,
    pub secret: Option<String>,
    pub header: Option<String>,
}

impl HttpTarget {
    /// `None` if it was sealed with another key.
    pub(crate) fn unseal(vault: &Vault, id: impl Into<ResourceId>, sealed: &[u8]) -> Option<Self> {
        serde_json::from_str(&vault.open(id, sealed)?).ok()
    }

    pub(crate) fn checked(
        url: Url,
        secret: Option<String>,
        header: Option<String>,
    ) -> Result<Self> {
        let secret =
            secret.map(|secret| secret.trim().to_owned()).filter(|secret| !secret.is_empty());
        let fits = |text: &Option<String>, allowed: fn(u8) -> bool| {
            text.as_ref()
                .is_none_or(|text| (1..=4096).contains(&text.len()) && text.bytes().all(allowed))
        };
        if !fits(&secret, |b| b == b' ' || b.is_ascii_graphic())
            || !fits(&header, |b| b == b'-' || b.is_ascii_alphanumeric())
        {
            return Err(Error::invalid(
                "secret must be one line of ASCII, and header a header's name",
            ));
        }
        Ok(Self { url: url.into(), secret, header })
    }
}

pub(crate) fn web_address(field: &str, text: &str) -> Result<Url> {
    let is_plain = |url: &Url| {
        matches!(url.scheme(), "http" | "https")
            && url.username().is_empty()
            && url.password().is_none()
    };
    let url = Url::parse(text.trim()).ok().filter(|url| is_plain(url) && text.len() <= 2048);
    url.ok_or_else(|| {
        Error::invalid(format!("{field} must be an http or https address, with no password in it"))
    })
}
