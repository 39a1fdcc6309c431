//! What was typed into a form, or onto a page. It is kept apart from the page's instructions.

use hayro_font::hayro_syntax::object::{self, Array, Dict, Name};

use super::span::Span;
use crate::ingest::tidy::one_line;

const HIDDEN: u32 = 1 << 1;

/// A taller field has several lines, and its label stands beside the first.
const LINE_HEIGHT: f64 = 20.0;

pub(super) fn values<'a>(page: &Dict<'a>) -> impl Iterator<Item = Span> + use<'a> {
    let annotations = page.get::<Array<'a>>("Annots").into_iter();
    let annotations = annotations.flat_map(|list| list.iter::<Dict<'a>>());
    annotations.filter_map(|annotation| value(&annotation))
}

fn value(annotation: &Dict<'_>) -> Option<Span> {
    let name = |key| annotation.get::<Name<'_>>(key);
    let text = match (name("Subtype")?.as_str(), name("AS")) {
        _ if annotation
            .get::<u32>("F")
            .is_some_and(|flags| flags & HIDDEN != 0) =>
        {
            return None;
        }
        ("Widget", Some(state)) if state.as_str() == "Off" => "[ ]".into(),
        ("Widget", Some(_)) => "[x]".into(),
        ("Widget", None) => {
            text(annotation, "V").or_else(|| text(&annotation.get("Parent")?, "V"))?
        }
        ("FreeText", _) => text(annotation, "Contents")?,
        _ => return None,
    };
    let [x0, y0, x1, y1]: [f64; 4] = annotation.get("Rect")?;
    let height = (y1 - y0).abs().min(LINE_HEIGHT);
    (!text.is_empty()).then(|| Span {
        text,
        left: x0.min(x1),
        right: x0.max(x1),
        baseline: 0.75 * height - y0.max(y1),
        size: height,
        degrees: 0,
        is_bold: false,
    })
}

fn text(dict: &Dict<'_>, key: &str) -> Option<String> {
    let bytes = dict.get::<object::String<'_>>(key)?;
    let text = lopdf::decode_text_string(&lopdf::Object::string_literal(bytes.as_bytes()));
    Some(one_line(&text.ok()?))
}
