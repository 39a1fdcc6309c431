//! Where to send requests, in which format, and with which quirks.

mod base_url;
mod check;
#[cfg(feature = "std")]
mod key_source;
mod preset;
mod presets;
mod quirks;

use core::fmt;

use bespeak::Label;
pub(crate) use check::{is_word, origin_of, secret_in};
pub(crate) use preset::{GRAMMAR_DIALECT, OPENAI_DIALECT, Preset};
pub use quirks::CacheLifetime;
pub(crate) use quirks::Quirks;

use crate::WireFormat;
use crate::adapt::Adapt;
use crate::capability::Change;
use crate::json::{self, Step, Writer};
use crate::pairs::Pairs;
use crate::transport::Header;

/// A server, its key, its [`WireFormat`] and its quirks.
///
/// Start from a preset and change what differs. Nothing here reads the environment, and a
/// program links only the formats of the presets that it names.
///
/// ```
/// use bespeak_providers::Provider;
///
/// let provider = Provider::dashscope()
///     .with_key("sk-0123456789")
///     .with_body_fields(&[("enable_thinking", "false")]);
/// assert!(!format!("{provider:?}").contains("sk-0123456789"));
/// ```
#[derive(Clone)]
pub struct Provider {
    pub(crate) preset: &'static Preset,
    pub(crate) format: WireFormat,
    pub(crate) quirks: Quirks,
    /// What the user has said that the models can do.
    pub(crate) overrides: Change,
    base_url: Label,
    pub(crate) key: Label,
    #[cfg(feature = "std")]
    key_source: Option<key_source::KeySource>,
    pub(crate) key_header: Label,
    pub(crate) api_version: Label,
    pub(crate) headers: Pairs,
    pub(crate) body_fields: Pairs,
    // These are set with the extras that they serve, so that other programs do not link them.
    pub(crate) adapt: Option<Adapt>,
    check_addressing: Option<check::Check>,
    check_headers: Option<check::Check>,
    pub(crate) header_at: fn(&Provider, usize) -> Option<Option<Header<'_>>>,
    secret_in: for<'a> fn(&str, &'a str) -> Option<&'a str>,
    check_body_fields: Option<check::Check>,
    pub(crate) merge_body_fields: Option<fn(&mut Writer<'_>, Step, &str)>,
    pub(crate) max_response_bytes: usize,
}

impl Provider {
    fn new(preset: &'static Preset) -> Self {
        Provider {
            preset,
            format: preset.format,
            quirks: preset.quirks,
            overrides: Change::NONE,
            base_url: preset.base_url.into(),
            key: "".into(),
            #[cfg(feature = "std")]
            key_source: None,
            key_header: preset.key_header.into(),
            api_version: "".into(),
            headers: Pairs::default(),
            body_fields: Pairs::default(),
            adapt: preset.adapt,
            check_addressing: None,
            check_headers: None,
            header_at: |provider, index| Header::own(provider, index),
            secret_in: |_, _| None,
            check_body_fields: None,
            merge_body_fields: None,
            max_response_bytes: 16 << 20,
        }
    }

    /// Sets the URL that endpoint paths are added to, such as `http://127.0.0.1:8080/v1`.
    ///
    /// With `alloc`, the URL of a whole endpoint will do too, also with Azure's `?api-version=`.
    #[must_use]
    pub fn with_base_url(mut self, url: impl Into<Label>) -> Self {
        self.base_url = url.into();
        #[cfg(feature = "alloc")]
        self.take_query();
        self
    }

    /// Sets the API key. White space around it is dropped.
    #[must_use]
    pub fn with_key(mut self, key: impl Into<Label>) -> Self {
        self.key = key.into();
        #[cfg(feature = "std")]
        self.key_source.take();
        self
    }

    /// Names the header that carries the key. In `authorization` it is sent as a bearer token.
    #[must_use]
    pub fn with_key_header(mut self, name: impl Into<Label>) -> Self {
        self.key_header = name.into();
        self.check_addressing = Some(check::addressing);
        self
    }

    /// Chooses another wire format, for servers that speak several. No request is then moved to
    /// the Responses API.
    #[must_use]
    pub fn with_format(mut self, format: WireFormat) -> Self {
        self.format = format;
        self.quirks.is_format_chosen = true;
        self.quirks.is_format_borrowed = format != self.preset.format;
        self
    }

    /// Sets Anthropic's `anthropic-version` header, which is `2023-06-01` by default, or the
    /// `api-version` query parameter of the OpenAI formats. With a version, Azure is addressed by
    /// deployment.
    #[must_use]
    pub fn with_api_version(mut self, version: impl Into<Label>) -> Self {
        self.api_version = version.into();
        self.check_addressing = Some(check::addressing);
        self
    }

    /// Adds a header to every request, in place of any other of that name.
    ///
    /// Its value is treated like a key if its name contains `auth`, `key`, `token`, `secret` or
    /// `cookie`.
    #[cfg(feature = "alloc")]
    #[must_use]
    pub fn with_header(mut self, name: impl Into<Label>, value: impl Into<Label>) -> Self {
        self.headers.added.push((name.into(), value.into()));
        let fixed = self.headers.fixed;
        self.with_headers(fixed)
    }

    /// Sets a fixed list of extra headers. It needs no allocator.
    #[must_use]
    pub fn with_headers(mut self, headers: &'static [(&'static str, &'static str)]) -> Self {
        self.headers.fixed = headers;
        self.check_headers = Some(check::headers);
        self.header_at = |provider, index| Header::own_or_extra(provider, index);
        self.secret_in = secret_in;
        self
    }

    /// Adds a field, given as JSON text, to the top level of every request body.
    ///
    /// Where the format writes the same field, two objects or two arrays are merged. In every
    /// other clash this value wins.
    ///
    /// ```
    /// use bespeak_providers::Provider;
    ///
    /// let ollama = Provider::ollama().with_body_field("options", r#"{"num_ctx":16384}"#);
    /// ```
    #[cfg(feature = "alloc")]
    #[must_use]
    pub fn with_body_field(mut self, name: impl Into<Label>, json: impl Into<Label>) -> Self {
        self.body_fields.added.push((name.into(), json.into()));
        let fixed = self.body_fields.fixed;
        self.with_body_fields(fixed)
    }

    /// Sets a fixed list of extra body fields, each a name and JSON text. It needs no allocator.
    #[must_use]
    pub fn with_body_fields(mut self, fields: &'static [(&'static str, &'static str)]) -> Self {
        self.body_fields.fixed = fields;
        self.check_body_fields = Some(check::body_fields);
        self.merge_body_fields = Some(json::merge_body_fields);
        self
    }

    /// Limits a response body: 16 MiB by default. Streams and embeddings, which are mostly
    /// envelope and digits, may be 16 times as long.
    #[must_use]
    pub fn with_max_response_bytes(mut self, limit: usize) -> Self {
        self.max_response_bytes = limit;
        self
    }

    /// The preset's name. [`named`](Self::named) takes those of the presets that need no URL argument.
    pub fn name(&self) -> &'static str {
        self.preset.name
    }

    /// The wire format.
    pub fn format(&self) -> WireFormat {
        self.format
    }

    /// The base URL, without a slash at its end. Azure's and Bedrock's are empty until they are set.
    pub fn base_url(&self) -> &str {
        let mut url = self.base_url.as_str();
        while let Some(shorter) = url.strip_suffix('/') {
            url = shorter;
        }
        url
    }

    /// The environment variables that usually hold the key, the most specific first.
    pub fn key_variables(&self) -> &'static [&'static str] {
        self.preset.key_variables
    }

    /// The environment variables that usually hold the base URL.
    pub fn base_url_variables(&self) -> &'static [&'static str] {
        self.preset.base_url_variables
    }

    /// Whether the preset's own service wants a key. A server at another URL may not.
    pub fn needs_key(&self) -> bool {
        self.preset.check_key.is_some()
    }

    /// Whether a key is set, or a callback for one.
    pub fn has_key(&self) -> bool {
        #[cfg(feature = "std")]
        if self.key_source.is_some() {
            return true;
        }
        !self.key().is_empty()
    }

    pub(crate) fn key(&self) -> &str {
        self.key.as_str().trim_ascii()
    }
}

impl fmt::Debug for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A URL that is refused may be refused for holding a password or a key.
        let base_url = self.origin().map_or("(invalid)", |_| self.base_url());
        f.debug_struct("Provider")
            .field("name", &self.name())
            .field("format", &self.format)
            .field("base_url", &base_url)
            .field("has_key", &self.has_key())
            .field("headers", &self.headers)
            .field("body_fields", &self.body_fields)
            .finish_non_exhaustive()
    }
}
