//! The order of reading. It is the order of drawing in nearly all files, columns included, so this
//! mends only the exceptions.

use super::span::Span;

/// Lines of a table have several cells, which are shorter than the lines of a newspaper's columns.
const LEAST_CELLS: usize = 3;
const MOST_MEAN_CELL_BYTES: usize = 28;

/// Cells with more spans drawn between them, for each cell, were not drawn as a row.
const MOST_SPANS_PER_CELL: usize = 4;

/// Sorts a page by place if it holds a table that was drawn column by column, as report writers do.
pub(super) fn put_in_rows(spans: &mut Vec<Span>) {
    let mut order: Vec<usize> = (0..spans.len()).collect();
    order.sort_by(|&a, &b| {
        let by_direction = spans[a].degrees.cmp(&spans[b].degrees);
        by_direction.then(spans[a].baseline.total_cmp(&spans[b].baseline))
    });
    let lines = order.chunk_by(|&a, &b| spans[a].is_level_with(&spans[b]));
    let mut lines: Vec<Vec<usize>> = lines.map(<[_]>::to_vec).collect();

    let is_scattered_row = |line: &&Vec<usize>| {
        let bytes: usize = line.iter().map(|&index| spans[index].text.len()).sum();
        let (first, last) = (line.iter().min(), line.iter().max());
        line.len() >= LEAST_CELLS
            && bytes < MOST_MEAN_CELL_BYTES * line.len()
            && first
                .zip(last)
                .is_some_and(|(a, b)| b - a > MOST_SPANS_PER_CELL * line.len())
    };
    if lines.iter().filter(is_scattered_row).count() * 2 <= lines.len() {
        return;
    }
    for line in &mut lines {
        line.sort_by(|&a, &b| spans[a].left.total_cmp(&spans[b].left));
    }
    *spans = lines
        .iter()
        .flatten()
        .map(|&index| spans[index].clone())
        .collect();
}

/// Puts the value of a form's field in its place among the labels of its line, or else last.
pub(super) fn insert(spans: &mut Vec<Span>, mut value: Span) {
    let distance = |span: &Span| {
        (
            span.left > value.left,
            (span.left - value.left).abs() as u64,
        )
    };
    let labels = spans.iter().enumerate();
    let labels = labels.filter(|(_, span)| span.is_level_with(&value));
    let Some((index, label)) = labels.min_by_key(|(_, span)| distance(span)) else {
        // The height of a field would make its value pass for a heading.
        value.size = spans
            .iter()
            .map(|span| span.size)
            .fold(value.size, f64::min);
        return spans.push(value);
    };
    (value.size, value.baseline) = (label.size, label.baseline);
    spans.insert(index + usize::from(label.left <= value.left), value);
}
