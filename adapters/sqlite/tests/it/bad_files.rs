//! A file that cannot be used gives a clear error, and is left as it is.

use bespeak_sqlite::SqliteStore;
use insta::assert_snapshot;
use store_tests::{Place, exchange};

use crate::File;

const VERSION_1: &[u8] = include_bytes!("../fixtures/conversations-v1.db");

fn refusal(file: &File) -> String {
    let before = file.bytes();
    let error = file.error(SqliteStore::open(file.path()));
    assert!(file.bytes() == before, "the file was changed");
    error
}

fn edited(sql: &str) -> File {
    let file = File::holding(VERSION_1);
    file.sql().execute_batch(sql).unwrap();
    file
}

#[test]
fn not_a_database() {
    let file = File::holding(b"Dear diary, today I lost my umbrella.");
    assert_snapshot!(refusal(&file), @"Store: desk.db: the file is not a SQLite database");
    // SQLite itself takes a file of one byte for an empty database.
    assert_snapshot!(refusal(&File::holding(b"7")), @"Store: desk.db: the file is not a SQLite database");
}

#[test]
fn cut_short() {
    let file = File::holding(&VERSION_1[..VERSION_1.len() / 2]);
    assert_snapshot!(refusal(&file), @"Store: desk.db: the file is damaged");
}

#[test]
fn overwritten_in_the_middle() {
    let mut bytes = VERSION_1.to_vec();
    bytes[3 * 4096..].fill(0xaa);
    let file = File::holding(&bytes);
    let memory = file.memory();
    assert_snapshot!(file.error(memory.messages("ada")), @"Store: desk.db: the file is damaged");
    assert!(memory.seed("ada", &exchange("Hi")).is_err() && memory.clear("ada").is_err());
    drop(memory);
    assert!(file.bytes() == bytes, "the file was changed");
}

#[test]
fn newer_format() {
    let file = edited("UPDATE bespeak_formats SET version = 2; PRAGMA journal_mode = DELETE");
    assert_snapshot!(
        refusal(&file),
        @"Store: desk.db: its conversations have format version 2, and this bespeak-sqlite reads version 1"
    );
}

#[test]
fn upgraded_while_open() {
    let file = File::holding(VERSION_1);
    let memory = file.memory();
    let before = memory.all_messages("ada").unwrap();
    let set = |version| {
        file.sql()
            .execute("UPDATE bespeak_formats SET version = ?", [version])
    };
    set(2).unwrap();
    for outcome in [
        memory.seed("ada", &exchange("Hi")),
        memory.clear("ada"),
        memory.messages("ada").map(drop),
    ] {
        assert!(file.error(outcome).contains("format version 2"));
    }
    set(1).unwrap();
    assert_eq!(memory.all_messages("ada").unwrap(), before);
}

#[test]
fn edited_rows() {
    let errors = [
        "UPDATE bespeak_messages SET message = json_set(message, '$.version', 2)",
        "UPDATE bespeak_messages SET message = '{' WHERE turn = 1",
        "DELETE FROM bespeak_messages WHERE role = 'tool'",
    ]
    .map(|sql| {
        let file = edited(sql);
        file.error(file.memory().messages("ada"))
    });
    assert_snapshot!(errors.join("\n"), @r"
    Store: desk.db: turn 2 of the conversation cannot be read: the message has format version 2, and this bespeak reads version 1
    Store: desk.db: turn 1 of the conversation cannot be read: EOF while parsing an object at line 1 column 1
    Store: desk.db: turn 2 of the conversation cannot be read: a stored turn has a tool call without a result
    ");
}

#[test]
fn missing_folder() {
    let file = File::create();
    assert_snapshot!(
        file.error(SqliteStore::open(file.path().join("inner.db"))),
        @"Store: desk.db/inner.db: the file cannot be opened; its folder must exist and be writable"
    );
    assert!(SqliteStore::open("").is_err());
}
