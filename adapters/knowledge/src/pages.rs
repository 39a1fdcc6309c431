//! Page numbers. They travel in a document's metadata, so that every index keeps them.

use crate::Hit;

/// Its value is the number of passages on each page, between commas. It is part of the stored format.
pub(crate) const KEY: &str = "bespeak.pages";

/// `metadata`, with the number of passages on each page.
#[cfg(feature = "ingest")]
pub(crate) fn record(
    metadata: &crate::Metadata,
    counts: impl Iterator<Item = usize>,
) -> crate::Metadata {
    let counts: Vec<_> = counts.map(|count| count.to_string()).collect();
    let mut metadata = metadata.clone();
    metadata.insert(KEY.into(), counts.join(","));
    metadata
}

/// Moves the page from the hit's metadata to its own place.
pub(crate) fn restore(hit: &mut Hit) {
    let counts = hit.metadata.get(KEY);
    hit.page = counts.and_then(|counts| page_of(hit.position(), counts));
    if hit.page.is_some() {
        hit.metadata.remove(KEY);
    }
}

fn page_of(mut position: usize, counts: &str) -> Option<usize> {
    for (page, count) in (1..).zip(counts.split(',')) {
        match position.checked_sub(count.parse().ok()?) {
            Some(rest) => position = rest,
            None => return Some(page),
        }
    }
    None
}
