//! Gemini's `generateContent`.

mod message;
mod request;
mod response;

use bespeak_syntax::OrBug;

use super::{Codec, Heeded};
use crate::assembly::assemble;
use crate::capability::Set;
use crate::transport::{Header, Url};

// The kinds of state.
/// It is tied to a call, or else belongs to the text.
const SIGNATURE: &str = "signature:";
/// Gemini made the message's calls. Its data is [`WITH_IDS`] if Gemini also gave their ids.
const CALLS: &str = "calls:";
const WITH_IDS: &str = "ids";

pub(super) const CODEC: Codec = Codec {
    name: "gemini",
    url: |_, base, model, is_streamed| match is_streamed {
        true => url(base, model, ":streamGenerateContent?alt=sse"),
        false => url(base, model, ":generateContent"),
    },
    headers: |provider| [Header::key(provider, "x-goog-api-key"), Header::none()],
    write: request::write,
    read: |json, reading| assemble(json, reading, response::read),
    can_stream: true,
    capabilities: Set::NONE,
    schemas: Heeded::AtHome,
    binding: None,
};

pub(crate) fn url<'a>(base: &'a str, model: &'a str, method: &'static str) -> Url<'a> {
    let mut url = Url::base(base);
    // A whole endpoint ends in a model and a method, such as `/models/NAME:generateContent`.
    let path = url.base_path();
    if let Some((before, _)) = path.rsplit_once('/').filter(|split| split.1.contains(':')) {
        url.trim(path.strip_prefix(before).or_bug());
        url.trim("/models");
    }
    let has_version = url
        .base_path()
        .split('/')
        .any(|part| part.starts_with("v1"));
    // A name such as `tunedModels/mine` brings its own collection.
    let prefix = match (has_version, model.contains('/')) {
        (true, true) => "/",
        (true, false) => "/models/",
        (false, true) => "/v1beta/",
        (false, false) => "/v1beta/models/",
    };
    url.with_rest([prefix, model, method, "", ""])
        .checking(model)
}
