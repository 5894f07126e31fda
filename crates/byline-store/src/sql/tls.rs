//! A PostgreSQL URL's TLS settings, with the meanings that libpq gives them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use percent_encoding::percent_decode_str;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, crypto};
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::certificate::Verifier;
use crate::{Result, StoreError};

/// Each setting, with the variable that stands in for it.
const SETTINGS: [(&str, &str); 4] = [
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
];

/// Reading these takes longer than connecting, so a process does it once.
static SYSTEM_ROOTS: LazyLock<Vec<CertificateDer<'static>>> =
    LazyLock::new(|| rustls_native_certs::load_native_certs().certs);

pub(super) struct Tls {
    /// The URL without these settings, which the driver does not know.
    pub url: String,
    /// How to connect and, if the server refuses that way, how to try again.
    pub modes: (SslMode, Option<SslMode>),
    pub connector: MakeRustlsConnect,
}

fn wrong(message: impl ToString) -> StoreError {
    StoreError::Postgres(message.to_string())
}

fn certificates(setting: &str, path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let read = CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    match read {
        Ok(all) if !all.is_empty() => Ok(all),
        Ok(_) => {
            Err(wrong(format!("{setting}: {} holds no certificate in PEM form", path.display())))
        }
        Err(error) => Err(wrong(format!("{setting}: cannot read {}: {error}", path.display()))),
    }
}

impl Tls {
    pub(super) fn of(url: &str) -> Result<Self> {
        // A password may hold a question mark.
        let query_at = url.find('@').map_or(0, |at| at + 1);
        let (rest, query) = url[query_at..].split_once('?').unwrap_or((&url[query_at..], ""));
        let (mut given, mut others) = (HashMap::new(), Vec::new());
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            match pair.split_once('=').filter(|(name, _)| SETTINGS.iter().any(|one| one.0 == *name))
            {
                Some((name, value)) => {
                    given.insert(name, percent_decode_str(value).decode_utf8_lossy().into_owned());
                }
                None => others.push(pair),
            }
        }
        let [mode, root, cert, key] = SETTINGS.map(|(name, variable)| {
            given
                .remove(name)
                .or_else(|| std::env::var(variable).ok())
                .filter(|value| !value.is_empty())
        });
        let file = |given: Option<String>, name: &str| {
            let usual = std::env::home_dir().map(|home| home.join(".postgresql").join(name));
            given.map(PathBuf::from).or(usual.filter(|path| path.exists()))
        };

        let is_system = root.as_deref() == Some("system");
        let mode = mode.unwrap_or(if is_system { "verify-full" } else { "prefer" }.into());
        let modes = match &*mode {
            _ if is_system && mode != "verify-full" => {
                return Err(wrong("sslrootcert=system goes only with sslmode=verify-full"));
            }
            "disable" => (SslMode::Disable, None),
            "allow" => (SslMode::Disable, Some(SslMode::Require)),
            "prefer" => (SslMode::Prefer, Some(SslMode::Disable)),
            "require" | "verify-ca" | "verify-full" => (SslMode::Require, None),
            _ => {
                return Err(wrong(
                    "sslmode must be disable, allow, prefer, require, verify-ca or verify-full",
                ));
            }
        };
        let roots = match file(root, "root.crt").filter(|_| mode != "disable") {
            _ if is_system => Some(SYSTEM_ROOTS.clone()),
            Some(path) => Some(certificates("sslrootcert", &path)?),
            None if mode.starts_with("verify") => {
                return Err(wrong(format!(
                    "sslmode={mode} needs a root certificate; name its file in sslrootcert, or give \
                     sslrootcert=system with verify-full"
                )));
            }
            None => None,
        };

        let provider = Arc::new(crypto::aws_lc_rs::default_provider());
        let verifier =
            Verifier::new(roots, mode == "verify-full", provider.signature_verification_algorithms);
        let builder = ClientConfig::builder_with_provider(Arc::clone(&provider))
            .with_safe_default_protocol_versions()
            .map_err(wrong)?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let config = match (file(cert, "postgresql.crt"), file(key, "postgresql.key")) {
            (Some(cert), Some(key)) => {
                let unreadable =
                    |error| wrong(format!("sslkey: cannot read {}: {error}", key.display()));
                let private = PrivateKeyDer::from_pem_file(&key).map_err(unreadable)?;
                let signer = provider.key_provider.load_private_key(private).map_err(wrong)?;
                let own = CertifiedKey::new(certificates("sslcert", &cert)?, signer);
                builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(own)))
            }
            (Some(_), None) => return Err(wrong("sslcert needs its private key in sslkey")),
            (None, _) => builder.with_no_client_auth(),
        };
        let url = format!("{}{rest}?{}", &url[..query_at], others.join("&"));
        Ok(Self { url, modes, connector: MakeRustlsConnect::new(config) })
    }
}
