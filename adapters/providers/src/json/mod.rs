//! Strict JSON that never has to exist whole: a reader over a response body and a writer over a
//! request body.

mod body_fields;
mod framing;
mod input;
mod output;
mod preamble;
mod reader;
mod string;
mod walk;
mod writer;

pub(crate) use bespeak_syntax::json::is_valid;
pub(crate) use body_fields::{MAX_BODY_FIELDS, Step, merge_body_fields};
pub(crate) use framing::{Frame, whole_frames_len};
pub(crate) use input::{BUFFER, Reader};
pub(crate) use preamble::Preamble;
pub(crate) use reader::whole_part;
pub(crate) use writer::Writer;
