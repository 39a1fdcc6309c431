//! The header that a passage needs when it starts inside a Markdown table.

use std::ops::Range;

use bespeak::memory::estimate_tokens;
use bespeak_syntax::OrBug;
use pulldown_cmark::{Event, Options, Parser, Tag};

/// The tables that are still ahead, the nearest last.
pub(super) struct Tables(Vec<Table>);

struct Table {
    range: Range<usize>,
    /// The row of names and the row of dashes, each with the offset at which it ends in the text.
    header: Vec<(usize, String)>,
}

impl Tables {
    /// A header that is larger than a passage of `size` tokens is not repeated.
    pub(super) fn of(text: &str, size: usize) -> Self {
        let events = Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter();
        let tables = events.filter(|(event, _)| matches!(event, Event::Start(Tag::Table(_))));
        let tables = tables.filter_map(|(_, range)| Table::new(text, range, size));
        let mut tables: Vec<_> = tables.collect();
        tables.reverse();
        Self(tables)
    }

    /// The rows of a header that a passage at `start` was cut off from. Offsets must not go back.
    pub(super) fn header_above(&mut self, start: usize) -> String {
        while self.0.pop_if(|table| table.range.end <= start).is_some() {}
        let header = self.0.last().into_iter().flat_map(|table| &table.header);
        let missed = header.filter(|(end, _)| *end <= start);
        missed.map(|(_, row)| format!("{row}\n")).collect()
    }
}

impl Table {
    fn new(text: &str, range: Range<usize>, size: usize) -> Option<Self> {
        let mut end = range.start;
        let rows = text.get(range.clone()).or_bug().split_inclusive('\n');
        let rows = rows.take(2).map(|row| {
            end += row.len();
            (end, row.trim().to_owned())
        });
        let mut header: Vec<_> = rows.collect();
        if tokens(&header) > size / 4 {
            header.iter_mut().for_each(|(_, row)| *row = unpadded(row));
        }
        (tokens(&header) <= size).then_some(Self { range, header })
    }
}

fn tokens(header: &[(usize, String)]) -> usize {
    header.iter().map(|(_, row)| estimate_tokens(row)).sum()
}

/// Without the spaces and dashes that only line up the columns.
pub(super) fn unpadded(row: &str) -> String {
    let mut short = String::new();
    for character in row.chars() {
        match character {
            ' ' if short.ends_with(' ') => {}
            '-' if short.ends_with("---") => {}
            _ => short.push(character),
        }
    }
    short
}
