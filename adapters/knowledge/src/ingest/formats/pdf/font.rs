//! What the bytes of a string stand for in a font, and how wide they are.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use hayro_cmap::BfString;
use hayro_font::hayro_syntax::object::{Dict, Name};
use hayro_font::{
    CMapResolverFn, FontCache, FontGlyph, FontQuery, FontResolverFn, StandardFont, UNITS_PER_EM,
};

use super::letters;

pub(super) struct Fonts<'a> {
    cache: FontCache<'a>,
    /// For the widths of a font that the file does not embed.
    substitutes: FontResolverFn,
    cmaps: CMapResolverFn,
    /// By the address of their dictionary's text.
    loaded: HashMap<*const u8, Option<Rc<Font<'a>>>>,
}

pub(super) struct Font<'a> {
    font: hayro_font::Font<'a>,
    pub(super) is_bold: bool,
    /// The height of its letters, as a share of the size that is set.
    pub(super) scale: f64,
    texts: RefCell<HashMap<u32, Option<Rc<str>>>>,
}

/// One character code of a string.
pub(super) struct Code {
    /// `None` if the font does not say which letter it draws.
    pub(super) text: Option<Rc<str>>,
    /// As a share of the size.
    pub(super) advance: f64,
    /// Only the single byte 32 is widened by the spacing of words.
    pub(super) is_word_gap: bool,
}

impl<'a> Fonts<'a> {
    pub(super) fn new() -> Self {
        Self {
            cache: FontCache::new(),
            substitutes: Arc::new(|query| match query {
                FontQuery::Standard(font) => Some(font.get_font_data()),
                FontQuery::Fallback(like) => Some(like.pick_standard_font().get_font_data()),
            }),
            cmaps: Arc::new(hayro_cmap::load_embedded),
            loaded: HashMap::new(),
        }
    }

    pub(super) fn get(&mut self, dict: &Dict<'a>) -> Option<Rc<Font<'a>>> {
        let loaded = self.loaded.entry(dict.data().as_ptr()).or_insert_with(|| {
            let font = self.cache.font(dict, &self.substitutes, &self.cmaps)?;
            let name = |key| {
                dict.get::<Name<'_>>(key)
                    .map(|name| name.as_str().to_lowercase())
            };
            Some(Font::new(font, name("BaseFont"), name("Subtype")))
        });
        loaded.clone()
    }

    /// What a viewer takes for a font that is missing.
    pub(super) fn standard(&self) -> Option<Rc<Font<'a>>> {
        let font = self
            .cache
            .standard_font(StandardFont::Helvetica, &self.substitutes)?;
        Some(Font::new(font, None, None))
    }
}

impl<'a> Font<'a> {
    fn new(font: hayro_font::Font<'a>, name: Option<String>, kind: Option<String>) -> Rc<Self> {
        // The last three are how TeX's fonts say it.
        let marks = ["bold", "black", "heavy", "cmbx", "sfbx", "-medi"];
        Rc::new(Self {
            is_bold: name.is_some_and(|name| marks.iter().any(|mark| name.contains(mark))),
            scale: match kind.as_deref() {
                Some("type3") => scale_by_widths(&font),
                _ => 1.0,
            },
            font,
            texts: RefCell::default(),
        })
    }

    pub(super) fn is_vertical(&self) -> bool {
        !self.font.is_horizontal()
    }

    pub(super) fn codes(&self, bytes: &[u8]) -> impl Iterator<Item = Code> {
        let mut offset = 0;
        std::iter::from_fn(move || {
            let (code, length) =
                (offset < bytes.len()).then(|| self.font.read_code(bytes, offset))?;
            offset += length.max(1);
            let advance = self.font.code_advance(code) / f64::from(UNITS_PER_EM);
            let mut texts = self.texts.borrow_mut();
            Some(Code {
                text: texts.entry(code).or_insert_with(|| self.text(code)).clone(),
                advance: advance.x - advance.y,
                is_word_gap: length == 1 && code == 32,
            })
        })
    }

    fn text(&self, code: u32) -> Option<Rc<str>> {
        let text = match self.font.glyph(self.font.map_code(code), code) {
            FontGlyph::Outline(glyph) => glyph.as_unicode(),
            FontGlyph::Type3(glyph) => glyph.as_unicode(),
        };
        let text = match text? {
            BfString::Char(character) => character.into(),
            BfString::String(text) => text,
        };
        letters::of_glyph(&text).map(Rc::from)
    }
}

/// A Type 3 font draws in units of its own, so its size is judged by letters being half as wide as high.
fn scale_by_widths(font: &hayro_font::Font<'_>) -> f64 {
    let widths = (0..256).map(|code| font.code_advance(code).x.abs() / f64::from(UNITS_PER_EM));
    let widths: Vec<_> = widths.filter(|width| *width > 0.0).collect();
    let scale = 2.0 * widths.iter().sum::<f64>() / widths.len() as f64;
    match scale.is_nan() || (0.3..3.0).contains(&scale) {
        true => 1.0,
        false => scale,
    }
}
