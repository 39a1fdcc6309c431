use std::fs;
use std::path::{Path, PathBuf};

use bespeak::Result;
use bespeak_knowledge::{Document, Readers};
use tempfile::TempDir;

use crate::by_vectors;

/// A folder for one test's files.
pub(crate) struct Scratch(TempDir);

impl Scratch {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn path(&self) -> &Path {
        self.0.path()
    }

    pub(crate) fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    }

    /// `text` without the folder's path.
    pub(crate) fn relative(&self, text: impl ToString) -> String {
        let prefix = format!("{}/", self.path().display());
        text.to_string().replace(&prefix, "")
    }

    /// The passages and warnings of a document, or the error.
    pub(crate) fn show(&self, document: Result<Document>) -> String {
        document.map_or_else(|error| self.relative(error), |document| shown(&document))
    }
}

pub(crate) fn passages(document: &Document, tokens: usize) -> Vec<String> {
    let knowledge = by_vectors().passage_tokens(tokens).build().unwrap();
    let passages = knowledge.passages(document).unwrap();
    passages.into_iter().map(String::from).collect()
}

pub(crate) fn shown(document: &Document) -> String {
    let warnings = document.warnings().iter().map(|text| format!("\n! {text}"));
    passages(document, 1000).join("\n=====\n") + &warnings.collect::<String>()
}

/// What `readers` make of a file.
pub(crate) fn read_with(readers: &Readers, name: &str, bytes: impl AsRef<[u8]>) -> String {
    let scratch = Scratch::new();
    scratch.show(readers.read(scratch.write(name, bytes)))
}

pub(crate) fn read(name: &str, bytes: impl AsRef<[u8]>) -> String {
    read_with(&Readers::new(), name, bytes)
}
