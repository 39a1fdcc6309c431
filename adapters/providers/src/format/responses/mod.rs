//! OpenAI's Responses API, used without its server-side state.

mod item;
mod request;
mod response;
mod stream;

pub(super) use stream::Decoder;

use super::{Codec, Heeded, bearer, openai_url};
use crate::assembly::assemble;
use crate::capability::Set;

// The kinds of state. A reply with encrypted reasoning keeps the id of each of its items, in order.
const ENCRYPTED: &str = "encrypted:";
/// It follows its encrypted content. Content with none after it was only a first draft.
const REASONING: &str = "reasoning:";
const MESSAGE: &str = "message:";
const CALL: &str = "call:";
/// A message that the model wrote on the way to its answer. Its text is part of the reply's reasoning,
/// and the data is where that starts and ends, and then the message's id, with spaces between.
const COMMENTARY: &str = "commentary:";
/// The reply's text was marked as the final answer.
const FINAL_ANSWER: &str = "final:";

pub(super) const CODEC: Codec = Codec {
    name: "openai-responses",
    url: |provider, base, _, _| openai_url(provider, base, None, "/responses"),
    headers: bearer,
    write: request::write,
    read: |json, reading| assemble(json, reading, stream::read),
    can_stream: true,
    capabilities: Set::NONE,
    schemas: Heeded::ByVendors,
    binding: None,
};
