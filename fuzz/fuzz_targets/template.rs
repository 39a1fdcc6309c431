//! A template and a value, split at the first NUL, rendered with and without blocks.

#![no_main]

use bespeak::Result;
use bespeak::template::{DateTime, render_blocks_to, render_to};
use serde_json::json;

/// Stands in for the value, and cannot be part of any syntax.
const MARK: &str = "\u{10ffff}";

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (template, value) = input.split_once('\0').unwrap_or((input, "{{#if a}}{{a}}"));
    // Each loop multiplies the work, and reaching the limit on it takes seconds here.
    if template.contains(MARK) || template.matches("#each").count() > 6 {
        return;
    }
    let [plain, with_blocks] = [false, true].map(|has_blocks| {
        // Empty text is false, and so may rightly take another branch than the mark.
        let value = if has_blocks && value.is_empty() {
            " "
        } else {
            value
        };
        let marked = render(template, MARK, has_blocks).ok();
        assert_value_stays_text(
            marked.as_deref(),
            render(template, value, has_blocks).ok(),
            value,
        );
        marked
    });
    if !template.contains("{{") && !template.contains(['\r', '\u{feff}']) {
        assert!(plain.as_ref().is_none_or(|text| text == template));
    }
    if !template.contains("else") && !has_tag_mark(template) {
        assert_eq!(plain, with_blocks);
    }
    if let Some(text) = with_blocks.filter(|_| !template.starts_with('\u{feff}')) {
        assert_branch_changes_nothing(template, &text);
    }
});

fn render(template: &str, value: &str, has_blocks: bool) -> Result<String> {
    let variables = json!({
        "a": value,
        "b": { "c": value },
        "名": [value, 1],
        "rows": [{ "c": value }, { "c": "" }],
        "none": null,
    });
    let (mut text, now) = (String::new(), Some(DateTime::from_unix(0)));
    match has_blocks {
        true => render_blocks_to(&mut text, template, &variables, now)?,
        false => render_to(&mut text, template, &variables, now)?,
    }
    Ok(text)
}

fn assert_value_stays_text(marked: Option<&str>, rendered: Option<String>, value: &str) {
    assert_eq!(marked.is_some(), rendered.is_some());
    // A whole object renders as JSON, which escapes the value.
    if let Some(marked) = marked.filter(|marked| !marked.contains(&format!("\"{MARK}\"}}"))) {
        assert_eq!(Some(marked.replace(MARK, value)), rendered);
    }
}

fn has_tag_mark(template: &str) -> bool {
    let mut starts = template.split('{').skip(2);
    starts.any(|inside| {
        inside
            .trim_start()
            .starts_with(['#', '/', '@', '.', '~', '^', '>', '!'])
    })
}

/// Skipping a template must find the same end of it as rendering it does.
fn assert_branch_changes_nothing(template: &str, text: &str) {
    let both = format!("{{{{#if none}}}}\n{template}\n{{{{else}}}}\n{template}\n{{{{/if}}}}");
    // One more block may be one too deep.
    if template.matches('#').count() < 32 {
        let rendered = render(&both, MARK, true).unwrap();
        let ends = ['\n', '\r'];
        assert_eq!(rendered.trim_end_matches(ends), text.trim_end_matches(ends));
    }
}
