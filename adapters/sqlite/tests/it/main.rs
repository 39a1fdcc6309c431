//! bespeak-sqlite, on real files.

mod bad_files;
mod file;
#[cfg(feature = "knowledge")]
mod index;
#[cfg(target_os = "linux")]
mod read_only;
mod service;
mod store;
#[cfg(feature = "knowledge")]
mod tenants;

use file::File;
use rusqlite::Connection;
use store_tests::Place;

impl File {
    fn holding(bytes: &[u8]) -> Self {
        let file = Self::create();
        std::fs::write(file.path(), bytes).unwrap();
        file
    }

    fn bytes(&self) -> Vec<u8> {
        std::fs::read(self.path()).unwrap()
    }

    fn sql(&self) -> Connection {
        Connection::open(self.path()).unwrap()
    }

    /// The error's kind and text, without the folder.
    fn error<T: std::fmt::Debug>(&self, outcome: bespeak::Result<T>) -> String {
        let error = outcome.unwrap_err();
        format!("{:?}: {error}", error.kind()).replace(&self.address(), "desk.db")
    }
}
