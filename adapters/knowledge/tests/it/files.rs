use std::fs;
use std::path::{Path, PathBuf};

use bespeak::Result;
use bespeak_knowledge::{Document, Folder};
use insta::assert_snapshot;
use tempfile::{TempDir, tempdir};

use crate::errors;

const TEXT: &str = "# Café\n\nUmbrellas (雨伞) are kept for 30 days. 🌂\n";

fn write(folder: &TempDir, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
    let path = folder.path().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, bytes).unwrap();
    path
}

fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(order).collect()
}

fn names(folder: &TempDir, paths: &[PathBuf]) -> Vec<PathBuf> {
    let relative = paths.iter().map(|path| path.strip_prefix(folder).unwrap());
    relative.map(Path::to_path_buf).collect()
}

#[test]
fn every_way_to_save_a_text_reads_the_same() -> Result<()> {
    let windows = format!("\u{FEFF}{}", TEXT.replace('\n', "\r\n"));
    let files = [
        TEXT.into(),
        TEXT.replace('\n', "\r").into(),
        format!("{windows}\u{1A}").into(),
        utf16(&windows, u16::to_le_bytes),
        utf16(&windows, u16::to_be_bytes),
        utf16(TEXT, u16::to_le_bytes),
        utf16(TEXT, u16::to_be_bytes),
    ];
    let folder = tempdir().unwrap();
    for bytes in files {
        let document = Document::read(write(&folder, "a.MD", bytes))?;
        assert_eq!(document.with_id("a"), Document::markdown("a", TEXT));
    }
    Ok(())
}

#[test]
fn a_file_that_is_not_text_is_named_in_the_error() {
    let files: [(&str, &[u8]); 8] = [
        ("latin1.txt", b"Menu\nCaf\xE9\n"),
        ("gbk.txt", b"\xD3\xEA\xC9\xA1"),
        ("utf32.txt", b"\xFF\xFE\0\0a\0\0\0"),
        ("cut.txt", b"\xFF\xFEa\0b"),
        ("surrogate.txt", b"\xFE\xFF\xD8\x3D\0a"),
        ("binary.txt", b"PK\x03\x04\0\0\0\0"),
        ("pdf.txt", b"%PDF-1.4\n"),
        ("rtf.txt", br"{\rtf1\ansi Hello}"),
    ];
    let folder = tempdir().unwrap();
    let results = files.map(|(name, bytes)| Document::read(write(&folder, name, bytes)));
    let prefix = folder.path().join("").display().to_string();
    assert_snapshot!(errors(results).replace(&prefix, ""), @r#"
    InvalidInput: latin1.txt is in an unknown encoding (line 2 is not UTF-8); save it as UTF-8 text, or name its encoding, as in `Readers::with_encoding(path, "windows-1252")`
    InvalidInput: gbk.txt is in an unknown encoding (line 1 is not UTF-8); save it as UTF-8 text, or name its encoding, as in `Readers::with_encoding(path, "windows-1252")`
    InvalidInput: utf32.txt is in UTF-32; save it as UTF-8 text
    InvalidInput: cut.txt starts as UTF-16, but is damaged or cut off; save it as UTF-8 text
    InvalidInput: surrogate.txt starts as UTF-16, but is damaged or cut off; save it as UTF-8 text
    InvalidInput: binary.txt is binary, or in an unknown encoding (it holds a NUL); save it as UTF-8 text
    InvalidInput: pdf.txt is a PDF document; save it as UTF-8 text
    InvalidInput: rtf.txt is an RTF document; save it as UTF-8 text
    "#);
}

#[test]
fn a_folder_gives_its_text_files_and_says_what_it_skips() -> Result<()> {
    let folder = tempdir().unwrap();
    for name in ["b.txt", "a/z.MD", "scan.pdf", "._b.txt", ".git/x.md"] {
        write(&folder, name, TEXT);
    }
    let opened = Folder::open(&folder)?;
    let files = ["a/z.MD", "b.txt"].map(PathBuf::from);
    assert_eq!(names(&folder, opened.files()), files);
    assert_eq!(names(&folder, opened.skipped()), [Path::new("scan.pdf")]);

    let documents = opened.read()?;
    assert!(documents[0].id().ends_with("/a/z.MD"));
    assert_eq!(documents[1].clone().with_id("b"), Document::text("b", TEXT));
    Ok(())
}

#[cfg(unix)]
#[test]
fn links_are_not_followed() -> Result<()> {
    use std::os::unix::fs::symlink;

    let folder = tempdir().unwrap();
    symlink(write(&folder, "a.md", TEXT), folder.path().join("b.md")).unwrap();
    symlink(&folder, folder.path().join("loop")).unwrap();
    let opened = Folder::open(&folder)?;
    assert_eq!(names(&folder, opened.files()), [Path::new("a.md")]);
    let links = ["b.md", "loop"].map(PathBuf::from);
    assert_eq!(names(&folder, opened.skipped()), links);
    Ok(())
}

#[test]
fn a_folder_that_is_missing_or_has_no_text_is_an_error() {
    let folder = tempdir().unwrap();
    write(&folder, "scan.pdf", "");
    let empty = Folder::open(&folder).unwrap_err().to_string();
    assert!(empty.contains("holds no .md"), "{empty}");
    let missing = Folder::open("nowhere").unwrap_err().to_string();
    assert!(missing.starts_with("cannot read nowhere: "), "{missing}");
}

#[test]
fn spellings_of_one_path_give_one_id() -> Result<()> {
    for path in ["src/lib.rs", "./src/lib.rs", "src//./lib.rs"] {
        assert_eq!(Document::read(path)?.id(), "src/lib.rs");
    }
    Ok(())
}
