//! A template with the code that renders it, so that a program whose templates have no variables
//! does not link the parser.

#![allow(missing_docs, reason = "only generated code names these")]

use core::fmt;

use super::{Rendering, Unrendered, Value};

#[derive(Clone, Copy)]
pub struct Template<'a> {
    text: &'a str,
    render: fn(&mut Rendering<'_>, &str, &dyn Value) -> Result<(), Unrendered>,
}

impl<'a> Template<'a> {
    pub const fn new(text: &'a str) -> Self {
        Self {
            text,
            render: |rendering, text, variables| rendering.template(text, variables),
        }
    }

    /// For a text that would render as itself.
    pub const fn literal(text: &'a str) -> Self {
        Self {
            text,
            render: |rendering, text, _| Ok(rendering.out.write_str(text)?),
        }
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
