//! The JSON primitives, with serde_json as the oracle.

use bespeak_syntax::json::{self, BadEscape, Chars, EscapeStyle};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

fn escaped(text: &str, style: EscapeStyle) -> String {
    let mut out = String::new();
    json::write_escaped(&mut out, text, style).unwrap();
    format!("\"{out}\"")
}

#[test]
fn each_style_keeps_its_released_bytes() {
    let text = "\"\\/\n\t\r\u{8}\u{c}\u{1f}é";
    let short = escaped(text, EscapeStyle::Short);
    assert_eq!(short, r#""\"\\/\n\t\r\b\f\u001fé""#);
    let numeric = escaped(text, EscapeStyle::Numeric);
    assert_eq!(numeric, r#""\"\\/\n\u0009\u000d\u0008\u000c\u001fé""#);
}

#[test]
fn the_start_of_an_escape_is_incomplete_and_not_invalid() {
    let pair = br"\ud83d\ude00";
    for len in 0..pair.len() {
        assert_eq!(json::read_escape(&pair[..len]), Err(BadEscape::Incomplete));
    }
    assert_eq!(json::read_escape(pair), Ok(('😀', 12)));
    assert_eq!(json::read_escape(br"\ud83d\n"), Err(BadEscape::Invalid));
    assert_eq!(json::read_escape(br"\ude00"), Err(BadEscape::Invalid));
}

#[test]
fn a_form_feed_is_not_white_space() {
    assert!(json::is_object(" {\r\n\t} "));
    assert!(!json::is_object("{\u{c}}"));
    assert!(!json::is_object("\u{c}{}"));
}

const TOKENS: &[&str] = &[
    "{", "}", "[", "]", ",", ":", "\"", "\"a\"", "\"a\":", "\\", "\\n", "\\ud83d", "\\ude00", "0",
    "1", "-", ".", "e", "+", "true", "null", " ", "\n",
];

proptest! {
    #![proptest_config(Config {
        cases: 2000,
        rng_seed: RngSeed::Fixed(13),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn validity_is_serde_jsons(tokens in proptest::collection::vec(select(TOKENS), 0..6)) {
        let text = tokens.concat();
        let is_valid = serde_json::from_str::<Value>(&text).is_ok();
        prop_assert_eq!(json::is_valid(&text), is_valid, "{}", text);
    }

    #[test]
    fn escaped_text_reads_back(text in r#"([a-z]{0,20}[\x00-\x1f"\\é😀]){0,4}[a-z]{0,20}"#) {
        for style in [EscapeStyle::Short, EscapeStyle::Numeric] {
            let json = escaped(&text, style);
            prop_assert_eq!(&serde_json::from_str::<String>(&json).unwrap(), &text);
            prop_assert!(Chars::quoted(&json).eq_str(&text));
        }
    }
}
