//! The signatures that this build can check.

use core::fmt;

use embedded_tls::SignatureScheme;
use p256::ecdsa::signature::hazmat::PrehashVerifier;
use rustls_pki_types::alg_id::{self, AlgorithmIdentifier};
use rustls_pki_types::{InvalidSignature, SignatureVerificationAlgorithm};
#[cfg(any(feature = "tls-p384", feature = "tls-rsa"))]
use sha2::Sha384;
#[cfg(feature = "tls-rsa")]
use sha2::Sha512;
use sha2::{Digest, Sha256};

#[cfg(feature = "tls-rsa")]
use super::rsa;

/// What an authority may sign a certificate with.
pub(super) const FOR_CERTIFICATES: &[&dyn SignatureVerificationAlgorithm] = &[
    &P256_SHA256,
    #[cfg(feature = "tls-p384")]
    &Algorithm(alg_id::ECDSA_P256, alg_id::ECDSA_SHA384, p256::<Sha384>),
    #[cfg(feature = "tls-p384")]
    &Algorithm(alg_id::ECDSA_P384, alg_id::ECDSA_SHA256, p384::<Sha256>),
    #[cfg(feature = "tls-p384")]
    &P384_SHA384,
    #[cfg(feature = "tls-rsa")]
    &Algorithm(RSA, alg_id::RSA_PKCS1_SHA256, rsa::pkcs1::<Sha256>),
    #[cfg(feature = "tls-rsa")]
    &Algorithm(RSA, alg_id::RSA_PKCS1_SHA384, rsa::pkcs1::<Sha384>),
    #[cfg(feature = "tls-rsa")]
    &Algorithm(RSA, alg_id::RSA_PKCS1_SHA512, rsa::pkcs1::<Sha512>),
    #[cfg(feature = "tls-rsa")]
    &PSS_SHA256,
    #[cfg(feature = "tls-rsa")]
    &PSS_SHA384,
    #[cfg(feature = "tls-rsa")]
    &PSS_SHA512,
];

/// What a server may sign its handshake with. TLS 1.3 rules out PKCS #1 there.
pub(super) fn for_proof(
    scheme: SignatureScheme,
) -> Option<&'static dyn SignatureVerificationAlgorithm> {
    match scheme {
        SignatureScheme::EcdsaSecp256r1Sha256 => Some(&P256_SHA256),
        #[cfg(feature = "tls-p384")]
        SignatureScheme::EcdsaSecp384r1Sha384 => Some(&P384_SHA384),
        #[cfg(feature = "tls-rsa")]
        SignatureScheme::RsaPssRsaeSha256 => Some(&PSS_SHA256),
        #[cfg(feature = "tls-rsa")]
        SignatureScheme::RsaPssRsaeSha384 => Some(&PSS_SHA384),
        #[cfg(feature = "tls-rsa")]
        SignatureScheme::RsaPssRsaeSha512 => Some(&PSS_SHA512),
        _ => None,
    }
}

const P256_SHA256: Algorithm = Algorithm(alg_id::ECDSA_P256, alg_id::ECDSA_SHA256, p256::<Sha256>);
#[cfg(feature = "tls-p384")]
const P384_SHA384: Algorithm = Algorithm(alg_id::ECDSA_P384, alg_id::ECDSA_SHA384, p384::<Sha384>);
#[cfg(feature = "tls-rsa")]
const RSA: AlgorithmIdentifier = alg_id::RSA_ENCRYPTION;
#[cfg(feature = "tls-rsa")]
const PSS_SHA256: Algorithm = Algorithm(RSA, alg_id::RSA_PSS_SHA256, rsa::pss::<Sha256>);
#[cfg(feature = "tls-rsa")]
const PSS_SHA384: Algorithm = Algorithm(RSA, alg_id::RSA_PSS_SHA384, rsa::pss::<Sha384>);
#[cfg(feature = "tls-rsa")]
const PSS_SHA512: Algorithm = Algorithm(RSA, alg_id::RSA_PSS_SHA512, rsa::pss::<Sha512>);

/// A type of key, a type of signature, and the check for the two.
struct Algorithm(AlgorithmIdentifier, AlgorithmIdentifier, Check);

type Check = fn(key: &[u8], message: &[u8], signature: &[u8]) -> Result<(), InvalidSignature>;

impl SignatureVerificationAlgorithm for Algorithm {
    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        self.0
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.1
    }

    fn verify_signature(
        &self,
        key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> Result<(), InvalidSignature> {
        (self.2)(key, message, signature)
    }
}

// It is linked whether it is used or not, so it is as short as it can be.
impl fmt::Debug for Algorithm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Algorithm")
    }
}

fn p256<H: Digest>(key: &[u8], message: &[u8], signature: &[u8]) -> Result<(), InvalidSignature> {
    let key = p256::ecdsa::VerifyingKey::from_sec1_bytes(key).map_err(|_| InvalidSignature)?;
    let signature = p256::ecdsa::Signature::from_der(signature).map_err(|_| InvalidSignature)?;
    let verdict = key.verify_prehash(&H::digest(message), &signature);
    verdict.map_err(|_| InvalidSignature)
}

#[cfg(feature = "tls-p384")]
fn p384<H: Digest>(key: &[u8], message: &[u8], signature: &[u8]) -> Result<(), InvalidSignature> {
    let key = p384::ecdsa::VerifyingKey::from_sec1_bytes(key).map_err(|_| InvalidSignature)?;
    let signature = p384::ecdsa::Signature::from_der(signature).map_err(|_| InvalidSignature)?;
    let verdict = key.verify_prehash(&H::digest(message), &signature);
    verdict.map_err(|_| InvalidSignature)
}
