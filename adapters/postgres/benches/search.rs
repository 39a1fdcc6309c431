//! Searching 10,000 and 100,000 passages.

#[path = "../tests/it/database.rs"]
mod database;

use bespeak_knowledge::Knowledge;
use bespeak_postgres::{Pool, PostgresIndex};
use store_tests::Place;
use store_tests::bench::{NOISE, fill, search, wall_time, words};

fn main() {
    let database = database::Database::create();
    let pool = Pool::connect(database.address()).unwrap();
    let bases = ["small", "large"].map(|name| {
        let index = PostgresIndex::open(&pool, name).unwrap();
        Knowledge::builder(index).embedder(NOISE).build().unwrap()
    });
    fill(&bases);
    search("a vector", &bases, wall_time, |random| words(random, 8, 0));
}
