//! The attributes and derives of `bespeak`. Depend on that crate, which
//! re-exports and documents them.
//!
//! Each macro parses, validates and then expands. After a mistake it still emits what it can, so that
//! one mistake gives one message.

#![forbid(unsafe_code)]
#![allow(
    missing_docs,
    reason = "documented where they are re-exported, with examples that run"
)]

mod describe;
mod service;
mod structured;
mod syntax;
mod template;
mod tools;

use proc_macro::TokenStream;
use syn::parse_macro_input;

#[proc_macro_attribute]
pub fn service(arguments: TokenStream, item: TokenStream) -> TokenStream {
    service::expand(arguments.into(), parse_macro_input!(item)).into()
}

#[proc_macro_attribute]
pub fn tools(arguments: TokenStream, item: TokenStream) -> TokenStream {
    tools::expand_impl(arguments.into(), parse_macro_input!(item)).into()
}

#[proc_macro_attribute]
pub fn tool(arguments: TokenStream, item: TokenStream) -> TokenStream {
    tools::expand_function(arguments.into(), parse_macro_input!(item)).into()
}

#[proc_macro_derive(Describe, attributes(describe, serde))]
pub fn describe(item: TokenStream) -> TokenStream {
    describe::expand(&parse_macro_input!(item)).into()
}

#[proc_macro_derive(Template, attributes(template, display))]
pub fn template(item: TokenStream) -> TokenStream {
    structured::expand(&parse_macro_input!(item)).into()
}
