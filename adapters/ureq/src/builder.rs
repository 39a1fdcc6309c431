use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use bespeak::Result;

use crate::http::{Http, Proxies, Settings};
use crate::recording::{Recorder, Replayer};
use crate::{Client, config_error};

/// Longer waits are as good as none, and adding them to an instant could overflow.
const FOREVER: Duration = Duration::from_secs(10 * 365 * 24 * 60 * 60);

/// A function, so that a program which neither records nor replays links neither.
type OpenRecording = fn(Settings, PathBuf) -> Result<Client>;

/// Sets up a [`Client`].
#[derive(Default)]
#[must_use]
pub struct ClientBuilder {
    settings: Settings,
    mistake: Option<bespeak::Error>,
    recording: Option<(OpenRecording, PathBuf)>,
}

impl ClientBuilder {
    /// Limits making a connection, with the name lookup, the proxy and TLS: 10 s by default.
    pub fn connect_timeout(mut self, limit: Duration) -> Self {
        self.settings.timeouts.connect = limit.min(FOREVER);
        self
    }

    /// Limits how long the server may neither send nor take a byte: 300 s by default.
    ///
    /// A server says nothing while it works on a reply that is not streamed.
    pub fn silence_timeout(mut self, limit: Duration) -> Self {
        self.settings.timeouts.silence = limit.min(FOREVER);
        self
    }

    /// Limits one request to the model from start to end, retries included: 30 minutes by default.
    ///
    /// A turn that calls tools makes several requests.
    pub fn timeout(mut self, limit: Duration) -> Self {
        self.settings.timeouts.overall = limit.min(FOREVER);
        self
    }

    /// Sets how often a failed request is sent again: twice by default.
    ///
    /// Only what may pass is retried: a broken connection, a rate limit, overload and server
    /// errors. Nothing is retried once part of a streamed reply has reached the caller.
    pub fn retries(mut self, retries: u32) -> Self {
        self.settings.retry.retries = retries;
        self
    }

    /// Sets the wait before the first retry, which doubles up to `longest`: 0.5 s and 8 s by
    /// default. Each wait is shortened at random by up to a half.
    pub fn backoff(mut self, first: Duration, longest: Duration) -> Self {
        self.settings.retry.first_wait = first.min(FOREVER);
        self.settings.retry.longest_wait = longest.min(FOREVER);
        self
    }

    /// Limits how long a wait the server may ask for: 60 s by default. If it asks for more, the
    /// call fails at once, and [`retry_after`](bespeak::Error::retry_after) tells the wait.
    pub fn max_retry_after(mut self, limit: Duration) -> Self {
        self.settings.retry.max_retry_after = limit;
        self
    }

    /// Sends everything through one proxy, whatever the environment says. The URL's scheme is
    /// `http`, `https`, `socks4`, `socks4a`, `socks5` or `socks5h`, and it may hold a password.
    pub fn proxy(mut self, url: &str) -> Self {
        match Proxies::only(url) {
            Ok(proxies) => self.settings.proxies = Some(proxies),
            Err(mistake) => self.mistake = Some(mistake),
        }
        self
    }

    /// Connects directly, whatever the environment says.
    pub fn no_proxy(mut self) -> Self {
        self.settings.proxies = Some(Proxies::default());
        self
    }

    /// Trusts the certificates in `pem`, and no longer the platform's.
    #[cfg(feature = "tls")]
    pub fn root_certificates(mut self, pem: impl AsRef<[u8]>) -> Self {
        match crate::http::tls::roots(pem.as_ref()) {
            Ok(roots) => self.settings.roots = Some(roots),
            Err(mistake) => self.mistake = Some(mistake),
        }
        self
    }

    /// Writes each request and its response to a file, without keys, to [replay](Self::replay).
    ///
    /// The first request replaces an older recording at `path`. Any other file there is an error.
    pub fn record(mut self, path: impl Into<PathBuf>) -> Self {
        let open: OpenRecording =
            |settings, path| Recorder::new(Http::new(settings), path).map(Client::online);
        self.recording = Some((open, path.into()));
        self
    }

    /// Answers from a [recording](Self::record), with no network and no key.
    ///
    /// A request gets the first unused response that was recorded for the same path and body. If
    /// there is none, the error shows what differs.
    pub fn replay(mut self, path: impl Into<PathBuf>) -> Self {
        let open: OpenRecording = |_, path| Replayer::open(path).map(Client::offline);
        self.recording = Some((open, path.into()));
        self
    }

    /// Checks the settings and makes the client.
    pub fn build(self) -> Result<Client> {
        if let Some(mistake) = self.mistake {
            return Err(mistake);
        }
        let timeouts = self.settings.timeouts;
        if [timeouts.connect, timeouts.silence, timeouts.overall].contains(&Duration::ZERO) {
            return Err(config_error(
                "a timeout of zero would fail every request; use `Duration::MAX` for none",
            ));
        }
        match self.recording {
            Some((open, path)) => open(self.settings, path),
            None => Ok(Client::direct(Http::new(self.settings))),
        }
    }
}

impl fmt::Debug for ClientBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientBuilder")
            .field("timeouts", &self.settings.timeouts)
            .field("retry", &self.settings.retry)
            .finish_non_exhaustive()
    }
}
