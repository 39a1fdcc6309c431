//! HTML. It is read as a stream of tags with no tree, so nesting costs neither stack nor time.

use std::mem;

use encoding_rs::Encoding;
use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};

use super::Budget;
use super::block::Block;
use super::flow::{Flow, Span};
use crate::Document;
use crate::ingest::read::{Contents, Fault, Named};

/// Elements whose content is code, or is not what the page is about.
const SKIPPED: &[&str] = &[
    "iframe", "nav", "noembed", "noframes", "noscript", "rp", "rt", "script", "select", "style",
    "svg", "template",
];

/// Elements that end a paragraph, besides headings, lists and tables.
const BLOCKS: &[&str] = &[
    "address",
    "article",
    "aside",
    "blockquote",
    "body",
    "caption",
    "center",
    "dd",
    "details",
    "div",
    "dl",
    "dt",
    "fieldset",
    "figcaption",
    "figure",
    "footer",
    "form",
    "header",
    "hr",
    "legend",
    "main",
    "p",
    "section",
    "summary",
];

const SOFT_HYPHEN: char = '\u{AD}';

/// How far into a file its encoding is looked for. The standard says 1,024, and browsers go further.
const HEAD_BYTES: usize = 8192;

pub(in crate::ingest) fn read(file: &Contents) -> Result<Document, Fault> {
    let html = file.decode(declared_encoding(file.bytes()).map(Named::Likely))?;
    let mut skipped = SKIPPED.to_vec();
    loop {
        let budget = Budget::new(file);
        let mut page = Page::new(&budget);
        match page.read(&html, &skipped)? {
            // A browser shows what follows an element that is never closed, so read it again.
            Some(unclosed) if !["script", "style"].contains(&unclosed) => {
                skipped.retain(|name| *name != unclosed);
            }
            _ => {
                let text = crate::ingest::tidy(&page.flow.finish()?);
                return Ok(Document::titled(file.id().into(), Some(&page.title), text));
            }
        }
    }
}

fn tokens(html: &[u8]) -> impl Iterator<Item = Token> {
    let mut emitter = DefaultEmitter::default();
    emitter.naively_switch_states(true);
    // XHTML's `<script/>` has no end tag, which a tokenizer of HTML would look for to the end.
    let mut tokenizer = Tokenizer::new_with_emitter(html, emitter);
    std::iter::from_fn(move || {
        let Ok(token) = tokenizer.next()?;
        if matches!(&token, Token::StartTag(tag) if tag.self_closing) {
            tokenizer.set_state(html5gum::State::Data);
        }
        Some(token)
    })
}

/// The encoding in `<meta charset>`, or in the older `<meta content="text/html; charset=…">`.
fn declared_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    tokens(&bytes[..bytes.len().min(HEAD_BYTES)]).find_map(|token| {
        let Token::StartTag(tag) = token else {
            return None;
        };
        let label = attribute(&tag, "charset").or_else(|| {
            let content = attribute(&tag, "content")?.to_ascii_lowercase();
            Some(content.split_once("charset=")?.1.into())
        });
        let label = label.filter(|_| *tag.name == b"meta")?;
        // A page that could be read as ASCII this far is not in UTF-16, whatever it says.
        Encoding::for_label_no_replacement(label.as_bytes()).map(Encoding::output_encoding)
    })
}

fn attribute(tag: &StartTag<()>, name: &str) -> Option<String> {
    let value = tag.attributes.get(name.as_bytes())?;
    Some(String::from_utf8_lossy(&value.value).into())
}

fn number(tag: &StartTag<()>, name: &str) -> Option<usize> {
    attribute(tag, name)?.trim().parse().ok()
}

struct Page<'a> {
    flow: Flow<'a>,
    title: String,
    /// The text of the block in hand, and what kind of block that is.
    text: String,
    kind: Kind,
    /// The number or dash of a list's item that has had no text yet.
    marker: Option<String>,
    /// For each list that is open, its next number, or `None` if it has none.
    lists: Vec<Option<usize>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Paragraph,
    Heading(usize),
    Code,
    Title,
}

impl<'a> Page<'a> {
    fn new(budget: &'a Budget) -> Self {
        Self {
            flow: Flow::new(budget),
            title: String::new(),
            text: String::new(),
            kind: Kind::Paragraph,
            marker: None,
            lists: Vec::new(),
        }
    }

    /// Gives the name of a skipped element that was still open at the end.
    fn read(
        &mut self,
        html: &str,
        skipped: &[&'static str],
    ) -> Result<Option<&'static str>, Fault> {
        // The element that is being skipped, and how many of its kind are open.
        let mut skipping: Option<(&str, usize)> = None;
        for token in tokens(html.as_bytes()) {
            match (token, &mut skipping) {
                (Token::StartTag(tag), Some((name, depth))) if *tag.name == name.as_bytes() => {
                    *depth += usize::from(!tag.self_closing);
                }
                (Token::EndTag(tag), Some((name, depth))) if *tag.name == name.as_bytes() => {
                    *depth -= 1;
                    skipping.take_if(|(_, depth)| *depth == 0);
                }
                (_, Some(_)) => {}
                (Token::StartTag(tag), None) => {
                    let name = String::from_utf8_lossy(&tag.name);
                    match skipped.iter().find(|skipped| **skipped == name) {
                        Some(name) => skipping = (!tag.self_closing).then_some((name, 1)),
                        None => self.open(&name, &tag)?,
                    }
                }
                (Token::EndTag(tag), None) => self.close(&String::from_utf8_lossy(&tag.name))?,
                (Token::String(text), None) => self.write(&String::from_utf8_lossy(&text.value)),
                _ => {}
            }
        }
        self.end_block()?;
        Ok(skipping.map(|(name, _)| name))
    }

    fn open(&mut self, name: &str, tag: &StartTag<()>) -> Result<(), Fault> {
        self.end_block_at(name)?;
        match name {
            "br" => self.text.push('\n'),
            "img" => self.write(&attribute(tag, "alt").map_or(String::new(), |a| format!(" {a} "))),
            // Without a mark, 10<sup>3</sup> would read as 103.
            "sup" => self.text.push('^'),
            "ol" => self.lists.push(Some(number(tag, "start").unwrap_or(1))),
            "ul" | "menu" => self.lists.push(None),
            "li" => self.marker = Some(self.next_marker(number(tag, "value"))),
            "table" => self.flow.open_table()?,
            "tr" => self.flow.open_row(),
            "td" | "th" => self.flow.open_cell(Span {
                columns: number(tag, "colspan").unwrap_or(1),
                rows: number(tag, "rowspan").unwrap_or(1).max(1),
            })?,
            _ if tag.self_closing => {}
            _ => self.kind = Kind::of(name).unwrap_or(self.kind),
        }
        Ok(())
    }

    fn close(&mut self, name: &str) -> Result<(), Fault> {
        self.end_block_at(name)?;
        match name {
            "ol" | "ul" | "menu" => drop(self.lists.pop()),
            "li" => self.marker = None,
            "table" => self.flow.close_table()?,
            // These often stand side by side with no space between them.
            "button" | "label" | "option" => self.write(" "),
            _ if Kind::of(name).is_some() => self.kind = Kind::Paragraph,
            _ => {}
        }
        Ok(())
    }

    fn next_marker(&mut self, value: Option<usize>) -> String {
        let Some(Some(next)) = self.lists.last_mut() else {
            return "-".into();
        };
        let number = value.unwrap_or(*next);
        *next = number.saturating_add(1);
        format!("{number}.")
    }

    fn write(&mut self, text: &str) {
        if self.kind == Kind::Code {
            return self.text.push_str(text);
        }
        for character in text.chars() {
            match character {
                SOFT_HYPHEN => {}
                // Many manuals put it beside each heading, as a link.
                '¶' if self.kind != Kind::Paragraph => {}
                _ if !character.is_whitespace() => self.text.push(character),
                _ if !self.text.ends_with([' ', '\n']) => self.text.push(' '),
                _ => {}
            }
        }
    }

    fn end_block_at(&mut self, name: &str) -> Result<(), Fault> {
        let is_structure = ["li", "menu", "ol", "table", "td", "th", "tr", "ul"].contains(&name);
        if is_structure || BLOCKS.contains(&name) || Kind::of(name).is_some() {
            self.end_block()?;
        }
        Ok(())
    }

    fn end_block(&mut self) -> Result<(), Fault> {
        let text = mem::take(&mut self.text);
        let words = text.trim();
        if words.is_empty() {
            return Ok(());
        }
        let block = match (self.kind, self.marker.take()) {
            (Kind::Title, _) if self.title.is_empty() => {
                self.title = words.replace('\0', "");
                return Ok(());
            }
            (Kind::Code, _) => Block::Code(text),
            (Kind::Heading(level), _) => {
                // So that a heading which is never closed does not take the rest of the page.
                self.kind = Kind::Paragraph;
                Block::Heading(level, text)
            }
            (_, Some(marker)) => {
                let depth = self.lists.len().saturating_sub(1);
                Block::Item(depth, format!("{marker} {words}"))
            }
            (_, None) => Block::Paragraph(words.into()),
        };
        self.flow.push(block)
    }
}

impl Kind {
    fn of(element: &str) -> Option<Self> {
        match element.as_bytes() {
            [b'h', level @ b'1'..=b'6'] => Some(Self::Heading(usize::from(level - b'0'))),
            b"pre" => Some(Self::Code),
            b"title" => Some(Self::Title),
            _ => None,
        }
    }
}
