//! Lists and objects that come as lines, and structures that have prose round them.

use std::collections::BTreeMap;

use bespeak::Describe;
use serde::Deserialize;

use crate::reading::{reads, refuses};

#[derive(Debug, Deserialize, Describe, PartialEq)]
struct Guest {
    name: String,
    nights: Option<u8>,
    #[serde(default)]
    wishes: Vec<String>,
}

fn guest(nights: Option<u8>, wishes: &[&str]) -> Guest {
    Guest {
        name: "Ada".into(),
        nights,
        wishes: names(wishes),
    }
}

fn names(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.to_owned()).collect()
}

#[test]
fn remarks_round_a_list_are_not_items() {
    reads(
        names(&["oak", "elm", "ash"]),
        &[
            "1. oak\n2. elm\n3. ash\n\n(Ask if you want more, or fewer.)",
            "Sorry about that. Here they are:\n\n- oak\n- elm\n- ash",
            "- oak\n- elm\n- ash\n\nTo sort them:\n```sh\nsort trees\n```",
            "- oak\n- elm\n- ash\n\n[Field guide, 2020]",
            "Sure!\n\noak\nelm\nash\n\nHope this helps",
            "## Trees\noak\nelm\nash",
            "Here they are:\n```text\noak\nelm\nash\n```\nEnjoy!",
            "a) oak\nb) elm\nc) ash",
            "1.oak\n2.elm\n3.ash",
            "- [ ] oak\n- [ ] elm\n- [ ] ash",
            "<answer>\noak\nelm\nash\n</answer>",
            "oak, elm, and ash",
            "Trees: oak, elm, ash",
            "oak、elm、ash",
            "oak، elm، ash",
            "[\"oak\"，\"elm\"，\"ash\"]",
            "[\"oak\", \"elm\", \"ash\"]\n\nWhy:\n- all are trees",
        ],
    );
    for items in [
        &["Acme Inc.", "Initech"][..],
        &["Boil the water.", "Visit Rome.", "Serve!"],
        &["#rust", "C#", "-5 °C"],
        &["Paris, France", "Rome, Italy"],
        &["New York"],
        &["The Lord of the Rings"],
        &["Martin Luther King Jr."],
        &["Acme, Inc."],
        &["Step 1: dig", "Step 2: plant"],
    ] {
        reads(names(items), &[&items.join("\n")]);
    }
}

#[test]
fn a_sentence_a_table_or_a_part_is_no_list() {
    refuses::<Vec<String>>(&[
        "There are none in this text.",
        "No trees found",
        "Keine Bäume gefunden",
        "W tekście brak drzew.",
        "没有找到",
        "- None",
        "[nothing to list]",
        "Paris, France",
        "| Tree |\n|---|\n| oak |",
        "<ul><li>oak</li></ul>",
        "Lo siento, no puedo.\nPregunta otra cosa.",
        "I found no trees. These are shrubs:\n- box\n- holly",
        "Okay!\noak\nelm",
        "Hier sind die Bäume\nEiche\nUlme",
        "**Trees**\noak\nelm",
        "① oak\n② elm",
        "oak and elm",
        "- oak\n- ~~box~~\n- elm",
        "Step 1: read it\nStep 2: find trees\nAnswer: oak",
        "Step 1\ndig\nStep 2\nplant",
        "No Trees Found in the Text",
        "Here Are the Trees",
        "The Text Mentions an Oak",
        "The tree is an Oak",
        "Der Baum ist Eiche",
        "Please Send the Whole Text",
        "Which Text Do You Mean?",
        "Trees of the Forest: Oak",
        "Red Oak and White Elm",
        "Red Oak, White Elm",
        "Oak Elm Ash Fir",
        "Acme, Initech, Inc.",
        "Sorry, Acme, Inc.",
        "I need to know:\n- Which forest?\n- Which year?",
        "1. oak 2. elm",
        "oak\nelm\nBoth are common.",
        "oak\nelm\nRanking: by height",
        "oak\nelm\nLeft out: [\"box\"]",
        "- oak\n- elm\n- and 48 more",
        "- oak\n- elm\n\n(48 more)",
        "- oak\n- rock\n\nWait, a rock is no tree.",
        "[\"oak\", \"elm\", usw]",
        "[\"oak\", // 48 more\n]",
        "[\"oak\", \"elm\"]\n… and so on",
        "Without [\"box\"] that leaves:\n- oak",
        "They want trees.</think>oak\n</b>",
    ]);
    refuses::<Vec<f32>>(&[
        "1,5",
        "1,5\n2,5",
        "100,200",
        "Oaks: 3\nTotal: 8",
        "Sorting [2, 1] gives 1, 2",
    ]);
}

#[test]
fn markup_alone_is_no_answer() {
    for count in [1, 3, 4, 5, 6, 1000] {
        for fence in ["```\n", "```json\n", "``` ", "```\n\n", "````\n"] {
            refuses::<Vec<String>>(&[&fence.repeat(count)]);
            refuses::<Vec<u8>>(&[&fence.repeat(count)]);
            refuses::<Vec<Guest>>(&[&fence.repeat(count)]);
            refuses::<Option<u8>>(&[&fence.repeat(count)]);
        }
    }
    refuses::<Vec<String>>(&["***\n***", "___", "`\n`", "``\n``", "---\n---", "~~~\n~~~"]);
    refuses::<Vec<u8>>(&["***", "...", "`"]);
    refuses::<Option<bool>>(&["***", "...", "`"]);
    // It is an empty reply in a fence, and an empty reply has no items.
    reads(names(&[]), &["```\n```"]);
    reads(Vec::<Guest>::new(), &["```\n```", "```\nNone\n```"]);
}

#[test]
fn a_second_fenced_block_is_not_passed_over() {
    refuses::<Vec<String>>(&[
        "```\nBoil the water.\n```\n```\nServe it.\n```",
        "```\n```\n```\nBoil the water.\n```",
        "```\n```\nHere they are:\n```\noak\nelm\n```",
    ]);
    reads(
        names(&["oak", "elm"]),
        &["```\noak\nelm\n```\n\nTo sort them:\n```sh\nsort trees\n```"],
    );
}

#[test]
fn a_string_in_angle_brackets_is_a_string() {
    reads(
        names(&["<div>", "<keyword 1>", "<input disabled>"]),
        &[r#"["<div>", "<keyword 1>", "<input disabled>"]"#],
    );
}

#[test]
fn lines_of_keys_and_values_are_an_object() {
    reads(
        guest(Some(2), &["quiet room", "tea"]),
        &[
            "name: Ada\nnights: 2\nwishes:\n  - quiet room\n  - tea",
            "Here is the guest:\n\n- **Name:** Ada\n- **Nights**: 2\n- **Wishes:**\n  - quiet room\n  - tea\n\nEnjoy!",
            "```yaml\nwishes: [quiet room, tea]\nname: \"Ada\"\nnights: 2\n```",
        ],
    );
    reads(guest(None, &[]), &["name：Ada", "Name: Ada\nNights: N/A"]);
    reads(
        BTreeMap::from([("oak".to_owned(), 3), ("elm".to_owned(), 1200)]),
        &["oak: 3\nelm: 1,200"],
    );
    refuses::<Guest>(&[
        "name: Ada, nights: 2",
        "name: Ada\nof Lovelace\nnights: 2",
        "name: Ada\nWarning: a guess",
        "name: not given",
        "name: <name>",
        "name: Ada\nname: Bob",
        "name: Ada\nwishes: tea, cake",
        "There is no guest. It would look like this:\nname: Ada",
    ]);
    refuses::<Option<String>>(&["No name is given.", "N/A"]);
    reads(Some("No entry".to_owned()), &["\"No entry\""]);
    refuses::<BTreeMap<String, String>>(&["Error: nothing found"]);
}

#[test]
fn a_structure_that_is_only_shown_is_not_the_answer() {
    refuses::<Guest>(&[
        "Nobody is named. For example, I could give:\n{\"name\": \"Ada\"}",
        "Send me the booking, and I shall reply like this:\n{\"name\": \"Ada\"}",
        "You sent {\"name\": \"Ada\", \"nights\": 1}. One more night makes 2.",
        "{\"name\": \"Ada\"}\nWait, that is the host.",
        "{\"name\": \"find_guest\", \"arguments\": {\"room\": 7}}",
        "[{\"type\": \"function\", \"name\": \"find_guest\", \"parameters\": {}}]",
        "<tool_call>\n{\"name\": \"Ada\"}\n</tool_call>",
        "find_guest({\"name\": \"Ada\"})",
        "{\"name\": \"Guest\", \"type\": \"object\", \"properties\": {\"name\": {\"type\": \"string\"}}}",
        "{\"name\": <name>}",
        "{\"name\": string}",
    ]);
    refuses::<Vec<Guest>>(&["{\"name\": \"Ida\"}\nBesser:\n{\"name\": \"Ada\"}"]);
    refuses::<f64>(&["{\"value\": 2, \"scale\": \"Mio\"}"]);
    reads(
        guest(None, &[]),
        &[
            "I could not find the nights, so I left them out:\n{\"name\": \"Ada\"}",
            "{\"name\": \"Ada\", \"room\": 7, \"properties\": {\"view\": true}}",
            "```json\n{\"name\": \"Ada\"}\n```\nNotes:\n- \"name\" is from line 2 [of 3]",
        ],
    );
}
