//! The punctuation that objects and lists share.
//!
//! Each level of nesting costs a frame of `value` and of one function that calls [`bracketed`], so
//! whatever does not recur is kept out of line, where its stack is paid for once.
//!
//! [`bracketed`]: Normalizer::bracketed

use super::token::{self, Token};
use super::{Normalizer, Problem, Step};
use crate::text::after;

/// Reads one item or entry, and returns what follows it.
type Each<'e, 'n, 's, 't> = &'e mut dyn FnMut(&mut Normalizer<'n, 's>, &'t str) -> Step<&'t str>;

impl<'n, 's> Normalizer<'n, 's> {
    /// Goes through the brackets that `text` starts with. Commas may be missing, or trail.
    pub(super) fn bracketed<'t>(
        &mut self,
        text: &'t str,
        each: Each<'_, 'n, 's, 't>,
    ) -> Step<&'t str> {
        let Some(depth) = self.state.depth.checked_sub(1) else {
            return self.refuse(Problem::TooDeep);
        };
        self.state.depth = depth;
        let result = self.until_close(text, each);
        self.state.depth += 1;
        result
    }

    fn until_close<'t>(&mut self, text: &'t str, each: Each<'_, 'n, 's, 't>) -> Step<&'t str> {
        let close = match text.bytes().next() {
            Some(b'{') => b'}',
            Some(b'[') => b']',
            _ => b')',
        };
        let mut rest = after(text, 1);
        loop {
            rest = self.space(rest)?;
            match rest.bytes().next() {
                None => return self.refuse(Problem::CutOff),
                Some(byte) if byte == close => return Ok(after(rest, 1)),
                Some(b',' | b'}' | b']' | b')') => return self.refuse(Problem::Syntax),
                Some(_) => rest = each(self, rest)?,
            }
            rest = self.space(rest)?;
            rest = token::strip_comma(rest).unwrap_or(rest);
        }
    }

    pub(super) fn key<'t>(&mut self, text: &'t str) -> Step<(Token<'t>, &'t str)> {
        let lexed = token::key(text, usize::MAX);
        let unread = match lexed {
            Ok((_, rest)) => rest.len(),
            Err(_) if token::open_quote(text).is_some() => 0,
            Err(_) => text.len(),
        };
        self.spend(text.len() - unread)?;
        lexed.or_else(|problem| self.refuse(problem))
    }

    /// Writes a comma, unless nothing was written since `start`.
    pub(super) fn separate(&mut self, start: usize) -> Step {
        self.put(if self.out.len() > start { "," } else { "" })
    }
}
