//! Rules about what each method finds, and in which order.

use bespeak::{ErrorKind, Result};

use super::Rule;
use super::probe::{NOTHING, Probe, same, texts};
use crate::Filter;
use crate::index::{Fingerprint, Lookup, Method, Needle};

pub(super) const VECTOR_RULES: &[Rule] = &[
    ("the score is the cosine", ranks_by_cosine),
    ("another embedder cannot search", refuses_another_embedder),
    ("passages with vectors have keywords", has_keywords_too),
];

pub(super) const KEYWORD_RULES: &[Rule] = &[
    ("more shared words rank higher", ranks_by_words),
    ("two-character Chinese words are found", finds_chinese),
    ("any text is a query", takes_any_query),
    ("old words are forgotten", forgets_old_words),
];

fn ranks_by_cosine(probe: &Probe<'_>) -> Result<()> {
    probe.put("a", &["banana", "apple banana", "apple"])?;
    let hits = probe.search("apple", &Filter::new(), 3)?;
    same(
        texts(&hits),
        ["apple", "apple banana", "banana"],
        "a search",
    )?;
    let percents: Vec<_> = hits.iter().map(|h| (h.score() * 100.0).round()).collect();
    same(percents, [100.0, 71.0, 0.0], "the scores in percent")
}

fn refuses_another_embedder(probe: &Probe<'_>) -> Result<()> {
    probe.put("a", &["apple"])?;
    for (embedder, vector) in [("other", &[1.0, 0.0, 0.0][..]), ("fruit", &[1.0, 0.0])] {
        let fingerprint = Fingerprint::new(embedder, vector.len());
        let found = probe.index.search(&Lookup {
            needle: Needle::Vector(vector, &fingerprint),
            filter: &Filter::new(),
            limit: 1,
        });
        let kind = found.map_err(|error| error.kind());
        let what = format!("searching with {fingerprint}");
        same(kind, Err(ErrorKind::Config), &what)?;
    }
    Ok(())
}

fn has_keywords_too(probe: &Probe<'_>) -> Result<()> {
    let method = Method::Keywords;
    if !probe.index.supports(method) {
        return Ok(());
    }
    probe.put("a", &["banana", "apple"])?;
    let found = Probe { method, ..*probe }.apples(&Filter::new())?;
    same(found, ["apple"], "a keyword search")
}

fn ranks_by_words(probe: &Probe<'_>) -> Result<()> {
    probe.put("filler", &["nothing to see"; 8])?;
    probe.put("a", &["one red scarf", "Red umbrella, folded"])?;
    let hits = probe.search("Where is my red UMBRELLA?", &Filter::new(), 5)?;
    let wanted = ["Red umbrella, folded", "one red scarf"];
    same(texts(&hits), wanted, "a search")?;
    let falls = hits.is_sorted_by(|a, b| a.score() > b.score());
    same(falls, true, "whether scores fall")
}

fn finds_chinese(probe: &Probe<'_>) -> Result<()> {
    let umbrella = "有人在车站捡到一把黑色雨伞并交给前台";
    probe.put("a", &["钱包放在二楼", umbrella])?;
    for question in ["雨伞", "我的雨伞丢了"] {
        let hits = probe.search(question, &Filter::new(), 1)?;
        same(texts(&hits), [umbrella], question)?;
    }
    Ok(())
}

fn takes_any_query(probe: &Probe<'_>) -> Result<()> {
    probe.put("a", &["apple"])?;
    let long: String = (0..3000).map(|n| format!("w{n} ")).collect();
    let noises = [
        "", "\"", "'", "*", "(", "-", "^", "\\", "🧳", "text:", "& | !",
    ];
    for noise in noises.into_iter().chain(["AND", "NOT", "NEAR(", &long]) {
        let alone = probe.search(noise, &Filter::new(), 1)?;
        same(texts(&alone), NOTHING, &format!("`{noise:.20}` alone"))?;
        let beside = probe.search(&format!("apple {noise}"), &Filter::new(), 1)?;
        same(texts(&beside), ["apple"], &format!("`apple {noise:.20}`"))?;
    }
    Ok(())
}

fn forgets_old_words(probe: &Probe<'_>) -> Result<()> {
    probe.put("a", &["apple"])?;
    probe.put("a", &["banana"])?;
    same(probe.apples(&Filter::new())?, NOTHING, "a search")
}
