use embedded_io::ErrorKind;
use embedded_tls::TlsError as Protocol;

/// Why a [`Tls`](super::Tls) link could not connect, read or write. `E` is the error of the link
/// beneath it.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct TlsError<E>(Cause<E>);

#[derive(Debug, thiserror::Error)]
pub(super) enum Cause<E> {
    #[error(transparent)]
    Link(E),
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error("the URL is http, but the link is TLS")]
    NotHttps,
    #[error("the host or the port is not valid")]
    BadHost,
    #[error("TLS needs the date, and the clock is not set")]
    NoTime,
    #[error("the random bytes are always the same")]
    NotRandom,
    #[error("the server does not speak TLS 1.3")]
    OldVersion,
    #[error("the server has no key or cipher that this build takes")]
    NothingShared,
    #[error("the server sent TLS alert {0}")]
    Alert(u8),
    #[error("a TLS record was damaged or forged")]
    Forged,
    #[error("the server sent what is not TLS 1.3, or not supported")]
    Unreadable,
    #[error("the connection was closed")]
    Closed,
    #[error("the silence limit was reached")]
    Silence,
    #[error("the connection was reset or lost")]
    Lost(ErrorKind),
}

/// Why the server is not trusted.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub(super) enum Refusal {
    #[error("no root certificate was given")]
    NoRoots,
    #[error("a root is not a certificate in DER")]
    BadRoot,
    #[error("the certificate is for another name")]
    WrongName,
    #[error("a certificate has expired")]
    Expired,
    #[error("a certificate is not valid yet; is the clock right?")]
    NotValidYet,
    #[error("the certificate leads to none of the roots")]
    UnknownRoot,
    #[error("a certificate's signer is no authority")]
    NoAuthority,
    #[error("an authority signed beyond its limits")]
    BeyondLimits,
    #[error("the certificate is not a server's")]
    NotForServers,
    #[error("a certificate's signature is wrong, or its key too weak")]
    BadSignature,
    #[error("unsupported key or hash; see `tls-p384` and `tls-rsa`")]
    Unsupported,
    #[error("a certificate is malformed")]
    Malformed,
    #[error("the server did not prove that it holds the key")]
    NoProof,
}

impl<E> From<Cause<E>> for TlsError<E> {
    fn from(cause: Cause<E>) -> Self {
        Self(cause)
    }
}

impl<E: embedded_io::Error> embedded_io::Error for TlsError<E> {
    fn kind(&self) -> ErrorKind {
        match &self.0 {
            Cause::Link(error) => error.kind(),
            Cause::Lost(kind) => *kind,
            Cause::Silence => ErrorKind::TimedOut,
            Cause::Closed => ErrorKind::ConnectionAborted,
            Cause::Refused(_) => ErrorKind::PermissionDenied,
            _ => ErrorKind::Other,
        }
    }
}

impl<E> From<Protocol> for Cause<E> {
    fn from(error: Protocol) -> Self {
        use embedded_tls::alert::AlertDescription::{HandshakeFailure, ProtocolVersion};

        match error {
            Protocol::HandshakeAborted(_, ProtocolVersion) => Self::OldVersion,
            Protocol::HandshakeAborted(_, HandshakeFailure) => Self::NothingShared,
            Protocol::HandshakeAborted(_, alert) => Self::Alert(alert as u8),
            Protocol::CryptoError => Self::Forged,
            Protocol::IoError | Protocol::MissingHandshake => Self::Closed,
            Protocol::Io(ErrorKind::TimedOut) => Self::Silence,
            Protocol::Io(kind) if kind != ErrorKind::InvalidData => Self::Lost(kind),
            _ => Self::Unreadable,
        }
    }
}

impl From<webpki::Error> for Refusal {
    fn from(error: webpki::Error) -> Self {
        use webpki::Error::*;

        match error {
            CertNotValidForName(_) => Self::WrongName,
            CertExpired { .. } => Self::Expired,
            CertNotValidYet { .. } => Self::NotValidYet,
            UnknownIssuer | CertDistrusted => Self::UnknownRoot,
            EndEntityUsedAsCa => Self::NoAuthority,
            NameConstraintViolation | PathLenConstraintViolated => Self::BeyondLimits,
            CaUsedAsEndEntity | RequiredEkuNotFoundContext(_) => Self::NotForServers,
            InvalidSignatureForPublicKey => Self::BadSignature,
            UnsupportedSignatureAlgorithmContext(_)
            | UnsupportedSignatureAlgorithmForPublicKeyContext(_) => Self::Unsupported,
            _ => Self::Malformed,
        }
    }
}
