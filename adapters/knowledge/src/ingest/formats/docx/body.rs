//! The paragraphs, tables and notes of a document, as they read with every tracked change accepted.

use std::collections::HashMap;

use super::numbering::Numbering;
use super::package::{Element, Node, walk};
use super::styles::{Properties, Styles};
use crate::ingest::formats::Budget;
use crate::ingest::formats::block::Block;
use crate::ingest::formats::flow::{Flow, Span};
use crate::ingest::read::Fault;

/// Elements that hold a second copy of a text, an earlier state of it, or its pronunciation. `tabs`
/// holds tab stops, which have the name of the tab character.
const SKIPPED: &[&str] = &[
    "Fallback",
    "del",
    "moveFrom",
    "pPrChange",
    "rPrChange",
    "rt",
    "tabs",
    "tcPrChange",
];

pub(super) struct Body<'a> {
    flow: Flow<'a>,
    styles: Styles,
    numbering: Numbering,
    title: Option<String>,
    /// The text of each note, by the name of its element and its id.
    notes: HashMap<(&'static str, String), String>,
    notes_seen: usize,
    /// The paragraphs that are open. A text box puts one inside another.
    open: Vec<Paragraph>,
}

#[derive(Default)]
struct Paragraph {
    properties: Properties,
    text: String,
    is_superscript: bool,
    /// They follow the paragraph, so that they are found with it.
    notes: Vec<String>,
}

impl<'a> Body<'a> {
    pub(super) fn new(styles: Styles, numbering: Numbering, budget: &'a Budget) -> Self {
        Self {
            flow: Flow::new(budget),
            styles,
            numbering,
            title: None,
            notes: HashMap::new(),
            notes_seen: 0,
            open: Vec::new(),
        }
    }

    pub(super) fn read_notes(&mut self, xml: &str) -> Result<(), Fault> {
        let (mut key, mut text) = (None, String::new());
        walk_shown(xml, |node| {
            match node {
                Node::Open("footnote", note) => key = note.get("id").map(|id| ("footnote", id)),
                Node::Open("endnote", note) => key = note.get("id").map(|id| ("endnote", id)),
                Node::Text(words) => text.push_str(words),
                Node::Close("p") => text.push(' '),
                Node::Close("footnote" | "endnote") => {
                    let text = std::mem::take(&mut text);
                    self.notes.extend(key.take().map(|key| (key, text)));
                }
                _ => {}
            }
            Ok(())
        })
    }

    /// Tells whether the document refers to a part in another format, which is not read.
    pub(super) fn read(&mut self, xml: &str) -> Result<bool, Fault> {
        let mut has_embedded_part = false;
        walk_shown(xml, |node| {
            match node {
                Node::Open("altChunk", _) => has_embedded_part = true,
                Node::Open(name, element) => self.open(name, element)?,
                Node::Text(text) => self.write(text),
                Node::Close("p") => self.close_paragraph()?,
                Node::Close("tbl") => self.flow.close_table()?,
                Node::Close(_) => {}
            }
            Ok(())
        })?;
        Ok(has_embedded_part)
    }

    /// The title and the Markdown.
    pub(super) fn finish(self) -> Result<(Option<String>, String), Fault> {
        Ok((self.title, self.flow.finish()?))
    }

    fn open(&mut self, name: &str, element: Element<'_>) -> Result<(), Fault> {
        let one_cell = Span {
            columns: 1,
            rows: 1,
        };
        match name {
            "p" => self.open.push(Paragraph::default()),
            "tbl" => self.flow.open_table()?,
            "tr" => self.flow.open_row(),
            "tc" => self.flow.open_cell(one_cell)?,
            "gridBefore" => {
                if let Some(columns @ 1..) = element.number() {
                    self.flow.open_cell(Span { columns, rows: 1 })?;
                }
            }
            "gridSpan" | "vMerge" => match (self.flow.span(), name) {
                (Some(span), "gridSpan") => span.columns = element.number().unwrap_or(1),
                (Some(span), _) if element.value().is_none_or(|v| v != "restart") => span.rows = 0,
                _ => {}
            },
            "footnoteReference" => self.refer("footnote", element),
            "endnoteReference" => self.refer("endnote", element),
            _ => {
                if let Some(paragraph) = self.open.last_mut() {
                    paragraph.set(name, element);
                }
            }
        }
        Ok(())
    }

    fn write(&mut self, text: &str) {
        if let Some(paragraph) = self.open.last_mut() {
            // Without a mark, a raised 3 after 10 would read as 103.
            if std::mem::take(&mut paragraph.is_superscript) && text.starts_with(char::is_numeric) {
                paragraph.text.push('^');
            }
            paragraph.text.push_str(text);
        }
    }

    fn refer(&mut self, kind: &'static str, reference: Element<'_>) {
        let key = reference.get("id").map(|id| (kind, id));
        let note = key.and_then(|key| self.notes.remove(&key));
        if let (Some(note), Some(paragraph)) = (note, self.open.last_mut()) {
            self.notes_seen += 1;
            let mark = format!("[^{}]", self.notes_seen);
            paragraph.text.push_str(&mark);
            paragraph.notes.push(format!("{mark}: {}", note.trim()));
        }
    }

    fn close_paragraph(&mut self) -> Result<(), Fault> {
        let Some(mut paragraph) = self.open.pop() else {
            return Ok(());
        };
        let properties = &mut paragraph.properties;
        self.styles.apply(properties);
        let depth = properties.list_level.unwrap_or(0);
        let marker = properties.list;
        let marker = marker.and_then(|list| self.numbering.next(list, depth));
        let text = match (paragraph.text.trim(), &marker) {
            ("", _) => return Ok(()),
            (text, Some(marker)) => format!("{marker} {text}"),
            (text, None) => text.into(),
        };
        let block = match (properties.heading_level(), marker) {
            _ if properties.is_title => {
                self.title.get_or_insert_with(|| text.replace('\0', ""));
                Block::Heading(1, text)
            }
            // One level down, so that the title stays above them.
            (Some(level), _) => Block::Heading(level + usize::from(self.title.is_some()), text),
            (None, Some(_)) => Block::Item(depth, text),
            (None, None) => Block::Paragraph(text),
        };
        self.flow.push(block)?;
        let mut notes = paragraph.notes.into_iter().map(Block::Paragraph);
        notes.try_for_each(|note| self.flow.push(note))
    }
}

impl Paragraph {
    fn set(&mut self, name: &str, element: Element<'_>) {
        match name {
            "r" => self.is_superscript = false,
            "vertAlign" => {
                self.is_superscript = element.value().is_some_and(|v| v == "superscript")
            }
            _ => self.properties.set(name, element),
        }
    }
}

/// Walks what a reader of the document sees. Field codes and the space between tags are not text,
/// and some characters are written as elements.
fn walk_shown(
    xml: &str,
    mut visit: impl FnMut(Node<'_>) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let (mut skipped_depth, mut is_in_text) = (0usize, false);
    walk(xml, |node| {
        match node {
            Node::Open(name, _) if skipped_depth > 0 || SKIPPED.contains(&name) => {
                skipped_depth += 1;
            }
            Node::Close(_) if skipped_depth > 0 => skipped_depth -= 1,
            Node::Open("t", _) => is_in_text = true,
            Node::Close("t") => is_in_text = false,
            Node::Text(_) if !is_in_text => {}
            Node::Open("tab" | "ptab", _) => visit(Node::Text(" "))?,
            Node::Open("br" | "cr", _) => visit(Node::Text("\n"))?,
            Node::Open("noBreakHyphen", _) => visit(Node::Text("-"))?,
            // The parts of a formula, which would otherwise run together into another number.
            Node::Open("num", _) => visit(Node::Text("("))?,
            Node::Open("den", _) => visit(Node::Text("/("))?,
            Node::Open("sup", _) => visit(Node::Text("^("))?,
            Node::Open("sub", _) => visit(Node::Text("_("))?,
            Node::Close("num" | "den" | "sup" | "sub") => visit(Node::Text(")"))?,
            node => visit(node)?,
        }
        Ok(())
    })
}
