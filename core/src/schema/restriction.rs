//! The rules that few programs have: bounds on a number, and the form of a text.

#![allow(missing_docs, reason = "only generated code names these")]

use core::fmt::{Result, Write};

use bespeak_syntax::json::Writer;

use super::{Keyword, Rules};
use crate::json::Decimal;

/// A rule together with its code, so that a program that has no such rule does not link it.
#[derive(Debug)]
pub struct Restriction {
    /// What a dialect must take for it to be sent as a keyword, and not in words.
    pub(super) keyword: Keyword,
    pub(super) tighten: for<'a> fn(&mut Rules<'a>, &Rules<'a>),
    pub(super) allows_number: fn(&Rules<'_>, Decimal<'_>) -> bool,
    /// The same for a number in JSON, which only bounds need to take apart.
    pub(super) allows_json_number: fn(&Rules<'_>, &str) -> bool,
    /// Without an allocator a string cannot be unescaped to be checked, and that is left to its type.
    #[cfg(feature = "alloc")]
    pub(super) allows_text: fn(&Self, &str) -> bool,
    /// Writes it as it follows the name of the type, with a leading space.
    pub(super) write_words: fn(&Self, &Rules<'_>, &mut dyn Write) -> Result,
    pub(super) write_keywords: fn(&Self, &Rules<'_>, &mut Writer<&mut dyn Write>) -> Result,
    /// The regular expression, or the name of the format.
    form: &'static str,
    /// What a text in the format is, with an example.
    words: &'static str,
}

impl Restriction {
    /// The bounds themselves are in the [`Rules`].
    pub(super) const BOUNDS: &Self = &Self {
        keyword: Keyword::Range,
        tighten: |rules, other| rules.tighten_bounds(other),
        allows_number: |rules, number| rules.is_within_bounds(number),
        allows_json_number: |rules, json| rules.is_within_bounds(Decimal::new(json)),
        #[cfg(feature = "alloc")]
        allows_text: |_, _| true,
        write_words: |_, rules, out| rules.write_bounds(out),
        write_keywords: |_, rules, json| rules.write_bound_keywords(json),
        form: "",
        words: "",
    };

    /// Bounds that the type checks by itself, so that the code that compares numbers is not linked.
    pub(super) const RANGE_OF_TYPE: &Self = &Self {
        tighten: |_, _| {},
        allows_number: |_, _| true,
        allows_json_number: |_, _| true,
        ..*Self::BOUNDS
    };

    /// A text of a format that its type checks. `parses` only spares the model a vague complaint.
    #[cfg_attr(not(feature = "alloc"), expect(unused_variables))]
    pub(super) const fn format(
        name: &'static str,
        words: &'static str,
        parses: fn(&Self, &str) -> bool,
    ) -> Self {
        Self {
            keyword: match name.as_bytes() {
                b"ipv4" | b"ipv6" => Keyword::Format,
                _ => Keyword::CustomFormat,
            },
            // A field's pattern comes before the format of its type.
            tighten: |rules, other| rules.restriction = rules.restriction.or(other.restriction),
            allows_number: |_, _| true,
            allows_json_number: |_, _| true,
            #[cfg(feature = "alloc")]
            allows_text: parses,
            write_words: |this, _, out| write!(out, " ({})", this.words),
            write_keywords: |this, _, json| {
                json.key("format")?;
                json.string(this.form)
            },
            form: name,
            words,
        }
    }

    pub const fn pattern(regex: &'static str, is_simple: bool) -> Self {
        Self {
            keyword: if is_simple {
                Keyword::Pattern
            } else {
                Keyword::ComplexPattern
            },
            #[cfg(feature = "alloc")]
            allows_text: |this, text| {
                let pattern = super::pattern::Pattern::new(this.form);
                pattern.and_then(|pattern| pattern.is_match(text)) != Some(false)
            },
            write_words: |this, _, out| write!(out, " (pattern: {})", this.form),
            write_keywords: |this, _, json| {
                json.key("pattern")?;
                json.string(this.form)
            },
            ..Self::format(regex, "", |_, _| true)
        }
    }
}
