use std::fmt::{self, Display};
use std::time::Duration;

use bespeak::{Error, ErrorKind, Result};
use redis::Client;

use crate::RedisStore;
use crate::pool::Pool;

/// A century. Longer times mean the same in practice, and overflow a clock or a Lua number.
const FOR_EVER: Duration = Duration::from_secs(100 * 365 * 24 * 60 * 60);

/// The settings of a [`RedisStore`].
#[must_use]
pub struct RedisStoreBuilder {
    url: String,
    prefix: String,
    expiry: Option<Duration>,
    max_connections: u16,
    timeout: Duration,
    #[cfg(feature = "tls")]
    certificates: crate::tls::Certificates,
}

impl RedisStoreBuilder {
    pub(crate) fn new(url: String) -> Self {
        Self {
            url,
            prefix: "bespeak".into(),
            expiry: None,
            max_connections: 10,
            timeout: Duration::from_secs(10),
            #[cfg(feature = "tls")]
            certificates: Default::default(),
        }
    }

    /// What every key starts with, before a colon. The default is `bespeak`.
    pub fn prefix(mut self, prefix: impl Into<String>) -> Self {
        self.prefix = prefix.into();
        self
    }

    /// Forgets a whole conversation this long after its last turn. By default none is forgotten.
    pub fn expiry(mut self, expiry: Duration) -> Self {
        self.expiry = Some(expiry.min(FOR_EVER));
        self
    }

    /// How many connections may be open at once. The default is 10.
    pub fn max_connections(mut self, count: u16) -> Self {
        self.max_connections = count;
        self
    }

    /// How long to wait for a connection, even through a restart, and then for each answer.
    /// The default is 10 seconds.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout.min(FOR_EVER);
        self
    }

    /// Trusts the authorities in `pem` in place of the system's. The URL must be `rediss://`.
    #[cfg(feature = "tls")]
    pub fn root_certificates(mut self, pem: impl Into<Vec<u8>>) -> Self {
        self.certificates.roots = Some(pem.into());
        self
    }

    /// Shows the server a certificate. The chain and the key are PEM, and the URL must be `rediss://`.
    #[cfg(feature = "tls")]
    pub fn client_certificate(
        mut self,
        chain: impl Into<Vec<u8>>,
        key: impl Into<Vec<u8>>,
    ) -> Self {
        self.certificates.client = Some((chain.into(), key.into()));
        self
    }

    /// Connects once, so that a wrong address, password or certificate is an error here. So are
    /// keys of a newer format, which are left as they are.
    pub fn connect(self) -> Result<RedisStore> {
        if self.max_connections == 0 || self.timeout.is_zero() {
            return Err(invalid(
                "`max_connections` and `timeout` must be more than zero",
            ));
        }
        if self.expiry.is_some_and(|expiry| expiry.as_millis() == 0) {
            return Err(invalid("`expiry` must be at least a millisecond"));
        }
        let client = parse(&self.url)?;
        #[cfg(feature = "tls")]
        let client = self.certificates.apply(client)?;
        let pool = Pool::connect(client, self.max_connections, self.timeout)?;
        RedisStore::open(pool, self.prefix, self.expiry)
    }
}

impl fmt::Debug for RedisStoreBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RedisStoreBuilder")
            .field("prefix", &self.prefix)
            .field("expiry", &self.expiry)
            .field("max_connections", &self.max_connections)
            .field("timeout", &self.timeout)
            .finish_non_exhaustive()
    }
}

/// The driver's errors are not passed on, since they may quote a part of the password.
fn parse(url: &str) -> Result<Client> {
    let (scheme, rest) = url.split_once("://").unwrap_or_default();
    let credentials = rest.rsplit_once('@').unwrap_or_default().0;
    if !scheme.ends_with("unix") && credentials.contains(['/', '?', '#']) {
        return Err(invalid(
            "write `/`, `?` and `#` in a password as `%2F`, `%3F` and `%23`",
        ));
    }
    if scheme == "rediss" && !cfg!(feature = "tls") {
        return Err(invalid(
            "a rediss:// URL needs the `tls` feature of bespeak-redis",
        ));
    }
    Client::open(url)
        .map_err(|_| invalid("the URL should look like redis://user:password@host:6379/0"))
}

pub(crate) fn invalid(problem: impl Display) -> Error {
    let message = format_args!("the Redis store is set up wrongly: {problem}");
    Error::new(ErrorKind::Config, message)
}
