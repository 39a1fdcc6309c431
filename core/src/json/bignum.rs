//! Just enough arithmetic on long integers to convert floats exactly.
//!
//! The loops stay out of line: unrolled at each use, they would take 8 KB more on a desktop.

use bespeak_syntax::OrBug;

/// An unsigned integer in borrowed words, least significant first. Operands have equal lengths,
/// and the caller gives enough words that nothing overflows.
pub(super) struct Big<'a>(&'a mut [u32]);

impl<'a> Big<'a> {
    /// Takes `words` zeroed words off the front of `space`.
    pub(super) fn take(space: &mut &'a mut [u32], words: usize, value: u64) -> Self {
        let taken = space.split_off_mut(..words).or_bug();
        if let [low, high, ..] = taken {
            *low = value as u32;
            *high = (value >> 32) as u32;
        }
        Self(taken)
    }

    #[inline(never)]
    pub(super) fn multiply_add(&mut self, factor: u32, addend: u32) {
        let mut carry = u64::from(addend);
        for word in self.0.iter_mut() {
            carry += u64::from(*word) * u64::from(factor);
            *word = carry as u32;
            carry >>= 32;
        }
    }

    /// Multiplies by `base` (at most 10) to the power of `exponent`, if that is positive.
    #[inline(never)]
    pub(super) fn scale(&mut self, base: u32, mut exponent: i32) {
        while exponent > 0 {
            self.multiply_add(base.pow(exponent.min(9) as u32), 0);
            exponent -= 9;
        }
    }

    /// Subtracts `other` unless it is larger, and tells whether it did.
    #[inline(never)]
    pub(super) fn try_subtract(&mut self, other: &Self) -> bool {
        if self.is_below(other) {
            return false;
        }
        let mut borrow = false;
        for (word, other) in self.0.iter_mut().zip(other.0.iter()) {
            (*word, borrow) = word.borrowing_sub(*other, borrow);
        }
        true
    }

    /// Becomes `a + b + carry`.
    #[inline(never)]
    pub(super) fn set_sum(&mut self, a: &Self, b: &Self, mut carry: bool) {
        for ((word, a), b) in self.0.iter_mut().zip(a.0.iter()).zip(b.0.iter()) {
            (*word, carry) = a.carrying_add(*b, carry);
        }
    }

    #[inline(never)]
    pub(super) fn is_below(&self, other: &Self) -> bool {
        self.0.iter().rev().lt(other.0.iter().rev())
    }

    pub(super) fn is_at_most(&self, other: &Self) -> bool {
        !other.is_below(self)
    }

    pub(super) fn bit_len(&self) -> i32 {
        let mut words = self.0.iter().enumerate();
        let top = words.rfind(|(_, word)| **word != 0);
        top.map_or(0, |(index, word)| {
            index as i32 * 32 + word.ilog2() as i32 + 1
        })
    }
}
