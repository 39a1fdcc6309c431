//! `#[derive(Template)]`: a struct that carries its own template.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Data, DeriveInput, Error, Field, Member, Result};

use crate::service::{value_of, value_traits};
use crate::syntax::{fail, local, mentions, plain_name};
use crate::template::Template;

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

    let fields: Vec<_> = data.fields.members().zip(&data.fields).collect();
    let names: Vec<_> = fields.iter().map(|(member, _)| name_of(member)).collect();
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    template.check_names(&names, &format!("`{name}` has no field"))?;

    let private = template.root.private();
    let (mut used, mut others) = (Vec::new(), Vec::new());
    for ((member, field), name) in fields.iter().zip(names) {
        let place = quote!(self.#member);
        if template.variables().any(|variable| variable == name) {
            let value = value_of(&private, &place, &field.ty, is_displayed(field));
            used.push(quote!((#name, #value)));
        } else if !is_packed(input) {
            let value = match is_displayed(field) {
                true => value_of(&private, &place, &field.ty, true),
                false => {
                    quote!(#private::OtherField(&#private::Argument(&#place).template_value()).if_writable())
                }
            };
            others.push(quote!((#name, #value)));
        }
    }
    let (renderable, uses_clock) = (template.renderable(&private), template.uses_clock());
    let (use_them, value_traits) = (local("use_them"), value_traits(&private));
    let rendered = quote!(::core::result::Result<(), #private::Unrendered>);
    let (generics, arguments, bounds) = input.generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        #[allow(unused_imports, deprecated)]
        impl #generics #private::Structured for #name #arguments #bounds {
            const USES_CLOCK: bool = #uses_clock;
            const TEMPLATE: #private::Template<'static> = #renderable;

            fn with_fields(&self, #use_them: #private::UseFields<'_>) -> #rendered {
                #value_traits
                #use_them(&#private::Named(&[#(#used),*]))
            }

            fn with_other_fields(&self, #use_them: #private::UseFields<'_>) -> #rendered {
                #value_traits
                use #private::Unwritable as _;
                #use_them(&#private::Named(&[#(#others),*]))
            }
        }
    })
}

fn name_of(member: &Member) -> String {
    match member {
        Member::Named(ident) => plain_name(ident),
        Member::Unnamed(index) => index.index.to_string(),
    }
}

fn is_displayed(field: &Field) -> bool {
    let mut attributes = field.attrs.iter();
    attributes.any(|attribute| attribute.path().is_ident("display"))
}

/// The fields of a packed struct may be unaligned, and then cannot be borrowed.
fn is_packed(input: &DeriveInput) -> bool {
    let mut attributes = input.attrs.iter();
    attributes.any(|attribute| {
        attribute.path().is_ident("repr") && mentions(attribute.to_token_stream(), "packed")
    })
}
