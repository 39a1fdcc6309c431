//! The templates in `#[system]`, `#[user]` and `#[template]`.

mod file;

use std::path::PathBuf;

use bespeak_syntax::blocks::{self, Meaning, Tag, Token as BlockToken};
use bespeak_syntax::{CLOCK_VARIABLES, Piece, split_path};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::{Attribute, Error, Ident, LitStr, Meta, Result, Token};

use crate::syntax::{Root, attribute_name, fail, local};

pub(crate) struct Template {
    text: String,
    /// The attribute's name, for messages.
    attribute: String,
    /// The literals that it came from, to point at.
    literals: Vec<LitStr>,
    file: Option<PathBuf>,
    /// The word `blocks`, if it was given.
    blocks: Option<Ident>,
    /// The paths of the variables, the clock's included.
    paths: Vec<String>,
    /// The paths that mean a field of a loop's item without saying so.
    bare_fields: Vec<String>,
    /// Only `#[template]` takes `crate = path`.
    pub(crate) root: Root,
}

impl Template {
    pub(crate) fn parse(attribute: &Attribute) -> Result<Self> {
        let name = attribute_name(attribute);
        if !matches!(attribute.meta, Meta::List(_)) {
            return fail(
                attribute,
                format!("the template is missing: {}", usage(&name)),
            );
        }
        let mut template =
            attribute.parse_args_with(|input: ParseStream<'_>| Self::parse_list(input, &name))?;
        if bespeak_syntax::is_blank(&template.text) {
            let message = format!("the template is empty: write a prompt, or remove `#[{name}]`");
            return match template.literals.first() {
                Some(literal) => fail(literal, message),
                None => fail(attribute, message),
            };
        }
        template.find_paths()?;
        Ok(template)
    }

    fn parse_list(input: ParseStream<'_>, attribute: &str) -> Result<Self> {
        let mut template = Self {
            text: String::new(),
            attribute: attribute.into(),
            literals: Vec::new(),
            file: None,
            blocks: None,
            paths: Vec::new(),
            bare_fields: Vec::new(),
            root: Root::default(),
        };
        let (mut file, mut delimiter) = (None::<LitStr>, None::<LitStr>);
        while !input.is_empty() {
            if input.peek(LitStr) {
                template.literals.push(input.parse()?);
            } else {
                let key = input.call(Ident::parse_any);
                let key = key.map_err(|error| Error::new(error.span(), usage(attribute)))?;
                let has_value = input.parse::<Option<Token![=]>>()?.is_some();
                match (key.to_string().as_str(), has_value) {
                    ("blocks", false) => template.blocks = Some(key),
                    ("blocks", true) => return fail(key, "`blocks` takes no value"),
                    (_, false) => return fail(key, usage(attribute)),
                    ("file", true) => file = Some(input.parse()?),
                    ("delimiter", true) => delimiter = Some(input.parse()?),
                    ("crate", true) => template.root = Root::at(&input.parse()?),
                    (_, true) => {
                        let fix = "use `file`, `delimiter` or `blocks`";
                        return fail(&key, format!("unknown option `{key}`: {fix}"));
                    }
                }
            }
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        match (file, template.literals.first().or(delimiter.as_ref())) {
            (Some(_), Some(extra)) => {
                return fail(extra, "a template is text or a file, not both: remove one");
            }
            (Some(name), None) => {
                let (path, text) = file::read(&name)?;
                (template.file, template.text) = (Some(path), text);
                template.literals.push(name);
            }
            (None, _) => {
                let texts: Vec<_> = template.literals.iter().map(LitStr::value).collect();
                let delimiter = delimiter.map_or("\n".into(), |delimiter| delimiter.value());
                template.text = texts.join(&delimiter);
            }
        }
        Ok(template)
    }

    /// Collects the paths, and checks that any blocks nest.
    fn find_paths(&mut self) -> Result<()> {
        if self.blocks.is_none() {
            let paths = bespeak_syntax::parse(&self.text).filter_map(|piece| match piece {
                Piece::Variable(path) => Some(path.into()),
                Piece::Literal(_) => None,
            });
            self.paths = paths.collect();
            return Ok(());
        }
        let checked = blocks::check(&self.text, &mut |meaning| match meaning {
            Meaning::Variable(path) => self.paths.push(path.into()),
            Meaning::BareField((), path) => self.bare_fields.push(path.into()),
            Meaning::Item(..) | Meaning::LoopVariable(..) => {}
        });
        checked.map_err(|mistake| Error::new(self.span_of(mistake.written), mistake))
    }

    /// The names of the variables, without their fields or the clock's.
    pub(crate) fn variables(&self) -> impl Iterator<Item = &str> {
        let paths = self.paths.iter().filter(|path| !is_clock(path));
        paths.map(|path| split_path(path).0)
    }

    pub(crate) fn uses_clock(&self) -> bool {
        self.paths.iter().any(|path| is_clock(path))
    }

    /// Checks the template against the `names` that it can use. `lack` says whose names they are:
    /// "`chat` has no parameter".
    pub(crate) fn check_names(&self, names: &[&str], lack: &str) -> Result<()> {
        if let Some(unknown) = self.variables().find(|used| !names.contains(used)) {
            let fix = self.missing_opt_in().unwrap_or_else(|| add_or_use(names));
            let message = format!("{lack} `{unknown}`: {fix}");
            return Err(Error::new(self.span_of(unknown), message));
        }
        let mut fields = self.bare_fields.iter();
        if let Some(path) = fields.find(|path| names.contains(&split_path(path).0)) {
            let message = format!(
                "in a loop, `{path}` could be the item's field or the variable: write `this.{path}` or `../{path}`"
            );
            return Err(Error::new(self.span_of(path), message));
        }
        Ok(())
    }

    /// How to mend a template that seems to have blocks, but would get them as literal text.
    pub(crate) fn missing_opt_in(&self) -> Option<String> {
        let opt_in = format!("`#[{}(blocks, …)]`", self.attribute);
        let has_tags = blocks::tokens(&self.text).any(|token| match token {
            BlockToken::Tag(Tag::Invalid(_), written) => written.starts_with("{{#"),
            BlockToken::Tag(tag, _) => tag.opens().is_some(),
            _ => false,
        });
        let mut jinja_tags = self.text.split("{%").skip(1);
        let has_jinja = jinja_tags.any(|tag| {
            let word = tag.trim_start_matches('-').split_whitespace().next();
            matches!(word, Some("if" | "for"))
        });
        match self.blocks {
            None if has_tags => Some(format!(
                "the template seems to have blocks, which are literal text unless you write {opt_in}"
            )),
            _ if has_jinja => Some(format!(
                "`{{% … %}}` is literal text; write `{{{{#if x}}}}` or `{{{{#each list as |x|}}}}`, in {opt_in}"
            )),
            _ => None,
        }
    }

    /// The literal in which `text` stands.
    fn span_of(&self, text: &str) -> Span {
        let mut literals = self.literals.iter();
        let holder = literals.find(|literal| literal.value().contains(text));
        holder
            .or(self.literals.first())
            .map_or(Span::call_site(), LitStr::span)
    }

    /// The expression that makes the run time's `Template`, with the least code that renders it.
    pub(crate) fn renderable(&self, private: &TokenStream) -> TokenStream {
        let text = &self.text;
        let template = match &self.blocks {
            Some(word) => {
                quote_spanned!(word.span()=> #private::Template::with_checked_blocks(#text))
            }
            None => in_pieces(text, &quote!(#private::Template)),
        };
        // Including the file makes cargo watch it.
        let path = self.file.iter().map(|path| path.to_string_lossy());
        quote!({ #(const _: &[u8] = ::core::include_bytes!(#path);)* #template })
    }
}

/// A template without blocks, already parsed.
fn in_pieces(text: &str, template: &TokenStream) -> TokenStream {
    let parsed: Vec<_> = bespeak_syntax::parse(text).collect();
    let are_literals =
        |a: &Piece<'_>, b: &Piece<'_>| matches!((a, b), (Piece::Literal(_), Piece::Literal(_)));
    let pieces = parsed.chunk_by(are_literals).map(|run| match run {
        [Piece::Variable(name)] if is_clock(name) => quote!(#template::clock(#name)),
        [Piece::Variable(path)] => quote!(#template::variable(#path)),
        literals => {
            let texts = literals
                .iter()
                .map(|(Piece::Literal(text) | Piece::Variable(text))| *text);
            let text: String = texts.collect();
            quote!(#template::literal(#text))
        }
    });
    let (rendering, variables) = (local("rendering"), local("variables"));
    match pieces.collect::<Vec<_>>().as_slice() {
        [only] => only.clone(),
        pieces => quote! {
            #template::of_pieces(|#rendering, _, #variables| {
                #template::render_all(const { &[#(#pieces),*] }, #rendering, #variables)
            })
        },
    }
}

fn is_clock(path: &str) -> bool {
    CLOCK_VARIABLES.contains(&path)
}

fn usage(attribute: &str) -> String {
    format!(r#"write `#[{attribute}("…")]` or `#[{attribute}(file = "…")]`"#)
}

/// How to mend an unknown variable.
fn add_or_use(names: &[&str]) -> String {
    let names: Vec<_> = names.iter().map(|name| format!("`{name}`")).collect();
    let known = match names.as_slice() {
        [] => String::new(),
        names => format!("use {}, ", names.join(" or ")),
    };
    format!(r#"add it, {known}or write `\{{{{` for literal braces"#)
}
