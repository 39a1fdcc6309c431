//! Finding the text that a JSON string holds as it is. Reading and writing spend most of their
//! time here.

use super::FAVOURS_SPEED;

/// How many bytes come before the first quote, backslash or control character.
#[cfg_attr(target_pointer_width = "64", inline(always))] // Elsewhere one copy saves flash.
pub fn plain_len(bytes: &[u8]) -> usize {
    if FAVOURS_SPEED && let Some(last) = bytes.last_chunk() {
        for (index, block) in bytes.as_chunks().0.iter().enumerate() {
            if let Some(plain) = first_special(block) {
                return index * BLOCK + plain;
            }
        }
        // The last block overlaps those before it, which spares a loop over single bytes.
        return bytes.len() - BLOCK + first_special(last).unwrap_or(BLOCK);
    }
    bytes.iter().take_while(|&&byte| !is_special(byte)).count()
}

const BLOCK: usize = 16;

/// Tests every byte before it looks at any result, which compiles to vector instructions.
#[inline(always)]
fn first_special(block: &[u8; BLOCK]) -> Option<usize> {
    let mut marks = [0; BLOCK];
    for (mark, &byte) in marks.iter_mut().zip(block) {
        *mark = if is_special(byte) { u8::MAX } else { 0 };
    }
    let has_any = marks.iter().fold(0, |any, mark| any | mark) != 0;
    has_any.then(|| u128::from_le_bytes(marks).trailing_zeros() as usize / 8)
}

#[inline]
fn is_special(byte: u8) -> bool {
    (byte < b' ') | (byte == b'"') | (byte == b'\\')
}
