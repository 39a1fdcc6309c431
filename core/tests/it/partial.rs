//! A typed answer, as far as it has come.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::ops::ControlFlow;

use bespeak::output::Format;
use bespeak::schema::JsonSchema;
use bespeak::stream::Partial;
use bespeak::testing::{ScriptedModel, ScriptedReply};
use bespeak::{Describe, ErrorKind, Prompt, Service, tools};
use insta::assert_snapshot;
use proptest::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::pieces::in_pieces;
use crate::support::{Notebook, note, say, seeded};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Describe)]
struct Recipe {
    title: String,
    price: Option<f64>,
    course: Option<Course>,
    steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Describe)]
enum Course {
    Main,
    MainAndSide,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Describe)]
struct Step {
    minutes: u16,
    text: String,
}

/// All that the listener was given, and what the call returned.
fn watch<T: DeserializeOwned + Describe + 'static>(
    format: Format,
    replies: &[&str],
    lengths: &[usize],
) -> (Vec<Option<T>>, bespeak::Result<T>) {
    let service = Service::builder(in_pieces(replies, lengths)).format(format);
    let mut seen = Vec::new();
    let mut partial = Partial::new(|so_far| seen.push(so_far));
    let prompt = Prompt::text("Go").with_stream(&mut partial);
    let answer = service.build().unwrap().ask(prompt);
    (seen, answer)
}

fn as_lines(seen: &[Option<impl Serialize>]) -> String {
    let lines = seen
        .iter()
        .map(|value| serde_json::to_string(value).unwrap());
    lines.collect::<Vec<_>>().join("\n")
}

/// What is shown of replies that come one character at a time.
fn shown<T: Serialize + DeserializeOwned + Describe + 'static>(replies: &[&str]) -> String {
    as_lines(&watch::<T>(Format::Instruction, replies, &[1]).0)
}

#[test]
fn text_grows_and_all_else_appears_whole() {
    let reply = r#"{"title": "Pé\u00e9\n\ud83c\udf72", "price": 10.10, "course": "MainAndSide",
        "steps": [{"minutes": 15, "text": "Go"}, {"text": "On", "minutes": 120}]}"#;
    assert_snapshot!(shown::<Recipe>(&[reply]), @r#"
    {"title":"P","price":null,"course":null,"steps":[]}
    {"title":"Pé","price":null,"course":null,"steps":[]}
    {"title":"Péé","price":null,"course":null,"steps":[]}
    {"title":"Péé\n","price":null,"course":null,"steps":[]}
    {"title":"Péé\n🍲","price":null,"course":null,"steps":[]}
    {"title":"Péé\n🍲","price":10.1,"course":null,"steps":[]}
    {"title":"Péé\n🍲","price":10.1,"course":"MainAndSide","steps":[]}
    {"title":"Péé\n🍲","price":10.1,"course":"MainAndSide","steps":[{"minutes":15,"text":""}]}
    {"title":"Péé\n🍲","price":10.1,"course":"MainAndSide","steps":[{"minutes":15,"text":"G"}]}
    {"title":"Péé\n🍲","price":10.1,"course":"MainAndSide","steps":[{"minutes":15,"text":"Go"}]}
    {"title":"Péé\n🍲","price":10.1,"course":"MainAndSide","steps":[{"minutes":15,"text":"Go"},{"minutes":120,"text":"On"}]}
    "#);
}

#[test]
fn a_number_is_whole_however_it_is_written() {
    type Prices = BTreeMap<String, f64>;
    let reply = "{'a': \"10.10\", b: 1,200, c: 1e3 // each, or 2\n, \"d\": -12\n}";
    assert_snapshot!(shown::<Prices>(&[reply]), @r#"
    {"a":10.1}
    {"a":10.1,"b":1200.0}
    {"a":10.1,"b":1200.0,"c":1000.0}
    {"a":10.1,"b":1200.0,"c":1000.0,"d":-12.0}
    "#);
}

#[test]
fn the_answer_is_found_in_its_dress() {
    let json = r#"{"title": "Pie", "steps": []}"#;
    let replies = [
        format!("Sure {{name}}, see [1]:\n```json\n{json}\n```\nEnjoy!"),
        format!(r#"<think>Is it {{"title": "No"}}?</think>{json}"#),
        format!(r#"{{"result": {json}}}"#),
        format!(r#"{{"Recipe": {json}}}"#),
        "\u{feff}{ // a pie\n Title: 'Pie', /* } */ STEPS: [], }".into(),
    ];
    for reply in replies {
        let seen = unwrapped(watch::<Recipe>(Format::Instruction, &[&reply], &[1]).0);
        let mut titles: Vec<_> = seen.into_iter().map(|recipe| recipe.title).collect();
        titles.dedup();
        assert_eq!(titles, ["P", "Pi", "Pie"], "{reply}");
    }
}

#[test]
fn what_cannot_be_followed_is_shown_once_the_reply_is_complete() {
    let reply = r#"{"title": "A "good" pie", "price": 2, "steps": []}"#;
    assert_snapshot!(shown::<Recipe>(&[reply]), @r#"
    {"title":"A","price":null,"course":null,"steps":[]}
    {"title":"A ","price":null,"course":null,"steps":[]}
    {"title":"A \"good\" pie","price":2.0,"course":null,"steps":[]}
    "#);
    assert_eq!(shown::<u8>(&["It is 42."]), "42");
}

#[test]
fn a_bracket_in_an_answer_that_is_one_string_opens_no_list() {
    let (seen, answer) = watch::<Value>(Format::Instruction, &[r#""see: [tea, milk""#], &[1]);
    assert_eq!(seen, [Some(answer.unwrap())]);
}

#[test]
fn a_list_of_lines_grows_by_whole_lines() {
    let expected = "[\"tea\"]\n[\"tea\",\"jam\"]\n[\"tea\",\"jam\",\"oat milk\"]";
    for reply in [
        "tea\njam\noat milk",
        "Sure!\n\n1. tea\n2. jam\n3. oat milk\n\nEnjoy!",
        "Here they are:\r\n```\r\ntea\r\njam\r\noat milk\r\n```",
    ] {
        assert_eq!(shown::<Vec<String>>(&[reply]), expected, "{reply}");
    }
    let json_after_all = "Here you go\n```json\n[\"a\",\n\"bc\"]\n```";
    assert_snapshot!(shown::<Vec<String>>(&[json_after_all]), @r#"
    ["a"]
    ["a","b"]
    ["a","bc"]
    "#);
}

#[test]
fn an_enum_with_data_grows_once_its_variant_is_known() {
    #[derive(Serialize, Deserialize, Describe)]
    #[serde(tag = "kind")]
    enum Action {
        Say { text: String },
        Shout { text: String },
    }
    #[derive(Serialize, Deserialize, Describe)]
    enum Move {
        Rest,
        Say(String),
    }
    assert_snapshot!(shown::<Action>(&[r#"{"kind": "Shout", "text": "Hi"}"#]), @r#"
    {"kind":"Shout","text":""}
    {"kind":"Shout","text":"H"}
    {"kind":"Shout","text":"Hi"}
    "#);
    assert_snapshot!(shown::<Action>(&[r#"{"text": "Hi", "kind": "Say"}"#]), @r#"{"kind":"Say","text":"Hi"}"#);
    assert_snapshot!(shown::<Vec<Move>>(&[r#"["Rest", {"Say": "Hi"}]"#]), @r#"
    ["Rest"]
    ["Rest",{"Say":"H"}]
    ["Rest",{"Say":"Hi"}]
    "#);
}

#[test]
fn what_is_shown_keeps_the_types_constraints() {
    #[derive(Serialize, Deserialize, Describe)]
    struct Poll {
        question: String,
        #[describe(min_len = 2)]
        choices: Option<Vec<u8>>,
    }
    assert_snapshot!(shown::<Poll>(&[r#"{"question": "Q", "choices": [1, 2, 3]}"#]), @r#"
    {"question":"Q","choices":null}
    {"question":"Q","choices":[1,2]}
    {"question":"Q","choices":[1,2,3]}
    "#);
}

#[test]
fn the_preview_can_have_a_type_of_its_own() {
    #[derive(Serialize, Deserialize, Describe)]
    struct Draft {
        text: String,
    }
    let model = in_pieces(&[r#"{"text": "Go", "minutes": 5}"#], &[1]);
    let mut seen = Vec::new();
    let mut partial = Partial::new(|draft: Option<Draft>| seen.push(draft));
    let service = Service::builder(model).build().unwrap();
    let step: Step = service
        .ask(Prompt::text("Go").with_stream(&mut partial))
        .unwrap();
    assert_eq!(step.minutes, 5);
    assert_eq!(as_lines(&seen), "{\"text\":\"G\"}\n{\"text\":\"Go\"}");
}

#[test]
fn a_schema_from_run_time_is_unwrapped_as_it_was_asked_for() {
    let schema: JsonSchema = r#"{"type": "array", "items": {"type": "string"}}"#.parse().unwrap();
    for format in [Format::Native, Format::Tool] {
        let model = in_pieces(&[r#"{"values": ["ab"]}"#], &[1]);
        let mut seen = Vec::new();
        let mut partial = Partial::new(|so_far: Option<Value>| seen.push(so_far));
        let prompt = Prompt::text("Go").with_schema(&schema).with_format(format);
        let service = Service::builder(model).build().unwrap();
        service
            .ask::<Value>(prompt.with_stream(&mut partial))
            .unwrap();
        assert_eq!(as_lines(&seen), "[\"a\"]\n[\"ab\"]");
    }
}

#[test]
fn it_starts_again_after_an_answer_that_is_refused() {
    let replies = [
        r#"{"minutes": 1, "text": "A", "text": "B"}"#,
        r#"{"minutes": 2, "text": "C"}"#,
    ];
    let seen = [Format::Instruction, Format::Native, Format::Tool]
        .map(|format| as_lines(&watch::<Step>(format, &replies, &[1]).0));
    assert!(seen.iter().all(|lines| *lines == seen[0]), "{seen:#?}");
    assert_snapshot!(seen[0], @r#"
    {"minutes":1,"text":""}
    {"minutes":1,"text":"A"}
    null
    {"minutes":2,"text":""}
    {"minutes":2,"text":"C"}
    "#);
}

#[test]
fn it_starts_again_when_the_text_so_far_turns_out_to_be_reasoning() {
    assert_eq!(
        shown::<Vec<u8>>(&["Perhaps:\n[1]\n</think>\n[2]"]),
        "[1]\nnull\n[2]"
    );
}

#[test]
fn an_answer_that_is_cut_off_is_taken_back() {
    for format in [Format::Instruction, Format::Tool] {
        let (seen, answer) = watch::<Vec<u8>>(format, &["[1, 25…"], &[1]);
        assert_eq!(seen, [Some(vec![1]), None]);
        assert_eq!(answer.unwrap_err().kind(), ErrorKind::Truncated);
    }
}

fn watch_service(service: &Service) -> String {
    let mut seen = Vec::new();
    let mut partial = Partial::new(|so_far: Option<Step>| seen.push(so_far));
    let answer: Step = service
        .ask(Prompt::text("Go").with_stream(&mut partial))
        .unwrap();
    assert_eq!(seen.last(), Some(&Some(answer)));
    as_lines(&seen)
}

#[test]
fn it_starts_again_with_each_request_and_each_rewriting() {
    let first = say(r#"{"minutes":1,"text":"draft"}"#).with_call("note", r#"{"text":"x"}"#);
    let model = ScriptedModel::new([first, note("y"), say(r#"{"minutes":2,"text":"secret"}"#)]);
    let builder = Service::builder(model).tools(Notebook::default());
    let builder = builder.output_guard(|output| output.rewrite(r#"{"minutes":2,"text":"***"}"#));
    assert_snapshot!(watch_service(&builder.build().unwrap()), @r#"
    {"minutes":1,"text":"draft"}
    null
    {"minutes":2,"text":"secret"}
    null
    {"minutes":2,"text":"***"}
    "#);
}

#[test]
fn it_starts_again_when_a_fallback_takes_over() {
    let broken = ScriptedReply::call("give_answer", r#"{"minutes":1,"text":"lo"#)
        .with_error(ErrorKind::Connection, "reset");
    let whole = ScriptedReply::call("give_answer", r#"{"minutes":2,"text":"found"}"#);
    let [first, second] = [broken, whole].map(|reply| ScriptedModel::new([reply]));
    let builder = Service::builder(bespeak::model::Fallback::new(first, second));
    assert_snapshot!(watch_service(&builder.format(Format::Tool).build().unwrap()), @r#"
    {"minutes":1,"text":"lo"}
    null
    {"minutes":2,"text":"found"}
    "#);
}

#[test]
fn a_tool_that_answers_directly_is_shown_and_its_arguments_are_not() {
    struct Kitchen;
    #[tools]
    impl Kitchen {
        /// Look a step up.
        #[tool(direct)]
        fn find(&self, minutes: u16, text: String) -> Step {
            let text = text.to_uppercase();
            Step { minutes, text }
        }
    }
    let model = ScriptedModel::new([ScriptedReply::call(
        "find",
        r#"{"minutes": 1, "text": "a b"}"#,
    )]);
    let builder = Service::builder(model).tools(Kitchen).format(Format::Tool);
    assert_eq!(
        watch_service(&builder.build().unwrap()),
        r#"{"minutes":1,"text":"A B"}"#
    );
}

#[test]
fn the_closure_can_cancel() {
    let service = Service::builder(in_pieces(&["[1, 2, 3]"], &[1]))
        .build()
        .unwrap();
    let mut partial = Partial::new(|so_far: Option<Vec<u8>>| match so_far.as_deref() {
        Some([_, _]) => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    });
    let answer = service.ask::<Vec<u8>>(Prompt::text("Go").with_stream(&mut partial));
    assert_eq!(answer.unwrap_err().kind(), ErrorKind::Cancelled);
}

#[test]
fn a_long_answer_is_shown_less_often_and_at_last_whole() {
    let text = "word ".repeat(1_200);
    let reply = format!(r#"{{"minutes": 1, "text": "{text}"}}"#);
    let (seen, _) = watch::<Step>(Format::Native, &[&reply], &[2]);
    let lengths: Vec<_> = seen.iter().flatten().map(|step| step.text.len()).collect();
    assert_eq!(lengths.last(), Some(&text.len()));
    assert!(lengths.len() < reply.len() / 4, "{}", lengths.len());
    assert!(lengths.windows(2).all(|pair| pair[1] - pair[0] <= 14));
}

/// Whether `part` says nothing that `whole` does not.
fn is_start_of(part: &Recipe, whole: &Recipe) -> bool {
    let mut steps = part.steps.iter().zip(&whole.steps);
    whole.title.starts_with(&part.title)
        && (part.price.is_none() || part.price == whole.price)
        && (part.course.is_none() || part.course == whole.course)
        && part.steps.len() <= whole.steps.len()
        && steps.all(|(part, whole)| {
            part.minutes == whole.minutes && whole.text.starts_with(&part.text)
        })
}

fn recipes() -> impl Strategy<Value = Recipe> {
    let text = r#"(["'\\{}\[\],:/*\n`é🍲a-c ]|<think>|null){1,8}"#;
    let step = (any::<u16>(), text).prop_map(|(minutes, text)| Step { minutes, text });
    let price = proptest::option::of((0..1_000_000).prop_map(|cents| f64::from(cents) / 100.0));
    let course =
        proptest::sample::select(vec![None, Some(Course::Main), Some(Course::MainAndSide)]);
    (text, price, course, proptest::collection::vec(step, 1..4)).prop_map(
        |(title, price, course, steps)| Recipe {
            title,
            price,
            course,
            steps,
        },
    )
}

/// A way of asking, and what comes before and after the JSON in a reply to it.
pub(crate) fn dresses(
    wrapper: (&'static str, &'static str),
) -> impl Strategy<Value = (Format, (&'static str, &'static str))> {
    proptest::sample::select(vec![
        (Format::Native, wrapper),
        (Format::Both, wrapper),
        (Format::Tool, wrapper),
        (Format::Instruction, ("", "")),
        (
            Format::Instruction,
            ("Here it is:\n```json\n", "\n```\nEnjoy!"),
        ),
        (
            Format::Instruction,
            ("<think>[{\"title\": \"x\"}]</think>\n", ""),
        ),
        (Format::Instruction, ("{\"answer\": ", "}")),
    ])
}

pub(crate) fn json_of(value: &impl Serialize, is_pretty: bool) -> String {
    match is_pretty {
        true => serde_json::to_string_pretty(value).unwrap(),
        false => serde_json::to_string(value).unwrap(),
    }
}

fn unwrapped<T: Debug>(seen: Vec<Option<T>>) -> Vec<T> {
    let values = seen.into_iter();
    values
        .map(|value| value.expect("nothing was taken back"))
        .collect()
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn at_any_split_it_only_grows_into_the_answer(
        recipe in recipes(),
        (format, (before, after)) in dresses(("", "")),
        is_pretty: bool,
        lengths in proptest::collection::vec(1..12_usize, 1..6),
    ) {
        let reply = format!("{before}{}{after}", json_of(&recipe, is_pretty));
        let (seen, answer) = watch::<Recipe>(format, &[&reply], &lengths);
        let seen = unwrapped(seen);
        prop_assert_eq!(&answer.unwrap(), &recipe);
        prop_assert_eq!(seen.last(), Some(&recipe));
        prop_assert!(seen[0].steps.is_empty(), "it came all at once");
        for pair in seen.windows(2) {
            prop_assert!(is_start_of(&pair[0], &pair[1]), "{:?}", pair);
        }
    }

    #[test]
    fn whatever_the_reply_the_last_word_is_the_readers(
        reply in r#"([{}\[\],:"'\n\\ a1é-]|```|//|values|<think>|</think>){0,24}"#,
        lengths in proptest::collection::vec(1..5_usize, 1..4),
    ) {
        let (seen, answer) = watch::<Vec<String>>(Format::Instruction, &[reply.as_str(); 3], &lengths);
        prop_assert_eq!(seen.into_iter().next_back().flatten(), answer.ok());
    }
}
