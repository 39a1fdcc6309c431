//! What a base URL holds beyond the base, when a whole endpoint was pasted from a console.

use bespeak_syntax::OrBug;

use super::Provider;
use crate::transport::Url;

const DEPLOYMENTS: &str = "/openai/deployments/";

/// The end of an endpoint's path, and how much of it to drop. The short ones need their `/v1`,
/// because a gateway may well have a base that ends in `/embeddings`.
const ENDPOINTS: [(&str, &str); 9] = [
    ("/chat/completions", "/chat/completions"),
    ("/v1/responses", "/responses"),
    ("/openai/responses", "/responses"),
    ("/v1/messages", "/messages"),
    ("/v1/embeddings", "/embeddings"),
    ("/v1/moderations", "/moderations"),
    ("/api/chat", "/api/chat"),
    ("/api/generate", "/api/generate"),
    ("/api/embed", "/api/embed"),
];

impl Provider {
    /// The URL `base` without any endpoint at its end.
    pub(crate) fn endpoint_base<'a>(&self, base: &'a str) -> Url<'a> {
        let mut url = Url::base(base);
        // A firmware's URL is a constant that its author has tried, and this would take its flash.
        if !cfg!(feature = "alloc") {
            return url;
        }
        let path = url.base_path();
        if self.preset.has_deployments
            && let Some((before, _)) = self.split_at_deployment()
        {
            url.trim(path.strip_prefix(before).or_bug());
        } else if let Some((_, dropped)) = ENDPOINTS.iter().find(|end| path.ends_with(end.0)) {
            url.trim(dropped);
        }
        url
    }

    /// The Azure deployment in the base URL, unless that is one for embeddings.
    pub(crate) fn chat_deployment(&self) -> Option<&str> {
        let (name, endpoint) = self.deployment()?;
        (endpoint != "/embeddings").then_some(name)
    }

    /// The Azure deployment in the base URL, if that is one for embeddings.
    #[cfg(feature = "alloc")]
    pub(crate) fn embedding_deployment(&self) -> Option<&str> {
        let (name, endpoint) = self.deployment()?;
        (endpoint == "/embeddings").then_some(name)
    }

    fn deployment(&self) -> Option<(&str, &str)> {
        if !(cfg!(feature = "alloc") && self.preset.has_deployments) {
            return None;
        }
        let (_, rest) = self.split_at_deployment()?;
        let end = rest.bytes().position(|byte| byte == b'/');
        rest.split_at_checked(end.unwrap_or(rest.len()))
    }

    /// The base URL's path before and after [`DEPLOYMENTS`].
    fn split_at_deployment(&self) -> Option<(&str, &str)> {
        let (_, path) = self.origin()?;
        (0..path.len()).find_map(|at| {
            let (before, rest) = path.split_at_checked(at)?;
            Some((before, rest.strip_prefix(DEPLOYMENTS)?))
        })
    }

    /// Takes a query that is known to hold no secret off the base URL. Any other stays, and is refused.
    #[cfg(feature = "alloc")]
    pub(super) fn take_query(&mut self) {
        use alloc::string::String;

        let Some((url, query)) = self.base_url.as_str().split_once('?') else {
            return;
        };
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-';
        match query.strip_prefix("api-version=") {
            Some(version) if version.bytes().all(is_plain) => {
                self.api_version = String::from(version).into();
            }
            _ if query == "alt=sse" => {}
            _ => return,
        }
        self.base_url = String::from(url).into();
    }
}
