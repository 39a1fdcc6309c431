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
        key: &[u8],
        reply: &mut Assembly<'_, '_>,
        seen: &mut Seen,
    ) {
        match key {
            b"output" => {
                reply.saw_payload();
                self.has_output = json.peek() == Some(b'[');
                // A stream's last event repeats what the stream said, and may add to it.
                let streamed = *seen;
                let mut items = json.array();
                while items.next(json) {
                    Item::read(json, reply, streamed).finish(reply, None, streamed, seen);
                }
            }
            b"status" => json.token(&mut self.status),
            b"incomplete_details" => json.only(b"reason", |json| json.token(&mut self.reason)),
            b"usage" => crate::format::chat::usage(json, reply, 1),
            b"id" => reply.metadata(json, Field::Id),
            b"model" => reply.metadata(json, Field::Model),
            b"created_at" => reply.created(json),
            b"service_tier" => reply.metadata(json, Field::ServiceTier),
            _ => reply.failure.member(json, key),
        }
    }

    pub(super) fn apply(&self, reply: &mut Assembly<'_, '_>, is_event: bool) {
        let status = self.status.as_bytes();
        reply.finish = Some(match (status, self.reason.as_bytes()) {
            (b"completed", _) => FinishReason::Stop,
            (b"", _) if self.has_output && !is_event => FinishReason::Stop,
            (b"incomplete", b"content_filter") => FinishReason::ContentFilter,
            (b"incomplete", _) => FinishReason::Length,
            (b"failed", _) => return reply.failure.report(ErrorKind::Server, status),
            (b"cancelled", _) => return reply.failure.report(ErrorKind::Truncated, status),
            _ => return,
        });
        reply.is_over = true;
    }
}
