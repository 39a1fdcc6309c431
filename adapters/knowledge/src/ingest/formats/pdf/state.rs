//! Where the next glyph goes, and in which font.

use std::rc::Rc;

use hayro_font::kurbo::{Affine, Point, Vec2};

use super::font::Font;
use super::span::Glyph;

/// Text that slants by less, as on a page that was scanned askew, counts as level.
const LEVEL_DEGREES: f64 = 10.0;

/// What `q` saves and `Q` restores.
#[derive(Clone, Default)]
pub(super) struct State<'a> {
    pub(super) transform: Affine,
    pub(super) font: Option<Rc<Font<'a>>>,
    pub(super) size: f64,
    /// How much wider than normal the text is, as a share.
    stretch: f64,
    pub(super) letter_spacing: f64,
    pub(super) word_spacing: f64,
    leading: f64,
    rise: f64,
    /// Where the next glyph goes, and where its line began.
    text: Affine,
    line: Affine,
}

impl State<'_> {
    pub(super) fn new(transform: Affine) -> Self {
        Self {
            transform,
            ..Self::default()
        }
    }

    /// Does what an operator with these numbers does to the state, if anything.
    pub(super) fn set(&mut self, operator: &str, numbers: &[f64]) {
        match (operator, numbers) {
            ("cm", &[a, b, c, d, e, f]) => self.transform *= Affine::new([a, b, c, d, e, f]),
            ("BT", _) => self.start_line(Affine::IDENTITY),
            ("Tm", &[a, b, c, d, e, f]) => self.start_line(Affine::new([a, b, c, d, e, f])),
            ("Td", &[x, y]) => self.move_line(x, y),
            ("TD", &[x, y]) => {
                self.leading = -y;
                self.move_line(x, y);
            }
            ("T*" | "'", _) => self.move_line(0.0, -self.leading),
            ("\"", &[words, letters]) => {
                (self.word_spacing, self.letter_spacing) = (words, letters);
                self.move_line(0.0, -self.leading);
            }
            ("Tf", &[size]) => self.size = size,
            ("Tz", &[percent]) => self.stretch = percent / 100.0 - 1.0,
            ("Tc", &[spacing]) => self.letter_spacing = spacing,
            ("Tw", &[spacing]) => self.word_spacing = spacing,
            ("TL", &[leading]) => self.leading = leading,
            ("Ts", &[rise]) => self.rise = rise,
            _ => {}
        }
    }

    pub(super) fn advance(&mut self, distance: f64) {
        self.text *= Affine::translate(self.forward() * distance);
    }

    /// A glyph in the present place, measured along its own line so that turned text reads like any.
    pub(super) fn glyph<'t>(
        &self,
        font: &Font<'_>,
        text: Option<&'t str>,
        width: f64,
    ) -> Glyph<'t> {
        let to_page = self.transform * self.text;
        let start = Point::new(0.0, self.rise);
        let origin = to_page * start;
        let on_page = |step: Vec2| to_page * (start + step) - origin;

        let degrees = on_page(self.forward() * self.size).atan2().to_degrees();
        let square = (degrees / 90.0).round() * 90.0;
        let is_level = (degrees - square).abs() < LEVEL_DEGREES;
        let degrees = if is_level { square } else { degrees.round() };
        let along = Vec2::from_angle(degrees.to_radians());
        let left = origin.to_vec2().dot(along);
        Glyph {
            text,
            left,
            right: left + on_page(self.forward() * width).dot(along),
            baseline: origin.to_vec2().cross(along),
            size: on_page(Vec2::new(0.0, self.size * font.scale)).hypot(),
            degrees: degrees.rem_euclid(360.0) as u16,
            is_bold: font.is_bold,
        }
    }

    fn forward(&self) -> Vec2 {
        match &self.font {
            Some(font) if font.is_vertical() => Vec2::new(0.0, -1.0),
            _ => Vec2::new(1.0 + self.stretch, 0.0),
        }
    }

    fn move_line(&mut self, x: f64, y: f64) {
        self.start_line(self.line * Affine::translate((x, y)));
    }

    fn start_line(&mut self, place: Affine) {
        (self.line, self.text) = (place, place);
    }
}
