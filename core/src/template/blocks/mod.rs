//! Renders conditions and loops.

mod budget;
mod lists;
pub(super) mod parts;
mod path;
mod shape;

use core::ops::ControlFlow;

use bespeak_syntax::blocks::{
    Condition, Loop, LoopVariable, Meaning, Tag, Token, Tokens, check, resolve, tokens,
};
use bespeak_syntax::{CLOCK_VARIABLES, OrBug};
pub(super) use budget::Budget;
use parts::{Key, Shape};
use path::{Lookup, follow};
pub(super) use shape::shape_of;

use super::select::Found;
use super::{Displayed, Rendering, Unrendered, Value, require_text};
use crate::error::error;

type Rendered<T = ()> = Result<T, Unrendered>;

/// A loop's current item.
struct Item<'a> {
    value: &'a dyn Value,
    key: Key<'a>,
    index: usize,
    is_last: bool,
}

type Loops<'a> = Option<&'a Loop<'a, Item<'a>>>;

struct Renderer<'r, 'a> {
    rendering: &'r mut Rendering<'a>,
    variables: &'r dyn Value,
    /// Whether the template asks for `@last`, for which a list must be counted first.
    counts_items: bool,
    /// A line end waits for what follows it, so that a last line of tags leaves none behind.
    owes_line_end: bool,
}

impl Rendering<'_> {
    /// Renders a template with blocks that the compiler has not seen.
    pub(crate) fn unchecked_blocks(&mut self, template: &str, variables: &dyn Value) -> Rendered {
        require_text(template)?;
        check(template, &mut |_| ()).map_err(|mistake| error!(Template, "{mistake}"))?;
        self.blocks(template, variables)
    }

    /// Renders a template whose blocks are known to nest.
    pub(crate) fn blocks(&mut self, template: &str, variables: &dyn Value) -> Rendered {
        let mut renderer = Renderer {
            rendering: self,
            variables,
            counts_items: crate::text::find_text(template, "@last").is_some(),
            owes_line_end: false,
        };
        renderer.render_branch(&mut tokens(template), None)?;
        if template.ends_with('\n') {
            renderer.write("")?;
        }
        Ok(())
    }
}

impl Renderer<'_, '_> {
    /// Renders up to the `else` or the closing tag that ends a branch, and returns that.
    fn render_branch<'t>(
        &mut self,
        tokens: &mut Tokens<'t>,
        loops: Loops<'_>,
    ) -> Rendered<Option<Tag<'t>>> {
        while let Some(token) = self.next(tokens)? {
            match token {
                Token::Literal(text) => self.write(text)?,
                Token::LineEnd => {
                    self.write("")?;
                    self.owes_line_end = true;
                }
                Token::Variable(path) => self.variable(path, loops)?,
                Token::Tag(tag, _) if tag.opens().is_some() => {
                    self.rendering.budget.open_block()?;
                    self.block(tag, tokens, loops)?;
                    self.rendering.budget.close_block();
                }
                Token::Tag(tag, _) => return Ok(Some(tag)),
            }
        }
        Ok(None)
    }

    /// Like `render_branch`, for a branch that is not taken.
    fn skip_branch<'t>(&mut self, tokens: &mut Tokens<'t>) -> Rendered<Option<Tag<'t>>> {
        let mut open_blocks = 0_usize;
        while let Some(token) = self.next(tokens)? {
            match token {
                Token::Tag(tag, _) if tag.opens().is_some() => open_blocks += 1,
                Token::Tag(tag, _) if open_blocks == 0 => return Ok(Some(tag)),
                Token::Tag(Tag::End(_), _) => open_blocks -= 1,
                _ => {}
            }
        }
        Ok(None)
    }

    /// Renders the first of a block's branches that applies, and reads past the others.
    fn block<'t>(
        &mut self,
        mut tag: Tag<'t>,
        tokens: &mut Tokens<'t>,
        loops: Loops<'_>,
    ) -> Rendered {
        let mut is_done = false;
        loop {
            let is_taken = match tag {
                _ if is_done => false,
                Tag::Each { list, name } => {
                    is_done = self.repeat(list, name, tokens, loops)? > 0;
                    false
                }
                Tag::If(condition) | Tag::Else(Some(condition)) => self.holds(condition, loops)?,
                _ => true,
            };
            is_done |= is_taken;
            let end = match is_taken {
                true => self.render_branch(tokens, loops)?,
                false => self.skip_branch(tokens)?,
            };
            match end {
                Some(next @ Tag::Else(_)) => tag = next,
                _ => return Ok(()),
            }
        }
    }

    /// Renders `body` for each item of the list at `path`, and returns how many there were.
    fn repeat(
        &mut self,
        path: &str,
        name: Option<&str>,
        body: &Tokens<'_>,
        outer: Loops<'_>,
    ) -> Rendered<usize> {
        let mut index = 0;
        let lookup = self.with_value(path, outer, &mut |this, list| {
            let len = this.count_for_last(list)?;
            let shape = list.parts(&mut |key, value| {
                let is_last = index + 1 == len;
                let item = Item {
                    value,
                    key,
                    index,
                    is_last,
                };
                index += 1;
                this.render_branch(&mut body.clone(), Some(&Loop { name, item, outer }))?;
                Ok(ControlFlow::Continue(()))
            })?;
            match shape {
                Shape::Null => this.rendering.require(Found::Null),
                Shape::Scalar { .. } => Err(error!(
                    Template,
                    "the template's variable `{path}` is no list, so `#each` cannot go through it"
                )
                .into()),
                Shape::Collection | Shape::Struct => Ok(()),
            }
        });
        self.require(lookup, path, outer).map(|()| index)
    }

    /// How many items `list` has, or 0 if the template does not need to know.
    fn count_for_last(&mut self, list: &dyn Value) -> Rendered<usize> {
        let mut len = 0;
        if self.counts_items {
            list.parts(&mut |_, _| {
                len += 1;
                self.rendering.budget.spend(1).map(ControlFlow::Continue)
            })?;
        }
        Ok(len)
    }

    fn holds(&mut self, condition: Condition<'_>, loops: Loops<'_>) -> Rendered<bool> {
        let mut is_true = false;
        let lookup = self.with_value(condition.path, loops, &mut |_, value| {
            is_true = parts::is_true(value)?;
            Ok(())
        });
        // Data may well lack a key, but a field that a struct lacks is a typing mistake.
        if !matches!(lookup, Ok(Lookup::Null | Lookup::NoEntry)) {
            self.require(lookup, condition.path, loops)?;
        }
        Ok(is_true != condition.is_negated)
    }

    fn variable(&mut self, path: &str, loops: Loops<'_>) -> Rendered {
        self.write("")?;
        let lookup = match resolve(path, loops) {
            Some(Meaning::Variable(name)) if CLOCK_VARIABLES.contains(&name) => {
                self.rendering.now(name).map(|()| Lookup::Found)
            }
            _ => self.with_value(path, loops, &mut |this, value| {
                value.render_in_blocks(this.rendering)
            }),
        };
        self.require(lookup, path, loops)
    }

    /// Passes what `path` refers to to `use_it`. A value cannot be returned, since one that
    /// serialises shows its parts only while it does so.
    fn with_value(
        &mut self,
        path: &str,
        loops: Loops<'_>,
        use_it: &mut dyn FnMut(&mut Self, &dyn Value) -> Rendered,
    ) -> Rendered<Lookup> {
        let nothing = Meaning::Variable("");
        let (value, path) = match resolve(path, loops).or_bug_use(nothing) {
            Meaning::Variable(path) => (self.variables, path),
            Meaning::Item(item, path) | Meaning::BareField(item, path) => (item.value, path),
            Meaning::LoopVariable(item, variable) => {
                let value: &dyn Value = match variable {
                    LoopVariable::Index => &item.index,
                    LoopVariable::Number => &(item.index + 1),
                    LoopVariable::Key => &Displayed(&item.key),
                    LoopVariable::First => &(item.index == 0),
                    LoopVariable::Last => &item.is_last,
                };
                return use_it(self, value).map(|()| Lookup::Found);
            }
        };
        let mut passed = 0;
        let lookup = follow(value, path, &mut passed, &mut |value| use_it(self, value))?;
        self.rendering.budget.spend(passed)?;
        Ok(lookup)
    }

    /// Turns a value that was not there into an error that names `path`.
    fn require(&self, lookup: Rendered<Lookup>, path: &str, loops: Loops<'_>) -> Rendered {
        let result = lookup.and_then(|lookup| match lookup {
            Lookup::Found => Ok(()),
            Lookup::Null => self.rendering.require(Found::Null),
            Lookup::NoEntry | Lookup::NoField => match resolve(path, loops) {
                Some(Meaning::BareField(..)) => Err(error!(
                    Template,
                    "the loop's item has no `{path}`: a variable outside the loop is `../{path}`"
                )
                .into()),
                _ => Err(Unrendered::Missing),
            },
        });
        result.map_err(|why| why.of(path))
    }

    fn next<'t>(&mut self, tokens: &mut Tokens<'t>) -> Rendered<Option<Token<'t>>> {
        const BYTES_PER_STEP: usize = 64;
        let token = tokens.next();
        let steps = 1 + tokens.take_bytes_read() / BYTES_PER_STEP;
        self.rendering.budget.spend(steps).map(|()| token)
    }

    fn write(&mut self, text: &str) -> Rendered {
        if core::mem::take(&mut self.owes_line_end) {
            self.rendering.out.write_str("\n")?;
        }
        Ok(self.rendering.out.write_str(text)?)
    }
}
