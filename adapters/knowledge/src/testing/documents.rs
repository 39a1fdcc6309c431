//! Rules about what is stored and who sees it, whatever the method.

use std::{panic, thread};

use bespeak::{ErrorKind, Result};

use super::Rule;
use super::probe::{NOTHING, Probe, metadata, same, texts, vector};
use crate::Filter;
use crate::index::{Entry, Fingerprint, Key, Method, Stored};

pub(super) const RULES: &[Rule] = &[
    ("a new index is empty", starts_empty),
    ("any text comes back unchanged", keeps_any_text),
    ("a document replaces its namesake", replaces),
    ("a removed document is gone", removes),
    ("tenants are kept apart", separates_tenants),
    ("filters fail closed", filters),
    ("the filter applies before the limit", filters_first),
    ("another embedder is refused", refuses_another_embedder),
    ("replacement is atomic", replaces_atomically),
    ("a document comes back as it was, if at all", gives_back),
];

fn starts_empty(probe: &Probe<'_>) -> Result<()> {
    same(probe.apples(&Filter::new())?, NOTHING, "a search")?;
    same(probe.index.list("")?, NOTHING, "listing")?;
    same(probe.index.remove(&Key::new("", "a"))?, false, "removing")
}

fn keeps_any_text(probe: &Probe<'_>) -> Result<()> {
    let odd = "it's \"50%_*\" \\ $.a[0] ?1 雨伞 🧳\r\n";
    let (key, labels) = (Key::new(odd, odd), [(odd, odd), ("blank", "")]);
    let text = format!(" apple {odd}");
    probe.put_labelled(&key, &labels, &["banana", &text])?;

    let filter = Filter::tenant(odd).with_value(odd, odd);
    let hits = probe.search("apple", &filter.with_value("blank", ""), 1)?;
    same(texts(&hits), [text], "a search")?;
    for hit in hits {
        same(hit.key(), &key, "the hit's key")?;
        same(hit.position(), 1, "the hit's position")?;
        same(hit.metadata(), &metadata(&labels), "the hit's metadata")?;
    }
    same(probe.index.list(odd)?, [odd], "listing")
}

fn gives_back(probe: &Probe<'_>) -> Result<()> {
    let (key, labels) = (Key::new("acme", "a"), [("floor", "2")]);
    let texts = ["cherry", "apple", "banana"];
    probe.put_labelled(&key, &[], &["apple", "apple", "apple", "apple"])?;
    probe.put_labelled(&key, &labels, &texts)?;
    let others = probe.index.stored(&Key::new("", "a"))?;
    same(others, None, "asking for another tenant's")?;

    let mut wanted = Stored::new(probe.fingerprint(), metadata(&labels));
    for text in texts {
        wanted.push(
            text,
            (probe.method == Method::Vectors).then(|| vector(text)),
        );
    }
    let stored = probe.index.stored(&key)?;
    stored.map_or(Ok(()), |stored| same(stored, wanted, "asking for it"))
}

fn replaces(probe: &Probe<'_>) -> Result<()> {
    let key = Key::new("", "a");
    probe.put_labelled(&key, &[("draft", "yes")], &["apple one", "apple two"])?;
    probe.put("A", &["apple other"])?;
    probe.put("a", &["apple new"])?;

    let found = probe.apples(&Filter::new())?;
    same(found, ["apple new", "apple other"], "a search")?;
    let drafts = probe.apples(&Filter::new().with_value("draft", "yes"))?;
    same(drafts, NOTHING, "a search by the old metadata")?;
    let mut ids = probe.index.list("")?;
    ids.sort();
    same(ids, ["A", "a"], "listing")
}

fn removes(probe: &Probe<'_>) -> Result<()> {
    probe.put("ab", &["apple kept"])?;
    probe.put("a", &["apple one", "apple two"])?;
    let key = Key::new("", "a");
    same(probe.index.remove(&key)?, true, "removing")?;
    same(probe.index.remove(&key)?, false, "removing again")?;
    same(probe.apples(&Filter::new())?, ["apple kept"], "a search")?;
    same(probe.index.list("")?, ["ab"], "listing")
}

fn separates_tenants(probe: &Probe<'_>) -> Result<()> {
    for tenant in ["", "acme", "ACME", "acme b"] {
        let text = format!("apple ({tenant})");
        probe.put_labelled(&Key::new(tenant, "a"), &[], &[&text])?;
    }
    let acme = Filter::tenant("acme");
    same(probe.apples(&Filter::new())?, ["apple ()"], "no tenant")?;
    same(probe.apples(&acme)?, ["apple (acme)"], "one tenant")?;
    same(probe.apples(&Filter::tenant("%"))?, NOTHING, "a stranger")?;
    let both = acme.or_tenant("ACME").or_tenant("acme");
    let found = probe.apples(&both)?;
    same(found, ["apple (ACME)", "apple (acme)"], "two tenants")?;

    probe.index.remove(&Key::new("acme", "a"))?;
    same(probe.apples(&both)?, ["apple (ACME)"], "removing one")?;
    same(probe.index.list("acme")?, NOTHING, "listing its tenant")?;
    same(probe.index.list("ACME")?, ["a"], "listing another")
}

fn filters(probe: &Probe<'_>) -> Result<()> {
    let put = |text, labels| probe.put_labelled(&Key::new("", text), labels, &[text]);
    put("apple a", &[("team", "red"), ("year", "1")])?;
    put("apple b", &[("team", "blue"), ("year", "1")])?;
    put("apple c", &[])?;

    let any_of = |values: &[&str]| Filter::new().with_any_of("team", values.iter().copied());
    let cases: [(Filter, &[&str]); 8] = [
        (any_of(&["red"]), &["apple a"]),
        (any_of(&["red", "blue"]), &["apple a", "apple b"]),
        (any_of(&["blue"]).with_value("year", "1"), &["apple b"]),
        (any_of(&["red"]).with_value("year", "1.0"), &[]),
        (any_of(&["red"]).with_value("team", "blue"), &[]),
        (any_of(&["RED", "re", "%", "", "1"]), &[]),
        (any_of(&[]), &[]),
        (Filter::new().with_value("unknown", "red"), &[]),
    ];
    for (filter, wanted) in cases {
        same(probe.apples(&filter)?, wanted, &format!("{filter:?}"))?;
    }
    Ok(())
}

fn filters_first(probe: &Probe<'_>) -> Result<()> {
    let (wanted, better) = ("apple banana banana cherry", ["apple"; 300]);
    let red = [("team", "red")];
    probe.put_labelled(&Key::new("other", "a"), &red, &better)?;
    probe.put_labelled(&Key::new("acme", "a"), &[], &better)?;
    probe.put_labelled(&Key::new("acme", "b"), &red, &[wanted])?;

    let filter = Filter::tenant("acme").with_value("team", "red");
    let hits = probe.search("apple", &filter, 1)?;
    same(texts(&hits), [wanted], "a search")?;
    let hits = probe.search("apple", &Filter::tenant("acme"), 100)?;
    same(hits.len(), 100, "counting the hits at a limit of 100")
}

fn refuses_another_embedder(probe: &Probe<'_>) -> Result<()> {
    probe.put("a", &["apple old"])?;
    let mut others = vec![
        (Fingerprint::new("other", 3), vec![vec![1.0, 0.0, 0.0]]),
        (Fingerprint::new("fruit", 2), vec![vec![1.0, 0.0]]),
    ];
    if !probe.index.supports(Method::Vectors) {
        others.clear();
    } else if probe.method == Method::Vectors && probe.index.supports(Method::Keywords) {
        others.push((Fingerprint::NONE, Vec::new()));
    }
    for (fingerprint, vectors) in &others {
        let stored = probe.index.replace(&Entry {
            key: &Key::new("", "a"),
            metadata: &metadata(&[]),
            fingerprint,
            texts: &["apple new"],
            vectors,
        });
        let kind = stored.map_err(|error| error.kind());
        let what = format!("storing with {fingerprint}");
        same(kind, Err(ErrorKind::Config), &what)?;
    }
    same(probe.apples(&Filter::new())?, ["apple old"], "a search")
}

fn replaces_atomically(probe: &Probe<'_>) -> Result<()> {
    const VERSIONS: [&[&str]; 2] = [&["apple a"; 3], &["apple b"; 5]];
    let is_whole = || {
        let found = probe.apples(&Filter::new())?;
        let version = VERSIONS.into_iter().find(|version| found == *version);
        same(found, version.unwrap_or(VERSIONS[0]), "a search")
    };
    probe.put("a", VERSIONS[0])?;
    thread::scope(|scope| {
        let writers =
            VERSIONS.map(|texts| scope.spawn(|| (0..20).try_for_each(|_| probe.put("a", texts))));
        while !writers.iter().all(|writer| writer.is_finished()) {
            is_whole()?;
            thread::yield_now();
        }
        for writer in writers {
            writer.join().unwrap_or_else(|p| panic::resume_unwind(p))?;
        }
        is_whole()
    })
}
