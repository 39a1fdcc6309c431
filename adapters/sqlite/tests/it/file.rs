use std::path::PathBuf;

use bespeak_sqlite::SqliteStore;
use store_tests::Place;
use tempfile::TempDir;

/// A database file in a folder of its own.
pub(crate) struct File(TempDir);

impl File {
    pub(crate) fn path(&self) -> PathBuf {
        self.0.path().join("desk.db")
    }
}

impl Place for File {
    type Store = SqliteStore;

    fn create() -> Self {
        // Beside the build, since the system's temporary folder may not be on a disk.
        Self(TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap())
    }

    fn address(&self) -> String {
        self.path().to_str().unwrap().into()
    }

    fn open(address: &str) -> SqliteStore {
        SqliteStore::open(address).unwrap()
    }
}
