use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::{fs, mem};

use bespeak::retrieval::{Batch, Embedder};
use bespeak::{ErrorKind, Result};
use bespeak_knowledge::{Filter, Folder, Knowledge, MemoryIndex, Readers};
use insta::assert_snapshot;

use crate::fakes::Topics;
use crate::scratch::Scratch;
use crate::{found, note};

/// Keeps the texts that it embeds.
#[derive(Clone, Default)]
struct Noting(Arc<Mutex<Vec<String>>>);

impl Embedder for Noting {
    fn name(&self) -> &str {
        "topics"
    }

    fn embed(&self, batch: &mut Batch<'_>) -> Result<()> {
        let texts = batch.texts().iter().map(ToString::to_string);
        self.0.lock().unwrap().extend(texts);
        Topics("topics").embed(batch)
    }
}

struct Desk {
    scratch: Scratch,
    folder: Folder,
    embedder: Noting,
    knowledge: Knowledge,
}

impl Desk {
    fn new() -> Self {
        let (scratch, embedder) = (Scratch::new(), Noting::default());
        scratch.write("docs/a.txt", "An umbrella.\n\nA wallet.");
        scratch.write("docs/sub/b.md", "A key.");
        let builder = Knowledge::builder(MemoryIndex::new()).embedder(embedder.clone());
        Self {
            folder: Folder::open_with(scratch.path().join("docs"), Readers::new()).unwrap(),
            knowledge: builder.passage_tokens(5).min_score(0.5).build().unwrap(),
            scratch,
            embedder,
        }
    }

    /// What a sync reports, and what it embeds.
    fn sync(&self) -> String {
        self.embedder.0.lock().unwrap().clear();
        let synced = self.knowledge.sync(&self.folder, |_| {}).unwrap();
        let embedded = mem::take(&mut *self.embedder.0.lock().unwrap());
        let failed: Vec<PathBuf> = synced.failed().iter().map(|f| f.0.clone()).collect();
        self.scratch.relative(format!(
            "stored {:?}, unchanged {}, removed {:?}, failed {failed:?}, embedded {embedded:?}",
            synced.stored(),
            synced.unchanged().len(),
            synced.removed(),
        ))
    }

    fn delete(&self, name: &str) {
        fs::remove_file(self.scratch.path().join(name)).unwrap();
    }
}

#[test]
fn only_what_changed_is_embedded_and_what_is_gone_is_removed() {
    let desk = Desk::new();
    let mut log = vec![desk.sync(), desk.sync()];
    desk.scratch.write("docs/a.txt", "A door.\r\n\r\nA wallet.");
    desk.scratch
        .write("docs/sub/b.md", "---\nfloor: 2\n---\nA key.");
    log.push(desk.sync());
    assert_eq!(found(&desk.knowledge, "money"), ["A wallet."]);
    assert!(found(&desk.knowledge, "rain").is_empty());
    let upstairs = Filter::new().with_value("floor", "2");
    assert_eq!(desk.knowledge.search("key", &upstairs).unwrap().len(), 1);

    desk.delete("docs/a.txt");
    desk.scratch.write("docs/sub/b.md", "");
    log.extend([desk.sync(), desk.sync()]);
    assert!(desk.knowledge.list("").unwrap().is_empty());
    assert_snapshot!(log.join("\n"), @r#"
    stored ["docs/a.txt", "docs/sub/b.md"], unchanged 0, removed [], failed [], embedded ["An umbrella.", "A wallet.", "A key."]
    stored [], unchanged 2, removed [], failed [], embedded []
    stored ["docs/a.txt", "docs/sub/b.md"], unchanged 0, removed [], failed [], embedded ["A door."]
    stored ["docs/sub/b.md"], unchanged 0, removed ["docs/a.txt"], failed [], embedded []
    stored [], unchanged 1, removed [], failed [], embedded []
    "#);
}

#[test]
fn a_file_that_turns_bad_keeps_its_old_document() {
    let desk = Desk::new();
    desk.sync();
    desk.scratch.write("docs/a.txt", b"Caf\xE9");
    desk.scratch.write("docs/z.txt", "A door.");
    assert_snapshot!(desk.sync(), @r#"stored ["docs/z.txt"], unchanged 1, removed [], failed ["docs/a.txt"], embedded ["A door."]"#);
    assert_eq!(found(&desk.knowledge, "rain"), ["An umbrella."]);
}

#[test]
fn a_blank_file_is_warned_of() {
    let desk = Desk::new();
    let blank = desk.scratch.write("docs/blank.txt", " \n");
    let synced = desk.knowledge.sync(&desk.folder, |_| {}).unwrap();
    assert_eq!(synced.warnings(), [(blank, "it holds no text".into())]);
}

#[test]
fn documents_that_are_not_the_folders_stay() -> Result<()> {
    let desk = Desk::new();
    let path = |name| desk.scratch.path().join(name).display().to_string();
    for id in [
        "docs2/a.txt",
        "docs/own note",
        "docs/.hidden/a.txt",
        "docs/../a.txt",
        "docs//x.md",
    ] {
        desk.knowledge.add(&note(&path(id), "A key."))?;
    }
    let theirs = note(&path("docs/gone.txt"), "A key.").with_tenant("acme");
    desk.knowledge.add(&theirs)?;
    assert!(
        desk.knowledge
            .sync(&desk.folder, |_| {})?
            .removed()
            .is_empty()
    );

    let acme = desk.folder.clone().with_tenant("acme");
    let synced = desk.knowledge.sync(&acme, |_| {})?;
    assert_eq!((synced.stored().len(), synced.removed().len()), (2, 1));
    assert_eq!(desk.knowledge.list("")?.len(), 7);
    assert!(desk.knowledge.sync(&acme.with_tenant(""), |_| {}).is_err());
    Ok(())
}

#[test]
fn a_folder_that_is_missing_removes_nothing() {
    let desk = Desk::new();
    desk.sync();
    fs::remove_dir_all(desk.scratch.path().join("docs")).unwrap();
    assert!(desk.knowledge.sync(&desk.folder, |_| {}).is_err());
    assert_eq!(desk.knowledge.list("").unwrap().len(), 2);
}

#[test]
fn an_embedders_failure_stops_the_sync_and_the_next_goes_on() {
    let desk = Desk::new();
    desk.scratch.write("docs/busy.txt", "A busy door.");
    let error = desk.knowledge.sync(&desk.folder, |_| {}).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::RateLimit);
    desk.delete("docs/busy.txt");
    assert_snapshot!(desk.sync(), @r#"stored ["docs/sub/b.md"], unchanged 1, removed [], failed [], embedded ["A key."]"#);
}

#[test]
fn another_embedder_is_refused_though_no_file_changed() -> Result<()> {
    let (desk, index) = (Desk::new(), Arc::new(MemoryIndex::new()));
    let sync = |name| {
        let knowledge = Knowledge::builder(index.clone()).embedder(Topics(name));
        knowledge.build()?.sync(&desk.folder, |_| {})
    };
    assert_eq!(sync("one")?.stored().len(), 2);
    assert_eq!(sync("other").unwrap_err().kind(), ErrorKind::Config);
    Ok(())
}

#[test]
fn a_document_whose_reader_is_missing_is_warned_of() {
    let desk = Desk::new();
    let paper = desk.scratch.write("docs/paper.PDF", "%PDF");
    desk.scratch.write("docs/photo.png", "");
    let text_only = Folder::open(desk.scratch.path().join("docs")).unwrap();
    let synced = desk.knowledge.sync(&text_only, |_| {}).unwrap();
    let [(path, advice)] = synced.warnings() else {
        panic!("{synced:?}");
    };
    assert_eq!(*path, paper);
    assert_snapshot!(advice, @"it was not read: that takes the feature `pdf`, and `Folder::open_with(path, Readers::new())`");
}
