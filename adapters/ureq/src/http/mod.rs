//! One exchange over ureq, tried again where that can help.

mod failure;
mod interrupt;
mod plain;
mod proxy;
mod request;
mod response;
mod retry;
#[cfg(feature = "tls")]
pub(crate) mod tls;
mod wire;

use std::time::{Duration, Instant};

use bespeak::{Result, cancel};
use bespeak_providers::transport::{Exchange, Transport};
use ureq::Agent;
use ureq::config::AutoHeaderValue;

use failure::Failure;
pub(crate) use plain::PlainResponse;
pub(crate) use proxy::Proxies;
use proxy::Routes;
pub(crate) use request::{body_of, check_url};
pub(crate) use response::Capture;

/// Enough for the threads of a server to keep one connection each.
const IDLE_CONNECTIONS: usize = 64;
/// Long enough for a person to type the next message, and shorter than a NAT's memory.
const IDLE_AGE: Duration = Duration::from_secs(60);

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
    timeouts: Timeouts,
    retry: retry::Policy,
}

impl Http {
    pub(crate) fn new(mut settings: Settings) -> Self {
        let proxies = settings.proxies.take().unwrap_or_else(Proxies::from_env);
        Self {
            routes: Routes::new(proxies, &|proxy| agent(&settings, proxy)),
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
        let deadline = Instant::now() + self.timeouts.overall;
        let (mut retries, mut time_left, mut has_redialled) = (0, None, false);
        loop {
            let Err(failure) = self.attempt(exchange, body, time_left, capture.as_deref_mut())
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
            let left = deadline.saturating_duration_since(Instant::now());
            if exchange.has_delivered() || wait >= left {
                return Err(failure.error);
            }
            cancel::sleep(wait)?;
            time_left = Some(left - wait);
        }
    }

    fn attempt(
        &self,
        exchange: &mut Exchange<'_>,
        body: &[u8],
        time_left: Option<Duration>,
        mut capture: Option<&mut Capture>,
    ) -> Result<(), Failure> {
        if let Some(capture) = capture.as_deref_mut() {
            *capture = Capture::default();
        }
        let agent = self.routes.agent(exchange.url())?;
        let mut request = request::bare(exchange.url(), body)?;
        if time_left.is_some() {
            let config = agent.configure_request(request);
            request = config.timeout_global(time_left).build();
        }
        match wire::with_headers(request::header_lines(exchange), || agent.run(request)) {
            Ok(response) => response::deliver(response, exchange, &self.timeouts, capture),
            Err(error) => {
                let (server, proxy) = (exchange.url().authority(), agent.config().proxy());
                let failure = Failure::of_request(error, server, proxy, &self.timeouts);
                if let Some(capture) = capture {
                    capture.fail(&failure.error);
                }
                Err(failure)
            }
        }
    }
}

impl Transport for Http {
    fn send(&self, exchange: &mut Exchange<'_>) -> Result<()> {
        let body = body_of(exchange)?;
        self.post(exchange, &body, None)
    }
}

fn agent(settings: &Settings, proxy: Option<ureq::Proxy>) -> Agent {
    let timeouts = settings.timeouts;
    let config = Agent::config_builder()
        .proxy(proxy)
        .http_status_as_error(false)
        .max_redirects(0)
        .user_agent(AutoHeaderValue::None)
        .accept(AutoHeaderValue::None)
        .accept_encoding(AutoHeaderValue::None)
        .timeout_connect(Some(timeouts.connect))
        .timeout_per_read(Some(timeouts.silence))
        .timeout_per_write(Some(timeouts.silence))
        .timeout_global(Some(timeouts.overall))
        .max_idle_connections(IDLE_CONNECTIONS)
        .max_idle_connections_per_host(IDLE_CONNECTIONS)
        .max_idle_age(IDLE_AGE);
    #[cfg(feature = "tls")]
    let config = config.tls_config(tls::config(settings.roots.clone()));
    wire::agent(config.build())
}
