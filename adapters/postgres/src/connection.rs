//! One blocking connection. The `postgres` crate makes the same of the same driver, but it waits
//! for ever on a server that has stopped answering, and panics inside another runtime.

use std::time::Duration;
use std::{panic, thread};

use tokio::runtime::{self, Handle, Runtime};
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Config, Row};

use crate::failure::Failure;

#[cfg(feature = "tls")]
pub(crate) type Tls = tokio_postgres_rustls::MakeRustlsConnect;
#[cfg(not(feature = "tls"))]
pub(crate) type Tls = tokio_postgres::NoTls;

/// Typed parameters need no prepared statement, so they also pass through a pooling proxy.
pub(crate) type Parameter<'a> = (&'a (dyn ToSql + Sync), Type);

/// Makes connections for the pool.
pub(crate) struct Connector {
    pub(crate) config: Config,
    pub(crate) tls: Tls,
    pub(crate) timeout: Duration,
}

impl r2d2::ManageConnection for Connector {
    type Connection = Connection;
    type Error = Failure;

    fn connect(&self) -> Result<Connection, Failure> {
        let runtime = runtime::Builder::new_current_thread().enable_all().build();
        let driver = Driver(Some(runtime.map_err(Failure::other)?));
        let client = driver.run(self.timeout, async {
            let (client, socket) = self.config.connect(Tls::clone(&self.tls)).await?;
            tokio::spawn(socket);
            Ok(client)
        })?;
        Ok(Connection {
            client,
            driver,
            timeout: self.timeout,
            is_broken: false,
        })
    }

    /// The pool would go on testing past its deadline, so `Pool::check_out` does it instead.
    fn is_valid(&self, _: &mut Connection) -> Result<(), Failure> {
        Ok(())
    }

    fn has_broken(&self, connection: &mut Connection) -> bool {
        connection.is_broken || connection.client.is_closed()
    }
}

pub(crate) struct Connection {
    client: Client,
    driver: Driver,
    timeout: Duration,
    /// Keeps it from being used again. It is set during a transaction, and so stays set if a timeout
    /// or a panic leaves one open. Closing then rolls that back.
    pub(crate) is_broken: bool,
}

impl Connection {
    pub(crate) fn ping(&self, timeout: Duration) -> Result<(), Failure> {
        self.driver.run(timeout, self.client.check_connection())
    }

    pub(crate) fn query(
        &self,
        sql: &str,
        parameters: &[Parameter<'_>],
    ) -> Result<Vec<Row>, Failure> {
        let query = self.client.query_typed(sql, parameters);
        self.driver.run(self.timeout, query)
    }

    pub(crate) fn execute(&self, statements: &str) -> Result<(), Failure> {
        let batch = self.client.batch_execute(statements);
        self.driver.run(self.timeout, batch)
    }

    /// Runs `work` as one transaction, which is in the server's log on disk when this returns.
    pub(crate) fn transact<T>(
        &mut self,
        search_path: Option<&str>,
        work: impl FnOnce(&Self) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        // The server gives up a little after we do, so that a machine that died holds no locks.
        let server_timeout = self.timeout.as_millis() + 1000;
        let mut begin = format!(
            "BEGIN ISOLATION LEVEL READ COMMITTED;
             SET LOCAL statement_timeout = {server_timeout};
             SET LOCAL idle_in_transaction_session_timeout = {server_timeout};
             SELECT set_config('synchronous_commit', 'on', true)
             WHERE current_setting('synchronous_commit') = 'off'"
        );
        if let Some(path) = search_path {
            let path = path.replace('\'', "''");
            begin += &format!("; SELECT set_config('search_path', '{path}', true)");
        }
        self.is_broken = true;
        self.execute(&begin)?;
        let outcome = work(self);
        match &outcome {
            Ok(_) => self.execute("COMMIT").map(|()| self.is_broken = false)?,
            Err(Failure::Timeout(_)) => {}
            Err(_) => self.is_broken = self.execute("ROLLBACK").is_err(),
        }
        outcome
    }
}

/// The private runtime, which runs only while a call waits for it. It is `None` once dropped.
struct Driver(Option<Runtime>);

impl Driver {
    fn run<T: Send>(
        &self,
        timeout: Duration,
        request: impl Future<Output = Result<T, tokio_postgres::Error>> + Send,
    ) -> Result<T, Failure> {
        let wait = || {
            let timed = async { tokio::time::timeout(timeout, request).await };
            self.0.as_ref()?.block_on(timed).ok()
        };
        // tokio will not block a thread that belongs to another runtime.
        let answer = match Handle::try_current() {
            Ok(_) => thread::scope(|scope| scope.spawn(wait).join())
                .unwrap_or_else(|panic| panic::resume_unwind(panic)),
            Err(_) => wait(),
        };
        Ok(answer.ok_or(Failure::Timeout(timeout))??)
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        // The client is gone by now, so one more poll sends the server a goodbye.
        let _ = self.run(Duration::from_secs(2), async {
            tokio::task::yield_now().await;
            Ok(())
        });
        // A plain drop blocks, and so panics inside another runtime.
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}
