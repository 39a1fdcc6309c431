//! Anthropic's Messages API.

mod message;
mod request;
mod response;

use super::Codec;
use crate::Provider;
use crate::assembly::assemble;
use crate::transport::{Header, Url};

// The kinds of state. Each thinking block keeps its own text, since its signature covers that.
const THINKING: &str = "thinking:";
const SIGNATURE: &str = "signature:";
const REDACTED: &str = "redacted:";

const DEFAULT_VERSION: &str = "2023-06-01";
/// From this version on, the key is a bearer token and there are no sampling parameters.
const SECOND_VERSION: &str = "2026-10-21";

pub(super) const CODEC: Codec = Codec {
    name: "anthropic",
    url: |provider, _, _| {
        let mut url = Url::base(provider);
        url.trim("/v1");
        url.with_rest(["/v1/messages", "", "", "", ""])
    },
    headers: |provider| {
        let key_header = match version(provider) >= SECOND_VERSION {
            true => "authorization",
            false => "x-api-key",
        };
        let version = Header::plain("anthropic-version", version(provider));
        [Header::key(provider, key_header), version]
    },
    write: request::write,
    read: |json, call, failure| assemble(json, call, failure, response::read),
    can_stream: true,
};

fn version(provider: &Provider) -> &str {
    match provider.api_version.as_str() {
        "" => DEFAULT_VERSION,
        chosen => chosen,
    }
}
