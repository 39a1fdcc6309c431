//! Telling apart the tool calls that share an id, which some providers refuse.
//!
//! A new id is checked against the history that its turn sees. Two turns that overlap, because one
//! paused or both ran at once, do not see each other.

use alloc::vec::Vec;

use bespeak_syntax::OrBug;

use super::Run;
use crate::message::Messages;
use crate::model::invent_id;
use crate::text::hash;
use crate::transcript::copy;
use crate::transcript::record::{HEADER, Records, tag};

/// Only an id of one or two letters can run out of others of its length.
const MAX_TRIES: usize = 100;

impl Run<'_> {
    /// Renames each call of history whose id a later call has too. Returns whether there was any.
    pub(super) fn rename_repeated_ids(&mut self) -> bool {
        let history = Records(self.transcript.history()).flat_map(Messages::of_turn);
        let mut hashes = Vec::new();
        for message in history.chain(Messages::new(self.current_turn())) {
            hashes.extend((message.tool_calls()).map(|call| hash(0, call.id().as_bytes())));
        }

        // Results are in the order of their calls, so each finds its call's new id by counting.
        let (mut new_ids, mut results) = (Vec::<Option<Vec<u8>>>::new(), 0);
        for_each_id(self.transcript.history_mut(), &mut |tag, id| {
            let index = match tag {
                tag::CALL => {
                    new_ids.push(replacement(id, new_ids.len(), &mut hashes));
                    new_ids.len() - 1
                }
                _ => {
                    results += 1;
                    results - 1
                }
            };
            if let Some(Some(new_id)) = new_ids.get(index) {
                copy(id, new_id);
            }
        });
        new_ids.iter().any(Option::is_some)
    }
}

/// Another id for the call at `index`, if it needs one. It has the same length, so no record moves.
fn replacement(id: &[u8], index: usize, hashes: &mut [u32]) -> Option<Vec<u8>> {
    let (mut seed, mut fresh) = (hash(0, id), id.to_vec());
    if !hashes.get(index + 1..).or_bug().contains(&seed) {
        return None;
    }
    for _ in 0..MAX_TRIES {
        invent_id(&mut seed, &mut fresh);
        if !hashes.contains(&hash(0, &fresh)) {
            *hashes.get_mut(index)? = hash(0, &fresh);
            return Some(fresh);
        }
    }
    None
}

/// Shows `edit` the tag and the id of each call and result.
fn for_each_id(history: &mut [u8], edit: &mut dyn FnMut(u8, &mut [u8])) {
    for_each_record(history, &mut |_, turn| {
        for_each_record(turn.get_mut(1..).or_bug(), &mut |_, parts| {
            for_each_record(parts, &mut |tag, fields| {
                if matches!(tag, tag::CALL | tag::RESULT | tag::FAILURE) {
                    let len = Records(fields).next_bytes().len();
                    edit(tag, fields.get_mut(HEADER..HEADER + len).or_bug());
                }
            });
        });
    });
}

/// Shows `edit` the tag and the body of each record.
fn for_each_record(mut records: &mut [u8], edit: &mut dyn FnMut(u8, &mut [u8])) {
    while let Some(record) = Records(records).next() {
        let (tag, size) = (record.tag, record.size());
        let record = records.split_off_mut(..size).or_bug();
        edit(tag, record.get_mut(HEADER..).or_bug());
    }
}
