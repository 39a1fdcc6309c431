//! Strings, read in pieces of whatever has arrived.

use bespeak::ErrorKind;
use bespeak_syntax::json::{BadEscape, plain_len, read_code_unit, read_escape};

use super::Reader;
use super::input::NOT_UTF8;
use crate::token::{Token, valid_prefix};

impl Reader<'_> {
    /// The next piece of a string, never empty. Call it until it returns `None`. A null has no
    /// pieces.
    pub(crate) fn piece(&mut self) -> Option<&str> {
        if !self.in_string && !self.enter(b'"') {
            return None;
        }
        self.next_piece(true)
    }

    /// Like [`piece`](Self::piece), but with its escapes left in.
    pub(crate) fn escaped_piece(&mut self) -> Option<&str> {
        if !self.in_string && !self.enter(b'"') {
            return None;
        }
        self.next_piece(false)
    }

    /// Reads a short string, or the text of a number. Any other value leaves `token` empty.
    pub(crate) fn token(&mut self, token: &mut Token) {
        token.clear();
        match self.peek() {
            Some(b'"') => {
                while let Some(piece) = self.piece() {
                    token.push(piece.as_bytes());
                }
            }
            Some(b'-' | b'0'..=b'9') => self.number(&mut |piece| token.push(piece.as_bytes())),
            _ => self.skip(),
        }
    }

    /// Passes the rest of a string whose opening quote was taken.
    #[inline]
    pub(super) fn skip_string(&mut self) {
        self.start += plain_len(self.unread());
        if self.unread().first() == Some(&b'"') {
            self.start += 1;
        } else {
            self.skip_rest_of_string();
        }
    }

    /// Passes a string that has escapes or has not all arrived. Nobody reads this text, so broken
    /// characters in it do no harm and are let through.
    #[inline(never)]
    fn skip_rest_of_string(&mut self) {
        loop {
            self.start += plain_len(self.unread());
            match self.unread() {
                [b'"', ..] => return self.start += 1,
                [] => {}
                rest => match read_code_unit(rest) {
                    Ok((_, length)) => {
                        self.start += length;
                        continue;
                    }
                    Err(BadEscape::Incomplete) => {}
                    Err(BadEscape::Invalid) => return self.invalid(),
                },
            }
            if !self.refill() {
                return self.cut_off();
            }
        }
    }

    fn next_piece(&mut self, unescape: bool) -> Option<&str> {
        self.in_string = false;
        let (from, to) = loop {
            if self.unread().first() == Some(&b'"') {
                self.start += 1;
                return None;
            }
            let from = self.start;
            let Some(to) = self.gather(unescape) else {
                self.invalid();
                return None;
            };
            if to > from {
                break (from, to);
            }
            if !self.refill() {
                self.cut_off();
                return None;
            }
        };
        // The text before a flaw is passed on, so that the result is the same for any split.
        let piece = valid_prefix(self.buffer.get(from..to)?);
        self.in_string = piece.len() == to - from;
        if !self.in_string {
            self.start = self.end;
            self.fault.raise(ErrorKind::Malformed, NOT_UTF8);
        }
        Some(piece).filter(|piece| !piece.is_empty())
    }

    /// Takes the whole characters that have arrived, up to the closing quote, and returns where
    /// their text ends. No escape is shorter than its character, so it is replaced in place.
    fn gather(&mut self, unescape: bool) -> Option<usize> {
        let from = self.start;
        let mut to = from;
        loop {
            let unread = self.unread();
            let plain = plain_len(unread);
            let is_last = plain == unread.len();
            let run = plain - if is_last { partial_tail(unread) } else { 0 };
            if to != self.start {
                self.shift(self.start, to, run);
            }
            self.start += run;
            to += run;
            if is_last || self.unread().first() == Some(&b'"') {
                return Some(to);
            }
            let (character, length) = match read_escape(self.unread()) {
                Ok(found) => found,
                Err(BadEscape::Incomplete) => return Some(to),
                Err(BadEscape::Invalid) => return (to > from).then_some(to),
            };
            self.start += length;
            if unescape {
                self.revise();
                for byte in character.encode_utf8(&mut [0; 4]).bytes() {
                    *self.buffer.get_mut(to)? = byte;
                    to += 1;
                }
            } else {
                to += length;
            }
        }
    }
}

/// How many bytes at the end belong to a character whose other bytes are yet to come.
fn partial_tail(bytes: &[u8]) -> usize {
    match bytes {
        [.., 0xC0..=0xFF] => 1,
        [.., 0xE0..=0xFF, _] => 2,
        [.., 0xF0..=0xFF, _, _] => 3,
        _ => 0,
    }
}
