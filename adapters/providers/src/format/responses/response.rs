//! Reads a response object: the whole of a plain reply, and the first and last of a stream.

use bespeak::ErrorKind;
use bespeak::model::FinishReason;

use super::item::{Item, Seen};
use crate::assembly::{Assembly, Field};
use crate::json::Reader;
use crate::token::Inline;

/// How a response says it ended.
#[derive(Default)]
pub(super) struct Ending {
    pub(super) status: Inline<16>,
    reason: Inline<32>,
    has_output: bool,
}

impl Ending {
    pub(super) fn member(
        &mut self,
        json: &mut Reader<'_>,
        key: &str,
        reply: &mut Assembly<'_, '_>,
        seen: &mut Seen,
    ) {
        match key {
            "output" => {
                reply.saw_payload();
                self.has_output = json.peek() == Some(b'[');
                // A stream's last event repeats what the stream said, and may add to it.
                let streamed = *seen;
                let mut items = json.array();
                while items.next(json) {
                    Item::read(json, reply, streamed).finish(reply, None, streamed, seen);
                }
            }
            "status" => json.token(&mut self.status),
            "incomplete_details" => json.only("reason", |json| json.token(&mut self.reason)),
            "usage" => crate::format::chat::usage(json, reply, 1),
            "id" => reply.metadata(json, Field::Id),
            "model" => reply.metadata(json, Field::Model),
            "created_at" => reply.created(json),
            "service_tier" => reply.metadata(json, Field::ServiceTier),
            _ => reply.failure.member(json, key),
        }
    }

    pub(super) fn apply(&self, reply: &mut Assembly<'_, '_>, is_event: bool) {
        let status = self.status.as_str();
        reply.so_far.finish = Some(match (status, self.reason.as_str()) {
            ("completed", _) => FinishReason::Stop,
            ("", _) if self.has_output && !is_event => FinishReason::Stop,
            ("incomplete", "content_filter") => FinishReason::ContentFilter,
            ("incomplete", _) => FinishReason::Length,
            ("failed", _) => return reply.failure.report(ErrorKind::Server, status),
            ("cancelled", _) => return reply.failure.report(ErrorKind::Truncated, status),
            _ => return,
        });
        reply.so_far.is_over = true;
    }
}
