//! Loading a window must not slow down as its conversation grows.

#[path = "../tests/it/file.rs"]
mod file;

fn main() {
    store_tests::bench::window::<file::File>();
}
