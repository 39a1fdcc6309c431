//! Connections that wait for another request.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use ureq::http::Uri;

use super::connection::Connection;

/// Enough for the threads of a server to keep one connection each.
const MAX_IDLE: usize = 64;
/// Long enough for a person to type the next message, and shorter than a NAT's memory.
const MAX_AGE: Duration = Duration::from_secs(60);

/// The oldest is first.
#[derive(Default)]
pub(super) struct Pool(Mutex<VecDeque<Idle>>);

struct Idle {
    connection: Connection,
    since: Instant,
}

impl Pool {
    /// The most recently used connection to the server of `url` that is still open.
    pub(super) fn take(&self, url: &Uri) -> Option<Connection> {
        std::iter::from_fn(|| self.take_newest(url)).find_map(Connection::reopen)
    }

    pub(super) fn put(&self, connection: Connection) {
        let mut all = self.lock();
        if all.len() == MAX_IDLE {
            all.pop_front();
        }
        let since = Instant::now();
        all.push_back(Idle { connection, since });
    }

    fn take_newest(&self, url: &Uri) -> Option<Connection> {
        let mut all = self.lock();
        while all.front()?.since.elapsed() >= MAX_AGE {
            all.pop_front();
        }
        let newest = all.iter().rposition(|idle| idle.connection.leads_to(url))?;
        all.remove(newest).map(|idle| idle.connection)
    }

    fn lock(&self) -> MutexGuard<'_, VecDeque<Idle>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
