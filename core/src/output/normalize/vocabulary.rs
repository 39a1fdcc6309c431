//! The words that the reader knows.
//!
//! The first group marks a value as the answer. A word that is missing there costs a refusal, so a
//! reply in an unknown language is read only where its shape is enough. The second group can only
//! take back a value that is already marked. Do not lengthen it to mend a wrong value: narrow the
//! shape that let the value in.
//!
//! Words have spaces between them, and match in any ASCII case. Phrases have `|`, and match exactly.

/// These name the answer itself.
pub(super) const ANSWERS: &str =
    "answer antwort réponse respuesta resposta risposta antwoord Ответ ответ 答 답";

/// These name what is usually asked for, but may also name a step on the way.
pub(super) const LABELS: &str = "result verdict label classification category sentiment priority \
    rating score total sum count number output ergebnis résultat resultado 果 date time";

/// These state the value that follows them. The `s` is that of `it's`.
pub(super) const LINKS: &str = "is are was were be s equals has have had contains costs takes says = ≈ 是 为 有 は 은 는 weighs appears expresses";

/// The same, in languages that write one thousand as `1.000`.
pub(super) const EUROPEAN_LINKS: &str =
    "ist sind hat lautet beträgt est sont es son hay tiene è é это";

/// Phrases that state a value as `is` does.
pub(super) const LINK_PHRASES: [&str; 3] = ["I count", " comes to", " amounts to"];

/// What a verdict is given on. Reasons may follow "The review is negative", but after "The opening is
/// positive" the verdict may be still to come.
pub(super) const SUBJECTS: &str = "statement claim review email message tone";

/// These sum up what came before.
pub(super) const CONCLUSIONS: &str = "so therefore thus hence overall daher donc 因";

/// These change nothing about a value that they stand beside. `text` is that of LaTeX and of fences.
pub(super) const FILLERS: &str = "a an the this about approximately around roughly exactly clearly \
    definitely very today option sure certainly text json usd eur 案 此 え";

pub(super) const YES: &str = "true yes ja oui sí sim да 是 是的 对 はい 네 wahr vrai verdadero";
pub(super) const NO: &str =
    "false no nein non não нет 不是 否 不对 いいえ 아니요 falsch faux falso";

// The second group.

/// A value after one of these in its sentence is denied. The `t` is that of `isn't`.
pub(super) const NEGATIONS: &str = "not no t never cannot unable neither nor none nothing nicht \
    kein keine pas aucun non ningún não не нет 不 没 非 无 未 ん 없 Нет";

/// A value after one of these in its sentence is not the model's own answer.
pub(super) const DISCLAIMERS: &str = "wrong incorrect mistake error example confidence believe think thought say said opposite reverse least";

/// A plain sentence with one of these is about the conversation, or about a part of its matter.
pub(super) const DIGRESSIONS: &str = "my you your please only unfortunately half first";

/// A value that shares a sentence with one of these is uncertain.
pub(super) const HEDGES: &str = "or either if whether unless maybe perhaps might may could \
    probably possibly partly partially sometimes depends unknown unclear such oder wenn ou si o 或 如 unlikely enough";

/// These limit what was just said.
pub(super) const CONTRASTS: &str = "but however although though except only and aber mais pero 但";

/// Phrases that take back what came before them.
pub(super) const RETRACTIONS: &str = "Wait|wait,|Actually|Correction|correction:|Oops|Hmm|No,|\
    Sorry,|Scratch|Please provide|It depends|Moment,|Korrektur|Nein,|Non,|等等|更正|</think|no,|should be|On second|\
    Edit:|ignore that|Ignore that|Disregard";

/// These introduce a structure that only shows what an answer would look like.
pub(super) const SUPPOSITIONS: &str =
    "if otherwise example template placeholder beispiel exemple ejemplo 例";

/// Phrases that open a remark, even one with no full stop.
pub(super) const OPENINGS: &str =
    "Here |Here'|Sure|Certainly|Let me|Hope |I hope|Note:|Source:|Sources:";

/// A reply that is refused anyway is called uncertain if it has one of these.
pub(super) const DOUBTS: &str =
    "not t or either maybe perhaps might if than between least most over under ? < >";

/// These phrases decline to answer, if they open a line or follow a value in its sentence.
pub(super) const APOLOGIES: &str = "Sorry|I'm sorry|I am sorry|I cannot|I can't|As an AI";

/// Phrases that stand for items that were left out.
pub(super) const OMISSIONS: &str = "...|…|etc.|usw.|等等";

/// The same, after a count or an `and`, or in a comment.
pub(super) const MORE: &str = "more|many more|other|so on|rest of|remaining|weitere|autres|más";

/// Phrases with which models write a tool call, when the server does not take it out of their text.
pub(super) const TOOL_CALLS: &str =
    "<tool_call|<function|<invoke|[TOOL_CALLS]|to=functions.|```tool_|<｜tool|Action Input:";
