//! Loading a window must not slow down as its conversation grows.

#[path = "../tests/it/database.rs"]
mod database;

fn main() {
    store_tests::bench::window::<database::Database>();
}
