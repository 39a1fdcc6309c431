//! OpenAI's Responses API, used without its server-side state.

mod item;
mod request;
mod response;
mod stream;

use super::{Codec, bearer, openai_url};
use crate::assembly::assemble;

// The kinds of state. A reply with encrypted reasoning keeps the id of each of its items, in order.
const ENCRYPTED: &str = "encrypted:";
/// It follows its encrypted content. Content with none after it was only a first draft.
const REASONING: &str = "reasoning:";
const MESSAGE: &str = "message:";
const CALL: &str = "call:";

pub(super) const CODEC: Codec = Codec {
    name: "openai-responses",
    url: |provider, _, _| openai_url(provider, None, "/responses"),
    headers: bearer,
    write: request::write,
    read: |json, call, failure| assemble(json, call, failure, stream::read),
    can_stream: true,
};
