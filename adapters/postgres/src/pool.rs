use std::fmt;
use std::time::{Duration, Instant};

use bespeak::{Error, ErrorKind, Result};
use r2d2::{ManageConnection, PooledConnection};

use crate::connection::{Connection, Connector};
use crate::failure::Failure;
use crate::url;

/// Longer timeouts mean the same in practice, and overflow the server's settings.
const MAX_TIMEOUT: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// An idle connection that takes longer to answer is replaced.
const PING_TIMEOUT: Duration = Duration::from_secs(2);

/// Connections to one database. Clones share them, and so do the stores and indexes opened on it.
///
/// Connections are made when they are needed, and replaced after a restart of the server.
///
/// ```no_run
/// use std::time::Duration;
///
/// use bespeak_postgres::{Pool, PostgresStore};
///
/// let pool = Pool::builder("postgres://desk:secret@localhost/desk")
///     .max_connections(4)
///     .timeout(Duration::from_secs(5))
///     .connect()?;
/// let store = PostgresStore::open(&pool)?;
/// # Ok::<(), bespeak::Error>(())
/// ```
#[derive(Clone)]
pub struct Pool {
    connections: r2d2::Pool<Connector>,
    server: String,
    search_path: Option<String>,
}

impl Pool {
    /// Connects with the defaults of [`builder`](Self::builder).
    pub fn connect(url: impl Into<String>) -> Result<Self> {
        Self::builder(url).connect()
    }

    /// Starts from a URL such as `postgres://user:password@host:5432/database`, or from the
    /// `host=… user=…` form.
    ///
    /// `sslmode=require`, `verify-ca` and `verify-full` all demand TLS. Without an `sslmode`, TLS is
    /// used if the server is on another machine and offers it. TLS always verifies the server's
    /// certificate and name.
    pub fn builder(url: impl Into<String>) -> PoolBuilder {
        PoolBuilder {
            url: url.into(),
            max_connections: 10,
            timeout: Duration::from_secs(10),
            #[cfg(feature = "tls")]
            certificates: Default::default(),
        }
    }

    pub(crate) fn transact<T>(
        &self,
        error_kind: ErrorKind,
        work: impl FnOnce(&Connection) -> Result<T, Failure>,
    ) -> Result<T> {
        let search_path = self.search_path.as_deref();
        let connection = self.check_out();
        let outcome = connection.and_then(|mut connection| connection.transact(search_path, work));
        outcome.map_err(|failure| failure.into_error(error_kind, &self.server))
    }

    /// A connection that has just answered. An append cannot be repeated safely, so a restart must
    /// be noticed before one is sent.
    fn check_out(&self) -> Result<PooledConnection<Connector>, Failure> {
        let timeout = self.connections.connection_timeout();
        let started = Instant::now();
        let time_left = || timeout.saturating_sub(started.elapsed());
        while !time_left().is_zero() {
            let connection = self.connections.get_timeout(time_left());
            let mut connection = connection.map_err(|why| Failure::NoConnection(timeout, why))?;
            match connection.ping(time_left().min(PING_TIMEOUT)) {
                Ok(()) => return Ok(connection),
                // A firewall that forgets one idle connection has forgotten the others too.
                Err(Failure::Timeout(PING_TIMEOUT)) => self.close_idle(),
                Err(_) => {}
            }
            connection.is_broken = true;
        }
        Err(Failure::Timeout(timeout))
    }

    fn close_idle(&self) {
        let count = self.connections.state().idle_connections;
        for mut idle in (0..count).map_while(|_| self.connections.try_get()) {
            idle.is_broken = true;
        }
    }
}

impl fmt::Debug for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Pool").field(&self.server).finish()
    }
}

/// The settings of a [`Pool`].
#[must_use]
pub struct PoolBuilder {
    url: String,
    max_connections: u16,
    timeout: Duration,
    #[cfg(feature = "tls")]
    certificates: crate::tls::Certificates,
}

impl PoolBuilder {
    /// How many connections may be open at once. The default is 10.
    pub fn max_connections(mut self, count: u16) -> Self {
        self.max_connections = count;
        self
    }

    /// How long to wait for a connection, even through a restart, and then for each answer.
    /// The default is 10 seconds.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout.min(MAX_TIMEOUT);
        self
    }

    /// Demands TLS, and trusts the authorities in `pem` in place of the system's.
    #[cfg(feature = "tls")]
    pub fn root_certificates(mut self, pem: impl Into<Vec<u8>>) -> Self {
        self.certificates.roots = Some(pem.into());
        self
    }

    /// Demands TLS, and shows the server a certificate. The chain and the key are PEM.
    #[cfg(feature = "tls")]
    pub fn client_certificate(
        mut self,
        chain: impl Into<Vec<u8>>,
        key: impl Into<Vec<u8>>,
    ) -> Self {
        self.certificates.client = Some((chain.into(), key.into()));
        self
    }

    /// Connects once, so that a wrong address, password or certificate is an error here.
    pub fn connect(self) -> Result<Pool> {
        if self.max_connections == 0 || self.timeout.is_zero() {
            let message = "`max_connections` and `timeout` must be more than zero";
            return Err(Error::new(ErrorKind::Config, message));
        }
        let (mut config, search_path) = url::parse(&self.url)?;
        if config.get_application_name().is_none() {
            config.application_name("bespeak");
        }
        let server = url::server_name(&config);
        let connector = Connector {
            #[cfg(feature = "tls")]
            tls: self.certificates.connector(&mut config)?,
            #[cfg(not(feature = "tls"))]
            tls: without_tls(&config)?,
            config,
            timeout: self.timeout,
        };
        let first = connector.connect().and_then(|first| check_encoding(&first));
        first.map_err(|failure| failure.into_error(ErrorKind::Store, &server))?;
        let connections = r2d2::Pool::builder()
            .max_size(self.max_connections.into())
            .min_idle(Some(0))
            .test_on_check_out(false)
            .connection_timeout(self.timeout)
            .build_unchecked(connector);
        Ok(Pool {
            connections,
            server,
            search_path,
        })
    }
}

impl fmt::Debug for PoolBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PoolBuilder")
            .field("max_connections", &self.max_connections)
            .field("timeout", &self.timeout)
            .finish_non_exhaustive()
    }
}

#[cfg(not(feature = "tls"))]
fn without_tls(config: &tokio_postgres::Config) -> Result<tokio_postgres::NoTls> {
    if config.get_ssl_mode() == tokio_postgres::config::SslMode::Require {
        let message = "the URL demands TLS, which needs the `tls` feature of bespeak-postgres";
        return Err(Error::new(ErrorKind::Config, message));
    }
    Ok(tokio_postgres::NoTls)
}

fn check_encoding(connection: &Connection) -> Result<(), Failure> {
    for row in connection.query("SHOW server_encoding", &[])? {
        let encoding: &str = row.try_get(0)?;
        if encoding != "UTF8" {
            let problem = format!("the database's encoding is {encoding}, and must be UTF8");
            return Err(Failure::Other(problem));
        }
    }
    Ok(())
}
