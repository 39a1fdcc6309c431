//! The generated type, and its implementation of the trait.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Ident, ItemTrait, ReturnType, TraitItemFn, Type, TypeParamBound};

use super::parse::{Method, Options, Parameter, Role};
use super::validate::Checked;
use crate::syntax::{Root, cfgs, last_segment, local, mentions, plain_name, referent, unwrapped};

/// The service's type and its impls. A method that failed its checks comes with `None`, and gets a
/// stub, so that the compiler does not also report it as missing.
pub(super) fn service(
    root: &Root,
    item: &ItemTrait,
    shared: &Options,
    methods: &[(TraitItemFn, Option<Checked>)],
) -> TokenStream {
    let private = root.private();
    let (visibility, name, supertraits) = (&item.vis, &item.ident, &item.supertraits);
    let service = format_ident!("{name}Service");
    let summary =
        format!("A [`{name}`] that asks a language model. Start with [`{service}::builder`].");
    let service_name = service.to_string();
    let value_traits = value_traits(&private);

    let (mut constants, mut table, mut bodies) = (Vec::new(), Vec::new(), Vec::new());
    for (function, checked) in methods {
        let (cfgs, signature) = (cfgs(&function.attrs), &function.sig);
        let Some(checked) = checked else {
            bodies.push(
                quote!(#cfgs #[allow(unused_variables)] #signature { ::core::unreachable!() }),
            );
            continue;
        };
        let resumed = checked.method.options.resumes.as_ref();
        let constant = format_ident!("__BESPEAK_{}", resumed.unwrap_or(&signature.ident));
        if resumed.is_none() {
            let method = constant_of(root, name, shared, checked);
            constants.push(quote!(#cfgs const #constant: #private::Method<'static> = #method;));
            table.push(quote!(#cfgs #constant));
        }
        let body = body(root, &constant, shared, checked);
        bodies.push(quote!(#cfgs #signature { #body }));
    }

    quote! {
        #[doc = #summary]
        #[derive(::core::clone::Clone)]
        #visibility struct #service<E = #root::service::Boxed>(#root::Service<E>);

        #[allow(non_upper_case_globals, unused_braces, unused_imports, clippy::useless_conversion)]
        const _: () = {
            #value_traits
            use #private::UnsharedContext as _;

            #(#constants)*

            impl #service {
                /// Starts to build the service on `model`.
                #[allow(dead_code)]
                pub fn builder<__M: #root::Model>(
                    model: __M,
                ) -> #root::service::Builder<Self, #root::service::Base<__M>, #root::Heap> {
                    #root::service::Builder::new(model)
                }
            }

            impl #private::Declaration for #service {
                const METHODS: ::core::option::Option<&'static [#private::Method<'static>]> =
                    ::core::option::Option::Some(&[#(#table),*]);
                type Service<__E> = #service<__E>;

                fn wrap<__E>(service: #root::Service<__E>) -> #service<__E> {
                    #service(service)
                }
            }

            impl<__E> ::core::fmt::Debug for #service<__E> {
                fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                    f.debug_struct(#service_name).finish_non_exhaustive()
                }
            }

            impl<__E: #root::service::Engine> #name for #service<__E> where Self: #supertraits {
                #(#bodies)*
            }
        };
    }
}

fn option(value: Option<impl ToTokens>) -> TokenStream {
    match value {
        Some(value) => quote!(::core::option::Option::Some(#value)),
        None => quote!(::core::option::Option::None),
    }
}

fn constant_of(root: &Root, service: &Ident, shared: &Options, checked: &Checked) -> TokenStream {
    let private = root.private();
    let Method {
        signature,
        options,
        parameters,
    } = &checked.method;
    let [service, name] = [service, &signature.ident].map(plain_name);
    let trait_system = shared.system.as_ref().filter(|_| options.system.is_none());
    let templates = [
        options.system.as_ref(),
        trait_system,
        options.user.as_ref().map(|user| &user.1),
    ];
    let [system, trait_system, user] =
        templates.map(|template| option(template.map(|template| template.renderable(&private))));
    let tools = option(options.tools.as_ref().map(|names| quote!(&[#(#names),*])));
    let format = option(
        options
            .format
            .as_ref()
            .map(|format| quote!(#root::output::Format::#format)),
    );
    let off = format_ident!("Off");
    let moderation = options
        .moderation
        .as_ref()
        .or(shared.moderation.as_ref())
        .unwrap_or(&off);

    let context = parameters
        .iter()
        .find(|parameter| matches!(parameter.role, Role::Context { .. }));
    let context = option(context.map(|parameter| {
        let ty = unwrapped(&parameter.ty, "Option").unwrap_or(&parameter.ty);
        let ty = referent(ty).unwrap_or(ty);
        quote!(::core::any::TypeId::of::<#ty>)
    }));
    let shares_memory = options.memory.is_some();
    let uses_memory = shares_memory
        || parameters
            .iter()
            .any(|parameter| parameter.role == Role::MemoryId);
    // A constant cannot name a generic parameter's type. If that type's template needs a clock, the
    // lack of one is found at the call and not by `build()`.
    let types = checked
        .variables
        .iter()
        .map(|(_, index)| &parameters[*index].ty);
    let types =
        types.filter(|ty| signature.generics.params.is_empty() && !mentions(quote!(#ty), "impl"));
    let (uses_clock, retrieval, strict) =
        (checked.uses_clock, !options.no_retrieval, options.strict);
    quote! {
        #private::Method {
            service: #service,
            name: #name,
            system: #system,
            trait_system: #trait_system,
            user: #user,
            tools: #tools,
            context: #context,
            format: #format,
            moderation: #private::Moderation::#moderation,
            retrieval: #retrieval,
            strict: #strict,
            uses_memory: #uses_memory,
            shares_memory: #shares_memory,
            uses_clock: #uses_clock #(|| #private::Argument::<#types>::USES_CLOCK)*,
        }
    }
}

/// Imports the traits among whose methods [`value_of`] chooses.
pub(crate) fn value_traits(private: &TokenStream) -> TokenStream {
    quote!(use #private::{Plain as _, SerializedList as _, TemplateList as _};)
}

/// `place` as a `&dyn Value`. The expression may hold temporaries.
pub(crate) fn value_of(
    private: &TokenStream,
    place: &TokenStream,
    ty: &Type,
    is_displayed: bool,
) -> TokenStream {
    let private = respanned(private, ty);
    match is_displayed {
        true => quote_spanned!(ty.span()=> &#private::Displayed(&#place) as &dyn #private::Value),
        false => {
            quote_spanned!(ty.span()=> &#private::Argument(&#place).template_value() as &dyn #private::Value)
        }
    }
}

/// So that an error about the whole expression points at `at`.
fn respanned(tokens: &TokenStream, at: &impl Spanned) -> TokenStream {
    let respan = |mut token: proc_macro2::TokenTree| {
        token.set_span(token.span().located_at(at.span()));
        token
    };
    tokens.clone().into_iter().map(respan).collect()
}

/// The method's variables as a `Named`.
fn named(private: &TokenStream, checked: &Checked) -> TokenStream {
    let entries = checked.variables.iter().map(|(name, index)| {
        let parameter = &checked.method.parameters[*index];
        let value = value_of(
            private,
            &parameter.ident.to_token_stream(),
            &parameter.ty,
            parameter.is_displayed,
        );
        quote!((#name, #value))
    });
    quote!(&#private::Named(&[#(#entries),*]))
}

fn body(root: &Root, constant: &Ident, shared: &Options, checked: &Checked) -> TokenStream {
    let private = root.private();
    let Method {
        signature,
        options,
        parameters,
    } = &checked.method;
    let mut setup = TokenStream::new();
    let mut settings = TokenStream::new();
    let mut media = Vec::new();
    for Parameter {
        ident,
        ty,
        role,
        is_displayed,
        ..
    } in parameters
    {
        let borrowed = if referent(ty).is_some() {
            quote!(#ident)
        } else {
            quote!(&#ident)
        };
        settings.extend(match role {
            Role::Plain if options.resumes.is_some() => {
                quote_spanned!(ty.span()=> .declared_turn(#borrowed))
            }
            Role::Plain | Role::Variable | Role::Message => continue,
            Role::Media => {
                media.push(quote_spanned!(ty.span()=> &#ident));
                continue;
            }
            Role::UserName => {
                let value = value_of(&private, &quote!(#ident), ty, *is_displayed);
                quote!(.declared_user_name(#value))
            }
            Role::MemoryId => quote_spanned!(ty.span()=> .with_memory_id(&#ident)),
            Role::Context { has_parameters } => {
                let context = match unwrapped(ty, "Option") {
                    Some(inner) if referent(inner).is_some() => quote!(#ident),
                    Some(_) => quote!(#ident.as_ref()),
                    None => option(Some(borrowed)),
                };
                let parameters = has_parameters
                    .then(|| quote_spanned!(ty.span()=> .declared_call_parameters(#context)));
                let shared = quote!(#private::ContextProbe(#context).shared_context());
                let shared = quote!(.declared_shared_context(#shared));
                quote_spanned!(ty.span()=> .declared_context(#context) #shared #parameters)
            }
            // A `dyn FnMut` cannot become a `dyn Listener`, but a reference to it can.
            Role::Stream if referent(ty).is_some_and(|listener| !is_dyn_closure(listener)) => {
                quote_spanned!(ty.span()=> .with_stream(#ident))
            }
            Role::Stream => {
                setup.extend(quote!(let mut #ident = #ident;));
                quote_spanned!(ty.span()=> .with_stream(&mut #ident))
            }
        });
    }
    if !media.is_empty() {
        settings.extend(quote!(.declared_media(&[#(#media),*])));
    }
    let (inherited, own) = (&shared.parameters, &options.parameters);
    if !inherited.is_empty() || !own.is_empty() {
        settings.extend(quote!(.declared_parameters(&#root::Parameters::new() #inherited #own)));
    }
    settings.extend(
        options
            .examples
            .as_ref()
            .map(|source| examples(&private, source, checked)),
    );

    let variables = named(&private, checked);
    let answer = local("answer");
    let ask = format_ident!("ask", span = signature.output.span());
    quote! {
        #setup
        let #answer = self.0.#ask(#root::Prompt::declared(&#constant, #variables) #settings);
        #answer.map_err(::core::convert::From::from)
    }
}

fn is_dyn_closure(ty: &Type) -> bool {
    let Type::TraitObject(object) = ty else {
        return false;
    };
    object.bounds.iter().any(|bound| match bound {
        TypeParamBound::Trait(bound) => {
            let name = bound.path.segments.last();
            name.is_some_and(|name| name.ident == "FnMut")
        }
        _ => false,
    })
}

/// An example's input is a value for each of the method's variables, in a tuple if there are several.
fn examples(private: &TokenStream, source: &syn::Expr, checked: &Checked) -> TokenStream {
    let is_input = |parameter: &Parameter| {
        matches!(parameter.role, Role::Plain | Role::Variable | Role::Message)
    };
    let inputs = checked
        .method
        .parameters
        .iter()
        .filter(|parameter| is_input(parameter));
    let inputs = inputs.map(|parameter| &parameter.ident);
    let variables = named(private, checked);
    let ty = match &checked.method.signature.output {
        ReturnType::Type(_, ty) => last_segment(ty).and_then(|(_, answer)| answer),
        ReturnType::Default => None,
    };
    let ty = ty.map(|ty| unwrapped(ty, "Progress").unwrap_or(ty));
    let ty = ty.map(|ty| unwrapped(ty, "Outcome").unwrap_or(ty));
    // Free text is easier to write as a `&str`.
    let is_typed =
        |ty: &&Type| last_segment(ty).is_none_or(|(name, _)| name != "String" && name != "Message");
    let ty = ty
        .filter(is_typed)
        .map_or(quote!(_), ToTokens::to_token_stream);
    let (writer, example, answer) = (local("writer"), local("example"), local("answer"));
    quote_spanned! {source.span()=>
        .with_examples(&#private::ExampleFn(|#writer: &mut #private::ExampleWriter<'_>| {
            #[allow(clippy::single_element_loop)]
            for #example in #source {
                #[allow(unused_parens)]
                let ((#(#inputs),*), #answer): (_, #ty) = #example;
                #writer.add(#variables, &#answer)?;
            }
            ::core::result::Result::Ok(())
        }))
    }
}
