//! The headings that a passage of Markdown stands under.

use std::ops::Range;

use bespeak::memory::estimate_tokens;
use bespeak_syntax::OrBug;
use pulldown_cmark::{Event, Options, Parser, Tag};

/// The headings that are in force, outermost first.
pub(super) struct Trail<'a>(Vec<Heading<'a>>);

impl<'a> Trail<'a> {
    pub(super) fn new(title: Option<&'a str>) -> Self {
        let title = title.map(|source| Heading {
            level: 0,
            range: 0..0,
            source,
            tokens: estimate_tokens(source),
        });
        Self(title.into_iter().collect())
    }

    pub(super) fn enter(&mut self, heading: Heading<'a>) {
        // Many files give their title once more as their first heading.
        let encloses =
            |outer: &Heading<'_>| outer.level < heading.level && outer.source != heading.source;
        self.0.retain(encloses);
        self.0.push(heading);
    }

    /// Puts all the headings before the start of the next text.
    pub(super) fn turn_page(&mut self) {
        self.0.iter_mut().for_each(|heading| heading.range = 0..0);
    }

    /// The innermost of the headings before `start` that fit in `room` tokens.
    pub(super) fn above(&self, start: usize, room: usize) -> String {
        let mut above = String::new();
        for heading in self.0.iter().rev().filter(|h| h.range.end <= start) {
            if heading.tokens > room {
                break;
            }
            let longer = format!("{}\n\n{above}", heading.source);
            if estimate_tokens(&longer) > room {
                break;
            }
            above = longer;
        }
        above
    }
}

pub(super) struct Heading<'a> {
    /// From 1, or 0 for the document's title.
    level: usize,
    pub(super) range: Range<usize>,
    source: &'a str,
    /// Counted once, since a huge heading would otherwise be measured for every passage below it.
    tokens: usize,
}

/// The headings of the document's own outline, so none from a quotation or a list.
pub(super) fn headings(text: &str) -> impl Iterator<Item = Heading<'_>> {
    // Without this option, front matter reads as an underlined heading.
    let parser = Parser::new_ext(text, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS);
    let mut depth = 0usize;
    parser.into_offset_iter().filter_map(move |(event, range)| {
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
        let (Event::Start(Tag::Heading { level, .. }), 1) = (event, depth) else {
            return None;
        };
        let source = text.get(range.clone()).or_bug().trim_end();
        Some(Heading {
            level: level as usize,
            range: range.start..range.start + source.len(),
            source,
            tokens: estimate_tokens(source),
        })
    })
}
