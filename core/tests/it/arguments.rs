//! No tool runs on less than the model sent, whichever reader checks its arguments.

use bespeak::schema::JsonSchema;
use bespeak::testing::{ScriptedModel, ScriptedReply, call_tool};
use bespeak::tool::{Tool, Tools};
use bespeak::{Describe, Outcome, Prompt, Service, tools};
use insta::assert_snapshot;
use serde::Deserialize;

use crate::support::say;

struct Table;

#[derive(Debug, Deserialize, Describe)]
struct Page {
    size: Option<u8>,
    start: u8,
}

#[tools]
impl Table {
    #[tool]
    fn rows(&self, table: &str, filters: Option<&str>, page: Option<Page>) -> String {
        let page = page.map(|page| (page.start, page.size));
        format!("{table} {filters:?} {page:?}")
    }
}

struct Diary;

#[tools]
impl Diary {
    #[tool]
    fn rows(&self, city: Option<&str>, days: Option<u8>) -> String {
        format!("{city:?} {days:?}")
    }
}

pub(crate) fn echo(parameters: JsonSchema) -> Tool {
    Tool::new("rows", "", parameters, |call| {
        let arguments = call.arguments_json();
        call.succeed(arguments)
    })
}

/// What the tool answers, or why it did not run, a line for each call.
pub(crate) fn results(tools: &impl Tools, calls: &[&str]) -> String {
    let result = |arguments: &&str| reason(call_tool(tools, "rows", arguments).unwrap().result());
    calls.iter().map(result).collect::<Vec<_>>().join("\n")
}

fn results_json_only(tools: impl Tools + Send + Sync + 'static, calls: &[&str]) -> String {
    let call = |reply: ScriptedReply, arguments| reply.with_call("rows", arguments);
    let model = ScriptedModel::new([calls.iter().fold(say(""), call), say("done")]);
    let service = Service::builder(model).json_only().tools(tools).build();
    let outcome: Outcome<String> = service.unwrap().ask(Prompt::text("?")).unwrap();
    let executions = outcome.tool_executions().iter();
    let results = executions.map(|execution| reason(execution.result()));
    results.collect::<Vec<_>>().join("\n")
}

fn reason(result: &str) -> String {
    let result = result.replace("The arguments are not valid: ", "refused: ");
    result.replace(". Correct them and call again.", "")
}

#[test]
fn a_declared_tool_does_not_run_if_an_unknown_key_could_be_a_parameter() {
    let calls = [
        r#"{"table":"t","filter":"id=1"}"#,
        r#"{"table":"t","where":"id=1","page":null}"#,
        r#"{"table":"t","filters":null,"page":null,"options":{"filters":"id=1"}}"#,
        r#"{"table":"t","tables":["u"],"filters":null,"page":null}"#,
        r#"{"table":"t","filters":null,"page":{"start":1,"limit":5}}"#,
        r#"{"table":"t","filters":"id=1","page":null,"why":"asked"}"#,
    ];
    let tolerant = results(&Table, &calls);
    assert_snapshot!(tolerant, @r#"
    refused: at `filter`: this key is not known
    refused: at `where`: this key is not known
    refused: at `options`: this key is not known
    refused: at `tables`: this key is not known
    refused: at `page.limit`: this key is not known
    t Some("id=1") None
    "#);
    assert_eq!(
        results_json_only(Table, &calls),
        tolerant.replace("page.", "")
    );
}

#[test]
fn a_key_with_no_number_is_no_rival_of_a_number_unless_it_is_named_like_it() {
    let calls = [
        r#"{"city":"B","reason":"trip"}"#,
        r#"{"verbose":true,"city":"B2"}"#,
        r#"{"city":"B","reason":"trip","period":3}"#,
        r#"{"city":"B","period":"3 weeks"}"#,
        r#"{"city":"B","num_days":"three"}"#,
        r#"{"city":"B","dyas":"three"}"#,
        r#"{"days":3,"town":"B"}"#,
    ];
    let tolerant = results(&Diary, &calls);
    assert_snapshot!(tolerant, @r#"
    Some("B") None
    Some("B2") None
    refused: at `period`: this key is not known
    refused: at `period`: this key is not known
    refused: at `num_days`: this key is not known
    refused: at `dyas`: this key is not known
    refused: at `town`: this key is not known
    "#);
    assert_eq!(results_json_only(Diary, &calls), tolerant);
}

#[test]
fn arguments_with_no_known_key_are_refused_as_a_whole() {
    assert_snapshot!(results(&Diary, &[r#"{"limit":2}"#, r#"{"day":2}"#]), @r"
    refused: this key is not known
    refused: this key is not known
    ");
}

#[test]
fn a_declared_tool_still_takes_its_parameters_in_a_wrapper_or_another_case() {
    let calls = [
        r#"{"arguments":{"table":"t"}}"#,
        r#"{"Table":"t","FILTERS":"x"}"#,
    ];
    assert_snapshot!(results(&Table, &calls), @r#"
    t None None
    t Some("x") None
    "#);
}

#[test]
fn a_run_time_tool_gets_the_keys_that_its_schema_allows() {
    let parsed =
        r#"{"type":"object","properties":{"status":{"type":"string"},"n":{"type":"integer"}}}"#;
    let built = JsonSchema::object().with_field::<Option<String>>("status", "");
    let extended = parsed
        .parse::<JsonSchema>()
        .unwrap()
        .with_field::<Option<u8>>("days", "");
    let whole = r#"{"status":"draft","owner":{"names":["ada",null,1.50]}}"#;
    for schema in [parsed.parse().unwrap(), built, extended] {
        assert_eq!(results(&echo(schema.clone()), &[whole]), whole);
        assert_eq!(results_json_only(echo(schema), &[whole]), whole);
    }
    let calls = [
        "{status: draft, n: '2', owner: 'ada'}",
        r#"{"owner":"ada"}"#,
        r#"{"Status":"draft","n":2.0}"#,
        r#"{"Status":"a","status":"b"}"#,
        r#"{"arguments":{"status":"draft"}}"#,
        r#"{"meta":{"status":"draft"}}"#,
        r#"{"n":1,"owner":"ada","owner":"bo"}"#,
    ];
    assert_snapshot!(results(&echo(parsed.parse().unwrap()), &calls), @r#"
    {"status":"draft","n":2,"owner":"ada"}
    {"owner":"ada"}
    {"status":"draft","n":2}
    {"Status":"a","status":"b"}
    {"status":"draft"}
    {"meta":{"status":"draft"}}
    refused: at `owner`: this field is given twice
    "#);
}

#[test]
fn a_forbidden_key_goes_back_to_the_model() {
    let schema: JsonSchema = r#"{
        "type": "object", "properties": { "table": {}, "filters": {} }, "additionalProperties": false
    }"#
    .parse()
    .unwrap();
    let calls = [r#"{"table":"t","filter":"id=1"}"#];
    let tolerant = results(&echo(schema.clone()), &calls);
    assert_snapshot!(tolerant, @"refused: at `filter`: this key is not known; the keys are `table`, `filters`");
    assert_eq!(results_json_only(echo(schema.clone()), &calls), tolerant);

    let extended = echo(schema.with_field::<u8>("days", ""));
    assert_snapshot!(results(&extended, &[r#"{"days":3}"#, r#"{"days":300}"#, r#"{"days":3,"x":1}"#]), @r#"
    {"days":3}
    refused: at `days`: the value does not fit; expected integer in range [0, 255]
    refused: at `x`: this key is not known; the keys are `table`, `filters`, `days`
    "#);
}

#[test]
fn a_value_that_the_schema_allows_is_not_tidied() {
    let schema = r#"{"properties":{
        "id": { "type": "string", "format": "uuid" },
        "at": { "type": "string", "format": "date-time" },
        "pair": { "type": "array", "prefixItems": [{ "type": "string" }] },
        "box": { "properties": { "n": { "type": "integer" } } }
    }}"#;
    let whole = concat!(
        r#"{"id":"123E4567-E89B-42D3-A456-426614174000","at":"2016-12-31t23:59:60.1234567890z","#,
        r#""pair":["a",1e400],"box":"{\"n\":1}"}"#
    );
    assert_eq!(results(&echo(schema.parse().unwrap()), &[whole]), whole);
}

#[test]
fn the_empty_schema_means_no_parameters() {
    for schema in [
        "{}",
        "true",
        r#"{"$schema":"http://json-schema.org/draft-07/schema#"}"#,
    ] {
        let tool = echo(schema.parse().unwrap());
        let parameters = format!("{:?}", tool.spec(0).unwrap().parameters());
        assert_eq!(
            parameters,
            r#"{"type":"object","properties":{},"required":[]}"#
        );
        assert_eq!(
            results(&tool, &["", "{}", r#"{"value":1}"#]),
            "{}\n{}\n{\"value\":1}"
        );
    }
}
