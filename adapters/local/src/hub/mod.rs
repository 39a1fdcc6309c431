//! Models by name, from Hugging Face or a mirror of it.
//!
//! The crate hf-hub would do this, but its version 1 needs tokio, and version 0.5 cannot trust the
//! platform's root certificates.

mod download;
mod progress;
mod remote;
mod repository;

use std::path::PathBuf;
use std::sync::Arc;
use std::{env, fmt, fs};

use bespeak_syntax::OrBug;

pub use self::progress::Progress;
pub(crate) use self::repository::Repository;
use crate::Source;

/// Downloads models, and keeps them in the cache that Hugging Face's own tools use.
///
/// A model that is in the cache loads without any request.
///
/// # Show progress your own way
///
/// ```no_run
/// use bespeak_local::{Hub, LocalModel};
///
/// let hub = Hub::from_env().on_progress(|progress| {
///     println!("{}: {} bytes", progress.file(), progress.done());
/// });
/// let model = LocalModel::load(hub.model("HuggingFaceTB/SmolLM2-360M-Instruct"))?;
/// # Ok::<(), bespeak::Error>(())
/// ```
#[derive(Clone)]
pub struct Hub {
    endpoint: String,
    cache: Option<PathBuf>,
    token: Option<String>,
    offline: bool,
    on_progress: Arc<dyn Fn(&Progress<'_>) + Send + Sync>,
}

impl Hub {
    /// The hub at `endpoint`, with the folder `cache`. It takes no `HF_` variable into account.
    pub fn new(endpoint: impl Into<String>, cache: impl Into<PathBuf>) -> Self {
        Self::at(endpoint.into(), Some(cache.into()))
    }

    /// The hub that `HF_ENDPOINT`, `HF_TOKEN`, `HF_HOME`, `HF_HUB_CACHE` and `HF_HUB_OFFLINE`
    /// describe, with Hugging Face's defaults for those that are not set.
    ///
    /// Without `HF_TOKEN` it takes the token that `hf auth login` saved, in `HF_TOKEN_PATH` or else
    /// in `HF_HOME`, unless `HF_HUB_DISABLE_IMPLICIT_TOKEN` is on.
    pub fn from_env() -> Self {
        let text = |name| env::var(name).ok().filter(|value| !value.is_empty());
        let path = |name| Some(PathBuf::from(env::var_os(name).filter(|v| !v.is_empty())?));
        let is_on = |name| {
            let value = text(name).unwrap_or_default().to_lowercase();
            matches!(&*value, "1" | "true" | "yes" | "on")
        };
        let caches = || path("XDG_CACHE_HOME").or(Some(env::home_dir()?.join(".cache")));
        let home = || path("HF_HOME").or_else(|| Some(caches()?.join("huggingface")));
        let saved_token = || {
            if is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN") {
                return None;
            }
            let file = path("HF_TOKEN_PATH").or_else(|| Some(home()?.join("token")))?;
            fs::read_to_string(file).ok()
        };

        let cache = path("HF_HUB_CACHE").or_else(|| Some(home()?.join("hub")));
        let endpoint = text("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
        Self::at(endpoint, cache)
            .with_token(text("HF_TOKEN").or_else(saved_token).unwrap_or_default())
            .with_offline(is_on("HF_HUB_OFFLINE"))
    }

    fn at(endpoint: String, cache: Option<PathBuf>) -> Self {
        Self {
            endpoint: endpoint.trim_end_matches('/').to_owned(),
            cache,
            token: None,
            offline: false,
            on_progress: Arc::new(progress::to_stderr),
        }
    }

    /// The access token for gated and private models. Only the endpoint itself receives it.
    #[must_use]
    pub fn with_token(mut self, token: impl AsRef<str>) -> Self {
        self.token = Some(token.as_ref().trim().to_owned()).filter(|token| !token.is_empty());
        self
    }

    /// Whether to use the cache alone.
    #[must_use]
    pub fn with_offline(mut self, offline: bool) -> Self {
        self.offline = offline;
        self
    }

    /// Replaces the progress display on standard error.
    #[must_use]
    pub fn on_progress(mut self, report: impl Fn(&Progress<'_>) + Send + Sync + 'static) -> Self {
        self.on_progress = Arc::new(report);
        self
    }

    /// The model `owner/name`, or `owner/name@revision` for a branch, tag or commit.
    /// Nothing is downloaded until it is loaded.
    pub fn model(&self, name: &str) -> Source {
        Source::on_hub(Repository::new(self.clone(), name))
    }

    /// The endpoint without the user name and password that it may contain.
    fn public_endpoint(&self) -> &str {
        self.endpoint.rsplit('@').next().or_bug()
    }
}

impl fmt::Debug for Hub {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hub")
            .field("endpoint", &self.public_endpoint())
            .field("cache", &self.cache)
            .field("offline", &self.offline)
            .finish_non_exhaustive()
    }
}
