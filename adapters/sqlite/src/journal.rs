//! Paused turns. Their table is made when the first is saved, so a file that has none stays as it is.

use bespeak::memory::{Entries, Journal, Swap};
use bespeak::{ErrorKind, Result};

use crate::SqliteStore;
use crate::format::Format;

const FORMAT: Format = Format {
    name: "paused turns",
    version: 1,
    tables: "
        CREATE TABLE bespeak_paused_turns (
            id           TEXT PRIMARY KEY,
            conversation TEXT NOT NULL,
            revision     INTEGER NOT NULL,
            turn         BLOB NOT NULL
        );
        CREATE INDEX bespeak_paused_turns_by_conversation ON bespeak_paused_turns (conversation, id)",
    error_kind: ErrorKind::Store,
};

impl Journal for SqliteStore {
    fn swap(&self, swap: &Swap<'_>) -> Result<bool> {
        let (id, expected) = (swap.id(), swap.expected().map(u64::cast_signed));
        self.database.write(|connection| {
            FORMAT.create(connection)?;
            let changed = match (expected, swap.replacement()) {
                (None, Some((revision, turn))) => connection.execute(
                    "INSERT OR IGNORE INTO bespeak_paused_turns VALUES (?, ?, ?, ?)",
                    (id, swap.conversation(), revision.cast_signed(), turn),
                ),
                (Some(_), Some((revision, turn))) => connection.execute(
                    "UPDATE bespeak_paused_turns SET revision = ?, turn = ? WHERE id = ? AND revision = ?",
                    (revision.cast_signed(), turn, id, expected),
                ),
                (_, None) => connection.execute(
                    "DELETE FROM bespeak_paused_turns WHERE id = ? AND revision = ?",
                    (id, expected),
                ),
            };
            Ok(changed? == 1)
        })
    }

    fn entries(&self, entries: &mut Entries<'_>) -> Result<()> {
        self.database.read(|connection| {
            if !FORMAT.exists(connection)? {
                return Ok(());
            }
            let mut select = connection.prepare_cached(match entries.conversation() {
                Some(_) => {
                    "SELECT id, revision, turn FROM bespeak_paused_turns WHERE conversation = ?1 AND id > ?2 ORDER BY id"
                }
                None => "SELECT id, revision, turn FROM bespeak_paused_turns WHERE ?1 IS NULL AND id > ?2 ORDER BY id",
            })?;
            let mut rows = select.query((entries.conversation(), entries.after().unwrap_or("")))?;
            while let Some(row) = rows.next()? {
                let (id, revision, turn): (String, i64, Vec<u8>) = row.try_into()?;
                if !entries.push(&id, revision.cast_unsigned(), &turn) {
                    break;
                }
            }
            Ok(())
        })
    }
}
