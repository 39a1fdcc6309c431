//! The connections to one file: one that writes, and as many readers as run at once.

use std::path::{self, Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{fs, thread};

use bespeak::Result;
use rusqlite::{Connection, OpenFlags, TransactionBehavior};

use crate::failure::{Failure, NOT_A_DATABASE};
use crate::format::Format;
use crate::read_only;

const IN_MEMORY: &str = ":memory:";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
/// SQLite counts a timeout's milliseconds in 32 bits.
const MAX_TIMEOUT: Duration = Duration::from_millis(i32::MAX as u64);
const MAX_IDLE_READERS: usize = 8;

pub(crate) struct Database {
    path: PathBuf,
    format: &'static Format,
    timeout: Duration,
    /// Threads queue here, which is fairer and quicker than polling SQLite's lock. It is `None` if
    /// the file can only be read.
    writer: Option<Mutex<Connection>>,
    idle_readers: Mutex<Vec<Connection>>,
}

impl Database {
    pub(crate) fn open(path: &Path, format: &'static Format) -> Result<Self> {
        let opened = Self::try_open(path, format);
        opened.map_err(|failure| failure.into_error(format.error_kind, path))
    }

    fn try_open(path: &Path, format: &'static Format) -> Result<Self, Failure> {
        // Readers are opened later, perhaps from another working directory.
        let path = if path == IN_MEMORY {
            path.to_owned()
        } else {
            path::absolute(path).map_err(|error| Failure::Contents(error.to_string()))?
        };
        // SQLite would take a file of one byte for an empty one, and overwrite it. On some
        // file systems it starts its own files with an `S`.
        if path.metadata().is_ok_and(|file| file.len() == 1)
            && fs::read(&path).is_ok_and(|byte| byte != b"S")
        {
            return Err(Failure::Contents(NOT_A_DATABASE.into()));
        }
        let writer = match open_writer(&path, format) {
            Err(failure)
                if failure.is_denied() && fs::File::open(&path).is_ok() && path.is_file() =>
            {
                if !read_only::connected(&path, |reader| format.exists(reader))? {
                    let problem = format!("it holds no {}, and is not writable", format.name);
                    return Err(Failure::Contents(problem));
                }
                None
            }
            writer => Some(Mutex::new(writer?)),
        };
        Ok(Self {
            path,
            format,
            timeout: DEFAULT_TIMEOUT,
            writer,
            idle_readers: Mutex::default(),
        })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    #[cfg(feature = "knowledge")]
    pub(crate) fn is_writable(&self) -> bool {
        self.writer.is_some()
    }

    pub(crate) fn set_timeout(&mut self, timeout: Duration) {
        self.timeout = timeout.min(MAX_TIMEOUT);
    }

    /// Runs `work` on one snapshot of the file, without waiting for writers.
    pub(crate) fn read<T>(&self, work: impl Work<T>) -> Result<T> {
        let read = |connection: &mut Connection| {
            self.transact(
                connection,
                TransactionBehavior::Deferred,
                self.timeout,
                work,
            )
        };
        let outcome = match &self.writer {
            None => read_only::connected(&self.path, read),
            Some(writer) if self.path == Path::new(IN_MEMORY) => read(&mut lock(writer)),
            Some(_) => self.with_reader(read),
        };
        outcome.map_err(|failure| self.explain(failure))
    }

    fn with_reader<T>(
        &self,
        read: impl FnOnce(&mut Connection) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let idle = lock(&self.idle_readers).pop();
        let mut reader = idle.map_or_else(|| connect(&self.path, OpenFlags::empty()), Ok)?;
        let outcome = read(&mut reader);
        let mut idle = lock(&self.idle_readers);
        if idle.len() < MAX_IDLE_READERS {
            idle.push(reader);
        }
        outcome
    }

    /// Runs `work` as one transaction, which is on the disk when this returns.
    pub(crate) fn write<T>(&self, work: impl Work<T>) -> Result<T> {
        let Some(writer) = &self.writer else {
            return Err(self.explain(Failure::ReadOnly));
        };
        let started = Instant::now();
        let mut writer = lock(writer);
        let timeout = self.timeout.saturating_sub(started.elapsed());
        let outcome = self.transact(&mut writer, TransactionBehavior::Immediate, timeout, work);
        outcome.map_err(|failure| self.explain(failure))
    }

    fn transact<T>(
        &self,
        connection: &mut Connection,
        behavior: TransactionBehavior,
        timeout: Duration,
        work: impl Work<T>,
    ) -> Result<T, Failure> {
        connection.busy_timeout(timeout)?;
        let transaction = connection.transaction_with_behavior(behavior)?;
        self.format.check(&transaction)?;
        let value = work(&transaction)?;
        transaction.commit()?;
        Ok(value)
    }

    fn explain(&self, failure: Failure) -> bespeak::Error {
        failure.into_error(self.format.error_kind, &self.path)
    }
}

/// What a transaction does.
pub(crate) trait Work<T>: FnOnce(&Connection) -> Result<T, Failure> {}

impl<T, F: FnOnce(&Connection) -> Result<T, Failure>> Work<T> for F {}

fn connect(path: &Path, flags: OpenFlags) -> Result<Connection, Failure> {
    let flags = flags | OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    Ok(Connection::open_with_flags(path, flags)?)
}

fn open_writer(path: &Path, format: &Format) -> Result<Connection, Failure> {
    let mut writer = connect(path, OpenFlags::SQLITE_OPEN_CREATE)?;
    writer.busy_timeout(DEFAULT_TIMEOUT)?;
    // SQLite does not wait for the lock that changes the journal mode.
    let deadline = Instant::now() + DEFAULT_TIMEOUT;
    while let Err(failure) = prepare(&mut writer, format) {
        if !failure.is_busy() || Instant::now() > deadline {
            return Err(failure);
        }
        thread::sleep(Duration::from_millis(5));
    }
    Ok(writer)
}

fn prepare(writer: &mut Connection, format: &Format) -> Result<(), Failure> {
    // First, so that a file of another version is left exactly as it is.
    let exists = format.exists(writer)?;
    writer.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;",
    )?;
    if !exists {
        let transaction = writer.transaction_with_behavior(TransactionBehavior::Immediate)?;
        format.create(&transaction)?;
        transaction.commit()?;
    }
    Ok(())
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    // A panic rolls its transaction back as it unwinds, so the connection is still sound.
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
