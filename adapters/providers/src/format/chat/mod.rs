//! OpenAI's chat completions.

mod calls;
mod details;
mod legacy;
mod message;
mod request;
mod response;

pub(crate) use request::reasoning_effort;
pub(super) use response::usage;

use super::{Codec, Format, bearer, openai_url};

// The kinds of state.
/// Which key the reasoning came under, and so goes back under.
const REASONING_KEY: &str = "key:";
const EXTRA_CONTENT: &str = "extra:";
const DETAIL: &str = "detail:";

pub(super) const CODEC: Codec = Codec {
    name: "openai-chat",
    url: |provider, model, _| openai_url(provider, Some(model), "/chat/completions"),
    headers: bearer,
    write: |out, draft| request::write(out, draft, &mut |_, _| {}),
    read: response::read,
};

pub(super) const LEGACY_CODEC: Codec = Codec {
    name: "openai-functions",
    write: legacy::write,
    ..CODEC
};

/// The same format with `reasoning_details`, which other programs need not link.
pub(crate) const OPENROUTER: Format = Format(&Codec {
    write: |out, draft| request::write(out, draft, &mut |out, m| details::write(out, draft, m)),
    read: details::read,
    ..CODEC
});
