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
//!
//! # Blocks
//!
//! A template that opts in also has conditions and loops: `#[user(blocks, "…")]`,
//! `Prompt::with_blocks`, `Builder::blocks` or `render_blocks`. Without `std` they need the
//! `blocks` feature.
//!
//! | Written | Means |
//! |---|---|
//! | `{{#if a}} … {{else if b}} … {{else}} … {{/if}}` | the first branch whose variable is not `false`, `None`, zero or empty |
//! | `{{#unless a}} … {{/unless}}` | the opposite |
//! | `{{#each items as \|item\|}} … {{else}} … {{/each}}` | the body for each item, or else the other branch |
//! | `{{#each items}} … {{/each}}` | the same; the item is `{{this}}`, its field `{{name}}`, and a variable `{{../name}}` |
//! | `{{@index}}`, `{{@number}}`, `{{@key}}`, `@first`, `@last` | the item's place, from 0 or from 1; its key; whether it is at an end |
//!
//! A line that has only tags leaves no line behind.

#[cfg(feature = "blocks")]
mod blocks;
mod clock;
mod select;
pub(crate) mod source;
pub(crate) mod structured;
mod syntax;
pub(crate) mod value;

use core::fmt;

use bespeak_syntax::{CLOCK_VARIABLES, Piece};
pub use clock::DateTime;
#[cfg(any(feature = "alloc", feature = "chrono", feature = "jiff"))]
pub(crate) use clock::days_in_month;
pub(crate) use clock::{Clock, SYSTEM_CLOCK};
use serde::Serialize;
pub(crate) use source::Template;
pub(crate) use syntax::Syntax;
pub(crate) use value::{Displayed, Named, Rendering, Unrendered, Value};

use crate::error::error;
use crate::{Limits, Result};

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
    render_template(out, Template::new(template), variables, now)
}

/// Like [`render`], for a template with [blocks](self#blocks). The result may be as long as a
/// [transcript](Limits::transcript_bytes) is by default.
///
/// ```
/// let order = serde_json::json!({ "items": ["tea", "milk"] });
/// let template = "{{#each items}}{{@number}}. {{this}}\n{{/each}}{{#if note}}Note: {{note}}{{/if}}";
/// assert_eq!(bespeak::template::render_blocks(template, &order)?, "1. tea\n2. milk");
/// # Ok::<(), bespeak::Error>(())
/// ```
#[cfg(all(feature = "alloc", feature = "blocks"))]
pub fn render_blocks(template: &str, variables: &impl Serialize) -> Result<alloc::string::String> {
    /// Nested loops can make a short template write more than memory holds.
    struct Bounded(alloc::string::String);

    impl fmt::Write for Bounded {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            if self.0.len() + text.len() > Limits::new().transcript_bytes() {
                return Err(fmt::Error);
            }
            self.0.write_str(text)
        }
    }
    let mut text = Bounded(alloc::string::String::new());
    render_blocks_to(
        &mut text,
        template,
        variables,
        SYSTEM_CLOCK.map(|now| now()),
    )?;
    Ok(text.0)
}

/// Like [`render_to`], for a template with [blocks](self#blocks).
#[cfg(feature = "blocks")]
pub fn render_blocks_to(
    out: &mut dyn fmt::Write,
    template: &str,
    variables: &impl Serialize,
    now: Option<DateTime>,
) -> Result<()> {
    render_template(out, Template::with_blocks(template), variables, now)
}

#[inline]
fn render_template(
    out: &mut dyn fmt::Write,
    template: Template<'_>,
    variables: &dyn Value,
    now: Option<DateTime>,
) -> Result<()> {
    let clock = Clock::stopped(now);
    let mut rendering = Rendering::new(out, &clock, true, &Limits::new());
    let rendered = template.render(&mut rendering, variables);
    rendered.map_err(|unrendered| match unrendered {
        Unrendered::Failed(error) => error,
        _ => error!(BufferFull, "the rendered template does not fit"),
    })
}

impl Rendering<'_> {
    /// Renders `template`. It fails only with `Sink` or `Failed`.
    pub(crate) fn template(
        &mut self,
        template: &str,
        variables: &dyn Value,
    ) -> Result<(), Unrendered> {
        require_text(template)?;
        bespeak_syntax::parse(template).try_for_each(|piece| {
            let piece = match piece {
                Piece::Literal(text) => Template::literal(text),
                Piece::Variable(name) if CLOCK_VARIABLES.contains(&name) => Template::clock(name),
                Piece::Variable(path) => Template::variable(path),
            };
            piece.render(self, variables)
        })
    }

    /// Writes the clock's variable of this name.
    fn now(&mut self, name: &str) -> Result<(), Unrendered> {
        let [date_only, time_only, _] = CLOCK_VARIABLES;
        let now = self.clock.now().ok_or(Unrendered::NoClock)?;
        let (has_date, has_time) = (name != time_only, name != date_only);
        Ok(now.write(self.out, has_date, has_time)?)
    }
}

#[inline]
fn require_text(template: &str) -> Result<(), Unrendered> {
    match template.trim_start_matches('\u{feff}').trim_ascii() {
        "" => Err(error!(Template, "the template is empty").into()),
        _ => Ok(()),
    }
}
