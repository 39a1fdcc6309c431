//! The unit of history, and the check that keeps history valid.

use core::fmt;

use bespeak_syntax::OrBug;

use crate::Result;
use crate::error::error;
use crate::message::{Media, MediaSource, MessageRef, Messages, Role};
use crate::transcript::record::{Record, Records, VERSION, tag};

/// One exchange: the user's message, any rounds of tool calls with all their results, and the
/// answer. It is stored whole and evicted whole.
#[derive(Clone, Copy)]
pub struct Turn<'a> {
    conversation: &'a str,
    encoded: &'a [u8],
}

impl<'a> Turn<'a> {
    /// Checks bytes that [`encoded`](Self::encoded) gave. A newer format, or damage, is an error.
    pub fn decode(conversation: &'a str, encoded: &'a [u8]) -> Result<Self> {
        Self::check(encoded).map(|()| Self::trusted(conversation, encoded))
    }

    pub(super) fn check(encoded: &[u8]) -> Result<()> {
        let fault = match encoded {
            [VERSION, records @ ..] => match fault(records) {
                None => return Ok(()),
                Some(fault) => fault,
            },
            [newer, ..] if *newer > VERSION => {
                let newer = usize::from(*newer);
                return Err(error!(
                    Store,
                    "a stored turn has format version {newer}, which needs a newer bespeak"
                ));
            }
            _ => DAMAGED,
        };
        Err(error!(Store, "a stored turn {fault}"))
    }

    pub(crate) fn trusted(conversation: &'a str, encoded: &'a [u8]) -> Self {
        Self {
            conversation,
            encoded,
        }
    }

    /// The conversation that it belongs to.
    pub fn conversation(&self) -> &'a str {
        self.conversation
    }

    /// The turn in its versioned binary form, which `docs/memory.md` specifies.
    pub fn encoded(&self) -> &'a [u8] {
        self.encoded
    }

    /// Its messages, oldest first.
    pub fn messages(&self) -> impl Iterator<Item = MessageRef<'a>> + Clone + use<'a> {
        Messages::new(self.encoded.get(1..).or_bug())
    }
}

impl fmt::Debug for Turn<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Turn({:?})", self.conversation)?;
        f.debug_list().entries(self.messages()).finish()
    }
}

#[cfg(feature = "alloc")]
pub(super) fn encode(messages: &[crate::message::Message]) -> alloc::vec::Vec<u8> {
    use crate::transcript::record::header;

    let mut encoded = alloc::vec![VERSION];
    for message in messages {
        let parts = message.encoded_parts();
        encoded.extend_from_slice(&header(message.role().tag(), parts.len()));
        encoded.extend_from_slice(parts);
    }
    encoded
}

const DAMAGED: &str = "is damaged";
const UNFINISHED: &str = "does not end with an answer";

/// What is wrong with a turn's records. They must be user messages, then assistant messages, each
/// followed by the results of its calls in their order, and the last one must have no calls.
pub(super) fn fault(records: &[u8]) -> Option<&'static str> {
    let mut records = Records(records);
    match check_messages(&mut records) {
        Err(fault) => Some(fault),
        _ if !records.0.is_empty() => Some(DAMAGED),
        Ok((Some(Role::Assistant), mut parts)) => (parts.seek(tag::CALL)).map(|_| UNFINISHED),
        Ok(_) => Some(UNFINISHED),
    }
}

/// Checks messages that a turn can begin with. Returns the role of the last, and the last reply's
/// parts from its first unanswered call on.
pub(crate) fn check_messages<'a>(
    records: &mut dyn Iterator<Item = Record<'a>>,
) -> Result<(Option<Role>, Records<'a>), &'static str> {
    let mut unanswered = Records(&[]);
    let mut last = None;
    for record in records {
        let message = MessageRef::from_record(record).filter(|_| record.tag < tag::FIRST_PRIVATE);
        let Some(role) = message.map(MessageRef::role) else {
            return Err(DAMAGED);
        };
        if let Some(fault) = parts_fault(role, record.body) {
            return Err(fault);
        }
        let call_id = unanswered.seek(tag::CALL).map(first_field);
        let result =
            Records(record.body).find(|part| matches!(part.tag, tag::RESULT | tag::FAILURE));
        match (last, role) {
            (_, Role::System) => return Err("holds a system message"),
            (None | Some(Role::User), Role::User) => {}
            (None, _) => return Err("does not open with the user"),
            (_, Role::Tool) if call_id == result.map(|part| first_field(part.body)) => {}
            (_, Role::Tool) => return Err("has a tool result that answers no call"),
            _ if call_id.is_some() => return Err("has a tool call without a result"),
            (_, Role::User) => return Err("has a user message before its answer"),
            (_, Role::Assistant) => unanswered = Records(record.body),
        }
        last = Some(role);
    }
    Ok((last, unanswered))
}

fn first_field(part: &[u8]) -> &[u8] {
    Records(part).next_bytes()
}

pub(crate) fn parts_fault(role: Role, parts: &[u8]) -> Option<&'static str> {
    let mut parts = Records(parts);
    let mut results = 0;
    for part in parts.by_ref() {
        let fits_role = match part.tag {
            tag::CALL => role == Role::Assistant,
            tag::RESULT | tag::FAILURE => {
                results += 1;
                true
            }
            _ => true,
        };
        if !fits_role {
            return Some("has a tool call that is not the assistant's");
        }
        if !is_sound(part) {
            return Some(DAMAGED);
        }
    }
    (!parts.0.is_empty() || results != usize::from(role == Role::Tool)).then_some(DAMAGED)
}

#[inline(never)]
fn is_sound(part: Record<'_>) -> bool {
    let is_text = |bytes| core::str::from_utf8(bytes).is_ok();
    // How many fields it has, and which of them are text.
    let (count, texts) = match part.tag {
        tag::NAME | tag::TEXT | tag::REASONING => return is_text(part.body),
        tag::CALL | tag::RESULT | tag::FAILURE => (3, 0..3),
        tag::STATE => (2, 0..2),
        tag::MEDIA => match Media::decode(part.body).map(Media::source) {
            Some(MediaSource::Url(_)) => (3, 1..3),
            Some(MediaSource::Bytes(_)) => (3, 1..2),
            None => return false,
        },
        _ => return false,
    };
    let mut fields = Records(part.body);
    let all_sound = (0..count).all(|index| {
        let field = fields.next().filter(|field| field.tag == tag::FIELD);
        field.is_some_and(|field| !texts.contains(&index) || is_text(field.body))
    });
    all_sound && fields.0.is_empty()
}
