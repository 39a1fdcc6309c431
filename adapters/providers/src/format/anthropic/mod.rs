//! Anthropic's Messages API.

mod message;
mod request;
mod response;
mod schema;

pub(super) use response::Decoder;

use super::{Codec, Heeded};
use crate::assembly::assemble;
use crate::capability::Set;
use crate::transport::Header;
use crate::{Capability, Provider};

// The kinds of state. Each thinking block keeps its own text, since its signature covers that.
const THINKING: &str = "thinking:";
const SIGNATURE: &str = "signature:";
const REDACTED: &str = "redacted:";

const DEFAULT_VERSION: &str = "2023-06-01";
/// From this version on, the key is a bearer token and there are no sampling parameters.
const SECOND_VERSION: &str = "2026-10-21";

pub(super) const CODEC: Codec = Codec {
    name: "anthropic",
    url: |provider, base, _, _| {
        let mut url = provider.endpoint_base(base);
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
    read: |json, reading| assemble(json, reading, response::read),
    can_stream: true,
    capabilities: Set::of(&[Capability::Schemas, Capability::ThinkingLevels]),
    schemas: Heeded::AtHome,
    binding: Some(|draft| message::prefix(draft).into_binding()),
};

fn version(provider: &Provider) -> &str {
    match provider.api_version.as_str() {
        "" => DEFAULT_VERSION,
        chosen => chosen,
    }
}
