//! Recall at 4 of each way to search, on the manual of the first release.
//!
//! That text no longer changes, and was not written for the questions. A question counts as answered
//! if one of the four passages is from the labelled page and holds the labelled words.

use std::error::Error;
use std::process::Command;
use std::sync::Arc;

use bespeak::retrieval::{Passage, Query, Retriever};
use bespeak_knowledge::retrievers::Reranking;
use bespeak_knowledge::{Document, Knowledge, Method};
use bespeak_local::{LocalEmbedder, LocalReranker};
use bespeak_sqlite::SqliteIndex;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const MANUAL: &str = "b9eaacc:docs";

/// How many passages of the hybrid search the re-ranker chooses from.
const CANDIDATES: usize = 20;

struct Question {
    text: &'static str,
    pages: &'static str,
    answers: &'static str,
}

impl Question {
    fn is_answered_by(&self, page: &str, passage: &str) -> bool {
        self.pages.split(',').any(|own| own == page)
            && self
                .answers
                .split("||")
                .any(|words| passage.contains(words))
    }
}

fn main() -> Result<()> {
    let embedder = LocalEmbedder::load(LocalEmbedder::DEFAULT)?;
    let index = Arc::new(SqliteIndex::open(":memory:")?);
    let builder = || Knowledge::builder(index.clone()).embedder(embedder.clone());
    let hybrid = builder().build()?;
    let (manual, questions) = (manual()?, questions()?);
    check_labels(&questions, &manual, &hybrid)?;
    let mut passages = 0;
    hybrid.add_all(&manual, |progress| passages = progress.total())?;
    println!("{} questions, {passages} passages", questions.len());

    let reranker = LocalReranker::load(LocalReranker::DEFAULT)?;
    let reranked = Reranking::new(reranker, builder().max_passages(CANDIDATES).build()?);
    let ways: [(&str, &dyn Retriever); 4] = [
        ("keywords", &builder().search_by(Method::Keywords).build()?),
        ("vectors", &builder().search_by(Method::Vectors).build()?),
        ("hybrid", &hybrid),
        ("re-ranked", &reranked),
    ];
    for (name, retriever) in ways {
        let mut answered = 0;
        for question in &questions {
            let answers = |p: &Passage| question.is_answered_by(p.source().unwrap_or(""), p.text());
            answered += usize::from(
                Query::new(question.text)
                    .run(retriever)?
                    .iter()
                    .any(answers),
            );
        }
        let share = answered as f64 / questions.len() as f64;
        println!("{name:10} {answered:3}  {share:.2}");
    }
    Ok(())
}

fn questions() -> Result<Vec<Question>> {
    let lines = include_str!("questions.tsv").lines();
    let questions = lines.filter(|line| !line.starts_with('#')).map(|line| {
        match line.split('\t').collect::<Vec<_>>()[..] {
            [text, pages, answers] => Ok(Question {
                text,
                pages,
                answers,
            }),
            _ => Err(format!("this line does not have three fields: {line}").into()),
        }
    });
    questions.collect()
}

fn manual() -> Result<Vec<Document>> {
    let names = git(&["ls-tree", "--full-tree", "--name-only", MANUAL])?;
    let page = |name| {
        Ok(Document::markdown(
            name,
            git(&["show", &format!("{MANUAL}/{name}")])?,
        ))
    };
    names.lines().map(page).collect()
}

fn git(arguments: &[&str]) -> Result<String> {
    let output = Command::new("git").args(arguments).output()?;
    if !output.status.success() {
        return Err(format!("this needs a clone with the history back to {MANUAL}").into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

/// A label that no passage meets would count against every way of searching.
fn check_labels(questions: &[Question], manual: &[Document], knowledge: &Knowledge) -> Result<()> {
    let mut unanswered: Vec<_> = questions.iter().collect();
    for page in manual {
        for passage in knowledge.passages(page)? {
            unanswered.retain(|question| !question.is_answered_by(page.id(), &passage));
        }
    }
    let texts: Vec<_> = unanswered.iter().map(|question| question.text).collect();
    match texts.is_empty() {
        true => Ok(()),
        false => Err(format!("no passage has the labelled answer to {texts:?}").into()),
    }
}
