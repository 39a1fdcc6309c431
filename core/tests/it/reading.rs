//! What a careful reader would take, and what they would refuse.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;

use bespeak::Describe;
use bespeak::output::{read, read_as};
use bespeak::schema::JsonSchema;
use insta::assert_snapshot;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, Deserialize, Describe, PartialEq, Eq, PartialOrd, Ord)]
enum Mood {
    Happy,
    VeryHappy,
    Sad,
}

#[derive(Debug, Deserialize, Describe, PartialEq)]
struct Person {
    first_name: String,
    age: u8,
    nickname: Option<String>,
}

fn ada() -> Person {
    Person {
        first_name: "Ada".into(),
        age: 36,
        nickname: None,
    }
}

#[track_caller]
pub(crate) fn reads<T: DeserializeOwned + Describe + Debug + PartialEq>(
    expected: T,
    texts: &[&str],
) {
    let wrong = texts.iter().map(|text| (text, read::<T>(text)));
    let wrong: Vec<_> = wrong
        .filter(|(_, read)| read.as_ref().ok() != Some(&expected))
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[track_caller]
pub(crate) fn refuses<T: DeserializeOwned + Describe + Debug>(texts: &[&str]) {
    let read: Vec<_> = texts
        .iter()
        .filter_map(|text| Some((text, read::<T>(text).ok()?)))
        .collect();
    assert!(read.is_empty(), "{read:#?}");
}

#[test]
fn booleans() {
    reads(
        true,
        &[
            "true.",
            "**TRUE**",
            "`true`",
            "Yes",
            "[true]",
            "{\"value\": \"True\"}",
            "```\ntrue\n```",
            "It is true, because it was not refuted.",
            "<think>false?</think>true",
        ],
    );
    refuses::<bool>(&[
        "not true",
        "It isn't false.",
        "true or false",
        "True? Hard to say.",
        "untrue",
        "No, I can't tell.",
        "It is true. No, false.",
        "maybe true",
        "1",
        "<think>true",
    ]);
}

#[test]
fn integers() {
    reads(
        1200,
        &[
            "1,200",
            "1_200",
            "+1200",
            "1.2e3",
            "1200.0",
            "\"1200\"",
            "It costs $1,200.",
            "GPT-4 says 1200",
            "答案是1200。",
            "{value: 1200, why: 'because'}",
            "Answer: **1200** euros",
        ],
    );
    reads(-5, &["−5", "It is -5 degrees."]);
    reads(
        u128::MAX,
        &[
            "340282366920938463463374607431768211455",
            "'340282366920938463463374607431768211455'",
        ],
    );
    refuses::<i32>(&[
        "4.5",
        "1,2",
        "1 200",
        "5 million",
        "5k",
        "50%",
        "3-4",
        "1/2",
        "3 or 4",
        "not 3",
        "more than 3",
        "<3",
        "3rd",
        "2147483648",
        "1e99999999999",
        "three out of 10",
        "1. Paris",
        "5万",
        "Sorry, error 404.",
        "{\"error\": 404}",
        "[1, 2]",
    ]);
    refuses::<u8>(&["-1", "256"]);
}

#[test]
fn floats() {
    reads(0.25_f32, &[".25", "25e-2", "0.250", "About 0.25, I think."]);
    refuses::<f32>(&["1e39", "NaN", "0,25", "25%"]);
}

#[test]
fn enums() {
    reads(
        Mood::VeryHappy,
        &[
            "very_happy",
            "VERY HAPPY.",
            "\"veryHappy\"",
            "[VeryHappy]",
            "She is very happy today.",
            "VeryHappy - it did not rain",
            "{\"mood\": \"very-happy\"}",
        ],
    );
    refuses::<Mood>(&[
        "unhappy",
        "not happy",
        "Happy or Sad",
        "Happy\nSad",
        "Happy is not it",
        "She doesn't look sad",
        "Angry",
        "不是Happy",
    ]);
    reads(None::<Mood>, &["null", "None.", "N/A", "{\"value\": null}"]);
}

#[test]
fn objects() {
    reads(
        ada(),
        &[
            "Here you go:\n```json\n{\"first_name\": \"Ada\", \"age\": 36}\n```\nAnything else?",
            "\u{feff}{\r\n  firstName: Ada, // her name\r\n  Age: '36',\r\n}",
            "{'first_name': 'Ada' 'age': 36.0 'nickname': None}",
            "{“first_name”: “Ada”, “age”: 36, “extra”: [1, {a: b}]}",
            "{first_name: \"\"\"Ada\"\"\"\n age: 36 # years\n}",
            "\"{\\\"first_name\\\": \\\"Ada\\\", \\\"age\\\": 36}\"",
            "[{\"first_name\": [\"Ada\"], \"age\": 36}]",
            "{\"person\": {\"first_name\": \"Ada\", \"age\": 36}}",
            "{\"value\": {\"first_name\": \"Ada\", \"age\": 36}}",
            "See [1] and {this}. {\"first_name\":\"Ada\",\"age\":36} Again: {\"first_name\":\"Ada\",\"age\":36}",
        ],
    );
    refuses::<Person>(&[
        "{\"first_name\": \"Ada\", \"age\": 36",
        "{\"first_name\": \"Ada\", \"age\": 36} Or rather {\"first_name\": \"Ada\", \"age\": 37}",
        "{\"first_name\": \"Ada\", \"age\": 36} Correction: {\"first_name\": \"Ada\", \"age\": \"unknown\"}",
        "{\"first_name\": \"Ada\", \"age\": 36} Or rather {\"first_name\": \"Ad",
        "{\"first_name\": \"Ada\", \"age\": 36}, \"nickname\": \"A\"}",
        "{\"age\": 36, \"first_name\": \"Ada, \"nickname\": \"A\"}",
        "{\"age\": 36, first_name: Ada nickname: A}",
        "{\"first_name\": \"Ada\", \"age\": 36, \"age\": 37}",
        "{\"first_name\": (type: string), \"age\": 36}",
        "{\"first_name\": null, \"age\": 36}",
        "{\"first_name\": \"\\ud83c\", \"age\": 36}",
        "{\"people\": [{\"first_name\": \"Ada\", \"age\": 36}, {\"first_na",
        "{\"age\": \"x\", \"friend\": {\"first_name\": \"Ada\", \"age\": 36}}",
    ]);
}

#[test]
fn strings_keep_what_is_inside_them() {
    let cases = [
        (
            r#"{"a": "He said "hi", then left"}"#,
            r#"He said "hi", then left"#,
        ),
        ("{\"a\": \"two\nlines\"}", "two\nlines"),
        (r#"{'a': 'it's C:\dir'}"#, r"it's C:\dir"),
        (
            r#"{a: http://example.com/x?y=1, }"#,
            "http://example.com/x?y=1",
        ),
        (r#"{a: tea, milk and sugar}"#, "tea, milk and sugar"),
        (r#"{"a": "x,]}", }"#, "x,]}"),
        (r#"{"a": 007}"#, "007"),
    ];
    for (text, expected) in cases {
        reads(
            BTreeMap::from([("a".to_owned(), expected.to_owned())]),
            &[text],
        );
    }
    reads(" As it is. ".to_owned(), &[" As it is. "]);
    reads("Hello".to_owned(), &["<think>Greet.</think>\n\nHello"]);
}

#[test]
fn lists() {
    reads(
        vec!["tea".to_owned(), "oat milk [1l]".to_owned()],
        &[
            "tea\r\n\r\noat milk [1l]\r\n",
            "Here is your list:\n1. tea\n2) oat milk [1l]\n\nEnjoy!",
            "```\n- **tea**\n- \"oat milk [1l]\"\n```",
            "  • tea\n  • oat milk [1l]",
            "{\"items\": ['tea' 'oat milk [1l]',]}",
            "[tea, oat milk [1l]]",
        ],
    );
    refuses::<Vec<String>>(&[
        "[\"tea\", \"mi",
        "[tea, ...]",
        "- tea\n-",
        "- tea\n  - green",
        "- tea\nand more\n- milk",
        "Here is the list:",
        "I'm sorry, I can't help.",
        "```\ntea",
        "[\"a\"]\n[\"b\"]",
        "[\"a\"], \"b\"]",
        "You must put every item on a separate line.",
    ]);
    reads(
        vec![1, 2000],
        &[
            "1\n2,000",
            "1, 2000",
            "[1 2000]",
            "(1, 2000)",
            "- 1\n- 2000",
            "They are [1, 2000].",
        ],
    );
    refuses::<Vec<i32>>(&[
        "[1, two]",
        "1\nunknown\n3",
        "[1,000]",
        "The primes [1] are 2 and 3",
    ]);
    reads(
        BTreeSet::from([Mood::Happy, Mood::Sad]),
        &["sad, happy, sad", "- Happy: a smile\n- Sad"],
    );
    reads(Vec::<Mood>::new(), &["", "None", "[]"]);
    reads(
        (1, "a".to_owned()),
        &["(1, 'a')", "{\"value\": [1, \"a\"]}"],
    );
    refuses::<[u8; 2]>(&["[1]", "[1, 2, 3]"]);
}

#[test]
fn lists_of_objects() {
    let one = r#"{"first_name": "Ada", "age": 36}"#;
    reads(
        vec![ada(), ada()],
        &[
            &format!("{one}\n{one}"),
            &format!("1. {one}\n2. {one}"),
            &format!("{{\"people\": [{one} {one}]}}"),
        ],
    );
    reads(vec![ada()], &[one]);
    refuses::<Vec<Person>>(&[
        &format!("{one}\n{{\"age\": 1}}"),
        &format!("{one}\n{{\"name\": 1}}"),
        &format!("{one}\n{{\"first_n"),
        &format!("[{one}, 3]"),
        "Ada, 36",
    ]);
}

#[test]
fn dates_and_times() {
    let as_format = |format: &str, text: &str| {
        let schema = JsonSchema::try_from(&json!({ "type": "string", "format": format })).unwrap();
        read_as::<String>(&schema, text).ok()
    };
    let cases = [
        (
            "date",
            "Thursday, the 4th of July, 1968",
            Some("1968-07-04"),
        ),
        ("date", "She was born on Jul. 4 1968.", Some("1968-07-04")),
        ("date", "1968年7月4日", Some("1968-07-04")),
        ("date", "25/12/2020", Some("2020-12-25")),
        ("date", "04/07/1968", None),
        ("date", "July 1968", None),
        ("date", "2023-02-29", None),
        ("date", "1968-07-04T10:00", None),
        ("date", "July 4, 1968 or July 5, 1968", None),
        ("partial-time", "at 5:07 pm", Some("17:07:00")),
        ("partial-time", "12 AM", Some("00:00:00")),
        ("partial-time", "25:00", None),
        (
            "partial-date-time",
            "July 4, 1968 at 9:30",
            Some("1968-07-04T09:30:00"),
        ),
        ("partial-date-time", "1968-07-04T09:30:00+02:00", None),
        (
            "date-time",
            "1968-07-04 09:30:00.5 UTC",
            Some("1968-07-04T09:30:00.5Z"),
        ),
        ("date-time", "1968-07-04T09:30:00", None),
    ];
    for (format, text, expected) in cases {
        assert_eq!(as_format(format, text).as_deref(), expected, "{text}");
    }
}

#[test]
fn unions() {
    #[derive(Debug, Deserialize, Describe, PartialEq)]
    #[serde(tag = "type")]
    enum Sum {
        Add { left: Box<Sum>, right: Box<Sum> },
        Multiply { left: Box<Sum>, right: Box<Sum> },
        Subtract { left: Box<Sum>, right: Box<Sum> },
        One,
    }
    // With the tag last, trying each option in turn would take 3^25 steps.
    let nest = |inner, _| json!({ "left": inner, "right": { "type": "One" }, "type": "Subtract" });
    let deep = (0..25).fold(json!({ "type": "One" }), nest);
    reads(
        Sum::deserialize(&deep).unwrap(),
        &[&deep.to_string(), &deep.to_string().to_lowercase()],
    );

    #[derive(Debug, Deserialize, Describe, PartialEq)]
    enum Shape {
        Dot,
        Circle(f32),
        Square { side: u8 },
    }
    reads(Shape::Dot, &["dot", "It is a Dot."]);
    reads(Shape::Circle(2.0), &["{circle: '2'}"]);
    refuses::<Shape>(&[
        "Circle",
        "A Circle around a Dot",
        "{\"Circle\": 1, \"Square\": {\"side\": 1}}",
    ]);
}

#[test]
fn any_value() {
    reads(
        json!({ "value": [1, "a", null, true] }),
        &["Sure: {value: [1, a, None, True]}"],
    );
    refuses::<Value>(&["just words", "{\"a\": "]);
}

/// A recording of a retry matches only while these stay as they are.
#[test]
fn corrections_keep_their_released_words() {
    let list = |text| read::<Vec<String>>(text).map(drop);
    let errors = [
        read::<Vec<u32>>("1 2 3").map(drop),
        read::<Vec<u32>>("The numbers are 1, 2 and 3.").map(drop),
        read::<Vec<u32>>("No numbers here.").map(drop),
        read::<u32>("3 or 4").map(drop),
        read::<u32>("more than 3").map(drop),
        list("None"),
        list("Sorry, no."),
        list("- a\n  - b"),
        list("- a\ntext\n- b"),
        list("- a\n-"),
        list(r#"["a", ...]"#),
    ];
    let errors = errors.map(crate::support::failure).join("\n");
    assert_snapshot!(errors.replace("Unreadable: the reply could not be read: ", ""), @r"
    at `[0]`: there is more than one answer
    at `[0]`: there is more than one answer
    at `[0]`: no answer was found; expected integer of at least 0
    the answer is negated or uncertain; expected integer of at least 0
    the answer is negated or uncertain; expected integer of at least 0
    at `[0]`: the answer is negated or uncertain
    no answer was found; expected array of string
    there is more than one answer
    the value does not fit; expected array of string
    the text is cut off
    at `[1]`: the JSON is broken
    ");
}

#[test]
fn a_refusal_names_the_path_and_what_was_expected() {
    let deep = "[".repeat(33) + &"]".repeat(33);
    let errors = [
        read::<Vec<Person>>(r#"[{"first_name": "A", "age": 1}, {"first_name": "B", "age": 300}]"#)
            .map(drop),
        read::<BTreeMap<String, Person>>(r#"{"ada": {"age": 1}}"#).map(drop),
        read::<Person>(r#"{"first_name": "A"#).map(drop),
        read::<Mood>("Angry").map(drop),
        read::<Mood>("Happy, Sad").map(drop),
        read::<bool>("not true").map(drop),
        read::<u8>("You must answer strictly in the following format: 1").map(drop),
        read::<Value>(&deep).map(drop),
    ];
    assert_snapshot!(errors.map(crate::support::failure).join("\n"), @r"
    Unreadable: the reply could not be read: at `[1].age`: the value does not fit; expected integer in range [0, 255]
    Unreadable: the reply could not be read: at `ada.first_name`: this required field is missing; expected string
    Unreadable: the reply could not be read: at `first_name`: the text is cut off
    Unreadable: the reply could not be read: no answer was found; expected enum, must be one of [Happy, VeryHappy, Sad]
    Unreadable: the reply could not be read: there is more than one answer
    Unreadable: the reply could not be read: the answer is negated or uncertain; expected boolean
    Unreadable: the reply could not be read: the instruction was repeated, not answered
    Unreadable: the reply could not be read: at `[0][0][0][0][0][0][0][0][0][0][0][0][0][0][0][0][0][0][0][0][0][0][…`: the JSON is nested beyond the json_depth limit
    ");
}
