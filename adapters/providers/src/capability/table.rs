//! How each family of models differs from what its preset assumes.
//!
//! The first row that matches a name counts, and rows go from new to old. So a version that did not
//! exist yet gets the newest rules of its family. A name of no family gets none, and
//! `adapt::lessons` mends what is wrong or missing here at the price of one refused request.
//!
//! The rules of the stand-ins in `tests/hosted` cite the sources.

use super::Capability::{self, *};
use super::Change;
use super::name::{UNNUMBERED, Version, after_word, version};

pub(crate) const OPENAI: &[Row] = &[
    // Such a name tells nothing: it is of open weights, as `gpt-oss` is, or of a deployment.
    row("gpt", UNNUMBERED),
    row("gpt", (5, 0)).called("pro").thinks().lacks(&[
        ChatCompletions,
        ThinkingOff,
        SamplingWhileThinking,
    ]),
    row("gpt", (5, 0))
        .called("codex")
        .lacks(&[ChatCompletions, SamplingWhileThinking]),
    row("gpt", (6, 0)).called("astra").thinks().lacks(&[
        ChatToolsWhileThinking,
        ThinkingOff,
        SamplingWhileThinking,
    ]),
    row("gpt", (5, 6))
        .thinks()
        .lacks(&[ChatToolsWhileThinking, SamplingWhileThinking]),
    row("gpt", (5, 4)).lacks(&[ChatToolsWhileThinking, SamplingWhileThinking]),
    row("gpt", (5, 1)).lacks(&[SamplingWhileThinking]),
    row("gpt", (5, 0)).called("chat").lacks(&[Thinking]),
    row("gpt", (5, 0))
        .thinks()
        .lacks(&[ThinkingOff, SamplingWhileThinking]),
    row("gpt", (0, 0)).lacks(&[Thinking]),
    row("o", UNNUMBERED),
    row("o", (1, 0))
        .thinks()
        .lacks(&[ThinkingOff, SamplingWhileThinking]),
];

pub(crate) const AZURE: &[Row] = &[ANY.lacks(&[Pdfs])];

pub(crate) const CLAUDE: &[Row] = &[
    row("claude", (5, 5))
        .called("haiku")
        .thinks()
        .lacks(&[ThinkingAfterEdits, Sampling]),
    row("claude", (5, 1))
        .thinks()
        .lacks(&[ForcedTools, ThinkingOff, ThinkingAfterEdits, Sampling]),
    row("claude", (5, 0))
        .called("fable")
        .thinks()
        .lacks(&[ThinkingOff, Sampling]),
    row("claude", (5, 0)).thinks().lacks(&[Sampling]),
    row("claude", (4, 7)).lacks(&[Sampling]),
    row("claude", (4, 6)),
    row("claude", (0, 0)).lacks(&[ThinkingLevels, ForcedToolsWhileThinking]),
];

pub(crate) const GEMINI: &[Row] = &[
    row("gemini", (3, 7))
        .thinks()
        .has(&[ThinkingLevels, MediaInsideResults])
        .lacks(&[ThinkingOff]),
    row("gemini", (3, 0))
        .called("pro")
        .thinks()
        .has(&[ThinkingLevels, MediaInsideResults])
        .lacks(&[ThinkingOff]),
    row("gemini", (3, 0))
        .thinks()
        .has(&[ThinkingLevels, MediaInsideResults]),
    row("gemini", (2, 5))
        .called("pro")
        .thinks()
        .lacks(&[ThinkingOff]),
    row("gemini", (2, 5)).thinks(),
];

pub(crate) const DEEPSEEK: &[Row] = &[
    row("deepseek", (0, 0)).called("chat"),
    row("deepseek", (0, 0))
        .called("pro")
        .thinks()
        .has(&[ThinkingLevels])
        .lacks(&[ForcedToolsWhileThinking]),
    row("deepseek", (4, 0))
        .thinks()
        .has(&[ThinkingLevels, Images])
        .lacks(&[ForcedToolsWhileThinking]),
];

pub(crate) const QWEN: &[Row] = &[row("qwen", (0, 0)).lacks(&[ForcedToolsWhileThinking])];

pub(crate) const OLLAMA: &[Row] = &[ANY.lacks(&[ToolBounds])];

pub(crate) struct Row {
    /// A word of the name, which the version follows. If it is empty, every name matches.
    family: &'static str,
    since: Version,
    /// Another word that the name must have, unless it is empty.
    variant: &'static str,
    change: Change,
}

const ANY: Row = row("", (0, 0));

const fn row(family: &'static str, since: Version) -> Row {
    Row {
        family,
        since,
        variant: "",
        change: Change::NONE,
    }
}

impl Row {
    const fn called(self, variant: &'static str) -> Self {
        Row { variant, ..self }
    }

    const fn thinks(self) -> Self {
        self.has(&[ThinkingByDefault])
    }

    const fn has(self, capabilities: &[Capability]) -> Self {
        let change = self.change.then(Change::gain(capabilities));
        Row { change, ..self }
    }

    const fn lacks(self, capabilities: &[Capability]) -> Self {
        let change = self.change.then(Change::lose(capabilities));
        Row { change, ..self }
    }

    fn matches(&self, model: &[u8]) -> bool {
        let is_of_variant =
            |rest| self.variant.is_empty() || after_word(rest, self.variant).is_some();
        self.family.is_empty()
            || after_word(model, self.family)
                .is_some_and(|rest| version(rest) >= self.since && is_of_variant(rest))
    }
}

pub(super) fn look_up(rows: &[Row], model: &str) -> Change {
    let found = rows.iter().find(|row| row.matches(model.as_bytes()));
    found.map_or(Change::NONE, |row| row.change)
}
