//! Takes reasoning out of a reply's text as it arrives, however the text is split into pieces.

use super::reply::key;
use super::{Destination, FinishReason, Reply};
use crate::event::tell;
use crate::text::thinking::{Part, Stage};
use crate::text::{after, between};
use crate::{Event, Result};

/// A pointer to [`sort_text`], so that only a program that uses it links it.
pub(crate) type SortText = fn(&mut Reply<'_>, Option<&str>) -> Result<()>;

#[derive(Default)]
pub(super) struct ThinkTags {
    pub(super) sort_text: Option<SortText>,
    stage: Stage,
    /// What may yet turn out to be a tag, with the white space round it.
    undecided: heapless::String<44, u8>,
}

impl Reply<'_> {
    /// Sets whether reasoning that comes in the [text](Self::text), as in `<think>…</think>`, is moved to
    /// the reasoning. Call it before writing any text.
    ///
    /// It is on in a service, unless that reads strictly or only JSON, or returns a `Message`.
    pub fn think_tags(&mut self, on: bool) {
        self.progress.think_tags.sort_text = on.then_some(sort_text);
    }

    /// Logs what can be decided of `text`, and keeps the rest back if there is room.
    fn sort(&mut self, mut text: &str, mut is_all: bool) -> Result<()> {
        while !text.is_empty() {
            let tags = &mut self.progress.think_tags;
            let Some((part, len)) = tags.stage.next(text, is_all) else {
                if tags.undecided.push_str(text).is_ok() {
                    break;
                }
                is_all = true;
                continue;
            };
            match part {
                Part::Answer => self.log_and_emit(key::TEXT, between(text, 0, len))?,
                Part::Reasoning => self.log_and_emit(key::REASONING, between(text, 0, len))?,
                Part::Marker => {}
                Part::LateClose => self.take_back_text()?,
            }
            text = after(text, len);
        }
        Ok(())
    }

    /// Makes all the text so far reasoning. A listener has seen it as text, and so is told anew.
    fn take_back_text(&mut self) -> Result<()> {
        if self.progress.told {
            tell(self.listener, Event::Withdrawn)?;
        }
        self.progress.last = None;
        let start = self.progress.start;
        [key::REASONING, key::TEXT].into_iter().try_for_each(|old| {
            self.move_pieces(start, old, key::REASONING, Destination::Reasoning)
        })
    }
}

/// Adds `piece` to the text or to the reasoning. `None` is the end of the text.
pub(crate) fn sort_text(reply: &mut Reply<'_>, piece: Option<&str>) -> Result<()> {
    let mut rest = piece.unwrap_or("");
    // What was kept back grows a character at a time, until it is decided.
    while !reply.progress.think_tags.undecided.is_empty() && (piece.is_none() || !rest.is_empty()) {
        let mut undecided = core::mem::take(&mut reply.progress.think_tags.undecided);
        let next = rest
            .chars()
            .next()
            .filter(|&next| undecided.push(next).is_ok());
        rest = after(rest, next.map_or(0, char::len_utf8));
        reply.sort(&undecided, next.is_none())?;
    }
    reply.sort(rest, false)?;

    // A reply that ends inside its reasoning was cut off, whatever the server says. Its empty text
    // must not pass for an empty answer.
    let progress = &mut *reply.progress;
    let is_unfinished = piece.is_none() && progress.think_tags.stage.is_reasoning();
    if is_unfinished && progress.calls == 0 && progress.summary.finish_reason == FinishReason::Stop
    {
        progress.summary.finish_reason = FinishReason::Length;
    }
    Ok(())
}
