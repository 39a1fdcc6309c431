//! Joining glyphs into words, and words into spans. Distances are judged as shares of the font's size.

use hayro_font::kurbo::Affine;

use super::letters;

/// A wider gap than these parts words, and spans.
const WORD_GAP: f64 = 0.14;
const SPAN_GAP: f64 = 0.8;

/// A picture of this many square points covers about half of a sheet of A4.
const LARGE_PICTURE: f64 = 250_000.0;

/// A scan may be stamped with a date or a number, which does not make it text.
const STAMP_GLYPHS: usize = 40;

/// `left` and `right` grow along the line, and `baseline` from one line to the next.
pub(super) struct Glyph<'a> {
    pub(super) text: Option<&'a str>,
    pub(super) left: f64,
    pub(super) right: f64,
    pub(super) baseline: f64,
    pub(super) size: f64,
    pub(super) degrees: u16,
    pub(super) is_bold: bool,
}

/// Words on one line with no wide gap between them: a line of a paragraph, or of a table's cell.
#[derive(Clone)]
pub(super) struct Span {
    pub(super) text: String,
    pub(super) left: f64,
    pub(super) right: f64,
    pub(super) baseline: f64,
    /// The size that most of its glyphs have.
    pub(super) size: f64,
    pub(super) degrees: u16,
    pub(super) is_bold: bool,
}

impl Span {
    pub(super) fn is_level_with(&self, other: &Self) -> bool {
        let reach = self.size.max(other.size) / 2.0;
        self.degrees == other.degrees && (self.baseline - other.baseline).abs() < reach
    }
}

#[derive(Default)]
pub(super) struct Page {
    pub(super) spans: Vec<Span>,
    glyphs: usize,
    unknown_glyphs: usize,
    pictures: usize,
    picture_area: f64,
    /// Of the last span: where its last glyph began, whether a space followed, and by how many glyphs
    /// its size leads the others.
    last_left: f64,
    is_after_space: bool,
    size_lead: usize,
}

impl Page {
    /// Adds a glyph, and tells how many bytes that took.
    pub(super) fn add(&mut self, glyph: &Glyph<'_>) -> usize {
        let text = glyph.text.unwrap_or("\u{FFFD}");
        if !text.is_empty() && text.trim().is_empty() {
            self.is_after_space = true;
            return 0;
        }
        self.glyphs += 1;
        self.unknown_glyphs += usize::from(glyph.text.is_none());
        let next = Span {
            text: text.into(),
            left: glyph.left,
            right: glyph.right,
            baseline: glyph.baseline,
            size: glyph.size,
            degrees: glyph.degrees,
            is_bold: glyph.is_bold,
        };
        let mut grown = text.len();
        if !self.extend(&next) && !text.is_empty() {
            self.spans.push(next);
            self.size_lead = 1;
            grown += size_of::<Span>();
        }
        (self.last_left, self.is_after_space) = (glyph.left, false);
        grown
    }

    /// Adds `next` to the last span, if it belongs there.
    fn extend(&mut self, next: &Span) -> bool {
        let Some(span) = self
            .spans
            .last_mut()
            .filter(|span| span.is_level_with(next))
        else {
            return false;
        };
        let size = span.size.max(next.size);
        let gap = (next.left - span.right) / size;
        let is_overprint = gap < -WORD_GAP && (next.left - self.last_left).abs() < 0.1 * size;
        if is_overprint && span.text.ends_with(&next.text) {
            // The same glyph again, a hair to the side, makes it bold.
            return true;
        }
        let gap_before = (span.left - next.right) / size;
        if (-WORD_GAP..SPAN_GAP).contains(&gap_before)
            && next.text.chars().any(letters::is_right_to_left)
        {
            let space = if gap_before > WORD_GAP || self.is_after_space {
                " "
            } else {
                ""
            };
            span.text.insert_str(0, &[&next.text, space].concat());
            span.left = next.left;
            return true;
        }
        if !(-1.0..SPAN_GAP).contains(&gap) {
            return false;
        }

        let last = span.text.chars().next_back();
        let accent = last
            .and_then(letters::combining)
            .filter(|_| gap < -WORD_GAP);
        let is_unspaced = last
            .into_iter()
            .chain(next.text.chars())
            .all(letters::is_unspaced);
        let word_gap = if is_unspaced { 0.5 } else { WORD_GAP };
        let is_raised = span.baseline - next.baseline > 0.2 * size && next.size < 0.85 * span.size;
        if accent.is_some() {
            span.text.pop();
        } else if gap > word_gap || (self.is_after_space && gap > 0.02) {
            span.text.push(' ');
        } else if is_raised && last.is_some_and(char::is_numeric) && gap > -WORD_GAP {
            // Without a mark, a raised 3 after 10 would read as 103.
            let raised = span.text.trim_end_matches(char::is_numeric);
            if next.text.starts_with(char::is_numeric) && !raised.ends_with('^') {
                span.text.push('^');
            }
        }
        match accent {
            // The dot of an i makes way for the accent.
            Some(accent) => span
                .text
                .extend(next.text.replace('ı', "i").chars().chain([accent])),
            None => span.text.push_str(&next.text),
        }
        span.right = span.right.max(next.right);
        span.is_bold &= next.is_bold || !next.text.starts_with(char::is_alphanumeric);

        // This is the majority vote of Boyer and Moore.
        if (span.size - next.size).abs() < 0.01 * size {
            self.size_lead += 1;
        } else if self.size_lead > 0 {
            self.size_lead -= 1;
        } else {
            (span.size, span.baseline) = (next.size, next.baseline);
        }
        true
    }

    /// Counts glyphs in a font that cannot be loaded.
    pub(super) fn add_unknown(&mut self, glyphs: usize) {
        self.glyphs += glyphs;
        self.unknown_glyphs += glyphs;
    }

    /// A picture fills the unit square, before `transform`.
    pub(super) fn add_picture(&mut self, transform: Affine) {
        self.pictures += 1;
        self.picture_area += transform.determinant().abs();
    }

    /// How many glyphs and pictures it has.
    pub(super) fn marks(&self) -> usize {
        self.glyphs + self.pictures
    }

    pub(super) fn finish(mut self) -> Self {
        for span in &mut self.spans {
            span.text = letters::in_reading_order(span.text.trim());
        }
        self
    }

    pub(super) fn is_picture(&self) -> bool {
        let is_stamped = self.glyphs < STAMP_GLYPHS && self.picture_area > LARGE_PICTURE;
        self.pictures > 0 && (self.glyphs == 0 || is_stamped) && !self.is_garbled()
    }

    /// A few unknown glyphs are symbols, and are left as U+FFFD.
    pub(super) fn is_garbled(&self) -> bool {
        self.unknown_glyphs * 4 > self.glyphs
    }
}
