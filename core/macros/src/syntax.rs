//! Small questions about syntax that all the macros ask.

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::{Attribute, Error, Expr, GenericArgument, Lit, Meta, Pat, PathArguments, Result, Type};

/// Collects errors, so that all of them are shown.
#[derive(Default)]
pub(crate) struct Errors(Vec<Error>);

impl Errors {
    pub(crate) fn keep<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.0.push(error)).ok()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl ToTokens for Errors {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(self.0.iter().map(Error::to_compile_error));
    }
}

pub(crate) fn fail<T>(at: impl ToTokens, message: impl std::fmt::Display) -> Result<T> {
    Err(Error::new_spanned(at, message))
}

/// The path of the `bespeak` crate, which `crate = path` changes.
#[derive(Clone)]
pub(crate) struct Root(TokenStream);

impl Default for Root {
    fn default() -> Self {
        Self(quote!(::bespeak))
    }
}

impl Root {
    pub(crate) fn at(path: &syn::Path) -> Self {
        Self(path.to_token_stream())
    }

    /// Takes `meta` if it is `crate = path`.
    pub(crate) fn parse(&mut self, meta: &ParseNestedMeta<'_>) -> Result<bool> {
        let is_crate = meta.path.is_ident("crate");
        if is_crate {
            *self = Self::at(&meta.value()?.parse()?);
        }
        Ok(is_crate)
    }

    pub(crate) fn private(&self) -> TokenStream {
        quote!(#self::__private)
    }
}

impl ToTokens for Root {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.0.to_tokens(tokens);
    }
}

/// A name that cannot clash with the user's.
pub(crate) fn local(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

/// Removes and returns the attributes that have one of `names`.
pub(crate) fn take_attributes(attributes: &mut Vec<Attribute>, names: &[&str]) -> Vec<Attribute> {
    let is_wanted =
        |attribute: &mut Attribute| names.iter().any(|name| attribute.path().is_ident(name));
    attributes.extract_if(.., is_wanted).collect()
}

pub(crate) fn attribute_name(attribute: &Attribute) -> String {
    attribute.path().to_token_stream().to_string()
}

pub(crate) fn cfgs(attributes: &[Attribute]) -> TokenStream {
    let cfgs = attributes
        .iter()
        .filter(|attribute| attribute.path().is_ident("cfg"));
    quote!(#(#cfgs)*)
}

/// The doc comment, with each line trimmed.
pub(crate) fn docs(attributes: &[Attribute]) -> String {
    let comments = attributes
        .iter()
        .filter_map(|attribute| match &attribute.meta {
            Meta::NameValue(pair) if pair.path.is_ident("doc") => string_literal(&pair.value),
            _ => None,
        });
    let text = comments.collect::<Vec<_>>().join("\n");
    text.trim()
        .lines()
        .map(str::trim)
        .collect::<Vec<_>>()
        .join("\n")
}

fn string_literal(expression: &Expr) -> Option<String> {
    match expression {
        Expr::Lit(syn::ExprLit {
            lit: Lit::Str(text),
            ..
        }) => Some(text.value()),
        _ => None,
    }
}

pub(crate) fn parameter_name(pattern: &Pat) -> Result<Ident> {
    match pattern {
        Pat::Ident(binding) => Ok(binding.ident.clone()),
        other => fail(other, "give this parameter a plain name"),
    }
}

/// Without `r#`.
pub(crate) fn plain_name(ident: &Ident) -> String {
    ident.unraw().to_string()
}

/// Sees through the invisible group that a `macro_rules!` puts around a type.
fn ungrouped(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => ungrouped(&group.elem),
        Type::Paren(paren) => ungrouped(&paren.elem),
        other => other,
    }
}

/// `T`, given `&T` or `&mut T`.
pub(crate) fn referent(ty: &Type) -> Option<&Type> {
    match ungrouped(ty) {
        Type::Reference(reference) => Some(ungrouped(&reference.elem)),
        _ => None,
    }
}

/// The last name in a type's path, and its first type argument.
pub(crate) fn last_segment(ty: &Type) -> Option<(String, Option<&Type>)> {
    let Type::Path(path) = ungrouped(ty) else {
        return None;
    };
    let segment = path.path.segments.last()?;
    let argument = match &segment.arguments {
        PathArguments::AngleBracketed(list) => {
            list.args.iter().find_map(|argument| match argument {
                GenericArgument::Type(ty) => Some(ty),
                _ => None,
            })
        }
        _ => None,
    };
    Some((segment.ident.to_string(), argument))
}

/// `T`, given `wrapper<T>`.
pub(crate) fn unwrapped<'a>(ty: &'a Type, wrapper: &str) -> Option<&'a Type> {
    last_segment(ty).filter(|(name, _)| name == wrapper)?.1
}

/// The type with `'_` for each named lifetime, to use it outside its function.
pub(crate) fn without_lifetimes(tokens: TokenStream) -> TokenStream {
    let mut is_lifetime = false;
    let erase = |token| {
        let token = match token {
            TokenTree::Ident(name) if is_lifetime => Ident::new("_", name.span()).into(),
            TokenTree::Group(group) => {
                Group::new(group.delimiter(), without_lifetimes(group.stream())).into()
            }
            other => other,
        };
        is_lifetime = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '\'');
        token
    };
    tokens.into_iter().map(erase).collect()
}

pub(crate) fn mentions(tokens: TokenStream, word: &str) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(name) => name == word,
        TokenTree::Group(group) => mentions(group.stream(), word),
        _ => false,
    })
}
