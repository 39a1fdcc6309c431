use bespeak_knowledge::{Document, Filter, Knowledge, testing};
use bespeak_postgres::{Pool, PostgresIndex};
use insta::assert_snapshot;
use store_tests::bench::NOISE;
use store_tests::server::error_text;
use store_tests::{Place, knowledge, unique_name};

use crate::Database;

const VERSION_1: &str = include_str!("../fixtures/passages-v1.sql");

impl Database {
    fn pool(&self) -> Pool {
        Pool::connect(self.address()).unwrap()
    }

    fn add_hnsw(&self, name: &str, dimensions: usize) {
        self.sql(&format!(
            "CREATE INDEX {name}_hnsw ON bespeak_{name}_passages
             USING hnsw ((embedding::vector({dimensions})) vector_ip_ops)"
        ));
    }

    /// The server counts a connection's scans when it ends, so drop the pool first.
    fn assert_hnsw_was_used(&self) {
        let scans = "SELECT pg_sleep(0.1), sum(idx_scan) > 0 FROM pg_stat_user_indexes WHERE indexrelname LIKE '%hnsw'";
        let was_used = (0..100).any(|_| self.sql(scans).ends_with('t'));
        assert!(was_used, "HNSW was never used");
    }

    /// The planner would rather sort a table this small.
    fn pool_that_prefers_hnsw(&self) -> Pool {
        Pool::connect(self.address() + "?options=-cenable_sort%3Doff").unwrap()
    }
}

#[test]
#[ignore = "needs PostgreSQL; run tests/live/databases"]
fn keeps_the_contract() {
    let database = Database::create();
    let pool = database.pool();
    testing::check_index(|| PostgresIndex::open(&pool, &unique_name())).unwrap();
}

#[test]
#[ignore = "needs PostgreSQL; run tests/live/databases"]
fn keeps_the_contract_with_hnsw() {
    let database = Database::create();
    let pool = database.pool_that_prefers_hnsw();
    let empty = || {
        let name = unique_name();
        PostgresIndex::open(&pool, &name).inspect(|_| database.add_hnsw(&name, 3))
    };
    testing::check_index(empty).unwrap();

    drop(pool);
    database.assert_hnsw_was_used();
}

#[test]
#[ignore = "needs PostgreSQL; run tests/live/databases"]
fn hnsw_at_half_precision_serves_long_vectors_with_exact_scores() {
    let database = Database::create();
    let pool = database.pool_that_prefers_hnsw();
    let embedder = knowledge::FnEmbedder("long", |text| (NOISE.1)(text).repeat(8));
    let index = PostgresIndex::open(&pool, "long").unwrap();
    let knowledge = Knowledge::builder(index)
        .embedder(embedder)
        .build()
        .unwrap();
    let texts = (0..30).map(|number| number.to_string());
    knowledge.add(&Document::from_passages("a", texts)).unwrap();
    let search = || {
        let hits = knowledge.search("7", &Filter::new()).unwrap();
        Vec::from_iter(hits.iter().map(|hit| (hit.position(), hit.score())))
    };
    let exact = search();
    database.sql(
        "CREATE INDEX long_hnsw ON bespeak_long_passages
         USING hnsw ((embedding::halfvec(3072)) halfvec_ip_ops)",
    );
    assert_eq!((exact[0].0, search()), (7, exact));

    drop((knowledge, pool));
    database.assert_hnsw_was_used();
}

#[test]
#[ignore = "needs PostgreSQL; run tests/live/databases"]
fn opens_version_1() {
    let database = Database::holding(VERSION_1);
    let pool = database.pool();
    knowledge::check(|| PostgresIndex::open(&pool, "shelf").unwrap());
}

#[test]
#[ignore = "needs PostgreSQL; run tests/live/databases"]
fn each_passage_of_a_long_document_has_its_own_vector() {
    let database = Database::create();
    let index = PostgresIndex::open(&database.pool(), "long").unwrap();
    let knowledge = Knowledge::builder(index).embedder(NOISE).build().unwrap();
    let texts = (0..300).map(|number| number.to_string());
    knowledge.add(&Document::from_passages("a", texts)).unwrap();
    for number in [0, 1, 127, 128, 299] {
        let hits = knowledge
            .search(&number.to_string(), &Filter::new())
            .unwrap();
        assert_eq!((hits[0].position(), hits[0].score().round()), (number, 1.0));
    }
}

#[test]
#[ignore = "needs PostgreSQL; run tests/live/databases"]
fn bad_names_and_newer_formats_are_errors() {
    let database = Database::holding(VERSION_1);
    database.sql("UPDATE bespeak_formats SET version = 2");
    let pool = database.pool();
    let errors = ["", "My shelf", "shelf"].map(|name| error_text(PostgresIndex::open(&pool, name)));
    assert_snapshot!(errors.join("\n"), @r#"
    Config: "" cannot name an index: use 1 to 32 of a-z, 0-9 and _
    Config: "My shelf" cannot name an index: use 1 to 32 of a-z, 0-9 and _
    Retrieval: PostgreSQL at SERVER: `index shelf` has format version 2, and this bespeak-postgres reads version 1
    "#);
}
