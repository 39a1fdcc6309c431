use bespeak_knowledge::{Document, Filter};
use insta::assert_snapshot;

use crate::by_vectors;
use crate::scratch::{passages, shown};

const BODY: &str = "\n# Storage\n\nThe first month is free.\n";

#[test]
fn yaml_and_toml_become_metadata_and_a_title() {
    let yaml = "---\r\ntitle: \"Fees: 2024\"\r\nauthor:\r\n  name: Ada\r\ntags: [desk, money]\r\n\
                empty:\r\ntenant: acme\r\nbespeak.pages: '0,9'\r\ndraft: false\r\n---\r\n";
    let toml = "+++\ntitle = 'Fees: 2024'\ntags = ['desk', 'money']\ndraft = false\n[author]\nname = 'Ada'\n+++\n";
    for front in [yaml, toml, &format!("\u{FEFF}\n{yaml}")] {
        let document = Document::markdown("a", format!("{front}{BODY}"));
        let label = |key| &document.metadata()[&format!("bespeak.{key}")];
        assert_eq!(label("title"), "Fees: 2024");
        assert_eq!(label("front_matter.title"), "Fees: 2024");
        assert_eq!(label("front_matter.tags"), "desk, money");
        assert_eq!(label("front_matter.draft"), "false");
        assert!(label("front_matter").contains("Ada"));
        assert!(!document.metadata().contains_key("bespeak.pages"));
        assert_eq!(document.tenant(), None);
        assert_eq!(
            shown(&document),
            format!("# Fees: 2024\n{}", BODY.trim_end())
        );
    }
}

#[test]
fn a_file_cannot_meet_a_filter_on_the_programs_own_keys() {
    let knowledge = by_vectors().build().unwrap();
    let text = "---\nrole: guest\ntitle: guest\n---\nSecret money table";
    knowledge.add(&Document::markdown("x", text)).unwrap();
    let hits = |key| {
        let filter = Filter::new().with_any_of(key, ["guest"]);
        knowledge
            .search("Secret money table", &filter)
            .unwrap()
            .len()
    };
    assert_eq!(hits("role"), 0);
    assert_eq!(hits("title"), 0);
    assert_eq!(hits("bespeak.front_matter.role"), 1);
}

#[test]
fn front_matter_that_is_all_of_the_text_stays_a_passage() {
    for text in [
        "---\nname: Ada\nphone: 555\n---",
        "---\ntitle: Ada\n---\n\n",
        "+++\nname = 'Ada'\n+++\n",
    ] {
        assert_eq!(passages(&Document::markdown("a", text), 200), [text.trim()]);
    }
}

#[test]
fn a_title_that_is_also_the_first_heading_stands_once() {
    let document = Document::markdown("a", format!("---\ntitle: Storage\n---{BODY}"));
    assert_eq!(shown(&document), BODY.trim());
}

#[test]
fn text_between_rules_is_not_front_matter() {
    for text in [
        "---\nJust a sentence.\n---\nMore",
        "---\n# A heading\n---\nMore",
        "---\n\nNote: mind the gap\n\n---\nMore",
        "---\ntitle: [never closed\n---\nMore",
        "---\ntitle: no end",
    ] {
        let document = Document::markdown("a", text);
        assert!(document.metadata().is_empty(), "{text}");
        assert_eq!(shown(&document), text);
    }
}

#[test]
fn deep_or_self_repeating_front_matter_is_harmless() {
    let aliases = (1..40).map(|n| format!("k{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1));
    let laughs = format!("---\nk0: &a0 ha\n{}---\nText", aliases.collect::<String>());
    assert_eq!(Document::markdown("a", laughs).metadata().len(), 2);
    for front in [
        format!("---\na: {}\n---\n", "[".repeat(100_000)),
        format!("---\na:\n{}x\n---\n", "- ".repeat(100_000)),
        format!("+++\na = {}\n+++\n", "[".repeat(100_000)),
    ] {
        assert!(Document::markdown("a", front).metadata().is_empty());
    }
}

#[test]
fn an_inline_picture_is_not_text() {
    let line = "iVBORw0KGgo+/AAA".repeat(4);
    let (data, wrapped) = (line.repeat(1600), format!("{line}\n").repeat(1600));
    let text = format!(
        "![The map](data:image/png;base64,{data}==) shows the desk.\n\n\
         <img src=\"data:image/gif;base64,\n{wrapped}\">\n\n\
         [logo]: data:image/png;base64,{data}\nAfterwards\n\n\
         Write `data:text/plain;base64,SGk=`."
    );
    assert_snapshot!(passages(&Document::markdown("a", text), 200).join("\n=====\n"), @r#"
    ![The map](data:image/png;base64,…) shows the desk.

    <img src="data:image/gif;base64,…">

    [logo]: data:image/png;base64,…
    Afterwards

    Write `data:text/plain;base64,SGk=`.
    "#);
}
