//! Collecting the blocks of a format whose tables hold blocks of their own, as HTML and Word do.

use std::mem;

use super::Budget;
use super::block::{Block, to_markdown};
use crate::ingest::read::Fault;

/// No real table is nested deeper, or has a cell that spans more columns.
const MOST_DEPTH: usize = 100;
const MOST_SPAN: usize = 1000;

/// A cell with more text is a part of the page's layout, and not a value.
const MOST_CELL_BYTES: usize = 2000;

pub(super) struct Flow<'a> {
    blocks: Vec<Block>,
    /// The tables that are open, innermost last, as rows of cells.
    tables: Vec<Vec<Vec<Cell>>>,
    budget: &'a Budget,
}

struct Cell {
    blocks: Vec<Block>,
    span: Span,
}

/// The room that a cell takes.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub(super) columns: usize,
    /// 0 for a cell that only continues the one above it.
    pub(super) rows: usize,
}

impl<'a> Flow<'a> {
    pub(super) fn new(budget: &'a Budget) -> Self {
        Self {
            blocks: Vec::new(),
            tables: Vec::new(),
            budget,
        }
    }

    /// Adds a block to the cell that is open, or else before the table that is.
    pub(super) fn push(&mut self, block: Block) -> Result<(), Fault> {
        self.budget.spend(size_of::<Block>())?;
        let mut tables = self.tables.iter_mut().rev();
        match tables.find_map(|rows| rows.last_mut()?.last_mut()) {
            Some(cell) => cell.blocks.push(block),
            None => self.blocks.push(block),
        }
        Ok(())
    }

    pub(super) fn open_table(&mut self) -> Result<(), Fault> {
        if self.tables.len() == MOST_DEPTH {
            let cause = format_args!("its tables are nested more than {MOST_DEPTH} deep");
            return Err(Fault::damaged(cause));
        }
        self.tables.push(vec![Vec::new()]);
        Ok(())
    }

    pub(super) fn open_row(&mut self) {
        if let Some(rows) = self.tables.last_mut() {
            rows.pop_if(|row| row.is_empty());
            rows.push(Vec::new());
        }
    }

    pub(super) fn open_cell(&mut self, span: Span) -> Result<(), Fault> {
        self.budget.spend(size_of::<Cell>())?;
        if let Some(row) = self.tables.last_mut().and_then(|rows| rows.last_mut()) {
            let blocks = Vec::new();
            row.push(Cell { blocks, span });
        }
        Ok(())
    }

    /// The span of the cell that is open, for a format that gives it later.
    #[cfg(feature = "docx")]
    pub(super) fn span(&mut self) -> Option<&mut Span> {
        Some(&mut self.tables.last_mut()?.last_mut()?.last_mut()?.span)
    }

    pub(super) fn close_table(&mut self) -> Result<(), Fault> {
        let Some(mut rows) = self.tables.pop() else {
            return Ok(());
        };
        rows.pop_if(|row| row.is_empty());
        match self.values(&rows)? {
            Some(values) => self.push(Block::Table(values)),
            None => {
                let mut blocks = rows.into_iter().flatten().flat_map(|cell| cell.blocks);
                blocks.try_for_each(|block| self.push(block))
            }
        }
    }

    /// The Markdown. It is a fault if there is none.
    pub(super) fn finish(mut self) -> Result<String, Fault> {
        while !self.tables.is_empty() {
            self.close_table()?;
        }
        let text = to_markdown(&self.blocks);
        match text.trim().is_empty() {
            true => Err(Fault::Blank),
            false => Ok(text),
        }
    }

    /// The text in each place of the grid, or `None` for a table that only lays out the page. A cell
    /// is repeated in each row that it spans, so that a row makes sense alone.
    fn values(&self, rows: &[Vec<Cell>]) -> Result<Option<Vec<Vec<String>>>, Fault> {
        let mut grid = Vec::new();
        // For each column of the row above, its text and how many more rows that spans.
        let mut above: Vec<(String, usize)> = Vec::new();
        for cells in rows {
            let mut row: Vec<(String, usize)> = Vec::new();
            for cell in cells {
                carry_down(&mut above, &mut row);
                let text = match (cell.span.rows, above.get(row.len())) {
                    (0, Some((text, _))) => Some(text.clone()),
                    _ => cell.value(),
                };
                let Some(text) = text else {
                    return Ok(None);
                };
                let more_rows = cell.span.rows.saturating_sub(1);
                let columns = cell.span.columns.clamp(1, MOST_SPAN);
                self.budget.spend(columns * size_of::<String>())?;
                row.push((text, more_rows));
                row.resize(row.len() + columns - 1, (String::new(), more_rows));
            }
            carry_down(&mut above, &mut row);
            let texts: Vec<_> = row.iter().map(|(text, _)| text.clone()).collect();
            let bytes = texts.iter().map(|text| size_of::<String>() + text.len());
            self.budget.spend(bytes.sum())?;
            if texts.iter().any(|text| !text.is_empty()) {
                grid.push(texts);
            }
            above = row;
        }
        let is_grid = grid.len() > 1 && grid.iter().any(|row| row.len() > 1);
        Ok(is_grid.then_some(grid))
    }
}

/// Adds to `row` the cells above its end that reach down into it.
fn carry_down(above: &mut [(String, usize)], row: &mut Vec<(String, usize)>) {
    while let Some((text, more_rows @ 1..)) = above.get_mut(row.len()) {
        row.push((mem::take(text), *more_rows - 1));
    }
}

impl Cell {
    /// Its text, unless it is too much for one cell of a Markdown table.
    fn value(&self) -> Option<String> {
        let texts = self.blocks.iter().map(|block| match block {
            Block::Table(_) => None,
            Block::Heading(_, text)
            | Block::Paragraph(text)
            | Block::Item(_, text)
            | Block::Code(text) => Some(text.as_str()),
        });
        let text = texts.collect::<Option<Vec<_>>>()?.join(" ");
        (text.len() <= MOST_CELL_BYTES).then_some(text)
    }
}
