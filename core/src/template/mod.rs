//! Prompt templates at run time. The macros check and render the very same syntax.
//!
//! | Written | Means |
//! |---|---|
//! | `{{name}}`, `{{ name }}` | a variable |
//! | `{{order.id}}`, `{{items.0}}` | a field, an entry or an item of one |
//! | `{{current_date}}`, `{{current_time}}`, `{{current_date_time}}` | the clock |
//! | `\{{` | a literal `{{` |
//! | `\\{{name}}` | a backslash, and then a variable |
//!
//! Anything else, JSON included, is left alone. Text renders as it is, lists as `[a, b]`, and structs
//! and maps as JSON. What a variable holds is never read as a template.

mod clock;
mod select;
pub(crate) mod source;
pub(crate) mod value;

use core::fmt;

use bespeak_syntax::{CLOCK_VARIABLES, Piece};
pub use clock::DateTime;
#[cfg(any(feature = "alloc", feature = "chrono", feature = "jiff"))]
pub(crate) use clock::days_in_month;
pub(crate) use clock::{Clock, SYSTEM_CLOCK};
use serde::Serialize;
pub(crate) use source::Template;
pub(crate) use value::{Displayed, Named, Rendering, Unrendered, Value};

use crate::Result;
use crate::error::error;

/// Renders `template` with the fields or entries of `variables`, and the system's clock in UTC.
/// A variable that is missing or null is an error.
///
/// ```
/// let order = serde_json::json!({ "order": { "id": 7, "items": ["tea", "milk"] } });
/// let text = bespeak::template::render("Order {{order.id}}: {{order.items}}", &order)?;
/// assert_eq!(text, "Order 7: [tea, milk]");
/// # Ok::<(), bespeak::Error>(())
/// ```
#[cfg(feature = "alloc")]
pub fn render(template: &str, variables: &impl Serialize) -> Result<alloc::string::String> {
    let mut text = alloc::string::String::new();
    render_to(
        &mut text,
        template,
        variables,
        SYSTEM_CLOCK.map(|now| now()),
    )?;
    Ok(text)
}

/// Like `render`, but into `out`, and with `now` as the time.
pub fn render_to(
    out: &mut dyn fmt::Write,
    template: &str,
    variables: &impl Serialize,
    now: Option<DateTime>,
) -> Result<()> {
    let mut rendering = Rendering {
        out,
        clock: &Clock::stopped(now),
        null_is_error: true,
    };
    rendering
        .template(template, variables)
        .map_err(|unrendered| match unrendered {
            Unrendered::Failed(error) => error,
            _ => error!(BufferFull, "the rendered template does not fit"),
        })
}

/// The variables of `template`, with their fields.
pub(crate) fn variables(template: &str) -> impl Iterator<Item = &str> {
    bespeak_syntax::parse(template).filter_map(|piece| match piece {
        Piece::Variable(path) => Some(path),
        Piece::Literal(_) => None,
    })
}

pub(crate) fn uses_clock(template: &str) -> bool {
    variables(template).any(|path| CLOCK_VARIABLES.contains(&path))
}

impl Rendering<'_> {
    /// Renders `template`. It fails only with `Sink` or `Failed`.
    pub(crate) fn template(
        &mut self,
        template: &str,
        variables: &dyn Value,
    ) -> Result<(), Unrendered> {
        if template
            .trim_start_matches('\u{feff}')
            .trim_ascii()
            .is_empty()
        {
            return Err(Unrendered::Failed(error!(
                Template,
                "the template is empty"
            )));
        }
        bespeak_syntax::parse(template).try_for_each(|piece| match piece {
            Piece::Literal(text) => Ok(self.out.write_str(text)?),
            Piece::Variable(path) => self.variable(path, variables).map_err(|why| why.of(path)),
        })
    }

    fn variable(&mut self, path: &str, variables: &dyn Value) -> Result<(), Unrendered> {
        let Some(index) = CLOCK_VARIABLES.iter().position(|name| *name == path) else {
            return variables.render(path, self);
        };
        let now = self.clock.now().ok_or(Unrendered::NoClock)?;
        Ok(now.write(self.out, index != 1, index != 0)?)
    }
}
