//! A template with the code that renders it, so that a program links only what its templates need.
//! The macros split theirs into pieces while compiling, and so need no parser at run time.

#![allow(missing_docs, reason = "only generated code names these")]

use core::fmt;

use super::{Rendering, Unrendered, Value};

#[derive(Clone, Copy)]
pub struct Template<'a> {
    text: &'a str,
    render: Render,
}

type Render = fn(&mut Rendering<'_>, &str, &dyn Value) -> Result<(), Unrendered>;

impl<'a> Template<'a> {
    /// For a text that is given at run time.
    pub const fn new(text: &'a str) -> Self {
        Self {
            text,
            render: |rendering, text, variables| rendering.template(text, variables),
        }
    }

    /// For a text with blocks that the macros have checked.
    pub const fn with_checked_blocks(text: &'a str) -> Self {
        cfg_select! {
            feature = "blocks" => Self {
                text,
                render: |rendering, text, variables| rendering.blocks(text, variables),
            },
            _ => {
                let _ = text;
                panic!("this template has blocks: turn on bespeak's `blocks` feature")
            }
        }
    }

    /// For a text with blocks that is given at run time.
    #[cfg(feature = "blocks")]
    pub(crate) const fn with_blocks(text: &'a str) -> Self {
        Self {
            text,
            render: |rendering, text, variables| rendering.unchecked_blocks(text, variables),
        }
    }

    /// For a text that would render as itself.
    pub const fn literal(text: &'a str) -> Self {
        Self {
            text,
            render: |rendering, text, _| Ok(rendering.out.write_str(text)?),
        }
    }

    /// For the path of one variable.
    pub const fn variable(path: &'a str) -> Self {
        Self {
            text: path,
            render: |rendering, path, variables| {
                variables
                    .render(path, rendering)
                    .map_err(|why| why.of(path))
            },
        }
    }

    /// For the name of one of the clock's variables.
    pub const fn clock(name: &'a str) -> Self {
        Self {
            text: name,
            render: |rendering, name, _| rendering.now(name).map_err(|why| why.of(name)),
        }
    }

    /// For several pieces. `render` passes them to [`render_all`](Self::render_all).
    pub const fn of_pieces(render: Render) -> Self {
        Self { text: "", render }
    }

    pub fn render_all(
        pieces: &[Self],
        rendering: &mut Rendering<'_>,
        variables: &dyn Value,
    ) -> Result<(), Unrendered> {
        let mut pieces = pieces.iter();
        pieces.try_for_each(|piece| piece.render(rendering, variables))
    }

    /// The text, if it was given at run time.
    #[cfg(feature = "blocks")]
    pub(crate) fn text(self) -> &'a str {
        self.text
    }

    pub(crate) fn render(
        self,
        rendering: &mut Rendering<'_>,
        variables: &dyn Value,
    ) -> Result<(), Unrendered> {
        (self.render)(rendering, self.text, variables)
    }
}

impl fmt::Debug for Template<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(f)
    }
}
