//! Copies of messages that take less of a model's context.

use super::{MessageRef, Part, ResultRecords, Role, ToolCall};
use crate::text::prefix;
use crate::transcript::record::{Records, tag};
use crate::transcript::{Full, Transcript};

/// What to take out of messages.
#[derive(Clone, Copy)]
pub(crate) struct Shortening {
    /// A longer tool result is cut, with a mark.
    pub(crate) max_result_bytes: usize,
    /// If not, a note in the text stands in for each image, sound or document.
    pub(crate) keeps_media: bool,
}

impl Shortening {
    pub(crate) fn cuts(self, message: MessageRef<'_>) -> bool {
        message.role() == Role::Tool && message.text().len() > self.max_result_bytes
    }

    pub(crate) fn write(
        self,
        message: MessageRef<'_>,
        out: &mut Transcript<'_>,
    ) -> Result<(), Full> {
        let drops_media = !self.keeps_media && message.media().next().is_some();
        if !drops_media && !self.cuts(message) {
            return out.record(message.role().tag(), message.parts);
        }
        let record = match message.tool_result() {
            Some(result) => {
                let call = ToolCall::new(result.id(), result.name(), "");
                let records = ResultRecords::open(out, call)?;
                self.write_text(message, out)?;
                records.close(out, !result.is_error())
            }
            None => {
                let (record, text) = (out.open(message.role().tag())?, out.open(tag::TEXT)?);
                self.write_text(message, out)?;
                out.close(text);
                record
            }
        };
        for part in Records(message.parts) {
            let is_kept = match Part::decode(part) {
                Some(Part::Text(_) | Part::ToolResult(_)) => false,
                Some(Part::Media(_)) => self.keeps_media,
                _ => true,
            };
            if is_kept {
                out.record(part.tag, part.body)?;
            }
        }
        out.close(record);
        Ok(())
    }

    fn write_text(self, message: MessageRef<'_>, out: &mut Transcript<'_>) -> Result<(), Full> {
        let text = message.text();
        if self.cuts(message) {
            let kept = prefix(text, self.max_result_bytes);
            out.push(kept.as_bytes())?;
            super::write_cut_mark(out, text.len() - kept.len())?;
        } else {
            out.push(text.as_bytes())?;
        }
        let mut separator = if text.is_empty() { "" } else { "\n" };
        for media in message.media().filter(|_| !self.keeps_media) {
            let kind = media.kind_name();
            out.push_fmt(format_args!("{separator}[{kind} no longer available]"))?;
            separator = "\n";
        }
        Ok(())
    }
}
