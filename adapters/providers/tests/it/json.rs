//! The reader and the writer, with serde_json as the oracle.

use bespeak::message::Message;
use bespeak::model::Chat;
use bespeak_providers::Provider;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::support::{compatible, decode, local, reply, sent};

fn text() -> impl Strategy<Value = String> {
    "(\\PC|[\"\\\\\\x00-\\x1f]|[a-z ]{9}){0,24}"
}

fn value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        (-99..99, -30..30).prop_map(|(m, e)| json!(f64::from(m) * 10_f64.powi(e))),
        text().prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 24, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((text(), inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

/// Bits of JSON, which sometimes join into a value.
fn soup() -> impl Strategy<Value = String> {
    let bits = [
        "{", "}", "[", "]", ",", ":", "\"", "\"a\"", "\"a\":", "\\", "\\u12", "0", "12", "-", ".",
        "e", "+", " ", "\n", "null", "tru", "true",
    ];
    prop::collection::vec(prop::sample::select(bits.to_vec()), 0..6).prop_map(|bits| bits.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn text_is_read_whatever_surrounds_it(text in text(), unknown in value(), key in text()) {
        let key = format!("?{key}");
        let body = json!({ "choices": [{ "message": { "content": text, key: unknown } }] });
        let escape = |unit: u16| match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
            _ => format!("\\u{unit:04X}"),
        };
        let ascii = body.to_string().encode_utf16().map(escape).collect();
        for body in [format!("{body:#}"), ascii] {
            let message = reply(&local(Provider::openai()), body).into_message();
            prop_assert_eq!(message.text(), &text);
        }
    }

    #[test]
    fn an_object_of_arguments_is_copied_exactly(value in value()) {
        let arguments = json!({ "x": value });
        let body = json!({ "content": [{ "type": "tool_use", "name": "f", "input": arguments }] });
        let message = reply(&local(Provider::anthropic()), format!("{body:#}")).into_message();
        prop_assert_eq!(message.tool_calls().next().unwrap().arguments(), arguments.to_string());
    }

    #[test]
    fn only_json_is_accepted(soups in prop::collection::vec(soup(), 16)) {
        for soup in soups {
            let body = format!(r#"{{"x":{soup},"choices":[{{"message":{{}}}}]}}"#);
            let is_json = serde_json::from_str::<serde::de::IgnoredAny>(&body).is_ok();
            prop_assert_eq!(decode(&compatible(), 200, &body).is_ok(), is_json, "{}", body);
        }
    }

    #[test]
    fn any_text_is_written_as_itself(text in text()) {
        let request = sent(&compatible(), Chat::new(&[Message::user(&text)])).unwrap();
        prop_assert_eq!(&request.json()["messages"][0]["content"], &json!(text));
    }
}

#[test]
fn broken_characters_are_refused() {
    let broken: [&[u8]; 6] = [
        b"\xFF",
        b"\xE2\x82",
        b"\\ud83d",
        b"\\ude00",
        b"\\ud83d\\n",
        b"\n",
    ];
    for text in broken {
        let body = [
            br#"{"choices":[{"message":{"content":"a"#,
            text,
            br#""}}]}"#,
        ]
        .concat();
        let error = decode(&compatible(), 200, body).unwrap_err();
        assert_eq!(error.kind(), bespeak::ErrorKind::Malformed);
    }
}

#[test]
fn unknown_fields_may_be_longer_than_any_buffer() {
    let long = "é\\n".repeat(5_000);
    let body = format!(r#"{{"{long}":["{long}"],"choices":[{{"message":{{"content":"A"}}}}]}}"#);
    assert_eq!(reply(&compatible(), body).message().text(), "A");
}

#[test]
fn a_flaw_has_the_same_effect_wherever_the_body_is_split() {
    for key in [&b"content\xE3"[..], &[b'\xFF'; 40]] {
        let body = [br#"{"choices":[{"message":{""#, key, br#"":"A"}}]}"#].concat();
        assert!(decode(&compatible(), 200, body).is_err());
    }
    let cut_after_a_broken_key = decode(&compatible(), 200, b"{\"\xBDkey\"").unwrap_err();
    assert_eq!(cut_after_a_broken_key.kind(), bespeak::ErrorKind::Malformed);
    for flaw in [&b"\n"[..], b"\xFF", b"\\x"] {
        let body = [br#"{"error":"Wa\u0069t"#, flaw, br#" more"}"#].concat();
        let error = decode(&compatible(), 429, body).unwrap_err();
        assert!(error.to_string().ends_with(": Wait"), "{error}");
    }
}
