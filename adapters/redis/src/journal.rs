//! Paused turns: a hash for each, and sorted sets of the ids of all and of each conversation's.

use std::sync::LazyLock;

use bespeak::Result;
use bespeak::memory::{Entries, Journal, Swap};
use redis::Script;

use crate::RedisStore;
use crate::store::{BATCH, script};

static PAUSED: LazyLock<Script> = script!("scripts/paused.lua");
static SWAP: LazyLock<Script> = script!("scripts/swap.lua");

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
            let mut batch: Vec<(String, Option<Vec<u8>>)> = self.run(&PAUSED, None, arguments)?;
            for turn in batch.iter().filter_map(|(_, turn)| turn.as_ref()) {
                if !entries.push(turn).map_err(|why| self.pool.error(why))? {
                    return Ok(());
                }
            }
            match batch.pop() {
                Some((last, _)) => after = Some(last),
                None => return Ok(()),
            }
        }
    }
}
