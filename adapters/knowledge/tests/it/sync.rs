use std::path::{Path, PathBuf};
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
    let upstairs = Filter::new().with_value("bespeak.front_matter.floor", "2");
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

impl Desk {
    fn sync_as(&mut self, path: impl AsRef<Path>) -> String {
        self.folder = Folder::open_with(self.scratch.path().join(path), Readers::new()).unwrap();
        self.sync()
    }

    fn ids(&self) -> Vec<String> {
        let keys = self.knowledge.list("").unwrap();
        let ids = keys.iter().map(|key| self.scratch.relative(key.id()));
        ids.collect()
    }

    #[cfg(unix)]
    fn link(&self, name: &str, target: &str) {
        std::os::unix::fs::symlink(target, self.scratch.path().join(name)).unwrap();
    }
}

#[test]
#[cfg(unix)]
fn a_folder_is_held_once_however_it_is_spelled() {
    let mut desk = Desk::new();
    desk.link("link", "docs");
    desk.link("inner", "docs/sub");
    let spellings = ["docs", "./docs/", "link", "docs/sub/..", "inner", "docs"];
    let log = spellings.map(|path| desk.sync_as(path));
    assert_eq!(desk.ids(), ["docs/a.txt", "docs/sub/b.md"]);
    assert_snapshot!(log.join("\n"), @r#"
    stored ["docs/a.txt", "docs/sub/b.md"], unchanged 0, removed [], failed [], embedded ["An umbrella.", "A wallet.", "A key."]
    stored [], unchanged 2, removed [], failed [], embedded []
    stored ["link/a.txt", "link/sub/b.md"], unchanged 0, removed ["docs/a.txt", "docs/sub/b.md"], failed [], embedded []
    stored ["docs/sub/../a.txt", "docs/sub/../sub/b.md"], unchanged 0, removed ["link/a.txt", "link/sub/b.md"], failed [], embedded []
    stored ["inner/b.md"], unchanged 0, removed ["docs/sub/../sub/b.md"], failed [], embedded []
    stored ["docs/a.txt", "docs/sub/b.md"], unchanged 0, removed ["docs/sub/../a.txt", "inner/b.md"], failed [], embedded []
    "#);
}

#[test]
#[cfg(unix)]
fn under_another_spelling_a_gone_file_is_removed_and_a_bad_one_stays() {
    let mut desk = Desk::new();
    desk.link("link", "docs");
    desk.sync();
    fs::remove_dir_all(desk.scratch.path().join("docs/sub")).unwrap();
    desk.scratch.write("docs/a.txt", b"Caf\xE9");
    assert_snapshot!(desk.sync_as("link"), @r#"stored [], unchanged 0, removed ["docs/sub/b.md"], failed ["link/a.txt"], embedded []"#);
    assert_eq!(desk.ids(), ["docs/a.txt"]);
    desk.scratch.write("docs/a.txt", "A door.\n\nA wallet.");
    assert_snapshot!(desk.sync(), @r#"stored ["link/a.txt"], unchanged 0, removed ["docs/a.txt"], failed [], embedded ["A door."]"#);
}

/// Tests run in their crate's folder, so this is both a relative path and a folder with files.
const RELATIVE: &str = "examples";

fn examples(path: impl AsRef<Path>) -> Result<Folder> {
    let readers = Readers::new().with_reader("rs", |file| Ok(note(file.id(), "A key.")));
    Folder::open_with(path, readers)
}

#[test]
fn copies_that_were_added_by_a_relative_and_an_absolute_path_become_one() -> Result<()> {
    let absolute = std::path::absolute(RELATIVE).unwrap();
    let folders = [examples(RELATIVE)?, examples(absolute)?];
    for kept in &folders {
        let knowledge = Desk::new().knowledge;
        for folder in &folders {
            knowledge.add_all(&folder.read()?, |_| {})?;
        }
        knowledge.add(&note("examples/gone.md", "A key."))?;
        let synced = knowledge.sync(kept, |_| {})?;
        assert_eq!(synced.unchanged(), kept.files());
        let keys = knowledge.list("")?;
        let ids: Vec<_> = keys.iter().map(|key| Path::new(key.id())).collect();
        assert_eq!(ids, kept.files());
    }
    Ok(())
}

#[test]
fn relative_ids_that_name_no_file_are_not_taken_for_another_spelling() -> Result<()> {
    let knowledge = Desk::new().knowledge;
    knowledge.add(&note("examples/elsewhere.md", "A key."))?;
    let folder = examples(std::path::absolute(RELATIVE).unwrap())?;
    assert!(knowledge.sync(&folder, |_| {})?.removed().is_empty());
    Ok(())
}

#[test]
#[cfg(unix)]
fn a_linked_folder_that_was_synced_by_itself_stays() {
    let mut desk = Desk::new();
    desk.scratch.write("outside/c.txt", "A door.");
    desk.link("docs/more", "../outside");
    desk.sync_as("docs/more");
    desk.sync_as("docs");
    assert_eq!(
        desk.ids(),
        ["docs/a.txt", "docs/more/c.txt", "docs/sub/b.md"]
    );
}

#[test]
fn files_and_folders_may_be_renamed_and_take_each_others_place() {
    let desk = Desk::new();
    let path = |name| desk.scratch.path().join("docs").join(name);
    desk.sync();
    fs::rename(path("a.txt"), path("A.txt")).unwrap();
    fs::rename(path("sub"), path("Sub")).unwrap();
    desk.sync();
    assert_eq!(desk.ids(), ["docs/A.txt", "docs/Sub/b.md"]);

    desk.delete("docs/A.txt");
    desk.scratch.write("docs/A.txt/c.txt", "A door.");
    fs::remove_dir_all(path("Sub")).unwrap();
    desk.scratch.write("docs/Sub", "A key.");
    desk.sync();
    assert_eq!(desk.ids(), ["docs/A.txt/c.txt"]);
}

#[test]
#[cfg(target_os = "linux")]
fn of_two_names_that_give_one_id_the_second_fails() {
    use std::{ffi::OsStr, os::unix::ffi::OsStrExt};

    let desk = Desk::new();
    desk.sync();
    for (name, text) in [(b"docs/\xE8.txt", "A door."), (b"docs/\xE9.txt", "A key.")] {
        fs::write(desk.scratch.path().join(OsStr::from_bytes(name)), text).unwrap();
    }
    assert_snapshot!(desk.sync(), @r#"stored ["docs/\xE8.txt"], unchanged 2, removed [], failed ["docs/\xE9.txt"], embedded ["A door."]"#);
}
