//! The templates in `#[system]`, `#[user]` and `#[template]`.

use std::path::PathBuf;

use bespeak_syntax::{CLOCK_VARIABLES, Piece};
use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::{Attribute, Error, Ident, LitStr, Meta, Result, Token};

use crate::syntax::{Root, attribute_name, fail};

pub(crate) struct Template {
    pub(crate) text: String,
    /// The literals that it came from, to point at.
    literals: Vec<LitStr>,
    file: Option<PathBuf>,
    /// Only `#[template]` takes `crate = path`.
    pub(crate) root: Root,
}

impl Template {
    pub(crate) fn parse(attribute: &Attribute) -> Result<Self> {
        let name = attribute_name(attribute);
        let usage = format!(r#"write `#[{name}("…")]` or `#[{name}(file = "…")]`"#);
        if !matches!(attribute.meta, Meta::List(_)) {
            return fail(attribute, format!("the template is missing: {usage}"));
        }
        let template =
            attribute.parse_args_with(|input: ParseStream<'_>| Self::parse_list(input, &usage))?;
        if bespeak_syntax::is_blank(&template.text) {
            let span = template.literals.first().map(LitStr::span);
            let message = format!("the template is empty: write a prompt, or remove `#[{name}]`");
            return span.map_or(fail(attribute, &message), |span| {
                Err(Error::new(span, &message))
            });
        }
        Ok(template)
    }

    fn parse_list(input: ParseStream<'_>, usage: &str) -> Result<Self> {
        let (mut literals, mut file, mut delimiter) =
            (Vec::<LitStr>::new(), None::<LitStr>, None::<LitStr>);
        let mut root = Root::default();
        while !input.is_empty() {
            if input.peek(LitStr) {
                literals.push(input.parse()?);
            } else {
                let key = input
                    .call(Ident::parse_any)
                    .map_err(|error| Error::new(error.span(), usage))?;
                input.parse::<Token![=]>().or_else(|_| fail(&key, usage))?;
                match key.to_string().as_str() {
                    "file" => file = Some(input.parse()?),
                    "delimiter" => delimiter = Some(input.parse()?),
                    "crate" => root = Root::at(&input.parse()?),
                    _ => {
                        return fail(
                            &key,
                            format!("unknown option `{key}`: use `file` or `delimiter`"),
                        );
                    }
                }
            }
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        let Some(file) = file else {
            let texts: Vec<_> = literals.iter().map(LitStr::value).collect();
            let text = texts.join(&delimiter.map_or("\n".into(), |delimiter| delimiter.value()));
            return Ok(Self {
                text,
                literals,
                file: None,
                root,
            });
        };
        if let Some(extra) = literals.first().or(delimiter.as_ref()) {
            return fail(extra, "a template is text or a file, not both: remove one");
        }
        let (path, text) = read(&file)?;
        Ok(Self {
            text,
            literals: vec![file],
            file: Some(path),
            root,
        })
    }

    /// The names of the variables, without their fields or the clock's.
    pub(crate) fn variables(&self) -> impl Iterator<Item = &str> {
        let paths = self.paths().filter(|path| !CLOCK_VARIABLES.contains(path));
        paths.map(|path| bespeak_syntax::split_path(path).0)
    }

    pub(crate) fn uses_clock(&self) -> bool {
        self.paths().any(|path| CLOCK_VARIABLES.contains(&path))
    }

    /// The literal in which `variable` stands.
    pub(crate) fn span_of(&self, variable: &str) -> Span {
        let holder = self
            .literals
            .iter()
            .find(|literal| literal.value().contains(variable));
        holder
            .or(self.literals.first())
            .map_or(Span::call_site(), LitStr::span)
    }

    /// The text, as an expression that makes cargo watch its file.
    pub(crate) fn expression(&self) -> TokenStream {
        let text = &self.text;
        let path = self.file.iter().map(|path| path.to_string_lossy());
        quote!({ #(const _: &[u8] = ::core::include_bytes!(#path);)* #text })
    }

    /// As a `Template`, which needs no parser at run time if it renders as its own text.
    pub(crate) fn renderable(&self, private: &TokenStream) -> TokenStream {
        let literals = bespeak_syntax::parse(&self.text).map(|piece| match piece {
            Piece::Literal(text) => Some(text),
            Piece::Variable(_) => None,
        });
        let expression = self.expression();
        match literals.collect::<Option<String>>() {
            Some(text) if text == self.text => quote!(#private::Template::literal(#expression)),
            _ => quote!(#private::Template::new(#expression)),
        }
    }

    fn paths(&self) -> impl Iterator<Item = &str> {
        bespeak_syntax::parse(&self.text).filter_map(|piece| match piece {
            Piece::Variable(path) => Some(path),
            Piece::Literal(_) => None,
        })
    }
}

/// The file's text, without the line ends that editors add after it.
fn read(name: &LitStr) -> Result<(PathBuf, String)> {
    let root = std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default();
    let path = PathBuf::from(root).join(name.value());
    let bytes = std::fs::read(&path).or_else(|error| {
        let (file, cause) = (name.value(), error.kind());
        fail(
            name,
            format!("cannot read `{file}` ({cause}): give its path from the folder of Cargo.toml"),
        )
    })?;
    let Some(text) = decode(&bytes) else {
        return fail(
            name,
            format!("`{}` is not Unicode text: save it as UTF-8", name.value()),
        );
    };
    // A lone CR is a line end only in a file.
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    Ok((path, text.trim_end_matches('\n').into()))
}

fn decode(bytes: &[u8]) -> Option<String> {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| match bytes.as_chunks() {
        (pairs, []) => char::decode_utf16(pairs.iter().copied().map(unit))
            .collect::<std::result::Result<_, _>>()
            .ok(),
        _ => None,
    };
    match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        _ if bytes.contains(&0) => None,
        _ => String::from_utf8(bytes.into()).ok(),
    }
}

/// The end of a message about an unknown variable.
pub(crate) fn known_variables<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let names: Vec<_> = names.map(|name| format!("`{name}`")).collect();
    let known = match names.as_slice() {
        [] => String::new(),
        names => format!("use {}, ", names.join(" or ")),
    };
    format!(r#"{known}or write `\{{{{` for literal braces"#)
}
