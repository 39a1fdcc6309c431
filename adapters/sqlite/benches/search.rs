//! Searching 10,000 and 100,000 passages.

use bespeak_knowledge::index::Method;
use bespeak_knowledge::{Document, Filter, Knowledge};
use bespeak_sqlite::SqliteIndex;
use store_tests::bench::{NOISE, cpu_time, fill, search, words};

fn main() {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let searching_by = |method| {
        ["small.db", "large.db"].map(|name| {
            let index = SqliteIndex::open(folder.path().join(name)).unwrap();
            let builder = Knowledge::builder(index).embedder(NOISE);
            builder.search_by(method).build().unwrap()
        })
    };
    let (by_keywords, by_vectors) = (
        searching_by(Method::Keywords),
        searching_by(Method::Vectors),
    );
    fill(&by_keywords);
    search("3 keywords", &by_keywords, cpu_time, |random| {
        words(random, 3, 100)
    });
    search("8 words of any kind", &by_keywords, cpu_time, |random| {
        words(random, 8, 0)
    });
    search("a vector", &by_vectors, cpu_time, |random| {
        words(random, 8, 0)
    });
    small_tenant(&by_keywords);
}

/// A tenant of two passages, which have the words that are commonest in its neighbour's.
fn small_tenant(bases: &[Knowledge; 2]) {
    let document = Document::from_passages("own", ["w1 w2 w3 w40", "w1 w2 w5 w60"]);
    let [small, large] = bases.each_ref().map(|knowledge| {
        knowledge
            .add(&document.clone().with_tenant("small"))
            .unwrap();
        let started = cpu_time();
        for _ in 0..1_000 {
            let hits = knowledge.search("w1 w2 w3 w60", &Filter::tenant("small"));
            assert_eq!(hits.unwrap().len(), 2);
        }
        (cpu_time() - started) / 1_000
    });
    let growth = large.div_duration_f64(small);
    println!(
        "a tenant of 2: {small:.1?} beside 10,000 passages, {large:.1?} beside 100,000 ({growth:.1}x)"
    );
    assert!(growth < 3.0, "a tenant's cost grows with its neighbour");
}
