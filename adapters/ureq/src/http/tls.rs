use std::sync::Arc;

use bespeak::Result;
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};

use crate::config_error;

#[allow(
    deprecated,
    reason = "ring has no post-quantum key exchange, but is far smaller and quicker to build"
)]
pub(super) fn config(roots: Option<RootCerts>) -> TlsConfig {
    // A program that installed its own cryptography, aws-lc say, means all its TLS to use it.
    let cryptography = rustls::crypto::CryptoProvider::get_default()
        .cloned()
        .unwrap_or_else(|| Arc::new(rustls::crypto::ring::default_provider()));
    TlsConfig::builder()
        .unversioned_rustls_crypto_provider(cryptography)
        .root_certs(roots.unwrap_or(RootCerts::PlatformVerifier))
        .build()
}

pub(crate) fn roots(pem: &[u8]) -> Result<RootCerts> {
    let mut certificates = Vec::new();
    for item in parse_pem(pem) {
        let item = item.map_err(|_| config_error("the root certificates are not valid PEM"))?;
        if let PemItem::Certificate(certificate) = item {
            certificates.push(certificate);
        }
    }
    if certificates.is_empty() {
        return Err(config_error(
            "the root certificates hold no PEM certificate",
        ));
    }
    Ok(RootCerts::from(certificates))
}
