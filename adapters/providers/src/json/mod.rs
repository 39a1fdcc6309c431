//! Strict JSON that never has to exist whole: a reader over a response body and a writer over a
//! request body.

mod framing;
mod input;
mod output;
mod preamble;
mod reader;
mod string;
mod walk;
mod weave;
mod writer;

pub(crate) use framing::Frame;
pub(crate) use input::{BUFFER, Reader};
pub(crate) use preamble::Preamble;
pub(crate) use reader::whole_part;
pub(crate) use walk::is_valid;
pub(crate) use weave::{MAX_BODY_FIELDS, Step, weave};
pub(crate) use writer::Writer;

/// The length of the run at the start of `bytes` that a JSON string holds as it is: everything
/// but a quote, a backslash and control characters.
#[inline]
fn plain_run(bytes: &[u8]) -> usize {
    // On small processors flash counts for more than speed.
    if cfg!(target_pointer_width = "64")
        && let Some(last) = bytes.last_chunk()
    {
        for (index, block) in bytes.as_chunks().0.iter().enumerate() {
            if let Some(plain) = first_special(block) {
                return index * BLOCK + plain;
            }
        }
        // It overlaps the blocks before it, which spares a loop over single bytes.
        return bytes.len() - BLOCK + first_special(last).unwrap_or(BLOCK);
    }
    bytes.iter().take_while(|&&byte| !is_special(byte)).count()
}

const BLOCK: usize = 16;

/// It tests every byte before it looks at any result, which compiles to vector instructions.
#[inline]
fn first_special(block: &[u8; BLOCK]) -> Option<usize> {
    let mut marks = [0; BLOCK];
    for (mark, &byte) in marks.iter_mut().zip(block) {
        *mark = if is_special(byte) { u8::MAX } else { 0 };
    }
    let marks = u128::from_le_bytes(marks);
    (marks != 0).then(|| marks.trailing_zeros() as usize / 8)
}

#[inline]
fn is_special(byte: u8) -> bool {
    (byte < b' ') | (byte == b'"') | (byte == b'\\')
}
