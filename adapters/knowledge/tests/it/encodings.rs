use bespeak::Result;
use bespeak_knowledge::{Folder, Readers};
use insta::assert_snapshot;

use crate::scratch::Scratch;

#[test]
fn the_nearest_named_encoding_counts_and_never_garbles_unicode() -> Result<()> {
    let scratch = Scratch::new();
    scratch.write("new.txt", "Café");
    scratch.write("old/ascii.txt", "Tea");
    scratch.write("old/converted.txt", "Café");
    scratch.write("old/marked.txt", "\u{FEFF}Café");
    scratch.write("old/menu.txt", b"Caf\xE9 \x80 3");
    scratch.write("old/named.txt", "Café");
    scratch.write("old/zh/cut.md", b"\xD3\xEA\xC9");
    scratch.write("old/zh/umbrella.md", b"\xD3\xEA\xC9\xA1");
    let readers = Readers::new()
        .with_encoding(scratch.path().join("old/"), "Latin1")?
        .with_encoding(scratch.path().join("old/./zh"), "gbk")?
        .with_encoding(scratch.path().join("old/named.txt"), "utf-8")?;

    let folder = Folder::open_with(scratch.path(), readers)?;
    let shown: Vec<_> = folder.documents().map(|d| scratch.show(d)).collect();
    assert_snapshot!(shown.join("\n"), @r"
    Café
    Tea
    old/converted.txt is said to be in windows-1252, but is valid UTF-8 too; name the right one for this file with `Readers::with_encoding`
    Café
    Café € 3
    Café
    old/zh/cut.md is not in GBK; name its encoding with `Readers::with_encoding`
    雨伞
    ");
    Ok(())
}

#[test]
fn an_unknown_label_is_an_error() {
    let error = Readers::new().with_encoding("a", "ebcdic").unwrap_err();
    assert_snapshot!(format!("{error:?}"), @r#"Config: "ebcdic" names no encoding; use a label such as gbk, shift_jis or windows-1252"#);
}
