//! Causal attention, read in place from a sequence's pages.

use rayon::prelude::*;

use super::sequence::{Layout, PAGE, Sequence};

/// Answers the `queries` of the positions from `start` on. Both they and the result lie head
/// by head.
pub(super) fn attend(
    sequence: &Sequence,
    layout: Layout,
    layer: usize,
    start: usize,
    queries: &[f32],
) -> Vec<f32> {
    let (size, count) = (layout.head_size, sequence.tokens().len() - start);
    let rows_per_head = queries.len() / size / layout.heads;
    let simd = pulp::Arch::new();

    let mut output = vec![0.0; queries.len()];
    let rows = output.par_chunks_mut(size).zip(queries.par_chunks(size));
    rows.enumerate().for_each(|(row, (output, query))| {
        simd.dispatch(Attend {
            query,
            pages: sequence.head(layout, layer, row / rows_per_head),
            visible: start + row % count + 1,
            output,
        });
    });
    output
}

/// One head's attention at one position, compiled once for each instruction set.
struct Attend<'a, Pages> {
    query: &'a [f32],
    pages: Pages,
    visible: usize,
    output: &'a mut [f32],
}

impl<'a, Pages> pulp::WithSimd for Attend<'a, Pages>
where
    Pages: Iterator<Item = (&'a [f32], &'a [f32])> + Clone,
{
    type Output = ();

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) {
        let mut scores = vec![0.0; self.visible.next_multiple_of(PAGE)];
        for (scores, (keys, _)) in scores.chunks_mut(PAGE).zip(self.pages.clone()) {
            add_weighted_rows(self.query, keys, scores);
        }
        scores.truncate(self.visible);
        softmax(&mut scores, (self.query.len() as f32).sqrt().recip());
        for (weights, (_, values)) in scores.chunks(PAGE).zip(self.pages) {
            add_weighted_rows(weights, values, self.output);
        }
    }
}

/// Adds each row of `matrix`, times its weight, to `output`, which is as wide as a row.
#[inline(always)]
fn add_weighted_rows(weights: &[f32], matrix: &[f32], output: &mut [f32]) {
    /// Sums of a fixed width stay in registers.
    const WIDTH: usize = 32;
    let width = output.len();
    let (chunks, rest) = output.as_chunks_mut::<WIDTH>();
    for (index, chunk) in chunks.iter_mut().enumerate() {
        let mut sums = *chunk;
        for (weight, row) in weights.iter().zip(matrix.chunks_exact(width)) {
            add_scaled(*weight, &row[index * WIDTH..][..WIDTH], &mut sums);
        }
        *chunk = sums;
    }
    if !rest.is_empty() {
        for (weight, row) in weights.iter().zip(matrix.chunks_exact(width)) {
            add_scaled(*weight, &row[width - rest.len()..], rest);
        }
    }
}

#[inline(always)]
fn add_scaled(weight: f32, row: &[f32], sums: &mut [f32]) {
    for (sum, value) in sums.iter_mut().zip(row) {
        *sum += weight * value;
    }
}

#[inline(always)]
fn softmax(scores: &mut [f32], scale: f32) {
    /// Smaller weights change nothing, and would lead to subnormal numbers, which are slow.
    const FLOOR: f32 = -40.0;
    let peak = scores.iter().copied().fold(f32::MIN, f32::max);
    let mut total = 0.0;
    for score in scores.iter_mut() {
        *score = ((*score - peak) * scale).max(FLOOR).exp();
        total += *score;
    }
    for score in scores {
        *score /= total;
    }
}
