//! Cutting texts into passages.

mod headings;
mod tables;

use std::borrow::Cow;

use bespeak::memory::estimate_tokens;
use bespeak::{Error, ErrorKind, Result};
use headings::{Trail, headings};
use tables::{Tables, unpadded};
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

    pub(crate) fn markdown<'a>(
        self,
        title: Option<&str>,
        text: &'a str,
    ) -> Result<Vec<Cow<'a, str>>> {
        let title = title.map(|title| format!("# {title}"));
        let mut trail = Trail::new(title.as_deref());
        let mut passages = Vec::new();
        self.split_page(text, &mut trail, &mut passages)?;
        Ok(passages)
    }

    /// The passages of each page. A heading stays in force on the pages after its own.
    pub(crate) fn pages(self, pages: &[String]) -> Result<Vec<Vec<Cow<'_, str>>>> {
        let mut trail = Trail::new(None);
        let split = pages.iter().map(|page| {
            let mut passages = Vec::new();
            self.split_page(page, &mut trail, &mut passages)?;
            Ok(passages)
        });
        split.collect()
    }

    /// Repeats above each passage its headings, which often say what its text never does, and the
    /// header of the table that it starts in.
    fn split_page<'a: 'trail, 'trail>(
        self,
        text: &'a str,
        trail: &mut Trail<'trail>,
        passages: &mut Vec<Cow<'a, str>>,
    ) -> Result<()> {
        let splitter = MarkdownSplitter::new(self.config()?);
        let mut headings = headings(text).peekable();
        let mut tables = Tables::of(text, self.size);
        let chunks = self.by_windows(text, |window| splitter.chunk_indices(window).collect());
        for (start, chunk) in chunks {
            while let Some(heading) = headings.next_if(|next| next.range.start <= start) {
                trail.enter(heading);
            }
            let above = trail.above(start, self.size / 4) + &tables.header_above(start);
            // A heading or header that was cut off from its text matches questions and answers none.
            passages.pop_if(|last| opens_with(&above, last));
            passages.push(match above.as_str() {
                "" => chunk.into(),
                _ => (above + chunk).into(),
            });
        }
        headings.for_each(|heading| trail.enter(heading));
        trail.turn_page();
        Ok(())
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

    fn config(self) -> Result<ChunkConfig<Tokens>> {
        let config = ChunkConfig::new(self.size).with_sizer(Tokens);
        let config = config.with_overlap(self.overlap);
        config.map_err(|cause| Error::new(ErrorKind::Config, cause))
    }
}

/// Whether `text` opens with the lines of `start`, blank ones and padding aside.
fn opens_with(text: &str, start: &str) -> bool {
    let [mut text, mut start] = [text, start].map(|t| t.lines().filter(|line| !line.is_empty()));
    start.all(|line| {
        text.next()
            .is_some_and(|own| unpadded(own) == unpadded(line))
    })
}
