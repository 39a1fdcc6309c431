use std::fmt;

use bespeak::memory::{Archive, Journal, Listing, Load, Paging, Store, Turn};
use bespeak::message::Message;
use bespeak::{ErrorKind, Result};
use tokio_postgres::types::Type;

use crate::connection::Connection;
use crate::failure::Failure;
use crate::format::Tables;
use crate::journal::PostgresJournal;
use crate::{Pool, nul};

/// An index entry holds about 2,700 bytes and an id may be longer, so conversations are found by a
/// hash of the id, and ordered by its start.
const DEFINITION: &str = r#"
    CREATE TABLE bespeak_conversations (
        key          bytea PRIMARY KEY,
        conversation text COLLATE "C" NOT NULL,
        turns        bigint NOT NULL
    );
    CREATE INDEX bespeak_conversations_order ON bespeak_conversations (left(conversation, 256));
    CREATE TABLE bespeak_messages (
        key      bytea NOT NULL REFERENCES bespeak_conversations ON DELETE CASCADE,
        turn     bigint NOT NULL,
        position integer NOT NULL,
        role     text NOT NULL,
        text     text NOT NULL,
        time     timestamptz NOT NULL,
        message  json NOT NULL,
        PRIMARY KEY (key, turn, position)
    )"#;

/// Counting the turn locks its conversation's row, so turns commit in the order of their numbers.
const APPEND: &str = "
    WITH counted AS (
        INSERT INTO bespeak_conversations AS old (key, conversation, turns) VALUES (sha256($1), $2, 1)
        ON CONFLICT (key) DO UPDATE SET turns = old.turns + 1
        RETURNING key, turns
    )
    INSERT INTO bespeak_messages (key, turn, position, role, text, time, message)
    SELECT key, turns, position, role, text, now(), message::json
    FROM counted, unnest($3, $4, $5) WITH ORDINALITY AS given (role, text, message, position)";

/// A range of numbers bounds the work under any plan, which `LIMIT` would not.
const TURNS_BEFORE: &str = "
    SELECT turn, message::text FROM bespeak_messages
    WHERE key = sha256($1) AND turn < $2 AND turn > (
        SELECT max(turn) - $3 FROM bespeak_messages WHERE key = sha256($1) AND turn < $2
    )
    ORDER BY turn, position";

const IDS_AFTER: &str = "
    SELECT conversation FROM bespeak_conversations
    WHERE $1 IS NULL OR (left(conversation, 256) >= left($1, 256) AND conversation > $1)
    ORDER BY left(conversation, 256), conversation LIMIT $2";

/// The most turns that one query fetches.
const BATCH: usize = 64;

/// Conversations in PostgreSQL, with a row for each message.
///
/// Any number of threads and machines may use the tables. A turn is committed, whole, when its
/// append returns, and stays until its conversation is cleared.
pub struct PostgresStore {
    tables: Tables,
    journal: PostgresJournal,
}

impl PostgresStore {
    /// Opens the store on a pool of its own. [`Pool::builder`] describes the URL.
    pub fn connect(url: impl Into<String>) -> Result<Self> {
        Self::open(&Pool::connect(url)?)
    }

    /// Opens the store, and creates its tables in the current schema if they are missing.
    ///
    /// Tables of a newer format are an error, and are left as they are.
    pub fn open(pool: &Pool) -> Result<Self> {
        let tables = Tables {
            pool: pool.clone(),
            name: "conversations".into(),
            version: 1,
            error_kind: ErrorKind::Store,
        };
        let tables = tables.create(DEFINITION)?;
        let journal = PostgresJournal::new(pool);
        Ok(Self { tables, journal })
    }

    /// Gives `take` the turns before `before`, newest first, while it wants more.
    fn read_turns(
        &self,
        conversation: &str,
        before: Option<u64>,
        wanted: usize,
        mut take: impl FnMut(u64, &[Message]) -> Result<bool>,
    ) -> Result<()> {
        let before = before.and_then(|turn| i64::try_from(turn).ok());
        let mut before = before.unwrap_or(i64::MAX);
        self.tables.transact(|connection| {
            while before > 1 {
                let rows = fetch(connection, conversation, before, wanted.clamp(1, BATCH))?;
                before = rows.first().map_or(0, |row| row.0);
                for rows in rows.chunk_by(|a, b| a.0 == b.0).rev() {
                    let turn = rows[0].0;
                    let messages = rows.iter().map(|row| serde_json::from_str(&row.1));
                    let messages: Result<Vec<_>, _> = messages.collect();
                    let messages = messages.map_err(|error| unreadable(turn, error))?;
                    if !take(turn.unsigned_abs(), &messages)
                        .map_err(|error| unreadable(turn, error))?
                    {
                        return Ok(());
                    }
                }
            }
            Ok(())
        })
    }
}

/// The turn's number and the JSON of each message in `count` turns, oldest first.
fn fetch(
    connection: &Connection,
    conversation: &str,
    before: i64,
    count: usize,
) -> Result<Vec<(i64, String)>, Failure> {
    let rows = connection.query(
        TURNS_BEFORE,
        &[
            (&conversation.as_bytes(), Type::BYTEA),
            (&before, Type::INT8),
            (&(count as i64), Type::INT8),
        ],
    )?;
    rows.iter()
        .map(|row| Ok((row.try_get(0)?, row.try_get(1)?)))
        .collect()
}

fn unreadable(turn: i64, cause: impl fmt::Display) -> Failure {
    Failure::Other(format!(
        "turn {turn} of the conversation cannot be read: {cause}"
    ))
}

impl Store for PostgresStore {
    fn load(&self, load: &mut Load<'_>) -> Result<()> {
        let (conversation, wanted) = (load.conversation(), load.max_turns());
        self.read_turns(conversation, None, wanted, |_, messages| {
            load.push_messages(messages)
        })
    }

    fn append(&self, turn: &Turn<'_>) -> Result<()> {
        let roles: Vec<_> = turn.messages().map(|m| m.role().as_str()).collect();
        let texts: Vec<_> = turn.messages().map(|m| nul::escape(m.text())).collect();
        let jsons: Result<Vec<_>, _> = turn.messages().map(|m| serde_json::to_string(&m)).collect();
        self.tables.transact(|connection| {
            connection.query(
                APPEND,
                &[
                    (&turn.conversation().as_bytes(), Type::BYTEA),
                    (&nul::escape(turn.conversation()), Type::TEXT),
                    (&roles, Type::TEXT_ARRAY),
                    (&texts, Type::TEXT_ARRAY),
                    (&jsons.map_err(Failure::other)?, Type::TEXT_ARRAY),
                ],
            )?;
            Ok(())
        })
    }

    fn clear(&self, conversation: &str) -> Result<()> {
        self.tables.transact(|connection| {
            let delete = "DELETE FROM bespeak_conversations WHERE key = sha256($1)";
            connection.query(delete, &[(&conversation.as_bytes(), Type::BYTEA)])?;
            Ok(())
        })
    }

    fn archive(&self) -> Option<&dyn Archive> {
        Some(self)
    }

    fn journal(&self) -> Option<&dyn Journal> {
        Some(&self.journal)
    }
}

impl Archive for PostgresStore {
    fn list(&self, listing: &mut Listing<'_>) -> Result<()> {
        let after = listing.after().map(nul::escape);
        let limit = i64::try_from(listing.limit()).ok();
        self.tables.transact(|connection| {
            let parameters = [(&after as _, Type::TEXT), (&limit as _, Type::INT8)];
            for row in connection.query(IDS_AFTER, &parameters)? {
                listing.push(&nul::unescape(row.try_get(0)?));
            }
            Ok(())
        })
    }

    fn page(&self, paging: &mut Paging<'_>) -> Result<()> {
        let (before, wanted) = (paging.before(), paging.limit());
        self.read_turns(paging.conversation(), before, wanted, |turn, messages| {
            paging.push_messages(turn, messages)
        })
    }
}

impl fmt::Debug for PostgresStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("PostgresStore")
            .field(&self.tables.pool)
            .finish()
    }
}
