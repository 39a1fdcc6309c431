//! Values that no codec looks into: checked, and then dropped or passed on as text.

use bespeak::ErrorKind;

use super::Reader;
use crate::fault::Fault;
use crate::token::valid_prefix;

impl Reader<'_> {
    /// Passes over one value of any length.
    #[inline]
    pub(crate) fn skip(&mut self) {
        if self.eat(b'"') {
            self.skip_string();
        } else if !(cfg!(feature = "std") && self.skip_common()) {
            self.walk(None);
        }
    }

    /// The quick way past the values that fill most streams.
    #[inline]
    fn skip_common(&mut self) -> bool {
        let length = match self.unread() {
            [b'n', b'u', b'l', b'l', ..] => 4,
            [b'0'..=b'9', b',' | b'}', ..] => 1,
            _ => return false,
        };
        self.start += length;
        true
    }

    /// Hands one value to `sink` as compact JSON text.
    pub(crate) fn copy(&mut self, sink: &mut dyn FnMut(&str)) {
        self.walk(Some(sink));
    }

    /// Hands over a string's text, or any other value but null as JSON. Tool arguments come both
    /// ways.
    pub(crate) fn text_or_json(&mut self, sink: &mut dyn FnMut(&str)) {
        if let Some(b'"' | b'n') = self.peek() {
            while let Some(piece) = self.piece() {
                sink(piece);
            }
        } else {
            self.copy(sink);
        }
    }

    /// A loop and not a recursion, so that input cannot choose the depth of the stack.
    fn walk(&mut self, sink: Option<&mut dyn FnMut(&str)>) {
        let is_copied = sink.is_some();
        let mut ignore = |_: &str| {};
        let sink = sink.unwrap_or(&mut ignore);
        // One bit a level, innermost lowest: set for an object, clear for an array.
        let (mut levels, mut depth) = (0_u64, 0);
        loop {
            let mut has_opened = false;
            match self.peek() {
                Some(b'"') => self.walk_string(is_copied, sink),
                Some(b'-' | b'0'..=b'9') => self.number(sink),
                Some(bracket @ (b'{' | b'[')) => {
                    if depth == u64::BITS {
                        return self.stop(ErrorKind::Limit, "the response nests over 64 levels");
                    }
                    self.start += 1;
                    sink(if bracket == b'{' { "{" } else { "[" });
                    levels = levels << 1 | u64::from(bracket == b'{');
                    depth += 1;
                    has_opened = true;
                }
                first => {
                    let word = match first {
                        Some(b't') => "true",
                        Some(b'f') => "false",
                        _ => "null",
                    };
                    self.literal(word);
                    sink(word);
                }
            }
            loop {
                if depth == 0 {
                    return;
                }
                let (byte, closer) = match levels & 1 {
                    1 => (b'}', "}"),
                    _ => (b']', "]"),
                };
                if !self.eat(byte) {
                    break;
                }
                sink(closer);
                levels >>= 1;
                depth -= 1;
                has_opened = false;
            }
            if !has_opened {
                if !self.expect(b',') {
                    return;
                }
                sink(",");
            }
            if levels & 1 == 1 {
                self.walk_string(is_copied, sink);
                self.expect(b':');
                sink(":");
            }
        }
    }

    fn walk_string(&mut self, is_copied: bool, sink: &mut dyn FnMut(&str)) {
        if !self.expect(b'"') {
            return;
        }
        if !is_copied {
            return self.skip_string();
        }
        sink("\"");
        self.in_string = true;
        while let Some(piece) = self.escaped_piece() {
            sink(piece);
        }
        sink("\"");
    }

    pub(super) fn number(&mut self, sink: &mut dyn FnMut(&str)) {
        let mut place = Place::Start;
        while self.peek_byte().is_some() {
            let unread = self.unread();
            let run = unread.iter().take_while(|&&byte| place.take(byte)).count();
            let (digits, rest) = unread.split_at_checked(run).unwrap_or_default();
            let has_ended = !rest.is_empty();
            sink(valid_prefix(digits));
            self.start += run;
            if has_ended {
                break;
            }
        }
        if !matches!(
            place,
            Place::Zero | Place::Whole | Place::Fraction | Place::Exponent
        ) {
            self.unexpected();
        }
    }
}

/// What was read last, in a number.
#[derive(Clone, Copy)]
enum Place {
    Start,
    Minus,
    Zero,
    Whole,
    Point,
    Fraction,
    E,
    Sign,
    Exponent,
}

impl Place {
    /// Moves on if `byte` continues the number.
    #[inline]
    fn take(&mut self, byte: u8) -> bool {
        use Place::*;
        *self = match (*self, byte) {
            (Start, b'-') => Minus,
            (Start | Minus, b'0') => Zero,
            (Start | Minus | Whole, b'0'..=b'9') => Whole,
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

/// Runs `read` over `text`. Returns whether it took all of it without a fault.
fn inspect(text: &str, read: &mut dyn FnMut(&mut Reader<'_>)) -> bool {
    let (mut bytes, mut buffer, fault) = (text.as_bytes(), [0; 64], Fault::default());
    let mut json = Reader::new(&mut bytes, &mut buffer, usize::MAX, &fault);
    read(&mut json);
    json.peek().is_none() && !fault.is_set()
}

/// Whether `text` is one JSON value, and so can be placed in a request as it is.
pub(crate) fn is_valid(text: &str) -> bool {
    inspect(text, &mut |json| json.copy(&mut |_| {}))
}

pub(crate) fn has_member(object: &str, name: &str) -> bool {
    let mut found = false;
    inspect(object, &mut |json| {
        json.only(name, |json| {
            found = true;
            json.skip();
        });
    });
    found
}
