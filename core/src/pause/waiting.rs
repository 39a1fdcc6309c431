use super::format::{CallState, OpenCall};
use crate::transcript::record::Records;

/// A tool call that a [`Paused`](super::Paused) turn waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Waiting<'a> {
    id: &'a str,
    name: &'a str,
    arguments: &'a str,
    reason: WaitingFor,
}

/// Why a call waits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WaitingFor {
    /// An approver deferred it. It has not run.
    Approval,
    /// Its tool ran, and deferred the result.
    Result,
    /// Its tool had started when the turn was last saved, and may or may not have done its work. Find
    /// out which, and then give its result or [`retry`](super::Paused::retry) it.
    Interrupted,
}

impl<'a> Waiting<'a> {
    pub(super) fn of(open: OpenCall<'a>) -> Option<Self> {
        let reason = match open.state {
            CallState::AwaitsApproval => WaitingFor::Approval,
            CallState::AwaitsResult => WaitingFor::Result,
            CallState::Started => WaitingFor::Interrupted,
            _ => return None,
        };
        let mut fields = Records(open.record.body);
        Some(Self {
            id: open.call.id(),
            name: fields.next_text(),
            arguments: fields.next_text(),
            reason,
        })
    }

    /// The call's id, as its tool and approvers see it.
    pub fn id(self) -> &'a str {
        self.id
    }

    /// The tool's own name.
    pub fn name(self) -> &'a str {
        self.name
    }

    /// The arguments exactly as the tool gets them, as strict JSON.
    pub fn arguments_json(self) -> &'a str {
        self.arguments
    }

    /// Why it waits.
    pub fn reason(self) -> WaitingFor {
        self.reason
    }
}
