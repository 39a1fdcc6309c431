//! A small hash for telling texts apart. It is no defence against someone who picks the texts.

/// FNV-1a, continued from `hash`; empty input leaves it as it is.
///
/// Tool aliases and call ids that were made with it are stored in history, so it must never change.
#[inline]
pub fn fnv(hash: u32, bytes: &[u8]) -> u32 {
    let mix = |hash: u32, byte: &u8| (hash ^ u32::from(*byte)).wrapping_mul(0x0100_0193);
    bytes.iter().fold(hash, mix)
}
