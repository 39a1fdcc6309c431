//! Telling apart the tool calls that share an id, which some providers refuse.
//!
//! A new id is checked against the history that its turn sees. Two turns that overlap, because one
//! paused or both ran at once, do not see each other.

use alloc::collections::{BTreeMap, BTreeSet};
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
        let mut later: BTreeSet<_> = ids(Messages::new(self.current_turn())).collect();
        let turns = Records(self.transcript.history());
        let turns: Vec<Vec<_>> = turns
            .map(|turn| ids(Messages::of_turn(turn)).collect())
            .collect();
        let mut taken: BTreeSet<_> = turns.iter().flatten().chain(&later).cloned().collect();

        let mut renamings = Vec::new();
        for turn in turns.into_iter().rev() {
            let repeated = turn.iter().filter(|id| later.contains(*id));
            let renaming = repeated.filter_map(|id| Some((id.clone(), another(id, &mut taken)?)));
            renamings.push(renaming.collect::<Renaming>());
            later.extend(turn);
        }
        let has_any = renamings.iter().any(|renaming| !renaming.is_empty());
        for_each_record(self.transcript.history_mut(), &mut |_, turn| {
            rename(turn.get_mut(1..).or_bug(), &renamings.pop().or_bug());
        });
        has_any
    }
}

type Id = Vec<u8>;
type Renaming = BTreeMap<Id, Id>;

fn ids(messages: Messages<'_>) -> impl Iterator<Item = Id> {
    let calls = messages.flat_map(|message| message.tool_calls());
    calls.map(|call| call.id().into())
}

/// An id of the same length, so that no record moves.
fn another(id: &[u8], taken: &mut BTreeSet<Id>) -> Option<Id> {
    let (mut seed, mut fresh) = (hash(0, id), id.to_vec());
    let is_found = (0..MAX_TRIES).any(|_| {
        invent_id(&mut seed, &mut fresh);
        taken.insert(fresh.clone())
    });
    is_found.then_some(fresh)
}

fn rename(messages: &mut [u8], renaming: &Renaming) {
    for_each_record(messages, &mut |_, parts| {
        for_each_record(parts, &mut |tag, fields| {
            if matches!(tag, tag::CALL | tag::RESULT | tag::FAILURE)
                && let Some(id) = renaming.get(Records(fields).next_bytes())
            {
                copy(fields.get_mut(HEADER..).or_bug(), id);
            }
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
