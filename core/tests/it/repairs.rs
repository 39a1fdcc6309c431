//! A repair of a tool's arguments never loses or changes text.

use bespeak::testing::call_tool;
use proptest::prelude::*;
use proptest::sample::select;

#[bespeak::tool]
fn write(content: &str) -> String {
    content.to_owned()
}

#[bespeak::tool]
fn pay(amount: f64) -> f64 {
    amount
}

/// What the tool gets, if it runs, when the model puts `content` between quotes as it is.
fn unescaped(content: &str) -> Option<String> {
    let arguments = format!(r#"{{"content": "{content}"}}"#);
    let execution = call_tool(&WriteTool, "write", &arguments).unwrap();
    execution.succeeded().then(|| execution.result().to_owned())
}

#[test]
fn text_that_was_not_escaped_arrives_whole() {
    for content in [
        r"E:\logs\new\today.txt",
        r"C:\My Files\notes",
        r"^\w+\b\.rs$",
        r"\alpha",
        "x = row[\"id\"]\nprint(x)",
        r#"f({a: "x", b: "y"}); g();"#,
        r#"<p style={{color: "red"}}>hi</p>"#,
        r#"a 27" screen"#,
        r#"line.split(" ")"#,
    ] {
        assert_eq!(unescaped(content).as_deref(), Some(content));
    }
}

#[test]
fn text_that_could_be_read_in_two_ways_goes_back() {
    for content in [
        r"Solve \(x\).\nThen check.",
        r"C:\\Users\ann",
        r#"print("}") or more"#,
        r#"first " + "second"#,
        "first \"\n \"second",
        r#"say "hi"#,
        r#"printf("%d\n", x);"#,
        r#"f"a", mode: "b"#,
    ] {
        assert_eq!(unescaped(content), None, "{content}");
    }
}

#[test]
fn a_wrapper_comes_off_only_if_nothing_is_beside_it() {
    let runs = |arguments| {
        call_tool(&WriteTool, "write", arguments)
            .unwrap()
            .succeeded()
    };
    assert!(runs(r#"{"value": {"content": "a"}}"#));
    assert!(!runs(r#"{"value": {"content": "a"}, "append": true}"#));
}

#[test]
fn an_amount_may_have_a_currency_symbol() {
    for (amount, expected) in [(r#""$1,200.50""#, "1200.5"), ("-€45.20", "-45.2")] {
        let execution = call_tool(&PayTool, "pay", &format!(r#"{{"amount": {amount}}}"#)).unwrap();
        assert_eq!(execution.result(), expected);
    }
}

const CODE: &[&str] = &[
    "\"", "\"", "\"a\"", "x", "f(", ")", "{", "}", "[", "]", ", ", " ", "\n", " = ", "k: ", ";",
];

proptest! {
    #![proptest_config(crate::support::seeded(3000))]

    #[test]
    fn code_with_bare_quotes_arrives_whole_or_not_at_all(
        pieces in prop::collection::vec(select(CODE), 1..12)
    ) {
        let content = pieces.concat();
        // Three quotes are one of the ways to open a string.
        if let Some(got) = unescaped(&content).filter(|_| !content.starts_with("\"\"")) {
            prop_assert_eq!(got, content);
        }
    }
}
