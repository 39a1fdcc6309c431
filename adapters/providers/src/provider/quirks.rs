//! The ways in which servers of one format differ.

use super::Provider;

#[derive(Clone, Copy)]
pub(crate) struct Quirks {
    pub(crate) developer_role: bool,
    pub(crate) max_completion_tokens: bool,
    pub(crate) stream_usage: bool,
    pub(crate) strict_tools: bool,
    pub(crate) think_tags: bool,
    pub(crate) shows_reasoning: bool,
    /// The user has named a format, so no request may be moved to another.
    pub(crate) is_format_chosen: bool,
    /// The format is not the preset's own.
    pub(crate) is_format_borrowed: bool,
    /// Overrides what the preset knows about its server.
    pub(crate) enforced_schemas: Option<bool>,
    pub(crate) prompt_caching: Option<CacheLifetime>,
}

impl Quirks {
    /// What the widest range of servers takes.
    pub(super) const COMMON: Self = Quirks {
        developer_role: false,
        max_completion_tokens: false,
        stream_usage: true,
        strict_tools: false,
        think_tags: true,
        shows_reasoning: false,
        is_format_chosen: false,
        is_format_borrowed: false,
        enforced_schemas: None,
        prompt_caching: None,
    };

    /// A vendor whose models never think in tags, so that a `<think>` there is the answer's own.
    pub(super) const VENDOR: Self = Quirks {
        max_completion_tokens: true,
        think_tags: false,
        ..Self::COMMON
    };
}

/// How long Anthropic keeps a cached prompt after its last use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CacheLifetime {
    /// The cheaper to write.
    FiveMinutes,
    /// For conversations with long pauses.
    OneHour,
}

impl Provider {
    /// Sends the system message under the `developer` role, in the OpenAI formats. Off by default.
    #[must_use]
    pub fn with_developer_role(mut self, on: bool) -> Self {
        self.quirks.developer_role = on;
        self
    }

    /// Names the token limit `max_completion_tokens` and not `max_tokens`, in chat completions.
    #[must_use]
    pub fn with_max_completion_tokens(mut self, on: bool) -> Self {
        self.quirks.max_completion_tokens = on;
        self
    }

    /// Asks for token counts in a stream of chat completions. Turn it off for a server that
    /// rejects `stream_options`.
    #[must_use]
    pub fn with_stream_usage(mut self, on: bool) -> Self {
        self.quirks.stream_usage = on;
        self
    }

    /// Has the provider hold tool arguments to their schemas. Off by default.
    #[must_use]
    pub fn with_strict_tools(mut self, on: bool) -> Self {
        self.quirks.strict_tools = on;
        self
    }

    /// Says whether the server holds answers to a JSON Schema. If it does not, a service asks for
    /// the format in words.
    #[must_use]
    pub fn with_enforced_schemas(mut self, on: bool) -> Self {
        self.quirks.enforced_schemas = Some(on);
        self
    }

    /// Reads a `<think>…</think>` or the like that opens an answer as reasoning. On by default,
    /// except for OpenAI, Azure, Anthropic and Gemini.
    #[must_use]
    pub fn with_think_tags(mut self, on: bool) -> Self {
        self.quirks.think_tags = on;
        self
    }

    /// Asks a model that thinks to show its reasoning, where it would not by itself: Claude, Gemini
    /// and OpenAI's models. What they show is a summary. Off by default.
    #[must_use]
    pub fn with_shown_reasoning(mut self, on: bool) -> Self {
        self.quirks.shows_reasoning = on;
        self.adapt = Some(crate::adapt::chat);
        self
    }

    /// Has Anthropic cache the tools, the system message and the conversation so far. The other
    /// providers cache without being asked.
    #[must_use]
    pub fn with_prompt_caching(mut self, lifetime: CacheLifetime) -> Self {
        self.quirks.prompt_caching = Some(lifetime);
        self
    }
}
