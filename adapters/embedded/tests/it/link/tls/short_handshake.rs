//! A server's side of a handshake (RFC 8446) with messages left out, which rustls would never send.

use ring::rand::SystemRandom;
use ring::{aead, agreement, digest, hmac};
use rustls::pki_types::CertificateDer;

/// Answers `client_hello` with sound keys and a sound `Finished`, but no `CertificateVerify`.
pub(super) fn without_proof(client_hello: &[u8], chain: Option<&[CertificateDer<'_>]>) -> Vec<u8> {
    let (hello, shared) = agree(client_hello);
    let mut transcript = [client_hello, &hello].concat();
    let salt = expand(&mac(&[0; 32], &[0; 32]), "derived", &hash(&[]), 32);
    let secret = expand(&mac(&salt, &shared), "s hs traffic", &hash(&transcript), 32);

    let mut flight = message(8, &[0, 0]);
    if let Some(chain) = chain {
        let entries = chain
            .iter()
            .flat_map(|der| [sized(3, der), vec![0, 0]].concat());
        let entries = sized(3, &entries.collect::<Vec<_>>());
        flight.extend(message(11, &[vec![0], entries].concat()));
    }
    transcript.extend(&flight);
    let finished = mac(&expand(&secret, "finished", &[], 32), &hash(&transcript));
    flight.extend(message(20, &finished));
    [record(22, &hello), encrypt(&secret, flight)].concat()
}

/// A `ServerHello`, and the secret that it shares with the client.
pub(super) fn agree(client_hello: &[u8]) -> (Vec<u8>, Vec<u8>) {
    let (curve, p256_share) = (&agreement::ECDH_P256, [0, 23, 0, 65]);
    let at = client_hello
        .windows(4)
        .position(|bytes| bytes == p256_share);
    let theirs = agreement::UnparsedPublicKey::new(curve, &client_hello[at.unwrap() + 4..][..65]);
    let ours = agreement::EphemeralPrivateKey::generate(curve, &SystemRandom::new()).unwrap();

    let share = [&p256_share, ours.compute_public_key().unwrap().as_ref()].concat();
    let extensions = [vec![0, 43, 0, 2, 3, 4, 0, 51], sized(2, &share)].concat();
    let hello = [
        &[3, 3][..],
        &[7; 32],
        &[0, 0x13, 1, 0],
        &sized(2, &extensions),
    ]
    .concat();
    let shared = agreement::agree_ephemeral(ours, &theirs, <[u8]>::to_vec);
    (message(2, &hello), shared.unwrap())
}

fn encrypt(secret: &[u8], mut flight: Vec<u8>) -> Vec<u8> {
    flight.push(22);
    let key = aead::UnboundKey::new(&aead::AES_128_GCM, &expand(secret, "key", &[], 16)).unwrap();
    let nonce = aead::Nonce::try_assume_unique_for_key(&expand(secret, "iv", &[], 12)).unwrap();
    let header = aead::Aad::from(record(23, &vec![0; flight.len() + 16])[..5].to_vec());
    let sealed = aead::LessSafeKey::new(key).seal_in_place_append_tag(nonce, header, &mut flight);
    sealed.unwrap();
    record(23, &flight)
}

fn expand(secret: &[u8], label: &str, context: &[u8], len: u8) -> Vec<u8> {
    let label = sized(1, format!("tls13 {label}").as_bytes());
    let info = [vec![0, len], label, sized(1, context), vec![1]].concat();
    mac(secret, &info)[..len.into()].to_vec()
}

fn mac(key: &[u8], bytes: &[u8]) -> Vec<u8> {
    let key = hmac::Key::new(hmac::HMAC_SHA256, key);
    hmac::sign(&key, bytes).as_ref().to_vec()
}

fn hash(bytes: &[u8]) -> Vec<u8> {
    digest::digest(&digest::SHA256, bytes).as_ref().to_vec()
}

pub(super) fn record(kind: u8, body: &[u8]) -> Vec<u8> {
    [vec![kind, 3, 3], sized(2, body)].concat()
}

fn message(kind: u8, body: &[u8]) -> Vec<u8> {
    [vec![kind], sized(3, body)].concat()
}

/// `bytes` after their length, which takes `width` bytes.
fn sized(width: usize, bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_be_bytes()[4 - width..], bytes].concat()
}
