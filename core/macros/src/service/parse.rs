//! Takes our attributes off a trait, and gathers what they say.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::punctuated::Punctuated;
use syn::{
    Attribute, Expr, FnArg, Ident, LitStr, Meta, Result, Signature, Token, TraitItemFn, Type,
};

use crate::syntax::{attribute_name, fail, parameter_name, plain_name, take_attributes};
use crate::template::Template;

const ON_TRAITS: [&str; 3] = ["system", "parameters", "moderate"];
const ON_METHODS: [&str; 11] = [
    "resumes",
    "system",
    "user",
    "parameters",
    "moderate",
    "memory",
    "tools",
    "no_tools",
    "no_retrieval",
    "answer",
    "examples",
];
const MODEL_PARAMETERS: [&str; 11] = [
    "temperature",
    "top_p",
    "top_k",
    "frequency_penalty",
    "presence_penalty",
    "max_tokens",
    "seed",
    "reasoning_effort",
    "tool_choice",
    "model",
    "stop",
];
const ON_PARAMETERS: [&str; 8] = [
    "var",
    "display",
    "user",
    "user_name",
    "memory_id",
    "context",
    "stream",
    "media",
];

/// What attributes on a trait or a method say.
#[derive(Default)]
pub(super) struct Options {
    pub(super) system: Option<Template>,
    pub(super) user: Option<(Attribute, Template)>,
    /// Calls of `Parameters`' setters.
    pub(super) parameters: TokenStream,
    pub(super) moderation: Option<Ident>,
    pub(super) memory: Option<Attribute>,
    pub(super) tools: Option<Vec<LitStr>>,
    pub(super) no_retrieval: bool,
    pub(super) format: Option<Ident>,
    pub(super) strict: bool,
    pub(super) examples: Option<Expr>,
    /// The method whose paused turns this one takes up.
    pub(super) resumes: Option<Ident>,
}

pub(super) struct Method {
    pub(super) signature: Signature,
    pub(super) options: Options,
    pub(super) parameters: Vec<Parameter>,
}

pub(super) struct Parameter {
    pub(super) ident: Ident,
    pub(super) ty: Type,
    /// Its name in templates.
    pub(super) name: String,
    pub(super) role: Role,
    pub(super) is_displayed: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Plain,
    /// A variable, even if no template here uses it.
    Variable,
    Message,
    UserName,
    MemoryId,
    Context {
        /// Whether it holds the model's parameters too.
        has_parameters: bool,
    },
    Stream,
    Media,
}

/// The options on the trait, which all its methods share.
pub(super) fn shared(attributes: &mut Vec<Attribute>) -> Result<Options> {
    let ours = take_attributes(attributes, &ON_METHODS);
    if let Some(misplaced) = ours
        .iter()
        .find(|attribute| !ON_TRAITS.contains(&&*attribute_name(attribute)))
    {
        return fail(misplaced, "this belongs on a method: move it there");
    }
    options(ours)
}

/// Checks that a method with a body has none of our attributes.
pub(super) fn ordinary(function: &mut TraitItemFn) -> Result<()> {
    let (own, parameters) = strip(function);
    match own.iter().chain(parameters.iter().flatten()).next() {
        Some(attribute) => fail(
            attribute,
            "a method with a body is an ordinary method: remove the body, or this",
        ),
        None => Ok(()),
    }
}

pub(super) fn method(function: &mut TraitItemFn) -> Result<Method> {
    let (own, on_parameters) = strip(function);
    let signature = function.sig.clone();
    let typed = signature.inputs.iter().filter_map(|input| match input {
        FnArg::Typed(typed) => Some(typed),
        FnArg::Receiver(_) => None,
    });
    let parameters = typed
        .zip(on_parameters)
        .map(|(typed, attributes)| parameter(typed, &attributes));
    Ok(Method {
        options: options(own)?,
        parameters: parameters.collect::<Result<_>>()?,
        signature,
    })
}

/// Removes our attributes from a method and from each of its parameters, and returns them. It comes
/// before anything can fail, so that the compiler does not also report them as unknown.
fn strip(function: &mut TraitItemFn) -> (Vec<Attribute>, Vec<Vec<Attribute>>) {
    let parameters = function
        .sig
        .inputs
        .iter_mut()
        .filter_map(|input| match input {
            FnArg::Typed(typed) => {
                take_attributes(&mut typed.attrs, &["doc"]);
                Some(take_attributes(&mut typed.attrs, &ON_PARAMETERS))
            }
            FnArg::Receiver(_) => None,
        });
    (
        take_attributes(&mut function.attrs, &ON_METHODS),
        parameters.collect(),
    )
}

fn options(attributes: Vec<Attribute>) -> Result<Options> {
    let mut options = Options::default();
    let mut seen = Vec::new();
    for attribute in attributes {
        let name = attribute_name(&attribute);
        let subject = name.replace("no_tools", "tools");
        if seen.contains(&subject) {
            let fix = match &*subject {
                "user" | "system" => format!(r#"write one `#[{subject}("…", "…")]`"#),
                _ => "remove one".into(),
            };
            return fail(attribute, format!("`{subject}` is given twice: {fix}"));
        }
        seen.push(subject);
        if matches!(&*name, "memory" | "no_tools" | "no_retrieval") {
            attribute.meta.require_path_only()?;
        }
        match &*name {
            "system" => options.system = Some(Template::parse(&attribute)?),
            "user" => options.user = Some((attribute.clone(), Template::parse(&attribute)?)),
            "parameters" => options.parameters = setters(&attribute)?,
            "moderate" => {
                let scope = if has_flag(&attribute, "all")? {
                    "All"
                } else {
                    "Message"
                };
                options.moderation = Some(format_ident!("{scope}"));
            }
            "memory" => options.memory = Some(attribute),
            "tools" => {
                let names =
                    attribute.parse_args_with(Punctuated::<LitStr, Token![,]>::parse_terminated);
                let usage = |_| {
                    fail(
                        &attribute,
                        r#"name the tools as strings: `#[tools("find", "register")]`"#,
                    )
                };
                options.tools = Some(names.or_else(usage)?.into_iter().collect());
            }
            "no_tools" => options.tools = Some(Vec::new()),
            "no_retrieval" => options.no_retrieval = true,
            "resumes" => {
                let usage = |_| {
                    fail(
                        &attribute,
                        "name the method that pauses: `#[resumes(chat)]`",
                    )
                };
                options.resumes = Some(attribute.parse_args().or_else(usage)?);
            }
            "answer" => answer(&attribute, &mut options)?,
            _ => options.examples = Some(attribute.parse_args()?),
        }
    }
    if let (Some(original), [_, _, ..]) = (&options.resumes, &*seen) {
        let message = format!("this method has the attributes of `{original}`: remove its others");
        return fail(original, message);
    }
    Ok(options)
}

fn setters(attribute: &Attribute) -> Result<TokenStream> {
    let mut calls = TokenStream::new();
    attribute.parse_nested_meta(|meta| {
        let name = meta.path.require_ident()?;
        if !MODEL_PARAMETERS.iter().any(|known| name == known) {
            let known = MODEL_PARAMETERS.join("`, `");
            return Err(meta.error(format!("there is no parameter `{name}`: use `{known}`")));
        }
        let setter = format_ident!("with_{name}", span = name.span());
        let value: Expr = meta.value()?.parse()?;
        let borrow = matches!(value, Expr::Array(_)).then(|| quote!(&));
        calls.extend(quote!(.#setter(#borrow #value)));
        Ok(())
    })?;
    Ok(calls)
}

fn answer(attribute: &Attribute, options: &mut Options) -> Result<()> {
    attribute.parse_nested_meta(|meta| {
        let format = match meta.path.require_ident()?.to_string().as_str() {
            "strict" => {
                options.strict = true;
                return Ok(());
            }
            "native" => "Native",
            "instruction" => "Instruction",
            "both" => "Both",
            "tool" => "Tool",
            _ => return Err(meta.error("use `native`, `instruction`, `both`, `tool` or `strict`")),
        };
        match options.format.replace(format_ident!("{format}")) {
            Some(_) => Err(meta.error("an answer has one format: remove one")),
            None => Ok(()),
        }
    })
}

/// Whether the attribute is `#[name(flag)]`, rather than `#[name]`.
fn has_flag(attribute: &Attribute, flag: &str) -> Result<bool> {
    if matches!(attribute.meta, Meta::Path(_)) {
        return Ok(false);
    }
    let name = attribute_name(attribute);
    match attribute.parse_args::<Ident>() {
        Ok(given) if given == flag => Ok(true),
        _ => fail(
            attribute,
            format!("write `#[{name}]` or `#[{name}({flag})]`"),
        ),
    }
}

fn parameter(typed: &syn::PatType, attributes: &[Attribute]) -> Result<Parameter> {
    let ident = parameter_name(&typed.pat)?;
    let mut parameter = Parameter {
        name: plain_name(&ident),
        ident,
        ty: (*typed.ty).clone(),
        role: Role::Plain,
        is_displayed: false,
    };
    for attribute in attributes {
        let name = attribute_name(attribute);
        if !matches!(&*name, "var" | "context") {
            attribute.meta.require_path_only()?;
        }
        let role = match &*name {
            "display" => {
                parameter.is_displayed = true;
                continue;
            }
            "var" => {
                if !matches!(attribute.meta, Meta::Path(_)) {
                    parameter.name = attribute.parse_args::<LitStr>()?.value();
                }
                if parameter.role != Role::Plain {
                    continue;
                }
                Role::Variable
            }
            "user" => Role::Message,
            "user_name" => Role::UserName,
            "memory_id" => Role::MemoryId,
            "context" => Role::Context {
                has_parameters: has_flag(attribute, "parameters")?,
            },
            "stream" => Role::Stream,
            _ => Role::Media,
        };
        if !matches!(parameter.role, Role::Plain | Role::Variable) {
            return fail(
                attribute,
                "a parameter has one role: pass the value twice to give it two",
            );
        }
        parameter.role = role;
    }
    Ok(parameter)
}
