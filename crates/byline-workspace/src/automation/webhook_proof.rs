//! A delivery has no credential. It proves that its sender has the rule's secret, in one of three ways.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use byline_types::Timestamp;
use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};

use crate::kernel::{Error, Result};

const GITHUB: &str = "x-hub-signature-256";
const STANDARD: &str = "webhook-signature";
const DELIVERY_IDS: [&str; 3] = ["x-github-delivery", "webhook-id", "idempotency-key"];
pub(super) const WITHHELD: [&str; 6] =
    ["authorization", "cookie", "proxy-authorization", "x-hub-signature", GITHUB, STANDARD];
const TOLERANCE_SECONDS: u64 = 5 * 60;
/// The same for a wrong proof and for no such rule, so that neither tells a stranger anything.
pub(super) const UNPROVEN: Error = Error::Unauthenticated(
    "a delivery needs this rule's secret: as `Authorization: Bearer SECRET`, in GitHub's \
     X-Hub-Signature-256, or in Standard Webhooks' webhook-signature",
);

/// Names in lower case.
pub type Headers = BTreeMap<String, String>;

/// Checks a delivery, and gives what a repeat of it is known by.
pub(super) fn check(
    secret: &str,
    body: &[u8],
    headers: &Headers,
    now: Timestamp,
) -> Result<Option<String>> {
    let header = |name: &str| headers.get(name).map(String::as_str);
    let named = DELIVERY_IDS.into_iter().find_map(header).map(String::from);
    if let [Some(id), Some(time), Some(signatures)] =
        ["webhook-id", "webhook-timestamp", STANDARD].map(header)
        && is_signed_as_standard(
            secret,
            &[id.as_bytes(), b".", time.as_bytes(), b".", body],
            signatures,
        )
    {
        let is_fresh = |sent: i64| sent.abs_diff(now.millis() / 1000) <= TOLERANCE_SECONDS;
        let stale = Error::Unauthenticated(
            "webhook-timestamp must be within 5 minutes of the server's clock",
        );
        return time.parse().is_ok_and(is_fresh).then(|| Some(id.into())).ok_or(stale);
    }
    let signature =
        header(GITHUB).and_then(|value| hex::decode(value.strip_prefix("sha256=")?).ok());
    if signature.is_some_and(|given| is_signed(secret.as_bytes(), &[body], &[given])) {
        return Ok(Some(named.unwrap_or_else(|| hex::encode(Sha256::digest(body)))));
    }
    // Whoever could replay this has the secret, and an alert that fires again has the same body.
    let bearer = header("authorization").and_then(|value| value.split_once(' '));
    let is_secret = |(scheme, token): (&str, &str)| {
        scheme.eq_ignore_ascii_case("bearer")
            && Sha256::digest(token.trim()) == Sha256::digest(secret)
    };
    bearer.is_some_and(is_secret).then_some(named).ok_or(UNPROVEN)
}

fn is_signed_as_standard(secret: &str, content: &[&[u8]], signatures: &str) -> bool {
    let decode = |text: &str| BASE64_STANDARD_NO_PAD.decode(text.trim_end_matches('=')).ok();
    let given = signatures.split(' ').filter_map(|one| decode(one.strip_prefix("v1,")?));
    let key = decode(secret.strip_prefix("whsec_").unwrap_or(secret)).filter(|key| !key.is_empty());
    key.is_some_and(|key| is_signed(&key, content, &given.collect::<Vec<_>>()))
}

fn is_signed(key: &[u8], content: &[&[u8]], signatures: &[Vec<u8>]) -> bool {
    Hmac::<Sha256>::new_from_slice(key).is_ok_and(|mac| {
        let mac = content.iter().fold(mac, |mac, part| mac.chain_update(part));
        signatures.iter().any(|given| mac.clone().verify_slice(given).is_ok())
    })
}
