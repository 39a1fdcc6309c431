//! Files in a folder that cannot be written to, as in a container's image or a backup.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::thread;

use bespeak::memory::Memory;
use bespeak_sqlite::SqliteStore;
use insta::assert_snapshot;
use rusqlite::Connection;
use rustix::process::{Uid, geteuid};
use store_tests::exchange;
use tempfile::TempDir;

/// A folder that any user can reach, with a name that is no valid part of a URI.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::with_prefix("100% mine? #é").unwrap());
        folder.set_mode(0o755);
        folder
    }

    fn file(&self) -> PathBuf {
        self.0.path().join("desk.db")
    }

    fn open(&self) -> bespeak::Result<Memory> {
        SqliteStore::open(self.file()).map(Memory::new)
    }

    fn set_mode(&self, mode: u32) {
        fs::set_permissions(self.0.path(), Permissions::from_mode(mode)).unwrap();
    }

    /// Runs `work` on a thread that cannot write here. Permissions do not bind root, so that thread
    /// gives it up.
    fn read_only<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        let unprivileged = || {
            if geteuid().is_root() {
                rustix::thread::set_thread_uid(Uid::from_raw(65534)).unwrap();
            }
            assert!(fs::write(self.0.path().join("proof"), "").is_err());
            work()
        };
        self.set_mode(0o555);
        let outcome = thread::scope(|scope| scope.spawn(unprivileged).join());
        self.set_mode(0o755);
        outcome.unwrap()
    }

    fn error<T: std::fmt::Debug>(&self, outcome: bespeak::Result<T>) -> String {
        let text = outcome.unwrap_err().to_string();
        text.replace(self.file().to_str().unwrap(), "desk.db")
    }
}

fn sql(file: &Path, statement: &str) {
    Connection::open(file)
        .unwrap()
        .execute_batch(statement)
        .unwrap();
}

#[test]
fn a_store_is_read_and_refuses_to_write() {
    for journal in ["WAL", "DELETE"] {
        let folder = Folder::new();
        folder.open().unwrap().seed("ada", &exchange("Hi")).unwrap();
        sql(&folder.file(), &format!("PRAGMA journal_mode = {journal}"));
        folder.read_only(|| {
            let memory = folder.open().unwrap();
            assert_eq!(memory.messages("ada").unwrap(), exchange("Hi"));
            assert_eq!(memory.conversations(None, 9).unwrap(), ["ada"]);
            assert_eq!(
                folder.error(memory.clear("ada")),
                "desk.db: it was opened only to read, since the file or its folder is not writable"
            );
        });
    }
}

#[test]
fn a_reader_follows_a_writer_that_comes_and_goes() {
    let folder = Folder::new();
    folder.open().unwrap().seed("ada", &exchange("1")).unwrap();
    let reader = folder.read_only(|| folder.open().unwrap());
    let count = || folder.read_only(|| reader.messages("ada").unwrap().len());
    assert_eq!(count(), 2);

    let writer = folder.open().unwrap();
    writer.seed("ada", &exchange("2")).unwrap();
    assert_eq!(count(), 4);
    writer.seed("ada", &exchange("3")).unwrap();
    drop(writer);
    assert_eq!(count(), 6);
}

#[test]
fn turns_in_a_copied_log_are_never_silently_missing() {
    let (original, copy) = (Folder::new(), Folder::new());
    let writer = original.open().unwrap();
    writer.seed("ada", &exchange("Hi")).unwrap();
    let copy_file =
        |name| fs::copy(original.0.path().join(name), copy.0.path().join(name)).unwrap();
    copy_file("desk.db");
    copy_file("desk.db-wal");
    assert_snapshot!(copy.error(copy.read_only(|| copy.open())), @"desk.db: its latest changes are in the `-wal` file beside it, which cannot be read here; open it once in a writable folder");

    copy_file("desk.db-shm");
    let messages = copy.read_only(|| copy.open()?.messages("ada"));
    assert_eq!(messages.unwrap(), exchange("Hi"));
}

#[test]
fn nothing_can_be_created() {
    let folder = Folder::new();
    let refusal = || folder.error(folder.read_only(|| folder.open()));
    assert_snapshot!(refusal(), @"desk.db: the file cannot be opened; its folder must exist and be writable");
    sql(
        &folder.file(),
        "PRAGMA journal_mode = WAL; CREATE TABLE other (id)",
    );
    assert_snapshot!(refusal(), @"desk.db: it holds no conversations, and is not writable");
}

#[cfg(feature = "knowledge")]
#[test]
fn an_index_is_searched() {
    use bespeak_knowledge::{Document, Filter, Knowledge};

    let folder = Folder::new();
    let open = || {
        let index = bespeak_sqlite::SqliteIndex::open(folder.file()).unwrap();
        let builder = Knowledge::builder(index).embedder(store_tests::bench::NOISE);
        builder.build().unwrap()
    };
    let shelf = Document::from_passages("shelf", ["A scarf", "Two umbrellas"]);
    open().add(&shelf).unwrap();
    let hits = folder.read_only(|| open().search("Two umbrellas", &Filter::new()).unwrap());
    assert_eq!(hits[0].text(), "Two umbrellas");
}

#[cfg(feature = "knowledge")]
#[test]
fn an_index_of_an_earlier_version_is_searched_as_it_is() {
    use bespeak_knowledge::{Filter, Knowledge};

    for bytes in [crate::index::VERSION_1, crate::tenants::VERSION_2] {
        let folder = Folder::new();
        fs::write(folder.file(), bytes).unwrap();
        let hits = folder.read_only(|| {
            let index = bespeak_sqlite::SqliteIndex::open(folder.file()).unwrap();
            let knowledge = Knowledge::builder(index).build().unwrap();
            knowledge.search("red", &Filter::tenant("acme")).unwrap()
        });
        let texts: Vec<_> = hits.iter().map(|hit| hit.text()).collect();
        assert_eq!(texts, ["A red wallet."]);
        assert_eq!(fs::read(folder.file()).unwrap(), bytes);
    }
}
