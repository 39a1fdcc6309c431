//! Takes a `<think>…</think>` off the front of an answer, however it is split into pieces.

use crate::token::Inline;

const OPEN: &str = "<think>";
const CLOSE: &str = "</think>";

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Before,
    Inside,
    /// In the white space that follows the closing tag.
    After,
    Answer,
}

/// Gets a piece of text, and whether it is reasoning.
type Sink<'a> = &'a mut dyn FnMut(&str, bool);

pub(super) struct ThinkTags {
    stage: Stage,
    /// What may yet turn out to be a tag, or the white space before one.
    undecided: Inline<16>,
}

impl ThinkTags {
    pub(super) fn new(are_read: bool) -> Self {
        ThinkTags {
            stage: if are_read {
                Stage::Before
            } else {
                Stage::Answer
            },
            undecided: Inline::default(),
        }
    }

    pub(super) fn is_past(&self) -> bool {
        self.stage == Stage::Answer
    }

    pub(super) fn push(&mut self, mut piece: &str, sink: Sink<'_>) {
        while let Some(byte) = piece.bytes().next() {
            let taken = match self.stage {
                Stage::Answer => return sink(piece, false),
                Stage::After if byte.is_ascii_whitespace() => 1,
                Stage::After => {
                    self.stage = Stage::Answer;
                    0
                }
                Stage::Inside if self.undecided.is_empty() && byte != b'<' => {
                    let run = piece.bytes().take_while(|&byte| byte != b'<').count();
                    sink(piece.get(..run).unwrap_or_default(), true);
                    run
                }
                Stage::Before => self.try_tag(byte, OPEN, Stage::Inside, sink),
                Stage::Inside => self.try_tag(byte, CLOSE, Stage::After, sink),
            };
            piece = piece.get(taken..).unwrap_or_default();
        }
    }

    /// Passes on what was kept back, since it is no tag after all.
    pub(super) fn flush(&mut self, sink: Sink<'_>) {
        sink(self.undecided.as_str(), self.stage == Stage::Inside);
        self.undecided.clear();
        if self.stage == Stage::Before {
            self.stage = Stage::Answer;
        }
    }

    /// Takes `byte` if it continues `tag`. Returns how many bytes it took.
    fn try_tag(&mut self, byte: u8, tag: &str, next: Stage, sink: Sink<'_>) -> usize {
        let kept = self.undecided.as_bytes();
        let matched = kept.trim_ascii_start().len();
        if tag.as_bytes().get(matched) == Some(&byte) {
            self.undecided.push(&[byte]);
            if matched + 1 == tag.len() {
                self.undecided.clear();
                self.stage = next;
            }
        } else if matched == 0 && byte.is_ascii_whitespace() && kept.len() < 8 {
            self.undecided.push(&[byte]);
        } else {
            self.flush(sink);
            return 0;
        }
        1
    }
}
