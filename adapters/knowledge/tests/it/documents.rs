use std::sync::Arc;
use std::thread;
use std::time::Duration;

use bespeak::{ErrorKind, Result};
use bespeak_knowledge::{Document, Filter, Key, Knowledge, MemoryIndex};
use insta::assert_snapshot;

use crate::fakes::{Canned, Topics};
use crate::{by_vectors, errors, found, note};

#[test]
fn a_clone_on_another_thread_replaces_a_document() -> Result<()> {
    let knowledge = by_vectors().build()?;
    knowledge.add(&Document::from_passages("a", ["old umbrella", "old key"]))?;
    let clone = knowledge.clone();
    let adding = thread::spawn(move || clone.add(&note("a", "new umbrella")));
    adding.join().unwrap()?;
    assert_eq!(found(&knowledge, "rain"), ["new umbrella"]);
    Ok(())
}

#[test]
fn removing_and_blanking_both_take_a_document_out() -> Result<()> {
    let knowledge = by_vectors().build()?;
    knowledge.add_all(&["c", "b", "a"].map(|id| note(id, "key")), |_| {})?;
    assert!(knowledge.remove("a")?);
    assert!(!knowledge.remove("a")?);
    knowledge.add(&Document::text("b", " \n"))?;
    assert_eq!(knowledge.list("")?, [Key::from("c")]);
    Ok(())
}

#[test]
fn a_failure_in_a_late_batch_keeps_the_old_document() -> Result<()> {
    let knowledge = by_vectors().build()?;
    knowledge.add(&note("a", "old umbrella"))?;
    let passages = ["new umbrella"; 40].into_iter().chain(["busy"]);
    let added = knowledge.add(&Document::from_passages("a", passages));

    let error = added.unwrap_err();
    assert_eq!(error.to_string(), r#""a" was not added: slow down"#);
    assert_eq!(error.kind(), ErrorKind::RateLimit);
    assert_eq!(error.status(), Some(429));
    assert_eq!(error.retry_after(), Some(Duration::from_secs(2)));
    assert_eq!(found(&knowledge, "rain"), ["old umbrella"]);
    Ok(())
}

#[test]
fn progress_counts_passages_over_all_documents() -> Result<()> {
    let documents = [Document::from_passages("a", ["key"; 40]), note("b", "key")];
    let steps = |knowledge: Knowledge| {
        let mut steps = Vec::new();
        let added = knowledge.add_all(&documents, |at| {
            steps.push(format!("{} {}/{}", at.document(), at.done(), at.total()));
        });
        added.map(|()| steps)
    };
    let by_keywords = Knowledge::builder(Canned {
        by_keywords: Some(&[]),
        ..Canned::default()
    });
    let embedded = steps(by_vectors().build()?)?;
    assert_eq!(embedded, ["a 32/41", "a 40/41", "b 41/41"]);
    assert_eq!(steps(by_keywords.build()?)?, ["a 40/41", "b 41/41"]);
    Ok(())
}

#[test]
fn one_bad_document_stops_all_before_any_is_added() -> Result<()> {
    let knowledge = by_vectors().build()?;
    let bad = [
        note("fine", "key"),
        note("", "key"),
        note("a", "k\0e\0y\0"),
        note("a", "key").with_tenant(""),
        note("a", "key").with_metadata("tenant_id", "acme"),
        note("a", "key").with_metadata("team", "\0"),
    ];
    let results = bad.map(|bad| knowledge.add_all(&[note("fine", "key"), bad], |_| {}));
    assert_snapshot!(errors(results), @r#"
    InvalidInput: two documents have the id "fine", so one would replace the other
    InvalidInput: the document "": an id must not be empty or hold a NUL
    InvalidInput: the document "a": the text holds a NUL; is it binary data, or UTF-16 read as UTF-8?
    InvalidInput: the document "a": a tenant's name must not be empty or hold a NUL
    InvalidInput: the document "a": metadata does not keep tenants apart; use `Document::with_tenant` and `Filter::tenant`
    InvalidInput: the document "a": metadata must not hold a NUL
    "#);
    assert_eq!(knowledge.list("")?, []);
    Ok(())
}

#[test]
fn an_index_refuses_another_embedder() -> Result<()> {
    let index = Arc::new(MemoryIndex::new());
    let with = |name| Knowledge::builder(index.clone()).embedder(Topics(name));
    with("first").build()?.add(&note("a", "key"))?;

    let second = with("second").build()?;
    let searched = second.search("key", &Filter::new()).map(drop);
    assert_snapshot!(errors([second.add(&note("b", "key")), searched]), @r#"
    Config: "b" was not added: the index was built with the embedder `first` (3 dimensions) and cannot be used with the embedder `second` (3 dimensions); go back to that, or add the documents to a new index
    Config: the index was built with the embedder `first` (3 dimensions) and cannot be used with the embedder `second` (3 dimensions); go back to that, or add the documents to a new index
    "#);
    Ok(())
}

#[test]
fn a_vector_with_no_direction_is_not_stored() -> Result<()> {
    let added = by_vectors().build()?.add(&note("a", "off every topic"));
    assert_snapshot!(errors([added]), @r#"Malformed: "a" was not added: topics gave a vector of zeros"#);
    Ok(())
}
