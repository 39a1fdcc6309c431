//! What a preset holds, and the kinds of server that the presets start from.

use bespeak::model::{Effort, SchemaSupport};
use bespeak::schema::{Dialect, Keyword};

use super::{Quirks, check};
use crate::Capability::*;
use crate::adapt::{self, Adapt};
use crate::capability::Set;
use crate::capability::table::{self, Row};
use crate::draft::{Ids, Plan};
use crate::failure::{CLUES, Clues};
use crate::format::{WireFormat, chat};
use crate::json::Writer;

pub(crate) struct Preset {
    pub(crate) name: &'static str,
    pub(crate) format: WireFormat,
    pub(crate) base_url: &'static str,
    /// Where the OpenAI formats are served, if users may leave that out of the base URL.
    pub(crate) openai_path: &'static str,
    pub(crate) has_deployments: bool,
    /// It is there if the service wants a key.
    pub(super) check_key: Option<check::Check>,
    pub(crate) key_header: &'static str,
    pub(crate) key_variables: &'static [&'static str],
    pub(crate) base_url_variables: &'static [&'static str],
    pub(crate) quirks: Quirks,
    pub(crate) schemas: SchemaSupport,
    pub(crate) schema_beside_tools: bool,
    #[cfg_attr(not(feature = "alloc"), expect(dead_code))]
    pub(crate) embedding_batch: u16,
    /// What a model is taken to do, unless it is of one of the `families`.
    pub(crate) capabilities: Set,
    pub(crate) families: &'static [&'static [Row]],
    /// Where a request goes that chat completions cannot take.
    pub(crate) responses: Option<WireFormat>,
    /// Without it, requests are sent as they are and refusals are final.
    pub(crate) adapt: Option<Adapt>,
    pub(crate) clues: Option<&'static Clues>,

    // The rest concerns chat completions, which is where servers differ.
    pub(crate) dialect: Dialect,
    pub(crate) ids: Ids,
    pub(crate) seed_key: &'static str,
    pub(crate) effort: fn(&mut Writer<'_>, Effort, &Plan),
    pub(crate) replays_reasoning: bool,
    /// Writes reasoning and text as parts of the content, for a server that wants them so.
    pub(crate) thinking_parts: Option<fn(&mut Writer<'_>, &str, &str)>,
    /// It refuses a tool call that comes back without `reasoning_content`.
    pub(crate) needs_reasoning: bool,
}

/// What OpenAI's strict mode accepts.
pub(crate) const OPENAI_DIALECT: Dialect = Dialect::new()
    .without(Keyword::Length)
    .without(Keyword::MapKeys)
    .without(Keyword::UniqueItems)
    .without(Keyword::PrefixItems)
    .without(Keyword::CustomFormat);

/// What the grammars of local servers accept. They hold a model to lengths, which matters to a
/// fixed-size string.
pub(crate) const GRAMMAR_DIALECT: Dialect = Dialect::new()
    .without(Keyword::ComplexPattern)
    .without(Keyword::MapKeys)
    .without(Keyword::UniqueItems)
    .without(Keyword::CustomFormat);

/// What most models can do, on any server.
pub(super) const USUAL: Set = Set::of(&[
    ForcedTools,
    ForcedToolsWhileThinking,
    ToolBounds,
    ChatCompletions,
    ChatToolsWhileThinking,
    ChatReasoning,
    Thinking,
    ThinkingOff,
    EarlierThinking,
    ThinkingAfterEdits,
    Sampling,
    SamplingWhileThinking,
    EmptyAnswers,
    MediaFromTools,
])
.and(Set::MAX_TOKENS_KEY)
.and(Set::STREAM_OPTIONS);

pub(super) const COMPATIBLE: Preset = Preset {
    name: "openai-compatible",
    format: WireFormat::OPENAI_CHAT,
    base_url: "",
    openai_path: "",
    has_deployments: false,
    check_key: None,
    key_header: "",
    key_variables: &[],
    base_url_variables: &[],
    quirks: Quirks::COMMON,
    schemas: SchemaSupport::Grammar,
    schema_beside_tools: false,
    embedding_batch: 100,
    capabilities: USUAL.with(&[Images, Audio, Video, Pdfs, Names, TopK, Schemas]),
    families: &[],
    responses: None,
    // Nothing is known of these servers' models, and a device has no flash for learning about them.
    adapt: if cfg!(feature = "std") {
        Some(adapt::chat)
    } else {
        None
    },
    clues: if cfg!(feature = "std") {
        Some(&CLUES)
    } else {
        None
    },
    dialect: OPENAI_DIALECT,
    ids: Ids::Any,
    seed_key: "seed",
    effort: |out, effort, _| chat::reasoning_effort(out, effort),
    replays_reasoning: true,
    thinking_parts: None,
    needs_reasoning: false,
};

pub(super) const LOCAL: Preset = Preset {
    openai_path: "/v1",
    capabilities: COMPATIBLE.capabilities.without(&[Pdfs]),
    dialect: GRAMMAR_DIALECT,
    ..COMPATIBLE
};

pub(super) const HOSTED: Preset = Preset {
    check_key: Some(check::has_key),
    schemas: SchemaSupport::Full,
    capabilities: USUAL.with(&[Images]),
    adapt: Some(adapt::chat),
    clues: Some(&CLUES),
    replays_reasoning: false,
    ..COMPATIBLE
};

pub(super) const OPENAI: Preset = Preset {
    name: "openai",
    base_url: "https://api.openai.com/v1",
    key_variables: &["OPENAI_API_KEY"],
    base_url_variables: &["OPENAI_BASE_URL"],
    quirks: Quirks::VENDOR,
    schema_beside_tools: true,
    embedding_batch: 2048,
    capabilities: USUAL
        .with(&[Images, Audio, Pdfs, Names, Schemas])
        .without(&[ChatReasoning]),
    families: &[table::OPENAI],
    responses: Some(WireFormat::OPENAI_RESPONSES),
    ids: Ids::Short,
    ..HOSTED
};
