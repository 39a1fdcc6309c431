//! Decides whether the server is who the URL says.

use der::asn1::{AnyRef, BitStringRef};
use der::{Decode, SliceReader};
use embedded_tls::{Aes128GcmSha256, CertificateEntryRef, CertificateRef, CertificateVerifyRef};
use embedded_tls::{TlsError, TlsVerifier};
use rustls_pki_types::{CertificateDer, ServerName, UnixTime};
use sha2::{Digest, Sha256};
use webpki::{EndEntityCert, KeyUsage, anchor_from_trusted_cert};

use super::algorithms;
use super::error::Refusal;

/// As many certificates as embedded-tls reads.
const LONGEST_CHAIN: usize = 16;

/// Room for a key and its algorithm: RSA of 4,096 bits, or else P-384.
const LONGEST_KEY: usize = if cfg!(feature = "tls-rsa") { 552 } else { 120 };

/// What a server signs between 64 spaces and the hash of the handshake (RFC 8446, 4.4.3).
const PROOF_CONTEXT: &[u8; 34] = b"TLS 1.3, server CertificateVerify\0";

pub(super) struct Verifier<'a> {
    roots: &'a [&'a [u8]],
    name: ServerName<'a>,
    now: UnixTime,
    step: Step,
    /// The server's `SubjectPublicKeyInfo`. Its certificate may be gone when its proof arrives.
    key: heapless::Vec<u8, LONGEST_KEY>,
}

enum Step {
    AwaitingChain,
    AwaitingProof { handshake_hash: [u8; 32] },
    Proved,
    Refused(Refusal),
}

impl<'a> Verifier<'a> {
    pub(super) fn new(
        roots: &'a [&'a [u8]],
        name: ServerName<'a>,
        now: UnixTime,
    ) -> Result<Self, Refusal> {
        if roots.is_empty() {
            return Err(Refusal::NoRoots);
        }
        for &root in roots {
            anchor_from_trusted_cert(&root.into()).map_err(|_| Refusal::BadRoot)?;
        }
        Ok(Self {
            roots,
            name,
            now,
            step: Step::AwaitingChain,
            key: heapless::Vec::new(),
        })
    }

    pub(super) fn refusal(&self) -> Option<Refusal> {
        match self.step {
            Step::Refused(refusal) => Some(refusal),
            _ => None,
        }
    }

    pub(super) fn require_proof(&self) -> Result<(), Refusal> {
        match self.step {
            Step::Proved => Ok(()),
            _ => Err(Refusal::NoProof),
        }
    }

    fn check_chain(&mut self, entries: &[CertificateEntryRef<'_>]) -> Result<(), Refusal> {
        let Step::AwaitingChain = self.step else {
            return Err(Refusal::NoProof);
        };
        let mut chain = heapless::Vec::<CertificateDer<'_>, LONGEST_CHAIN>::new();
        for entry in entries {
            let &CertificateEntryRef::X509(der) = entry else {
                return Err(Refusal::Malformed);
            };
            chain.push(der.into()).map_err(|_| Refusal::Malformed)?;
        }
        let (leaf, intermediates) = chain.split_first().ok_or(Refusal::NoProof)?;
        let certificate = EndEntityCert::try_from(leaf)?;
        certificate.verify_is_valid_for_subject_name(&self.name)?;
        self.find_root(&certificate, intermediates)?;

        // Without an allocator, this is the only way that webpki shows a certificate's key.
        let key = anchor_from_trusted_cert(leaf)?.subject_public_key_info;
        (self.key.extend_from_slice(&key)).map_err(|_| Refusal::Unsupported)
    }

    /// Tries the roots one by one, so that there may be any number of them.
    fn find_root(
        &self,
        certificate: &EndEntityCert<'_>,
        intermediates: &[CertificateDer<'_>],
    ) -> Result<(), Refusal> {
        let mut refusal = Refusal::UnknownRoot;
        for &root in self.roots {
            let root = root.into();
            let anchors = [anchor_from_trusted_cert(&root)?];
            let path = certificate.verify_for_usage(
                algorithms::FOR_CERTIFICATES,
                &anchors,
                intermediates,
                self.now,
                KeyUsage::server_auth(),
                None,
                None,
            );
            match path {
                Ok(_) => return Ok(()),
                Err(webpki::Error::UnknownIssuer) => {}
                Err(error) => refusal = error.into(),
            }
        }
        Err(refusal)
    }

    fn check_proof(&self, proof: &CertificateVerifyRef<'_>) -> Result<(), Refusal> {
        let Step::AwaitingProof { handshake_hash } = &self.step else {
            return Err(Refusal::NoProof);
        };
        let algorithm =
            algorithms::for_proof(proof.signature_scheme).ok_or(Refusal::Unsupported)?;
        let (key_type, key) = split_key(&self.key).ok_or(Refusal::Malformed)?;
        if key_type != algorithm.public_key_alg_id().as_ref() {
            return Err(Refusal::NoProof);
        }

        let mut message = [b' '; 64 + PROOF_CONTEXT.len() + 32];
        let (context, hash) = message[64..].split_at_mut(PROOF_CONTEXT.len());
        context.copy_from_slice(PROOF_CONTEXT);
        hash.copy_from_slice(handshake_hash);
        let verdict = algorithm.verify_signature(key, &message, proof.signature);
        verdict.map_err(|_| Refusal::NoProof)
    }

    fn advance(&mut self, next: Result<Step, Refusal>) -> Result<(), TlsError> {
        self.step = next.unwrap_or_else(Step::Refused);
        match self.step {
            Step::Refused(_) => Err(TlsError::InvalidCertificate),
            _ => Ok(()),
        }
    }
}

impl TlsVerifier<Aes128GcmSha256> for Verifier<'_> {
    /// The name is known already. This is not called for a host that is an address.
    fn set_hostname_verification(&mut self, _: &str) -> Result<(), TlsError> {
        Ok(())
    }

    fn verify_certificate(
        &mut self,
        handshake: &Sha256,
        chain: CertificateRef<'_>,
    ) -> Result<(), TlsError> {
        let handshake_hash = handshake.clone().finalize().into();
        let verdict = self.check_chain(&chain.entries);
        self.advance(verdict.map(|()| Step::AwaitingProof { handshake_hash }))
    }

    fn verify_signature(&mut self, proof: CertificateVerifyRef<'_>) -> Result<(), TlsError> {
        let verdict = self.check_proof(&proof);
        self.advance(verdict.map(|()| Step::Proved))
    }
}

/// The algorithm and the key of a `SubjectPublicKeyInfo`.
fn split_key(info: &[u8]) -> Option<(&[u8], &[u8])> {
    let mut reader = SliceReader::new(info).ok()?;
    let algorithm = AnyRef::decode(&mut reader).ok()?;
    let key = BitStringRef::decode(&mut reader).ok()?;
    Some((algorithm.value(), key.as_bytes()?))
}
