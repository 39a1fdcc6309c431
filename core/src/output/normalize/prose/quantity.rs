//! A number among other words.

use super::lead::{Lead, Rank};
use super::mention::{Mention, Tail, ends_sentence, is_reason, past_dress};
use crate::json::Decimal;
use crate::output::normalize::number;
use crate::output::normalize::scan::Scan;
use crate::output::normalize::vocabulary::LINKS;
use crate::output::normalize::words::{is_among, is_letter, is_word, split_piece, starts_with_any};
use crate::schema::{Kind, View};
use crate::text::{after, between, find_text};

/// Words that scale, shift or bound a number that they follow.
const CHANGES: &str = "k m b t x bn mn mm mil pi half quarter squared cubed percent cents plus minus \
    negative zero zéro cero null below more less fewer least most max maximum minimum mehr más bc bce \
    grand cent binary 半 多 以 十 百 千 万 亿 吗";

/// The starts of words that scale a number, in the languages of [`LINKS`] and the European ones.
const MAGNITUDES: &str = "mill|Mill|milj|mili|milh|mila|Mio|Mrd|billi|Billi|bilh|trilli|Trilli|thous|Thous|\
    Tausend|Tsd|hundred|Hundert|centaine|cientos|dozen|Dutzend|douzaine|docena|lakh|crore|Prozent";

/// These are never read, but they are rivals: "The answer is 12. No, it is thirteen."
const SPELLED: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen \
    fourteen fifteen sixteen seventeen eighteen nineteen twenty";

/// The most words that may follow a number in its sentence, which keeps time linear.
const MAX_WORDS: usize = 16;

const UNITS: &str =
    "° c f km cm kg g ml l h usd eur gbp € £ 个 人 岁 元 年 天 次 件 歳 円 個 개 명";

pub(in crate::output::normalize) fn quantity<'t>(
    lead: &Lead<'t>,
    view: &View<'_>,
) -> Option<Mention<'t>> {
    let spelled =
        Some(split_piece(lead.rest).0).filter(|word| lead.is_linked() && is_among(word, SPELLED));
    let len = number::mention_len(lead.rest).or(spelled.map(str::len))?;
    let (text, rest) = (between(lead.rest, 0, len), after(lead.rest, len));
    let sentence = &lead.sentence;
    let mut rest = past_scale(text, rest, lead, view).unwrap_or(rest);
    let len_with_scale = lead.rest.len() - rest.len();

    // A unit may follow. More words may only in a sentence, whose language is then known.
    let is_english = is_among(sentence.previous, LINKS);
    let is_in_sentence = lead.is_linked() || lead.is_bold();
    // In Chinese the noun, of two characters at most here, comes after a measure word.
    let is_counted = lead.is_linked() && rest.starts_with('个');
    let mut words = 0;
    let mut mention = loop {
        let mention = Mention::new(text, rest);
        let (word, more) = split_piece(past_dress(rest));
        let is_noun = word.ends_with('s') && word.is_ascii()
            || is_english && !is_among(word, "and to out")
            || lead.is_linked() && word.starts_if(|first| first.is_ascii_uppercase());
        let is_spelled = word.starts_if(|first| is_letter(first) && !first.is_ascii_digit());
        let may_follow = is_among(word, UNITS)
            || is_counted && words <= 2 && word.starts_if(is_word)
            || is_spelled && if words == 0 { is_noun } else { is_in_sentence };
        if mention.tail != Tail::Open || !may_follow || words == MAX_WORDS {
            break mention;
        }
        (rest, words) = (more, words + 1);
    };
    let is_year = len == 4 && words == 0 && ends_in_passive(lead.before());
    (mention.len, mention.links) = (len_with_scale, if is_year { "in" } else { "it" });

    let remark = past_dress(rest).strip_one_of("(-–—");
    if remark.is_some_and(|remark| remark.starts_with_one_of(" ") || rest.starts_with(" ("))
        && remark.map(past_dress).is_some_and(is_reason)
    {
        mention.tail = Tail::Explained;
    }
    // `1. Paris` is an item, `[1]` a footnote, and `3,142` is about three in much of Europe.
    let is_item = sentence.words == 0 && len <= 2 && starts_with_any(rest, ". |.\t");
    let is_footnote = lead.before().ends_with('[') && sentence.label < Rank::Answer;
    let may_be_european = !matches!(view.kind, Kind::Integer(_))
        && number::has_one_group(text)
        && sentence.words > 0
        && !sentence.has_decimal_point;
    if is_item || is_footnote || may_be_european || is_changed(after(lead.rest, mention.len)) {
        mention.tail = Tail::Open;
    }
    Some(mention)
}

/// Whether `text` ends as `It was built in ` does.
fn ends_in_passive(text: &str) -> bool {
    let verb = text.strip_suffix(" in ").unwrap_or("");
    verb.trim_end_matches(is_letter).ends_with(" was ")
}

/// Whether a word that changes a number comes before the next number or the end of the sentence.
fn is_changed(mut rest: &str) -> bool {
    for _ in 0..3 * MAX_WORDS {
        if ends_sentence(rest) || number::mention_len(rest).is_some() {
            break;
        }
        let (word, more) = split_piece(rest);
        if is_among(word, CHANGES) || starts_with_any(word, MAGNITUDES) {
            return true;
        }
        rest = more.trim_start_of(" ");
    }
    false
}

/// What follows the `/10` or `out of 10` of a rating, if that is the scale that was asked for.
fn past_scale<'t>(score: &str, rest: &'t str, lead: &Lead<'_>, view: &View<'_>) -> Option<&'t str> {
    let rest = past_dress(rest);
    let scale = rest.strip_prefix('/').or(rest.strip_prefix("out of "))?;
    let (top, rest) = split_piece(scale);
    let scales = [("5", "6"), ("10", "11"), ("100", "101")];
    let (_, beyond) = scales.into_iter().find(|scale| scale.0 == top)?;
    let allows = |number| view.rules.allows_json(number);
    // With no scale in the type, a bare `1/5` is a fraction, and so is one that a float could hold.
    let is_no_fraction = matches!(view.kind, Kind::Integer(_)) || find_text(score, ".").is_some();
    let is_rating = !allows(beyond) || allows("101") && lead.sentence.words > 0 && is_no_fraction;
    let is_within = number::parse(score)?.compare(Decimal::new(top)).is_le();
    (allows(top) && is_rating && is_within).then_some(rest)
}
