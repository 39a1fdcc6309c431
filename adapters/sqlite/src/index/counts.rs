//! How many passages of the whole file have each stem. With it, a search weighs a word against every
//! tenant's passages and reads none of them.

use std::collections::{BTreeMap, BTreeSet};

use rusqlite::{Connection, OptionalExtension};

use crate::failure::Failure;

/// Stands in the table as a stem that every passage has.
pub(super) const EVERY_PASSAGE: &str = "";

pub(super) fn of(connection: &Connection, stem: &str) -> Result<i64, Failure> {
    let count = connection
        .prepare_cached("SELECT passages FROM bespeak_stems WHERE stem = ?")?
        .query_row([stem], |row| row.get(0));
    Ok(count.optional()?.unwrap_or(0))
}

/// Adds `change` for each of `passages`, which are given by their stems.
pub(super) fn change(
    connection: &Connection,
    passages: &[Vec<String>],
    change: i64,
) -> Result<(), Failure> {
    let mut changes = BTreeMap::<&str, i64>::new();
    for stems in passages {
        let stems = stems.iter().map(String::as_str).chain([EVERY_PASSAGE]);
        for stem in stems.collect::<BTreeSet<_>>() {
            *changes.entry(stem).or_default() += change;
        }
    }
    let mut add = connection.prepare_cached(
        "INSERT INTO bespeak_stems (stem, passages) VALUES (?1, ?2)
         ON CONFLICT DO UPDATE SET passages = passages + ?2",
    )?;
    let mut forget =
        connection.prepare_cached("DELETE FROM bespeak_stems WHERE stem = ? AND passages <= 0")?;
    for (stem, change) in changes {
        add.execute((stem, change))?;
        if change < 0 {
            forget.execute([stem])?;
        }
    }
    Ok(())
}
