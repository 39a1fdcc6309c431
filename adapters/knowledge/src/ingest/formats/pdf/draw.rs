//! Following a page's instructions, as far as they place glyphs (ISO 32000-1, chapter 9).

use std::collections::HashSet;

use hayro_font::hayro_syntax::Pdf;
use hayro_font::hayro_syntax::object::{Array, Dict, Object as Resource, ObjectIdentifier, Stream};
use hayro_font::kurbo::Affine;
use lopdf::Object;
use lopdf::content::{Content, Operation};

use super::font::Fonts;
use super::span::Page;
use super::state::State;
use super::unpack::PARSED_SHARE;
use super::{fields, letters, order};
use crate::ingest::formats::Budget;
use crate::ingest::read::Fault;

/// How deep forms may draw forms, and how far up a page's resources are looked for.
const MOST_DEPTH: usize = 32;

/// An operator that is added to the instructions. lopdf stops in silence at what it cannot parse, so
/// only reaching this shows that nothing was lost.
const END: &str = "EndOfPage";

pub(super) struct Drawing<'a> {
    pdf: &'a Pdf,
    budget: &'a Budget,
    fonts: Fonts<'a>,
    /// The forms that show neither text nor a picture, and so need not be drawn again.
    blank_forms: HashSet<ObjectIdentifier>,
    page: Page,
    depth: usize,
    /// What the file says that the next glyphs stand for. It is emptied by the first of them.
    actual_text: Option<String>,
}

impl<'a> Drawing<'a> {
    pub(super) fn new(pdf: &'a Pdf, budget: &'a Budget) -> Self {
        Self {
            pdf,
            budget,
            fonts: Fonts::new(),
            blank_forms: HashSet::new(),
            page: Page::default(),
            depth: 0,
            actual_text: None,
        }
    }

    pub(super) fn page(&mut self, id: ObjectIdentifier) -> Result<Page, Fault> {
        let page: Dict<'a> = self.pdf.xref().get(id).ok_or_else(missing)?;
        let ancestors = std::iter::successors(Some(page.clone()), |node| node.get("Parent"));
        let mut ancestors = ancestors.take(MOST_DEPTH);
        let resources: Option<Dict<'a>> = ancestors.find_map(|node| node.get("Resources"));
        let resources = resources.unwrap_or_default();

        let mut streams: Vec<Stream<'a>> = page.get("Contents").into_iter().collect();
        if let Some(parts) = page.get::<Array<'a>>("Contents") {
            streams.extend(parts.iter::<Stream<'a>>());
            (streams.len() == parts.raw_iter().count())
                .then_some(())
                .ok_or_else(missing)?;
        } else if streams.is_empty() && page.get_ref("Contents").is_some() {
            return Err(missing());
        }
        self.run(&streams, &resources, State::new(Affine::IDENTITY))?;
        let mut drawn = std::mem::take(&mut self.page).finish();
        order::put_in_rows(&mut drawn.spans);
        for value in fields::values(&page) {
            self.budget.spend(size_of_val(&value) + value.text.len())?;
            order::insert(&mut drawn.spans, value);
        }
        Ok(drawn)
    }

    fn run(
        &mut self,
        streams: &[Stream<'a>],
        resources: &Dict<'a>,
        mut state: State<'a>,
    ) -> Result<(), Fault> {
        let mut instructions = Vec::new();
        for stream in streams {
            instructions.extend_from_slice(&stream.raw_data());
            instructions.push(b'\n');
            if instructions.len() > self.budget.limits.max_bytes / PARSED_SHARE {
                return Err(Fault::TooLarge("one of its pages"));
            }
        }
        instructions.extend(END.bytes());
        self.budget.spend(instructions.len())?;

        let mut saved = Vec::new();
        for operation in Content::decode_iter(&instructions).map_while(Result::ok) {
            match operation.operator.as_str() {
                END => return Ok(()),
                "q" => {
                    self.budget.spend(size_of::<State<'_>>() / 8)?;
                    saved.push(state.clone());
                }
                "Q" => state = saved.pop().unwrap_or(state),
                _ => self.perform(&operation, resources, &mut state)?,
            }
        }
        Err(Fault::damaged("has instructions that cannot be read"))
    }

    fn perform(
        &mut self,
        operation: &Operation,
        resources: &Dict<'a>,
        state: &mut State<'a>,
    ) -> Result<(), Fault> {
        let (operator, operands) = (operation.operator.as_str(), operation.operands.as_slice());
        let numbers = operands
            .iter()
            .filter_map(|operand| operand.as_float().ok());
        state.set(operator, &numbers.map(f64::from).collect::<Vec<_>>());
        match (operator, operands) {
            ("Tf", [Object::Name(name), _]) => {
                state.font = match resource(resources, "Font", name)? {
                    Some(Resource::Dict(font)) => self.fonts.get(&font),
                    _ => self.fonts.standard(),
                };
            }
            ("Tj" | "'" | "\"", [.., Object::String(text, _)]) => self.show(text, state)?,
            ("TJ", [Object::Array(items)]) => {
                for item in items {
                    match (item, item.as_float()) {
                        (Object::String(text, _), _) => self.show(text, state)?,
                        (_, Ok(gap)) => state.advance(-f64::from(gap) / 1000.0 * state.size),
                        _ => {}
                    }
                }
            }
            ("BDC", [_, Object::Dictionary(properties)]) => {
                if let Ok(text) = properties
                    .get(b"ActualText")
                    .and_then(lopdf::decode_text_string)
                {
                    self.actual_text = letters::of_glyph(&text);
                }
            }
            ("EMC", _) => self.actual_text = None,
            ("BI", _) => self.page.add_picture(state.transform),
            ("Do", [Object::Name(name)]) => {
                if let Some(Resource::Stream(form)) = resource(resources, "XObject", name)? {
                    self.form(form, resources, state.clone())?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn form(
        &mut self,
        form: Stream<'a>,
        outer: &Dict<'a>,
        mut state: State<'a>,
    ) -> Result<(), Fault> {
        let (id, dict) = (form.obj_id(), form.dict().clone());
        if dict.contains_key("Width") {
            self.page.add_picture(state.transform);
        } else if self.depth == MOST_DEPTH {
            return Err(Fault::damaged("draws itself within itself"));
        } else if !self.blank_forms.contains(&id) {
            state.transform *= dict.get("Matrix").map_or(Affine::IDENTITY, Affine::new);
            let resources = dict.get("Resources").unwrap_or_else(|| outer.clone());
            let before = self.page.marks();
            self.depth += 1;
            self.run(&[form], &resources, state)?;
            self.depth -= 1;
            if self.page.marks() == before {
                self.blank_forms.insert(id);
            }
        }
        Ok(())
    }

    fn show(&mut self, bytes: &[u8], state: &mut State<'a>) -> Result<(), Fault> {
        let Some(font) = state.font.clone() else {
            self.page.add_unknown(bytes.len());
            return Ok(());
        };
        // In a word, spaced letters are still one word. Between two, the spacing is often a word gap.
        let tracking = match bytes.len() {
            ..=2 => 0.0,
            _ => state.letter_spacing.min(state.size.abs() / 2.0),
        };
        for code in font.codes(bytes) {
            let actual = self.actual_text.as_mut().map(std::mem::take);
            let text = actual.as_deref().or(code.text.as_deref());
            let width = code.advance * state.size;
            let grown = self.page.add(&state.glyph(&font, text, width + tracking));
            self.budget.spend(grown)?;
            let word_spacing = if code.is_word_gap {
                state.word_spacing
            } else {
                0.0
            };
            state.advance(width + state.letter_spacing + word_spacing);
        }
        Ok(())
    }
}

/// `None` if the file never defined `name`, and a fault if it did and the object is lost.
fn resource<'a>(
    resources: &Dict<'a>,
    kind: &str,
    name: &[u8],
) -> Result<Option<Resource<'a>>, Fault> {
    let all = resources.get::<Dict<'a>>(kind);
    let all = all.filter(|all| all.contains_key(name));
    all.map(|all| all.get(name).ok_or_else(missing)).transpose()
}

fn missing() -> Fault {
    Fault::damaged("is missing, or a part of it is")
}
