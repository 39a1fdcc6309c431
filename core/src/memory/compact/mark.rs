//! Where a conversation's window begins, as `docs/long-conversations.md` specifies it.
//!
//! A mark is stored as an ordinary turn under an id of its own, so every store can keep one. Marks
//! are only ever appended, and the last one holds. Each is complete in itself, so when two calls
//! write one at the same time, either may win.

use alloc::format;
use alloc::string::String;

use serde_json::Value;

use super::turns::Turns;
use crate::Result;
use crate::memory::{Memory, Store, Window};
use crate::message::Message;

pub(super) const SUMMARY_PREFIX: &str = "bespeak:summary:";
/// Apart from summaries, since a mark that passed over turns must not claim to have summarised them.
pub(super) const STEP_PREFIX: &str = "bespeak:step:";
pub(super) const PREFIXES: [&str; 2] = [SUMMARY_PREFIX, STEP_PREFIX];

/// It names the turn that was newest when it was made, and counts back from there. A store that
/// evicts keeps that turn far longer than the first one of the window.
pub(super) struct Mark {
    position: u64,
    /// Tells that turn from another which got its position after the conversation was lost.
    fingerprint: u32,
    /// How many turns of the window there are up to that one, itself included.
    kept: usize,
    /// Empty without a summariser.
    pub(super) summary: String,
}

impl Mark {
    /// Begins the window at the `kept` newest of `turns`. `None` if there are not even two.
    pub(super) fn new(turns: &mut Turns<'_>, kept: usize, summary: String) -> Result<Option<Self>> {
        let newest = turns.position(0)?.zip(turns.fingerprint(0)?);
        Ok(newest.map(|(position, fingerprint)| Self {
            position,
            fingerprint,
            kept,
            summary,
        }))
    }

    /// The last mark under `id`. One that cannot be understood counts as none, since a new one can
    /// be made from the conversation.
    pub(super) fn read(store: &dyn Store, id: &str) -> Result<Option<Self>> {
        let newest = Memory::inline(store).read_window(id, Window::Messages(0))?;
        Ok(Self::parse(&newest))
    }

    fn parse(turn: &[Message]) -> Option<Self> {
        let [place, summary] = turn else {
            return None;
        };
        let place: Value = serde_json::from_str(place.text()).ok()?;
        let number = |key| place[key].as_u64();
        (number("version")? == 1).then_some(Self {
            position: number("position")?,
            fingerprint: number("fingerprint")?.try_into().ok()?,
            kept: number("kept")?.try_into().ok()?,
            summary: summary.text().into(),
        })
    }

    pub(super) fn write(&self, store: &dyn Store, id: &str) -> Result<()> {
        let place = format!(
            r#"{{"version":1,"position":{},"fingerprint":{},"kept":{}}}"#,
            self.position, self.fingerprint, self.kept
        );
        let turn = [Message::user(place), Message::assistant(&self.summary)];
        Memory::inline(store).seed(id, &turn)
    }

    /// How many of `turns` come after the mark. `None` if the turn that it names is gone.
    pub(super) fn turns_after(&self, turns: &mut Turns<'_>) -> Result<Option<usize>> {
        let mut index = 0;
        while let Some(position) = turns.position(index)? {
            if position <= self.position {
                if turns.fingerprint(index)? == Some(self.fingerprint) {
                    return Ok(Some(self.kept.saturating_add(index)));
                }
                if !turns.positions_can_fall() {
                    break;
                }
            }
            index += 1;
        }
        Ok(None)
    }
}
