use core::fmt;
use core::iter::Sum;
use core::ops::{Add, AddAssign};

/// Tokens used. What a provider does not report is zero.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Usage([u64; 5]);

// An array and not fields, because a loop adds them in less flash.
const INPUT: usize = 0;
const OUTPUT: usize = 1;
const CACHED: usize = 2;
const CACHE_WRITTEN: usize = 3;
const REASONING: usize = 4;

impl Usage {
    /// `input` includes cached tokens, and `output` includes reasoning.
    pub const fn new(input: u64, output: u64) -> Self {
        Self([input, output, 0, 0, 0])
    }

    /// Says how much of the input came from the provider's cache.
    #[must_use]
    pub const fn with_cached(mut self, tokens: u64) -> Self {
        self.0[CACHED] = tokens;
        self
    }

    /// Says how much of the input was written to the provider's cache.
    #[must_use]
    pub const fn with_cache_written(mut self, tokens: u64) -> Self {
        self.0[CACHE_WRITTEN] = tokens;
        self
    }

    /// Says how much of the output was reasoning.
    #[must_use]
    pub const fn with_reasoning(mut self, tokens: u64) -> Self {
        self.0[REASONING] = tokens;
        self
    }

    /// Tokens read, cached ones included.
    pub const fn input(self) -> u64 {
        self.0[INPUT]
    }

    /// Tokens written, reasoning included.
    pub const fn output(self) -> u64 {
        self.0[OUTPUT]
    }

    /// The part of the input that came from the provider's cache.
    pub const fn cached(self) -> u64 {
        self.0[CACHED]
    }

    /// The part of the input that was written to the provider's cache, which some bill higher.
    pub const fn cache_written(self) -> u64 {
        self.0[CACHE_WRITTEN]
    }

    /// The part of the output that was reasoning.
    pub const fn reasoning(self) -> u64 {
        self.0[REASONING]
    }

    /// Input and output together.
    pub const fn total(self) -> u64 {
        self.0[INPUT].saturating_add(self.0[OUTPUT])
    }
}

impl Add for Usage {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        self += other;
        self
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        for (count, more) in self.0.iter_mut().zip(&other.0) {
            *count = count.saturating_add(*more);
        }
    }
}

impl Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(usages: I) -> Self {
        usages.fold(Self::default(), Add::add)
    }
}

impl fmt::Debug for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Usage")
            .field("input", &self.input())
            .field("output", &self.output())
            .field("cached", &self.cached())
            .field("cache_written", &self.cache_written())
            .field("reasoning", &self.reasoning())
            .finish()
    }
}

/// What a call has cost so far.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Spent {
    pub(crate) usage: Usage,
    pub(crate) requests: usize,
}

#[cfg(feature = "std")]
impl Spent {
    pub(crate) fn since(mut self, earlier: Self) -> Self {
        for (count, before) in self.usage.0.iter_mut().zip(earlier.usage.0) {
            *count = count.saturating_sub(before);
        }
        self.requests = self.requests.saturating_sub(earlier.requests);
        self
    }
}

impl AddAssign for Spent {
    fn add_assign(&mut self, other: Self) {
        self.usage += other.usage;
        self.requests = self.requests.saturating_add(other.requests);
    }
}
