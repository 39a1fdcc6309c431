//! Giving passages their vectors.

use std::collections::HashMap;

use bespeak::retrieval::{Embedder, Purpose, embed};
use bespeak::{Error, ErrorKind, Result};
use bespeak_syntax::OrBug;

use crate::index::{Fingerprint, Stored};

/// How many passages go to the embedder between two reports of progress.
const BATCH: usize = 32;

/// A vector of length 1 for each text. A text that `previous` has is not embedded again.
pub(crate) fn embed_passages(
    embedder: &dyn Embedder,
    texts: &[&str],
    previous: Option<&Stored>,
    advance: &mut dyn FnMut(usize),
) -> Result<(Fingerprint, Vec<Vec<f32>>)> {
    let name = embedder.name();
    let malformed = |what| Error::new(ErrorKind::Malformed, format_args!("{name} gave {what}"));
    let known = previous.iter().flat_map(|stored| &stored.passages);
    let known: HashMap<&str, &Vec<f32>> = known
        .filter_map(|(text, vector)| Some((text.as_str(), vector.as_ref()?)))
        .collect();

    let unknown = texts.iter().filter(|text| !known.contains_key(**text));
    let unknown: Vec<&str> = unknown.copied().collect();
    let mut embedded = Vec::with_capacity(unknown.len());
    for batch in unknown.chunks(BATCH) {
        for vector in embed(embedder, Purpose::Document, batch)? {
            embedded.push(to_unit(vector).ok_or_else(|| malformed("a vector of zeros"))?);
        }
        advance(batch.len());
    }

    let mut embedded = embedded.into_iter();
    let vectors = texts.iter().map(|text| match known.get(text) {
        Some(&vector) => vector.clone(),
        None => embedded.next().or_bug(),
    });
    let vectors: Vec<_> = vectors.collect();
    let dimensions = vectors.first().map_or(0, Vec::len);
    if vectors.iter().any(|vector| vector.len() != dimensions) {
        return Err(malformed("vectors of unequal length"));
    }
    Ok((Fingerprint::new(name, dimensions), vectors))
}

/// The vector at length 1, unless it has no direction.
pub(crate) fn to_unit(mut vector: Vec<f32>) -> Option<Vec<f32>> {
    let squares = vector.iter().map(|&x| f64::from(x).powi(2));
    let length = Some(squares.sum::<f64>().sqrt()).filter(|&length| length > 0.0)?;
    for x in &mut vector {
        *x = (f64::from(*x) / length) as f32;
    }
    Some(vector)
}
