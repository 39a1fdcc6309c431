//! Finding tables by how their cells line up. Ruled lines play no part, since many tables have none.

use std::ops::Range;

use super::letters::append_line;
use super::prose::is_list_marker;
use super::span::Span;
use super::style::Style;
use crate::ingest::formats::Budget;
use crate::ingest::read::Fault;

/// Text in more columns is a chart's or a map's.
const MOST_COLUMNS: usize = 64;

/// Rows that are further apart, as a share of the font's size, are not of one table.
const MOST_ROW_GAP: f64 = 4.0;

pub(super) enum Part<'a> {
    Prose(&'a [Span]),
    Table(Vec<Vec<String>>),
}

/// Cells that stand side by side. A paragraph is a row with one cell.
struct Row {
    cells: Vec<Cell>,
    /// Its highest and lowest baselines.
    top: f64,
    bottom: f64,
}

/// Lines that stand one below the other.
struct Cell {
    spans: Range<usize>,
    extent: Extent,
}

#[derive(Clone, Copy)]
struct Extent {
    left: f64,
    right: f64,
}

pub(super) fn find<'a>(
    spans: &'a [Span],
    style: &Style,
    budget: &Budget,
) -> Result<Vec<Part<'a>>, Fault> {
    let rows = rows(spans, style);
    let mut parts = Vec::new();
    let (mut rest, mut prose_start) = (rows.as_slice(), 0);
    while let [first, others @ ..] = rest {
        let (count, columns) = leading_table(rest, spans, style);
        if count < 2 {
            rest = others;
            continue;
        }
        budget.spend(count * columns.len() * size_of::<String>())?;
        let table;
        (table, rest) = rest.split_at(count);
        let columns = join_split_columns(&columns, table);
        parts.push(Part::Prose(&spans[prose_start..first.spans().start]));
        parts.push(Part::Table(
            table.iter().map(|row| row.texts(&columns, spans)).collect(),
        ));
        prose_start = table[count - 1].spans().end;
    }
    parts.push(Part::Prose(&spans[prose_start..]));
    Ok(parts)
}

/// Programs draw a table cell by cell, so a cell's lines come together, and then the next cell's.
fn rows(spans: &[Span], style: &Style) -> Vec<Row> {
    let mut rows: Vec<Row> = Vec::new();
    for (index, span) in spans.iter().enumerate() {
        let Some(row) = rows.last_mut() else {
            rows.push(Row::new(index, span));
            continue;
        };
        let previous = &spans[index - 1];
        let count = row.cells.len();
        let cell = row.cells[count - 1].extent;
        // A cell that is centred beside a taller one starts above or below it.
        let height = row.top - 2.5 * span.size..row.bottom + 0.9 * span.size;
        let is_in_column = cell.overlaps(Extent::of(span))
            && (count == 1 || span.left >= row.cells[count - 2].extent.right);
        let is_after = previous.is_level_with(span) && span.left >= previous.right;

        if span.left >= cell.right
            && height.contains(&span.baseline)
            && span.degrees == previous.degrees
        {
            row.add_cell(index, span);
        } else if is_after && count == 1 {
            // The line that seemed to go on with a paragraph is the first cell of a row.
            row.cells[0].spans.end -= 1;
            rows.push_mut(Row::new(index - 1, previous))
                .add_cell(index, span);
        } else if is_in_column && (is_after || style.is_next_line(previous, span)) {
            row.add_line(span);
        } else {
            rows.push(Row::new(index, span));
        }
    }
    rows
}

/// How many of `rows` form a table, and where its columns are.
fn leading_table(rows: &[Row], spans: &[Span], style: &Style) -> (usize, Vec<Extent>) {
    let mut columns: Vec<Extent> = Vec::new();
    let mut count = 0;
    for (index, row) in rows.iter().enumerate() {
        let first = &spans[row.spans().start];
        let is_near = index.checked_sub(1).is_none_or(|above| {
            (0.0..MOST_ROW_GAP * first.size).contains(&(row.top - rows[above].bottom))
        });
        let is_list_item = row.cells.len() == 2 && is_list_marker(&first.text);
        let is_heading = row.cells.len() <= 2 && style.is_large(first);
        if !is_near || is_list_item || is_heading || row.cells.len() > MOST_COLUMNS {
            break;
        }
        let overlapped = |cell: &Cell| columns.iter().filter(|c| c.overlaps(cell.extent)).count();
        let spans_columns = row.cells.iter().any(|cell| overlapped(cell) > 1);
        let shares_column = row.cells.array_windows().any(|[a, b]| {
            columns
                .iter()
                .any(|column| column.overlaps(a.extent) && column.overlaps(b.extent))
        });
        // The first two rows must agree, which the gaps in justified text seldom do. Later, one cell
        // may stand alone between full rows, as the name of a group does.
        let fits = match row.cells.len() {
            1 => index == count && count > 0 && !spans_columns,
            _ => count > 1 || !(spans_columns || shares_column),
        };
        if !fits || columns.len() > MOST_COLUMNS {
            break;
        }
        if row.cells.len() > 1 {
            count = index + 1;
            if !shares_column {
                row.cells
                    .iter()
                    .for_each(|cell| widen(&mut columns, cell.extent));
            }
        }
    }
    (count, columns)
}

/// Makes room for `cell` in its column, or in a new one. A cell that spans columns changes none.
fn widen(columns: &mut Vec<Extent>, cell: Extent) {
    let start = columns.partition_point(|column| column.right <= cell.left);
    match columns[start..]
        .iter()
        .take_while(|column| column.overlaps(cell))
        .count()
    {
        0 => columns.insert(start, cell),
        1 => columns[start].include(cell),
        _ => {}
    }
}

/// A name on the left of its column and numbers on the right look like two columns, which no row has
/// both of.
fn join_split_columns(mut columns: &[Extent], rows: &[Row]) -> Vec<Extent> {
    let mut joined = Vec::new();
    while let Some(mut column) = columns.split_off_first().copied() {
        let is_in = |row: &Row, column: Extent| row.cells.iter().any(|c| c.extent.overlaps(column));
        if let Some(&next) = columns.first()
            && !rows
                .iter()
                .any(|row| is_in(row, column) && is_in(row, next))
        {
            column.include(next);
            columns = &columns[1..];
        }
        joined.push(column);
    }
    joined
}

impl Row {
    fn new(index: usize, span: &Span) -> Self {
        let mut row = Self {
            cells: Vec::new(),
            top: span.baseline,
            bottom: span.baseline,
        };
        row.add_cell(index, span);
        row
    }

    fn add_cell(&mut self, index: usize, span: &Span) {
        self.cells.push(Cell {
            spans: index..index,
            extent: Extent::of(span),
        });
        self.add_line(span);
    }

    fn add_line(&mut self, span: &Span) {
        if let Some(cell) = self.cells.last_mut() {
            cell.spans.end += 1;
            cell.extent.include(Extent::of(span));
        }
        (self.top, self.bottom) = (self.top.min(span.baseline), self.bottom.max(span.baseline));
    }

    fn spans(&self) -> Range<usize> {
        self.cells[0].spans.start..self.cells[self.cells.len() - 1].spans.end
    }

    /// The text in each column. A cell counts to the first column that it reaches.
    fn texts(&self, columns: &[Extent], spans: &[Span]) -> Vec<String> {
        let mut texts = vec![String::new(); columns.len()];
        for cell in &self.cells {
            let column = columns.partition_point(|column| column.right <= cell.extent.left);
            let text = &mut texts[column.min(columns.len() - 1)];
            spans[cell.spans.clone()]
                .iter()
                .for_each(|span| append_line(text, &span.text));
        }
        texts
    }
}

impl Extent {
    fn of(span: &Span) -> Self {
        Self {
            left: span.left,
            right: span.right,
        }
    }

    fn overlaps(self, other: Self) -> bool {
        self.left < other.right && other.left < self.right
    }

    fn include(&mut self, other: Self) {
        (self.left, self.right) = (self.left.min(other.left), self.right.max(other.right));
    }
}
