use bespeak_knowledge::Document;
use insta::assert_snapshot;

use crate::scratch::passages;

#[test]
fn each_passage_of_a_long_table_has_its_header_and_whole_rows() {
    let header = "| Item | Days |\n|:-----|-----:|\n";
    let rows: Vec<_> = (0..500).map(|n| format!("| Thing {n} | {n} |")).collect();
    let text = format!("# Rules\n\n{header}{}\n\nAsk if in doubt.", rows.join("\n"));
    for size in [60, 75, 200] {
        let mut seen = Vec::new();
        for passage in passages(&Document::markdown("a", &text), size) {
            let passage = passage.strip_prefix("# Rules\n\n").unwrap();
            let table = passage.trim_end_matches("Ask if in doubt.").trim_end();
            if !table.is_empty() {
                seen.extend(
                    table
                        .strip_prefix(header)
                        .unwrap()
                        .lines()
                        .map(String::from),
                );
            }
        }
        assert_eq!(seen, rows);
    }
}

#[test]
fn a_padded_header_is_repeated_without_its_padding() {
    let row = |a, b| format!("| {a:60} | {b} |\n");
    let text =
        row("Item", "Fee") + &row(&"-".repeat(60), "---") + &row("Hat", "1") + &row("Bag", "2");
    assert_snapshot!(passages(&Document::markdown("a", text), 60).join("\n=====\n"), @r"
    | Item | Fee |
    | --- | --- |
    | Hat                                                          | 1 |
    | Bag                                                          | 2 |
    ");
}

#[test]
fn headings_carry_over_to_later_pages() {
    let pages = [
        "# Fees\n\nOne euro.\n\n## Bicycles",
        "",
        "Two euros.",
        "# Hours\n\nNine.",
    ];
    assert_snapshot!(passages(&Document::from_pages("a", pages), 200).join("\n=====\n"), @r"
    # Fees

    One euro.

    ## Bicycles
    =====
    # Fees

    ## Bicycles

    Two euros.
    =====
    # Hours

    Nine.
    ");
}
