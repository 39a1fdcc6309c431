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
    let mut run = 0;
    // Eight bytes at a time, except on small processors, where flash counts for more.
    if cfg!(target_pointer_width = "64") {
        const ONES: u64 = u64::MAX / 255;
        let below = |word: u64, bound: u8| word.wrapping_sub(ONES * u64::from(bound)) & !word;
        for chunk in bytes.as_chunks::<8>().0 {
            let word = u64::from_le_bytes(*chunk);
            let equal = |byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
            let stops = (below(word, b' ') | equal(b'"') | equal(b'\\')) & (ONES << 7);
            if stops != 0 {
                return run + stops.trailing_zeros() as usize / 8;
            }
            run += 8;
        }
    }
    while matches!(bytes.get(run), Some(&byte) if byte >= b' ' && byte != b'"' && byte != b'\\') {
        run += 1;
    }
    run
}
