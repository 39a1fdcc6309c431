//! A link that speaks TLS 1.3 and checks the server's certificate.
//!
//! Three things here come from the operating system, and a board supplies its own: the socket, the
//! random numbers and the time.

use std::net::TcpStream;
use std::time::{Duration, SystemTime};

use bespeak_embedded::Link;
use bespeak_providers::transport::Url;
use embedded_io_adapters::std::FromStd;
use embedded_tls::blocking::TlsConnection;
use embedded_tls::pki::CertVerifier;
use embedded_tls::{Aes128GcmSha256, Certificate, CryptoProvider, CryptoRngCore};
use embedded_tls::{TlsClock, TlsConfig, TlsContext, TlsError, TlsVerifier};

/// A server may send a record of this size, and it must be whole before it is decrypted.
const LONGEST_RECORD: usize = 16_640;
const LONGEST_CHAIN: usize = 4096;

pub(crate) struct Tls<'c> {
    authority: &'c [u8],
    incoming: [u8; LONGEST_RECORD],
    outgoing: [u8; 1024],
}

impl<'c> Tls<'c> {
    /// Trusts only servers vouched for by `authority`, a P-256 certificate in DER.
    pub(crate) fn trusting(authority: &'c [u8]) -> Self {
        Self {
            authority,
            incoming: [0; _],
            outgoing: [0; _],
        }
    }
}

impl Link for Tls<'_> {
    // A session borrows the buffers, so each request has its own.
    type Stream<'a>
        = TlsConnection<'a, FromStd<TcpStream>, Aes128GcmSha256>
    where
        Self: 'a;

    type Error = TlsError;

    fn open(&mut self, url: Url<'_>) -> Result<Self::Stream<'_>, TlsError> {
        let (host, port) = (url.authority().rsplit_once(':')).unwrap_or((url.authority(), "443"));
        let socket = connect(host, port).map_err(|error| TlsError::Io(error.kind().into()))?;
        let mut session = TlsConnection::new(socket, &mut self.incoming, &mut self.outgoing);

        // Without the server's name, a certificate for any other name would pass.
        let config = TlsConfig::new().with_server_name(host);
        let crypto = Crypto(CertVerifier::new(Certificate::X509(self.authority)));
        session.open(TlsContext::new(&config, crypto))?;
        Ok(session)
    }

    fn is_encrypted(&self) -> bool {
        true
    }
}

fn connect(host: &str, port: &str) -> std::io::Result<FromStd<TcpStream>> {
    let socket = TcpStream::connect(format!("{host}:{port}"))?;
    socket.set_read_timeout(Some(Duration::from_secs(300)))?;
    Ok(FromStd::new(socket))
}

struct Crypto<'c>(CertVerifier<'c, Aes128GcmSha256, WallClock, LONGEST_CHAIN>);

impl CryptoProvider for Crypto<'_> {
    type CipherSuite = Aes128GcmSha256;
    type Signature = &'static [u8];

    fn rng(&mut self) -> impl CryptoRngCore {
        rand_core::OsRng
    }

    // Without this method, embedded-tls accepts any certificate.
    fn verifier(&mut self) -> Result<&mut impl TlsVerifier<Aes128GcmSha256>, TlsError> {
        Ok(&mut self.0)
    }
}

struct WallClock;

impl TlsClock for WallClock {
    // `None` would turn off the check of a certificate's dates.
    fn now() -> Option<u64> {
        Some(
            SystemTime::UNIX_EPOCH
                .elapsed()
                .unwrap_or_default()
                .as_secs(),
        )
    }
}
