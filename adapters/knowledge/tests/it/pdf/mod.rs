mod bad_files;
mod made;

use insta::assert_snapshot;
use lopdf::{Object, dictionary};
use made::{Made, placed, stream};

use crate::scratch::read;

const HANDBOOK: &[u8] = include_bytes!("../../samples/handbook.pdf");

fn text_of(pages: &[&str]) -> String {
    read("a.pdf", Made::new(pages).bytes())
}

#[test]
fn a_file_from_libreoffice_keeps_its_structure() {
    assert_snapshot!(read("a.pdf", HANDBOOK));
}

#[test]
fn words_are_told_by_their_gaps_and_columns_are_read_in_turn() {
    let page = "BT /Bold 18 Tf 50 750 Td (Fees) Tj /Bold 10 Tf 0 -30 Td (Storage) Tj
        /Plain 10 Tf 12 TL T* [(W)80(e)-280(k)20(eep)-280(um-)] TJ (brellas for 10) '
        4 Ts /Plain 6 Tf (12) Tj 0 Ts /Plain 10 Tf ( days in the) Tj
        250 24 Td 2 Tc (cellar) Tj 0 Tc ( of the caf) Tj [(\\264) 400 (e.)] TJ
        0 -40 Td /Span <</ActualText (Open)>> BDC /Coded 10 Tf (ab) Tj EMC ET
        0 1 -1 0 20 100 cm BT /Plain 10 Tf (Turned) Tj 36 0 Td (text) Tj ET";
    assert_snapshot!(text_of(&[page]), @r"
    # Fees

    ## Storage

    We keep umbrellas for 10^12 days in the

    cellar of the café.

    Open

    Turned text
    ");
}

#[test]
fn a_table_keeps_its_columns_and_its_header_on_the_next_page() {
    let first = placed(&[
        (50, 700, "Item"),
        (150, 700, "Fee"),
        (250, 700, "Remark"),
        (50, 685, "Hat"),
        (210, 685, "1"),
        (250, 685, "Kept in the"),
        (250, 673, "cellar"),
        (50, 658, "Bag"),
        (250, 658, "Free"),
        (300, 30, "Page 1"),
    ]);
    let second = placed(&[
        (50, 700, "Cane"),
        (210, 700, "3"),
        (250, 700, "Rare"),
        (50, 685, "Drum"),
        (204, 685, "40"),
        (250, 685, "Loud"),
        (300, 30, "Page 2"),
    ]);
    assert_snapshot!(text_of(&[&first, &second]), @r"
    | Item | Fee | Remark |
    |---|---|---|
    | Hat | 1 | Kept in the cellar |
    | Bag |  | Free |

    Page 1
    =====
    | Item | Fee | Remark |
    |---|---|---|
    | Cane | 3 | Rare |
    | Drum | 40 | Loud |

    Page 2
    ");
}

#[test]
fn a_table_that_is_drawn_column_by_column_is_read_row_by_row() {
    let cell = |column: u32, row: u32| {
        placed(&[(
            50 + 90 * column,
            700 - 12 * row,
            &format!("r{row}c{column}"),
        )])
    };
    let page: String = (0..3)
        .flat_map(|c| (0..12).map(move |r| cell(c, r)))
        .collect();
    let text = text_of(&[&page]);
    assert_eq!(
        text.lines().nth(2),
        Some("| r1c0 | r1c1 | r1c2 |"),
        "{text}"
    );
    assert_eq!(text.lines().count(), 13);
}

#[test]
fn forms_and_the_values_of_fields_are_read() {
    let made = Made::new(&["1 0 0 1 50 700 cm /Form Do"]).with(|made| {
        made.document.set_object(made.form, stream(&placed(&[(0, 0, "Name:")])));
        let place: Vec<Object> = [90, 697, 200, 711].map(Object::from).into();
        let field = dictionary! { "Subtype" => "Widget", "Rect" => place, "V" => lopdf::text_string("Zoë") };
        let page = made.document.get_dictionary_mut(made.pages[0]).unwrap();
        page.set("Annots", vec![field.into()]);
    });
    assert_eq!(read("a.pdf", made.bytes()), "Name: Zoë");
}
