//! Chains of certificates, signed by ring.

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer};

#[derive(Clone, Copy, Debug)]
pub(super) enum Key {
    P256,
    P384,
    Rsa2048,
    Rsa3072,
    Rsa4096,
    Ed25519,
}

impl Key {
    /// ring cannot make RSA keys, so those are from `openssl genpkey`. Each signs with another hash.
    pub(super) fn pair(self) -> KeyPair {
        let rsa = |der: &[u8], algorithm| {
            KeyPair::from_pkcs8_der_and_sign_algo(&PrivatePkcs8KeyDer::from(der), algorithm)
        };
        let pair = match self {
            Self::P256 => KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256),
            Self::P384 => KeyPair::generate_for(&rcgen::PKCS_ECDSA_P384_SHA384),
            Self::Ed25519 => KeyPair::generate_for(&rcgen::PKCS_ED25519),
            Self::Rsa2048 => rsa(
                include_bytes!("../keys/rsa-2048.der"),
                &rcgen::PKCS_RSA_SHA256,
            ),
            Self::Rsa3072 => rsa(
                include_bytes!("../keys/rsa-3072.der"),
                &rcgen::PKCS_RSA_SHA384,
            ),
            Self::Rsa4096 => rsa(
                include_bytes!("../keys/rsa-4096.der"),
                &rcgen::PKCS_RSA_SHA512,
            ),
        };
        pair.unwrap()
    }
}

/// What a chain is made from.
pub(super) struct Plan {
    pub(super) root: CertificateParams,
    pub(super) intermediate: CertificateParams,
    pub(super) leaf: CertificateParams,
}

pub(super) struct Chain {
    pub(super) root: CertificateDer<'static>,
    /// The leaf and the intermediate.
    pub(super) sent: Vec<CertificateDer<'static>>,
    pub(super) key: KeyPair,
}

impl Chain {
    pub(super) fn sound() -> Self {
        Self::with(|_| ())
    }

    pub(super) fn with(change: impl FnOnce(&mut Plan)) -> Self {
        Self::new([Key::P256; 3], change)
    }

    /// `keys` are those of the root, the intermediate and the leaf.
    pub(super) fn new(keys: [Key; 3], change: impl FnOnce(&mut Plan)) -> Self {
        let mut plan = Plan {
            root: authority("Root"),
            intermediate: authority("Intermediate"),
            leaf: CertificateParams::new(["localhost".into()]).unwrap(),
        };
        change(&mut plan);
        let [root, intermediate, key] = keys.map(Key::pair);
        let root = CertifiedIssuer::self_signed(plan.root, root).unwrap();
        let signer = CertifiedIssuer::signed_by(plan.intermediate, intermediate, &root).unwrap();
        let leaf = plan.leaf.signed_by(&key, &signer).unwrap();
        Self {
            root: root.der().clone(),
            sent: vec![leaf.into(), signer.der().clone()],
            key,
        }
    }
}

fn authority(name: &str) -> CertificateParams {
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, name);
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params
}
