//! What a paragraph's style says of it: whether it is a heading, and which list numbers it.

use std::collections::HashMap;

use super::package::{Element, Node, walk};
use crate::ingest::read::Fault;

/// A longer chain of styles that are based on each other is a circle.
const MOST_BASES: usize = 16;

/// The outline level that Word gives to ordinary text.
const BODY_LEVEL: usize = 9;

/// The styles of a document, by id.
pub(super) struct Styles(HashMap<String, Properties>);

/// What a style or a paragraph sets. The rest comes from the style that it is based on.
#[derive(Clone, Default)]
pub(super) struct Properties {
    base: Option<String>,
    outline_level: Option<usize>,
    pub(super) is_title: bool,
    pub(super) list: Option<usize>,
    pub(super) list_level: Option<usize>,
}

impl Properties {
    pub(super) fn set(&mut self, name: &str, element: Element<'_>) {
        match name {
            "basedOn" | "pStyle" => self.base = element.value(),
            "outlineLvl" => self.outline_level = element.number(),
            "numId" => self.list = element.number(),
            "ilvl" => self.list_level = element.number(),
            _ => {}
        }
    }

    /// From 1.
    pub(super) fn heading_level(&self) -> Option<usize> {
        let level = self.outline_level.filter(|level| *level < BODY_LEVEL);
        level.map(|level| level + 1)
    }

    /// A built-in style has its English name in every language, though not its English id.
    fn named(&mut self, name: &str) {
        let name = name.to_ascii_lowercase();
        self.is_title = name == "title";
        let level = name.strip_prefix("heading").map(str::trim);
        let level = level.and_then(|level| level.parse::<usize>().ok()?.checked_sub(1));
        self.outline_level = level.or(self.outline_level);
    }
}

impl Styles {
    pub(super) fn read(xml: &str) -> Result<Self, Fault> {
        let mut styles = HashMap::new();
        let mut open: Option<(String, Properties)> = None;
        walk(xml, |node| {
            match (node, &mut open) {
                (Node::Open("style", element), _) => {
                    open = element.get("styleId").map(|id| (id, Properties::default()));
                }
                (Node::Open("name", element), Some((_, style))) => {
                    element.value().inspect(|name| style.named(name));
                }
                (Node::Open(name, element), Some((_, style))) => style.set(name, element),
                (Node::Close("style"), _) => styles.extend(open.take()),
                _ => {}
            }
            Ok(())
        })?;
        Ok(Self(styles))
    }

    /// Fills in what `paragraph` does not set itself.
    pub(super) fn apply(&self, paragraph: &mut Properties) {
        let mut next = paragraph.base.clone();
        for depth in 0..MOST_BASES {
            let Some(id) = next else { return };
            // Some programs use the id of a built-in style and leave out its definition.
            let style = self.0.get(&id).cloned().unwrap_or_else(|| {
                let mut style = Properties::default();
                style.named(&id);
                style
            });
            // A subtitle's style is often based on the title's.
            paragraph.is_title |= style.is_title && depth == 0;
            paragraph.outline_level = paragraph.outline_level.or(style.outline_level);
            paragraph.list = paragraph.list.or(style.list);
            paragraph.list_level = paragraph.list_level.or(style.list_level);
            next = style.base;
        }
    }
}
