//! Checking bytes that claim to be a saved turn, so that all other code can trust them.

use super::format::{CallState, HEAD_LEN, MAGIC, Saved, VERSION, saved_tag};
use crate::Result;
use crate::error::error;
use crate::memory::{check_messages, parts_fault};
use crate::message::{MessageRef, Role, ToolCall};
use crate::text::hash;
use crate::transcript::record::{Records, tag};

impl<'a> Saved<'a> {
    pub(crate) fn check(bytes: &'a [u8]) -> Result<Self> {
        let fault = match bytes.strip_prefix(MAGIC) {
            Some([VERSION, ..]) if Self::is_sound(bytes) => return Ok(Self(bytes)),
            Some([newer, ..]) if *newer > VERSION => {
                let newer = usize::from(*newer);
                return Err(error!(
                    InvalidInput,
                    "the paused turn has format version {newer}, which needs a newer bespeak"
                ));
            }
            Some(_) => "the paused turn is damaged",
            None => "these bytes are not a paused turn",
        };
        Err(error!(InvalidInput, "{fault}"))
    }

    fn is_sound(bytes: &'a [u8]) -> bool {
        let Some((content, checksum)) = bytes.split_last_chunk() else {
            return false;
        };
        if content.len() < HEAD_LEN || hash(0, content).to_le_bytes() != *checksum {
            return false;
        }
        let saved = Self(bytes);
        let names = saved.all_records().next();
        names.is_some_and(|names| names.tag == saved_tag::NAMES && has_texts(names.body, 4, 0))
            && saved.has_sound_records()
            && saved.has_sound_calls()
    }

    fn has_sound_records(self) -> bool {
        let mut records = self.records();
        let mut previous = None;
        for record in records.by_ref() {
            let is_sound = match (record.tag, previous) {
                (saved_tag::SYSTEM, None) => parts_fault(Role::System, record.body).is_none(),
                (saved_tag::EXAMPLES, None) => are_examples(record.body),
                (saved_tag::SENT_TEXT, None) => str::from_utf8(record.body).is_ok(),
                (saved_tag::PASSAGE, Some(_)) => has_texts(record.body, 2, 1),
                (tag::USER, None) => true,
                (tag::TOOL, Some(tag::ASSISTANT | tag::TOOL)) => true,
                (tag::ASSISTANT, Some(tag::USER | tag::TOOL | saved_tag::FEEDBACK)) => {
                    Records(record.body).seek(tag::CALL).is_some()
                }
                // A rejected answer has no calls, just as the user's message has none.
                (saved_tag::REJECTED, Some(tag::USER | tag::TOOL | saved_tag::FEEDBACK))
                | (saved_tag::FEEDBACK, Some(saved_tag::REJECTED)) => {
                    parts_fault(Role::User, record.body).is_none()
                }
                (_, Some(tag::ASSISTANT | tag::TOOL)) => CallState::of(record).is_some(),
                _ => false,
            };
            if !is_sound {
                return false;
            }
            if matches!(
                record.tag,
                ..saved_tag::NAMES | saved_tag::REJECTED | saved_tag::FEEDBACK
            ) {
                previous = Some(record.tag);
            }
        }
        records.0.is_empty() && matches!(previous, Some(tag::ASSISTANT | tag::TOOL))
    }

    fn has_sound_calls(self) -> bool {
        let Ok((_, mut unanswered)) = check_messages(&mut self.messages()) else {
            return false;
        };
        let mut states = (self.records()).filter_map(|found| Some((CallState::of(found)?, found)));
        let are_sound = states.all(|(state, record)| {
            let Some(call) = unanswered.seek(tag::CALL) else {
                return false;
            };
            match state {
                CallState::New | CallState::Held | CallState::Approved | CallState::Retried => {
                    record.body.is_empty()
                }
                CallState::Succeeded | CallState::Failed => str::from_utf8(record.body).is_ok(),
                CallState::Finished => {
                    let result = || MessageRef::new(Role::Tool, record.body);
                    parts_fault(Role::Tool, record.body).is_none()
                        && result().tool_result().map(|result| result.id())
                            == Some(ToolCall::decode(call).id())
                }
                _ => has_texts(record.body, 2, 0),
            }
        });
        are_sound && unanswered.seek(tag::CALL).is_none()
    }
}

/// Whether `body` is `texts` fields of text, and then `others` fields of anything.
fn has_texts(body: &[u8], texts: usize, others: usize) -> bool {
    let mut fields = Records(body);
    let are_sound = (0..texts + others).all(|index| {
        let field = fields.next().filter(|field| field.tag == tag::FIELD);
        field.is_some_and(|field| index >= texts || str::from_utf8(field.body).is_ok())
    });
    are_sound && fields.0.is_empty()
}

fn are_examples(body: &[u8]) -> bool {
    let mut messages = Records(body);
    let are_sound = messages.all(|message| {
        let role = match message.tag {
            tag::USER => Role::User,
            tag::ASSISTANT => Role::Assistant,
            tag::TOOL => Role::Tool,
            _ => return false,
        };
        parts_fault(role, message.body).is_none()
    });
    are_sound && messages.0.is_empty()
}
