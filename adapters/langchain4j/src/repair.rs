use std::fmt;

/// Something that an import or an export had to change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repair {
    kind: RepairKind,
    index: usize,
    what: String,
    removed: Option<String>,
}

/// The sort of a [`Repair`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RepairKind {
    /// A tool result that answers no call was removed.
    OrphanedResult,
    /// A call that had no result was given an error as its result.
    UnansweredCall,
    /// A tool result was moved to follow its call.
    MovedResult,
    /// A call whose id was missing, or used before, got a new one.
    NewCallId,
    /// A note was put in the place of the question that the history should open with.
    MissingQuestion,
    /// A note was put in the place of a missing answer.
    MissingAnswer,
    /// A message's contents became one text followed by its media.
    MergedContents,
    /// Something that the other format has no place for was left out.
    LeftOut,
}

impl Repair {
    /// The sort of change.
    pub fn kind(&self) -> RepairKind {
        self.kind
    }

    /// Which message of the input it concerns, from 0. `Display` counts from 1.
    pub fn index(&self) -> usize {
        self.index
    }

    /// What was taken out, if anything, as JSON in the input's format.
    pub fn removed(&self) -> Option<&str> {
        self.removed.as_deref()
    }
}

impl fmt::Display for Repair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "message {}: {}", self.index + 1, self.what)
    }
}

/// Takes down the repairs to one message.
pub(crate) struct Log<'a> {
    pub(crate) repairs: &'a mut Vec<Repair>,
    pub(crate) index: usize,
}

impl Log<'_> {
    pub(crate) fn note(&mut self, kind: RepairKind, what: impl Into<String>) {
        self.push(kind, what.into(), None);
    }

    pub(crate) fn removal(&mut self, kind: RepairKind, what: impl Into<String>, json: String) {
        self.push(kind, what.into(), Some(json));
    }

    fn push(&mut self, kind: RepairKind, what: String, removed: Option<String>) {
        self.repairs.push(Repair {
            kind,
            index: self.index,
            what,
            removed,
        });
    }
}
