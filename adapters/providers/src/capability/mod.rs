//! What a model can do, as data.

mod name;
pub(crate) mod table;

use crate::Provider;

/// Something that one model can do and another cannot.
///
/// bespeak looks a model up by its name, and learns more from a provider's refusals. Where you know
/// better, say so with [`Provider::with_capability`]. Each variant tells what happens without it.
///
/// ```
/// use bespeak_providers::{Capability, Provider};
///
/// // Go straight to the Responses API, whatever the deployment is called.
/// let azure = Provider::azure().with_capability(Capability::ChatCompletions, false);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Capability {
    /// It can be made to call a tool. Otherwise the tools are offered, with an instruction to call.
    ForcedTools,
    /// It can be made to call a tool while it thinks.
    ForcedToolsWhileThinking,
    /// It reads the ranges, lengths, patterns and references in a tool's schema. Otherwise, in
    /// Ollama's format, they move into descriptions.
    ToolBounds,
    /// It can be held to a JSON Schema, in chat completions and Anthropic's format. Otherwise the
    /// schema is given in words.
    Schemas,

    /// It is served through chat completions. Otherwise requests go to the Responses API.
    ChatCompletions,
    /// Chat completions take tools while it thinks. Otherwise such requests go to Responses.
    ChatToolsWhileThinking,
    /// Chat completions show its reasoning. Otherwise a request for that goes to Responses.
    ChatReasoning,

    /// It can think. Otherwise it is not told not to.
    Thinking,
    /// It thinks when no effort is set.
    ThinkingByDefault,
    /// Its thinking can be turned off. Otherwise `Effort::None` becomes `Effort::Low`.
    ThinkingOff,
    /// It takes an effort as a level. Otherwise Claude and Gemini get a budget of tokens.
    ThinkingLevels,
    /// It takes back the reasoning state of earlier replies. Otherwise that is left out.
    EarlierThinking,
    /// It takes reasoning state back after what came before it has changed. Otherwise such state is
    /// left out.
    ThinkingAfterEdits,

    /// It takes `temperature`, `top_p` and `top_k`. Otherwise setting one is an error.
    Sampling,
    /// It takes those while it thinks.
    SamplingWhileThinking,
    /// Chat completions take `top_k`. Otherwise setting it is an error.
    TopK,

    /// Chat completions take images. Otherwise sending one is an error, as with the other media.
    Images,
    /// Chat completions take audio.
    Audio,
    /// Chat completions take video.
    Video,
    /// Chat completions take a PDF's bytes. Otherwise they go to Responses, if the preset has that.
    Pdfs,
    /// Chat completions take a PDF's URL.
    PdfLinks,
    /// It takes media from a tool. Otherwise a note in the result says that some was left out.
    MediaFromTools,
    /// Gemini's format takes media inside a tool's result. Otherwise a user's message follows with it.
    MediaInsideResults,
    /// Chat completions take a user's name in a field. Otherwise it goes before the text.
    Names,
    /// Chat completions take an answer that says nothing, and a user's message straight after a
    /// tool's result. Otherwise the first is left out, and a note goes before the second.
    EmptyAnswers,
}

/// A set of capabilities.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Set(u32);

impl Set {
    pub(crate) const NONE: Self = Set(0);
    // These two can be learned, but are no `Capability`, since each has a setter of its own.
    /// Chat completions take the token limit under the name `max_tokens`.
    pub(crate) const MAX_TOKENS_KEY: Self = Set(1 << 30);
    /// Chat completions take `stream_options`.
    pub(crate) const STREAM_OPTIONS: Self = Set(1 << 31);

    pub(crate) const fn of(capabilities: &[Capability]) -> Self {
        match capabilities {
            [] => Self::NONE,
            [first, rest @ ..] => Set(1 << *first as u32).and(Self::of(rest)),
        }
    }

    pub(crate) const fn and(self, other: Self) -> Self {
        Set(self.0 | other.0)
    }

    pub(crate) const fn with(self, capabilities: &[Capability]) -> Self {
        self.and(Self::of(capabilities))
    }

    pub(crate) const fn without(self, capabilities: &[Capability]) -> Self {
        self.minus(Self::of(capabilities))
    }

    const fn minus(self, other: Self) -> Self {
        Set(self.0 & !other.0)
    }

    #[inline]
    pub(crate) fn has(self, capability: Capability) -> bool {
        self.overlaps(Set(1 << capability as u32))
    }

    #[inline]
    pub(crate) fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

/// Capabilities to add to a set, and others to take from it.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Change {
    pub(crate) gains: Set,
    pub(crate) losses: Set,
}

impl Change {
    pub(crate) const NONE: Self = Change {
        gains: Set::NONE,
        losses: Set::NONE,
    };

    pub(crate) const fn gain(capabilities: &[Capability]) -> Self {
        Change {
            gains: Set::of(capabilities),
            ..Self::NONE
        }
    }

    pub(crate) const fn lose(capabilities: &[Capability]) -> Self {
        Self::lose_set(Set::of(capabilities))
    }

    pub(crate) const fn lose_set(losses: Set) -> Self {
        Change {
            losses,
            ..Self::NONE
        }
    }

    /// Both changes. Where they disagree, `later` wins.
    pub(crate) const fn then(self, later: Self) -> Self {
        Change {
            gains: later.apply(self.gains),
            losses: self.losses.minus(later.gains).and(later.losses),
        }
    }

    pub(crate) const fn apply(self, set: Set) -> Set {
        set.minus(self.losses).and(self.gains)
    }

    pub(crate) fn contradicts(self, other: Self) -> bool {
        self.gains.overlaps(other.losses) || self.losses.overlaps(other.gains)
    }
}

impl Provider {
    /// Says what the models of this provider can do, whatever their names suggest. No refusal
    /// overrules it. To grant `ForcedTools` or `Sampling` is to grant it while they think too.
    #[must_use]
    pub fn with_capability(mut self, capability: Capability, has_it: bool) -> Self {
        use Capability::*;
        self.overrides = self.overrides.then(match capability {
            _ if !has_it => Change::lose(&[capability]),
            ForcedTools => Change::gain(&[ForcedTools, ForcedToolsWhileThinking]),
            Sampling => Change::gain(&[Sampling, SamplingWhileThinking]),
            _ => Change::gain(&[capability]),
        });
        self.adapt = Some(crate::adapt::chat);
        self
    }

    /// What every model is taken to do here, before its name is looked up.
    pub(crate) fn usual_capabilities(&self) -> Set {
        self.preset.capabilities.and(self.format.0.capabilities)
    }

    /// What `model` can do: the table's word, then what was `learned`, then the user's.
    pub(crate) fn capabilities(&self, model: &str, learned: Change) -> Set {
        let mut known = self.usual_capabilities();
        for family in self.preset.families {
            known = table::look_up(family, model).apply(known);
        }
        // A gateway may drop what the model behind it refuses, so only the vendor's own server is
        // known well enough to fail a request without trying it.
        if self.base_url() != self.preset.base_url {
            known = known.with(&[Capability::Sampling, Capability::SamplingWhileThinking]);
        }
        learned.then(self.overrides).apply(known)
    }
}
