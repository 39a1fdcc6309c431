//! Checks that blocks nest, in every branch, before anything is rendered.

use core::fmt;

use super::{Block, Loop, Meaning, Problem, Tag, Token, Tokens, resolve, tokens};

/// How many blocks may be open at once. Each takes stack.
pub const MAX_DEPTH: usize = 32;

/// A tag or variable that is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mistake<'a> {
    /// Counted from 1.
    pub line: usize,
    /// The tag or the path, as it was written.
    pub written: &'a str,
    /// What is wrong with it.
    pub problem: Problem,
}

/// Checks `template`, and tells `found` what each path in it means.
pub fn check<'t>(
    template: &'t str,
    found: &mut dyn FnMut(Meaning<'_, 't, ()>),
) -> Result<(), Mistake<'t>> {
    let mut checker = Checker {
        tokens: tokens(template),
        found,
    };
    match checker.branch(None, 0)? {
        Some((_, written)) => Err(checker.mistake(written, Problem::OutsideBlock)),
        None => Ok(()),
    }
}

struct Checker<'t, 'f> {
    tokens: Tokens<'t>,
    found: &'f mut dyn FnMut(Meaning<'_, 't, ()>),
}

type Loops<'a> = Option<&'a Loop<'a, ()>>;

impl<'t> Checker<'t, '_> {
    /// Reads up to the `else` or the closing tag that ends a branch, and returns that.
    fn branch(
        &mut self,
        loops: Loops<'_>,
        depth: usize,
    ) -> Result<Option<(Tag<'t>, &'t str)>, Mistake<'t>> {
        while let Some(token) = self.tokens.next() {
            match token {
                Token::Literal(_) | Token::LineEnd => {}
                Token::Variable(path) => self.path(path, loops)?,
                Token::Tag(Tag::Invalid(problem), written) => {
                    return Err(self.mistake(written, problem));
                }
                Token::Tag(tag, written) => match tag.opens() {
                    Some(_) if depth == MAX_DEPTH => {
                        return Err(self.mistake(written, Problem::TooDeep));
                    }
                    Some(block) => self.block(block, (tag, written), loops, depth + 1)?,
                    None => return Ok(Some((tag, written))),
                },
            }
        }
        Ok(None)
    }

    /// Reads all the branches of a block, and its closing tag.
    fn block(
        &mut self,
        block: Block,
        (mut tag, written): (Tag<'t>, &'t str),
        outer: Loops<'_>,
        depth: usize,
    ) -> Result<(), Mistake<'t>> {
        let never_closed = self.mistake(written, Problem::NeverClosed(block));
        loop {
            let end = match tag {
                Tag::Each { list, name } => {
                    self.path(list, outer)?;
                    let item = ();
                    self.branch(Some(&Loop { name, item, outer }), depth)?
                }
                Tag::If(condition) | Tag::Else(Some(condition)) => {
                    self.path(condition.path, outer)?;
                    self.branch(outer, depth)?
                }
                _ => self.branch(outer, depth)?,
            };
            tag = match end.ok_or(never_closed)? {
                (Tag::End(closed), _) if closed == block => return Ok(()),
                (Tag::End(_), written) => {
                    return Err(self.mistake(written, Problem::ClosesAnother(block)));
                }
                (_, written) if tag == Tag::Else(None) => {
                    return Err(self.mistake(written, Problem::AfterElse));
                }
                (next, _) => next,
            };
        }
    }

    fn path(&mut self, path: &'t str, loops: Loops<'_>) -> Result<(), Mistake<'t>> {
        let meaning = resolve(path, loops).ok_or(self.mistake(path, Problem::OutsideLoop))?;
        if let Meaning::Variable(name) | Meaning::BareField(_, name) = meaning
            && (name.is_empty() || name.starts_with(['@', '.']))
        {
            return Err(self.mistake(path, Problem::NotAName));
        }
        (self.found)(meaning);
        Ok(())
    }

    fn mistake(&self, written: &'t str, problem: Problem) -> Mistake<'t> {
        Mistake {
            line: self.tokens.line_number(),
            written,
            problem,
        }
    }
}

impl fmt::Display for Mistake<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (written, line, problem) = (self.written, self.line, self.problem);
        write!(f, "`{written}` on line {line} of the template {problem}")
    }
}
