use std::collections::HashMap;
use std::fmt;
use std::sync::LazyLock;
use std::time::Duration;

use bespeak::Result;
use bespeak::memory::{Archive, Journal, Listing, Load, Paging, Store, Turn};
use redis::{Connection, FromRedisValue, Script, ToRedisArgs};

use crate::RedisStoreBuilder;
use crate::pool::Pool;

macro_rules! script {
    ($file:literal) => {
        LazyLock::new(|| {
            Script::new(concat!(
                include_str!("scripts/prelude.lua"),
                include_str!($file)
            ))
        })
    };
}
pub(crate) use script;

static APPEND: LazyLock<Script> = script!("scripts/append.lua");
static CLEAR: LazyLock<Script> = script!("scripts/clear.lua");
static LIST: LazyLock<Script> = script!("scripts/list.lua");
static READ: LazyLock<Script> = script!("scripts/read.lua");

/// The most turns or ids that one script fetches, since the server does nothing else meanwhile.
pub(crate) const BATCH: usize = 64;

/// Conversations in Redis, with a list of turns for each.
///
/// Any number of threads and machines may use it, and an append is atomic. Whether it is durable
/// is the server's choice, so the store says that it [evicts](Store::evicts) unless it has no
/// expiry and the server, when the store connected, had `appendonly yes`, `appendfsync always`
/// and no `allkeys-…` eviction policy.
pub struct RedisStore {
    pool: Pool,
    pub(crate) prefix: String,
    expiry: Option<Duration>,
    is_durable: bool,
}

impl RedisStore {
    /// Connects with the defaults of [`builder`](Self::builder).
    pub fn connect(url: impl Into<String>) -> Result<Self> {
        Self::builder(url).connect()
    }

    /// Starts from a URL such as `redis://user:password@host:6379/0`, or `rediss://…` for TLS.
    pub fn builder(url: impl Into<String>) -> RedisStoreBuilder {
        RedisStoreBuilder::new(url.into())
    }

    pub(crate) fn open(pool: Pool, prefix: String, expiry: Option<Duration>) -> Result<Self> {
        let store = Self {
            is_durable: is_durable(&pool),
            pool,
            prefix,
            expiry,
        };
        // Any script checks the format.
        store.ids_after(None, 0)?;
        Ok(store)
    }

    fn turns_key(&self, conversation: &str) -> String {
        format!("{}:turns:{conversation}", self.prefix)
    }

    /// Zero if nothing expires.
    pub(crate) fn expiry_millis(&self) -> String {
        self.expiry.unwrap_or_default().as_millis().to_string()
    }

    pub(crate) fn run<T: FromRedisValue>(
        &self,
        script: &Script,
        conversation: Option<&str>,
        arguments: impl ToRedisArgs,
    ) -> Result<T> {
        let mut call = script.prepare_invoke();
        for name in ["format", "conversations", "deadlines"] {
            call.key(format!("{}:{name}", self.prefix));
        }
        call.key(conversation.map(|id| self.turns_key(id)));
        self.pool
            .run(|connection| call.arg(arguments).invoke(connection))
    }

    /// Each id with whether its conversation still exists.
    fn ids_after(&self, after: Option<&str>, count: usize) -> Result<Vec<(String, bool)>> {
        let bound = after.map_or("-".into(), |id| format!("({id}"));
        self.run(&LIST, None, (bound, count, self.turns_key("")))
    }

    /// Gives `take` the turns before the index `before`, newest first, while it wants more.
    fn read_turns(
        &self,
        conversation: &str,
        before: Option<u64>,
        wanted: usize,
        mut take: impl FnMut(u64, &[u8]) -> Result<bool>,
    ) -> Result<()> {
        let mut before = before.unwrap_or(u64::MAX);
        while before > 0 {
            let arguments = (before, wanted.clamp(1, BATCH));
            let (start, turns): (u64, Vec<Vec<u8>>) =
                self.run(&READ, Some(conversation), arguments)?;
            for (offset, turn) in turns.iter().enumerate().rev() {
                let index = start.saturating_add(offset as u64);
                let unreadable = |cause| {
                    let problem =
                        format_args!("item {index} of the conversation cannot be read: {cause}");
                    self.pool.error(problem)
                };
                if !take(index, turn).map_err(unreadable)? {
                    return Ok(());
                }
            }
            before = start;
        }
        Ok(())
    }
}

/// A hosted server may refuse `CONFIG`, and then nothing is promised.
fn is_durable(pool: &Pool) -> bool {
    let setting = |name: &str| {
        let get = |connection: &mut Connection| {
            redis::cmd("CONFIG").arg("GET").arg(name).query(connection)
        };
        let mut found: HashMap<String, String> = pool.run(get).ok()?;
        found.remove(name)
    };
    setting("appendonly").is_some_and(|value| value == "yes")
        && setting("appendfsync").is_some_and(|value| value == "always")
        && setting("maxmemory-policy").is_some_and(|value| !value.starts_with("allkeys"))
}

impl Store for RedisStore {
    fn load(&self, load: &mut Load<'_>) -> Result<()> {
        let (conversation, wanted) = (load.conversation(), load.max_turns());
        self.read_turns(conversation, None, wanted, |_, turn| load.push(turn))
    }

    fn append(&self, turn: &Turn<'_>) -> Result<()> {
        let id = turn.conversation();
        self.run(
            &APPEND,
            Some(id),
            (id, turn.encoded(), self.expiry_millis()),
        )
    }

    fn clear(&self, conversation: &str) -> Result<()> {
        self.run(&CLEAR, Some(conversation), conversation)
    }

    fn evicts(&self) -> bool {
        self.expiry.is_some() || !self.is_durable
    }

    fn archive(&self) -> Option<&dyn Archive> {
        Some(self)
    }

    fn journal(&self) -> Option<&dyn Journal> {
        Some(self)
    }
}

impl Archive for RedisStore {
    fn list(&self, listing: &mut Listing<'_>) -> Result<()> {
        let mut batch = self.ids_after(listing.after(), BATCH)?;
        while let Some((last, _)) = batch.last() {
            if batch
                .iter()
                .any(|(id, exists)| *exists && !listing.push(id))
            {
                break;
            }
            batch = self.ids_after(Some(last), BATCH)?;
        }
        Ok(())
    }

    fn page(&self, paging: &mut Paging<'_>) -> Result<()> {
        let (before, wanted) = (paging.before(), paging.limit());
        self.read_turns(paging.conversation(), before, wanted, |index, turn| {
            paging.push(index, turn)
        })
    }
}

impl fmt::Debug for RedisStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RedisStore")
            .field("server", &self.pool.server)
            .field("prefix", &self.prefix)
            .field("expiry", &self.expiry)
            .finish_non_exhaustive()
    }
}
