//! Keys that expire.

use std::boxed::Box;
use std::panic::AssertUnwindSafe;
use std::string::String;
use std::sync::Arc;

use bespeak::{Error, ErrorKind, Result};

use super::Provider;

type Callback = dyn Fn() -> Result<String> + Send + Sync;

/// A provider keeps nothing that a panic in the callback could leave half done.
#[derive(Clone)]
pub(super) struct KeySource(Arc<AssertUnwindSafe<Box<Callback>>>);

impl Provider {
    /// Gets the key from a callback before each request, for tokens that expire, such as those of
    /// Entra and Vertex AI. Let it keep a token for as long as that is valid. Its error fails the call.
    ///
    /// ```
    /// use bespeak_providers::Provider;
    ///
    /// # fn entra_token() -> bespeak::Result<String> { Ok("eyJ0".into()) }
    /// let azure = Provider::azure()
    ///     .with_base_url("https://our-resource.openai.azure.com")
    ///     .with_key_header("authorization")
    ///     .with_key_from(entra_token);
    /// ```
    #[must_use]
    pub fn with_key_from(self, key: impl Fn() -> Result<String> + Send + Sync + 'static) -> Self {
        Provider {
            key_source: Some(KeySource(Arc::new(AssertUnwindSafe(Box::new(key))))),
            ..self.with_key("")
        }
    }

    /// This provider with the key that its callback gives now, if it has a callback.
    pub(crate) fn with_fresh_key(&self) -> Result<Option<Self>> {
        let Some(KeySource(callback)) = &self.key_source else {
            return Ok(None);
        };
        let provider = self.clone().with_key((callback.0)()?);
        if !provider.has_key() {
            let message = format_args!("{}: the callback gave an empty key", self.name());
            return Err(Error::new(ErrorKind::Auth, message));
        }
        Ok(Some(provider))
    }
}
