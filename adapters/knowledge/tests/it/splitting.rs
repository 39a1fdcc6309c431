use bespeak::memory::estimate_tokens;
use bespeak_knowledge::{Document, KnowledgeBuilder};
use insta::assert_snapshot;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::by_vectors;

fn split(builder: KnowledgeBuilder, document: &Document) -> Vec<String> {
    let passages = builder.build().unwrap().passages(document).unwrap();
    passages.into_iter().map(String::from).collect()
}

#[test]
fn markdown_passages_open_with_their_headings() {
    let text = "# Desk\n\n## Fees\n\n\
        Storage is free for the first thirty days. After that it costs one euro a day. \
        Bicycles cost twice as much. We take cards, but we do not take cash at night.\n\n\
        ```sh\n# not a heading\n```\n\n> # Nor is this\n\n\
        Ask at the counter if you cannot pay. We waive the fee for pupils, and for anyone over seventy.\n\n\
        ## Hours\n\nNine to five.";
    let document = Document::markdown("rules", text);
    let passages = split(by_vectors().passage_tokens(32), &document);
    assert_snapshot!(passages.join("\n=====\n"), @r"
    # Desk

    ## Fees

    Storage is free for the first thirty days. After that it costs one euro a day. Bicycles cost twice as much.
    =====
    # Desk

    ## Fees

    We take cards, but we do not take cash at night.

    ```sh
    # not a heading
    ```

    >
    =====
    # Desk

    ## Fees

    # Nor is this

    Ask at the counter if you cannot pay. We waive the fee for pupils, and for anyone over seventy.
    =====
    # Desk

    ## Hours

    Nine to five.
    ");
}

#[test]
fn passages_can_overlap() {
    let document = Document::text("a", "One two. Three four. Five six. Seven.");
    let builder = by_vectors().passage_tokens(6).overlap_tokens(4);
    assert_snapshot!(split(builder, &document).join("\n"), @r"
    One two. Three four.
    Three four. Five six.
    Five six. Seven.
    ");
}

#[test]
fn a_long_text_is_cut_only_between_paragraphs() {
    let paragraphs: Vec<_> = (100..400)
        .map(|n| format!("Item {n} is on a shelf."))
        .collect();
    let text = paragraphs.join("\n\n");
    for document in [Document::text("a", &text), Document::markdown("a", &text)] {
        assert_eq!(
            split(by_vectors().passage_tokens(12), &document),
            paragraphs
        );
    }
}

fn text() -> impl Strategy<Value = String> {
    let pieces = [
        "word ",
        "Stop. ",
        "雨伞。",
        "🧳",
        "\n",
        "\n\n",
        "\n# Title\n",
        "\n## Part\n",
        "\n---\n",
        "\n```\n",
        "\n> ",
        "\n- ",
        "| a |",
        "*",
        "[x](y)",
        "    ",
    ];
    vec(select(pieces.to_vec()), 0..60).prop_map(|pieces| pieces.concat())
}

fn ink(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|c| !c.is_whitespace())
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(8),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn plain_passages_fit_and_add_up_to_the_text(text in text(), size in 3..40usize) {
        let passages = split(by_vectors().passage_tokens(size), &Document::text("a", &text));
        prop_assert!(passages.iter().all(|passage| estimate_tokens(passage) <= size));
        prop_assert!(ink(&passages.concat()).eq(ink(&text)));
    }

    #[test]
    fn markdown_passages_fit_and_lose_nothing(text in text(), size in 3..40usize) {
        let passages = split(by_vectors().passage_tokens(size), &Document::markdown("a", &text));
        let most = size + size / 4;
        prop_assert!(passages.iter().all(|passage| estimate_tokens(passage) <= most));
        prop_assert!(passages.iter().all(|passage| !passage.trim().is_empty()));
        // Headings are repeated, so the text is a subsequence of the passages.
        let all = passages.concat();
        let mut all = ink(&all);
        prop_assert!(ink(&text).all(|wanted| all.any(|c| c == wanted)));
    }
}
