//! The wire formats. Each has a request to write and a response to read.

pub(crate) mod anthropic;
pub(crate) mod chat;
pub(crate) mod gemini;
pub(crate) mod ollama;
pub(crate) mod responses;

use core::fmt;

use bespeak::model::Call;

use crate::Provider;
use crate::assembly::Decoding;
use crate::capability::Set;
use crate::draft::{Binding, Draft, Plan};
use crate::failure::Failure;
use crate::json::{Reader, Writer};
use crate::transport::{Header, Url};

/// The shape of requests and responses. A program links only the formats that it names.
#[derive(Clone, Copy)]
pub struct WireFormat(pub(crate) &'static Codec);

impl WireFormat {
    /// OpenAI's chat completions, which most servers speak.
    pub const OPENAI_CHAT: Self = WireFormat(&chat::CODEC);
    /// Chat completions with the deprecated `functions`, `function_call` and role `function`.
    pub const OPENAI_FUNCTIONS: Self = WireFormat(&chat::LEGACY_CODEC);
    /// OpenAI's Responses API.
    pub const OPENAI_RESPONSES: Self = WireFormat(&responses::CODEC);
    /// Anthropic's Messages API.
    pub const ANTHROPIC: Self = WireFormat(&anthropic::CODEC);
    /// Gemini's `generateContent`.
    pub const GEMINI: Self = WireFormat(&gemini::CODEC);
    /// Ollama's `/api/chat`.
    pub const OLLAMA: Self = WireFormat(&ollama::CODEC);

    /// A short name, such as `openai-chat`.
    pub fn name(self) -> &'static str {
        self.0.name
    }
}

impl PartialEq for WireFormat {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for WireFormat {}

impl fmt::Debug for WireFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

pub(crate) struct Codec {
    /// It is stored with every state that the format makes, so it must never change.
    pub(crate) name: &'static str,
    /// Takes the provider, the base URL, the model's name, and whether to stream.
    pub(crate) url: for<'a> fn(&'a Provider, &'a str, &'a str, bool) -> Url<'a>,
    /// The key, and the version if there is one.
    pub(crate) headers: fn(&Provider) -> [Header<'_>; 2],
    pub(crate) write: fn(&mut Writer<'_>, &Draft<'_>),
    pub(crate) read: fn(&mut Reader<'_>, Reading<'_, '_, '_>),
    pub(crate) can_stream: bool,
    /// What a model is taken to do in this format, whatever its preset says.
    pub(crate) capabilities: Set,
    pub(crate) schemas: Heeded,
    /// What the reply to a request is bound to, in a format whose state may be bound.
    pub(crate) binding: Option<fn(&Draft<'_>) -> Option<Binding>>,
}

/// Where a response goes.
pub(crate) struct Reading<'a, 'c, 'f> {
    pub(crate) call: &'a mut Call<'c>,
    pub(crate) plan: &'a Plan,
    pub(crate) failure: &'a mut Failure<'f>,
    /// `Some` if the response is read in parts.
    pub(crate) kept: Option<&'a mut Decoding>,
}

/// What each format remembers from one object of a response to the next.
#[derive(Default)]
pub(crate) struct Decoders {
    anthropic: anthropic::Decoder,
    chat: chat::Decoder,
    /// It is large, so only the format that needs it spends the stack and the code to make one.
    details: Option<chat::Blocks>,
    ollama_has_thought: bool,
    responses: responses::Decoder,
}

/// Which servers of a format hold an answer to its schema. Local servers take a schema in the formats
/// that they borrow, and then ignore it.
#[derive(Clone, Copy)]
pub(crate) enum Heeded {
    Everywhere,
    ByVendors,
    /// Those whose own format it is.
    AtHome,
}

/// The URL of one of OpenAI's endpoints. Azure's older API has a path for each `deployment`.
pub(crate) fn openai_url<'a>(
    provider: &'a Provider,
    base: &'a str,
    deployment: Option<&'a str>,
    endpoint: &'static str,
) -> Url<'a> {
    let (mut url, preset) = (provider.endpoint_base(base), provider.preset);
    url.trim(preset.openai_path);
    let version = provider.api_version.as_str();
    let query = if version.is_empty() {
        ""
    } else {
        "?api-version="
    };
    if preset.has_deployments {
        url.trim("/openai");
    }
    // Ollama's own endpoints stand beside the ones that it borrows.
    let is_ollama = cfg!(feature = "alloc") && base.ends_with("/api/chat");
    let (prefix, name) = match deployment {
        _ if is_ollama => ("/v1", ""),
        _ if version.is_empty() || !preset.has_deployments => (preset.openai_path, ""),
        Some(name) => ("/openai/deployments/", name),
        None => ("/openai", ""),
    };
    url.with_rest([prefix, name, endpoint, query, version])
        .checking(name)
}

fn bearer(provider: &Provider) -> [Header<'_>; 2] {
    [Header::key(provider, "authorization"), Header::none()]
}
