//! TLS 1.3: embedded-tls for the protocol, and rustls-webpki for the certificates.

mod algorithms;
mod error;
mod records;
#[cfg(feature = "tls-rsa")]
mod rsa;
mod session;
mod verifier;

use core::fmt;
use core::time::Duration;

use bespeak_providers::transport::Url;
use embedded_io_async::{ErrorType, Read, Write};
use embedded_tls::{Aes128GcmSha256, CryptoProvider, TlsConfig, TlsContext, TlsVerifier};
use rand_core::{CryptoRng, CryptoRngCore, RngCore, impls};
use rustls_pki_types::{ServerName, UnixTime};

use super::AsyncLink;
use error::Cause;
pub use error::TlsError;
use session::Session;
use verifier::Verifier;

/// A server may send a record of this size, and it must be whole before it is decrypted.
const LONGEST_RECORD: usize = 16_640;

/// The 17,664 bytes in which a [`Tls`] link keeps its records. They are best put in a `static`.
pub struct TlsBuffers {
    incoming: [u8; LONGEST_RECORD],
    outgoing: [u8; 1024],
}

impl TlsBuffers {
    /// All zeros, so a `static` of them takes no flash.
    pub const fn new() -> Self {
        Self {
            incoming: [0; _],
            outgoing: [0; _],
        }
    }
}

impl Default for TlsBuffers {
    fn default() -> Self {
        Self::new()
    }
}

/// TLS 1.3 over another link. It keeps its session between requests.
///
/// Nothing is sent until the server has shown a chain of certificates that leads to one of your
/// roots, is in date and is for the URL's host, and has proved that it holds the key. Revocation is
/// not checked. The keys of the chain, the root's too, must be P-256, or what the features
/// `tls-p384` and `tls-rsa` add.
///
/// # HTTPS on a board
///
/// ```
/// use bespeak_embedded::{AsyncLink, Tls, TlsBuffers};
///
/// # const ROOT: &[u8] = &[];
/// # fn fill_from_hardware(_: &mut [u8]) {}
/// # fn unix_seconds() -> Option<u64> { None }
/// fn https<'a>(tcp: &'a mut impl AsyncLink, buffers: &'a mut TlsBuffers) -> impl AsyncLink {
///     Tls::new(tcp, buffers, &[ROOT], fill_from_hardware, unix_seconds)
/// }
/// ```
pub struct Tls<'a, L: AsyncLink + 'a, R = fn(&mut [u8]), C = fn() -> Option<u64>> {
    session: Session<'a, L>,
    roots: &'a [&'a [u8]],
    random: Random<R>,
    clock: C,
}

impl<'a, L: AsyncLink, R: FnMut(&mut [u8]), C: Fn() -> Option<u64>> Tls<'a, L, R, C> {
    /// Encrypts the connections of `link`.
    ///
    /// - `roots` are the certificates of the authorities that you trust, in DER.
    /// - `random` fills a slice from a cryptographic source, such as the chip's true random number
    ///   generator. Whoever can guess these bytes can read the connection.
    /// - `clock` gives the seconds since 1970 in UTC. While it gives `None`, connections fail.
    pub fn new(
        link: &'a mut L,
        buffers: &'a mut TlsBuffers,
        roots: &'a [&'a [u8]],
        random: R,
        clock: C,
    ) -> Self {
        Self {
            session: Session::new(link, buffers),
            roots,
            random: Random(random),
            clock,
        }
    }

    async fn shake_hands(&mut self, url: Url<'_>) -> Result<(), Cause<L::Error>> {
        if !url.is_https() {
            return Err(Cause::NotHttps);
        }
        let host = url.port().and(Some(url.host())).ok_or(Cause::BadHost)?;
        let host = host.strip_suffix('.').unwrap_or(host);
        let name = ServerName::try_from(host).map_err(|_| Cause::BadHost)?;
        let now = Duration::from_secs((self.clock)().ok_or(Cause::NoTime)?);
        if self.random.is_stuck() {
            return Err(Cause::NotRandom);
        }

        let mut config = TlsConfig::new();
        if let ServerName::DnsName(_) = name {
            config = config.with_server_name(host);
        }
        if cfg!(feature = "tls-rsa") {
            config = config.enable_rsa_signatures();
        }
        let mut crypto = Crypto {
            random: &mut self.random,
            verifier: Verifier::new(self.roots, name, UnixTime::since_unix_epoch(now))?,
        };

        let connection = self.session.begin(url).await?;
        let outcome = connection.open(TlsContext::new(&config, &mut crypto)).await;
        if let Some(refusal) = crypto.verifier.refusal() {
            return Err(refusal.into());
        }
        outcome?;
        // embedded-tls also finishes a handshake in which the server left out its proof.
        Ok(crypto.verifier.require_proof()?)
    }
}

impl<L: AsyncLink, R: FnMut(&mut [u8]), C: Fn() -> Option<u64>> AsyncLink for Tls<'_, L, R, C> {
    type Stream<'s>
        = &'s mut Self
    where
        Self: 's;

    type Error = TlsError<L::Error>;

    async fn open(&mut self, url: Url<'_>) -> Result<&mut Self, Self::Error> {
        if let Err(cause) = self.shake_hands(url).await {
            self.session.end();
            return Err(cause.into());
        }
        Ok(self)
    }

    fn resume(&mut self) -> Option<&mut Self> {
        self.session.connection()?.is_opened().then_some(self)
    }

    fn close(&mut self) {
        self.session.end();
    }

    fn is_encrypted(&self) -> bool {
        true
    }
}

impl<L: AsyncLink, R, C> ErrorType for Tls<'_, L, R, C> {
    type Error = TlsError<L::Error>;
}

impl<L: AsyncLink, R, C> Read for Tls<'_, L, R, C> {
    async fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Self::Error> {
        let connection = self.session.connection().ok_or(Cause::Closed)?;
        match connection.read(buffer).await {
            // Only the server's own notice ends the stream. Anybody can cut a connection.
            Err(embedded_tls::TlsError::ConnectionClosed) => Ok(0),
            read => Ok(read.map_err(Cause::from)?),
        }
    }
}

impl<L: AsyncLink, R, C> Write for Tls<'_, L, R, C> {
    async fn write(&mut self, bytes: &[u8]) -> Result<usize, Self::Error> {
        let connection = self.session.connection().ok_or(Cause::Closed)?;
        Ok(connection.write(bytes).await.map_err(Cause::from)?)
    }

    async fn flush(&mut self) -> Result<(), Self::Error> {
        let connection = self.session.connection().ok_or(Cause::Closed)?;
        Ok(connection.flush().await.map_err(Cause::from)?)
    }
}

impl<L: AsyncLink, R, C> fmt::Debug for Tls<'_, L, R, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tls").finish_non_exhaustive()
    }
}

impl fmt::Debug for TlsBuffers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TlsBuffers").finish_non_exhaustive()
    }
}

struct Crypto<'a, R> {
    random: &'a mut Random<R>,
    verifier: Verifier<'a>,
}

impl<R: FnMut(&mut [u8])> CryptoProvider for Crypto<'_, R> {
    type CipherSuite = Aes128GcmSha256;
    type Signature = &'static [u8];

    fn rng(&mut self) -> impl CryptoRngCore {
        &mut *self.random
    }

    fn verifier(
        &mut self,
    ) -> Result<&mut impl TlsVerifier<Aes128GcmSha256>, embedded_tls::TlsError> {
        Ok(&mut self.verifier)
    }
}

/// The caller gives a function, because boards' crates are spread over several versions of `rand_core`.
struct Random<R>(R);

impl<R: FnMut(&mut [u8])> Random<R> {
    /// Catches a generator that was never turned on, with which the search for a key would not end.
    fn is_stuck(&mut self) -> bool {
        self.next_u64() == self.next_u64()
    }
}

impl<R: FnMut(&mut [u8])> RngCore for Random<R> {
    fn next_u32(&mut self) -> u32 {
        impls::next_u32_via_fill(self)
    }

    fn next_u64(&mut self) -> u64 {
        impls::next_u64_via_fill(self)
    }

    fn fill_bytes(&mut self, bytes: &mut [u8]) {
        (self.0)(bytes);
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), rand_core::Error> {
        self.fill_bytes(bytes);
        Ok(())
    }
}

impl<R> CryptoRng for Random<R> {}
