use std::ffi::{OsStr, OsString};
use std::fmt;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::prelude::rust_2024::*;
use std::time::Duration;

use bespeak::{ErrorKind, Result};

use super::Client;
#[cfg(feature = "http")]
use super::http::Address;
use super::pipe::Program;
use super::settings::{Settings, Target};

impl Client {
    /// The server `program`, with messages on its standard input and output.
    ///
    /// Of this program's environment it gets only `PATH`, `HOME` and the like. Name whatever else it
    /// needs with [`env`](ClientBuilder::env).
    pub fn stdio(program: impl Into<OsString>) -> ClientBuilder {
        let path = program.into();
        let name = Path::new(&path)
            .file_name()
            .unwrap_or(&path)
            .display()
            .to_string();
        let program = Program {
            path,
            ..Program::default()
        };
        ClientBuilder::new(name, Target::Program(program))
    }

    /// A server at `url`, over Streamable HTTP.
    #[cfg(feature = "http")]
    pub fn http(url: impl Into<String>) -> ClientBuilder {
        let url = url.into().trim().to_owned();
        let after_scheme = url.strip_prefix("https://").or(url.strip_prefix("http://"));
        let host =
            after_scheme.and_then(|rest| rest.split(['/', '?', '#']).next()?.rsplit('@').next());
        let name = host.map(str::to_owned);
        let address = Address {
            url,
            ..Address::default()
        };
        match name {
            Some(name) => ClientBuilder::new(name, Target::Http(address)),
            None => ClientBuilder::new("?".into(), Target::Http(address))
                .mistaken("needs a URL that starts with http:// or https://"),
        }
    }

    /// A server at the other end of two streams, such as a serial port, with one message a line.
    /// `open` is called again when the connection has ended.
    ///
    /// The writer is dropped with the client, and the reader once a read of it has ended.
    pub fn streams<R, W>(
        name: impl Into<String>,
        open: impl Fn() -> io::Result<(R, W)> + Send + Sync + 'static,
    ) -> ClientBuilder
    where
        R: Read + Send + 'static,
        W: Write + Send + 'static,
    {
        let dial =
            move || open().map(|(reader, writer)| (Box::new(reader) as _, Box::new(writer) as _));
        ClientBuilder::new(name.into(), Target::Streams(Box::new(dial)))
    }
}

/// How to reach a server, and how far to trust it. Mistakes are reported by [`connect`](Self::connect).
#[must_use]
pub struct ClientBuilder {
    pub(super) settings: Settings,
    mistake: Option<String>,
}

impl ClientBuilder {
    fn new(name: String, target: Target) -> Self {
        Self {
            settings: Settings::new(name, target),
            mistake: None,
        }
    }

    /// Starts or reaches the server, and agrees on a revision with it.
    pub fn connect(self) -> Result<Client> {
        let settings = self.settings;
        if let Some(mistake) = self.mistake {
            return Err(settings.error(ErrorKind::Config, mistake));
        }
        if settings.timeout.is_zero() || settings.startup_timeout.is_zero() {
            let what = "cannot answer in no time; use `Duration::MAX` for no timeout";
            return Err(settings.error(ErrorKind::Config, what));
        }
        Client::open(settings)
    }

    /// Puts `prefix` before each tool's name, which keeps the tools of several servers apart.
    pub fn prefix(mut self, prefix: impl Into<String>) -> Self {
        self.settings.prefix = prefix.into();
        self
    }

    /// Takes only the tools with these names, as the server spells them.
    pub fn allow(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let allowed = self.settings.allowed.get_or_insert_default();
        allowed.extend(names.into_iter().map(Into::into));
        self
    }

    /// How long a call, or a list with all its pages, may take: 60 s. Progress does not extend it.
    pub fn timeout(mut self, limit: Duration) -> Self {
        self.settings.timeout = limit;
        self
    }

    /// How long the server may take to start and to agree on a revision: 60 s.
    pub fn startup_timeout(mut self, limit: Duration) -> Self {
        self.settings.startup_timeout = limit;
        self
    }

    /// The size of one message from the server, and of a list with all its pages: 16 MiB.
    pub fn max_message_bytes(mut self, limit: usize) -> Self {
        self.settings.max_message_bytes = limit;
        self
    }

    /// The pages of one list: 1,000.
    pub fn max_pages(mut self, limit: usize) -> Self {
        self.settings.max_pages = limit;
        self
    }

    /// Gets each line that the server logs or writes to standard error, and a line with the cause for
    /// each tool, resource or prompt that is left out. It may be called on another thread.
    pub fn on_log(mut self, log: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.settings.log = Some(Box::new(log));
        self
    }

    /// Adds arguments for the program.
    pub fn args(self, args: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.for_program("args", |program| {
            program.args.extend(args.into_iter().map(Into::into))
        })
    }

    /// Sets a variable for the program. Its value is kept out of errors and logs.
    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        let value = value.into();
        self.settings.secrets.push(value.display().to_string());
        self.for_program("env", |program| program.env.push((name.into(), value)))
    }

    /// Passes one of this program's variables on, if it is set.
    pub fn inherit_env(self, name: impl AsRef<OsStr>) -> Self {
        match std::env::var_os(&name) {
            Some(value) => self.env(name.as_ref(), value),
            None => self,
        }
    }

    /// Sets the folder that the program runs in.
    pub fn current_dir(self, folder: impl Into<PathBuf>) -> Self {
        self.for_program("current_dir", |program| {
            program.folder = Some(folder.into())
        })
    }

    fn for_program(mut self, setter: &str, change: impl FnOnce(&mut Program)) -> Self {
        let Target::Program(program) = &mut self.settings.target else {
            return self.mistaken(format_args!(
                "is not a program, so `{setter}` does not apply"
            ));
        };
        change(program);
        self
    }

    /// `what` completes a sentence about the server.
    pub(super) fn mistaken(mut self, what: impl fmt::Display) -> Self {
        self.mistake.get_or_insert_with(|| what.to_string());
        self
    }
}

#[cfg(feature = "http")]
impl ClientBuilder {
    /// Sends `token` as `Authorization: Bearer`.
    pub fn bearer(self, token: impl Into<String>) -> Self {
        let token = token.into();
        self.bearer_from(move || Ok(token.clone()))
    }

    /// Asks for the token before each request, so that it can be renewed.
    pub fn bearer_from(self, token: impl Fn() -> Result<String> + Send + Sync + 'static) -> Self {
        self.for_address("bearer", |address| {
            address.token = Some(std::sync::Arc::new(token))
        })
    }

    /// Sets a header for each request. Its value is kept out of errors and logs.
    pub fn header(mut self, name: impl Into<String>, value: impl AsRef<str>) -> Self {
        let value = value.as_ref().trim();
        // Without a scheme such as `Bearer`, which an error would not quote.
        self.settings
            .secrets
            .extend(value.rsplit(' ').next().map(str::to_owned));
        // The first of a name is the one that is sent.
        self.for_address("header", |address| {
            address.headers.insert(0, (name.into(), value.into()))
        })
    }

    /// Uses the proxy, the trust roots, the timeouts and the connections of `client`, but not its
    /// retries.
    pub fn http_client(self, client: bespeak_ureq::Client) -> Self {
        self.for_address("http_client", |address| address.client = client)
    }

    fn for_address(mut self, setter: &str, change: impl FnOnce(&mut Address)) -> Self {
        let Target::Http(address) = &mut self.settings.target else {
            return self.mistaken(format_args!("has no URL, so `{setter}` does not apply"));
        };
        change(address);
        self
    }
}

impl fmt::Debug for ClientBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientBuilder")
            .field("server", &self.settings.name)
            .finish_non_exhaustive()
    }
}
