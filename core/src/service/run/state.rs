//! How far a turn has come. It borrows nothing: it is counts, and places in the turn's records.

use super::FormatRequest;
use super::recovery::Recovery;
use crate::model::{Layout, Spent, Summary};
use crate::transcript::record::tag;
use crate::transcript::{Offset, Span};

#[derive(Default)]
pub(super) struct State {
    /// Where the parts of a request are.
    pub(super) layout: Layout,
    /// The passages that were retrieved for the user's message.
    pub(super) passages: Span,
    pub(super) format: FormatRequest,
    /// The latest reply's tool calls.
    pub(super) round: Round,
    /// How many replies had tool calls.
    pub(super) rounds: usize,
    /// How many answers were not accepted.
    pub(super) rejections: usize,
    /// How much of the turn is kept if it fails now. The rest is an answer that is not accepted yet,
    /// or a step's unfinished work. In a round, the next result therefore goes here.
    pub(super) settled_len: usize,
    /// Once a tool has run, the turn is stored even if it fails.
    pub(super) has_run_tool: bool,
    /// Whether this is a resumed turn that has done nothing yet which could not be done again.
    pub(super) is_unclaimed: bool,
    /// Whether the user's message has yet to pass the guards and the moderator, which a flow must know.
    #[cfg(feature = "alloc")]
    pub(super) is_input_unchecked: bool,
    pub(super) recovery: Recovery,
    pub(super) spent: Spent,
    pub(super) last_reply: Summary,
    /// Whether the model has a request that it has left pending.
    pub(super) is_waiting: bool,
    /// What `tools_for` chose, while the model waits.
    #[cfg(feature = "alloc")]
    pub(super) provided: alloc::vec::Vec<crate::tool::Tool>,
    /// What the present request sends in place of the transcript's messages.
    #[cfg(feature = "alloc")]
    pub(super) shortened: Option<crate::model::Shortened>,
}

/// What the loop does next.
#[derive(Clone, Copy)]
#[repr(u32)] // A whole word takes less code to move and to test.
pub(in crate::service) enum Step {
    Ask,
    /// `call` is the body of a `CALL` record.
    CallTool {
        call: Span,
    },
    /// `result` is the tool message that is the answer.
    Return {
        result: Offset,
    },
    Read {
        reply: ReplySpan,
        author: Author,
    },
    Done {
        reply: ReplySpan,
    },
    /// The saved turn is the call's answer.
    Paused,
    /// The next poll asks again.
    Wait,
}

/// An assistant's message, with the `METADATA` record that may follow it.
#[derive(Clone, Copy)]
pub(in crate::service) struct ReplySpan(pub(super) Span);

impl ReplySpan {
    pub(super) fn message(self) -> Offset {
        Offset(self.0.start)
    }
}

/// Who wrote an answer.
#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
pub(in crate::service) enum Author {
    Model,
    /// The model cannot mend this one, so it is never asked again.
    DirectTool,
}

/// The calls of one reply, while they are answered in order.
#[derive(Clone, Copy, Default)]
pub(super) struct Round {
    /// The reply's parts after the last call that was answered.
    pub(super) unanswered: Span,
    /// The room that it takes to answer all of those calls with "not run".
    pub(super) closing_len: usize,
    /// Whether the tool of the first unanswered call ran, and its result could not be recorded.
    pub(super) has_lost_result: bool,
    pub(super) direct_answer: DirectAnswer,
    /// Under the scheduler, the rows of its table for the unanswered calls.
    pub(super) table: Span,
    /// Under the scheduler, the room that closing takes beyond `closing_len`.
    pub(super) extra_closing_len: usize,
}

impl Round {
    pub(super) fn next_step(&self, turn: &[u8]) -> Step {
        match (self.unanswered.find(turn, tag::CALL), self.direct_answer) {
            (Some(call), _) => Step::CallTool { call },
            (None, DirectAnswer::Found(result)) => Step::Return { result },
            (None, _) => Step::Ask,
        }
    }
}

/// Whether a round ends the turn with the result of a direct tool.
#[derive(Clone, Copy, Default)]
pub(super) enum DirectAnswer {
    #[default]
    NoneYet,
    Found(Offset),
    /// The model must be asked: a call failed, or two direct tools each gave an answer.
    RuledOut,
}

impl DirectAnswer {
    pub(super) fn after_result(self, result: Offset, succeeded: bool, is_direct: bool) -> Self {
        match self {
            _ if !succeeded => Self::RuledOut,
            _ if !is_direct => self,
            Self::NoneYet => Self::Found(result),
            Self::Found(_) | Self::RuledOut => Self::RuledOut,
        }
    }
}

/// How a call ended, if it did not fail.
#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
pub(super) enum Ending {
    Answered,
    Paused,
    /// It has not, but must return to its driver.
    Waiting,
}
