//! Checks RSA signatures as RFC 8017 says, since the `rsa` crate needs an allocator.
//!
//! Everything here is public, so nothing has to take constant time.

use core::iter;
use core::ops::RangeInclusive;

use crypto_bigint::modular::montgomery_reduction;
use crypto_bigint::{Encoding, Limb, U4096, Uint};
use der::Decode;
use der::asn1::UintRef;
use rustls_pki_types::InvalidSignature;
use sha2::{Digest, Sha256, Sha384, Sha512};

const KEY_BITS: RangeInclusive<usize> = 2048..=U4096::BITS;

pub(super) trait Hash: Digest {
    /// The last number of the hash's object identifier.
    const ID: u8;
}

impl Hash for Sha256 {
    const ID: u8 = 1;
}

impl Hash for Sha384 {
    const ID: u8 = 2;
}

impl Hash for Sha512 {
    const ID: u8 = 3;
}

/// RSASSA-PKCS1-v1_5.
pub(super) fn pkcs1<H: Hash>(
    key: &[u8],
    message: &[u8],
    signature: &[u8],
) -> Result<(), InvalidSignature> {
    let block = Block::open(key, signature).ok_or(InvalidSignature)?;
    require(block.matches_pkcs1::<H>(message))
}

/// RSASSA-PSS, with a salt as long as the hash, as TLS and public authorities have it.
pub(super) fn pss<H: Hash>(
    key: &[u8],
    message: &[u8],
    signature: &[u8],
) -> Result<(), InvalidSignature> {
    let block = Block::open(key, signature).ok_or(InvalidSignature)?;
    require(block.matches_pss::<H>(message))
}

fn require(is_valid: bool) -> Result<(), InvalidSignature> {
    is_valid.then_some(()).ok_or(InvalidSignature)
}

/// A signature raised to the key's exponent: the padded hash that the signer made.
#[derive(Clone)]
struct Block {
    /// Big-endian, and so with zeros in front for all but the longest keys.
    bytes: [u8; U4096::BYTES],
    key_bits: usize,
}

impl Block {
    /// `None` for a key that is malformed or weak, or a signature that is out of range.
    #[inline(never)]
    fn open(key: &[u8], signature: &[u8]) -> Option<Self> {
        let [modulus, exponent] = <[UintRef<'_>; 2]>::from_der(key).ok()?;
        if signature.len() != modulus.as_bytes().len() {
            return None;
        }
        let exponent = u32::from_be_bytes(widen(exponent.as_bytes())?);
        let modulus = U4096::from_be_bytes(widen(modulus.as_bytes())?);
        let signature = U4096::from_be_bytes(widen(signature)?);
        let key_bits = modulus.bits_vartime();

        let is_strong = KEY_BITS.contains(&key_bits) && exponent >= 3;
        let is_odd = modulus.bit_vartime(0) && exponent % 2 == 1;
        (is_strong && is_odd && signature < modulus).then(|| Self {
            bytes: power(&signature, exponent, &modulus).to_be_bytes(),
            key_bits,
        })
    }

    /// Compares with the one right block. Forgeries have got past checks that parse it instead.
    fn matches_pkcs1<H: Hash>(&self, message: &[u8]) -> bool {
        let hash = H::digest(message);
        let len = hash.len() as u8;
        let sha2 = [0x06, 9, 0x60, 0x86, 0x48, 1, 0x65, 3, 4, 2];
        let digest_info = [0x30, 17 + len, 0x30, 13].into_iter().chain(sha2);
        let digest_info = digest_info.chain([H::ID, 0x05, 0, 0x04, len]);

        let block = &self.bytes[U4096::BYTES - self.key_bits.div_ceil(8)..];
        let padding = iter::repeat_n(0xFF, block.len() - 3 - 19 - hash.len());
        let expected = [0, 1].into_iter().chain(padding).chain([0]);
        expected
            .chain(digest_info)
            .chain(hash)
            .eq(block.iter().copied())
    }

    /// The block is `masked(zeros, 1, salt), hash(zeros, hash(message), salt), 0xBC`, and is one bit
    /// shorter than the key.
    fn matches_pss<H: Hash>(mut self, message: &[u8]) -> bool {
        let (bits, hash_len) = (self.key_bits - 1, <H as Digest>::output_size());
        let (front, block) = self.bytes.split_at_mut(U4096::BYTES - bits.div_ceil(8));
        let first_byte_mask = 0xFF >> (8 * block.len() - bits);
        if front.iter().any(|&byte| byte != 0) || block[0] & !first_byte_mask != 0 {
            return false;
        }
        let [block @ .., 0xBC] = block else {
            return false;
        };

        let (data, hash) = block.split_at_mut(block.len() - hash_len);
        for (counter, chunk) in (0u32..).zip(data.chunks_mut(hash_len)) {
            let mask = H::new_with_prefix(&*hash).chain_update(counter.to_be_bytes());
            iter::zip(chunk, mask.finalize()).for_each(|(byte, mask)| *byte ^= mask);
        }
        data[0] &= first_byte_mask;
        let ([zeros @ .., 1], salt) = data.split_at(data.len() - hash_len) else {
            return false;
        };

        let expected = H::new_with_prefix([0; 8]).chain_update(H::digest(message));
        zeros.iter().all(|&byte| byte == 0) && *expected.chain_update(salt).finalize() == *hash
    }
}

/// Puts zeros in front of a big-endian number. `None` if it is too long.
fn widen<const N: usize>(number: &[u8]) -> Option<[u8; N]> {
    let mut wide = [0; N];
    wide[N.checked_sub(number.len())?..].copy_from_slice(number);
    Some(wide)
}

/// In Montgomery form. crypto-bigint's `DynResidue` would carry four more numbers in each value,
/// which a small stack has no room for.
fn power(base: &U4096, exponent: u32, modulus: &U4096) -> U4096 {
    let inverse = Uint::new([modulus.as_limbs()[0]]).inv_mod2k_vartime(Limb::BITS);
    let minus_inverse = inverse.wrapping_neg().as_limbs()[0];
    let times = |a: &U4096, b: &U4096| montgomery_reduction(&a.mul_wide(b), modulus, minus_inverse);

    let mut scaled = *base;
    for _ in 0..U4096::BITS {
        scaled = scaled.add_mod(&scaled, modulus);
    }
    let mut result = scaled;
    for bit in (0..exponent.ilog2()).rev() {
        result = times(&result, &result);
        if exponent >> bit & 1 == 1 {
            result = times(&result, &scaled);
        }
    }
    times(&result, &U4096::ONE)
}

/// Here and not through a handshake, since no TLS server would sign a malformed block.
#[cfg(test)]
mod tests {
    extern crate std;

    use std::vec::Vec;

    use super::*;

    const MESSAGE: &[u8] = b"bespeak";

    struct Case {
        words: Vec<&'static str>,
        key: Vec<u8>,
        signature: Vec<u8>,
    }

    impl Case {
        fn accepts(&self, block: Block, message: &[u8]) -> bool {
            match self.words[1..3] {
                ["pkcs1", "sha256"] => block.matches_pkcs1::<Sha256>(message),
                ["pkcs1", "sha384"] => block.matches_pkcs1::<Sha384>(message),
                ["pkcs1", "sha512"] => block.matches_pkcs1::<Sha512>(message),
                ["pss", "sha256"] => block.matches_pss::<Sha256>(message),
                ["pss", "sha384"] => block.matches_pss::<Sha384>(message),
                ["pss", "sha512"] => block.matches_pss::<Sha512>(message),
                _ => unreachable!(),
            }
        }
    }

    fn cases(verdict: &str) -> Vec<Case> {
        let bytes = |hex: &str| {
            let starts = (0..hex.len()).step_by(2);
            starts
                .map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap())
                .collect()
        };
        let lines = include_str!("../../../tests/it/link/keys/signatures.txt").lines();
        let cases = lines.filter(|line| line.starts_with(verdict)).map(|line| {
            let words: Vec<_> = line.split(' ').collect();
            let (key, signature) = (bytes(words[4]), bytes(words[5]));
            Case {
                words,
                key,
                signature,
            }
        });
        cases.collect()
    }

    #[test]
    fn openssls_signatures_pass_until_any_byte_of_the_block_changes() {
        assert_eq!(cases("good").len(), 8);
        for case in cases("good") {
            let block = Block::open(&case.key, &case.signature).unwrap();
            assert!(case.accepts(block.clone(), MESSAGE), "{}", case.words[3]);
            assert!(!case.accepts(block.clone(), b"bespoke"));
            for at in U4096::BYTES - case.signature.len()..U4096::BYTES {
                for bit in [0x01, 0x80] {
                    let mut damaged = block.clone();
                    damaged.bytes[at] ^= bit;
                    let is_in_range = U4096::from_be_bytes(damaged.bytes).bits() <= block.key_bits;
                    assert!(!(is_in_range && case.accepts(damaged, MESSAGE)), "{at}");
                }
            }
        }
    }

    #[test]
    fn keys_and_salts_of_other_lengths_are_refused() {
        assert_eq!(cases("bad").len(), 5);
        for case in cases("bad") {
            let block = Block::open(&case.key, &case.signature);
            let is_accepted = block.is_some_and(|block| case.accepts(block, MESSAGE));
            assert!(!is_accepted, "{}", case.words[3]);
        }
    }

    #[test]
    fn a_signature_out_of_range_or_a_broken_key_is_not_opened() {
        let Case { key, signature, .. } = &cases("good")[0];
        let [modulus, _] = <[UintRef<'_>; 2]>::from_der(key).unwrap();
        let padded = [&[0], &signature[..]].concat();
        for signature in [&[], &signature[1..], &padded, modulus.as_bytes()] {
            assert!(Block::open(key, signature).is_none());
        }
        for len in 0..key.len() {
            assert!(Block::open(&key[..len], signature).is_none());
        }

        // This key ends with the modulus, and then `02 01 03` for the exponent.
        let Case { key, signature, .. } = &cases("good")[1];
        for (from_end, byte) in [(1, 0), (1, 1), (1, 4), (4, 2)] {
            let mut broken = key.clone();
            broken[key.len() - from_end] = byte;
            assert!(Block::open(&broken, signature).is_none());
        }
    }
}
