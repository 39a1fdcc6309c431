//! Real models, downloaded by name.

use std::sync::LazyLock;

use bespeak::message::Message;
use bespeak::model::{Chat, FinishReason, ToolChoice};
use bespeak::retrieval::{Purpose, embed};
use bespeak::schema::JsonSchema;
use bespeak::tool::ToolSpec;
use bespeak_local::{LocalEmbedder, LocalModel};
use serde_json::{Value, json};

use crate::{ask, at_most};

static MODEL: LazyLock<LocalModel> =
    LazyLock::new(|| LocalModel::load("HuggingFaceTB/SmolLM2-135M-Instruct").unwrap());

#[test]
#[ignore = "needs a model; run tests/live/run"]
fn the_model_answers_and_stops() {
    let reply = ask(&MODEL, "What is the capital of France?", at_most(200));
    assert!(reply.message().text().contains("Paris"), "{reply:?}");
    assert_eq!(reply.finish_reason(), FinishReason::Stop);
}

#[test]
#[ignore = "needs a model; run tests/live/run"]
fn a_conversation_is_remembered_and_read_only_once() {
    let mut messages = vec![Message::user("Describe Lisbon.")];
    let send = |messages: &[Message]| {
        let chat = Chat::new(messages).with_parameters(at_most(30));
        chat.send(&*MODEL).unwrap()
    };
    let first = send(&messages);
    messages.push(first.message().clone());
    messages.push(Message::user("Which country is that city in?"));
    let second = send(&messages);
    assert!(second.message().text().contains("Portug"), "{second:?}");
    assert!(second.usage().cached() >= first.usage().input());
}

#[test]
#[ignore = "needs a model; run tests/live/run"]
fn a_typed_answer_has_the_right_values() {
    let person = JsonSchema::object()
        .with_field::<String>("name", "")
        .with_field::<u8>("age", "");
    let messages = [Message::user("Extract the person: Ada is 36 years old.")];
    let reply = Chat::new(&messages).with_schema(&person).send(&*MODEL);
    let value: Value = serde_json::from_str(reply.unwrap().message().text()).unwrap();
    assert_eq!(value, json!({ "name": "Ada", "age": 36 }));
}

#[test]
#[ignore = "needs a model; run tests/live/run"]
fn a_required_call_has_the_right_arguments() {
    let city = JsonSchema::object().with_field::<String>("city", "");
    let tools = [ToolSpec::new("weather", "Today's weather", (&city).into())];
    let messages = [Message::user("What is the weather in Paris?")];
    let chat = Chat::new(&messages).with_tools(&tools);
    let reply = chat.with_tool_choice(ToolChoice::Required).send(&*MODEL);
    let message = reply.unwrap().into_message();
    let call = message.tool_calls().next().unwrap();
    assert_eq!(call.name(), "weather");
    assert_eq!(call.arguments(), r#"{"city": "Paris"}"#);
}

#[test]
#[ignore = "needs a model; run tests/live/run"]
fn embeddings_are_those_of_llama_cpp_and_follow_meaning() {
    let embedder = LocalEmbedder::load(LocalEmbedder::DEFAULT).unwrap();
    let long = "The train was late. ".repeat(200);
    let texts = ["I lost my umbrella", "My parasol is missing", &long, ""];
    let vectors = embed(&embedder, Purpose::Document, &texts).unwrap();
    assert_eq!(vectors[0].len(), 384);

    // From llama-server's /v1/embeddings, on the same weights in half precision.
    let expected = [0.0221, 0.1348, 0.0772, 0.1045, 0.1449, 0.0337];
    for (ours, theirs) in vectors[0].iter().zip(expected) {
        assert!((ours - theirs).abs() < 1e-3, "{:?}", &vectors[0][..6]);
    }
    let likeness =
        |other: &[f32]| -> f32 { other.iter().zip(&vectors[0]).map(|(a, b)| a * b).sum() };
    assert!(likeness(&vectors[1]) > likeness(&vectors[2]) + 0.15);
}
