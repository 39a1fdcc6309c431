use crate::message::{MessageRef, Part};

/// How much of a conversation the model sees. It holds whole turns, and always the newest one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Window {
    /// At most this many stored messages, tool calls and results included.
    Messages(usize),
    /// At most this many tokens.
    Tokens(usize),
}

/// 20 messages.
impl Default for Window {
    fn default() -> Self {
        Self::Messages(20)
    }
}

/// What a provider's markup adds to each message.
const TOKENS_PER_MESSAGE: usize = 4;

/// About what one image costs.
const TOKENS_PER_MEDIA: usize = 1000;

/// A cautious count of the tokens in `text`, for when there is no tokenizer at hand.
///
/// Four letters of English make a token, and so do two digits or marks. A letter of another
/// alphabet is half a token, a Chinese character one and a half, and an emoji three.
///
/// ```
/// assert_eq!(bespeak::memory::estimate_tokens("Where is it"), 3);
/// assert_eq!(bespeak::memory::estimate_tokens("我的雨伞"), 6);
/// ```
pub fn estimate_tokens(text: &str) -> usize {
    let quarters = text.bytes().map(|byte| match byte {
        b'a'..=b'z' | b'A'..=b'Z' | b' ' => 1,
        0x00..0x80 | 0xc0..0xe0 => 2,
        0x80..0xc0 => 0,
        0xe0..0xf0 => 6,
        0xf0.. => 12,
    });
    quarters.sum::<usize>().div_ceil(4)
}

/// What is left of a window while it is being filled.
pub(super) struct Meter<'a> {
    left: usize,
    /// `None` when messages are counted.
    weigh: Option<&'a dyn Fn(MessageRef<'_>) -> usize>,
    is_empty: bool,
}

impl<'a> Meter<'a> {
    pub(super) fn new(window: Window, weigh: &'a dyn Fn(MessageRef<'_>) -> usize) -> Self {
        let (left, weigh) = match window {
            Window::Messages(limit) => (limit, None),
            Window::Tokens(limit) => (limit, Some(weigh)),
        };
        Self {
            left,
            weigh,
            is_empty: true,
        }
    }

    pub(super) fn max_turns(&self) -> usize {
        let least_per_message = self.weigh.map_or(1, |_| TOKENS_PER_MESSAGE);
        (self.left / 2 / least_per_message).max(self.is_empty.into())
    }

    pub(super) fn admit<'m>(&mut self, turn: impl Iterator<Item = MessageRef<'m>>) -> bool {
        let costs = turn.map(|message| self.weigh.map_or(1, |weigh| weigh(message)));
        let cost = costs.fold(0, usize::saturating_add);
        let admitted = cost <= self.left || self.is_empty;
        self.left = self.left.saturating_sub(cost);
        self.is_empty = false;
        admitted
    }
}

/// The tokens of a message, given a way to count those of a text.
pub(super) fn weigh(message: MessageRef<'_>, count: &dyn Fn(&str) -> usize) -> usize {
    let parts = message.parts().map(|part| match part {
        Part::Text(text) | Part::Reasoning(text) => count(text),
        Part::ToolCall(call) => count(call.name()).saturating_add(count(call.arguments())),
        Part::ToolResult(result) => count(result.text()),
        Part::Media(_) => TOKENS_PER_MEDIA,
        Part::State(_) => 0,
    });
    parts.fold(TOKENS_PER_MESSAGE, usize::saturating_add)
}
