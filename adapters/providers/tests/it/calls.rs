//! The many ways in which "compatible" servers stream tool calls.

use crate::support::{compatible, deltas, reply};

/// Each fragment is an index, an id, a name and arguments, of which `-` is left out.
fn assembled(fragments: &[[&str; 4]]) -> Vec<String> {
    let delta = |[index, id, name, arguments]: &[&str; 4]| {
        let text = |text: &str| (text != "-").then(|| text.to_owned());
        let call = serde_json::json!({
            "index": index.parse::<u32>().ok(),
            "id": text(id),
            "function": { "name": text(name), "arguments": text(arguments) },
        });
        format!("{{\"tool_calls\":[{call}]}}\n")
    };
    let body = deltas(&fragments.iter().map(delta).collect::<String>());
    let message = reply(&compatible(), body).into_message();
    let calls = message.tool_calls();
    calls
        .map(|call| format!("{}{}", call.name(), call.arguments()))
        .collect()
}

const ONE: [&str; 1] = [r#"f{"x":1}"#];
const TWO: [&str; 2] = [r#"f{"x":1}"#, r#"f{"x":2}"#];

#[test]
fn calls_may_interleave() {
    let by_index = [
        ["0", "a", "f", "{\"x\""],
        ["1", "b", "f", "{\"x\""],
        ["0", "-", "-", ":1}"],
        ["1", "-", "-", ":2}"],
    ];
    assert_eq!(assembled(&by_index), TWO);
    let by_id = [
        ["-", "a", "f", "{\"x\""],
        ["-", "b", "f", "{\"x\""],
        ["-", "a", "-", ":1}"],
        ["-", "b", "-", ":2}"],
    ];
    assert_eq!(assembled(&by_id), TWO);
}

#[test]
fn a_name_after_whole_arguments_starts_a_call() {
    for [index, first, second] in [
        ["0", "a", "b"],
        ["0", "", ""],
        ["-", "-", "-"],
        ["0", "a", "a"],
    ] {
        let whole = [
            [index, first, "f", "{\"x\":1}"],
            [index, second, "f", "{\"x\":2}"],
        ];
        assert_eq!(assembled(&whole), TWO);
        let split = [
            [index, first, "f", ""],
            [index, "-", "-", "{\"x\":1}"],
            [index, second, "f", ""],
            [index, "-", "-", "{\"x\":2}"],
        ];
        assert_eq!(assembled(&split), TWO);
    }
}

#[test]
fn labels_may_repeat_change_or_come_late() {
    let cases = [
        [["0", "a", "f", "{\"x\""], ["0", "a", "f", ":1}"]],
        [["0", "a", "f", "{\"x\""], ["0", "z", "-", ":1}"]],
        [["0", "a", "f", "{\"x\""], ["0", "z", "f", ":1}"]],
        [["0", "-", "-", "{\"x\""], ["0", "a", "f", ":1}"]],
        [["0", "a", "f", "{\"x\""], ["1", "-", "-", ":1}"]],
        [["0", "a", "f", "{\"x\":1}"], ["0", "a", "f", "{\"x\":1}"]],
        [["0", "a", "f", "{\"x\":1}"], ["0", "a", "f", ""]],
        [["0", "a", "f", "{\"x\":1}"], ["0", "a", "f", "\n"]],
        [["0", "a", "f", "{}"], ["0", "-", "-", "{\"x\":1}"]],
        [["0", "a", "f", "{\"x\":1}"], ["1", "", "", ""]],
    ];
    for fragments in cases {
        let calls = assembled(&fragments);
        assert_eq!(
            calls.iter().map(|call| call.trim()).collect::<Vec<_>>(),
            ONE,
            "{fragments:?}"
        );
    }
}

#[test]
fn braces_inside_a_string_end_nothing() {
    let fragments = [
        ["0", "a", "f", r#"{"x":"\"{a}"#],
        ["0", "a", "f", r#"{b}"}"#],
    ];
    assert_eq!(assembled(&fragments), [r#"f{"x":"\"{a}{b}"}"#]);
}

#[test]
fn calls_without_arguments_stay_apart() {
    assert_eq!(
        assembled(&[["0", "a", "f", ""], ["0", "b", "f", ""]]),
        ["f{}", "f{}"]
    );
    assert_eq!(
        assembled(&[["0", "", "f", "{}"], ["0", "", "f", "{}"]]),
        ["f{}", "f{}"]
    );
    assert_eq!(
        assembled(&[["0", "", "f", "{}"], ["0", "", "g", "{}"]]),
        ["f{}", "g{}"]
    );
}

#[test]
fn a_legacy_function_call_is_a_tool_call() {
    let plain =
        r#"{"choices":[{"message":{"function_call":{"name":"f","arguments":"{\"x\":1}"}}}]}"#;
    let stream = deltas(
        r#"{"function_call":{"name":"f","arguments":"{\"x\""}}
           {"function_call":{"arguments":":1}"}}"#,
    );
    for body in [plain, &stream] {
        let message = reply(&compatible(), body).into_message();
        let calls: Vec<_> = message
            .tool_calls()
            .map(|c| (c.name(), c.arguments()))
            .collect();
        assert_eq!(calls, [("f", r#"{"x":1}"#)]);
    }
}
