//! The YAML or TOML that many Markdown files open with.

use saphyr_parser::{Event, Parser};
use toml::de::{DeTable, DeValue};

use crate::Metadata;

pub(super) struct FrontMatter<'a> {
    /// Each key at the top that has a plain value, or a list of them, which is joined by commas.
    pub(super) metadata: Metadata,
    /// The text between its fences.
    pub(super) block: &'a str,
    /// The text after it.
    pub(super) rest: &'a str,
}

impl<'a> FrontMatter<'a> {
    /// `None` unless `text` opens with fenced keys and values. A text can also open with a rule.
    pub(super) fn of(text: &'a str) -> Option<Self> {
        let (fence, text) = text.trim_start().split_once('\n')?;
        let (mut metadata, block, rest) = match fence.trim_end() {
            // After a blank line, the dashes were a rule.
            "---" if !text.starts_with('\n') => {
                let (block, rest) = split_at_line(text, &["---", "..."])?;
                (yaml(block)?, block, rest)
            }
            "+++" => {
                let (block, rest) = split_at_line(text, &["+++"])?;
                (toml(block)?, block, rest)
            }
            _ => return None,
        };
        // An escape can spell a NUL, which no index stores.
        metadata.retain(|key, value| !key.contains('\0') && !value.contains('\0'));
        Some(Self {
            metadata,
            block,
            rest,
        })
    }
}

/// The text before and after the first line that is one of `fences`.
fn split_at_line<'a>(text: &'a str, fences: &[&str]) -> Option<(&'a str, &'a str)> {
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        if fences.contains(&line.trim_end()) {
            return Some((&text[..start], &text[start + line.len()..]));
        }
        start += line.len();
    }
    None
}

/// Reads events and builds no tree, so that neither depth nor aliases can make it large.
fn yaml(block: &str) -> Option<Metadata> {
    let mut metadata = Metadata::new();
    // For each collection that is open, whether it is a list.
    let mut open: Vec<bool> = Vec::new();
    let mut key = None;
    let mut values: Vec<String> = Vec::new();
    for event in Parser::new_from_str(block) {
        match (event.ok()?.0, open.as_slice()) {
            (Event::Scalar(..) | Event::SequenceStart(..), []) => return None,
            (Event::MappingStart(..), _) => open.push(false),
            (Event::SequenceStart(..), _) => open.push(true),
            (Event::MappingEnd | Event::SequenceEnd, _) => drop(open.pop()),
            (Event::Scalar(text, ..), [_]) if key.is_none() => {
                key = Some(text.into_owned());
                continue;
            }
            (Event::Scalar(text, ..), [_] | [_, true]) => values.push(text.trim().into()),
            _ => {}
        }
        if open.len() == 1 {
            values.retain(|value| !["", "~", "null"].contains(&value.as_str()));
            let key = key.take().filter(|_| !values.is_empty());
            metadata.extend(key.map(|key| (key, values.join(", "))));
            values.clear();
        }
    }
    // Two rules around a Markdown heading hold only a comment, to YAML.
    (!metadata.is_empty() || block.trim().is_empty()).then_some(metadata)
}

fn toml(block: &str) -> Option<Metadata> {
    let plain = |value: &DeValue<'_>| match value {
        DeValue::String(text) => Some(text.to_string()),
        DeValue::Integer(number) => Some(number.to_string()),
        DeValue::Float(number) => Some(number.to_string()),
        DeValue::Boolean(flag) => Some(flag.to_string()),
        DeValue::Datetime(date) => Some(date.to_string()),
        DeValue::Array(_) | DeValue::Table(_) => None,
    };
    let table = DeTable::parse(block).ok()?.into_inner();
    let labels = table.iter().filter_map(|(key, value)| {
        let values: Vec<_> = match value.get_ref() {
            DeValue::Array(items) => items.iter().filter_map(|v| plain(v.get_ref())).collect(),
            value => plain(value).into_iter().collect(),
        };
        (!values.is_empty()).then(|| (key.get_ref().to_string(), values.join(", ")))
    });
    Some(labels.collect())
}
