//! Why a reply was not read, in words for the model.

use core::fmt;

use crate::schema::SchemaRef;
#[cfg(any(feature = "alloc", feature = "chrono", feature = "jiff"))]
use crate::schema::calendar::BadMoment;
use crate::text::Short;

#[derive(Clone, Copy, PartialEq)]
#[repr(u32)] // A whole word takes less code to move and to test.
pub(super) enum Problem {
    Mismatch,
    Missing,
    UnknownKey,
    Repeated,
    Syntax,
    BareQuote,
    Backslash,
    Placeholder,
    MayBeNull,
    Rivals,
    Unmarked,
    UnclearLines,
    ToolCall,
    Hedged,
    Echo,
    #[cfg(any(feature = "alloc", feature = "chrono", feature = "jiff"))]
    Swappable,
    Absent,
    CutOff,
    TooDeep,
    TooWide,
    Tangled,
    Full,
}

impl Problem {
    /// Whether reading the same text in another way cannot help.
    pub(super) fn is_final(self) -> bool {
        matches!(self, Self::Tangled | Self::Full)
    }

    /// Whether the values after the one with this problem can still be judged.
    pub(super) fn is_in_one_value(self) -> bool {
        match self {
            Self::Mismatch => true,
            #[cfg(any(feature = "alloc", feature = "chrono", feature = "jiff"))]
            Self::Swappable => true,
            _ => false,
        }
    }

    pub(super) fn words(self) -> &'static str {
        match self {
            Self::Mismatch => "the value does not fit",
            Self::Missing => "this required field is missing",
            Self::UnknownKey => "this key is not known",
            Self::Repeated => "this field is given twice",
            Self::Syntax => "the JSON is broken",
            Self::BareQuote => "the quotes inside a string must be escaped",
            Self::Backslash => "the backslashes inside a string must be escaped",
            Self::Placeholder => "a placeholder stands for data",
            Self::Unmarked => "the value must stand alone",
            Self::UnclearLines => "it is unclear which lines are the answer, so give it as JSON",
            Self::ToolCall => "a tool call was written as text",
            Self::MayBeNull => "give null if there is no value, or else the text in quotes",
            Self::Rivals => "there is more than one answer",
            Self::Hedged => "the answer is negated or uncertain",
            Self::Echo => "the instruction was repeated, not answered",
            #[cfg(any(feature = "alloc", feature = "chrono", feature = "jiff"))]
            Self::Swappable => "the day and the month could be swapped",
            Self::Absent => "no answer was found",
            Self::CutOff => "the text is cut off",
            Self::TooDeep => "the JSON is nested beyond the json_depth limit",
            Self::TooWide => "the object has over 256 fields",
            Self::Tangled | Self::Full => "the text is too tangled to read",
        }
    }
}

#[cfg(any(feature = "alloc", feature = "chrono", feature = "jiff"))]
impl From<BadMoment> for Problem {
    fn from(bad: BadMoment) -> Self {
        match bad {
            BadMoment::Mismatch => Self::Mismatch,
            BadMoment::Swappable => Self::Swappable,
        }
    }
}

/// Tells one fault of a text from the others.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Spot {
    /// How much of the text follows.
    rest_len: usize,
    /// Which of the faults that can be there it is.
    number: usize,
}

impl Spot {
    /// The value that `text` starts with.
    pub(super) fn value(text: &str) -> Self {
        Self::new(text, 0)
    }

    /// The key that comes before `value`.
    pub(super) fn key(value: &str) -> Self {
        Self::new(value, 1)
    }

    /// A field of the object that comes before `rest`.
    pub(super) fn field(rest: &str, index: usize) -> Self {
        Self::new(rest, 2 + index)
    }

    fn new(rest: &str, number: usize) -> Self {
        Self {
            rest_len: rest.len(),
            number,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Fault<'s> {
    pub(super) problem: Problem,
    pub(super) expected: Option<SchemaRef<'s>>,
    /// Set if the rest of the text can be read in spite of this fault.
    pub(super) spot: Option<Spot>,
    /// Such as `.items[2].name`. It is built from the inside out, as the error travels up.
    path: Short<70>,
}

impl<'s> Fault<'s> {
    pub(super) fn new(problem: Problem, expected: Option<SchemaRef<'s>>) -> Self {
        Self {
            problem,
            expected,
            spot: None,
            path: Short::EMPTY,
        }
    }

    #[inline(never)]
    pub(super) fn under_key(&mut self, key: &str) {
        self.path = Short::of(format_args!(".{key}{}", self.path));
    }

    #[inline(never)]
    pub(super) fn under_index(&mut self, index: usize) {
        self.path = Short::of(format_args!("[{index}]{}", self.path));
    }

    pub(super) fn is_nested(&self) -> bool {
        !self.path.as_str().is_empty()
    }
}

impl fmt::Display for Fault<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_nested() {
            let path = self.path.as_str();
            write!(f, "at `{}`: ", path.strip_prefix('.').unwrap_or(path))?;
        }
        f.write_str(self.problem.words())?;
        if let Some(schema) = self.expected {
            f.write_str("; expected ")?;
            schema.view().write_expected(f)?;
        }
        Ok(())
    }
}
