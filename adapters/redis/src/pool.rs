use std::fmt::Display;
use std::time::{Duration, Instant};

use bespeak::{Error, ErrorKind, Result};
use r2d2::{ManageConnection, PooledConnection};
use redis::{Client, RedisError, RedisResult};

/// An idle connection that takes longer to answer is replaced.
const PING_TIMEOUT: Duration = Duration::from_secs(2);

/// Connections to one server, made when they are needed.
pub(crate) struct Pool {
    connections: r2d2::Pool<Connector>,
    /// What errors call the server.
    pub(crate) server: String,
}

impl Pool {
    pub(crate) fn connect(client: Client, max_connections: u16, timeout: Duration) -> Result<Self> {
        let server = format!("Redis at {}", client.get_connection_info().addr());
        let connector = Connector { client, timeout };
        let first = connector.connect();
        let first = first.and_then(|mut first| redis::cmd("PING").exec(&mut first.socket));
        let pool = Self {
            connections: r2d2::Pool::builder()
                .max_size(max_connections.into())
                .min_idle(Some(0))
                .test_on_check_out(false)
                .connection_timeout(timeout)
                .build_unchecked(connector),
            server,
        };
        first.map_err(|error| pool.explain(error))?;
        Ok(pool)
    }

    pub(crate) fn run<T>(
        &self,
        work: impl FnOnce(&mut redis::Connection) -> RedisResult<T>,
    ) -> Result<T> {
        let mut connection = self.check_out()?;
        connection.is_broken = true;
        let outcome = work(&mut connection.socket);
        connection.is_broken = outcome.is_err();
        outcome.map_err(|error| self.explain(error))
    }

    /// A connection that has just answered. An append cannot be repeated safely, so a restart must
    /// be noticed before one is sent.
    fn check_out(&self) -> Result<PooledConnection<Connector>> {
        let timeout = self.connections.connection_timeout();
        let started = Instant::now();
        let time_left = || timeout.saturating_sub(started.elapsed());
        while !time_left().is_zero() {
            let mut connection = self.connections.get_timeout(time_left()).map_err(|why| {
                self.error(format_args!(
                    "no connection within the `timeout` of {timeout:?} ({why})"
                ))
            })?;
            let ping_timeout = time_left().min(PING_TIMEOUT);
            match connection.ping(ping_timeout, timeout) {
                Ok(()) => return Ok(connection),
                // A firewall that forgets one idle connection has forgotten the others too.
                Err(error) if error.is_timeout() && ping_timeout == PING_TIMEOUT => {
                    self.close_idle()
                }
                Err(_) => {}
            }
            connection.is_broken = true;
        }
        Err(self.error(self.no_answer()))
    }

    fn close_idle(&self) {
        let count = self.connections.state().idle_connections;
        for mut idle in (0..count).map_while(|_| self.connections.try_get()) {
            idle.is_broken = true;
        }
    }

    fn no_answer(&self) -> String {
        let timeout = self.connections.connection_timeout();
        format!("no answer within the `timeout` of {timeout:?}")
    }

    pub(crate) fn error(&self, problem: impl Display) -> Error {
        Error::new(ErrorKind::Store, format_args!("{}: {problem}", self.server))
    }

    fn explain(&self, error: RedisError) -> Error {
        let problem = match (error.code(), error.detail()) {
            _ if error.is_timeout() => self.no_answer(),
            _ if error.kind() == redis::ErrorKind::AuthenticationFailed => {
                "the user or the password is wrong".into()
            }
            (Some("BESPEAK"), Some(detail)) => detail.into(),
            (Some(code), Some(detail)) => format!("{code} {detail}"),
            _ => error.to_string(),
        };
        self.error(problem).with_source(error)
    }
}

struct Connector {
    client: Client,
    timeout: Duration,
}

struct Connection {
    socket: redis::Connection,
    /// Still set after a failure. An answer may yet arrive, or the server may have become a replica
    /// whose name now leads elsewhere, so the connection is not used again.
    is_broken: bool,
}

impl Connection {
    fn ping(&mut self, timeout: Duration, usual_timeout: Duration) -> RedisResult<()> {
        self.socket.set_read_timeout(Some(timeout))?;
        redis::cmd("PING").exec(&mut self.socket)?;
        self.socket.set_read_timeout(Some(usual_timeout))
    }
}

impl ManageConnection for Connector {
    type Connection = Connection;
    type Error = RedisError;

    fn connect(&self) -> RedisResult<Connection> {
        let socket = self.client.get_connection_with_timeout(self.timeout)?;
        socket.set_read_timeout(Some(self.timeout))?;
        socket.set_write_timeout(Some(self.timeout))?;
        Ok(Connection {
            socket,
            is_broken: false,
        })
    }

    /// The pool would go on testing past its deadline, so `Pool::check_out` does it instead.
    fn is_valid(&self, _: &mut Connection) -> RedisResult<()> {
        Ok(())
    }

    fn has_broken(&self, connection: &mut Connection) -> bool {
        connection.is_broken
    }
}
