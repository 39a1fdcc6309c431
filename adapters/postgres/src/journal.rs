//! Paused turns. Their table is made when the first is saved, so that a database that has none stays as
//! it is, and a role that may not create tables can go on without it.

use bespeak::memory::{Entries, Journal, Swap};
use bespeak::{ErrorKind, Result};
use tokio_postgres::types::Type;

use crate::Pool;
use crate::connection::Connection;
use crate::failure::Failure;
use crate::format::Tables;

/// `key` is the hash of the conversation's id, as in `bespeak_conversations`.
const DEFINITION: &str = r#"
    CREATE TABLE bespeak_paused_turns (
        id       text COLLATE "C" PRIMARY KEY,
        key      bytea NOT NULL,
        revision bigint NOT NULL,
        turn     bytea NOT NULL
    );
    CREATE INDEX bespeak_paused_turns_by_key ON bespeak_paused_turns (key, id)"#;

// A statement that waits for a row's lock tests its condition again afterwards, so of two that expect
// one revision only the first changes a row.
const INSERT: &str = "
    INSERT INTO bespeak_paused_turns (id, key, revision, turn) VALUES ($1, sha256($2), $3, $4)
    ON CONFLICT DO NOTHING RETURNING id";
const UPDATE: &str = "
    UPDATE bespeak_paused_turns SET revision = $3, turn = $4 WHERE id = $1 AND revision = $2
    RETURNING id";
const DELETE: &str = "
    DELETE FROM bespeak_paused_turns WHERE id = $1 AND revision = $2 RETURNING id";

const SELECT: &str = "
    SELECT id, revision, turn FROM bespeak_paused_turns
    WHERE ($1 IS NULL OR key = sha256($1)) AND id > $2
    ORDER BY id LIMIT $3";

pub(crate) struct PostgresJournal(Tables);

impl PostgresJournal {
    pub(crate) fn new(pool: &Pool) -> Self {
        Self(Tables {
            pool: pool.clone(),
            name: "paused turns".into(),
            version: 1,
            error_kind: ErrorKind::Store,
        })
    }
}

impl Journal for PostgresJournal {
    fn swap(&self, swap: &Swap<'_>) -> Result<bool> {
        let apply = |connection: &Connection| apply(connection, swap);
        if let Some(has_changed) = self.0.transact_if_created(apply)? {
            return Ok(has_changed);
        }
        self.0.create_if_missing(DEFINITION)?;
        self.0.transact(apply)
    }

    fn entries(&self, entries: &mut Entries<'_>) -> Result<()> {
        let conversation = entries.conversation().map(str::as_bytes);
        let after = entries.after().unwrap_or("");
        let limit = i64::try_from(entries.limit()).ok();
        let read = self.0.transact_if_created(|connection| {
            let parameters = [
                (&conversation as _, Type::BYTEA),
                (&after as _, Type::TEXT),
                (&limit as _, Type::INT8),
            ];
            for row in connection.query(SELECT, &parameters)? {
                let revision: i64 = row.try_get("revision")?;
                entries.push(
                    row.try_get("id")?,
                    revision.cast_unsigned(),
                    row.try_get("turn")?,
                );
            }
            Ok(())
        });
        read.map(drop)
    }
}

fn apply(connection: &Connection, swap: &Swap<'_>) -> Result<bool, Failure> {
    let id = (&swap.id() as _, Type::TEXT);
    let expected = swap.expected().map(u64::cast_signed);
    let changed = match swap.replacement() {
        None => connection.query(DELETE, &[id, (&expected, Type::INT8)]),
        Some((revision, turn)) => {
            let (revision, conversation) = (revision.cast_signed(), swap.conversation().as_bytes());
            let (statement, second) = match expected {
                None => (INSERT, (&conversation as _, Type::BYTEA)),
                Some(_) => (UPDATE, (&expected as _, Type::INT8)),
            };
            let parameters = [id, second, (&revision, Type::INT8), (&turn, Type::BYTEA)];
            connection.query(statement, &parameters)
        }
    };
    Ok(!changed?.is_empty())
}
