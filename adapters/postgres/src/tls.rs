use std::fmt::Display;
use std::net::IpAddr;
use std::sync::Arc;

use bespeak::{Error, ErrorKind, Result};
use rustls::crypto::{CryptoProvider, ring};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, RootCertStore};
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;

/// The PEM texts that a builder was given.
#[derive(Default)]
pub(crate) struct Certificates {
    pub(crate) roots: Option<Vec<u8>>,
    /// A chain and its key.
    pub(crate) client: Option<(Vec<u8>, Vec<u8>)>,
}

impl Certificates {
    /// Settles whether `config` uses TLS, and makes the connector for it.
    pub(crate) fn connector(&self, config: &mut Config) -> Result<MakeRustlsConnect> {
        let has_any = self.roots.is_some() || self.client.is_some();
        let mode = match config.get_ssl_mode() {
            SslMode::Disable if has_any => return Err(invalid("the URL has `sslmode=disable`")),
            _ if has_any => SslMode::Require,
            // A packaged server on this machine has a self-signed certificate, and no network to fear.
            SslMode::Prefer if is_local(config) => SslMode::Disable,
            mode => mode,
        };
        config.ssl_mode(mode);

        let mut roots = RootCertStore::empty();
        if let Some(pem) = &self.roots {
            for root in read_chain(pem, "root_certificates")? {
                roots.add(root).map_err(invalid)?;
            }
        } else if mode != SslMode::Disable {
            roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        }
        let builder = ClientConfig::builder_with_provider(cryptography())
            .with_safe_default_protocol_versions()
            .map_err(invalid)?
            .with_root_certificates(roots);
        let mut tls = match &self.client {
            None => builder.with_no_client_auth(),
            Some((chain, key)) => {
                let chain = read_chain(chain, "client_certificate")?;
                let key = PrivateKeyDer::from_pem_slice(key);
                let key =
                    key.map_err(|_| invalid("`client_certificate` has no PEM private key"))?;
                builder.with_client_auth_cert(chain, key).map_err(invalid)?
            }
        };
        // `sslnegotiation=direct` needs it.
        tls.alpn_protocols = vec![b"postgresql".into()];
        Ok(MakeRustlsConnect::new(tls))
    }
}

/// The provider that the program installed, or else ring.
#[allow(
    deprecated,
    reason = "aws-lc, the alternative, takes far longer to build"
)]
fn cryptography() -> Arc<CryptoProvider> {
    let installed = CryptoProvider::get_default().cloned();
    installed.unwrap_or_else(|| Arc::new(ring::default_provider()))
}

fn is_local(config: &Config) -> bool {
    let is_loopback = |name: &str| name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
    let is_remote =
        |host: &Host| matches!(host, Host::Tcp(name) if name != "localhost" && !is_loopback(name));
    !config.get_hosts().iter().any(is_remote)
        && config.get_hostaddrs().iter().all(IpAddr::is_loopback)
}

fn read_chain(pem: &[u8], setting: &str) -> Result<Vec<CertificateDer<'static>>> {
    match CertificateDer::pem_slice_iter(pem).collect::<Result<Vec<_>, _>>() {
        Ok(chain) if !chain.is_empty() => Ok(chain),
        _ => Err(invalid(format_args!("`{setting}` has no PEM certificate"))),
    }
}

fn invalid(problem: impl Display) -> Error {
    let message = format_args!("TLS for PostgreSQL cannot be set up: {problem}");
    Error::new(ErrorKind::Config, message)
}
