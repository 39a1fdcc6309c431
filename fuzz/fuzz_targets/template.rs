//! A template and a value, split at the first NUL. The value is never expanded again.

#![no_main]

use bespeak::template::{DateTime, render_to};
use serde_json::json;

/// Stands in for the value, and cannot be part of any syntax.
const MARK: &str = "\u{10ffff}";

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (template, value) = input.split_once('\0').unwrap_or((input, "{{a}}"));
    if template.contains(MARK) {
        return;
    }
    let render = |value: &str| {
        let variables = json!({ "a": value, "b": { "c": value }, "名": [value, 1] });
        let mut text = String::new();
        let now = Some(DateTime::from_unix(0));
        render_to(&mut text, template, &variables, now)
            .ok()
            .map(|()| text)
    };
    let (marked, rendered) = (render(MARK), render(value));
    assert_eq!(marked.is_some(), rendered.is_some());
    // All of `b` renders as JSON, which escapes the value.
    if let Some(marked) = marked.filter(|marked| !marked.contains(&format!("\"{MARK}\"}}"))) {
        assert_eq!(Some(marked.replace(MARK, value)), rendered);
    }
    if !template.contains("{{") && !template.contains(['\r', '\u{feff}']) {
        assert!(rendered.is_none_or(|text| text == template));
    }
});
