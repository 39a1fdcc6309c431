//! What a function's signature and attributes say about it as a tool.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::parse::Parser;
use syn::{Attribute, Expr, FnArg, Ident, LitStr, Result, ReturnType, Signature, Type};

use crate::describe::Constraints;
use crate::syntax::{
    Root, cfgs, docs, fail, mentions, parameter_name, plain_name, referent, take_attributes,
    unwrapped,
};

pub(super) struct Tool {
    pub(super) function: Ident,
    pub(super) name: String,
    pub(super) description: String,
    pub(super) is_direct: bool,
    /// Calls of `Hints`' setters.
    pub(super) hints: TokenStream,
    pub(super) receiver: Receiver,
    pub(super) parameters: Vec<Parameter>,
    pub(super) output: ReturnType,
    pub(super) cfgs: TokenStream,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Receiver {
    None,
    Shared,
    Exclusive,
}

pub(super) struct Parameter {
    pub(super) name: String,
    pub(super) ty: Type,
    pub(super) source: Source,
}

pub(super) enum Source {
    Model {
        constraints: Box<Constraints>,
        default: Option<Box<Expr>>,
    },
    MemoryId,
    /// The `Invocation` itself.
    Call,
    /// The context's own type, and whether the tool can do without it.
    Context {
        ty: Box<Type>,
        is_optional: bool,
    },
}

pub(super) fn tool(
    arguments: TokenStream,
    attributes: &[Attribute],
    signature: &mut Signature,
    root: &mut Root,
) -> Result<Tool> {
    // This comes before anything can fail, so that the compiler does not report our attributes as unknown.
    let typed = signature.inputs.iter_mut().filter_map(|input| match input {
        FnArg::Typed(typed) => {
            let ours = take_attributes(
                &mut typed.attrs,
                &["doc", "describe", "default", "memory_id", "context", "call"],
            );
            Some((typed.clone(), ours))
        }
        FnArg::Receiver(_) => None,
    });
    let typed: Vec<_> = typed.collect();
    let mut tool = Tool {
        function: signature.ident.clone(),
        name: plain_name(&signature.ident),
        description: docs(attributes),
        is_direct: false,
        hints: TokenStream::new(),
        receiver: receiver(signature)?,
        parameters: typed
            .iter()
            .map(|(typed, ours)| parameter(typed, ours))
            .collect::<Result<_>>()?,
        output: signature.output.clone(),
        cfgs: cfgs(attributes),
    };
    let options = syn::meta::parser(|meta| {
        match &*meta.path.to_token_stream().to_string() {
            "name" => tool.name = meta.value()?.parse::<LitStr>()?.value(),
            "description" => tool.description = meta.value()?.parse::<LitStr>()?.value(),
            "direct" => tool.is_direct = true,
            hint @ ("read_only" | "destructive" | "idempotent" | "open_world") => {
                let setter = format_ident!("with_{hint}");
                let value = match meta.input.peek(syn::Token![=]) {
                    true => meta.value()?.parse::<syn::LitBool>()?.value,
                    false => true,
                };
                tool.hints.extend(quote!(.#setter(#value)));
            }
            _ if root.parse(&meta)? => {}
            _ => return Err(meta.error("unknown option: use `name`, `description`, `direct`, or a hint such as `read_only`")),
        }
        Ok(())
    });
    options.parse2(arguments)?;
    Ok(tool)
}

fn receiver(signature: &Signature) -> Result<Receiver> {
    if let Some(keyword) = &signature.asyncness {
        return fail(
            keyword,
            "a tool is synchronous: remove `async`\n\
             to await in it under tokio, write `bespeak_tokio::block_on(async { … })?` \
             and call the service through `bespeak_tokio::Async`\n\
             on a device, let it `defer()` its `#[call]`, and await the work while the turn is paused",
        );
    }
    if let Some(parameter) = signature.generics.type_params().next() {
        return fail(
            parameter,
            "a tool has one schema, so it cannot be generic: name the type",
        );
    }
    let Some(receiver) = signature.receiver() else {
        return Ok(Receiver::None);
    };
    let tokens = receiver.to_token_stream();
    match (tokens.to_string().contains('&'), mentions(tokens, "mut")) {
        (true, false) => Ok(Receiver::Shared),
        (true, true) => Ok(Receiver::Exclusive),
        (false, _) => fail(
            receiver,
            "a tool is called many times: take `&self` or `&mut self`",
        ),
    }
}

fn parameter(typed: &syn::PatType, attributes: &[Attribute]) -> Result<Parameter> {
    let find = |name| {
        attributes
            .iter()
            .find(|attribute| attribute.path().is_ident(name))
    };
    let ty = &*typed.ty;
    let source = if find("memory_id").is_some() {
        Source::MemoryId
    } else if find("call").is_some() {
        Source::Call
    } else if find("context").is_some() {
        let inner = unwrapped(ty, "Option");
        let Some(context) = referent(inner.unwrap_or(ty)) else {
            return fail(
                ty,
                "a tool borrows the context: take `&YourType`, or `Option<&YourType>`",
            );
        };
        Source::Context {
            ty: Box::new(context.clone()),
            is_optional: inner.is_some(),
        }
    } else {
        let mut constraints = Box::new(Constraints::parse(attributes)?);
        let default = find("default")
            .map(Attribute::parse_args::<Expr>)
            .transpose()?;
        // Only a literal means anything to the model.
        if let Some(literal @ (Expr::Lit(_) | Expr::Unary(_))) = &default {
            let literal = literal.to_token_stream().to_string().replacen("- ", "-", 1);
            constraints.description = format!("{} (default: {literal})", constraints.description)
                .trim_start()
                .into();
        }
        Source::Model {
            constraints,
            default: default.map(Box::new),
        }
    };
    Ok(Parameter {
        name: plain_name(&parameter_name(&typed.pat)?),
        ty: ty.clone(),
        source,
    })
}
