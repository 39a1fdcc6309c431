//! OpenAI's chat completions.

mod basic;
mod calls;
mod details;
mod finish;
mod legacy;
mod message;
mod request;
mod response;

pub(super) use details::Blocks;
pub(crate) use message::thinking_parts;
pub(crate) use request::reasoning_effort;
pub(super) use response::{Decoder, usage};

use super::{Codec, Heeded, WireFormat, bearer, openai_url};
use crate::assembly::assemble;
use crate::capability::Set;
use crate::transport::Url;

// The kinds of state.
/// Which key the reasoning came under, and so goes back under.
const REASONING_KEY: &str = "key:";
const EXTRA_CONTENT: &str = "extra:";
const DETAIL: &str = "detail:";
const SIGNATURE: &str = "signature:";
/// The reasoning came as a part of the content, and so goes back as one.
const THINKING_PART: &str = "part:";

pub(super) const CODEC: Codec = Codec {
    name: "openai-chat",
    url: |provider, base, model, _| openai_url(provider, base, Some(model), "/chat/completions"),
    headers: bearer,
    write: |out, draft| request::write(out, draft, &mut |_, _| {}),
    read: |json, reading| assemble(json, reading, response::read),
    can_stream: true,
    capabilities: Set::NONE,
    schemas: Heeded::Everywhere,
    binding: None,
};

pub(super) const LEGACY_CODEC: Codec = Codec {
    name: "openai-functions",
    write: legacy::write,
    schemas: Heeded::AtHome,
    ..CODEC
};

pub(crate) const BASIC: WireFormat = WireFormat(&Codec {
    name: "openai-basic",
    url: |_, base, _, _| Url::base(base).with_rest(["/chat/completions", "", "", "", ""]),
    headers: bearer,
    write: basic::write,
    read: basic::read,
    can_stream: false,
    capabilities: Set::NONE,
    schemas: Heeded::Everywhere,
    binding: None,
});

/// The same format with `reasoning_details`, which other programs need not link.
pub(crate) const OPENROUTER: WireFormat = WireFormat(&Codec {
    write: details::write,
    binding: Some(|draft| details::prefix(draft).into_binding()),
    read: |json, reading| assemble(json, reading, details::read),
    ..CODEC
});

/// The same format, for a server that wants its thinking back among the parts of the content.
pub(crate) const MISTRAL: WireFormat = WireFormat(&Codec {
    read: |json, reading| {
        assemble(json, reading, |json, reply, decoders| {
            response::read(json, reply, decoders).map(|()| {
                if reply.so_far.reasoning_len > 0 {
                    reply.state(THINKING_PART, "");
                }
            })
        });
    },
    ..CODEC
});
