//! Services that are built with `json_only`.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;

use bespeak::model::{Profile, SchemaSupport};
use bespeak::output::Format;
use bespeak::service::Answer;
use bespeak::testing::{ScriptedModel, ScriptedReply};
use bespeak::{Describe, ErrorKind, Limits, Prompt, Result, Service, tools};
use insta::assert_snapshot;
use proptest::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::support::{failure, lines, say, seeded};

#[derive(Debug, PartialEq, Deserialize, Describe)]
struct Order {
    #[serde(alias = "thing")]
    item: heapless::String<4>,
    #[describe(min = 1, max = 9)]
    count: u8,
    size: Option<Size>,
    #[serde(default)]
    tags: heapless::Vec<bool, 2>,
}

#[derive(Debug, PartialEq, Deserialize, Describe)]
enum Size {
    Small,
    Große,
}

#[derive(Debug, PartialEq, Deserialize, Describe)]
enum Tree {
    Leaf,
    Weight(f32),
    Fork(Box<Tree>, Box<Tree>),
    Named { kids: BTreeMap<u8, Tree> },
}

fn read<T: Answer>(reply: &str) -> Result<T> {
    let builder = Service::builder(ScriptedModel::new([reply])).json_only();
    let service = builder
        .limits(Limits::new().with_answer_retries(0))
        .build()?;
    service.ask(Prompt::text("?"))
}

fn reasons<T: Answer + Debug>(replies: &[&str]) -> String {
    let reason = |reply: &&str| {
        let prefix = "Unreadable: the reply could not be read: ";
        failure(read::<T>(reply)).replace(prefix, "")
    };
    replies.iter().map(reason).collect::<Vec<_>>().join("\n")
}

#[test]
fn plain_json_is_read() {
    let reply = r#" { "th\u0069ng" : "t\u00e9a", "count": 9, "tags": null,
        "size": "Gro\u00dfe", "unknown": [{"count": 0}] } "#;
    let expected = Order {
        item: "téa".try_into().unwrap(),
        count: 9,
        size: Some(Size::Große),
        tags: heapless::Vec::new(),
    };
    assert_eq!(read::<Order>(reply).unwrap(), expected);
    assert_eq!(read::<Vec<i8>>(r#"{"values":[-1, 2]}"#).unwrap(), [-1, 2]);
    assert_eq!(read::<Option<Size>>(r#"{"value":null}"#).unwrap(), None);
    assert_eq!(read::<String>(" \"so\" ").unwrap(), " \"so\" ");

    let reply = r#"{"value":{"Fork":["Leaf",{"Named":{"kids":{"7":{"Weight":0.5}}}}]}}"#;
    let kids = BTreeMap::from([(7, Tree::Weight(0.5))]);
    let expected = Tree::Fork(Tree::Leaf.into(), Tree::Named { kids }.into());
    assert_eq!(read::<Tree>(reply).unwrap(), expected);
}

#[test]
fn anything_else_is_refused_with_its_reason() {
    let deep = format!(r#"{{"x":{}0{}}}"#, "[".repeat(32), "]".repeat(32));
    assert_snapshot!(reasons::<Order>(&[
        r#"Sure: {"item":"tea","count":1}"#,
        r#"{"item":"tea","count":1"#,
        &deep,
        r#"[{"item":"tea","count":1}]"#,
        r#"{"item":"tea"}"#,
        r#"{"error":"busy"}"#,
        r#"{"item":"tea","thing":"ale","count":1}"#,
        r#"{"item":"ééé","count":1}"#,
        r#"{"item":"tea","count":10}"#,
        r#"{"item":"tea","count":1.5}"#,
        r#"{"item":"tea","count":"1"}"#,
        r#"{"item":"tea","count":1,"size":"small"}"#,
        r#"{"item":"tea","count":1,"tags":[true,true,true]}"#,
    ]), @r"
    this is not valid JSON within the json_depth limit
    this is not valid JSON within the json_depth limit
    this is not valid JSON within the json_depth limit
    the value does not fit the schema
    at `count`: this required field is missing
    at `error`: this key is not known
    at `thing`: this field is given twice
    at `item`: the value does not fit the schema
    at `count`: the value does not fit the schema
    at `count`: the value does not fit the schema
    at `count`: the value does not fit the schema
    at `size`: the value does not fit the schema
    at `tags`: the value does not fit the schema
    ");
    assert_snapshot!(reasons::<u8>(&["7", r#"{"value":7,"or":8}"#, r#"{"value":256}"#]), @r"
    at `value`: the value does not fit the schema
    at `value`: the value does not fit the schema
    expected an integer in range
    ");
    assert!(read::<Tree>(r#"{"value":{"Weight":1,"Fork":["Leaf","Leaf"]}}"#).is_err());
    assert!(read::<(u8, u8)>(r#"{"value":[1]}"#).is_err());

    #[derive(Debug, Deserialize, Describe)]
    struct Pair(#[describe(min_len = 2)] BTreeSet<u8>);
    assert_eq!(read::<Pair>(r#"{"values":[1,2]}"#).unwrap().0.len(), 2);
    assert!(read::<Pair>(r#"{"values":[1,1]}"#).is_err());
}

#[test]
fn it_asks_by_schema_alone_and_tells_only_the_length_of_text() {
    let model = ScriptedModel::new([r#"{"value":true}"#, "Far too long", "Short"]);
    let service = Service::builder(&model).json_only().build_inline().unwrap();
    assert!(service.ask::<bool>(Prompt::text("Is it?")).unwrap());
    assert_snapshot!(model.last_request(), @r#"
    [user]
    Is it?

    [schema answer]
    {"type":"object","properties":{"value":{"type":"boolean"}},"required":["value"]}
    "#);
    let title: heapless::String<8> = service.ask(Prompt::text("Name it.")).unwrap();
    assert_eq!(title, "Short");
    assert_snapshot!(lines(&model.last_request().messages()[..1]), @"[user] Name it. You must answer strictly in the following format: string with at most 8 characters");
}

#[test]
fn another_format_is_a_mistake() {
    let model = ScriptedModel::new(["true"]);
    let service = Service::builder(&model).json_only().build_inline().unwrap();
    let prompt = Prompt::text("?").with_format(Format::Tool);
    assert_snapshot!(failure(service.ask::<bool>(prompt)), @"Config: the prompt has a format that .json_only() leaves out");

    let builder = crate::support::AskService::builder(&model).json_only();
    assert_snapshot!(failure(builder.format(Format::Both).build_inline()), @"Config: `ask` has a format that .json_only() leaves out");
}

struct Vent;

#[tools]
impl Vent {
    /// Open it.
    #[tool(direct)]
    fn open(&self, #[describe(max = 100)] percent: u8) -> &'static str {
        if percent < 50 { "Small" } else { "Große" }
    }
}

#[test]
fn arguments_are_checked_before_a_tool_runs_and_its_result_can_be_the_answer() {
    let open = |percent| ScriptedReply::call("open", json!({ "percent": percent }));
    let model = ScriptedModel::new([open(101), open(20), say("unused")]);
    let builder = Service::builder(&model).json_only().tools(Vent);
    let size: Size = builder
        .build_inline()
        .unwrap()
        .ask(Prompt::text("?"))
        .unwrap();
    assert_eq!(size, Size::Small);
    assert_snapshot!(model.last_request().messages()[2].text(), @"The arguments are not valid: at `percent`: the value does not fit the schema. Correct them and call again.");
}

/// Has a call of a tool, an answer in words, and then `last`. Says what each request offered.
fn offers(profile: Profile<'static>, format: Format, last: &str) -> (Result<Size>, String) {
    let open = ScriptedReply::call("open", json!({ "percent": 101 }));
    let model = ScriptedModel::new([open, say("It is small."), say(last)]).with_profile(profile);
    let builder = Service::builder(&model)
        .json_only()
        .format(format)
        .tools(Vent);
    let builder = builder.limits(Limits::new().with_answer_retries(0));
    let size = builder.build_inline().unwrap().ask(Prompt::text("?"));
    let offers = model.requests().into_iter().map(|request| {
        let has = |section| request.to_string().contains(section);
        match (has("[offer open]"), has("[schema ")) {
            (true, true) => "both",
            (true, false) => "tools",
            (false, true) => "schema",
            (false, false) => "neither",
        }
    });
    (size, offers.collect::<Vec<_>>().join(" "))
}

#[test]
fn a_schema_that_would_block_tools_waits_until_they_are_done() {
    let blocking = Profile::new("p", "m").with_schema(SchemaSupport::Grammar);
    let (size, offered) = offers(blocking, Format::Auto, r#"{"value":"Small"}"#);
    assert_eq!(
        (size.unwrap(), &*offered),
        (Size::Small, "tools tools schema")
    );

    let (size, offered) = offers(blocking, Format::Auto, "Small, as I said.");
    assert_eq!(size.unwrap_err().kind(), ErrorKind::Unreadable);
    assert_eq!(offered, "tools tools schema");

    for (profile, format) in [
        (blocking, Format::Native),
        (blocking.with_schema_beside_tools(true), Format::Auto),
        (Profile::new("p", "m"), Format::Auto),
    ] {
        assert_eq!(offers(profile, format, "").1, "both both");
    }
}

fn any_json() -> impl Strategy<Value = Value> {
    let key = prop::sample::select(vec!["Weight", "Fork", "Named", "kids", "7", "x"]);
    let leaves = [json!("Leaf"), json!("Leaf"), json!(1.5), json!(null)];
    prop::sample::select(leaves.to_vec()).prop_recursive(4, 12, 2, move |inner| {
        let entries = prop::collection::vec((key.clone(), inner.clone()), 0..3);
        prop_oneof![
            prop::collection::vec(inner, 0..3).prop_map(Value::from),
            entries.prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn it_agrees_with_strict_reading(value in any_json()) {
        let reply = format!("{:#}", json!({ "value": value }));
        let builder = Service::builder(ScriptedModel::new([reply.as_str()])).strict_reading();
        let strict = builder.format(Format::Native).limits(Limits::new().with_answer_retries(0));
        let expected = strict.build().unwrap().ask::<Tree>(Prompt::text("?"));
        prop_assert_eq!(read::<Tree>(&reply).ok(), expected.ok());
    }
}

#[test]
fn minus_zero_is_an_integer_to_both_readers() {
    assert_eq!(read::<i8>(r#"{"value":-0}"#).unwrap(), 0);
    assert_eq!(bespeak::output::read::<i8>("-0").unwrap(), 0);
}
