//! Loading a window must not slow down as its conversation grows.

#[path = "../tests/it/file.rs"]
mod file;

const REPEAT: &str = "
    WITH RECURSIVE copies (n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM copies WHERE n < ?)
    INSERT INTO bespeak_messages
    SELECT conversation, n, position, role, text, time, message FROM copies CROSS JOIN bespeak_messages";

fn main() {
    store_tests::bench::window(|file: &file::File, turns| {
        let connection = rusqlite::Connection::open(file.path()).unwrap();
        connection.execute(REPEAT, [turns]).unwrap();
    });
}
