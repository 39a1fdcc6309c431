//! The saved form of a paused turn, which `docs/pausing.md` specifies. It is a stored format, so
//! none of these numbers may change.

use bespeak_syntax::OrBug;

use crate::Result;
use crate::error::error;
use crate::message::ToolCall;
use crate::model::{Spent, Usage};
use crate::schema::{Kind, SchemaRef};
use crate::text::hash;
use crate::transcript::record::{Record, Records, tag};
use crate::transcript::{Full, Transcript, copy};

pub(super) const MAGIC: &[u8; 4] = b"BSPT";
pub(super) const VERSION: u8 = 1;
const NUMBERS: usize = 12;
pub(super) const HEAD_LEN: usize = MAGIC.len() + 1 + 8 * NUMBERS;
const CHECKSUM_LEN: usize = 4;

/// The tags of records, beside those of the user's, the assistant's and tool messages.
pub(crate) mod saved_tag {
    pub(crate) const NAMES: u8 = 32;
    pub(crate) const SYSTEM: u8 = 33;
    pub(crate) const EXAMPLES: u8 = 34;
    pub(crate) const SENT_TEXT: u8 = 35;
    pub(crate) const PASSAGE: u8 = 36;
    /// An answer that was not accepted.
    pub(crate) const REJECTED: u8 = 37;
    /// What the model was told about that answer.
    pub(crate) const FEEDBACK: u8 = 38;
    /// That of a call's record is this plus its [`CallState`](super::CallState).
    pub(crate) const FIRST_CALL: u8 = 48;
}

pub(crate) mod flag {
    pub(crate) const ASKS_BY_SCHEMA: u64 = 1;
    pub(crate) const ASKS_BY_TOOL: u64 = 2;
    pub(crate) const DEFERS_SCHEMA: u64 = 4;
    pub(crate) const HAS_RUN_TOOL: u64 = 8;
    pub(crate) const HAS_CONVERSATION: u64 = 16;
    /// A process was working on the turn when this was saved.
    pub(crate) const IS_RUNNING: u64 = 32;
    /// That process was about to add the turn to history, and may have.
    #[cfg(feature = "std")]
    pub(crate) const IS_ENDING: u64 = 64;
}

/// How far a call has come whose result is not yet a message of the turn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum CallState {
    /// No listener has been told of it.
    New = 0,
    /// It has not run, because an earlier call has yet to.
    Held = 1,
    Approved = 2,
    // The records of these three hold the tool's own name and its checked arguments.
    AwaitsApproval = 3,
    AwaitsResult = 4,
    Started = 5,
    /// It ended before an earlier call did. Its record holds the parts of its tool message.
    Finished = 6,
    // The records of these two hold the text that the application gave.
    Succeeded = 7,
    Failed = 8,
    /// It had started, and is to run again.
    Retried = 9,
}

impl CallState {
    const ALL: [Self; 10] = [
        Self::New,
        Self::Held,
        Self::Approved,
        Self::AwaitsApproval,
        Self::AwaitsResult,
        Self::Started,
        Self::Finished,
        Self::Succeeded,
        Self::Failed,
        Self::Retried,
    ];

    pub(crate) fn from_number(number: u8) -> Option<Self> {
        Self::ALL.get(usize::from(number)).copied()
    }

    pub(crate) fn of(record: Record<'_>) -> Option<Self> {
        Self::from_number(record.tag.checked_sub(saved_tag::FIRST_CALL)?)
    }

    pub(crate) fn tag(self) -> u8 {
        saved_tag::FIRST_CALL + self as u8
    }

    pub(crate) fn is_waiting(self) -> bool {
        matches!(
            self,
            Self::AwaitsApproval | Self::AwaitsResult | Self::Started
        )
    }
}

/// The numbers at the start of a saved turn.
#[derive(Clone, Copy, Default)]
pub(crate) struct Head {
    pub(crate) flags: u64,
    /// How often the turn was written to a journal.
    pub(crate) revision: u64,
    /// When that last happened, in milliseconds since 1970.
    pub(crate) saved_at: u64,
    pub(crate) answer_shape: u64,
    pub(crate) rounds: usize,
    pub(crate) rejections: usize,
    pub(crate) spent: Spent,
}

impl Head {
    pub(crate) fn has(&self, flag: u64) -> bool {
        self.flags & flag != 0
    }

    pub(crate) fn set(&mut self, flag: u64, value: bool) {
        self.flags = self.flags & !flag | (flag * u64::from(value));
    }

    fn read(saved: &[u8]) -> Self {
        let numbers = saved.get(MAGIC.len() + 1..HEAD_LEN).or_bug().as_chunks().0;
        let number = |index: usize| u64::from_le_bytes(numbers.get(index).copied().or_bug());
        // Counts go on growing after this, so they are kept far from overflowing.
        let count = |index| number(index).min(1 << 30) as usize;
        let usage = Usage::new(number(7), number(8))
            .with_cached(number(9))
            .with_cache_written(number(10))
            .with_reasoning(number(11));
        Self {
            flags: number(0),
            revision: number(1),
            saved_at: number(2),
            answer_shape: number(3),
            rounds: count(4),
            rejections: count(5),
            spent: Spent {
                requests: count(6),
                usage,
            },
        }
    }

    fn write_over(&self, saved: &mut [u8]) {
        let usage = self.spent.usage;
        let numbers: [u64; NUMBERS] = [
            self.flags,
            self.revision,
            self.saved_at,
            self.answer_shape,
            self.rounds as u64,
            self.rejections as u64,
            self.spent.requests as u64,
            usage.input(),
            usage.output(),
            usage.cached(),
            usage.cache_written(),
            usage.reasoning(),
        ];
        let room = saved.get_mut(MAGIC.len() + 1..HEAD_LEN).or_bug();
        for (room, number) in room.as_chunks_mut().0.iter_mut().zip(numbers) {
            *room = number.to_le_bytes();
        }
    }
}

/// Whose turn it is.
#[derive(Clone, Copy, Default)]
pub(crate) struct Names<'a> {
    /// Its key in a journal. It is empty if it is in none.
    pub(crate) id: &'a str,
    pub(crate) service: &'a str,
    pub(crate) method: &'a str,
    pub(crate) conversation: &'a str,
}

/// Begins a saved turn. After its records, [`end`] completes it.
pub(crate) fn begin(out: &mut Transcript<'_>, names: Names<'_>) -> Result<(), Full> {
    out.push(MAGIC)?;
    out.push(&[VERSION])?;
    out.extend(8 * NUMBERS)?;
    let names = [names.id, names.service, names.method, names.conversation];
    out.fields(saved_tag::NAMES, &names.map(str::as_bytes))
}

pub(crate) fn end(out: &mut Transcript<'_>, head: &Head) -> Result<(), Full> {
    out.extend(CHECKSUM_LEN)?;
    seal(out.since_mut(0), head);
    Ok(())
}

/// Writes the head and the checksum of a saved turn that is otherwise whole.
pub(crate) fn seal(saved: &mut [u8], head: &Head) {
    head.write_over(saved);
    let (content, checksum) = (saved.split_at_mut_checked(saved.len() - CHECKSUM_LEN)).or_bug();
    copy(checksum, &hash(0, content).to_le_bytes());
}

/// A saved turn that is known to be sound.
#[derive(Clone, Copy)]
pub(crate) struct Saved<'a>(pub(crate) &'a [u8]);

impl<'a> Saved<'a> {
    pub(crate) fn head(self) -> Head {
        Head::read(self.0)
    }

    pub(crate) fn names(self) -> Names<'a> {
        let mut fields = Records(self.all_records().next_bytes());
        Names {
            id: fields.next_text(),
            service: fields.next_text(),
            method: fields.next_text(),
            conversation: fields.next_text(),
        }
    }

    pub(crate) fn check_is_not_running(self) -> Result<()> {
        match self.head().has(flag::IS_RUNNING) {
            false => Ok(()),
            true => Err(error!(
                Conflict,
                "a process may still be running this turn: if it has died, call `take_over` first"
            )),
        }
    }

    pub(crate) fn conversation(self) -> Option<&'a str> {
        let has_one = self.head().has(flag::HAS_CONVERSATION);
        has_one.then(|| self.names().conversation)
    }

    /// All that follow the names.
    pub(crate) fn records(self) -> Records<'a> {
        let mut records = self.all_records();
        records.next();
        records
    }

    /// The messages that history will hold.
    pub(crate) fn messages(self) -> impl Iterator<Item = Record<'a>> + Clone {
        (self.records()).filter(|record| record.tag < saved_tag::NAMES)
    }

    /// The calls that no message answers yet, each with its record.
    pub(crate) fn open_calls(self) -> impl Iterator<Item = OpenCall<'a>> + Clone {
        let (mut calls, mut records) = (Records(&[]), self.records());
        for message in self.messages() {
            match message.tag {
                tag::TOOL => drop(calls.seek(tag::CALL)),
                _ => calls = Records(message.body),
            }
        }
        core::iter::from_fn(move || {
            let (state, record) = records.find_map(|found| Some((CallState::of(found)?, found)))?;
            Some(OpenCall {
                call: ToolCall::decode(calls.seek(tag::CALL)?),
                state,
                record,
                end: self.0.len() - CHECKSUM_LEN - records.0.len(),
            })
        })
    }

    pub(super) fn all_records(self) -> Records<'a> {
        Records(self.0.get(HEAD_LEN..self.0.len() - CHECKSUM_LEN).or_bug())
    }
}

#[derive(Clone, Copy)]
pub(crate) struct OpenCall<'a> {
    pub(crate) call: ToolCall<'a>,
    pub(crate) state: CallState,
    pub(crate) record: Record<'a>,
    /// Where the record ends in the saved turn.
    pub(super) end: usize,
}

/// Tells one answer type from another by its outline: its JSON type and the names of its fields or
/// choices, and for a list those of its items too. A new doc comment or constraint does not change it.
pub(crate) fn answer_shape(schema: SchemaRef<'_>) -> u64 {
    let mut view = schema.view();
    let mut shape = 0;
    if matches!(view.kind, Kind::List { .. }) {
        shape = hash(shape, b"array");
        view = view.inner(0).view();
    }
    let word: &[u8] = match view.kind {
        Kind::Null => b"null",
        Kind::Bool => b"boolean",
        Kind::Integer(_) | Kind::Float { .. } => b"number",
        Kind::Text(_) | Kind::Choice | Kind::Literal => b"string",
        Kind::List { .. } | Kind::Tuple => b"array",
        Kind::Map | Kind::Object { .. } => b"object",
        _ => b"any",
    };
    shape = hash(shape, word);
    if matches!(view.kind, Kind::Object { .. } | Kind::Choice) {
        shape = (view.members()).fold(shape, |shape, member| hash(shape, member.name.as_bytes()));
    }
    shape.into()
}
