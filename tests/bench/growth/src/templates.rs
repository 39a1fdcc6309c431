//! Templates with blocks.

use bespeak::template::render_blocks;
use serde_json::{Value, json};

use crate::cases::{Endless, Sized, Work, input};

pub(crate) const CASES: [(&str, Sized); 4] = [
    ("a loop over a long list", |size| {
        let template =
            "{{#each list}}{{name}} of {{../list.0.name}}{{#unless @last}}, {{/unless}}{{/each}}";
        let list = vec![json!({ "name": "ten bytes" }); size / 25];
        render(template.into(), json!({ "list": list }))
    }),
    ("one endless line of tags", |size| {
        let template = input("", "{{#if a}} {{else}} {{/if}} ", "x", size);
        render(template, json!({ "a": true }))
    }),
    ("many lines in a deep branch that is not taken", |size| {
        let (open, close) = ("{{#if a}}".repeat(32), "{{/if}}".repeat(32));
        let template = input(&open, "  a line of text\n", &close, size);
        render(template, json!({ "a": false }))
    }),
    ("a template of unclosed tags", |size| {
        render(input("", "{{#if ", "", size), json!({}))
    }),
];

pub(crate) const ENDLESS: [Endless; 1] = [("eight nested loops of 1,000 items", || {
    let template = "{{#each list as |item|}}".repeat(8) + &"{{/each}}".repeat(8);
    render(template, json!({ "list": vec![0; 1000] }))
})];

fn render(template: String, variables: Value) -> Work {
    Box::new(move || render_blocks(&template, &variables).map(drop))
}
