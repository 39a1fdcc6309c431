//! Paused turns: a hash for each, and sorted sets of the ids of all and of each conversation's.

use std::sync::LazyLock;

use bespeak::Result;
use bespeak::memory::{Entries, Journal, Swap};
use redis::Script;

use crate::RedisStore;
use crate::store::{BATCH, script};

static PAUSED: LazyLock<Script> = script!("scripts/paused.lua");
static SWAP: LazyLock<Script> = script!("scripts/swap.lua");

/// An id, with its revision and its turn unless it has expired.
type Entry = (String, Option<u64>, Option<Vec<u8>>);

impl RedisStore {
    fn entry_key(&self, id: &str) -> String {
        format!("{}:paused-turn:{id}", self.prefix)
    }

    fn ids_key(&self, conversation: Option<&str>) -> String {
        match conversation {
            Some(conversation) => format!("{}:paused:{conversation}", self.prefix),
            None => format!("{}:paused", self.prefix),
        }
    }
}

impl Journal for RedisStore {
    fn swap(&self, swap: &Swap<'_>) -> Result<bool> {
        let keys = [
            self.entry_key(swap.id()),
            self.ids_key(None),
            self.ids_key(Some(swap.conversation())),
        ];
        let expected = swap.expected().map(|revision| revision.to_string());
        let arguments = (
            swap.id(),
            &keys,
            expected.unwrap_or_default(),
            self.expiry_millis(),
            swap.replacement(),
        );
        self.run(&SWAP, None, arguments)
    }

    fn entries(&self, entries: &mut Entries<'_>) -> Result<()> {
        let ids = self.ids_key(entries.conversation());
        let mut after = entries.after().map(String::from);
        loop {
            let from = after.map_or("-".into(), |id| format!("({id}"));
            let arguments = (&ids, from, BATCH.min(entries.limit()), self.entry_key(""));
            let mut batch: Vec<Entry> = self.run(&PAUSED, None, arguments)?;
            for (id, revision, turn) in &batch {
                if let (Some(revision), Some(turn)) = (revision, turn)
                    && !entries.push(id, *revision, turn)
                {
                    return Ok(());
                }
            }
            match batch.pop() {
                Some((last, ..)) => after = Some(last),
                None => return Ok(()),
            }
        }
    }
}
