//! The choices that follow from what is asked and what the model can do.

use bespeak::message::MediaKind;
use bespeak::model::{Effort, Request, ToolChoice};

use super::Binding;
use crate::Capability::{self, *};
use crate::capability::Set;
use crate::{Provider, WireFormat};

/// A body field of one of these names means that the user has decided whether the model thinks.
const THINKING_FIELDS: [&str; 4] = [
    "thinking",
    "enable_thinking",
    "reasoning",
    "reasoning_effort",
];

/// How one request is put to one model.
#[derive(Clone, Copy)]
pub(crate) struct Plan {
    pub(crate) format: WireFormat,
    pub(crate) capabilities: Set,
    /// The nearest to the effort that was asked for.
    pub(crate) effort: Option<Effort>,
    pub(crate) thinks: bool,
    /// The user asked to see the reasoning, and there will be some.
    pub(crate) shows_reasoning: bool,
    /// A call is required but cannot be forced, so it is asked for in words.
    pub(crate) offers_tools: bool,
    /// What the reply's reasoning state is bound to, if the model minds.
    pub(crate) binding: Option<Binding>,
    /// Sends back the phases of Responses and Mistral's thinking, which a plain plan leaves out.
    pub(crate) replays_fully: bool,
}

impl Plan {
    /// Sends what was asked as it is, whatever the model.
    #[inline]
    pub(crate) fn plain(provider: &Provider, request: Request<'_>) -> Self {
        Plan {
            format: provider.format,
            capabilities: provider.usual_capabilities(),
            effort: request.parameters().reasoning_effort(),
            thinks: false,
            shows_reasoning: false,
            offers_tools: false,
            binding: None,
            replays_fully: false,
        }
    }

    /// Fits `request` to a model with these `capabilities`.
    pub(crate) fn fitted(provider: &Provider, capabilities: Set, request: Request<'_>) -> Self {
        let has = |capability| capabilities.has(capability);
        let effort = match request.parameters().reasoning_effort() {
            Some(Effort::None) if !has(Thinking) => None,
            Some(Effort::None) if !has(ThinkingOff) => Some(Effort::Low),
            asked => asked,
        };
        let is_decided = |name: &&str| provider.body_fields.find(name).is_some();
        let thinks = match effort {
            Some(effort) => effort != Effort::None,
            None => has(ThinkingByDefault) && !THINKING_FIELDS.iter().any(is_decided),
        };
        let is_forced = !matches!(request.tool_choice(), ToolChoice::Auto | ToolChoice::None);
        let mut plan = Plan {
            capabilities,
            effort,
            thinks,
            shows_reasoning: thinks && provider.quirks.shows_reasoning,
            replays_fully: true,
            ..Self::plain(provider, request)
        };
        plan.offers_tools = is_forced && !plan.can(ForcedTools, ForcedToolsWhileThinking);
        if let Some(responses) = provider.preset.responses
            && !provider.quirks.is_format_chosen
            && !plan.fits_chat(request)
        {
            plan.format = responses;
        }
        plan
    }

    #[inline]
    pub(crate) fn has(&self, capability: Capability) -> bool {
        self.capabilities.has(capability)
    }

    /// Whether the model can do a thing `at_all`, and `while_thinking` too if it thinks.
    pub(crate) fn can(&self, at_all: Capability, while_thinking: Capability) -> bool {
        self.has(at_all) && (!self.thinks || self.has(while_thinking))
    }

    fn fits_chat(&self, request: Request<'_>) -> bool {
        let has_tools = || request.tools().next().is_some();
        let mut media = request.messages().flat_map(|message| message.media());
        self.has(ChatCompletions)
            && (self.has(ChatToolsWhileThinking) || !self.thinks || !has_tools())
            && (self.has(ChatReasoning) || !self.shows_reasoning)
            && (self.has(Pdfs) || !media.any(|media| media.kind() == MediaKind::Pdf))
    }
}
