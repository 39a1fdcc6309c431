//! One exchange over HTTP/1.1, tried again where that can help.
//!
//! ureq's connectors make the connections, and ureq-proto reads the responses. Its `Agent` is not
//! used: that logs every byte of a request's head at the trace level, and so would log the key.
//!
//! ```text
//! request ──▶ pool, or dial ──▶ connection ──▶ framing ──▶ response
//! ```

mod connection;
mod dial;
mod failure;
mod framing;
mod interrupt;
mod plain;
mod pool;
mod proxy;
mod request;
mod response;
mod retry;
#[cfg(feature = "tls")]
pub(crate) mod tls;

use std::sync::Arc;
use std::time::Duration;

use bespeak::{Result, cancel};
use bespeak_providers::transport::{Exchange, Transport};
use ureq::http::Response;

use connection::{Connection, Deadline};
use dial::Dialer;
use failure::Failure;
use framing::BodyReader;
pub(crate) use plain::PlainResponse;
use pool::Pool;
pub(crate) use proxy::Proxies;
use proxy::Routes;
use request::Request;
pub(crate) use request::{body_of, check_url};
pub(crate) use response::Capture;

#[derive(Default)]
pub(crate) struct Settings {
    pub(crate) timeouts: Timeouts,
    pub(crate) retry: retry::Policy,
    /// The environment's, if `None`.
    pub(crate) proxies: Option<Proxies>,
    /// The platform's, if `None`.
    #[cfg(feature = "tls")]
    pub(crate) roots: Option<ureq::tls::RootCerts>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Timeouts {
    pub(crate) connect: Duration,
    pub(crate) silence: Duration,
    pub(crate) overall: Duration,
}

impl Default for Timeouts {
    fn default() -> Self {
        Self {
            connect: Duration::from_secs(10),
            silence: Duration::from_secs(300),
            overall: Duration::from_secs(30 * 60),
        }
    }
}

pub(crate) struct Http {
    routes: Routes,
    pool: Arc<Pool>,
    timeouts: Timeouts,
    retry: retry::Policy,
}

impl Http {
    pub(crate) fn new(mut settings: Settings) -> Self {
        let proxies = settings.proxies.take().unwrap_or_else(Proxies::from_env);
        Self {
            routes: Routes::new(proxies, &|proxy| Dialer::new(&settings, proxy)),
            pool: Arc::default(),
            timeouts: settings.timeouts,
            retry: settings.retry,
        }
    }

    /// Posts `body`, and leaves a copy of the last attempt's response in `capture`.
    pub(crate) fn post(
        &self,
        exchange: &mut Exchange<'_>,
        body: &[u8],
        mut capture: Option<&mut Capture>,
    ) -> Result<()> {
        let request = Request::of(exchange, body)?;
        let deadline = Deadline::start(self.timeouts);
        let (mut retries, mut has_redialled) = (0, false);
        loop {
            let Err(failure) = self.attempt(exchange, &request, deadline, capture.as_deref_mut())
            else {
                return Ok(());
            };
            cancel::check()?;
            let wait = if failure.is_stale && !has_redialled {
                has_redialled = true;
                Duration::ZERO
            } else if let Some(wait) = self.retry.wait(&failure, retries) {
                retries += 1;
                wait
            } else {
                return Err(failure.error);
            };
            if exchange.has_delivered() || wait >= deadline.left() {
                return Err(failure.error);
            }
            cancel::sleep(wait)?;
        }
    }

    fn attempt(
        &self,
        exchange: &mut Exchange<'_>,
        request: &Request<'_>,
        deadline: Deadline,
        mut capture: Option<&mut Capture>,
    ) -> Result<(), Failure> {
        if let Some(capture) = capture.as_deref_mut() {
            *capture = Capture::default();
        }
        let dialer = self.routes.dialer(&request.url)?;
        match self.round_trip(dialer, request, deadline) {
            Ok(response) => response::deliver(response, exchange, capture),
            Err(failure) => {
                if let Some(capture) = capture {
                    capture.fail(&failure.error);
                }
                Err(failure)
            }
        }
    }

    /// Sends `request` once, and reads the head of its response.
    fn round_trip(
        &self,
        dialer: &Dialer,
        request: &Request<'_>,
        deadline: Deadline,
    ) -> Result<Response<BodyReader>, Failure> {
        let send = || {
            let mut connection = match self.pool.take(&request.url) {
                Some(connection) => connection,
                None => Connection::open(dialer, &request.url, &deadline)?,
            };
            connection.send(request.head.as_bytes(), request.body, &deadline)?;
            framing::read_response(connection, &self.pool, deadline)
        };
        send().map_err(|error| {
            let server = request::authority(&request.url);
            Failure::of_request(error, server, dialer.proxy(), &deadline.timeouts)
        })
    }
}

impl Transport for Http {
    fn send(&self, exchange: &mut Exchange<'_>) -> Result<()> {
        let body = body_of(exchange)?;
        self.post(exchange, &body, None)
    }
}
