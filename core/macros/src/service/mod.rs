//! `#[service]`.

mod expand;
mod parse;
mod validate;

pub(crate) use expand::{value_of, value_traits};
use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::Parser;
use syn::{ItemTrait, TraitItem};

use crate::syntax::{Errors, Root, fail};

pub(crate) fn expand(arguments: TokenStream, mut item: ItemTrait) -> TokenStream {
    let mut errors = Errors::default();
    let mut root = Root::default();
    let options = syn::meta::parser(|meta| match root.parse(&meta)? {
        true => Ok(()),
        false => Err(meta.error("unknown option: `#[service]` takes only `crate = path`")),
    });
    errors.keep(options.parse2(arguments));
    if !item.generics.params.is_empty() {
        errors.keep::<()>(fail(
            &item.generics,
            "a service cannot be generic: make its methods generic instead",
        ));
    }
    let shared = errors
        .keep(parse::shared(&mut item.attrs))
        .unwrap_or_default();

    let mut methods = Vec::new();
    for member in &mut item.items {
        match member {
            TraitItem::Fn(function) if function.default.is_some() => {
                errors.keep(parse::ordinary(function));
            }
            TraitItem::Fn(function) => {
                let method = parse::method(function);
                let checked = method.and_then(|method| validate::method(method, &shared));
                methods.push((function.clone(), errors.keep(checked)));
            }
            TraitItem::Const(constant) if constant.default.is_some() => {}
            other => drop(errors.keep::<()>(fail(other, "a service can only declare methods"))),
        }
    }
    let service = item
        .generics
        .params
        .is_empty()
        .then(|| expand::service(&root, &item, &shared, &methods));
    quote!(#item #service #errors)
}
