//! `#[tools]` on an `impl` block, and `#[tool]` on a free function.

mod expand;
mod parse;

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::parse::Parser;
use syn::{ImplItem, ItemFn, ItemImpl, LitStr, Meta};

use self::parse::{Receiver, Tool};
use crate::syntax::{Errors, Root, cfgs, fail, plain_name, take_attributes};

pub(crate) fn expand_impl(arguments: TokenStream, mut item: ItemImpl) -> TokenStream {
    let mut errors = Errors::default();
    let (mut root, mut prefix) = (Root::default(), String::new());
    let options = syn::meta::parser(|meta| {
        if meta.path.is_ident("prefix") {
            prefix = meta.value()?.parse::<LitStr>()?.value() + "_";
        } else if !root.parse(&meta)? {
            return Err(meta.error("unknown option: use `prefix` or `crate`"));
        }
        Ok(())
    });
    errors.keep(options.parse2(arguments));

    let mut tools: Vec<Tool> = Vec::new();
    for member in &mut item.items {
        let ImplItem::Fn(function) = member else {
            continue;
        };
        let Some(attribute) = take_attributes(&mut function.attrs, &["tool"]).pop() else {
            continue;
        };
        let arguments = match attribute.meta {
            Meta::List(list) => list.tokens,
            _ => TokenStream::new(),
        };
        let tool = parse::tool(arguments, &function.attrs, &mut function.sig, &mut root);
        let tool = tool.and_then(|mut tool| {
            tool.name.insert_str(0, &prefix);
            match tools
                .iter()
                .any(|other| other.name == tool.name && other.cfgs.is_empty())
            {
                true => fail(
                    &tool.function,
                    format!("two tools are named `{}`: rename one", tool.name),
                ),
                false => Ok(tool),
            }
        });
        tools.extend(errors.keep(tool));
    }
    if tools.is_empty() && errors.is_empty() {
        errors.keep::<()>(fail(
            &item.self_ty,
            "this toolbox has no tools: mark its methods `#[tool]`",
        ));
    }

    let (generics, _, bounds) = item.generics.split_for_impl();
    let ty = &item.self_ty;
    let toolbox = expand::toolbox(
        &root,
        &tools,
        &quote!(Self::),
        &quote!(impl #generics),
        &quote!(#ty #bounds),
    );
    quote!(#item #toolbox #errors)
}

pub(crate) fn expand_function(arguments: TokenStream, mut item: ItemFn) -> TokenStream {
    let mut errors = Errors::default();
    let mut root = Root::default();
    let tool = parse::tool(arguments, &item.attrs, &mut item.sig, &mut root);
    let tool = errors.keep(tool.and_then(|tool| match tool.receiver {
        Receiver::None => Ok(tool),
        _ => fail(
            &tool.function,
            "a method is a tool only in a toolbox: put `#[tools]` on its `impl` block",
        ),
    }));
    if item.sig.receiver().is_some() {
        return quote!(#item #errors);
    }

    let function = &item.sig.ident;
    let name = format_ident!(
        "{}Tool",
        crate::describe::pascal_case(&plain_name(function)),
        span = function.span()
    );
    let summary = format!("The function [`{function}()`] as a toolbox.");
    let (visibility, cfgs) = (&item.vis, cfgs(&item.attrs));
    let toolbox = expand::toolbox(
        &root,
        tool.as_slice(),
        &TokenStream::new(),
        &quote!(impl),
        &quote!(#name),
    );
    quote! {
        #item
        #cfgs
        #[doc = #summary]
        #[derive(::core::clone::Clone, ::core::marker::Copy, ::core::fmt::Debug)]
        #visibility struct #name;
        #cfgs #toolbox
        #errors
    }
}
