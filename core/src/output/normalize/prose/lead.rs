//! What comes before a value, and how far that marks it as the answer.

use super::Claim;
use super::mention::{Mention, Tail};
use crate::output::normalize::Problem;
use crate::output::normalize::scan::Scan;
use crate::output::normalize::vocabulary::{
    ANSWERS, CONCLUSIONS, CONTRASTS, DISCLAIMERS, EUROPEAN_LINKS, FILLERS, HEDGES, LABELS,
    LINK_PHRASES, LINKS, NEGATIONS, SUBJECTS,
};
use crate::output::normalize::words::{is_among, is_letter, is_word, split_line, split_piece};
use crate::text::between;

#[derive(Clone, Copy, Default, PartialEq, PartialOrd, Eq, Ord)]
pub(super) enum Rank {
    #[default]
    None,
    Stated,
    Bold,
    Marked,
    Answer,
}

/// A bold value after one of these is a bound or an object, as in `over **100**`.
const PREPOSITIONS: &str = "than over under above below least most to from and minus negative \
    exceeds nearly almost before after als über unter de que 过 少 于 负";

/// A value after one of these is part of a reason, even if the sentence ends with it.
const IN_PASSING: &str = "and than by of in on at with for + × * /";

/// A place in a reply, and what the reply has said up to it.
pub(in crate::output::normalize) struct Lead<'t> {
    text: &'t str,
    pub(super) rest: &'t str,
    pub(super) sentence: Sentence<'t>,
    /// The return type's name, which serves as a label.
    name: &'t str,
    /// How many sentences have ended.
    ended: usize,
    colons: usize,
    /// Whether the model has said that it cannot answer.
    has_declined: bool,
}

#[derive(Default)]
pub(super) struct Sentence<'t> {
    /// The last word or mark, passing over fillers and emphasis. It is empty at the start of a line,
    /// and `:` after a label of any kind.
    pub(super) previous: &'t str,
    /// The rank of a value that the label in force would be about.
    pub(super) label: Rank,
    /// Not counting fillers.
    pub(super) words: usize,
    pub(super) is_negated: bool,
    /// Whether the language is known to write one thousand as `1,000`.
    pub(super) has_decimal_point: bool,
    /// Whether an earlier clause was negated, and so this one may be.
    was_negated: bool,
    in_closing_tag: bool,
    is_hedged: bool,
    has_subject: bool,
    /// Whether the last colon came after a label that may name the answer, as `Colour:` may.
    has_plain_label: bool,
    is_first_person: bool,
    is_conclusion: bool,
    has_value: bool,
    /// Whether an earlier clause had a value of its own.
    is_compound: bool,
}

impl<'t> Lead<'t> {
    pub(super) fn new(text: &'t str, name: &'t str) -> Self {
        Self {
            text,
            rest: text,
            sentence: Sentence::default(),
            name,
            ended: 0,
            colons: 0,
            has_declined: false,
        }
    }

    pub(super) fn before(&self) -> &'t str {
        between(self.text, 0, self.text.len() - self.rest.len())
    }

    pub(super) fn sentence_number(&self) -> usize {
        self.ended
    }

    pub(super) fn sentences(&self) -> usize {
        self.ended + usize::from(!self.starts_sentence())
    }

    pub(super) fn starts_sentence(&self) -> bool {
        self.sentence.words == 0
    }

    pub(super) fn is_linked(&self) -> bool {
        is_among(self.sentence.previous, LINKS) || is_among(self.sentence.previous, EUROPEAN_LINKS)
    }

    pub(super) fn is_bold(&self) -> bool {
        let outside = self.before().strip_suffix("**");
        outside.is_some_and(|outside| !outside.ends_if(is_letter))
    }

    /// Whether `piece` completes an `I cannot` or the like.
    pub(super) fn declines(&self, piece: &str) -> bool {
        self.sentence.is_first_person
            && is_among(piece, "not t no cannot unable unsure pas nicht 不")
    }

    /// Whether `piece`, which is no value, is given as the answer, as in `Answer: unknown`.
    pub(super) fn names_another_answer(&self, piece: &str) -> bool {
        let is_labelled = self.sentence.label == Rank::Answer && self.sentence.previous == ":";
        is_labelled && piece.starts_if(is_word) && !is_among(piece, FILLERS) && piece != "boxed"
    }

    /// What the value that comes next can claim.
    pub(super) fn claim<'m>(&self, mention: Mention<'m>) -> Claim<'m> {
        let sentence = &self.sentence;
        let previous = sentence.previous;
        let (is_first, is_last) = (self.ended == 0, mention.is_last);
        let is_labelled = previous == ":";
        let is_linked = (self.is_linked() || is_among(previous, mention.links))
            && !(sentence.is_first_person && is_among(previous, "have in"));
        // A number after a full stop may follow an abbreviation, such as `max.`.
        let opens = matches!(previous, "" | "!") || previous == "." && mention.is_word;
        let is_bold = self.is_bold()
            && (opens || is_linked || is_labelled || previous.starts_if(is_word))
            && !is_among(previous, PREPOSITIONS);
        let is_named = is_labelled || is_linked;
        let is_inferred = mention.is_word && is_first && self.before().ends_with(", so ");

        let rank = match sentence.label {
            Rank::Answer if is_named => Rank::Answer,
            Rank::Marked if is_labelled => Rank::Marked,
            _ if opens && mention.tail == Tail::Open && !is_bold => Rank::None,
            _ if opens && (is_first || is_last) || mention.tail == Tail::Confirmed => Rank::Marked,
            _ if sentence.is_conclusion && is_last && (is_named || is_bold || is_inferred) => {
                Rank::Marked
            }
            _ if is_bold && mention.tail != Tail::Explained => Rank::Bold,
            _ if is_named || opens => Rank::Stated,
            _ => Rank::None,
        };
        let is_marked = match rank {
            Rank::None => false,
            Rank::Stated if is_labelled => {
                sentence.has_plain_label
                    && (is_first && mention.is_word || is_last && self.colons == 1)
            }
            Rank::Stated => is_linked && !sentence.is_compound,
            _ => true,
        };
        let is_verdict =
            mention.is_word && is_first && (sentence.has_subject || sentence.words == 1);
        let is_plain = is_verdict || sentence.label == Rank::Marked;
        let lacks = |open, close| self.before().ends_with(open) && !self.rest.has_byte(close);
        let doubt = match mention.tail {
            _ if is_last && (lacks('{', b'}') || lacks('>', b'<')) => Some(Problem::CutOff),
            _ if sentence.is_hedged
                || sentence.was_negated
                || self.has_declined && rank < Rank::Answer =>
            {
                Some(Problem::Hedged)
            }
            tail if tail == Tail::Open || !is_marked => Some(Problem::Unmarked),
            _ => None,
        };
        let line = self
            .before()
            .trim_end_matches(|last| !is_word(last) && last != '\n');
        let must_be_alone = rank == Rank::Stated && is_linked && !is_plain;
        Claim {
            mention,
            rank,
            sentence: self.ended,
            is_line: mention.tail == Tail::End && line.ends_with('\n'),
            must_be_alone,
            is_said: match mention.tail {
                Tail::Open => false,
                Tail::End => !is_among(previous, IN_PASSING),
                _ => rank > Rank::None,
            },
            is_firm: doubt.is_none() && !must_be_alone,
            doubt,
            is_left: false,
        }
    }

    pub(super) fn pass_value(&mut self, value: &'t str, rest: &'t str) {
        self.sentence.has_value = true;
        self.pass_word(value);
        // A variant may be spelled like a word that the reader knows.
        self.sentence.previous = "0";
        self.rest = rest;
    }

    pub(super) fn pass_piece(&mut self) {
        let before = self.before();
        let (piece, rest) = split_piece(self.rest);
        self.rest = rest;
        let sentence = &mut self.sentence;
        match piece.chars().next().unwrap_or(' ') {
            _ if piece.starts_with_one_of(" \t\r\u{a0}*_`\"'“”’「$\\{[(#~") => {}
            ':' | '：' => self.pass_colon(),
            '>' if sentence.in_closing_tag => self.end_sentence(""),
            '<' if rest.starts_with('/') => sentence.in_closing_tag = true,
            '>' if before.ends_if(is_letter) && !before.ends_with_one_of("0123456789") => {
                self.pass_colon()
            }
            // A label holds for the next line, and so does a heading such as `**Final answer**`.
            '\n' if sentence.previous == ":" => {}
            '\n' if sentence.label > Rank::None && sentence.words <= 2 => self.pass_colon(),
            '\n' => self.end_sentence(""),
            '.' if !rest.starts_if(is_word) => self.end_sentence("."),
            '!' | '?' | '。' | '！' | '？' => self.end_sentence("!"),
            ',' | '，' if sentence.words == 0 => {}
            ',' | '，' | ';' => {
                sentence.start_clause();
                sentence.label = Rank::None;
                sentence.previous = if piece == ";" { "." } else { "," };
            }
            // A list of one word. Before a number, the bullet could be a sign.
            '-' | '•'
                if (before.is_empty() || before.ends_with('\n') && sentence.previous == ":")
                    && split_line(rest).1.is_empty()
                    && !rest.bytes().any(|byte| byte.is_ascii_digit()) => {}
            first if is_word(first) => self.pass_known_word(piece),
            _ => sentence.previous = piece,
        }
    }

    fn pass_colon(&mut self) {
        let is_linked = self.is_linked() || self.sentence.previous == "as";
        let sentence = &mut self.sentence;
        // `Excluded:` and `Least likely:` label something else.
        let is_one_noun = sentence.words == 1 && !sentence.previous.ends_with("ed");
        sentence.has_plain_label = !sentence.has_value && (is_linked || is_one_noun);
        sentence.previous = ":";
        self.colons += 1;
    }

    fn end_sentence(&mut self, previous: &'t str) {
        self.ended = self.sentences();
        self.sentence = Sentence {
            previous,
            ..Sentence::default()
        };
    }

    fn pass_known_word(&mut self, word: &'t str) {
        self.has_declined |= self.declines(word);
        let ends_link = |phrase: &&str| self.before().ends_with(phrase);
        // With more words, as in "I would say 5 is wrong", the value may be a subject.
        let is_opinion = ["I would say", "I'd say"].iter().any(ends_link)
            && !self.rest.trim_ascii_start().has_byte(b' ');
        let word = if is_opinion || LINK_PHRASES.iter().any(ends_link) {
            "is"
        } else {
            word
        };
        let sentence = &mut self.sentence;
        if is_among(word, CONCLUSIONS) {
            (sentence.is_negated, sentence.was_negated) = (false, false);
            sentence.is_conclusion = true;
            return;
        }
        if is_among(word, FILLERS) {
            return;
        }
        // "I think it is 5" claims what "people think it is 5" does not.
        let is_own_view = sentence.previous == "I" && is_among(word, "think believe");
        sentence.is_negated |=
            is_among(word, NEGATIONS) || is_among(word, DISCLAIMERS) && !is_own_view;
        sentence.is_hedged |= is_among(word, HEDGES);
        sentence.has_subject |= is_among(word, SUBJECTS);
        sentence.is_first_person |= word == "I" || is_among(word, "je ich 我");
        if is_among(word, CONTRASTS) {
            sentence.start_clause();
        }
        sentence.has_decimal_point |= is_among(word, LINKS) || is_among(word, "answer boxed total");
        self.pass_word(word);

        let sentence = &mut self.sentence;
        if word == "boxed" {
            (sentence.label, sentence.previous) = (Rank::Answer, ":");
        } else if is_among(word, ANSWERS) {
            sentence.label = Rank::Answer;
        } else if is_among(word, LABELS) || word.eq_ignore_ascii_case(self.name) {
            sentence.label = sentence.label.max(Rank::Marked);
        }
    }

    fn pass_word(&mut self, word: &'t str) {
        // A label is about what comes straight after its colon or its verb.
        if self.sentence.previous == ":" || self.is_linked() {
            self.sentence.label = Rank::None;
        }
        self.sentence.previous = word;
        self.sentence.words += 1;
    }
}

impl Sentence<'_> {
    fn start_clause(&mut self) {
        self.is_compound |= self.has_value;
        self.was_negated |= core::mem::take(&mut self.is_negated);
    }
}
