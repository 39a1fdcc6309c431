//! PDF, which holds no paragraphs, only glyphs and their places.
//!
//! ```text
//! bytes ─unpack─▶ objects ─draw─▶ glyphs ─span─▶ spans ─tables, prose─▶ blocks ─▶ Markdown
//! ```
//!
//! Two libraries share the work. lopdf parses within limits on size and depth, but cannot read many
//! fonts. hayro reads fonts as a viewer does, but inflates without limit, so it is given a copy in
//! which nothing is compressed.

mod draw;
mod fields;
mod font;
mod letters;
mod order;
mod prose;
mod span;
mod state;
mod style;
mod tables;
mod unpack;

use draw::Drawing;
use span::{Page, Span};
use style::Style;
use tables::Part;

use super::Budget;
use super::block::{Block, to_markdown};
use crate::Document;
use crate::ingest::read::{Contents, Fault};

pub(in crate::ingest) fn read(file: &Contents) -> Result<Document, Fault> {
    let budget = Budget::new(file);
    let (pdf, ids) = unpack::unpack(file.bytes(), &budget)?;
    let mut drawing = Drawing::new(&pdf, &budget);
    let mut pages = Vec::new();
    for (number, id) in (1..).zip(ids) {
        pages.push(drawing.page(id).map_err(|fault| match fault {
            Fault::Damaged(cause) => Fault::damaged(format_args!("page {number} {cause}")),
            fault => fault,
        })?);
    }

    let warnings = check_legible(&pages)?;
    let legible = |page: Page| {
        if page.is_garbled() {
            Vec::new()
        } else {
            page.spans
        }
    };
    let pages: Vec<_> = pages.into_iter().map(legible).collect();
    let document = Document::from_pages(file.id(), lay_out(&pages, &budget)?);
    Ok(warnings.into_iter().fold(document, Document::with_warning))
}

/// Warnings for the pages that cannot be read. It is a fault if those are the greater part.
fn check_legible(pages: &[Page]) -> Result<Vec<String>, Fault> {
    let numbers = |is: fn(&Page) -> bool| -> Vec<usize> {
        let numbered = (1..).zip(pages).filter(|(_, page)| is(page));
        numbered.map(|(number, _)| number).collect()
    };
    let (pictures, garbled) = (numbers(Page::is_picture), numbers(Page::is_garbled));
    let legible =
        numbers(|page| !page.spans.is_empty() && !page.is_garbled() && !page.is_picture());
    if legible.len() < pictures.len() + garbled.len() {
        let share = |some: &[usize]| match (some.len(), pages.len()) {
            (some, all) if some == all => "its pages are".into(),
            (some, all) => format!("{some} of its {all} pages are"),
        };
        return Err(match garbled.len() > pictures.len() {
            true => Fault::Garbled(share(&garbled)),
            false => Fault::Scanned(share(&pictures)),
        });
    }
    if legible.is_empty() {
        return Err(Fault::Blank);
    }
    let pictures = pictures
        .iter()
        .map(|n| format!("page {n} is a picture, and was not read"));
    let garbled = garbled
        .iter()
        .map(|n| format!("page {n} is in a font that cannot be read"));
    Ok(pictures.chain(garbled).collect())
}

/// The Markdown of each page.
fn lay_out(pages: &[Vec<Span>], budget: &Budget) -> Result<Vec<String>, Fault> {
    let style = Style::of(pages);
    let mut texts = Vec::new();
    // The header of a table that the page before ended with.
    let mut open_header: Option<Vec<String>> = None;
    for spans in pages {
        let mut blocks = Vec::new();
        let mut carried = open_header.take();
        for part in tables::find(spans, &style, budget)? {
            match part {
                Part::Prose(spans) => {
                    if !spans.iter().all(|span| style.is_on_every_page(span)) {
                        (carried, open_header) = (None, None);
                    }
                    blocks.extend(prose::blocks(spans, &style));
                }
                Part::Table(mut rows) => {
                    let continues = |header: &Vec<String>| {
                        rows.first()
                            .is_some_and(|row| row.len() == header.len() && row != header)
                    };
                    if let Some(header) = carried.take().filter(continues) {
                        budget.spend(header.iter().map(String::len).sum())?;
                        rows.insert(0, header);
                    }
                    open_header = rows.first().cloned();
                    blocks.push(Block::Table(rows));
                }
            }
        }
        texts.push(to_markdown(&blocks));
    }
    Ok(texts)
}
