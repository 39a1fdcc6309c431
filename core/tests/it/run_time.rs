//! All that the macros do, without them.

use bespeak::memory::Memory;
use bespeak::message::Message;
use bespeak::output::read_as;
use bespeak::schema::{JsonSchema, SchemaRef};
use bespeak::testing::{ScriptedModel, ScriptedReply};
use bespeak::tool::Tool;
use bespeak::{Outcome, Prompt, Service};
use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::{failure, lines, say};

fn echo(name: &str) -> Tool {
    let parameters = JsonSchema::object()
        .with_choice("unit", "Which scale", ["C", "F"])
        .with_field::<Option<u8>>("days", "");
    Tool::new(name, "Echoes.", parameters, |call| {
        call.succeed(&format!("{} {}", call.name(), call.arguments_json()))
    })
}

#[test]
fn a_prompt_says_what_a_method_can() {
    let model = ScriptedModel::new(["4", "5"]);
    let service = Service::builder(model.clone())
        .system("Be {{tone}}.")
        .memory(Memory::in_process())
        .build()
        .unwrap();
    let variables = json!({ "tone": "brief", "sum": "2 + 2" });
    let examples = [(json!({ "sum": "1 + 1" }), 2)];
    let prompt = Prompt::template("What is {{sum}}?")
        .with_variables(&variables)
        .with_user_name("Ada");
    assert_eq!(
        service
            .ask::<u8>(prompt.with_examples(&examples).with_memory_id(&1))
            .unwrap(),
        4
    );
    assert_snapshot!(lines(model.last_request().messages()), @r"
    [system] Be brief.
    [user] What is 1 + 1?
    [assistant] 2
    [user Ada] What is 2 + 2? You must answer strictly in the following format: integer number in range [0, 255]
    ");

    let prompt = Prompt::text("And {{one}} more?")
        .with_system("Own.")
        .with_memory_id(&"1");
    assert_eq!(service.ask::<String>(prompt).unwrap(), "5");
    assert_snapshot!(lines(model.last_request().messages()), @r"
    [system] Own.
    [user Ada] What is 2 + 2?
    [assistant] 4
    [user] And {{one}} more?
    ");
    assert_snapshot!(failure(service.ask::<String>(Prompt::text("Hi").with_moderation())), @"Config: the prompt is moderated: give the builder .moderator(…)");
}

#[test]
fn a_name_that_providers_reject_travels_under_a_stable_alias() {
    let model = ScriptedModel::from_fn(|request| match request.messages().len() {
        1 => request
            .tools()
            .iter()
            .fold(say(""), |reply, name| reply.with_call(name, "{unit: c}")),
        _ => say("done"),
    });
    let long = "x".repeat(65);
    let names = [
        "获取天气",
        "获取时间",
        "files.read",
        "files_read",
        "9lives",
        &long,
    ];
    let service = Service::builder(model.clone())
        .tools(names.map(echo).to_vec())
        .build()
        .unwrap();
    let outcome: Outcome<String> = service.ask(Prompt::text("Go")).unwrap();
    assert_snapshot!(model.last_request().tools().join("\n"), @r"
    tool__467781688
    tool__521065187
    files_read_4277088546
    files_read
    tool_9lives_3807551431
    xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx_3022722951
    ");
    for (execution, name) in outcome.tool_executions().iter().zip(names) {
        assert_eq!(
            (execution.name(), execution.result()),
            (name, &*format!(r#"{name} {{"unit":"C"}}"#))
        );
    }
    assert_eq!(outcome.tool_executions().len(), names.len());
}

#[test]
fn a_provider_picks_tools_for_each_call() {
    let model = ScriptedModel::new([ScriptedReply::call("admin", "{unit: F}"), say(""), say("")]);
    let service = Service::builder(model.clone())
        .memory(Memory::in_process())
        .tools(echo("always"))
        .tools_for(|message, scope| {
            Ok(Vec::from_iter(
                (scope.memory_id() == Some("root")).then(|| echo(message)),
            ))
        })
        .build()
        .unwrap();
    let ask = |id: &str, message| service.ask::<()>(Prompt::text(message).with_memory_id(&id));
    ask("root", "admin").unwrap();
    assert_eq!(model.last_request().last_text(), r#"admin {"unit":"F"}"#);
    ask("guest", "admin").unwrap();
    assert_eq!(model.last_request().tools(), ["always"]);
    assert_snapshot!(failure(ask("root", "always")), @"Config: two tools are named `always`: rename one, or give its toolbox a prefix");
}

#[test]
fn a_parsed_schema_is_rendered_and_checked_like_a_derived_one() {
    let schema: JsonSchema = r##"{
        "title": "Tree",
        "allOf": [{ "$ref": "#/$defs/Named" }],
        "properties": {
            "size": { "type": "number", "exclusiveMinimum": 0, "maximum": 10.5 },
            "tags": { "type": "array", "items": { "enum": ["a", 1, null] }, "uniqueItems": true, "maxItems": 2 },
            "children": { "type": ["array", "null"], "items": { "$ref": "#" } }
        },
        "required": ["size"],
        "$defs": { "Named": { "properties": { "name": { "type": "string", "pattern": "^a", "maxLength": 3 } } } }
    }"##
    .parse()
    .unwrap();
    assert_snapshot!(SchemaRef::from(&schema).instruction(), @r#"

    You must answer strictly in the following JSON format: Tree: {
    "name": ((pattern: ^a); type: string with at most 3 characters; optional),
    "size": (type: double in range (0, 10.5]),
    "tags": (type: array with at most 2 items of distinct either enum, must be one of [a] or enum, must be one of [1] or null; optional),
    "children": (type: array of Tree or null)
    }
    "#);
    assert_snapshot!(schema, @r##"{"type":"object","properties":{"name":{"type":"string","description":"(pattern: ^a)","maxLength":3},"size":{"type":"number","exclusiveMinimum":0,"maximum":10.5},"tags":{"type":"array","items":{"anyOf":[{"type":"string","enum":["a"]},{"type":"integer","enum":[1]},{"type":"null"}]},"uniqueItems":true,"maxItems":2},"children":{"type":["array","null"],"items":{"$ref":"#/$defs/type1"}}},"required":["size"],"$defs":{"type1":{"type":"object","properties":{"name":{"type":"string","description":"(pattern: ^a)","maxLength":3},"size":{"type":"number","exclusiveMinimum":0,"maximum":10.5},"tags":{"type":"array","items":{"anyOf":[{"type":"string","enum":["a"]},{"type":"integer","enum":[1]},{"type":"null"}]},"uniqueItems":true,"maxItems":2},"children":{"type":["array","null"],"items":{"$ref":"#/$defs/type1"}}},"required":["size"]}}}"##);

    let read = |text| read_as::<Value>(&schema, text);
    let expected =
        json!({ "name": "ab", "size": 1, "tags": ["a", 1], "children": [{ "size": 10.5 }] });
    assert_eq!(
        read("{Name: ab, size: '1', tags: [A, '1', a], children: {size: 10.5}}").unwrap(),
        expected
    );
    let errors = [
        "{size: 0}",
        "{size: 1, name: abcd}",
        "{size: 1, tags: [a, 1, null]}",
        "{size: 1, children: [{}]}",
    ];
    assert_snapshot!(errors.map(|text| failure(read(text))).join("\n"), @r"
    Unreadable: the reply could not be read: at `size`: the value does not fit; expected double in range (0, 10.5]
    Unreadable: the reply could not be read: at `name`: the value does not fit; expected string with at most 3 characters
    Unreadable: the reply could not be read: at `tags`: the value does not fit; expected array with at most 2 items of distinct value or null
    Unreadable: the reply could not be read: at `children[0].size`: this required field is missing; expected double in range (0, 10.5]
    ");
}

#[test]
fn messages_serialise_in_a_versioned_form() {
    use bespeak::message::{Detail, Media, MediaKind, ProviderState, ToolCall};

    let call = ToolCall::new("1", "find", "{}");
    let photo = Media::bytes(MediaKind::Image, "image/png", &[0, 255]).with_detail(Detail::Low);
    let messages = [
        Message::user("Hi\0")
            .with_name("Bo")
            .with_name("Ada")
            .with_media(photo),
        Message::assistant("")
            .with_reasoning("hm")
            .with_state(ProviderState::new("p", "s"))
            .with_tool_call(call),
        Message::tool_error(call, "no"),
    ];
    let json = messages
        .each_ref()
        .map(|message| serde_json::to_string(message).unwrap());
    assert_snapshot!(json.join("\n"), @r#"
    {"version":1,"role":"user","name":"Ada","parts":[{"type":"text","text":"Hi\u0000"},{"type":"image","mime_type":"image/png","detail":"low","base64":"AP8="}]}
    {"version":1,"role":"assistant","parts":[{"type":"reasoning","text":"hm"},{"type":"state","provider":"p","data":"s"},{"type":"tool_call","id":"1","name":"find","arguments":"{}"}]}
    {"version":1,"role":"tool","parts":[{"type":"tool_result","id":"1","name":"find","text":"no","is_error":true}]}
    "#);
    assert_eq!(
        json.map(|json| serde_json::from_str::<Message>(&json).unwrap()),
        messages
    );
    let newer = serde_json::from_str::<Message>(r#"{"role": "narrator", "version": 2}"#);
    assert_snapshot!(newer.unwrap_err(), @"the message has format version 2, and this bespeak reads version 1");
}
