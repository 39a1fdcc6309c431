//! Loading a window must not slow down as its conversation grows.

#[path = "../tests/it/database.rs"]
mod database;

use postgres::{Client, NoTls};
use store_tests::Place;

fn main() {
    store_tests::bench::window(|database: &database::Database, turns| {
        let repeat = format!(
            "INSERT INTO bespeak_messages SELECT key, n, position, role, text, time, message
             FROM generate_series(2, {turns}) AS n, bespeak_messages ORDER BY n, position;
             UPDATE bespeak_conversations SET turns = {turns}"
        );
        let mut client = Client::connect(&database.address(), NoTls).unwrap();
        client.batch_execute(&repeat).unwrap();
    });
}
