//! OpenAI's chat completions.

mod basic;
mod calls;
mod details;
mod finish;
mod legacy;
mod message;
mod request;
mod response;

pub(crate) use request::reasoning_effort;
pub(super) use response::usage;

use super::{Codec, WireFormat, bearer, openai_url};
use crate::assembly::assemble;
use crate::transport::Url;

// The kinds of state.
/// Which key the reasoning came under, and so goes back under.
const REASONING_KEY: &str = "key:";
const EXTRA_CONTENT: &str = "extra:";
const DETAIL: &str = "detail:";
const SIGNATURE: &str = "signature:";

pub(super) const CODEC: Codec = Codec {
    name: "openai-chat",
    url: |provider, model, _| openai_url(provider, Some(model), "/chat/completions"),
    headers: bearer,
    write: |out, draft| request::write(out, draft, &mut |_, _| {}),
    read: |json, call, failure| assemble(json, call, failure, response::read),
    can_stream: true,
};

pub(super) const LEGACY_CODEC: Codec = Codec {
    name: "openai-functions",
    write: legacy::write,
    ..CODEC
};

pub(crate) const BASIC: WireFormat = WireFormat(&Codec {
    name: "openai-basic",
    url: |provider, _, _| Url::base(provider).with_rest(["/chat/completions", "", "", "", ""]),
    headers: bearer,
    write: basic::write,
    read: basic::read,
    can_stream: false,
});

/// The same format with `reasoning_details`, which other programs need not link.
pub(crate) const OPENROUTER: WireFormat = WireFormat(&Codec {
    write: |out, draft| request::write(out, draft, &mut |out, m| details::write(out, draft, m)),
    read: |json, call, failure| assemble(json, call, failure, details::read),
    ..CODEC
});
