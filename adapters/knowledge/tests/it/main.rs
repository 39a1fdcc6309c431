//! Tests through the public API.

mod contract;
mod documents;
#[cfg(feature = "docx")]
mod docx;
mod encodings;
mod fakes;
mod files;
mod front_matter;
#[cfg(feature = "html")]
mod html;
#[cfg(feature = "pdf")]
mod pdf;
mod readers;
mod retrievers;
mod scratch;
mod search;
mod service;
mod splitting;
mod sync;
mod tables;
mod tenants;

use bespeak::Result;
use bespeak_knowledge::{Document, Filter, Knowledge, KnowledgeBuilder, MemoryIndex};

fn by_vectors() -> KnowledgeBuilder {
    Knowledge::builder(MemoryIndex::new()).embedder(fakes::Topics("topics"))
}

fn note(id: &str, text: &str) -> Document {
    Document::from_passages(id, [text])
}

/// The texts that a search with no tenant finds.
fn found(knowledge: &Knowledge, question: &str) -> Vec<String> {
    let hits = knowledge.search(question, &Filter::new()).unwrap();
    hits.iter().map(|hit| hit.text().to_owned()).collect()
}

/// A line for each error, with its kind.
fn errors<T>(results: impl IntoIterator<Item = Result<T>>) -> String {
    let lines = results.into_iter().map(|result| match result {
        Ok(_) => "accepted".to_owned(),
        Err(error) => format!("{error:?}"),
    });
    lines.collect::<Vec<_>>().join("\n")
}
