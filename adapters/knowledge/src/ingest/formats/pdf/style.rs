//! What is usual in a document, by which its headings and the ends of its paragraphs are told.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::span::Span;

/// Text that is this much larger than the usual is a heading.
const HEADING_SCALE: f64 = 1.12;

pub(super) struct Style {
    /// The size of most of the text.
    size: f64,
    /// The usual distance between two lines, as a share of their size.
    line_spacing: f64,
    /// The larger sizes, in half points.
    heading_sizes: BTreeSet<u32>,
    /// The running heads and page numbers, without their digits.
    running: HashSet<(String, u32)>,
}

impl Style {
    pub(super) fn of(pages: &[Vec<Span>]) -> Self {
        let spans = || pages.iter().flatten();
        let sizes = spans().map(|span| (half_points(span.size), span.text.len()));
        let size = commonest(sizes).map_or(0.0, |size| f64::from(size) / 2.0);

        let pairs = pages.iter().flat_map(|spans| spans.array_windows());
        let steps = pairs.filter_map(|[above, below]| {
            let step = (below.baseline - above.baseline) / above.size;
            // A line that runs on is a long one, so short ones say little of the spacing.
            (0.8..2.6)
                .contains(&step)
                .then(|| ((step * 20.0).round() as u32, above.text.len().pow(2)))
        });
        let line_spacing = commonest(steps).map_or(1.2, |step| f64::from(step) / 20.0);

        let large = spans().filter(|span| span.size >= size * HEADING_SCALE);
        let large = large.filter(|span| span.text.contains(char::is_alphabetic));
        Self {
            size,
            line_spacing,
            heading_sizes: large.map(|span| half_points(span.size)).collect(),
            running: running(pages),
        }
    }

    /// Whether `below` is the line after `above`, with no more space than a paragraph's lines have.
    pub(super) fn is_next_line(&self, above: &Span, below: &Span) -> bool {
        let step = (below.baseline - above.baseline) / above.size.max(below.size);
        above.degrees == below.degrees && (0.5..self.line_spacing.max(1.15) * 1.17).contains(&step)
    }

    pub(super) fn is_large(&self, span: &Span) -> bool {
        span.size >= self.size * HEADING_SCALE
    }

    /// The level that `line` would have as a heading, by its size or else by its weight.
    pub(super) fn heading_level(&self, line: &Span) -> Option<usize> {
        let stands_out = self.is_large(line) || (line.is_bold && line.size > self.size * 0.95);
        let larger = self
            .heading_sizes
            .range(half_points(line.size).saturating_add(1)..);
        let is_heading =
            stands_out && line.degrees.is_multiple_of(90) && !self.is_on_every_page(line);
        is_heading.then(|| 1 + larger.take(5).count())
    }

    pub(super) fn is_on_every_page(&self, span: &Span) -> bool {
        !self.is_large(span) && self.running.contains(&place_and_words(span))
    }
}

fn half_points(size: f64) -> u32 {
    (size * 2.0).round() as u32
}

/// The value with the greatest sum of weights.
fn commonest(weighted: impl Iterator<Item = (u32, usize)>) -> Option<u32> {
    let mut sums = BTreeMap::<u32, usize>::new();
    for (value, weight) in weighted {
        let sum = sums.entry(value).or_default();
        *sum = sum.saturating_add(weight);
    }
    let most = sums.into_iter().max_by_key(|(_, sum)| *sum);
    most.map(|(value, _)| value)
}

/// What stands at the top or the bottom of more than one page.
fn running(pages: &[Vec<Span>]) -> HashSet<(String, u32)> {
    let mut counts = HashMap::<_, usize>::new();
    for spans in pages {
        let baselines = || spans.iter().map(|span| span.baseline);
        let top = baselines().fold(f64::INFINITY, f64::min);
        let bottom = baselines().fold(f64::NEG_INFINITY, f64::max);
        let is_outermost = |span: &&Span| span.baseline < top + 1.0 || span.baseline > bottom - 1.0;
        let outermost: HashSet<_> = spans
            .iter()
            .filter(is_outermost)
            .map(place_and_words)
            .collect();
        outermost
            .into_iter()
            .for_each(|key| *counts.entry(key).or_default() += 1);
    }
    counts.retain(|_, count| *count > 1);
    counts.into_keys().collect()
}

fn place_and_words(span: &Span) -> (String, u32) {
    let words = span.text.replace(char::is_numeric, "");
    (words, span.baseline.abs().round() as u32)
}
