//! Loading a window must not slow down as its conversation grows.

#[path = "../tests/it/keys.rs"]
mod keys;

fn main() {
    store_tests::bench::window::<keys::Keys>();
}
