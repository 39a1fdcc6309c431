//! Telling a model's reasoning from its answer, where both come as one text.

use super::{SCANS_WORDS, after, between};

/// The markers that a reply may open with, the marker that closes each, and what lies between them.
const BLOCKS: [(&str, &str, Part); 7] = [
    ("<think>", "</think>", Part::Reasoning),
    ("<thinking>", "</thinking>", Part::Reasoning),
    ("<thought>", "</thought>", Part::Reasoning),
    ("[THINK]", "[/THINK]", Part::Reasoning),
    // The harmony format of gpt-oss.
    ("<|start|>assistant", "", Part::Marker),
    ("<|channel|>analysis<|message|>", "<|end|>", Part::Reasoning),
    ("<|channel|>final<|message|>", "<|return|>", Part::Answer),
];

/// An opening tag that one of these follows is the subject of a sentence: "<think> is a tag".
const MENTIONS: [&str; 3] = [" is ", " and ", " tag"];

/// What a stretch of the text is.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Part {
    Answer,
    Reasoning,
    /// A tag, or the white space after one.
    Marker,
    /// A closing tag that nothing opened, since the opening one was in the chat template. All that
    /// seemed to be the answer until then was reasoning.
    LateClose,
}

/// How far the sorting of a text has come.
#[derive(Clone, Copy, Default)]
pub(crate) enum Stage {
    #[default]
    Start,
    /// After a block.
    Between,
    /// In the block with this index in [`BLOCKS`].
    Inside(u8),
    /// In text that opened with no tag, and so is the answer unless a [`Part::LateClose`] comes.
    Untagged(Seen),
    Answer,
}

/// What tells a closing tag that ends reasoning from one that is being talked about.
#[derive(Clone, Copy)]
pub(crate) struct Seen {
    /// The last four bytes.
    recent: u32,
    after_colon: bool,
    /// Whether there has been an odd number of backticks.
    in_code: bool,
}

impl Stage {
    /// What `text` starts with, and its length. Unless `is_all`, this gives `None` where only more
    /// text can tell.
    pub(crate) fn next(&mut self, text: &str, is_all: bool) -> Option<(Part, usize)> {
        let may_become = |text: &str, marker: &str| !is_all && marker.starts_with(text);
        match self {
            _ if text.is_empty() => None,
            Self::Answer => Some((Part::Answer, text.len())),
            Self::Inside(index) => {
                let (_, close, part) = *BLOCKS.get(usize::from(*index))?;
                if text.starts_with(close) {
                    *self = Self::Between;
                    return Some((Part::Marker, close.len()));
                }
                let len = text
                    .bytes()
                    .skip(1)
                    .take_while(|byte| !b"<[".contains(byte))
                    .count();
                (!may_become(text, close)).then_some((part, 1 + len))
            }
            Self::Untagged(seen) => {
                if SCANS_WORDS && seen.passes_plain_text(text) {
                    return Some((Part::Answer, text.len()));
                }
                for (at, byte) in text.bytes().enumerate() {
                    if let b'<' | b'[' = byte {
                        match (seen.closes(after(text, at), is_all), at) {
                            (Some(0), _) => {}
                            (_, 1..) => return Some((Part::Answer, at)),
                            (len, 0) => {
                                let len = len?;
                                *self = Self::Between;
                                return Some((Part::LateClose, len));
                            }
                        }
                    }
                    if seen.passes_tag(byte) {
                        *self = Self::Answer;
                        break;
                    }
                }
                Some((Part::Answer, text.len()))
            }
            Self::Start | Self::Between => {
                let start = text.trim_ascii_start();
                let space = text.len() - start.len();
                if space > 0 && matches!(self, Self::Between) {
                    return Some((Part::Marker, space));
                }
                for (index, (open, ..)) in (0..).zip(BLOCKS) {
                    match start.strip_prefix(open) {
                        None if may_become(start, open) => return None,
                        None => {}
                        Some(rest) if MENTIONS.iter().any(|word| rest.starts_with(word)) => {}
                        Some(rest) if MENTIONS.iter().any(|word| may_become(rest, word)) => {
                            return None;
                        }
                        Some(_) => {
                            *self = Self::Inside(index);
                            return Some((Part::Marker, space + open.len()));
                        }
                    }
                }
                // A tag in JSON is part of a string.
                let is_json = matches!(start.as_bytes(), [b'{' | b'[' | b'"', ..]);
                *self = match self {
                    Self::Start if !is_json => Self::Untagged(Seen::LINE_END),
                    _ => Self::Answer,
                };
                Some((Part::Marker, 0))
            }
        }
    }

    pub(crate) fn is_reasoning(self) -> bool {
        let part = |index| BLOCKS.get(usize::from(index)).map(|block| block.2);
        matches!(self, Self::Inside(index) if part(index) == Some(Part::Reasoning))
    }
}

impl Seen {
    const LINE_END: Self = Self {
        recent: b'\n' as u32,
        after_colon: false,
        in_code: false,
    };

    /// The length of the tag that `text` starts with if it ends reasoning, or else 0. `None` if only
    /// more text can tell.
    fn closes(self, text: &str, is_all: bool) -> Option<usize> {
        let last = self.recent as u8;
        if self.in_code || self.after_colon || !b"\n.!?".contains(&last) {
            return Some(0);
        }
        for (_, close, _) in BLOCKS.iter().take(4) {
            let rest = text.strip_prefix(close);
            match rest.map(str::trim_ascii_start) {
                None if !is_all && close.starts_with(text) => return None,
                None => {}
                Some("") => return is_all.then_some(0),
                // It must have a line to itself, or hang on the end of a sentence.
                Some(_) if last == b'\n' && !after(text, close.len()).starts_with(['\n', '\r']) => {
                }
                Some(_) => return Some(close.len()),
            }
        }
        Some(0)
    }

    /// Takes note of all of `text` at once, if it can hold no part of a tag and no code.
    fn passes_plain_text(&mut self, text: &str) -> bool {
        // Without an early exit this compiles to vector instructions.
        let is_plain = |bytes: &[u8]| {
            let is_special = |byte| matches!(byte, b'<' | b'[' | b'`');
            !bytes
                .iter()
                .fold(false, |any, &byte| any | is_special(byte))
        };
        let Some(end) = text.as_bytes().last_chunk() else {
            return false;
        };
        if !is_plain(&self.recent.to_be_bytes()) || !is_plain(text.as_bytes()) {
            return false;
        }
        self.recent = u32::from_be_bytes(*end);
        if let [.., last] = text.as_bytes().trim_ascii_end() {
            self.after_colon = *last == b':';
        }
        true
    }

    /// Takes note of `byte`, and tells whether the text has now named a tag, and so is about them.
    fn passes_tag(&mut self, byte: u8) -> bool {
        self.recent = self.recent << 8 | u32::from(byte);
        self.in_code ^= byte == b'`';
        self.after_colon = byte == b':' || self.after_colon && byte.is_ascii_whitespace();
        matches!(&self.recent.to_be_bytes(), b"<thi" | b"<tho" | b"[THI")
    }
}

/// The answer in a whole text, or `None` if the text ends inside its reasoning.
pub(crate) fn without_thinking(text: &str) -> Option<&str> {
    let mut stage = Stage::Start;
    let (mut at, mut answer) = (0, None);
    while let Some((part, len)) = stage.next(after(text, at), true) {
        answer = match part {
            Part::Answer => Some((answer.map_or(at, |(start, _)| start), at + len)),
            Part::LateClose => None,
            _ => answer,
        };
        at += len;
    }
    let (start, end) = answer.unwrap_or((0, 0));
    (!stage.is_reasoning()).then(|| between(text, start, end))
}
