//! `#[derive(Describe)]`. It describes JSON, so an enum with data becomes a union of objects.

mod constraints;
mod pattern;
mod rename;
mod serde;

pub(crate) use constraints::Constraints;
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Fields, Result, Variant, parse_quote};

use self::rename::Rule;
use self::serde::Serde;
use crate::syntax::{Root, docs, fail, plain_name};

pub(crate) fn expand(input: &DeriveInput) -> TokenStream {
    let mut root = Root::default();
    let schema = container_options(input, &mut root)
        .and_then(|description| schema(input, &root, &description));
    let (schema, error) = match schema {
        Ok(schema) => (schema, None),
        Err(error) => (
            quote!(<() as #root::Describe>::SCHEMA),
            Some(Error::into_compile_error(error)),
        ),
    };
    let mut generics = input.generics.clone();
    for parameter in generics.type_params_mut() {
        parameter.bounds.push(parse_quote!(#root::Describe));
    }
    let (generics, arguments, bounds) = generics.split_for_impl();
    let name = &input.ident;
    quote! {
        #[automatically_derived]
        impl #generics #root::Describe for #name #arguments #bounds {
            const SCHEMA: &'static #root::schema::Schema = #schema;
        }
        #error
    }
}

pub(crate) fn pascal_case(snake_case: &str) -> String {
    Rule::Pascal.field(snake_case)
}

/// Returns the description.
fn container_options(input: &DeriveInput, root: &mut Root) -> Result<String> {
    let mut description = docs(&input.attrs);
    for attribute in input
        .attrs
        .iter()
        .filter(|attribute| attribute.path().is_ident("describe"))
    {
        attribute.parse_nested_meta(|meta| {
            if meta.path.is_ident("description") {
                description = meta.value()?.parse::<syn::LitStr>()?.value();
            } else if !root.parse(&meta)? {
                return Err(meta.error(
                    "a type takes `description` and `crate`: put constraints on its fields",
                ));
            }
            Ok(())
        })?;
    }
    Ok(description)
}

fn schema(input: &DeriveInput, root: &Root, description: &str) -> Result<TokenStream> {
    let serde = Serde::parse(&input.attrs)?;
    let builder = Builder {
        root,
        container: &serde,
    };
    let shape = match (&input.data, &serde.from) {
        (_, Some(ty)) => {
            let private = root.private();
            builder.wrapper(&quote!(#private::Member::of::<#ty>()), &quote!(#ty))
        }
        (Data::Struct(data), _) if serde.transparent => builder.newtype(&data.fields)?,
        (Data::Struct(data), _) => builder.fields(&data.fields, serde.rename_all)?,
        (Data::Enum(data), _) if data.variants.is_empty() => {
            return fail(&input.ident, "a model cannot choose among no variants");
        }
        (Data::Enum(data), _) => builder.variants(data.variants.iter())?,
        (Data::Union(data), _) => {
            return fail(data.union_token, "a union cannot be described: use an enum");
        }
    };
    let name = serde.rename.clone().unwrap_or(plain_name(&input.ident));
    Ok(quote!(&#shape.named::<Self>(#name).described(#description)))
}

/// Makes expressions of type `Schema`.
struct Builder<'a> {
    root: &'a Root,
    container: &'a Serde,
}

impl Builder<'_> {
    fn node(&self, kind: TokenStream, members: &[TokenStream]) -> TokenStream {
        let (root, private) = (self.root, self.root.private());
        quote!(#root::schema::Schema::new(#private::Kind::#kind, const { &[#(#members),*] }))
    }

    fn member(&self, name: &str, schema: &TokenStream) -> TokenStream {
        let private = self.root.private();
        quote!(#private::Member::new(#name, || const { &#schema }))
    }

    fn required(&self, name: &str, schema: &TokenStream) -> TokenStream {
        let (member, private) = (self.member(name, schema), self.root.private());
        quote!(#member.present(#private::Presence::Required))
    }

    fn wrapper(&self, member: &TokenStream, ty: &TokenStream) -> TokenStream {
        let (node, root) = (
            self.node(quote!(Wrapper), std::slice::from_ref(member)),
            self.root,
        );
        quote!(#node.around(<#ty as #root::Describe>::SCHEMA))
    }

    fn object(&self, members: &[TokenStream]) -> TokenStream {
        let closed = self.container.deny_unknown_fields;
        self.node(quote!(Object { closed: #closed }), members)
    }

    fn fields(&self, fields: &Fields, rule: Option<Rule>) -> Result<TokenStream> {
        let members = || self.members(fields, rule, false);
        Ok(match fields {
            Fields::Named(_) => self.object(&members()?),
            Fields::Unnamed(_) if fields.len() == 1 => self.newtype(fields)?,
            Fields::Unnamed(_) => self.node(quote!(Tuple), &members()?),
            Fields::Unit => self.node(quote!(Null), &[]),
        })
    }

    fn newtype(&self, fields: &Fields) -> Result<TokenStream> {
        let is_read =
            |field: &&syn::Field| Serde::parse(&field.attrs).is_ok_and(|serde| !serde.skip);
        match (
            fields.iter().find(is_read),
            &self.members(fields, None, false)?[..],
        ) {
            (Some(field), [member]) => {
                let constraints = Constraints::parse(&field.attrs)?;
                let ty = constraints.described_as.as_ref().unwrap_or(&field.ty);
                let (wrapper, description) =
                    (self.wrapper(member, &quote!(#ty)), constraints.description);
                let mark = constraints.pattern.map(|_| quote!(.around_pattern()));
                Ok(quote!(#wrapper #mark.described(#description)))
            }
            _ => fail(fields, "exactly one field must be deserialised here"),
        }
    }

    fn members(
        &self,
        fields: &Fields,
        rule: Option<Rule>,
        flatten: bool,
    ) -> Result<Vec<TokenStream>> {
        let private = self.root.private();
        let mut members = Vec::new();
        for field in fields {
            let (serde, mut constraints) = (
                Serde::parse(&field.attrs)?,
                Constraints::parse(&field.attrs)?,
            );
            if serde.skip {
                continue;
            }
            if let (Some(with), None) = (&serde.with, &constraints.described_as) {
                return fail(
                    with,
                    "bespeak cannot know what this function accepts: add `#[describe(as = Type)]`",
                );
            }
            constraints.is_flattened = serde.flatten || flatten;
            let presence = match () {
                () if constraints.is_flattened => quote!(Flattened),
                () if serde.default || self.container.default => quote!(Optional),
                () if serde.with.is_some() => quote!(Required),
                () => quote!(Natural),
            };
            let own = field.ident.as_ref().map(plain_name).unwrap_or_default();
            let name = serde
                .rename
                .unwrap_or_else(|| rule.map_or(own.clone(), |rule| rule.field(&own)));
            let ty = &field.ty;
            let (member, aliases) = (
                constraints.member(self.root, &name, &quote!(#ty)),
                serde.aliases,
            );
            members.push(quote_spanned!(ty.span()=> #member.aliased(&[#(#aliases),*]).present(#private::Presence::#presence)));
        }
        Ok(members)
    }

    fn variants<'v>(&self, variants: impl Iterator<Item = &'v Variant>) -> Result<TokenStream> {
        let private = self.root.private();
        let (mut words, mut options) = (Vec::new(), Vec::new());
        let mut are_objects = true;
        for variant in variants {
            let serde = Serde::parse(&variant.attrs)?;
            if let Some(with) = &serde.with {
                return fail(
                    with,
                    "bespeak cannot know what this function accepts: put it on the variant's fields",
                );
            }
            if serde.skip {
                continue;
            }
            are_objects &= self.is_object(variant, &serde);
            let own = plain_name(&variant.ident);
            let by_rule = || {
                self.container
                    .rename_all
                    .map_or(own.clone(), |rule| rule.variant(&own))
            };
            let (name, aliases) = (serde.rename.clone().unwrap_or_else(by_rule), &serde.aliases);
            let description = Constraints::description_only(&variant.attrs)?;
            let word = quote!(#private::Member::value(#name).aliased(&[#(#aliases),*]));
            match self.option(variant, &serde, &name, &word)? {
                None => words.push(quote!(#word.described(#description))),
                Some(option) => {
                    let option = self.member("", &option);
                    options.push(quote!(#option.described(#description)));
                }
            }
        }
        let choice = self.node(quote!(Choice), &words);
        if options.is_empty() {
            return Ok(choice);
        }
        if !words.is_empty() {
            options.insert(0, self.member("", &choice));
        }
        let (union, mark) = (
            self.node(quote!(Union), &options),
            are_objects.then(|| quote!(.of_objects())),
        );
        Ok(quote!(#union #mark))
    }

    /// Whether serde writes the variant as an object. What an untagged newtype holds cannot be seen
    /// from here, so it is taken to be one.
    fn is_object(&self, variant: &Variant, serde: &Serde) -> bool {
        let is_untagged = serde.untagged || self.container.untagged;
        match &variant.fields {
            Fields::Named(_) => true,
            Fields::Unnamed(fields) => !is_untagged || fields.unnamed.len() == 1,
            Fields::Unit => !is_untagged && self.container.tag.is_some(),
        }
    }

    /// A variant's schema, or `None` if it is just its name.
    fn option(
        &self,
        variant: &Variant,
        serde: &Serde,
        name: &str,
        word: &TokenStream,
    ) -> Result<Option<TokenStream>> {
        let rule = serde.rename_all.or(self.container.rename_all_fields);
        let payload = || self.fields(&variant.fields, rule);
        let is_unit = matches!(variant.fields, Fields::Unit);
        let tag = |key| self.required(key, &self.node(quote!(Choice), std::slice::from_ref(word)));
        Ok(Some(match (&self.container.tag, &self.container.content) {
            _ if serde.untagged || self.container.untagged => payload()?,
            (None, _) if is_unit => return Ok(None),
            (None, _) => {
                let (member, aliases) = (self.required(name, &payload()?), &serde.aliases);
                self.object(&[quote!(#member.aliased(&[#(#aliases),*]))])
            }
            (Some(key), Some(content)) if !is_unit => {
                self.object(&[tag(key), self.required(content, &payload()?)])
            }
            (Some(key), _) => {
                let is_newtype = matches!(variant.fields, Fields::Unnamed(_));
                let mut members = self.members(&variant.fields, rule, is_newtype)?;
                members.insert(0, tag(key));
                self.object(&members)
            }
        }))
    }
}
