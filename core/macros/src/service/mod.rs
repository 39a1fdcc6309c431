//! `#[service]`.

mod expand;
mod parse;
mod validate;

pub(crate) use expand::{value_of, value_traits};
use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::Parser;
use syn::{ItemTrait, TraitItem, TraitItemFn};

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
    resolve_resumed(&mut methods, &mut errors);
    let service = item
        .generics
        .params
        .is_empty()
        .then(|| expand::service(&root, &item, &shared, &methods));
    quote!(#item #service #errors)
}

/// Gives each `#[resumes]` method the parameters of the method that it names.
fn resolve_resumed(methods: &mut [(TraitItemFn, Option<validate::Checked>)], errors: &mut Errors) {
    for index in 0..methods.len() {
        let Some(mut checked) = methods[index].1.take() else {
            continue;
        };
        if let Some(name) = &checked.method.options.resumes {
            // A method that failed its own checks has been reported already.
            let has_failed = |(function, checked): &(TraitItemFn, Option<_>)| {
                function.sig.ident == *name && checked.is_none()
            };
            if checked.method.signature.ident != *name && methods.iter().any(has_failed) {
                continue;
            }
            let others = methods.iter().filter_map(|other| other.1.as_ref());
            let others = others.map(|other| &other.method);
            let Some(original) = errors.keep(validate::resumed(&checked.method, name, others))
            else {
                continue;
            };
            checked.method.options.parameters = original.options.parameters.clone();
        }
        methods[index].1 = Some(checked);
    }
}
