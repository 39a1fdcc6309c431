//! A model that only babbles must still give well-formed answers and calls.

use bespeak::message::Message;
use bespeak::model::{Chat, FinishReason, Response, ToolChoice};
use bespeak::schema::JsonSchema;
use bespeak::tool::ToolSpec;
use bespeak::{ErrorKind, Parameters};
use bespeak_local::LocalModel;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::at_most;
use crate::tiny::Tiny;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Item {
    name: String,
    colour: Colour,
    count: u8,
    tags: Vec<bool>,
    inside: Option<Box<Item>>,
}

#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
enum Colour {
    Red,
    Blue,
    #[serde(rename = "黑")]
    Black,
}

fn schema(value: Value) -> JsonSchema {
    JsonSchema::try_from(&value).unwrap()
}

fn wild(seed: u32) -> Parameters {
    at_most(600).with_temperature(3.0).with_seed(seed)
}

#[test]
fn every_answer_fits_its_schema() {
    let item = schema(json!({
        "type": "object",
        "properties": {
            "name": { "type": "string", "minLength": 1, "maxLength": 3 },
            "colour": { "enum": ["Red", "Blue", "黑"] },
            "count": { "type": "integer", "minimum": 3, "maximum": 200 },
            "tags": { "type": "array", "items": { "type": "boolean" }, "maxItems": 2 },
            "inside": { "$ref": "#" },
        },
        "required": ["name", "colour", "count", "tags"],
    }));
    let model = Tiny::random(1).load().unwrap();
    let messages = [Message::user("Hi")];
    let (mut colours, mut nested) = (std::collections::BTreeSet::new(), false);
    for seed in 0..8 {
        let chat = Chat::new(&messages).with_schema(&item);
        let reply = chat.with_parameters(wild(seed)).send(&model).unwrap();
        let text = reply.message().text();
        let mut next = Some(serde_json::from_str::<Box<Item>>(text).expect(text));
        while let Some(item) = next {
            assert!((1..=3).contains(&item.name.chars().count()), "{text}");
            assert!((3..=200).contains(&item.count), "{text}");
            assert!(item.tags.len() <= 2, "{text}");
            colours.insert(item.colour);
            nested |= item.inside.is_some();
            next = item.inside;
        }
    }
    assert!(colours.len() > 1 && nested, "the choices are the model's");
}

/// Offers the tools `open` and `close`.
fn with_tools(
    model: &LocalModel,
    choice: ToolChoice<'static>,
    answer: Option<&JsonSchema>,
    parameters: Parameters,
) -> Response {
    let door = JsonSchema::object().with_field::<bool>("door", "");
    let nothing = JsonSchema::object();
    let tools = [
        ToolSpec::new("open", "", (&door).into()),
        ToolSpec::new("close", "", (&nothing).into()),
    ];
    let messages = [Message::user("Hi")];
    let mut chat = Chat::new(&messages).with_tools(&tools);
    if let Some(answer) = answer {
        chat = chat.with_schema(answer);
    }
    let chat = chat.with_tool_choice(choice).with_parameters(parameters);
    chat.send(model).unwrap()
}

/// Every distinct reply of a babbling model over several seeds.
fn replies(choice: ToolChoice<'static>, answer: Option<&JsonSchema>) -> Vec<String> {
    let model = Tiny::saying(&[]).load().unwrap();
    let reply = |seed| with_tools(&model, choice, answer, wild(seed)).into_message();
    let describe = |message: Message| match message.tool_calls().next() {
        Some(call) => format!("{}{}{}", message.text(), call.name(), call.arguments()),
        None => message.text().to_owned(),
    };
    let mut replies: Vec<_> = (0..24).map(reply).map(describe).collect();
    replies.sort();
    replies.dedup();
    replies
}

#[test]
fn the_tool_choice_decides_what_can_be_written() {
    let answer = JsonSchema::object().with_choice("say", "", ["yes"]);
    let [close, no, yes] = ["close{}", r#"open{"door": false}"#, r#"open{"door": true}"#];
    let said = r#"{"say": "yes"}"#;
    assert_eq!(replies(ToolChoice::Required, None), [close, no, yes]);
    assert_eq!(replies(ToolChoice::Named("open"), Some(&answer)), [no, yes]);
    assert_eq!(replies(ToolChoice::None, Some(&answer)), [said]);
    assert_eq!(
        replies(ToolChoice::Auto, Some(&answer)),
        [close, no, yes, said]
    );
}

#[test]
fn a_call_that_the_model_begins_in_its_text_is_finished_by_the_grammar() {
    let pieces: &[&[u8]] = &[b"One moment. <to", b"ol_call>[{nonsense"];
    let model = Tiny::saying(pieces).load().unwrap();

    let reply = with_tools(&model, ToolChoice::Auto, None, Parameters::new());
    assert_eq!(reply.finish_reason(), FinishReason::ToolCalls);
    assert_eq!(reply.message().text(), "One moment. ");
    let call = reply.message().tool_calls().next().unwrap();
    assert!(["open", "close"].contains(&call.name()) && !call.id().is_empty());
    assert!(
        serde_json::from_str::<Value>(call.arguments())
            .unwrap()
            .is_object()
    );

    let reply = with_tools(&model, ToolChoice::None, None, Parameters::new());
    assert_eq!(reply.message().tool_calls().count(), 0);
}

#[test]
fn text_that_only_resembles_a_call_stays_text() {
    let model = Tiny::saying(&[b"a <to", b"p> b <tool"]).load().unwrap();
    let reply = with_tools(&model, ToolChoice::Auto, None, Parameters::new());
    assert_eq!(reply.message(), &Message::assistant("a <top> b <tool"));
}

#[test]
fn a_call_that_is_cut_off_is_not_passed_on() {
    let model = Tiny::random(1).load().unwrap();
    let reply = with_tools(&model, ToolChoice::Named("open"), None, at_most(48));
    assert_eq!(reply.finish_reason(), FinishReason::Length);
    assert_eq!(reply.message(), &Message::assistant(""));
}

#[test]
fn a_schema_that_nothing_fits_is_refused() {
    let impossible = schema(json!({ "type": "integer", "minimum": 2, "maximum": 1 }));
    let model = Tiny::random(1).load().unwrap();
    let messages = [Message::user("Hi")];
    let error = Chat::new(&messages).with_schema(&impossible).send(&model);
    let error = error.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    insta::assert_snapshot!(error, @"the local model cannot enforce a schema: Unsatisfiable schema: required property 'value' is unsatisfiable");
}
