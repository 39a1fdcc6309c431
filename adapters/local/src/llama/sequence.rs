//! What the network remembers of the tokens it has read, in pages that sequences share.

use std::collections::{HashSet, VecDeque};
use std::sync::{Arc, Mutex, PoisonError};

/// Positions in a page.
pub(super) const PAGE: usize = 32;

/// Bounds the search for a prefix, however small the sequences are.
const MAX_SEQUENCES: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub(super) layers: usize,
    pub(super) heads: usize,
    pub(super) head_size: usize,
}

impl Layout {
    /// Where one head of one layer lies in a page.
    fn span(self, layer: usize, head: usize) -> std::ops::Range<usize> {
        let length = PAGE * self.head_size;
        let start = (layer * self.heads + head) * length;
        start..start + length
    }
}

/// A head's keys lie dimension by dimension and its values position by position, which makes
/// both halves of attention a weighted sum of rows.
#[derive(Clone)]
struct Page {
    keys: Vec<f32>,
    values: Vec<f32>,
}

/// Cheap to clone: a page is copied only when one of its owners writes to it.
#[derive(Clone, Default)]
pub(crate) struct Sequence {
    tokens: Vec<u32>,
    pages: Vec<Arc<Page>>,
}

impl Sequence {
    pub(crate) fn tokens(&self) -> &[u32] {
        &self.tokens
    }

    pub(crate) fn truncate(&mut self, length: usize) {
        self.tokens.truncate(length);
        self.pages.truncate(self.tokens.len().div_ceil(PAGE));
    }

    /// Makes room for `tokens`, whose keys and values each layer must then `write`.
    pub(super) fn extend(&mut self, tokens: &[u32], layout: Layout) {
        self.tokens.extend(tokens);
        let size = layout.layers * layout.heads * layout.head_size * PAGE;
        self.pages
            .resize_with(self.tokens.len().div_ceil(PAGE), || {
                Arc::new(Page {
                    keys: vec![0.0; size],
                    values: vec![0.0; size],
                })
            });
    }

    /// Stores the positions from `start` on, given head by head.
    pub(super) fn write(
        &mut self,
        layout: Layout,
        layer: usize,
        start: usize,
        keys: &[f32],
        values: &[f32],
    ) {
        let (size, count) = (layout.head_size, self.tokens.len() - start);
        for (row, (key, value)) in keys.chunks(size).zip(values.chunks(size)).enumerate() {
            let (head, position) = (row / count, start + row % count);
            let (span, slot) = (layout.span(layer, head), position % PAGE);
            let page = Arc::make_mut(&mut self.pages[position / PAGE]);
            for (dimension, key) in page.keys[span.clone()].chunks_mut(PAGE).zip(key) {
                dimension[slot] = *key;
            }
            page.values[span][slot * size..][..size].copy_from_slice(value);
        }
    }

    /// The keys and values of one head, page by page.
    pub(super) fn head(
        &self,
        layout: Layout,
        layer: usize,
        head: usize,
    ) -> impl Iterator<Item = (&[f32], &[f32])> + Clone {
        self.pages.iter().map(move |page| {
            let span = layout.span(layer, head);
            (&page.keys[span.clone()], &page.values[span])
        })
    }

    fn shared_with(&self, tokens: &[u32]) -> usize {
        let pairs = self.tokens.iter().zip(tokens);
        pairs.take_while(|(ours, theirs)| ours == theirs).count()
    }
}

/// Recent sequences, newest first. There are several because a service alternates between
/// prompts, and a server between conversations.
#[derive(Default)]
pub(crate) struct PrefixCache {
    sequences: Mutex<VecDeque<Sequence>>,
}

impl PrefixCache {
    /// The longest beginning of `tokens` that has already been read.
    pub(crate) fn longest_prefix(&self, tokens: &[u32]) -> Sequence {
        let sequences = (self.sequences.lock()).unwrap_or_else(PoisonError::into_inner);
        let best = sequences.iter().max_by_key(|old| old.shared_with(tokens));
        let mut prefix = best.cloned().unwrap_or_default();
        prefix.truncate(prefix.shared_with(tokens));
        prefix
    }

    /// Remembers `sequence`, then forgets the oldest pages beyond `budget` bytes.
    pub(crate) fn keep(&self, sequence: Sequence, budget: usize) {
        let mut sequences = (self.sequences.lock()).unwrap_or_else(PoisonError::into_inner);
        sequences.retain(|old| !sequence.tokens.starts_with(&old.tokens));
        sequences.push_front(sequence);
        sequences.truncate(MAX_SEQUENCES);

        let (mut counted, mut left) = (HashSet::new(), budget);
        sequences.retain_mut(|sequence| {
            let affordable = sequence.pages.iter().take_while(|page| {
                if !counted.contains(&Arc::as_ptr(page)) {
                    let bytes = size_of_val(&*page.keys) + size_of_val(&*page.values);
                    let Some(rest) = left.checked_sub(bytes) else {
                        return false;
                    };
                    left = rest;
                    counted.insert(Arc::as_ptr(page));
                }
                true
            });
            let length = affordable.count() * PAGE;
            sequence.truncate(length);
            length > 0
        });
    }
}
