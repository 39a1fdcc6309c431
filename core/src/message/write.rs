//! Writing messages straight into a transcript.

use core::fmt;

use super::ToolCall;
use crate::transcript::record::{HEADER, tag};
use crate::transcript::{Full, Open, Transcript};

/// Writes a message that has only text.
pub(crate) fn write_text(
    out: &mut Transcript<'_>,
    role: u8,
    text: fmt::Arguments<'_>,
) -> Result<(), Full> {
    let message = out.open(role)?;
    let part = out.open(tag::TEXT)?;
    out.push_fmt(text)?;
    out.close(part);
    out.close(message);
    Ok(())
}

/// Ends a text of which `cut` bytes are left out.
pub(crate) fn write_cut_mark(out: &mut Transcript<'_>, cut: usize) -> Result<(), Full> {
    out.push_fmt(format_args!("\n[cut: {cut} more bytes]"))
}

/// A tool message whose text is still to be written.
pub(crate) struct ResultRecords {
    message: Open,
    part: Open,
    text: Open,
}

impl ResultRecords {
    /// The size of the message for `call`, without its text.
    pub(crate) fn len(call: ToolCall<'_>) -> usize {
        5 * HEADER + call.id().len() + call.name().len()
    }

    pub(crate) fn open(out: &mut Transcript<'_>, call: ToolCall<'_>) -> Result<Self, Full> {
        let (message, part) = (out.open(tag::TOOL)?, out.open(tag::FAILURE)?);
        out.record(tag::FIELD, call.id().as_bytes())?;
        out.record(tag::FIELD, call.name().as_bytes())?;
        let text = out.open(tag::FIELD)?;
        Ok(Self {
            message,
            part,
            text,
        })
    }

    pub(crate) fn text_start(&self) -> usize {
        self.text.body_start()
    }

    /// Returns the message, which can be closed again after more parts are written.
    pub(crate) fn close(self, out: &mut Transcript<'_>, succeeded: bool) -> Open {
        for record in [self.text, self.part, self.message] {
            out.close(record);
        }
        if succeeded {
            out.retag(self.part.offset(), tag::RESULT);
        }
        self.message
    }
}
