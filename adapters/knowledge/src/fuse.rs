//! Reciprocal rank fusion, which needs no common scale of scores.

use std::collections::{BTreeMap, BTreeSet};

/// An item scores 1 / (K + rank) for each ranking that it is in.
const K: f32 = 60.0;

/// The items of all rankings with their sums, best first. Those with one `identity` are one item, and
/// ties keep the order of the rankings.
pub(crate) fn fuse<'a, T, I: Ord>(
    rankings: &'a [Vec<T>],
    identity: impl Fn(&'a T) -> I,
) -> Vec<(&'a T, f32)> {
    let mut fused: Vec<(&T, f32)> = Vec::new();
    let mut places = BTreeMap::new();
    for ranking in rankings {
        let mut counted = BTreeSet::new();
        for (rank, item) in (1usize..).zip(ranking) {
            let place = *places.entry(identity(item)).or_insert_with(|| {
                fused.push((item, 0.0));
                fused.len() - 1
            });
            if counted.insert(place) {
                fused[place].1 += 1.0 / (K + rank as f32);
            }
        }
    }
    fused.sort_by(|a, b| b.1.total_cmp(&a.1));
    fused
}
