//! Ollama's own API.

mod request;
mod response;

use super::{Codec, Heeded, bearer};
use crate::Provider;
use crate::assembly::assemble;
use crate::capability::Set;
use crate::transport::Url;

/// The only kind of state. It says that the message's reasoning came from this server.
const THINKING: &str = "thinking:";

pub(super) const CODEC: Codec = Codec {
    name: "ollama",
    url: |provider, base, _, _| url(provider, base, "/api/chat"),
    headers: bearer,
    write: request::write,
    read: |json, reading| assemble(json, reading, response::read),
    can_stream: true,
    capabilities: Set::NONE,
    schemas: Heeded::AtHome,
    binding: None,
};

pub(crate) fn url<'a>(provider: &Provider, base: &'a str, endpoint: &'static str) -> Url<'a> {
    let mut url = provider.endpoint_base(base);
    url.trim("/v1");
    url.trim("/api");
    url.with_rest([endpoint, "", "", "", ""])
}
