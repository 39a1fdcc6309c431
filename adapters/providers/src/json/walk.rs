//! Values that no codec looks into: checked, and then dropped or passed on as text.

use bespeak::ErrorKind;
use bespeak_syntax::OrBug;
use bespeak_syntax::json::NumberScanner;

use super::Reader;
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
        let mut number = NumberScanner::default();
        while self.peek_byte().is_some() {
            let unread = self.unread();
            let run = number.take(unread);
            let (digits, rest) = unread.split_at_checked(run).or_bug();
            let has_ended = !rest.is_empty();
            sink(valid_prefix(digits));
            self.start += run;
            if has_ended {
                break;
            }
        }
        if !number.is_complete() {
            self.unexpected();
        }
    }
}
