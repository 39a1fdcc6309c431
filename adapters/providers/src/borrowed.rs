//! A chat model whose settings are known only at run time, for programs with no allocator.

use core::fmt;

use bespeak::model::{Call, Model, Profile};
use bespeak::{Error, ErrorKind, Result};

use crate::adapt::{Attempts, Learned};
use crate::chat::Target;
use crate::provider::{is_word, origin_of};
use crate::transport::{Exchange, PollTransport, Polled, Transport};
use crate::{Provider, model};

/// A [`Provider`] cannot borrow. It is given these, so that it acts as one with a URL and a key of the
/// user's own, and each exchange then gets the real ones.
const SOME_URL: &str = "http://borrowed.invalid";
const SOME_KEY: &str = "<borrowed>";

/// A [`ChatModel`](crate::ChatModel) that borrows its name, URL and key, so that firmware can read
/// them from flash. To change them, build the model and its service again, which costs little.
///
/// ```
/// use bespeak::Model;
/// use bespeak_providers::{ChatModelRef, Provider, transport::Transport};
///
/// fn model<'a>(transport: impl Transport, url: &'a str, key: &'a str, name: &'a str) -> impl Model {
///     ChatModelRef::new(transport, Provider::openai_basic(""), name)
///         .with_base_url(url)
///         .with_key(key)
/// }
/// ```
pub struct ChatModelRef<'a, T> {
    transport: T,
    base_url: Option<&'a str>,
    key: Option<&'a str>,
    provider: Provider,
    name: &'a str,
    learned: Learned,
}

/// A transport that puts a URL and a key in place of the provider's.
struct Readdressed<'a> {
    inner: &'a dyn Transport,
    base_url: Option<&'a str>,
    key: Option<&'a str>,
}

impl<'a, T> ChatModelRef<'a, T> {
    /// The model that `provider` calls `name`.
    pub fn new(transport: T, provider: Provider, name: &'a str) -> Self {
        Self {
            transport,
            base_url: None,
            key: None,
            provider,
            name,
            learned: Learned::new(),
        }
    }

    /// Like [`Provider::with_base_url`], but the URL must be the base alone.
    #[must_use]
    pub fn with_base_url(mut self, url: &'a str) -> Self {
        let url = url.trim_ascii().trim_end_matches('/');
        let usual = self.provider.preset.base_url;
        let stand_in = if url == usual { usual } else { SOME_URL };
        self.provider = self.provider.with_base_url(stand_in);
        self.base_url = Some(url);
        self
    }

    /// Like [`Provider::with_key`].
    #[must_use]
    pub fn with_key(mut self, key: &'a str) -> Self {
        let key = key.trim_ascii();
        let stand_in = if key.is_empty() { "" } else { SOME_KEY };
        self.provider = self.provider.with_key(stand_in);
        self.key = Some(key);
        self
    }

    /// Checks the settings. Every call does so too; call it yourself before you save new ones.
    pub fn check(&self) -> Result<()> {
        let (base_url, key) = (self.base_url, self.key);
        let mistake = if base_url.is_some_and(|url| origin_of(url).is_none()) {
            "the base URL must be http(s)://host/path, with no user, query or space"
        } else if key.is_some_and(|key| !is_word(key, b"")) {
            "the key has a character that HTTP does not allow there"
        } else {
            return self.provider.check();
        };
        let message = format_args!("{}: {mistake}", self.provider.name());
        Err(Error::new(ErrorKind::Config, message))
    }

    fn chat_over(
        &self,
        inner: &dyn Transport,
        attempts: &mut Option<Attempts>,
        call: &mut Call<'_>,
    ) -> Result<()> {
        self.check()?;
        let target = Target {
            transport: &Readdressed {
                inner,
                base_url: self.base_url,
                key: self.key,
            },
            provider: &self.provider,
            default_model: self.name,
        };
        target.chat(&self.learned, attempts, call)
    }
}

impl<T: Transport> Model for ChatModelRef<'_, T> {
    fn chat(&self, call: &mut Call<'_>) -> Result<()> {
        self.chat_over(&self.transport, &mut None, call)
    }

    fn profile(&self) -> Profile<'_> {
        model::profile(&self.provider, self.name)
    }
}

impl<T: PollTransport> Model for ChatModelRef<'_, Polled<T>> {
    fn chat(&self, call: &mut Call<'_>) -> Result<()> {
        self.transport.poll(call, |transport, attempts, call| {
            self.chat_over(transport, attempts, call)
        })
    }

    fn profile(&self) -> Profile<'_> {
        model::profile(&self.provider, self.name)
    }
}

impl Transport for Readdressed<'_> {
    fn send(&self, exchange: &mut Exchange<'_>) -> Result<()> {
        (self.inner).send(&mut exchange.readdressed(self.base_url, self.key))
    }
}

impl<T> fmt::Debug for ChatModelRef<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ChatModelRef")
            .field("provider", &self.provider.name())
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}
