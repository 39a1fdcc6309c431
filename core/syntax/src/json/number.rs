//! The grammar of a number.

/// Follows a number one byte at a time, so that it may arrive in pieces.
#[derive(Clone, Copy, Debug, Default)]
pub struct NumberScanner(Last);

/// What was read last.
#[derive(Clone, Copy, Debug, Default)]
enum Last {
    #[default]
    Nothing,
    Minus,
    Zero,
    Whole,
    Point,
    Fraction,
    E,
    Sign,
    Exponent,
}

impl NumberScanner {
    /// Takes the bytes at the start of `bytes` that continue the number, and counts them.
    pub fn take(&mut self, bytes: &[u8]) -> usize {
        let continues = |byte: &&u8| self.take_one(**byte);
        bytes.iter().take_while(continues).count()
    }

    /// Whether the number may end here.
    #[inline]
    pub fn is_complete(self) -> bool {
        use Last::*;
        matches!(self.0, Zero | Whole | Fraction | Exponent)
    }

    #[inline]
    fn take_one(&mut self, byte: u8) -> bool {
        use Last::*;
        self.0 = match (self.0, byte) {
            (Nothing, b'-') => Minus,
            (Nothing | Minus, b'0') => Zero,
            (Nothing | Minus | Whole, b'0'..=b'9') => Whole,
            (Zero | Whole, b'.') => Point,
            (Point | Fraction, b'0'..=b'9') => Fraction,
            (Zero | Whole | Fraction, b'e' | b'E') => E,
            (E, b'+' | b'-') => Sign,
            (E | Sign | Exponent, b'0'..=b'9') => Exponent,
            _ => return false,
        };
        true
    }
}

/// The length of the valid JSON number that `bytes` starts with.
#[cfg_attr(target_pointer_width = "64", inline)] // Elsewhere one copy saves flash.
pub fn number_len(bytes: &[u8]) -> Option<usize> {
    let mut number = NumberScanner::default();
    let len = number.take(bytes);
    number.is_complete().then_some(len)
}
