use std::sync::{Mutex, mpsc};
use std::time::Duration;

use bespeak::retrieval::Query;
use bespeak::{Error, ErrorKind, Result};
use bespeak_knowledge::{Document, Filter, Folder, Readers};
use insta::assert_snapshot;

use crate::by_vectors;
use crate::scratch::{Scratch, read, read_with};

#[test]
fn a_reader_of_ones_own_gives_pages_that_are_cited() -> Result<()> {
    let scratch = Scratch::new();
    scratch.write("deck.SLIDES", "An umbrella\u{C}\u{C}A wallet\u{C}A key");
    let readers = Readers::new().with_reader(".slides", |file| {
        Ok(Document::from_pages(file.id(), file.text()?.split('\u{C}')))
    });
    let knowledge = by_vectors().max_passages(1).build()?;
    let folder = Folder::open_with(scratch.path(), readers)?.with_metadata("floor", "2");
    knowledge.add_all(&folder.read()?, |_| {})?;

    for (question, page) in [("rain", 1), ("money", 3), ("door", 4)] {
        let hit = knowledge.search(question, &Filter::new())?.remove(0);
        assert_eq!(hit.page(), Some(page));
        assert_eq!(format!("{:?}", hit.metadata()), r#"{"floor": "2"}"#);
        let passage = Query::new(question).run(&knowledge)?.remove(0);
        let source = scratch.relative(passage.source().unwrap());
        assert_eq!(source, format!("deck.SLIDES#page={page}"));
    }
    Ok(())
}

#[test]
fn a_reader_that_fails_panics_or_hangs_loses_only_its_file() -> Result<()> {
    let scratch = Scratch::new();
    for name in ["a.fails", "b.panics", "c.txt"] {
        scratch.write(name, "Fine");
    }
    let (_until_the_end, never) = mpsc::channel::<Document>();
    let never = Mutex::new(never);
    let readers = Readers::new()
        .with_reader("fails", |_| {
            Err(Error::new(ErrorKind::Malformed, "no header"))
        })
        .with_reader("panics", |file| panic!("{} bytes", file.bytes().len()))
        .with_reader("hangs", move |file| {
            Ok(never
                .lock()
                .unwrap()
                .recv()
                .unwrap_or(Document::text(file.id(), "")))
        });
    let folder = Folder::open_with(scratch.path(), readers.clone())?;
    let mut shown: Vec<_> = folder.documents().map(|d| scratch.show(d)).collect();
    let hasty = readers.with_timeout(Duration::from_millis(10));
    shown.push(read_with(&hasty, "d.hangs", ""));
    assert_snapshot!(shown.join("\n"), @r"
    a.fails cannot be read: no header
    b.panics made its reader panic: 4 bytes
    Fine
    d.hangs was not read within the 10ms of `Readers::with_timeout`
    ");
    Ok(())
}

#[test]
fn a_file_over_the_limit_is_not_read() {
    let readers = Readers::new().with_max_bytes(4);
    assert_eq!(read_with(&readers, "a.txt", "Four"), "Four");
    assert_snapshot!(read_with(&readers, "a.txt", "Seven"), @"a.txt is too large: its size crosses the limit of `Readers::with_max_bytes`");
}

#[test]
fn opening_a_folder_the_plain_way_lists_only_text_whatever_the_features() -> Result<()> {
    let scratch = Scratch::new();
    for name in ["a.md", "b.html", "c.pdf", "d.docx"] {
        scratch.write(name, "Text");
    }
    assert_eq!(Folder::open(scratch.path())?.skipped().len(), 3);
    assert_eq!(read("notes.log", "Text"), "Text");
    Ok(())
}

#[cfg(not(feature = "pdf"))]
#[test]
fn a_missing_feature_is_named() {
    assert_eq!(
        read("a.pdf", "%PDF-1.7"),
        "a.pdf cannot be read without the feature `pdf` of bespeak-knowledge"
    );
}
