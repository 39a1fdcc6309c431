use std::borrow::Cow;
use std::ops::Range;

use bespeak::memory::estimate_tokens;
use bespeak::{Error, ErrorKind, Result};
use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag};
use text_splitter::{ChunkConfig, ChunkSizer, MarkdownSplitter, TextSplitter};

/// A token is at most four bytes, so a window holds at least four passages.
const WINDOW_BYTES_PER_TOKEN: usize = 16;

/// Cuts texts into passages. Sizes are estimated tokens, which is what limits an embedder.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Splitter {
    pub(crate) size: usize,
    pub(crate) overlap: usize,
}

impl Default for Splitter {
    fn default() -> Self {
        Self {
            size: 200,
            overlap: 0,
        }
    }
}

struct Tokens;

impl ChunkSizer for Tokens {
    fn size(&self, chunk: &str) -> usize {
        estimate_tokens(chunk)
    }
}

impl Splitter {
    pub(crate) fn fault(self) -> Option<&'static str> {
        (self.overlap >= self.size).then_some("`passage_tokens` must be more than `overlap_tokens`")
    }

    pub(crate) fn text(self, text: &str) -> Result<Vec<Cow<'_, str>>> {
        let splitter = TextSplitter::new(self.config()?);
        let chunks = self.by_windows(text, |window| splitter.chunk_indices(window).collect());
        Ok(chunks.into_iter().map(|(_, chunk)| chunk.into()).collect())
    }

    /// Repeats the headings above each passage, which often say what its text never does.
    pub(crate) fn markdown(self, text: &str) -> Result<Vec<Cow<'_, str>>> {
        let splitter = MarkdownSplitter::new(self.config()?);
        let mut headings = headings(text).peekable();
        let mut trail: Vec<Heading<'_>> = Vec::new();
        let mut passages: Vec<Cow<'_, str>> = Vec::new();
        let chunks = self.by_windows(text, |window| splitter.chunk_indices(window).collect());
        for (start, chunk) in chunks {
            while let Some(heading) = headings.next_if(|next| next.range.start <= start) {
                trail.retain(|outer| outer.level < heading.level);
                trail.push(heading);
            }
            let above = self.lead_in(&trail, start);
            // A heading that was cut off from its text matches questions and answers none.
            passages.pop_if(|last| opens_with(&above, last));
            passages.push(match above.as_str() {
                "" => chunk.into(),
                _ => (above + chunk).into(),
            });
        }
        Ok(passages)
    }

    /// Shows `split` a few passages' worth at a time, because text-splitter's time grows with the
    /// square of its input. Gives the chunks with their offsets in `text`.
    fn by_windows<'a>(
        self,
        text: &'a str,
        split: impl Fn(&'a str) -> Vec<(usize, &'a str)>,
    ) -> Vec<(usize, &'a str)> {
        let window_bytes = self.size.saturating_mul(WINDOW_BYTES_PER_TOKEN);
        let mut all = Vec::new();
        let mut start = 0;
        while start < text.len() {
            let end = text.ceil_char_boundary(start.saturating_add(window_bytes));
            let mut chunks = split(&text[start..end]);
            // The window's edge may have cut the last chunk short, so the next window redoes it.
            let redone = chunks.pop_if(|(offset, _)| end < text.len() && *offset > 0);
            all.extend(
                chunks
                    .iter()
                    .map(|&(offset, chunk)| (start + offset, chunk)),
            );
            start = redone.map_or(end, |(offset, _)| start + offset);
        }
        all
    }

    /// The headings before `start`: the innermost ones that fit in a quarter of a passage.
    fn lead_in(self, trail: &[Heading<'_>], start: usize) -> String {
        let mut lead_in = String::new();
        for heading in trail.iter().rev().filter(|h| h.range.end <= start) {
            if heading.tokens > self.size / 4 {
                break;
            }
            let longer = format!("{}\n\n{lead_in}", heading.source);
            if estimate_tokens(&longer) > self.size / 4 {
                break;
            }
            lead_in = longer;
        }
        lead_in
    }

    fn config(self) -> Result<ChunkConfig<Tokens>> {
        let config = ChunkConfig::new(self.size).with_sizer(Tokens);
        let config = config.with_overlap(self.overlap);
        config.map_err(|cause| Error::new(ErrorKind::Config, cause))
    }
}

/// Whether `text` opens with the lines of `start`, blank ones aside.
fn opens_with(text: &str, start: &str) -> bool {
    let [mut text, mut start] = [text, start].map(|t| t.lines().filter(|line| !line.is_empty()));
    start.all(|line| text.next() == Some(line))
}

struct Heading<'a> {
    level: HeadingLevel,
    range: Range<usize>,
    source: &'a str,
    /// Counted once, since a huge heading would otherwise be measured for every passage below it.
    tokens: usize,
}

/// The headings of the document's own outline, so none from a quotation or a list.
fn headings(text: &str) -> impl Iterator<Item = Heading<'_>> {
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
        let source = text.get(range.clone())?.trim_end();
        Some(Heading {
            level,
            range: range.start..range.start + source.len(),
            source,
            tokens: estimate_tokens(source),
        })
    })
}
