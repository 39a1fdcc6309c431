use crate::transcript::record::{Records, tag};

/// How far a turn has come, worked out from its records. Offsets count from the start of the turn.
pub(super) struct Position {
    pub(super) step: Step,
    /// Replies with tool calls.
    pub(super) rounds: usize,
    /// Answers that were not accepted.
    pub(super) rejections: usize,
    /// Whether the answer is a tool's result, so that the model cannot mend it.
    pub(super) is_direct: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Step {
    Ask,
    CallTool {
        message: usize,
        index: usize,
    },
    /// `result` is the tool message that is the answer.
    Return {
        result: usize,
    },
    Read {
        message: usize,
    },
}

/// The latest reply, and what has followed it.
#[derive(Default)]
struct Round {
    message: usize,
    calls: usize,
    answered: usize,
    has_failure: bool,
    last_result: usize,
    direct_results: usize,
    direct_result: usize,
}

impl Round {
    /// Two direct results are rivals, and a failure needs the model's attention.
    fn returns_directly(&self) -> bool {
        self.direct_results == 1 && !self.has_failure
    }
}

impl Position {
    pub(super) fn of(turn: &[u8], question: usize) -> Self {
        const FEEDBACK: u8 = tag::USER | tag::TRANSIENT;
        let (mut rounds, mut rejections, mut is_direct) = (0, 0, false);
        let mut latest: Option<Round> = None;
        let mut offset = question;
        for record in Records(turn.get(question..).unwrap_or_default()) {
            match (record.tag, &mut latest) {
                (tag::ASSISTANT, _) => {
                    let calls = Records(record.body)
                        .filter(|part| part.tag == tag::CALL)
                        .count();
                    rounds += usize::from(calls > 0);
                    is_direct = latest.as_ref().is_some_and(Round::returns_directly);
                    latest = Some(Round {
                        message: offset,
                        calls,
                        ..Round::default()
                    });
                }
                (tag::TOOL, Some(round)) => {
                    round.answered += 1;
                    round.has_failure |= record.body.first() == Some(&tag::FAILURE);
                    round.last_result = offset;
                }
                (tag::DIRECT, Some(round)) => {
                    round.direct_results += 1;
                    round.direct_result = round.last_result;
                }
                (FEEDBACK, _) => (rejections, latest) = (rejections + 1, None),
                _ => {}
            }
            offset += record.size();
        }
        let step = match latest {
            Some(Round {
                message, calls: 0, ..
            }) => Step::Read { message },
            Some(Round {
                message,
                calls,
                answered,
                ..
            }) if answered < calls => Step::CallTool {
                message,
                index: answered,
            },
            Some(round) if round.returns_directly() => Step::Return {
                result: round.direct_result,
            },
            _ => Step::Ask,
        };
        Self {
            step,
            rounds,
            rejections,
            is_direct,
        }
    }
}
