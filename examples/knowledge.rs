//! Answers questions about a folder of PDF, Word, HTML, Markdown and text files, and cites file and page.
//!
//! ```sh
//! export BESPEAK_MODEL=ollama:qwen3.5 BESPEAK_EMBEDDER=ollama:all-minilm
//! cargo run -p bespeak-examples --features knowledge --example knowledge -- docs "What is a tenant?"
//! ```
//!
//! With no question after the folder, it reads one from each line of standard input, and each may
//! follow up on those before it.

mod configured;

use std::error::Error;
use std::process::ExitCode;
use std::{env, io};

use bespeak::memory::Memory;
use bespeak::retrieval::Embedder;
use bespeak::{Outcome, Result, service};
use bespeak_knowledge::retrievers::Rewriting;
use bespeak_knowledge::{Folder, Knowledge, MemoryIndex, Readers};

#[service]
#[system("Answer briefly, from the information alone. If it does not hold the answer, say so.")]
trait Librarian {
    #[memory]
    fn ask(&self, question: &str) -> Result<Outcome<String>>;
}

fn main() -> ExitCode {
    let Err(error) = run() else {
        return ExitCode::SUCCESS;
    };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}

fn run() -> Result<(), Box<dyn Error>> {
    let mut arguments = env::args().skip(1);
    let folder = arguments
        .next()
        .ok_or("usage: knowledge FOLDER [QUESTION]")?;
    let question = arguments.collect::<Vec<_>>().join(" ");
    let embedder = env::var("BESPEAK_EMBEDDER")
        .map_err(|_| "set BESPEAK_EMBEDDER to provider:model, such as ollama:all-minilm")?;

    let model = configured::model()?;
    let knowledge = learn(&folder, bespeak_ureq::embedder(&embedder)?)?;
    let librarian = LibrarianService::builder(model.clone())
        .memory(Memory::in_process().last_messages(6))
        // "And how long?" finds nothing until the model has said what it is about.
        .retriever(Rewriting::new(model, knowledge))
        .injection("Information:\n{{sources}}\n\nQuestion: {{userMessage}}")
        .build()?;

    if !question.is_empty() {
        return Ok(answer(&librarian, &question)?);
    }
    eprintln!("Ask one question a line.");
    for line in io::stdin().lines() {
        match line?.trim() {
            "" => {}
            question => answer(&librarian, question)?,
        }
    }
    Ok(())
}

fn learn(path: &str, embedder: impl Embedder + Send + Sync + 'static) -> Result<Knowledge> {
    let knowledge = Knowledge::builder(MemoryIndex::new())
        .embedder(embedder)
        .min_score(0.25)
        .max_passages(3)
        .build()?;

    let folder = Folder::open_with(path, Readers::new())?;
    for path in folder.skipped() {
        eprintln!("Skipping {}", path.display());
    }
    let synced = knowledge.sync(&folder, |path| eprintln!("Reading {}", path.display()))?;
    for (_, error) in synced.failed() {
        eprintln!("warning: {error}");
    }
    for (path, warning) in synced.warnings() {
        eprintln!("warning: {}: {warning}", path.display());
    }
    Ok(knowledge)
}

fn answer(librarian: &impl Librarian, question: &str) -> Result<()> {
    let answer = librarian.ask(question)?;
    // With no passage to go on, whatever the model said is not from the folder.
    if answer.sources().is_empty() {
        println!("Nothing in the folder is about that.\n");
        return Ok(());
    }

    println!("{}\n\nSources:", answer.value().trim());
    for passage in answer.sources() {
        let source = passage.source().unwrap_or_default();
        let file = source.replace("#page=", ", page ");
        let score = passage.score().unwrap_or_default();
        let words: Vec<_> = passage.text().split_whitespace().collect();
        println!("  {file} ({score:.2}): {:.70}…", words.join(" "));
    }
    println!();
    Ok(())
}
