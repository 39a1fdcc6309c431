//! Conditions and loops, in templates that are given at run time.

use std::collections::BTreeMap;

use bespeak::template::{DateTime, render, render_blocks, render_blocks_to};
use insta::assert_snapshot;
use proptest::prelude::*;
use serde::Serialize;
use serde::ser::SerializeMap;
use serde_json::{Value, json};

use crate::support::{failure, seeded};

fn shop() -> Value {
    json!({
        "name": "Ada",
        "none": null,
        "tags": ["a", "b", "c"],
        "empty": [],
        "prices": { "milk": 2, "tea": 3.5 },
        "orders": [
            { "name": "first", "lines": [{ "name": "tea" }, { "name": "jam", "note": "plum" }] },
            { "name": "second", "lines": [] },
        ],
    })
}

#[track_caller]
fn assert_renders(cases: &[(&str, &str)]) {
    for (template, expected) in cases {
        let rendered = render_blocks(template, &shop());
        assert_eq!(rendered.unwrap(), *expected, "{template}");
    }
}

fn failures(templates: &[&str], variables: &impl Serialize) -> String {
    let errors = templates.iter();
    let errors = errors.map(|template| failure(render_blocks(template, variables)));
    errors.collect::<Vec<_>>().join("\n")
}

#[test]
fn the_first_branch_that_holds_is_taken() {
    assert_renders(&[
        ("<{{#if name}}{{name}}{{/if}}>", "<Ada>"),
        ("<{{#if none}}{{none}}{{/if}}>", "<>"),
        ("{{#if absent.deep}}a{{else}}b{{/if}}", "b"),
        (
            "{{#if none}}a{{else if tags}}b{{else if name}}c{{else}}d{{/if}}",
            "b",
        ),
        ("{{#unless empty}}a{{else}}b{{/unless}}", "a"),
        ("{{#if none}}a{{else unless name}}b{{else}}c{{/if}}", "c"),
        (
            "{{#if none}}{{#if name}}a{{else}}b{{/if}}{{else}}c{{/if}}",
            "c",
        ),
        ("{{ #if  tags.2 }}a{{ /if }}{{#if tags.3}}b{{/if}}", "a"),
    ]);
}

#[test]
fn false_is_none_zero_or_empty() {
    #[derive(Serialize)]
    enum Level {
        Off,
        At(u8),
    }
    fn holds(value: impl Serialize) -> bool {
        let variables = BTreeMap::from([("x", value)]);
        render_blocks("{{#if x}}1{{else}}0{{/if}}", &variables).unwrap() == "1"
    }
    for value in [
        json!(false),
        json!(null),
        json!(0),
        json!(-0.0),
        json!(""),
        json!([]),
        json!({}),
    ] {
        assert!(!holds(&value), "{value}");
    }
    for value in [
        json!(-1),
        json!(0.1),
        json!("false"),
        json!("0"),
        json!(" "),
        json!([null]),
    ] {
        assert!(holds(&value), "{value}");
    }
    assert!(holds(Level::Off) && holds(Level::At(0)) && holds(std::net::Ipv4Addr::UNSPECIFIED));
    assert!(!holds(Some(false)) && !holds(format_args!("{}", "")));
}

#[test]
fn loops_go_through_lists_and_maps() {
    assert_renders(&[
        (
            "{{#each tags}}{{@index}}{{@number}}{{this}} {{/each}}",
            "01a 12b 23c ",
        ),
        (
            "{{#each tags as |tag|}}{{tag}}{{#unless @last}}, {{/unless}}{{/each}}",
            "a, b, c",
        ),
        (
            "{{#each tags}}{{#if @first}}>{{/if}}{{@key}}{{/each}}",
            ">012",
        ),
        (
            "{{#each prices}}{{@key}}={{this}};{{/each}}",
            "milk=2;tea=3.5;",
        ),
        ("{{#each empty}}a{{else}}{{name}}{{/each}}", "Ada"),
        ("{{#each tags}}a{{else}}b{{/each}}", "aaa"),
        (
            "{{#each orders.0.lines}}{{this}}{{/each}}",
            r#"{"name":"tea"}{"name":"jam","note":"plum"}"#,
        ),
    ]);
}

#[test]
fn the_template_decides_what_a_name_means() {
    assert_renders(&[
        (
            "{{#each orders}}{{name}}/{{this.name}}/{{../name}} {{/each}}",
            "first/first/Ada second/second/Ada ",
        ),
        (
            "{{#each orders as |order|}}{{order.name}}/{{name}} {{/each}}",
            "first/Ada second/Ada ",
        ),
        (
            "{{#each orders}}{{#each lines}}{{../@number}}.{{@number}} {{../../name}} {{../name}} {{name}};{{/each}}{{/each}}",
            "1.1 Ada first tea;1.2 Ada first jam;",
        ),
        (
            "{{#each orders as |o|}}{{#each o.lines}}{{o.name}}:{{#if note}}{{note}}{{/if}};{{else}}{{o.name}}{{/each}}{{/each}}",
            "first:;first:plum;second",
        ),
    ]);
    let mut text = String::new();
    let (template, now) = (
        "{{#each orders}}{{current_date}} {{/each}}",
        DateTime::from_unix(0),
    );
    render_blocks_to(&mut text, template, &shop(), Some(now)).unwrap();
    assert_eq!(text, "1970-01-01 1970-01-01 ");
}

#[test]
fn a_line_of_tags_leaves_no_line() {
    let cases = [
        (
            "A\n{{#each tags}}\n- {{this}}\n{{/each}}\nB",
            "A\n- a\n- b\n- c\nB",
        ),
        (
            "A\n  {{#if none}} \nx\n\t{{else}}\n  y\n  {{/if}}\t\n\nB",
            "A\n  y\n\nB",
        ),
        (
            "{{#if name}}{{#each tags}}\n{{this}}\n{{/each}} {{/if}}\nB",
            "a\nb\nc\nB",
        ),
        ("A {{#if name}}\nx\n{{/if}} B", "A \nx\n B"),
        ("A\n{{#if none}}x{{/if}}\nB", "A\n\nB"),
        // The result ends in a line end only if the template does.
        ("A\n{{#if name}}\nx\n{{/if}}", "A\nx"),
        ("A\n{{#if none}}\nx\n{{/if}}", "A"),
        ("A\n{{#if name}}\nx\n{{/if}}\n", "A\nx\n"),
    ];
    assert_renders(&cases);
    for (template, expected) in cases {
        let windows = format!("\u{feff}{}", template.replace('\n', "\r\n"));
        assert_renders(&[(&windows, expected)]);
    }
}

#[test]
fn braces_that_are_no_tag_stay() {
    assert_renders(&[
        (
            r"\{{#if x}} \{{else}} \\{{#if name}}a{{/if}}",
            r"{{#if x}} {{else}} \a",
        ),
        (
            r#"{"a":{{#if name}}{"b":{"c":1}}{{/if}}} {{"d": 1}}"#,
            r#"{"a":{"b":{"c":1}}} {{"d": 1}}"#,
        ),
        ("{{{#if name}}a{{/if}}} {% if %}", "{a} {% if %}"),
    ]);
}

#[test]
fn without_the_opt_in_tags_are_text() {
    let template = "{{#if a}}\n{{else}}\n{{/if}} {{@index}} {{../a}}";
    let rendered = render(template, &json!({ "else": "x" })).unwrap();
    assert_eq!(rendered, "{{#if a}}\nx\n{{/if}} {{@index}} {{../a}}");
}

#[test]
fn a_mistake_is_found_even_in_a_branch_that_is_not_taken() {
    let templates = [
        "a\n{{#if none}}\n{{#each tags}}\n{{/each}}",
        "{{#if none}}\r\n{{#each tags}}\r\n{{/if}}",
        "{{#unless name}}{{/if}}",
        "a{{/if}}",
        "a{{else}}",
        "{{#if name}}{{else}}{{else}}{{/if}}",
        r#"{{#if name == "Ada"}}{{/if}}"#,
        "{{#if !name}}{{/if}}",
        "{{#if}}{{/if}}",
        "{{#each tag in tags}}{{/each}}",
        "{{#each tags as |tag index|}}{{/each}}",
        "{{#with name}}{{/with}}",
        "{{~#if name}}{{/if}}",
        "{{#if name}\n{{/if}}",
        "{{#if none}}{{@index}}{{/if}}",
        "{{#each tags}}{{../../name}}{{/each}}",
        "{{#each tags}}{{.}}{{/each}}",
        "{{#each tags}}{{@idx}}{{/each}}",
        " ",
    ];
    assert_snapshot!(failures(&templates, &shop()), @r#"
    Template: `{{#if none}}` on line 2 of the template is never closed: add `{{/if}}`
    Template: `{{/if}}` on line 3 of the template stands where `{{/each}}` is due
    Template: `{{/if}}` on line 1 of the template stands where `{{/unless}}` is due
    Template: `{{/if}}` on line 1 of the template is outside any block
    Template: `{{else}}` on line 1 of the template is outside any block
    Template: `{{else}}` on line 1 of the template comes after its block's `{{else}}`
    Template: `{{#if name == "Ada"}}` on line 1 of the template must test one variable: compare in Rust, and pass a `bool`
    Template: `{{#if !name}}` on line 1 of the template must test one variable: compare in Rust, and pass a `bool`
    Template: `{{#if}}` on line 1 of the template must test one variable: compare in Rust, and pass a `bool`
    Template: `{{#each tag in tags}}` on line 1 of the template must be `{{#each list}}` or `{{#each list as |name|}}`
    Template: `{{#each tags as |tag index|}}` on line 1 of the template must be `{{#each list}}` or `{{#each list as |name|}}`
    Template: `{{#with name}}` on line 1 of the template is not known: use `#if`, `#unless`, `#each` or `else`, or write `\{{` for literal braces
    Template: `{{~#if name}}` on line 1 of the template is not known: use `#if`, `#unless`, `#each` or `else`, or write `\{{` for literal braces
    Template: `{{#if name` on line 1 of the template has no `}}` on its line
    Template: `@index` on line 1 of the template needs an `{{#each}}` around it
    Template: `../../name` on line 1 of the template needs an `{{#each}}` around it
    Template: `.` on line 1 of the template is no name: a loop has `this`, `@index`, `@number`, `@key`, `@first` and `@last`
    Template: `@idx` on line 1 of the template is no name: a loop has `this`, `@index`, `@number`, `@key`, `@first` and `@last`
    Template: the template is empty
    "#);
}

#[test]
fn a_wrong_value_is_named() {
    let templates = [
        "{{#each name}}{{/each}}",
        "{{#each none}}{{/each}}",
        "{{#each tgas}}{{/each}}",
        "{{#if name}}{{none}}{{/if}}",
        "{{#each orders as |order|}}{{order.nmae}}{{/each}}",
        "{{#each orders}}{{tags}}{{/each}}",
        "{{#if name.first}}{{/if}}",
    ];
    assert_snapshot!(failures(&templates, &shop()), @r"
    Template: the template's variable `name` is no list, so `#each` cannot go through it
    Template: the template's variable `none` is null
    Template: the template's variable `tgas` is missing
    Template: the template's variable `none` is null
    Template: the template's variable `order.nmae` is missing
    Template: the loop's item has no `tags`: a variable outside the loop is `../tags`
    Template: the template's variable `name.first` is missing
    ");
}

#[test]
fn a_condition_on_a_field_that_a_struct_lacks_is_an_error() {
    #[derive(Serialize)]
    struct Order {
        #[serde(skip_serializing_if = "Option::is_none")]
        note: Option<String>,
    }
    let order = Order { note: None };
    assert_eq!(render_blocks("a{{#if note}}b{{/if}}", &order).unwrap(), "a");
    assert_snapshot!(failures(&["{{#if ntoe}}{{/if}}"], &order), @"Template: the template's variable `ntoe` is missing");
}

#[test]
fn a_map_may_give_its_keys_apart_from_their_values() {
    struct ByHand(String);
    impl Serialize for ByHand {
        fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
            let mut map = out.serialize_map(None)?;
            for key in [&*self.0, "b"] {
                map.serialize_key(key)?;
                map.serialize_value(&key.len())?;
            }
            map.end()
        }
    }
    let template = "{{#each m}}{{@key}}{{this}}{{/each}} {{m.b}}";
    let variables = |key: String| BTreeMap::from([("m", ByHand(key))]);
    assert_eq!(
        render_blocks(template, &variables("aa".into())).unwrap(),
        "aa2b1 1"
    );
    assert_snapshot!(failures(&[template], &variables("a".repeat(65))), @"Template: a value cannot be written: a key of over 64 bytes needs `serialize_entry`");
}

#[test]
fn depth_and_output_are_limited() {
    let nested = |depth: usize| "{{#if name}}".repeat(depth) + "x" + &"{{/if}}".repeat(depth);
    assert_renders(&[(&nested(32), "x")]);
    assert_snapshot!(failures(&[&nested(33)], &shop()), @"Template: `{{#if name}}` on line 1 of the template nests blocks more than 32 deep");

    let variables = json!({ "list": vec![0; 100], "text": "x".repeat(10_000) });
    let template = "{{#each list as |a|}}{{#each list as |b|}}{{text}}{{/each}}{{/each}}";
    assert_snapshot!(failures(&[template], &variables), @"BufferFull: the rendered template does not fit");
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn text_stays_text(value in r"(\{\{|\}\}|#if |#each |/if|/each|else|this|x|\\|\r\n|\n| |.){1,12}") {
        let variables = json!({ "x": value, "list": [value, value], "map": { &value: 1 } });
        let template = "{{#if x}}\n{{x}}\n{{/if}}\n{{#each list}}\n{{this}}\n{{/each}}\n{{#each map}}{{@key}}{{/each}}";
        prop_assert_eq!(render_blocks(template, &variables).unwrap(), [&*value; 4].join("\n"));
    }

    #[test]
    fn opting_in_changes_no_template_without_tags(
        template in r"(\{\{(name|none|tags|orders|prices|x)(\.(0|1|01|9|name|tea|lines))*\}\}|\{|\}|\\|\r|\n| |a){1,10}",
    ) {
        let [plain, blocks] = [render(&template, &shop()), render_blocks(&template, &shop())]
            .map(|result| result.map_err(|error| error.to_string()));
        prop_assert_eq!(plain, blocks);
    }
}
