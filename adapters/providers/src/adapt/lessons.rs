//! What the wording of a refusal says about a model.
//!
//! The phrases can be loose, because a lesson is taken only if it changes the request, and kept only
//! if the changed request is accepted.

use bespeak::model::Request;
use bespeak_syntax::fnv;

use crate::Capability::*;
use crate::capability::{Change, Set};
use crate::chat::Target;
use crate::fault::Fault;
use crate::json::Writer;
use crate::token::mentions;

const USE_RESPONSES: &str = "v1/responses|responses api|chatCompletion operation does not work";
const TOOL_CHOICE: &str = "tool_choice|toolChoice|tool choice|forced tool|forced function";

/// Where a refusal fits several, the one that gives up least comes first.
const LESSONS: &[Lesson] = &[
    lasting(USE_RESPONSES, Change::lose(&[ChatToolsWhileThinking])),
    lasting(
        USE_RESPONSES,
        Change::lose(&[ChatToolsWhileThinking]).then(Change::gain(&[ThinkingByDefault])),
    ),
    lasting(USE_RESPONSES, Change::lose(&[ChatCompletions])),
    // A gateway with no Responses API may well translate to it by itself.
    lasting(
        "answered 404",
        Change::gain(&[ChatCompletions, ChatToolsWhileThinking, Pdfs]),
    ),
    lasting(TOOL_CHOICE, Change::lose(&[ForcedToolsWhileThinking])),
    lasting(TOOL_CHOICE, Change::lose(&[ForcedTools])),
    lasting(
        "type.disabled|'none'|must be one of|cannot be disabled|restricted to true|budget|\
         thinking level|thinking_level|an invalid argument",
        Change::lose(&[ThinkingOff]),
    ),
    lasting(
        "reasoning_effort|reasoning.effort|thinking is not supported|not support thinking",
        Change::lose(&[Thinking]),
    ),
    lasting(
        "adaptive|effort parameter|output_config.effort|thinking level|thinking_level",
        Change::lose(&[ThinkingLevels]),
    ),
    lasting("type.enabled|budget", Change::gain(&[ThinkingLevels])),
    lasting(
        "different conversation",
        Change::lose(&[ThinkingAfterEdits]),
    ),
    // State that another account or model made, or that a store has damaged.
    passing(
        "signature|encrypted content|encrypted_content|type 'reasoning'|reasoning_content",
        Change::lose(&[EarlierThinking]),
    ),
    passing(
        "too complex|too many optional|with union types|grammar is too large",
        Change::lose(&[Schemas]),
    ),
    lasting(
        "not support output format|not support response format|'json_schema' is not supported|\
         response_format type is unavailable",
        Change::lose(&[Schemas]),
    ),
    lasting(
        "content or tool_calls|must not be empty|is blank|after role 'tool'",
        Change::lose(&[EmptyAnswers]),
    ),
    lasting("multimodal function", Change::lose(&[MediaInsideResults])),
    lasting(
        "input is not supported|not support image|support image input|not support multimodal|\
         variant `image_url`|image_url is only supported|content must be a string|\
         output of tool call should be",
        Change::lose(&[MediaFromTools]),
    ),
    // One file may be damaged, or its URL may have expired.
    passing("image|pdf|audio", Change::lose(&[MediaFromTools])),
    lasting(
        "max_completion_tokens",
        Change::lose_set(Set::MAX_TOKENS_KEY),
    ),
    lasting("stream_options", Change::lose_set(Set::STREAM_OPTIONS)),
];

struct Lesson {
    phrases: &'static str,
    change: Change,
    is_lasting: bool,
}

/// A lesson about the model.
const fn lasting(phrases: &'static str, change: Change) -> Lesson {
    Lesson {
        phrases,
        change,
        is_lasting: true,
    }
}

/// A lesson about one request, which must not take anything from the next.
const fn passing(phrases: &'static str, change: Change) -> Lesson {
    Lesson {
        is_lasting: false,
        ..lasting(phrases, change)
    }
}

/// What one call knows beyond the table.
pub(super) struct Lessons {
    earlier: Change,
    new: Change,
    /// The part of `new` that is about the model.
    lasting: Change,
}

impl Lessons {
    pub(super) fn after(earlier: Change) -> Self {
        Lessons {
            earlier,
            new: Change::NONE,
            lasting: Change::NONE,
        }
    }

    pub(super) fn change(&self) -> Change {
        self.earlier.then(self.new)
    }

    pub(super) fn lasting(&self) -> Option<Change> {
        (self.lasting != Change::NONE).then_some(self.lasting)
    }

    /// Takes the first lesson in `refusal` that changes the request, and tells whether there was one.
    ///
    /// None undoes another of the same call, so each is taken at most once.
    pub(super) fn learn(
        &mut self,
        refusal: &str,
        target: Target<'_>,
        request: Request<'_>,
    ) -> bool {
        let digest = |change| digest(target, change, request);
        let found = LESSONS.iter().find(|lesson| {
            mentions(refusal.as_bytes(), lesson.phrases)
                && !lesson.change.contradicts(self.new)
                && digest(self.change().then(lesson.change)) != digest(self.change())
        });
        if let Some(lesson) = found {
            self.new = self.new.then(lesson.change);
            if lesson.is_lasting {
                self.lasting = self.lasting.then(lesson.change);
            }
        }
        found.is_some()
    }
}

/// A hash of the body that would be sent with what was `learned`.
fn digest(target: Target<'_>, learned: Change, request: Request<'_>) -> u32 {
    let plan = super::plan(target, learned, request);
    let (mut hash, fault) = (1, Fault::default());
    let mut sink = |piece: &[u8]| {
        hash = fnv(hash, piece);
        Ok(())
    };
    let mut out = Writer::new(&mut sink, target.provider, &fault);
    (plan.format.0.write)(out.object(), &target.draft(&plan, request));
    out.end_object().flush();
    hash
}
