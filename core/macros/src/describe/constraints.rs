//! `#[describe(…)]` on a field or a tool's parameter.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::meta::ParseNestedMeta;
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Attribute, Expr, Lit, LitStr, Result, Token, Type};

use super::pattern::Pattern;
use crate::syntax::{Root, docs, fail};

#[derive(Default)]
pub(crate) struct Constraints {
    pub(crate) description: String,
    pub(crate) described_as: Option<Type>,
    pub(crate) is_flattened: bool,
    min: Option<(Span, String)>,
    max: Option<(Span, String)>,
    min_len: Option<Expr>,
    max_len: Option<Expr>,
    pub(super) pattern: Option<Pattern>,
    allowed: Option<Allowed>,
}

struct Allowed {
    span: Span,
    are_strings: bool,
    values: Vec<String>,
}

impl Constraints {
    pub(crate) fn parse(attributes: &[Attribute]) -> Result<Self> {
        let mut constraints = Self {
            description: docs(attributes),
            ..Self::default()
        };
        for attribute in attributes
            .iter()
            .filter(|attribute| attribute.path().is_ident("describe"))
        {
            attribute.parse_nested_meta(|meta| constraints.add(&meta))?;
            constraints.check(attribute)?;
        }
        Ok(constraints)
    }

    /// For a variant, which takes no constraints.
    pub(crate) fn description_only(attributes: &[Attribute]) -> Result<String> {
        let constraints = Self::parse(attributes)?;
        let has_more = constraints.has_bounds()
            || constraints.allowed.is_some()
            || constraints.described_as.is_some();
        match attributes
            .iter()
            .find(|attribute| has_more && attribute.path().is_ident("describe"))
        {
            Some(attribute) => fail(
                attribute,
                "a variant takes only `description`: put constraints on its fields",
            ),
            None => Ok(constraints.description),
        }
    }

    fn add(&mut self, meta: &ParseNestedMeta<'_>) -> Result<()> {
        let span = meta.path.span();
        match &*meta.path.to_token_stream().to_string() {
            "description" => self.description = meta.value()?.parse::<LitStr>()?.value(),
            "as" => self.described_as = Some(meta.value()?.parse()?),
            "min" => self.min = Some((span, number(meta.value()?)?)),
            "max" => self.max = Some((span, number(meta.value()?)?)),
            "min_len" => self.min_len = Some(meta.value()?.parse()?),
            "max_len" => self.max_len = Some(meta.value()?.parse()?),
            "pattern" => self.pattern = Some(meta.value()?.parse()?),
            "one_of" => self.allowed = Some(allowed(meta.value()?, span)?),
            _ => {
                let known = "`description`, `min`, `max`, `min_len`, `max_len`, `pattern`, `one_of` or `as`";
                return Err(meta.error(format!("unknown option: use {known}")));
            }
        }
        Ok(())
    }

    fn has_bounds(&self) -> bool {
        self.min.is_some()
            || self.max.is_some()
            || self.min_len.is_some()
            || self.max_len.is_some()
            || self.pattern.is_some()
    }

    fn check(&self, attribute: &Attribute) -> Result<()> {
        let value = |bound: &Option<(Span, String)>| bound.as_ref()?.1.parse::<f64>().ok();
        match (value(&self.min), value(&self.max)) {
            (Some(min), Some(max)) if min > max => {
                fail(attribute, "no value can fit: `min` is above `max`")
            }
            _ if self.has_bounds() && self.allowed.is_some() => {
                fail(attribute, "`one_of` says it all: remove the bounds")
            }
            _ => Ok(()),
        }
    }

    /// An expression of type `Member`.
    pub(crate) fn member(&self, root: &Root, name: &str, ty: &TokenStream) -> TokenStream {
        let private = root.private();
        let ty = self
            .described_as
            .as_ref()
            .map_or(ty.clone(), ToTokens::to_token_stream);
        let own = quote_spanned!(ty.span()=> <#ty as #root::Describe>::SCHEMA);
        let node = |kind, members| quote!(#root::schema::Schema::new(#private::Kind::#kind, const { &[#members] }));
        let schema = if let Some(Allowed {
            are_strings,
            values,
            ..
        }) = &self.allowed
        {
            let kind = if *are_strings {
                quote!(Choice)
            } else {
                quote!(Literal)
            };
            let choice = node(kind, quote!(#(#private::Member::value(#values)),*));
            let optional = node(
                quote!(Optional),
                quote!(#private::Member::new("", || const { &#choice })),
            );
            quote!(if #own.is_nullable() { const { &#optional } } else { const { &#choice } })
        } else if self.has_bounds() {
            let [min, max] = [&self.min, &self.max].map(|bound| bound.iter().map(|(_, text)| text));
            let [min_len, max_len] = [&self.min_len, &self.max_len].map(Option::iter);
            let pattern = self
                .pattern
                .iter()
                .map(|pattern| pattern.restriction(&private));
            let rules = quote!(#private::Rules::NONE #(.min(#min))* #(.max(#max))* #(.min_len(#min_len))* #(.max_len(#max_len))* #(.restricted(#pattern))*);
            let wrapper = node(quote!(Wrapper), quote!(#private::Member::of::<#ty>()));
            quote!(const { &#wrapper.ruled(const { &#rules }) })
        } else {
            own.clone()
        };
        let (checks, description) = (self.checks(&own, ty.span()), &self.description);
        quote!(#private::Member::new(#name, || { #checks #schema }).described(#description))
    }

    /// Compile-time assertions that each constraint suits the type, which a macro cannot see.
    fn checks(&self, schema: &TokenStream, ty: Span) -> TokenStream {
        let bound = self
            .min
            .as_ref()
            .or(self.max.as_ref())
            .map(|(span, _)| *span);
        let length = self
            .min_len
            .as_ref()
            .or(self.max_len.as_ref())
            .map(Spanned::span);
        let allowed = |strings| {
            (self.allowed.as_ref())
                .filter(|allowed| allowed.are_strings == strings)
                .map(|allowed| allowed.span)
        };
        let checks = [
            (
                bound,
                quote!(essence().is_number),
                "`min` and `max` are for numbers: use `min_len` and `max_len` for a length",
            ),
            (
                length,
                quote!(essence().has_length),
                "`min_len` and `max_len` are for text, lists and maps",
            ),
            (
                allowed(true),
                quote!(essence().is_text),
                "`one_of` lists strings, but this is no text",
            ),
            (
                allowed(false),
                quote!(essence().is_number),
                "`one_of` lists numbers, but this is no number",
            ),
            (
                self.pattern.as_ref().map(Pattern::span),
                quote!(takes_pattern),
                "`pattern` is for text, whose type has no pattern already",
            ),
            (
                self.is_flattened.then_some(ty),
                quote!(has_keys),
                "only a struct, a map or an enum whose variants are all objects can be flattened, or stand under an internal tag",
            ),
        ];
        let checks = checks.into_iter().filter_map(|(span, test, message)| {
            Some(quote_spanned!(span?=> const { ::core::assert!(#schema.#test(), #message) };))
        });
        checks.collect()
    }
}

/// A number literal, as JSON.
fn number(input: ParseStream<'_>) -> Result<String> {
    match input.parse()? {
        Lit::Int(number) => Ok(number.base10_digits().into()),
        Lit::Float(number) => Ok(number.base10_digits().trim_end_matches('.').into()),
        other => fail(other, "expected a number"),
    }
}

fn allowed(input: ParseStream<'_>, span: Span) -> Result<Allowed> {
    let list;
    syn::bracketed!(list in input);
    let are_strings = list.peek(LitStr);
    let string = |input: ParseStream<'_>| Ok(input.parse::<LitStr>()?.value());
    let values = Punctuated::<_, Token![,]>::parse_terminated_with(
        &list,
        if are_strings { string } else { number },
    )?;
    if values.is_empty() {
        return Err(syn::Error::new(span, "no value can fit: list at least one"));
    }
    Ok(Allowed {
        span,
        are_strings,
        values: values.into_iter().collect(),
    })
}
