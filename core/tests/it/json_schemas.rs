//! What is sent of a parsed JSON Schema, and what is checked.

use bespeak::output::{Format, read_as};
use bespeak::schema::{JsonSchema, SchemaRef};
use bespeak::testing::{ScriptedModel, ScriptedReply};
use bespeak::{Prompt, Service};
use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::arguments::{echo, results};
use crate::support::failure;

/// The schema as it is sent, and then what a tool with these parameters makes of each call.
fn tried(schema: &str, calls: &[&str]) -> String {
    let schema: JsonSchema = schema.parse().unwrap();
    format!("{schema}\n{}", results(&echo(schema.clone()), calls))
}

/// The same for the schema of one parameter, with just the verdict on each value.
fn verdicts(schema: Value, values: &[Value]) -> Vec<bool> {
    let schema = json!({ "type": "object", "properties": { "v": schema } });
    let tool = echo(JsonSchema::try_from(&schema).unwrap());
    let arrives_whole = |value| {
        let call = json!({ "v": value }).to_string();
        results(&tool, &[&call]) == call
    };
    values.iter().map(arrives_whole).collect()
}

#[test]
fn options_beside_fields_leave_a_plain_object() {
    let schema = r#"{
        "type": "object",
        "properties": { "bin": { "type": "string" }, "old": false },
        "oneOf": [
            { "properties": { "n": { "type": "integer" } }, "required": ["n"] },
            { "properties": { "all": { "type": "boolean" } }, "required": ["all"] }
        ]
    }"#;
    let calls = [
        "{n: '2'}",
        r#"{"n":2,"all":true}"#,
        "{bin: a}",
        "{n: 1, old: 1}",
    ];
    assert_snapshot!(tried(schema, &calls), @r#"
    {"type":"object","description":"(oneOf: [{\"properties\":{\"n\":{\"type\":\"integer\"}},\"required\":[\"n\"]},{\"properties\":{\"all\":{\"type\":\"boolean\"}},\"required\":[\"all\"]}])","properties":{"bin":{"type":"string"},"n":{"type":"integer"},"all":{"type":"boolean"}},"required":[]}
    {"n":2}
    refused: the value must fit only one of [{"properties":{"n":{"type":"integer"}},"required":["n"]},{"properties":{"all":{"type":"boolean"}},"required":["all"]}]
    refused: the value fits none of the options (at `n`: this required field is missing; or at `all`: this required field is missing)
    refused: at `old`: no value is allowed here
    "#);
    assert!(!SchemaRef::from(&schema.parse::<JsonSchema>().unwrap()).fits_strict());
}

#[test]
fn conditions_are_told_in_the_description_and_checked() {
    let schema = r#"{
        "properties": { "mode": { "type": "string" }, "card": { "type": "string" } },
        "if": { "properties": { "mode": { "const": "top" } }, "required": ["mode"] },
        "then": { "properties": { "n": { "type": "integer" } }, "required": ["n"] },
        "dependentRequired": { "card": ["cvc"] },
        "not": { "required": ["mode", "card"] }
    }"#;
    let calls = [
        "{mode: top, n: '3'}",
        "{mode: top}",
        "{card: x}",
        "{card: x, cvc: 1, mode: a}",
    ];
    assert_snapshot!(tried(schema, &calls), @r#"
    {"type":"object","description":"(if: {\"properties\":{\"mode\":{\"const\":\"top\"}},\"required\":[\"mode\"]}) (then: {\"properties\":{\"n\":{\"type\":\"integer\"}},\"required\":[\"n\"]}) (dependentRequired: {\"card\":[\"cvc\"]}) (not: {\"required\":[\"mode\",\"card\"]})","properties":{"mode":{"type":"string"},"card":{"type":"string"},"n":{"type":"integer"},"cvc":{}},"required":[]}
    {"mode":"top","n":3}
    refused: at `n`: this required field is missing
    refused: at `cvc`: this field is required when `card` is given
    refused: the value does not fit "not": {"required":["mode","card"]}
    "#);
}

#[test]
fn all_of_is_merged_field_by_field_even_if_its_parts_are_closed() {
    let schema = r##"{
        "allOf": [
            { "$ref": "#/$defs/Base" },
            { "properties": { "id": { "minLength": 2 }, "n": { "allOf": [{ "type": "number" }, { "type": "integer", "maximum": 9 }] } } },
            { "required": ["note"] }
        ],
        "$defs": { "Base": {
            "type": "object",
            "properties": { "id": { "type": "string", "description": "Its id." }, "note": { "type": "string" } },
            "additionalProperties": false
        } }
    }"##;
    let calls = [
        r#"{"id":"ab","note":"","n":9}"#,
        "{id: a, note: x}",
        "{id: ab}",
        "{note: 'x', other: 1}",
    ];
    assert_snapshot!(tried(schema, &calls), @r#"
    {"type":"object","properties":{"id":{"type":"string","description":"Its id.","minLength":2},"note":{"type":"string"},"n":{"type":"integer","maximum":9}},"required":["note"]}
    {"id":"ab","note":"","n":9}
    refused: at `id`: the value does not fit; expected string with at least 2 characters
    refused: at `note`: this required field is missing; expected string
    refused: at `other`: this key is not known; the keys are `id`, `note`
    "#);
}

#[test]
fn what_generators_emit_is_reduced_to_what_providers_take() {
    let schema = r#"{"properties":{
        "zod": { "anyOf": [{ "not": {} }, { "type": "string" }] },
        "record": { "type": "object", "patternProperties": { "^(.*)$": { "type": "number" } } },
        "env": { "patternProperties": { "^[A-Z]+$": { "type": "string" } }, "additionalProperties": false },
        "command": { "type": "array", "prefixItems": [{ "type": "string" }], "items": { "type": "integer" } },
        "none": { "type": "array", "items": { "anyOf": [] } },
        "mode": { "const": ["r", "w"] }
    }}"#;
    let calls = [
        r#"{"zod":"a","record":{"cpu":0.5},"env":{"A":"b"},"command":["sum",1,2],"none":[],"mode":["r","w"]}"#,
        r#"{"env":{"a":"b"}}"#,
        r#"{"command":["sum","x"]}"#,
        r#"{"mode":["w"]}"#,
    ];
    assert_snapshot!(tried(schema, &calls), @r#"
    {"type":"object","properties":{"zod":{"type":"string"},"record":{"type":"object","description":"(patternProperties: {\"^(.*)$\":{\"type\":\"number\"}})","additionalProperties":{"type":"number"}},"env":{"type":"object","description":"(patternProperties: {\"^[A-Z]+$\":{\"type\":\"string\"}})","additionalProperties":{"type":"string"}},"command":{"type":"array","description":"(prefixItems: [{\"type\":\"string\"}]) (items: {\"type\":\"integer\"})","items":{"anyOf":[{"type":"string"},{"type":"integer"}]}},"none":{"type":"array","items":{},"maxItems":0},"mode":{"type":"array","description":"(const: [\"r\",\"w\"])","items":{}}},"required":[]}
    {"zod":"a","record":{"cpu":0.5},"env":{"A":"b"},"command":["sum",1,2],"none":[],"mode":["r","w"]}
    refused: at `env.a`: this key is not known; the keys are those that match `^[A-Z]+$`
    refused: at `command[1]`: the value does not fit "type": "integer"
    refused: at `mode`: the value does not fit "const": ["r","w"]
    "#);
}

#[test]
fn each_keyword_tells_a_good_value_from_a_bad_one() {
    let table = [
        (json!({ "multipleOf": 0.1 }), json!(0.3), json!(0.35)),
        (json!({ "multipleOf": 8 }), json!(1e300), json!(100)),
        (
            json!({ "minimum": 1, "exclusiveMinimum": true }),
            json!("x"),
            json!(1),
        ),
        (json!({ "pattern": "^\\d+$" }), json!("12"), json!("1a")),
        (json!({ "maxLength": 1 }), json!("é"), json!("ab")),
        (
            json!({ "uniqueItems": true }),
            json!([1, true]),
            json!([{ "a": 1 }, { "a": 1.0 }]),
        ),
        (
            json!({ "contains": { "const": 1 }, "maxContains": 1 }),
            json!([2, 1]),
            json!([1, 1]),
        ),
        (
            json!({ "propertyNames": { "maxLength": 1 } }),
            json!({ "a": 1 }),
            json!({ "ab": 1 }),
        ),
        (
            json!({ "dependencies": { "a": { "minProperties": 2 } } }),
            json!({ "b": 1 }),
            json!({ "a": 1 }),
        ),
        (
            json!({ "anyOf": [{ "required": ["b"] }, { "properties": { "a": {} } }], "unevaluatedProperties": false }),
            json!({ "a": 1 }),
            json!({ "a": 1, "b": 1 }),
        ),
        (
            json!({ "prefixItems": [{}], "unevaluatedItems": false }),
            json!([1]),
            json!([1, 2]),
        ),
        (
            json!({ "type": "string", "nullable": true }),
            json!(null),
            json!({}),
        ),
        (
            json!({ "type": "string", "format": "date" }),
            json!("2024-02-29"),
            json!("2023-02-29"),
        ),
        (json!({ "type": "integer" }), json!(u64::MAX), json!(1e30)),
    ];
    for (schema, good, bad) in table {
        assert_eq!(
            verdicts(schema.clone(), &[good, bad]),
            [true, false],
            "{schema}"
        );
    }
}

#[test]
fn references_go_by_pointer_id_or_anchor() {
    let references = [
        "#/$defs/Page%3CUser%3E",
        "#/$defs/Page<User>",
        "#page",
        "parts/../page.json#/items",
    ];
    for reference in references {
        let schema = json!({
            "$id": "https://example.com/a/root.json",
            "properties": { "v": { "$ref": reference } },
            "$defs": {
                "Page<User>": { "$anchor": "page", "maximum": 1 },
                "other": { "$id": "/a/page.json", "items": { "$ref": "#/$defs/n" }, "$defs": { "n": { "maximum": 1 } } },
            },
        });
        let tool = echo(JsonSchema::try_from(&schema).unwrap());
        let expected = "{\"v\":1}\nrefused: at `v`: the value does not fit \"maximum\": 1";
        assert_eq!(
            results(&tool, &["{v: 1}", "{v: 2}"]),
            expected,
            "{reference}"
        );
    }
}

#[test]
fn the_source_is_kept_until_a_field_is_added() {
    let text =
        r##"{"type":"object","properties":{"a":{"$ref":"#n"}},"$defs":{"n":{"$anchor":"n"}}}"##;
    let schema: JsonSchema = text.parse().unwrap();
    assert_eq!(SchemaRef::from(&schema).source(), Some(text));
    assert_eq!(
        SchemaRef::from(&schema.with_field::<u8>("b", "")).source(),
        None
    );
    assert_eq!(SchemaRef::of::<u8>().source(), None);
}

#[test]
fn what_cannot_be_checked_passes_and_is_listed() {
    let schema: JsonSchema = r##"{
        "properties": {
            "far": { "not": { "$ref": "https://example.com/schema" } },
            "a/b": { "$ref": "#/$defs/Secret" },
            "shape": { "oneOf": [{ "type": "number" }, { "type": "integer" }] },
            "apart": { "oneOf": [{ "type": "number" }, { "type": "string", "format": "uuid", "pattern": "^a" }] }
        },
        "$defs": {
            "Secret": { "type": "string", "format": "password", "pattern": "^(?=.*\\d)" },
            "Unused": { "format": "email" }
        }
    }"##
    .parse()
    .unwrap();
    assert_snapshot!(schema.unchecked().join("\n"), @r"
    #/$defs/Secret/format
    #/$defs/Secret/pattern
    #/properties/far/not/$ref
    #/properties/shape/oneOf
    ");
    let call = r#"{"far":[1],"a/b":"x","shape":1}"#;
    assert_eq!(results(&echo(schema), &[call]), call);
}

#[test]
fn an_answer_is_held_to_the_whole_schema() {
    let read =
        |schema: Value, text| read_as::<Value>(&JsonSchema::try_from(&schema).unwrap(), text);
    let either = json!({ "properties": { "id": {} }, "anyOf": [{ "required": ["id"] }, { "required": ["path"] }] });
    assert_eq!(
        read(either.clone(), "Sure: {path: 'a', mood: 'fine'}").unwrap(),
        json!({ "path": "a" })
    );
    assert_snapshot!(failure(read(either, "{}")), @"Unreadable: the reply could not be read: the value fits none of the options (at `id`: this required field is missing; or at `path`: this required field is missing)");
    let code = json!({ "type": "string", "pattern": "^[A-Z]+$" });
    assert_eq!(read(code.clone(), "AB").unwrap(), "AB");
    assert_snapshot!(failure(read(code, "It is AB")), @r#"Unreadable: the reply could not be read: the value does not fit "pattern": "^[A-Z]+$""#);
    let extended = json!({ "$ref": "#/$defs/a", "required": ["b"], "$defs": { "a": { "properties": { "a": {} } } } });
    assert_eq!(
        read(extended, r#"{"a":1,"b":2}"#).unwrap(),
        json!({ "a": 1, "b": 2 })
    );
}

#[test]
fn as_an_answer_the_empty_schema_means_any_value() {
    let model = ScriptedModel::new([ScriptedReply::call("give_answer", r#"{"value":[1]}"#)]);
    let schema: JsonSchema = "{}".parse().unwrap();
    let prompt = Prompt::text("?")
        .with_schema(&schema)
        .with_format(Format::Tool);
    let answer: Value = Service::builder(&model)
        .build_inline()
        .unwrap()
        .ask(prompt)
        .unwrap();
    assert_eq!(answer, json!([1]));
    assert!(
        model
            .last_request()
            .to_string()
            .contains(r#""required":["value"]"#)
    );
}

/// A schema whose definitions `0` to `count` each refer to the next, as `level` says.
fn chain(count: u32, level: impl Fn(Value) -> Value) -> Value {
    let next = |n: u32| json!({ "$ref": format!("#/$defs/{}", n + 1) });
    let levels = (0..count).map(|n| (n.to_string(), level(next(n))));
    let definitions: Value = levels.chain([(count.to_string(), json!({}))]).collect();
    json!({ "properties": { "v": { "$ref": "#/$defs/0" } }, "$defs": definitions })
}

#[test]
fn cycles_and_repeats_among_references_cost_little() {
    let doubling = chain(
        60,
        |next| json!({ "allOf": [next, next], "minimum": 1, "type": "integer" }),
    );
    let extends_itself =
        json!({ "properties": { "v": { "allOf": [{ "$ref": "#" }, { "required": ["v"] }] } } });
    let parent_lists_kinds = json!({
        "properties": { "v": {} },
        "oneOf": [{ "allOf": [{ "$ref": "#" }, { "required": ["v"] }] }],
    });
    let option =
        |tag| json!({ "properties": { "a": { "$ref": "#/properties/v" }, "z": { "const": tag } } });
    let tag_comes_last =
        json!({ "properties": { "v": { "anyOf": [option(1), option(2), option(3)] } } });
    let deep = (0..30).fold(json!({}), |inner, _| json!({ "a": inner, "z": 3 }));
    let cases = [
        (doubling, json!(1)),
        (extends_itself, json!({ "v": 1 })),
        (parent_lists_kinds, json!(1)),
        (tag_comes_last, deep),
    ];
    for (schema, value) in cases {
        let call = json!({ "v": value }).to_string();
        assert_eq!(
            results(&echo(JsonSchema::try_from(&schema).unwrap()), &[&call]),
            call
        );
    }
}

#[test]
fn a_chain_that_is_too_long_to_check_refuses_the_value_and_spares_the_stack() {
    let negations = chain(2000, |next| json!({ "not": next }));
    let tool = echo(JsonSchema::try_from(&negations).unwrap());
    assert_snapshot!(results(&tool, &[r#"{"v":1}"#]), @"refused: the value is too tangled to check against the schema");
}

#[test]
fn a_schema_that_is_not_valid_or_crosses_a_limit_is_refused_with_the_cause() {
    let fields = |count: u32, field: fn(u32) -> Value| {
        let fields: Value = (0..count).map(|n| (n.to_string(), field(n))).collect();
        json!({ "properties": fields })
    };
    let schemas = [
        json!({ "type": "text" }),
        json!({ "$ref": "#/$defs/missing" }),
        json!({ "$ref": "#" }),
        json!({ "anyOf": [{ "$ref": "#" }, { "type": "null" }] }),
        json!({ "type": "string", "maxLength": -1 }),
        chain(
            9,
            |next| json!({ "type": "array", "prefixItems": vec![next; 10] }),
        ),
        chain(100, |next| json!({ "items": next })),
        fields(257, |_| json!({})),
        fields(
            33,
            |n| json!({ "items": { "$ref": format!("#/properties/{n}") } }),
        ),
    ];
    assert_snapshot!(schemas.map(|schema| failure(JsonSchema::try_from(&schema))).join("\n"), @r"
    InvalidInput: the JSON Schema cannot be used: `text` is not a type
    InvalidInput: the JSON Schema cannot be used: `#/$defs/missing` points to nothing in the schema
    InvalidInput: the JSON Schema cannot be used: it is defined as itself, or by a chain of 64 or more references and unions
    InvalidInput: the JSON Schema cannot be used: it is defined as itself, or by a chain of 64 or more references and unions
    InvalidInput: the JSON Schema cannot be used: `maxLength` has a value that it cannot have
    InvalidInput: the JSON Schema cannot be used: with its references written out, it has over 100000 parts
    InvalidInput: the JSON Schema cannot be used: it has over 96 levels
    InvalidInput: the JSON Schema cannot be used: an object in it has over 256 fields
    InvalidInput: the JSON Schema cannot be used: it has over 32 recursive types
    ");
}
