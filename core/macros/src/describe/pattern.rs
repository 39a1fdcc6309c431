//! `#[describe(pattern = "…")]`.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::{LitStr, Result};

use crate::syntax::fail;

/// A regular expression that means the same to bespeak and to JSON Schema.
pub(super) struct Pattern(LitStr);

impl Parse for Pattern {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let literal: LitStr = input.parse()?;
        let regex = literal.value();
        if let Err(cause) = regex_lite::Regex::new(&regex) {
            return fail(literal, format!("this pattern cannot be checked: {cause}"));
        }
        let (syntax, escaped) = split_escapes(&regex);
        if syntax.replace("(?:", "").contains("(?") || escaped.contains(['A', 'z', '<', '>']) {
            return fail(
                literal,
                r"JSON Schema's patterns have no flags, group names, `\A`, `\z`, `\<` or `\>`",
            );
        }
        Ok(Self(literal))
    }
}

impl Pattern {
    pub(super) fn span(&self) -> Span {
        self.0.span()
    }

    /// An expression of type `&'static Restriction`.
    pub(super) fn restriction(&self, private: &TokenStream) -> TokenStream {
        let (regex, is_simple) = (&self.0, self.is_simple());
        quote!(const { &#private::Restriction::pattern(#regex, #is_simple) })
    }

    /// Whether a server such as llama.cpp can turn it into a grammar. It refuses the request if not.
    fn is_simple(&self) -> bool {
        let (syntax, escaped) = split_escapes(&self.0.value());
        let Some(inner) = syntax
            .strip_prefix('^')
            .and_then(|rest| rest.strip_suffix('$'))
        else {
            return false;
        };
        // In a grammar, `.` and `[^…]` also match the quote that should end the string.
        let other_syntax = ["^", "$", ".", "(?", "*?", "+?", "??", "}?"];
        let mut classes = inner
            .split('[')
            .skip(1)
            .filter_map(|rest| rest.split(']').next());
        !other_syntax.iter().any(|part| inner.contains(part))
            && !classes.any(|class| class.contains('\\'))
            && escaped
                .chars()
                .all(|character| "^$.[]()|{}*+?".contains(character))
    }
}

/// `regex` with just the backslash of each escape, and the characters that were escaped.
fn split_escapes(regex: &str) -> (String, String) {
    let (mut syntax, mut escaped) = (String::new(), String::new());
    let mut characters = regex.chars();
    while let Some(character) = characters.next() {
        if character == '\\' {
            escaped.extend(characters.next());
        }
        syntax.push(character);
    }
    (syntax, escaped)
}
