//! `#[derive(Template)]`: a struct that carries its own template.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error, Result};

use crate::service::value_of;
use crate::syntax::{fail, local, plain_name};
use crate::template::{Template, known_variables};

pub(crate) fn expand(input: &DeriveInput) -> TokenStream {
    try_expand(input).unwrap_or_else(Error::into_compile_error)
}

fn try_expand(input: &DeriveInput) -> Result<TokenStream> {
    let name = &input.ident;
    let Data::Struct(data) = &input.data else {
        return fail(name, "only a struct can carry a template");
    };
    let mut attributes = input
        .attrs
        .iter()
        .filter(|attribute| attribute.path().is_ident("template"));
    let template = match (attributes.next(), attributes.next()) {
        (Some(attribute), None) => Template::parse(attribute)?,
        (_, Some(second)) => return fail(second, "a struct has one template: join them"),
        (None, None) => return fail(name, r#"the template is missing: add `#[template("…")]`"#),
    };

    let members = data.fields.members().map(|member| match &member {
        syn::Member::Named(ident) => (plain_name(ident), member),
        syn::Member::Unnamed(index) => (index.index.to_string(), member),
    });
    let members: Vec<_> = members.zip(&data.fields).collect();
    let names = || members.iter().map(|((name, _), _)| name.as_str());
    if let Some(unknown) = template
        .variables()
        .find(|variable| !names().any(|name| name == *variable))
    {
        let fix = known_variables(names());
        let message = format!("`{name}` has no field `{unknown}`: add it, {fix}");
        return Err(Error::new(template.span_of(unknown), message));
    }

    let private = template.root.private();
    let used = members
        .iter()
        .filter(|((name, _), _)| template.variables().any(|variable| variable == name));
    let fields = used.map(|((name, member), field)| {
        let is_displayed = field
            .attrs
            .iter()
            .any(|attribute| attribute.path().is_ident("display"));
        let value = value_of(&private, &quote!(self.#member), &field.ty, is_displayed);
        quote!((#name, #value))
    });
    let (text, uses_clock, use_them) = (
        template.expression(),
        template.uses_clock(),
        local("use_them"),
    );
    let (generics, arguments, bounds) = input.generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        impl #generics #private::Structured for #name #arguments #bounds {
            const USES_CLOCK: bool = #uses_clock;
            const TEMPLATE: &'static str = #text;

            fn with_fields(
                &self,
                #use_them: &mut dyn ::core::ops::FnMut(&dyn #private::Value) -> ::core::result::Result<(), #private::Unrendered>,
            ) -> ::core::result::Result<(), #private::Unrendered> {
                #[allow(unused_imports)]
                use #private::Plain as _;
                #use_them(&#private::Named(&[#(#fields),*]))
            }
        }
    })
}
