//! Checks a PostgreSQL server's certificate as far as `sslmode` asks.
//!
//! PostgreSQL's manual has operators make certificates that libpq takes and the web's rules do not:
//! of version 1, or their own root, or naming the host only as their common name.

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use x509_cert::der::oid::db::rfc4519;
use x509_cert::der::{Decode, Encode};
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{BasicConstraints, SubjectAltName};
use x509_cert::{Certificate, Version};

const LONGEST_CHAIN: usize = 8;

#[derive(Debug)]
pub(super) struct Verifier {
    /// With none, any certificate will do, and the connection is only encrypted.
    roots: Option<Vec<CertificateDer<'static>>>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

fn parse(certificate: &CertificateDer) -> Result<Certificate, Error> {
    Certificate::from_der(certificate).map_err(|_| CertificateError::BadEncoding.into())
}

impl Verifier {
    pub(super) fn new(
        roots: Option<Vec<CertificateDer<'static>>>,
        checks_name: bool,
        algorithms: WebPkiSupportedAlgorithms,
    ) -> Self {
        Self { roots, checks_name, algorithms }
    }

    fn is_signed_by(&self, certificate: &Certificate, root: &Certificate) -> bool {
        let (own, root) = (&certificate.tbs_certificate, &root.tbs_certificate);
        let key = root.subject_public_key_info.subject_public_key.raw_bytes();
        let verifies = |signed: Vec<u8>| {
            let signature = certificate.signature.raw_bytes();
            self.algorithms
                .all
                .iter()
                .any(|one| one.verify_signature(key, &signed, signature).is_ok())
        };
        own.issuer == root.subject && own.to_der().is_ok_and(verifies)
    }

    /// Follows a certificate up to a root, through the authorities that the server sent along.
    fn leads_to_root(
        &self,
        mut link: Certificate,
        sent: &[CertificateDer],
        roots: &[CertificateDer],
        now: UnixTime,
    ) -> bool {
        let is_authority = |one: &Certificate| {
            let constraints = one.tbs_certificate.get::<BasicConstraints>();
            constraints.is_ok_and(|found| found.is_some_and(|(_, own)| own.ca))
                && is_current(one, now)
        };
        let mut sent: Vec<_> =
            sent.iter().take(LONGEST_CHAIN).flat_map(parse).filter(is_authority).collect();
        while !roots.iter().flat_map(parse).any(|root| self.is_signed_by(&link, &root)) {
            let Some(next) = sent.iter().position(|one| self.is_signed_by(&link, one)) else {
                return false;
            };
            link = sent.swap_remove(next);
        }
        true
    }

    fn check_issuer(
        &self,
        (der, intermediates): (&CertificateDer, &[CertificateDer]),
        roots: &[CertificateDer<'static>],
        now: UnixTime,
    ) -> Result<(), Error> {
        let certificate = parse(der)?;
        match certificate.tbs_certificate.version {
            _ if !is_current(&certificate, now) => Err(CertificateError::Expired.into()),
            _ if roots.contains(der) => Ok(()),
            Version::V1 if self.leads_to_root(certificate, intermediates, roots, now) => Ok(()),
            Version::V1 => Err(CertificateError::UnknownIssuer.into()),
            _ => {
                let mut store = RootCertStore::empty();
                store.add_parsable_certificates(roots.iter().cloned());
                let (parsed, algorithms) = (ParsedCertificate::try_from(der)?, self.algorithms.all);
                verify_server_cert_signed_by_trust_anchor(
                    &parsed,
                    &store,
                    intermediates,
                    now,
                    algorithms,
                )
            }
        }
    }
}

fn is_current(certificate: &Certificate, now: UnixTime) -> bool {
    let validity = certificate.tbs_certificate.validity;
    let [from, until] =
        [validity.not_before, validity.not_after].map(|time| time.to_unix_duration());
    (from.as_secs()..=until.as_secs()).contains(&now.as_secs())
}

/// The common name counts only if no alternative name is of the host's sort: a name, or an address.
fn check_name(der: &CertificateDer, host: &ServerName) -> Result<(), Error> {
    let own = parse(der)?.tbs_certificate;
    let others = own.get::<SubjectAltName>().map_err(|_| CertificateError::BadEncoding)?;
    let is_address = matches!(host, ServerName::IpAddress(_));
    let has_own_sort = others.iter().flat_map(|(_, names)| &names.0).any(|name| match name {
        GeneralName::IpAddress(_) => is_address,
        GeneralName::DnsName(_) => !is_address,
        _ => false,
    });
    if has_own_sort {
        return verify_server_name(&ParsedCertificate::try_from(der)?, host);
    }
    let host = host.to_str();
    let wildcard = host.split_once('.').map(|(_, domain)| format!("*.{domain}"));
    let mut parts = own.subject.0.iter().flat_map(|names| names.0.iter());
    let name = parts.find(|part| part.oid == rfc4519::CN).map(|part| part.value.value());
    let is_named =
        |wanted: &str| name.is_some_and(|name| name.eq_ignore_ascii_case(wanted.as_bytes()));
    match is_named(&host) || wildcard.as_deref().is_some_and(is_named) {
        true => Ok(()),
        false => Err(CertificateError::NotValidForName.into()),
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        host: &ServerName,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if let Some(roots) = &self.roots {
            self.check_issuer((certificate, intermediates), roots, now)?;
        }
        if self.checks_name {
            check_name(certificate, host)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let key = parse(certificate)?.tbs_certificate.subject_public_key_info.subject_public_key;
        let schemes = self.algorithms.mapping.iter().filter(|(scheme, _)| *scheme == signed.scheme);
        let mut algorithms = schemes.flat_map(|(_, algorithms)| *algorithms);
        match algorithms
            .any(|one| one.verify_signature(key.raw_bytes(), message, signed.signature()).is_ok())
        {
            true => Ok(HandshakeSignatureValid::assertion()),
            false => Err(CertificateError::BadSignature.into()),
        }
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let key = parse(certificate)?.tbs_certificate.subject_public_key_info.to_der();
        let key = key.map_err(|_| CertificateError::BadEncoding)?.into();
        crypto::verify_tls13_signature_with_raw_key(message, &key, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
