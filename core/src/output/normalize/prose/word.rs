//! A boolean or a variant among other words.

use super::lead::Lead;
use super::mention::{Mention, Tail, is_reason, past_dress};
use crate::output::normalize::scan::Scan;
use crate::output::normalize::vocabulary::{FILLERS, LABELS, NEGATIONS, NO, YES};
use crate::output::normalize::words::{
    has_word, is_among, is_letter, is_word, spelled_among, spelled_len, split_line, split_piece,
    starts_with_any,
};
use crate::schema::{Kind, View};
use crate::text::{after, between};

pub(in crate::output::normalize) fn word<'t>(
    lead: &Lead<'t>,
    view: &View<'_>,
) -> Option<Mention<'t>> {
    let len = word_len(lead.rest, view)?;
    let (text, rest) = (between(lead.rest, 0, len), after(lead.rest, len));
    let closed = past_dress(rest);
    let next = closed.strip_prefix(')').map_or(closed, past_dress);
    let (noun, past_noun) = split_piece(next);
    let has_article = ["is a ", "is an "]
        .iter()
        .any(|link| view.kind == Kind::Choice && lead.before().trim_end_of("*").ends_with(link));
    let has_noun = has_article && noun.starts_if(is_letter)
        || is_among(noun, FILLERS)
        || lead.is_linked() && is_among(noun, LABELS);
    // `Positive sentiment` and `Positive 😊`, if the reply has no more. Other emoji may mean "no".
    let is_whole = lead.sentences() == 0
        && (view.kind == Kind::Choice && is_among(noun, LABELS) || noun.starts_if(is_face))
        && past_noun.trim_start_of(".!").is_empty();
    let mut mention = Mention::new(
        text,
        if has_noun || is_whole {
            past_noun
        } else {
            next
        },
    );
    // How a thing seems is the verdict only if nothing else is said, not even `hardly`.
    let is_all_said = mention.is_last
        && lead.sentence_number() == 0
        && lead.sentence.words == 2
        && starts_with_any(lead.before(), "The |It ");
    mention.is_word = true;
    mention.links = match is_all_said {
        true => "as als comme como sounds seems looks",
        false => "as als comme como",
    };

    let is_lettered = len == 1 && starts_with_any(closed, ") |: ");
    let remark = match noun {
        "-" if rest.starts_with('-') => "",
        // `Spam: no` is a heading and its answer.
        ":" | "：" if lead.sentences() > 0 || has_word(split_line(past_noun).0, NEGATIONS) => "",
        ":" if !starts_with_any(past_noun, " a | an | the ")
            && !past_first_word(past_first_word(past_noun)).starts_if(is_word) =>
        {
            ""
        }
        _ if is_among(noun, ", ， 、 ; : ： ( - – —") => past_dress(past_noun),
        _ => "",
    };
    let is_explained = is_lettered && !next.starts_if(|first| first.is_ascii_lowercase())
        || is_reason(remark) && word_len(remark, view).is_none();
    if mention.tail == Tail::Open && is_explained {
        mention.tail = Tail::Explained;
    }
    // In "Vitamin C is the answer" the letter is part of a name.
    if mention.tail == Tail::Confirmed && len == 1 && !lead.starts_sentence() {
        mention.tail = Tail::Open;
    }
    Some(mention)
}

fn is_face(character: char) -> bool {
    ('😀'..='🙂').contains(&character)
}

fn past_first_word(text: &str) -> &str {
    let rest = text
        .trim_ascii_start()
        .skip_if(|next| !next.is_ascii_whitespace());
    past_dress(rest)
}

fn word_len(text: &str, view: &View<'_>) -> Option<usize> {
    let (len, is_ordinary) = if view.kind == Kind::Bool {
        let len = spelled_among(text, YES).max(spelled_among(text, NO))?;
        (len, !is_among(between(text, 0, len), "true false"))
    } else {
        let is_spelled = |name: &str| name.len() > 1 || text.starts_with(name);
        let names = view.members().filter(|value| is_spelled(value.name));
        let len = names.fold(None, |len, value| len.max(spelled_len(text, value.name)))?;
        (len, len <= 2)
    };
    // `no` and `a` are ordinary words too, unless they stand out.
    let rest = after(text, len);
    let runs_on = past_dress(rest).starts_if(|next| is_word(next) || next == '：')
        && !starts_with_any(rest, " is | because ");
    (!is_ordinary || !runs_on).then_some(len)
}
