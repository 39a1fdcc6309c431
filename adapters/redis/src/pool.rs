use std::fmt::Display;
use std::time::Duration;

use bespeak::{Error, ErrorKind, Result};
use r2d2::ManageConnection;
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
        let mut connection = self.connections.get().map_err(|error| self.error(error))?;
        connection.is_busy = true;
        let outcome = work(&mut connection.socket);
        connection.is_busy = outcome.is_err();
        outcome.map_err(|error| self.explain(error))
    }

    pub(crate) fn error(&self, problem: impl Display) -> Error {
        Error::new(ErrorKind::Store, format_args!("{}: {problem}", self.server))
    }

    fn explain(&self, error: RedisError) -> Error {
        let problem = match (error.code(), error.detail()) {
            _ if error.is_timeout() => {
                let limit = self.connections.connection_timeout();
                format!("no answer within the `timeout` of {limit:?}")
            }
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
    is_busy: bool,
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
            is_busy: false,
        })
    }

    /// An append cannot be repeated safely, so a restart must be noticed before one is sent.
    fn is_valid(&self, Connection { socket, .. }: &mut Connection) -> RedisResult<()> {
        socket.set_read_timeout(Some(self.timeout.min(PING_TIMEOUT)))?;
        redis::cmd("PING").exec(socket)?;
        socket.set_read_timeout(Some(self.timeout))
    }

    fn has_broken(&self, connection: &mut Connection) -> bool {
        connection.is_busy
    }
}
