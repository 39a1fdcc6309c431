use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use bespeak::Result;
use bespeak_providers::transport::{Exchange, Transport};

use crate::http::{self, Http, PlainResponse, Settings};
use crate::{ChatModel, ClientBuilder, EmbeddingModel, ModerationModel, Provider};
use crate::{config_error, from_env};

/// A pool of connections, with its timeouts and retries, from which models are made.
///
/// Its clones and its models share the pool. Nothing connects before a model is called.
#[derive(Clone)]
pub struct Client {
    transport: Arc<dyn Transport + Send + Sync>,
    /// A recording answers, so neither a key nor TLS is needed.
    is_offline: bool,
    /// The transport again, unless it records or replays.
    direct: Option<Arc<Http>>,
}

impl Client {
    /// A client with the defaults of [`ClientBuilder`].
    pub fn new() -> Self {
        Self::direct(Http::new(Settings::default()))
    }

    /// Starts a client with other timeouts, retries, proxy or trust roots, or with a recording.
    pub fn builder() -> ClientBuilder {
        ClientBuilder::default()
    }

    /// Like [`model`](crate::model), through this client.
    pub fn model(&self, name: &str) -> Result<ChatModel> {
        let (provider, model) = split(name)?;
        self.model_of(self.configured(provider)?, model)
    }

    /// Like [`embedder`](crate::embedder), through this client.
    pub fn embedder(&self, name: &str) -> Result<EmbeddingModel> {
        let (provider, model) = split(name)?;
        self.embedder_of(self.configured(provider)?, model)
    }

    /// A chat model of `provider`, which is taken as it is. See [`from_env`] for its key.
    pub fn model_of(&self, provider: Provider, model: &str) -> Result<ChatModel> {
        let provider = self.checked(provider)?;
        Ok(ChatModel::new(self.clone(), provider, named(model)?))
    }

    /// An embedding model of `provider`, which is taken as it is.
    pub fn embedder_of(&self, provider: Provider, model: &str) -> Result<EmbeddingModel> {
        let provider = self.checked(provider)?;
        Ok(EmbeddingModel::new(self.clone(), provider, named(model)?))
    }

    /// The moderation model of `provider`, which is taken as it is.
    pub fn moderator_of(&self, provider: Provider) -> Result<ModerationModel> {
        Ok(ModerationModel::new(self.clone(), self.checked(provider)?))
    }

    /// For `bespeak-mcp`, which pins this version. The request is sent once, or twice if it
    /// `is_repeatable` and met a pooled connection that had just closed. `header_lines` end in CRLF.
    #[doc(hidden)]
    pub fn send_plain(
        &self,
        method_and_url: (&str, &str),
        header_lines: &str,
        body: &[u8],
        time_left: Duration,
        is_repeatable: bool,
    ) -> Result<PlainResponse> {
        let Some(http) = &self.direct else {
            return Err(config_error("a recording holds only requests to models"));
        };
        http.send_plain(method_and_url, header_lines, body, time_left, is_repeatable)
    }

    pub(crate) fn direct(http: Http) -> Self {
        let http = Arc::new(http);
        Self {
            transport: http.clone(),
            is_offline: false,
            direct: Some(http),
        }
    }

    pub(crate) fn online(transport: impl Transport + Send + Sync + 'static) -> Self {
        Self {
            transport: Arc::new(transport),
            is_offline: false,
            direct: None,
        }
    }

    pub(crate) fn offline(transport: impl Transport + Send + Sync + 'static) -> Self {
        Self {
            is_offline: true,
            ..Self::online(transport)
        }
    }

    /// A preset with what the environment holds for it, or an error that says what to set.
    pub(crate) fn configured(&self, preset: Provider) -> Result<Provider> {
        let provider = from_env(preset)?;
        let (missing, variables) = if provider.base_url().is_empty() {
            ("a URL", provider.base_url_variables())
        } else if !self.is_offline && lacks_key(&provider) {
            ("a key", provider.key_variables())
        } else {
            return Ok(provider);
        };
        let (name, variables) = (provider.name(), variables.join(" or "));
        Err(config_error(format_args!(
            "{name} needs {missing}: set {variables}"
        )))
    }

    pub(crate) fn checked(&self, mut provider: Provider) -> Result<Provider> {
        if lacks_key(&provider) {
            if !self.is_offline {
                return Err(config_error(format_args!(
                    "{} needs a key: give it one with `with_key`, or pass it through `from_env`",
                    provider.name()
                )));
            }
            provider = provider.with_key(STAND_IN_KEY);
        }
        provider.check()?;
        if !self.is_offline {
            http::check_url(provider.base_url())?;
        }
        Ok(provider)
    }
}

const STAND_IN_KEY: &str = "bespeak~stand~in~key";

/// Whether a key is all that the provider lacks. At a URL of its own it may need none.
fn lacks_key(provider: &Provider) -> bool {
    let with_key = || provider.clone().with_key(STAND_IN_KEY);
    !provider.has_key() && provider.check().is_err() && with_key().check().is_ok()
}

fn split(name: &str) -> Result<(Provider, &str)> {
    // Model names have colons of their own, as in `ollama:qwen3.5:4b`.
    let Some((provider, model)) = name.trim().split_once(':') else {
        return Err(config_error(format_args!(
            "{name:?} is not of the form provider:model, such as \"openai:gpt-4o-mini\""
        )));
    };
    Ok((Provider::named(provider)?, model))
}

pub(crate) fn named(model: &str) -> Result<String> {
    match model.trim() {
        "" => Err(config_error("the model's name is empty")),
        model => Ok(model.to_owned()),
    }
}

impl Default for Client {
    fn default() -> Self {
        Self::new()
    }
}

impl Transport for Client {
    fn send(&self, exchange: &mut Exchange<'_>) -> Result<()> {
        self.transport.send(exchange)
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").finish_non_exhaustive()
    }
}
