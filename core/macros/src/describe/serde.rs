//! What serde's attributes say about deserialising. serde's own derive checks where each may stand.

use quote::ToTokens;
use syn::meta::ParseNestedMeta;
use syn::{Attribute, LitStr, Path, Result, Token, Type};

use super::rename::Rule;

#[derive(Default)]
pub(super) struct Serde {
    pub(super) rename: Option<String>,
    pub(super) aliases: Vec<String>,
    pub(super) rename_all: Option<Rule>,
    pub(super) rename_all_fields: Option<Rule>,
    pub(super) tag: Option<String>,
    pub(super) content: Option<String>,
    pub(super) from: Option<Type>,
    pub(super) with: Option<Path>,
    pub(super) untagged: bool,
    pub(super) transparent: bool,
    pub(super) deny_unknown_fields: bool,
    pub(super) default: bool,
    pub(super) flatten: bool,
    pub(super) skip: bool,
}

impl Serde {
    pub(super) fn parse(attributes: &[Attribute]) -> Result<Self> {
        let mut serde = Self::default();
        for attribute in attributes
            .iter()
            .filter(|attribute| attribute.path().is_ident("serde"))
        {
            attribute.parse_nested_meta(|meta| serde.add(&meta))?;
        }
        Ok(serde)
    }

    fn add(&mut self, meta: &ParseNestedMeta<'_>) -> Result<()> {
        let value = value(meta)?;
        let text = value.as_ref().map(LitStr::value);
        let rule = || value.as_ref().map(Rule::parse).transpose();
        let key = meta.path.to_token_stream().to_string();
        match &*key {
            "rename" => self.rename = text.or(self.rename.take()),
            "alias" => self.aliases.extend(text),
            "rename_all" => self.rename_all = rule()?.or(self.rename_all),
            "rename_all_fields" => self.rename_all_fields = rule()?.or(self.rename_all_fields),
            "tag" => self.tag = text,
            "content" => self.content = text,
            "from" | "try_from" => self.from = value.as_ref().map(LitStr::parse).transpose()?,
            "with" | "deserialize_with" => self.with = Some(meta.path.clone()),
            "untagged" => self.untagged = true,
            "transparent" => self.transparent = true,
            "deny_unknown_fields" => self.deny_unknown_fields = true,
            "default" => self.default = true,
            "flatten" => self.flatten = true,
            "skip" | "skip_deserializing" => self.skip = true,
            // These do not narrow what is accepted.
            "skip_serializing"
            | "skip_serializing_if"
            | "serialize_with"
            | "into"
            | "borrow"
            | "bound"
            | "crate"
            | "expecting"
            | "other" => {}
            _ => {
                let fix = "remove it, or implement `Describe` by hand";
                return Err(meta.error(format!("bespeak cannot describe `#[serde({key})]`: {fix}")));
            }
        }
        Ok(())
    }
}

/// The string in `key = "…"` or in `key(deserialize = "…")`.
fn value(meta: &ParseNestedMeta<'_>) -> Result<Option<LitStr>> {
    if meta.input.peek(Token![=]) {
        return meta.value()?.parse().map(Some);
    }
    let mut found = None;
    if meta.input.peek(syn::token::Paren) {
        meta.parse_nested_meta(|side| {
            let text = side.value()?.parse()?;
            found = found
                .take()
                .or(side.path.is_ident("deserialize").then_some(text));
            Ok(())
        })?;
    }
    Ok(found)
}
