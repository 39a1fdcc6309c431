//! Prints the passages that files would be stored as, to see what a reader makes of them.
//!
//! ```sh
//! cargo run -p bespeak-knowledge --all-features --example passages -- handbook/*.pdf
//! ```

use std::env;
use std::process::ExitCode;

use bespeak::Result;
use bespeak::retrieval::{Batch, Embedder};
use bespeak_knowledge::{Document, Knowledge, MemoryIndex};

/// Nothing is stored here, but an index in memory cannot be set up without an embedder.
struct Unused;

impl Embedder for Unused {
    fn name(&self) -> &str {
        "unused"
    }

    fn embed(&self, _: &mut Batch<'_>) -> Result<()> {
        Ok(())
    }
}

fn main() -> Result<ExitCode> {
    let knowledge = Knowledge::builder(MemoryIndex::new())
        .embedder(Unused)
        .build()?;
    let mut code = ExitCode::SUCCESS;
    for path in env::args_os().skip(1) {
        if let Err(error) = Document::read(path).and_then(|document| print(&document, &knowledge)) {
            eprintln!("error: {error}");
            code = ExitCode::FAILURE;
        }
    }
    Ok(code)
}

fn print(document: &Document, knowledge: &Knowledge) -> Result<()> {
    for warning in document.warnings() {
        eprintln!("warning: {}: {warning}", document.id());
    }
    for (key, value) in document.metadata() {
        println!("{key}: {value}");
    }
    for passage in knowledge.passages(document)? {
        println!("────────\n{passage}");
    }
    Ok(())
}
