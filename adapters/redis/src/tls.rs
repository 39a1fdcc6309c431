use bespeak::Result;
use redis::{Client, ClientTlsConfig, ConnectionAddr, TlsCertificates};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::builder::invalid;

/// The PEM texts that a builder was given.
#[derive(Default)]
pub(crate) struct Certificates {
    pub(crate) roots: Option<Vec<u8>>,
    /// A chain and its key.
    pub(crate) client: Option<(Vec<u8>, Vec<u8>)>,
}

impl Certificates {
    pub(crate) fn apply(self, client: Client) -> Result<Client> {
        let info = client.get_connection_info();
        if !matches!(info.addr(), ConnectionAddr::TcpTls { .. }) {
            return match (self.roots, self.client) {
                (None, None) => Ok(client),
                _ => Err(invalid("certificates need a rediss:// URL")),
            };
        }
        // The driver uses the default provider, and panics if two are compiled in and none is chosen.
        // This fails only where the program has chosen already.
        #[allow(
            deprecated,
            reason = "aws-lc, the alternative, takes far longer to build"
        )]
        let _ = rustls::crypto::ring::default_provider().install_default();

        if let Some(roots) = &self.roots {
            check::<CertificateDer>(roots, "`root_certificates` has no PEM certificate")?;
        }
        if let Some((chain, key)) = &self.client {
            check::<CertificateDer>(chain, "`client_certificate` has no PEM certificate")?;
            check::<PrivateKeyDer>(key, "`client_certificate` has no PEM private key")?;
        }
        let certificates = TlsCertificates {
            root_cert: self.roots,
            client_tls: self
                .client
                .map(|(client_cert, client_key)| ClientTlsConfig {
                    client_cert,
                    client_key,
                }),
        };
        Client::build_with_tls(info.clone(), certificates).map_err(invalid)
    }
}

/// The driver reads text that is not PEM, such as a file's name, as an empty list.
fn check<T: PemObject>(pem: &[u8], problem: &str) -> Result<()> {
    T::from_pem_slice(pem)
        .map(drop)
        .map_err(|_| invalid(problem))
}
