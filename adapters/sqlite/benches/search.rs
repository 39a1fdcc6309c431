//! Searching 10,000 and 100,000 passages.

use bespeak_knowledge::Knowledge;
use bespeak_knowledge::index::Method;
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
}
