use std::io::{Cursor, Write};

use bespeak_knowledge::{Folder, Readers};
use insta::assert_snapshot;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::scratch::{Scratch, read, read_with};

const HANDBOOK: &[u8] = include_bytes!("../samples/handbook.docx");

fn archive(parts: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml) in parts {
        archive
            .start_file(format!("word/{name}.xml"), SimpleFileOptions::default())
            .unwrap();
        archive.write_all(xml.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn paragraph(properties: &str, text: &str) -> String {
    format!("<w:p><w:pPr>{properties}</w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>")
}

#[test]
fn a_file_from_libreoffice_keeps_its_structure() {
    assert_snapshot!(read("a.docx", HANDBOOK));
}

#[test]
fn changes_are_accepted_and_nothing_is_read_twice() {
    let body = r#"<w:p>
        <w:pPr><w:tabs><w:tab/></w:tabs><w:pPrChange><w:pStyle w:val="Heading1"/></w:pPrChange></w:pPr>
        <w:r><w:t>R&amp;D pays</w:t><w:tab/></w:r>
        <w:del><w:r><w:delText>5</w:delText></w:r></w:del><w:moveFrom><w:t>6</w:t></w:moveFrom>
        <w:ins><w:r><w:t>10</w:t></w:r></w:ins><w:r><w:vertAlign w:val="superscript"/><w:t>3</w:t></w:r>
        <w:r><w:instrText>PAGEREF x</w:instrText><w:t> &#x20AC; </w:t></w:r>
        <m:f><m:num><m:t>1</m:t></m:num><m:den><m:t>2</m:t></m:den></m:f>
        <mc:Choice><w:p><w:t>In a box</w:t></w:p></mc:Choice>
        <mc:Fallback><w:p><w:t>In a box</w:t></w:p></mc:Fallback></w:p><w:altChunk/>"#;
    assert_snapshot!(read("a.docx", archive(&[("document", body)])), @r"
    In a box

    R&D pays 10^3 € (1)/(2)
    ! a document that is embedded in it was not read
    ");
}

#[test]
fn headings_are_found_and_numbered_through_their_styles() {
    let styles = r#"<w:style w:styleId="berschrift1"><w:name w:val="heading 1"/><w:numId w:val="7"/></w:style>
        <w:style w:styleId="Own"><w:basedOn w:val="berschrift1"/></w:style>
        <w:style w:styleId="Loop"><w:basedOn w:val="Loop"/></w:style>"#;
    let numbering = r#"<w:abstractNum w:abstractNumId="1">
        <w:lvl w:ilvl="0"><w:start w:val="4"/><w:numFmt w:val="upperRoman"/><w:lvlText w:val="%1."/></w:lvl>
        <w:lvl w:ilvl="1"><w:start w:val="1"/><w:numFmt w:val="lowerLetter"/><w:lvlText w:val="%1.%2)"/></w:lvl>
        </w:abstractNum><w:num w:numId="7"><w:abstractNumId w:val="1"/></w:num>"#;
    let clause = r#"<w:pStyle w:val="Loop"/><w:ilvl w:val="1"/><w:numId w:val="7"/>"#;
    let body = [
        paragraph(r#"<w:pStyle w:val="berschrift1"/>"#, "Fees"),
        paragraph(clause, "Cash"),
        paragraph(clause, "Card"),
        paragraph(r#"<w:pStyle w:val="Own"/>"#, "Hours"),
        paragraph(clause, "Nine"),
    ];
    let parts = [
        ("document", &*body.concat()),
        ("styles", styles),
        ("numbering", numbering),
    ];
    assert_snapshot!(read("a.docx", archive(&parts)), @r"
    # IV. Fees

      IV.a) Cash
      IV.b) Card

    # V. Hours

      V.a) Nine
    ");
}

#[test]
fn merged_cells_keep_the_others_in_their_columns() {
    let cell = |span, text| {
        format!(
            "<w:tc><w:tcPr>{span}</w:tcPr>{}</w:tc>",
            paragraph("", text)
        )
    };
    let rows = [
        cell(r#"<w:gridSpan w:val="2"/>"#, "Item") + &cell("", "Fee"),
        cell(r#"<w:vMerge w:val="restart"/>"#, "Bicycle") + &cell("", "day") + &cell("", "2"),
        cell("<w:vMerge/>", "") + &cell("", "week") + &cell("", "9"),
        r#"<w:gridBefore w:val="2"/>"#.to_owned() + &cell("", "11"),
    ];
    let table = format!("<w:tbl><w:tr>{}</w:tr></w:tbl>", rows.join("</w:tr><w:tr>"));
    assert_snapshot!(read("a.docx", archive(&[("document", &table)])), @r"
    | Item |  | Fee |
    |---|---|---|
    | Bicycle | day | 2 |
    | Bicycle | week | 9 |
    |  |  | 11 |
    ");
}

#[test]
fn a_bad_file_is_named_with_its_cause() {
    let document = |xml: &str| archive(&[("document", xml)]);
    let mut corrupt = document(&paragraph("", &"Some words. ".repeat(50)));
    corrupt[60] ^= 0xFF;
    let laughs = r#"<!DOCTYPE a [<!ENTITY ha "ha">]><w:p><w:t>&ha;</w:t></w:p>"#;
    let files = [
        ("locked.docx", b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1".to_vec()),
        ("cut.docx", HANDBOOK[..HANDBOOK.len() / 2].to_vec()),
        ("corrupt.docx", corrupt),
        ("other.docx", archive(&[("sheet", "<a/>")])),
        ("unclosed.docx", document("<w:p><w:t>Half")),
        ("entity.docx", document(laughs)),
        ("deep.docx", document(&"<w:p>".repeat(100_000))),
        ("blank.docx", document("<w:p/>")),
        ("bomb.docx", document(&" ".repeat(2 << 20))),
    ];
    let readers = Readers::new().with_max_bytes(1 << 20);
    let errors = files.map(|(name, bytes)| read_with(&readers, name, bytes));
    assert_snapshot!(errors.join("\n"), @r"
    locked.docx is encrypted, or in the old .doc format; save it as .docx without a password
    cut.docx is damaged: it is not a whole zip archive
    corrupt.docx is damaged: word/document.xml cannot be unpacked (Invalid checksum)
    other.docx is damaged: it has no word/document.xml
    unclosed.docx is damaged: its XML is cut off
    entity.docx is damaged: its XML uses an entity of its own
    deep.docx is damaged: its XML is nested more than 1000 deep
    blank.docx holds no text
    bomb.docx is too large: what it unpacks to crosses the limit of `Readers::with_max_bytes`
    ");
}

#[test]
fn the_lock_beside_an_open_document_is_skipped() {
    let scratch = Scratch::new();
    let lock = scratch.write("~$ndbook.docx", "Ada");
    let folder = Folder::open_with(scratch.path(), Readers::new()).unwrap();
    assert_eq!(folder.skipped(), [lock]);
}
