//! A toolbox's specifications and its dispatch.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::Type;
use syn::spanned::Spanned;

use super::parse::{Parameter, Receiver, Source, Tool};
use crate::syntax::{Root, last_segment, local, referent, unwrapped, without_lifetimes};

/// `opening` and `target` are what stands before and after the trait's name.
pub(super) fn toolbox(
    root: &Root,
    tools: &[Tool],
    path: &TokenStream,
    opening: &TokenStream,
    target: &TokenStream,
) -> TokenStream {
    let private = root.private();
    let specs = tools.iter().map(|tool| spec(root, tool));
    let specs = quote!(const SPECS: &'static [#root::tool::ToolSpec<'static>] = &[#(#specs),*];);
    let calls = tools.iter().map(|tool| call(&private, tool, path));
    let (invocation, index) = (local("invocation"), local("index"));
    let dispatch = |receiver| {
        quote! {
            #[allow(unused_imports, unused_assignments, clippy::let_unit_value, clippy::unit_arg)]
            fn call(#receiver, #invocation: &mut #root::tool::Invocation<'_>) -> #root::Result<()> {
                use #private::AlwaysSucceeds as _;
                #(#calls)*
                #invocation.fail("There is no such tool.")
            }
        }
    };
    if tools
        .iter()
        .any(|tool| tool.receiver == Receiver::Exclusive)
    {
        let dispatch = dispatch(quote!(&mut self));
        return quote!(#opening #private::ToolsMut for #target { #specs #dispatch });
    }
    let dispatch = dispatch(quote!(&self));
    quote! {
        #opening #root::tool::Tools for #target {
            fn spec(&self, #index: usize) -> ::core::option::Option<#root::tool::ToolSpec<'_>> {
                #[allow(clippy::redundant_static_lifetimes)]
                #specs
                SPECS.get(#index).copied()
            }

            #dispatch
        }
    }
}

fn spec(root: &Root, tool: &Tool) -> TokenStream {
    let private = root.private();
    let Tool {
        name,
        description,
        hints,
        cfgs,
        ..
    } = tool;
    let mut members = Vec::new();
    let mut needs = TokenStream::new();
    for Parameter { name, ty, source } in &tool.parameters {
        match source {
            Source::Model {
                constraints,
                default,
            } => {
                let member = constraints.member(root, name, &Passing::of(&private, ty).read_as);
                let optional = default
                    .as_ref()
                    .map(|_| quote!(.present(#private::Presence::Optional)));
                members.push(quote!(#member #optional));
            }
            Source::MemoryId if unwrapped(ty, "Option").is_none() => {
                needs.extend(quote!(.with_memory_id()))
            }
            Source::Context {
                ty,
                is_optional: false,
            } => needs.extend(quote!(.with_context::<#ty>())),
            Source::MemoryId | Source::Call | Source::Context { .. } => {}
        }
    }
    let direct = tool.is_direct.then(|| quote!(.with_direct_return()));
    let schema = quote!(#root::schema::Schema::new(#private::Kind::Object { closed: false }, const { &[#(#members),*] }));
    quote! {
        #cfgs
        #root::tool::ToolSpec::new(#name, #description, #root::schema::SchemaRef::from_static(const { &#schema }))
            #needs #direct.with_hints(#root::tool::Hints::new() #hints)
    }
}

/// Dispatch is by name, since `cfg` can shift the indices.
fn call(private: &TokenStream, tool: &Tool, path: &TokenStream) -> TokenStream {
    let invocation = local("invocation");
    let mut statements = TokenStream::new();
    let mut arguments: Vec<_> = (tool.receiver != Receiver::None)
        .then(|| quote!(self))
        .into_iter()
        .collect();
    for (index, Parameter { name, ty, source }) in tool.parameters.iter().enumerate() {
        let value = local(&format!("argument{index}"));
        let Passing { read_as, adapter } = Passing::of(private, ty);
        let (read, adapter) = match source {
            Source::Model { default: None, .. } => (
                quote_spanned!(ty.span()=> #invocation.argument::<#read_as>(#name)?),
                adapter,
            ),
            Source::Model {
                default: Some(default),
                ..
            } => {
                let is_text = matches!(
                    **default,
                    syn::Expr::Lit(syn::ExprLit {
                        lit: syn::Lit::Str(_),
                        ..
                    })
                );
                let convert = is_text.then(|| quote!(.into()));
                let given = quote_spanned!(ty.span()=> #invocation.optional::<#read_as>(#name)?);
                (quote!(#given.unwrap_or_else(|| #default #convert)), adapter)
            }
            Source::Call => {
                arguments.push(quote_spanned!(ty.span()=> &mut *#invocation));
                continue;
            }
            Source::MemoryId => {
                let extract = quote_spanned!(ty.span()=> #private::FromMemoryId::extract(#invocation.scope().memory_id())?);
                (extract, TokenStream::new())
            }
            Source::Context { ty, is_optional } => {
                let handle = if *is_optional {
                    quote!(.ok())
                } else {
                    quote!(?)
                };
                (
                    quote!(#invocation.scope().context::<#ty>() #handle),
                    TokenStream::new(),
                )
            }
        };
        statements.extend(quote!(let #value = #read;));
        arguments.push(match adapter.is_empty() {
            true => quote!(#value),
            false => quote!(#adapter(&#value)),
        });
    }
    let Tool {
        function,
        name,
        cfgs,
        ..
    } = tool;
    let finish = quote_spanned!(tool.output.span()=> .finish(#invocation));
    quote! {
        #cfgs
        if #invocation.name() == #name {
            #statements
            return #private::Returned(#path #function(#(#arguments),*)) #finish;
        }
    }
}

/// How an argument is read, and then lent to a parameter that borrows it.
struct Passing {
    read_as: TokenStream,
    /// A function from a reference to what was read. Empty if that is passed as it is.
    adapter: TokenStream,
}

impl Passing {
    fn of(private: &TokenStream, ty: &Type) -> Self {
        let optional = unwrapped(ty, "Option");
        let is_str = |ty| last_segment(ty).is_some_and(|(name, _)| name == "str");
        let (owned, lend) = match referent(optional.unwrap_or(ty)) {
            Some(Type::Slice(slice)) => {
                let item = &slice.elem;
                (quote!(#private::Vec<#item>), quote!(as_deref))
            }
            Some(other) if !is_str(other) => (quote!(#other), quote!(as_ref)),
            _ => {
                return Self {
                    read_as: without_lifetimes(quote!(#ty)),
                    adapter: TokenStream::new(),
                };
            }
        };
        let (read_as, adapter) = match optional {
            Some(_) => (
                quote!(::core::option::Option<#owned>),
                quote!(::core::option::Option::#lend),
            ),
            None => (owned, quote!(::core::convert::identity::<&_>)),
        };
        Self {
            read_as: without_lifetimes(read_as),
            adapter,
        }
    }
}
