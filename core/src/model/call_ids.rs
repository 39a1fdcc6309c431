//! Keeping the ids of tool calls unique within a conversation.

use bespeak_syntax::OrBug;

use crate::message::MessageRef;
use crate::text::{as_text, hash};
use crate::transcript::record::{Records, tag};

/// A small processor has little stack and few calls, so there every new id is searched for.
const WORDS: usize = if usize::BITS < 64 { 0 } else { 256 };

/// The ids of the calls so far. Only a hash of each is kept, so that a new id seldom needs a search.
pub(super) struct CallIds {
    seen: [u32; WORDS],
    /// Made of all the ids in order. A counter would repeat an id once old turns left the window.
    seed: u32,
}

impl CallIds {
    /// `records` hold the messages that come before the reply.
    pub(super) fn among(records: &[&[u8]]) -> Self {
        let mut ids = Self {
            seen: [0; WORDS],
            seed: 0,
        };
        any_id(records, &mut |id| {
            ids.add(id);
            false
        });
        ids
    }

    /// The id that the model gave, unless it is empty or a call in `records` has it. In that case a
    /// new one of nine letters and digits, which is the one form that all providers take.
    pub(super) fn unique<'a>(
        &mut self,
        given: &'a str,
        records: &[&[u8]],
        fresh: &'a mut [u8; 9],
    ) -> &'a str {
        let mut id = given;
        if given.is_empty() || self.is_taken(given, records) {
            let mut seed = self.seed;
            loop {
                invent_id(&mut seed, fresh);
                if !self.is_taken(as_text(fresh), records) {
                    break;
                }
            }
            id = as_text(fresh);
        }
        self.add(id);
        id
    }

    fn add(&mut self, id: &str) {
        let (word, bit) = place(id);
        if let Some(seen) = self.seen.get_mut(word) {
            *seen |= bit;
        }
        self.seed = hash(self.seed, id.as_bytes());
    }

    fn is_taken(&self, id: &str, records: &[&[u8]]) -> bool {
        let (word, bit) = place(id);
        (self.seen.get(word)).is_none_or(|seen| seen & bit != 0)
            && any_id(records, &mut |other| other == id)
    }
}

/// Fills `id` with letters and digits, and moves `seed` on.
pub(crate) fn invent_id(seed: &mut u32, id: &mut [u8]) {
    for byte in id {
        *seed = hash(*seed, b"id");
        *byte = b"0123456789abcdefghijklmnopqrstuvwxyz"[(*seed >> 8) as usize % 36];
    }
}

fn place(id: &str) -> (usize, u32) {
    let hash = hash(0, id.as_bytes());
    ((hash >> 5) as usize % WORDS.max(1), 1 << (hash % 32))
}

/// Turns of history that are left out of this request count too, since a later one may hold them.
fn any_id(records: &[&[u8]], test: &mut dyn FnMut(&str) -> bool) -> bool {
    records.iter().any(|run| {
        Records(run).any(|record| match record.tag {
            tag::TURN..=tag::TURN_FLAGGED => any_id(&[record.body.get(1..).or_bug()], test),
            _ => MessageRef::from_record(record)
                .is_some_and(|message| message.tool_calls().any(|call| test(call.id()))),
        })
    })
}
