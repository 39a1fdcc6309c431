use bespeak_knowledge::Readers;
use insta::assert_snapshot;
use lopdf::{EncryptionState, EncryptionVersion, Object, Permissions, dictionary};

use super::made::{Made, placed, stream};
use super::{HANDBOOK, text_of};
use crate::scratch::{read, read_with};

const SCAN: &str = "q 600 0 0 800 0 0 cm /Photo Do Q\n";
const CODED: &str = "BT /Coded 10 Tf (abab) Tj ET";

fn hello() -> String {
    placed(&[(50, 700, "Hello")])
}

fn encrypted(user_password: &str) -> Vec<u8> {
    let made = Made::new(&[&hello()]).with(|made| {
        let id = Object::string_literal("0123456789abcdef");
        made.document.trailer.set("ID", vec![id.clone(), id]);
        let version = EncryptionVersion::V2 {
            document: &made.document,
            owner_password: "owner",
            user_password,
            key_length: 128,
            permissions: Permissions::empty(),
        };
        let state = EncryptionState::try_from(version).unwrap();
        made.document.encrypt(&state).unwrap();
    });
    made.bytes()
}

#[test]
fn pages_that_cannot_be_read_are_named() {
    let stamped = format!("{SCAN}{}", placed(&[(9, 9, "Page 1")]));
    let outcomes = [
        text_of(&[SCAN, &stamped]),
        text_of(&[&hello(), SCAN, SCAN]),
        text_of(&[CODED]),
        text_of(&["", "0 0 9 9 re f"]),
        text_of(&[SCAN, &hello(), "", CODED, &hello()]),
    ];
    assert_snapshot!(outcomes.join("\n"), @r"
    a.pdf is scanned: its pages are pictures without text; run it through OCR first
    a.pdf is scanned: 2 of its 3 pages are pictures without text; run it through OCR first
    a.pdf would be garbled: its pages are in fonts that do not say which letters they draw; run it through OCR first
    a.pdf holds no text
    Hello
    =====
    Hello
    ! page 1 is a picture, and was not read
    ! page 4 is in a font that cannot be read
    ");
}

#[test]
fn only_a_file_that_asks_for_a_password_is_refused() {
    assert_eq!(read("a.pdf", encrypted("")), "Hello");
    assert_snapshot!(read("a.pdf", encrypted("secret")), @"a.pdf is encrypted; save a copy without a password");
}

#[test]
fn damage_is_never_read_as_less_text() {
    let two_pages = || Made::new(&[&hello(), &hello()]);
    let contents = |made: &Made| made.document.get_page_contents(made.pages[1])[0];
    let corrupt = two_pages().with(|made| {
        let mut damaged = stream(&hello().repeat(50));
        *damaged.content.last_mut().unwrap() ^= 1;
        made.document.set_object(contents(made), damaged);
    });
    let files = [
        ("empty.pdf", Vec::new()),
        ("cut.pdf", HANDBOOK[..HANDBOOK.len() / 2].to_vec()),
        ("corrupt.pdf", corrupt.bytes()),
        (
            "page.pdf",
            two_pages()
                .with(|m| drop(m.document.objects.remove(&m.pages[1])))
                .bytes(),
        ),
        (
            "part.pdf",
            two_pages()
                .with(|m| drop(m.document.objects.remove(&contents(m))))
                .bytes(),
        ),
        (
            "syntax.pdf",
            Made::new(&[&format!("{} ) {0}", hello())]).bytes(),
        ),
    ];
    assert_snapshot!(files.map(|(name, bytes)| read(name, bytes)).join("\n"), @r"
    empty.pdf is damaged: it does not start as a PDF does
    cut.pdf is damaged: its structure is cut off or broken
    corrupt.pdf is damaged: some of its compressed data is corrupt
    page.pdf is damaged: page 2 is missing, or a part of it is
    part.pdf is damaged: page 2 is missing, or a part of it is
    syntax.pdf is damaged: page 1 has instructions that cannot be read
    ");
}

#[test]
fn a_small_file_cannot_take_endless_memory_stack_or_time() {
    let with_form = |form: &str| {
        Made::new(&["/Form Do"]).with(|made| made.document.set_object(made.form, stream(form)))
    };
    // Each form draws the next one twice.
    let doubling = with_form("").with(|made| {
        let mut form = stream(&hello());
        for _ in 0..30 {
            let next = made.document.add_object(form);
            form = stream("/Next Do /Next Do");
            form.dict.set(
                "Resources",
                dictionary! { "XObject" => dictionary! { "Next" => next } },
            );
        }
        made.document.set_object(made.form, form);
    });
    let chain = Made::new(&["/Form Do"]).with(|made| {
        let last = (0..5_000).fold(made.pages[0], |next, _| made.document.add_object(next));
        made.document.set_object(made.form, last);
    });
    let files = [
        ("bomb.pdf", with_form(&" ".repeat(2 << 20))),
        ("long.pdf", Made::new(&[&"0 ".repeat(100_000)])),
        ("doubling.pdf", doubling),
        ("circle.pdf", with_form("/Form Do")),
        ("chain.pdf", chain),
        ("nested.pdf", Made::new(&[&"[".repeat(50_000)])),
    ];
    let readers = Readers::new().with_max_bytes(1 << 20);
    let errors = files.map(|(name, made)| read_with(&readers, name, made.bytes()));
    assert_snapshot!(errors.join("\n"), @r"
    bomb.pdf is too large: what it unpacks to crosses the limit of `Readers::with_max_bytes`
    long.pdf is too large: one of its pages crosses the limit of `Readers::with_max_bytes`
    doubling.pdf is too large: what it unpacks to crosses the limit of `Readers::with_max_bytes`
    circle.pdf is damaged: page 1 draws itself within itself
    chain.pdf is damaged: page 1 is missing, or a part of it is
    nested.pdf is damaged: page 1 has instructions that cannot be read
    ");
}
