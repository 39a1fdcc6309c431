//! A possible value, and what comes after it.

use super::lead::Lead;
use super::{quantity, word};
use crate::output::normalize::scan::Scan;
use crate::output::normalize::vocabulary::{CONTRASTS, HEDGES, NEGATIONS, NO};
use crate::output::normalize::words::{is_among, is_word, split_piece, starts_with_any};
use crate::schema::{Format, Kind, View};
use crate::text::{after, between};

/// Finds the value, if any, that comes next. A program links only those of its return types.
pub(in crate::output::normalize) type Finder =
    for<'t> fn(&Lead<'t>, &View<'_>) -> Option<Mention<'t>>;

/// Something that looks like a value of the type. It may still turn out not to fit.
#[derive(Clone, Copy)]
pub(in crate::output::normalize) struct Mention<'t> {
    pub(super) text: &'t str,
    /// The length of the text, and of the `/10` after a rating.
    pub(super) len: usize,
    pub(super) tail: Tail,
    /// Whether the reply ends with it.
    pub(super) is_last: bool,
    /// Whether it is a boolean or a variant.
    pub(super) is_word: bool,
    /// Words that state a value of this kind only.
    pub(super) links: &'static str,
    /// Words that change it from anywhere in the reply.
    pub(super) changed_by: &'static str,
}

/// What follows a value.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Tail {
    /// The end of the sentence, perhaps after a unit.
    End,
    /// A reason or a remark, set off by punctuation.
    Explained,
    /// "… is the answer".
    Confirmed,
    /// Anything else, which might change the value.
    Open,
}

impl<'t> Mention<'t> {
    /// `rest` is what follows the value and any unit.
    pub(super) fn new(text: &'t str, rest: &str) -> Self {
        let rest = past_dress(rest);
        let tail = if ends_sentence(rest) {
            Tail::End
        } else if starts_with_any(rest, "because |since |, because |, since |, I think") {
            Tail::Explained
        } else if starts_with_any(rest, "is the answer|is the correct|is the right|is correct") {
            Tail::Confirmed
        } else {
            Tail::Open
        };
        let more = rest.skip_if(|next| !is_word(next) && next != '<');
        let is_closing_tag = more.starts_with("</") && more.len() < 32 && more.ends_with('>');
        Self {
            text,
            len: text.len(),
            tail,
            is_last: tail == Tail::End && (more.is_empty() || is_closing_tag),
            is_word: false,
            links: "",
            changed_by: "",
        }
    }
}

/// Passes over the emphasis, quotes and brackets that close round a value.
pub(super) fn past_dress(mut text: &str) -> &str {
    loop {
        text = text.trim_start_of(" *_`\"'”’」$}]");
        let mut closers = ["\\)", "\\]", "Uhr", "です", "입니다"].iter();
        match closers.find_map(|closer| text.strip_prefix(closer)) {
            Some(rest) => text = rest,
            None => return text,
        }
    }
}

pub(super) fn ends_sentence(text: &str) -> bool {
    let is_full_stop = |rest: &str| !rest.starts_if(is_word);
    text.is_empty()
        // The model's own end token, which some servers leave in.
        || text.starts_with("<|")
        || starts_with_any(text, "\n|\r|!|。|！|</")
        || text.strip_prefix('.').is_some_and(is_full_stop)
}

/// A value of any kind of scalar.
pub(in crate::output::normalize) fn any<'t>(
    lead: &Lead<'t>,
    view: &View<'_>,
) -> Option<Mention<'t>> {
    if view.kind != Kind::Union {
        return of_kind(lead, view);
    }
    let mentions = view
        .members()
        .filter_map(|option| of_kind(lead, &option.schema.view()));
    mentions.max_by_key(|mention| mention.text.len())
}

/// Like [`any`], but a value that does not open its text is never the answer.
pub(in crate::output::normalize) fn leading<'t>(
    lead: &Lead<'t>,
    view: &View<'_>,
) -> Option<Mention<'t>> {
    let mention = any(lead, view)?;
    let tail = if lead.sentences() == 0 {
        mention.tail
    } else {
        Tail::Open
    };
    Some(Mention { tail, ..mention })
}

fn of_kind<'t>(lead: &Lead<'t>, view: &View<'_>) -> Option<Mention<'t>> {
    match view.kind {
        kind if kind.is_number() || kind == Kind::Literal => quantity(lead, view),
        Kind::Text(format) => formatted(lead, view, format),
        // The name of a variant that has data is a rival, though it is no answer without the data.
        Kind::Object { .. } if view.member(1).is_none() => word(lead, view),
        Kind::Bool | Kind::Choice => word(lead, view),
        _ => None,
    }
}

/// A UUID, a date or a time.
#[cfg_attr(
    not(any(feature = "alloc", feature = "chrono", feature = "jiff")),
    expect(unused_variables)
)]
fn formatted<'t>(lead: &Lead<'t>, view: &View<'_>, format: Format) -> Option<Mention<'t>> {
    let len = match format {
        Format::Uuid => Some(split_piece(lead.rest).0.len()).filter(|&len| len == 36)?,
        #[cfg(any(feature = "alloc", feature = "chrono", feature = "jiff"))]
        _ => lead.rest.len() - view.code().calendar.parse(lead.rest, format)?.1.len(),
        #[cfg(not(any(feature = "alloc", feature = "chrono", feature = "jiff")))]
        _ => return None,
    };
    let text = between(lead.rest, 0, len);
    let mut mention = Mention::new(text, after(lead.rest, len));
    mention.links = match format {
        Format::Uuid => "use id uuid",
        _ => "on at am um le el à las",
    };
    // "Dinner is at 7:30" leaves the half of the day to common sense.
    if matches!(text.as_bytes(), [b'1'..=b'7', b':', _, _])
        && lead.sentence.previous != ":"
        && !lead.starts_sentence()
    {
        mention.tail = Tail::Open;
    }
    if format != Format::Date && text.ends_if(|last| last.is_ascii_digit()) {
        mention.changed_by = "pm p afternoon evening night tonight midnight nachmittag nachmittags \
            abend abends après-midi soir tarde noche 午 晚 夜 후";
    }
    Some(mention)
}

/// Whether `text` has two words or more, and does not begin by limiting what came before it.
pub(super) fn is_reason(text: &str) -> bool {
    let (first, rest) = split_piece(text);
    first.starts_if(|letter| is_word(letter) && !letter.is_ascii_digit())
        && past_dress(rest).starts_if(is_word)
        && ![NEGATIONS, HEDGES, CONTRASTS, NO, "I"]
            .iter()
            .any(|list| is_among(first, list))
}
