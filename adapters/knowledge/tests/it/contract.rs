use bespeak::Result;
use bespeak_knowledge::index::{Entry, Lookup};
use bespeak_knowledge::{Hit, Index, Key, MemoryIndex, Method, testing};
use insta::assert_snapshot;

use crate::errors;

#[test]
fn the_in_memory_index_keeps_it() -> Result<()> {
    testing::check_index(|| Ok(MemoryIndex::new()))
}

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    LosesMetadata,
    NeverReplaces,
    RemovesBeforeItChecks,
    IgnoresCase,
    GivesDistances,
}

struct Faulty(MemoryIndex, Fault);

impl Index for Faulty {
    fn supports(&self, method: Method) -> bool {
        self.0.supports(method)
    }

    fn replace(&self, entry: &Entry<'_>) -> Result<()> {
        let key = entry.key();
        match self.1 {
            Fault::NeverReplaces if self.list(key.tenant())?.contains(&key.id().into()) => Ok(()),
            Fault::RemovesBeforeItChecks => self.remove(key).and_then(|_| self.0.replace(entry)),
            _ => self.0.replace(entry),
        }
    }

    fn remove(&self, key: &Key) -> Result<bool> {
        if self.1 == Fault::IgnoresCase && !key.tenant().is_empty() {
            self.0
                .remove(&Key::new(key.tenant().to_uppercase(), key.id()))?;
        }
        self.0.remove(key)
    }

    fn list(&self, tenant: &str) -> Result<Vec<String>> {
        self.0.list(tenant)
    }

    fn search(&self, lookup: &Lookup<'_>) -> Result<Vec<Hit>> {
        let hits = self.0.search(lookup)?.into_iter().map(|hit| match self.1 {
            Fault::LosesMetadata => hit.with_metadata([].into()),
            Fault::GivesDistances => hit.clone().with_score(1.0 - hit.score()),
            _ => hit,
        });
        Ok(hits.collect())
    }
}

#[test]
fn it_names_the_rule_that_a_faulty_index_breaks() {
    let faults = [
        Fault::LosesMetadata,
        Fault::NeverReplaces,
        Fault::RemovesBeforeItChecks,
        Fault::IgnoresCase,
        Fault::GivesDistances,
    ];
    let checks = faults.map(|fault| testing::check_index(|| Ok(Faulty(MemoryIndex::new(), fault))));
    assert_snapshot!(errors(checks), @r#"
    Retrieval: Vectors: the rule "any text comes back unchanged" is broken: the hit's metadata gave {} instead of {"blank": "", "it's \"50%_*\" \\ $.a[0] ?1 雨伞 🧳\r\n": "it's \"50%_*\" \\ $.a[0] ?1 雨伞 🧳\r\n"}
    Retrieval: Vectors: the rule "a document replaces its namesake" is broken: a search gave ["apple one", "apple other", "apple two"] instead of ["apple new", "apple other"]
    Retrieval: Vectors: the rule "another embedder is refused" is broken: a search gave [] instead of ["apple old"]
    Retrieval: Vectors: the rule "tenants are kept apart" is broken: removing one gave [] instead of ["apple (ACME)"]
    Retrieval: Vectors: the rule "the score is the cosine" is broken: the scores in percent gave [0.0, 29.0, 100.0] instead of [100.0, 71.0, 0.0]
    "#);
}
