use std::fmt;
use std::path::Path;
use std::time::Duration;

use bespeak::memory::{Archive, Journal, Listing, Load, Paging, Store, Turn};
use bespeak::message::Message;
use bespeak::{ErrorKind, Result};
use rusqlite::Row;

use crate::database::Database;
use crate::failure::Failure;
use crate::format::Format;

const FORMAT: Format = Format {
    name: "conversations",
    version: 1,
    tables: "
        CREATE TABLE bespeak_messages (
            conversation TEXT NOT NULL,
            turn         INTEGER NOT NULL,
            position     INTEGER NOT NULL,
            role         TEXT NOT NULL,
            text         TEXT NOT NULL,
            time         TEXT NOT NULL,
            message      TEXT NOT NULL,
            PRIMARY KEY (conversation, turn, position)
        )",
    error_kind: ErrorKind::Store,
};

/// Conversations in a SQLite file, with a row for each message.
///
/// Any number of threads and processes on one machine may use the file. A turn is on the disk,
/// whole, when its append returns, and stays until its conversation is cleared.
pub struct SqliteStore {
    pub(crate) database: Database,
}

impl SqliteStore {
    /// Opens the file, and creates it or its tables if they are missing. The path `:memory:` gives
    /// a store that lasts until it is dropped.
    ///
    /// A file that is no database, or has a newer format, is an error and is left as it is. One in
    /// a folder that is not writable is opened to be read.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let database = Database::open(path.as_ref(), &FORMAT)?;
        Ok(Self { database })
    }

    /// How long to wait while another connection writes to the file. The default is 30 seconds.
    #[must_use]
    pub fn with_timeout(mut self, timeout: Duration) -> Self {
        self.database.set_timeout(timeout);
        self
    }

    /// Gives `take` the turns before `before`, newest first, while it wants more.
    fn read_turns(
        &self,
        conversation: &str,
        before: Option<u64>,
        mut take: impl FnMut(u64, &[Message]) -> Result<bool>,
    ) -> Result<()> {
        let before = before.and_then(|turn| i64::try_from(turn).ok());
        self.database.read(|connection| {
            let mut select = connection.prepare_cached(
                "SELECT turn, message FROM bespeak_messages
                 WHERE conversation = ? AND turn < ? ORDER BY turn DESC, position DESC",
            )?;
            let arguments = (conversation, before.unwrap_or(i64::MAX));
            let mut rows = select.query(arguments)?;
            let mut row = rows.next()?;
            while let Some(turn) = row.map(turn_of).transpose()? {
                let mut messages = Vec::new();
                while let Some(next) = row
                    && turn_of(next)? == turn
                {
                    messages.push(message_of(next, turn)?);
                    row = rows.next()?;
                }
                messages.reverse();
                if !take(turn, &messages).map_err(|error| unreadable(turn, error))? {
                    break;
                }
            }
            Ok(())
        })
    }
}

fn turn_of(row: &Row<'_>) -> Result<u64, Failure> {
    let turn: i64 = row.get("turn")?;
    u64::try_from(turn).map_err(|_| Failure::Contents(format!("a turn has the number {turn}")))
}

fn message_of(row: &Row<'_>, turn: u64) -> Result<Message, Failure> {
    let json = row.get_ref("message")?.as_bytes();
    let json = json.map_err(|error| unreadable(turn, error))?;
    serde_json::from_slice(json).map_err(|error| unreadable(turn, error))
}

fn unreadable(turn: u64, cause: impl fmt::Display) -> Failure {
    Failure::Contents(format!(
        "turn {turn} of the conversation cannot be read: {cause}"
    ))
}

impl Store for SqliteStore {
    fn load(&self, load: &mut Load<'_>) -> Result<()> {
        self.read_turns(load.conversation(), None, |_, messages| {
            load.push_messages(messages)
        })
    }

    fn append(&self, turn: &Turn<'_>) -> Result<()> {
        let conversation = turn.conversation();
        self.database.write(|connection| {
            let (number, time): (i64, String) = connection
                .prepare_cached(
                    "SELECT coalesce(max(turn), 0) + 1, strftime('%Y-%m-%dT%H:%M:%fZ')
                     FROM bespeak_messages WHERE conversation = ?",
                )?
                .query_row([conversation], |row| row.try_into())?;
            let mut insert = connection.prepare_cached(
                "INSERT INTO bespeak_messages (conversation, turn, position, role, text, time, message)
                 VALUES (?, ?, ?, ?, ?, ?, ?)",
            )?;
            for (position, message) in (1_i64..).zip(turn.messages()) {
                let json = serde_json::to_string(&message);
                let json = json.map_err(|error| Failure::Contents(error.to_string()))?;
                let (role, text) = (message.role().as_str(), message.text());
                insert.execute((conversation, number, position, role, text, &time, json))?;
            }
            Ok(())
        })
    }

    fn clear(&self, conversation: &str) -> Result<()> {
        self.database.write(|connection| {
            let delete = "DELETE FROM bespeak_messages WHERE conversation = ?";
            connection.execute(delete, [conversation])?;
            Ok(())
        })
    }

    fn archive(&self) -> Option<&dyn Archive> {
        Some(self)
    }

    fn journal(&self) -> Option<&dyn Journal> {
        Some(self)
    }
}

impl Archive for SqliteStore {
    fn list(&self, listing: &mut Listing<'_>) -> Result<()> {
        self.database.read(|connection| {
            // One seek for each id, however many messages lie between them.
            let next = |after: Option<&str>| -> rusqlite::Result<Option<String>> {
                let select = match after {
                    Some(_) => {
                        "SELECT min(conversation) FROM bespeak_messages WHERE conversation > ?"
                    }
                    None => {
                        "SELECT min(conversation) FROM bespeak_messages WHERE conversation >= ?"
                    }
                };
                let mut select = connection.prepare_cached(select)?;
                select.query_row([after.unwrap_or_default()], |row| row.get(0))
            };
            let mut found = next(listing.after())?;
            while let Some(id) = found
                && listing.push(&id)
            {
                found = next(Some(&id))?;
            }
            Ok(())
        })
    }

    fn page(&self, paging: &mut Paging<'_>) -> Result<()> {
        self.read_turns(paging.conversation(), paging.before(), |turn, messages| {
            paging.push_messages(turn, messages)
        })
    }
}

impl fmt::Debug for SqliteStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SqliteStore")
            .field("path", &self.database.path())
            .finish_non_exhaustive()
    }
}
