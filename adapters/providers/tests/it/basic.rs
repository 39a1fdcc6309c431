//! The basic chat codec agrees with the full one on all that it takes: text, calls, schemas,
//! parameters, counts, endings and errors.

use bespeak::message::{Message, ToolCall};
use bespeak::model::{Chat, Response, ToolChoice};
use bespeak::schema::JsonSchema;
use bespeak::tool::ToolSpec;
use bespeak::{Parameters, Result};
use bespeak_providers::Provider;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::support::{compatible, decode, key_orders, local, sent};

fn both() -> [Provider; 2] {
    [local(Provider::openai_basic("")), compatible()]
}

fn text() -> impl Strategy<Value = String> {
    r#"[a-z "\\\n\t\x01é😀{}]{0,12}"#
}

fn arguments() -> impl Strategy<Value = String> {
    let object = text().prop_map(|text| json!({ "city": text }).to_string());
    prop_oneof![3 => object, 1 => Just("{}".to_owned()), 1 => text()]
}

/// A message of the user, perhaps a round of calls, and an answer.
fn turn() -> impl Strategy<Value = Vec<Message>> {
    let call = ("[a-z_.]{1,50}", "[a-z .]{0,8}", arguments(), text());
    (text(), text(), vec(call, 0..3), text()).prop_map(|(question, remark, calls, answer)| {
        let mut messages = vec![Message::user(&question)];
        let mut asked = Message::assistant(&remark);
        let mut results = Vec::new();
        for (id, name, arguments, result) in &calls {
            let call = ToolCall::new(id, name, arguments);
            asked = asked.with_tool_call(call);
            results.push(Message::tool_success(call, result));
        }
        if !calls.is_empty() {
            messages.push(asked);
            messages.extend(results);
        }
        messages.push(Message::assistant(&answer));
        messages
    })
}

fn call() -> impl Strategy<Value = Value> {
    let as_text = arguments().prop_map(Value::from);
    let arguments = prop_oneof![4 => as_text, 1 => Just(json!({ "n": [1.5, null] }))];
    (proptest::option::of("[a-z]{0,4}"), "[a-z]{1,8}", arguments).prop_map(
        |(id, name, arguments)| {
            let function = json!({ "name": name, "arguments": arguments });
            json!({ "id": id, "type": "function", "function": function })
        },
    )
}

fn completion() -> impl Strategy<Value = Value> {
    const ENDINGS: &str = "stop eos end_turn tool_calls function_call length model_length \
        max_tokens content_filter error abort insufficient_system_resource null novel ";
    let maybe = proptest::option::of;
    let ending = proptest::option::of(select(Vec::from_iter(ENDINGS.split(' '))));
    let refusal = proptest::option::weighted(0.1, "[a-z]{0,5}");
    let error = proptest::option::weighted(0.1, select(&["overloaded", "billing", "odd"][..]));
    let counts = proptest::option::of((0..9999, 0..9999));
    (
        maybe(text()),
        refusal,
        vec(call(), 0..3),
        ending,
        error,
        counts,
    )
        .prop_map(|(content, refusal, calls, ending, error, counts)| {
            let message = json!({ "content": content, "refusal": refusal, "tool_calls": calls });
            let error = error.map(|code| json!({ "code": code, "message": "It broke." }));
            let usage = counts.map(
                |(input, output)| json!({ "prompt_tokens": input, "completion_tokens": output }),
            );
            let choice = json!({ "message": message, "finish_reason": ending, "error": error });
            json!({ "object": "chat.completion", "choices": [choice], "usage": usage })
        })
}

/// All of a result that the basic codec promises.
fn essence(result: Result<Response>) -> String {
    match result {
        Ok(reply) => {
            let (message, ending, usage) = (reply.message(), reply.finish_reason(), reply.usage());
            format!("{message:?} {ending:?} {usage:?}")
        }
        Err(error) => format!("{:?}: {error}", error.kind()),
    }
}

proptest! {
    #![proptest_config(Config {
        cases: 200,
        rng_seed: RngSeed::Fixed(13),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn requests_have_the_same_bytes(
        system in text(),
        turns in vec(turn(), 0..3),
        choice in select(&[ToolChoice::Auto, ToolChoice::None, ToolChoice::Required, ToolChoice::Named("weather")][..]),
        has_schema: bool,
        max_tokens in 1_u32..,
    ) {
        let mut messages = vec![Message::system(&system)];
        messages.extend(turns.concat());
        messages.push(Message::user("And now?"));
        let city = JsonSchema::object().with_field::<String>("city", "A \"city\"\t");
        let tools = [ToolSpec::new("weather", "Today's", (&city).into())];
        let [basic, full] = both().map(|provider| {
            let parameters = Parameters::new().with_max_tokens(max_tokens).with_temperature(0.3);
            let mut chat = Chat::new(&messages).with_tools(&tools).with_tool_choice(choice);
            if has_schema {
                chat = chat.with_schema(&city);
            }
            sent(&provider, chat.with_parameters(parameters)).unwrap().to_string()
        });
        prop_assert_eq!(basic, full);
    }

    #[test]
    fn responses_give_the_same_result(completion in completion(), status in select(&[200, 200, 200, 400, 503][..])) {
        for body in key_orders(&completion.to_string()) {
            let [basic, full] = both().map(|provider| essence(decode(&provider, status, &body)));
            prop_assert_eq!(basic, full, "{}", body);
        }
    }
}
