//! A server's tools, inside a service.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use bespeak::message::{Media, MediaKind, Message};
use bespeak::testing::{ScriptedModel, ScriptedReply};
use bespeak::tool::{Hints, Tools};
use bespeak::{ErrorKind, Event, Listener, Outcome, Result, service};
use serde_json::{Value, json};

use crate::pipe::{except, scripted};
use crate::{call, eventually, names, run};

#[service]
pub(crate) trait Agent {
    fn act(&self, order: &str, #[stream] events: &mut dyn Listener) -> Result<Outcome<String>>;
}

pub(crate) fn calling(name: &str, arguments: &str) -> ScriptedModel {
    ScriptedModel::new([
        ScriptedReply::call(name, arguments),
        ScriptedReply::text("Done."),
    ])
}

fn listing(names: &[&str]) -> Value {
    names
        .iter()
        .map(|name| json!({"name": name, "inputSchema": {"type": "object"}}))
        .collect()
}

fn told(result: Value) -> Message {
    let (builder, _) = except("tools/call", move |turn| turn.result(result.clone()));
    run(&builder.connect().unwrap().tools().unwrap(), "work", "{}").unwrap()
}

#[test]
fn pages_are_followed_through_an_empty_cursor_and_an_empty_page() {
    let (builder, heard) = except("tools/list", |turn| {
        turn.result(match turn.message["params"]["cursor"].as_str() {
            None => json!({"tools": listing(&["a", "b"]), "nextCursor": ""}),
            Some("") => json!({"tools": [], "nextCursor": "\"é"}),
            Some(_) => json!({"tools": listing(&["b", "c", "d"]), "nextCursor": null}),
        });
    });
    let client = builder
        .prefix("git.")
        .allow(["a", "b", "c"])
        .connect()
        .unwrap();
    assert_eq!(names(&client.tools().unwrap()), ["git.a", "git.b", "git.c"]);
    assert_eq!(call(&client, "git.c", "{}").unwrap(), "done");
    assert_eq!(heard.of("tools/call")[0]["params"]["name"], "c");
}

#[test]
fn a_list_without_an_end_meets_a_limit() {
    let endless = || {
        except("tools/list", |turn| {
            turn.result(json!({"tools": [], "nextCursor": turn.message["id"].to_string()}))
        })
        .0
    };
    let failure = |builder: bespeak_mcp::client::ClientBuilder| {
        builder.connect().unwrap().tools().unwrap_err()
    };
    insta::assert_snapshot!(failure(endless().max_pages(5)), @"the MCP server `fake` has over 5 pages of `tools/list`, the max_pages limit");
    insta::assert_snapshot!(failure(endless().max_message_bytes(500)), @"the MCP server `fake` sent a list of over 500 bytes, the max_message_bytes limit");
    let (circular, _) = except("tools/list", |turn| {
        turn.result(json!({"tools": [], "nextCursor": "x"}))
    });
    insta::assert_snapshot!(failure(circular), @"the MCP server `fake` gave the same cursor twice for `tools/list`");
}

#[test]
fn each_turn_sees_the_list_as_it_is_then() {
    let lists = AtomicUsize::new(0);
    let (builder, _) = except("tools/list", move |turn| {
        let name = ["first", "second"][lists.fetch_add(1, Ordering::Relaxed)];
        turn.result(json!({"tools": listing(&[name])}));
    });
    let client = builder.connect().unwrap();
    let replies = ["first", "second"].map(|name| {
        [
            ScriptedReply::call(name, "{}"),
            ScriptedReply::text("Done."),
        ]
    });
    let model = ScriptedModel::new(replies.into_iter().flatten());
    let agent = AgentService::builder(model)
        .tools_for(move |_, _| client.tools())
        .build()
        .unwrap();
    for _ in 0..2 {
        let outcome = agent.act("Go.", &mut |_: Event| ()).unwrap();
        assert_eq!(outcome.tool_executions()[0].result(), "done");
    }
}

#[test]
fn odd_listings_cost_no_other_tool_and_are_logged() {
    let (builder, heard) = except("tools/list", |turn| {
        turn.result(json!({"tools": [
            {"description": "nameless"},
            7,
            {"name": "bare"},
            {"name": "broken", "inputSchema": "an object"},
            {"name": "hinted", "inputSchema": {}, "annotations": {"readOnlyHint": false, "destructiveHint": true, "openWorldHint": "yes"}},
        ]}));
    });
    let log = Arc::new(Mutex::new(Vec::new()));
    let lines = log.clone();
    let client = builder
        .on_log(move |line| lines.lock().unwrap().push(line.to_owned()))
        .connect()
        .unwrap();
    let tools = client.tools().unwrap();
    assert_eq!(names(&tools), ["bare", "broken", "hinted"]);
    assert_eq!(
        tools.spec(2).unwrap().hints(),
        Hints::new().with_read_only(false).with_destructive(true)
    );
    assert_eq!(log.lock().unwrap().len(), 3, "{log:?}");
    run(&tools, "broken", r#"{"any": [1]}"#).unwrap();
    assert_eq!(
        heard.of("tools/call")[0]["params"]["arguments"],
        json!({"any": [1]})
    );
}

#[test]
fn arguments_that_break_the_schema_never_reach_the_server() {
    let (builder, heard) = except("tools/list", |turn| {
        let schema = json!({"type": "object", "properties": {"n": {"type": "integer", "not": {"const": 3}}}});
        turn.result(json!({"tools": [{"name": "work", "inputSchema": schema}]}));
    });
    let client = builder.connect().unwrap();
    assert!(
        call(&client, "work", r#"{"n": 3}"#)
            .unwrap()
            .starts_with("error: The arguments")
    );
    assert!(heard.of("tools/call").is_empty());
    assert_eq!(call(&client, "work", "{\n\"n\":\n4}").unwrap(), "done");
}

#[test]
fn a_result_of_the_wrong_shape_is_not_lost() {
    for (result, expected) in [
        (json!({"content": "PAID"}), "PAID"),
        (json!({"content": ["PAID", 7]}), "PAID\n7"),
        (json!({"content": {"type": "text", "text": "PAID"}}), "PAID"),
        (json!({"content": {"paid": 7}}), r#"{"paid":7}"#),
        (
            json!({"content": [{"text": 7, "type": "text"}]}),
            r#"{"text":7,"type":"text"}"#,
        ),
        (json!({"toolResult": "PAID"}), r#"{"toolResult":"PAID"}"#),
        (json!({"_meta": {}, "isError": false}), "Success"),
    ] {
        assert_eq!(told(result).text(), expected);
    }
    let failure = told(json!({"content": "No.", "isError": "true"}));
    assert!(failure.tool_result().unwrap().is_error());
}

#[test]
fn every_kind_of_result_becomes_text_and_media() {
    let text = |text: &str| json!({"type": "text", "text": text});
    let cases = [
        (
            json!({"content": [text("{{it}} {% if %}"), text("two")]}),
            "{{it}} {% if %}\ntwo",
        ),
        (json!({"content": []}), "Success"),
        (json!({"content": [], "structuredContent": [1, 2]}), "[1,2]"),
        (
            json!({"content": [text("{\"a\": \"\\n\"}")], "structuredContent": {"a": "\n"}}),
            "{\"a\": \"\\n\"}",
        ),
        (
            json!({"content": [text("a\nb")], "structuredContent": {"result": "a\nb"}}),
            "a\nb",
        ),
        (
            json!({"content": [text("One city.")], "structuredContent": {"city": "Graz"}}),
            "One city.\n{\"city\":\"Graz\"}",
        ),
        (
            json!({"content": [{"type": "resource", "resource": {"uri": "a:b", "text": "inside"}}]}),
            "inside",
        ),
        (
            json!({"content": [{"type": "resource", "resource": {"uri": "a:b", "blob": "AAEC"}}]}),
            "[left out: 3 bytes of application/octet-stream at a:b]",
        ),
        (
            json!({"content": [{"type": "resource_link", "uri": "a:b", "name": "B"}]}),
            "[resource: a:b, B]",
        ),
        (
            json!({"content": [{"type": "image", "mimeType": "image/png", "data": "!"}]}),
            "[left out: image/png that is not valid base64]",
        ),
        (
            json!({"content": [{"type": "hologram"}]}),
            "[left out: content of the type \"hologram\"]",
        ),
    ];
    for (result, expected) in cases {
        assert_eq!(told(result).text(), expected);
    }

    let image = json!({"type": "image", "mimeType": "image/png", "data": "iVBO\nRw"});
    let message = told(
        json!({"content": [text("Look."), image], "structuredContent": {"content": [image]}, "isError": true}),
    );
    assert_eq!(
        (message.text(), message.tool_result().unwrap().is_error()),
        ("Look.", true)
    );
    let media: Vec<_> = message.view().media().collect();
    assert_eq!(
        media,
        [Media::bytes(MediaKind::Image, "image/png", b"\x89PNG")]
    );
}

#[test]
fn half_an_emoji_costs_only_itself() {
    let (builder, _) = except("tools/call", |turn| {
        let result = r#"{"content":[{"type":"text","text":"\ud83d\ude00 \\ud83d \ud83d"}]}"#;
        turn.line(format!(
            r#"{{"jsonrpc":"2.0","id":"{}","result":{result}}}"#,
            turn.message["id"]
        ));
    });
    assert_eq!(
        call(&builder.connect().unwrap(), "work", "{}").unwrap(),
        "😀 \\ud83d \u{FFFD}"
    );
}

#[test]
fn a_refused_call_goes_to_the_model() {
    let (builder, _) = except("tools/call", |turn| turn.error(-32602, Value::Null));
    assert_eq!(
        call(&builder.connect().unwrap(), "work", "{}").unwrap(),
        "error: No."
    );
}

#[test]
fn progress_reaches_the_listener_whose_cancelling_reaches_the_server() {
    let (builder, heard) = except("tools/call", |turn| {
        let token = &turn.message["params"]["_meta"]["progressToken"];
        let params =
            json!({"progressToken": token, "progress": 0.5, "total": 2, "message": "Busy"});
        turn.line(json!({"jsonrpc": "2.0", "method": "notifications/progress", "params": params}));
    });
    let tools = builder.connect().unwrap().tools().unwrap();
    let agent = AgentService::builder(calling("work", "{}"))
        .tools(tools)
        .build()
        .unwrap();
    let mut seen = None;
    let error = agent.act("Go.", &mut |event: Event| match event {
        Event::ToolProgress(step) => {
            seen = Some((step.done(), step.total(), step.message().to_owned()));
            ControlFlow::Break(())
        }
        _ => ControlFlow::Continue(()),
    });
    assert_eq!(error.unwrap_err().kind(), ErrorKind::Cancelled);
    assert_eq!(seen, Some((0.5, Some(2.0), "Busy".into())));
    eventually(|| !heard.of("notifications/cancelled").is_empty());
    assert_eq!(
        heard.of("notifications/cancelled")[0]["params"]["requestId"],
        heard.of("tools/call")[0]["id"]
    );
}

#[test]
fn resources_and_prompts_are_listed_and_read() {
    let (builder, _) = scripted(|turn| {
        match &*turn.method() {
        "resources/list" => turn.result(json!({"resources": [{"uri": "a:b", "name": "B", "mimeType": "text/plain"}]})),
        "resources/read" if turn.message["params"]["uri"] == "a:b" => {
            turn.result(json!({"contents": [{"uri": "a:b", "text": "é"}, {"uri": "a:c", "blob": "AAE="}]}));
        }
        "resources/read" => turn.error(-32002, Value::Null),
        "prompts/list" => turn.result(json!({"prompts": [{"name": "greet", "arguments": [{"name": "who", "required": true}]}]})),
        "prompts/get" => {
            let content = json!({"type": "text", "text": turn.message["params"]["arguments"]["who"]});
            turn.result(json!({"messages": [{"role": "system", "content": content}, {"role": "assistant", "content": content}]}));
        }
        _ => turn.as_usual(),
    }
    });
    let client = builder.connect().unwrap();
    let resource = &client.resources().unwrap()[0];
    assert_eq!(
        (resource.name(), resource.mime_type()),
        ("B", Some("text/plain"))
    );
    let contents = client.read(resource.uri()).unwrap();
    assert_eq!(
        (contents[0].text(), contents[1].text(), contents[1].bytes()),
        (Some("é"), None, &[0, 1][..])
    );
    insta::assert_snapshot!(client.read("a:z").unwrap_err(), @"the MCP server `fake` refused `resources/read`: No. (-32002)");
    assert_eq!(client.resource_templates().unwrap(), []);

    assert!(client.prompts().unwrap()[0].arguments()[0].is_required());
    let messages = client.prompt("greet", &[("who", "\"Ada\"")]).unwrap();
    assert_eq!(
        messages,
        [Message::user("\"Ada\""), Message::assistant("\"Ada\"")]
    );
}

#[test]
fn parallel_tools_share_one_client_and_an_approver_sees_their_hints() {
    let held = Mutex::new(Vec::new());
    let (builder, _) = scripted(move |turn| match &*turn.method() {
        "tools/list" => {
            let tool = |name: &str, is_read_only: bool| json!({"name": name, "annotations": {"readOnlyHint": is_read_only}});
            turn.result(json!({"tools": [tool("a", true), tool("b", true), tool("wipe", false)]}));
        }
        // Neither call is answered before both have come.
        "tools/call" => {
            let mut held = held.lock().unwrap();
            let content = json!([{"type": "text", "text": turn.message["params"]["name"]}]);
            held.push(
                json!({"jsonrpc": "2.0", "id": turn.message["id"], "result": {"content": content}}),
            );
            if held.len() == 2 {
                turn.line(json!(*held));
            }
        }
        _ => turn.as_usual(),
    });
    let calls = ScriptedReply::call("a", "{}")
        .with_call("wipe", "{}")
        .with_call("b", "{}");
    let agent = AgentService::builder(ScriptedModel::new([calls, ScriptedReply::text("Done.")]))
        .tools(builder.connect().unwrap().tools().unwrap())
        .parallel_tools(4)
        .approve(|call| {
            if call.hints().read_only() != Some(true) {
                call.decline("No.")?;
            }
            Ok(())
        });
    let outcome = agent
        .build()
        .unwrap()
        .act("Go.", &mut |_: Event| ())
        .unwrap();
    let results: Vec<_> = outcome
        .tool_executions()
        .iter()
        .map(|call| call.succeeded().then(|| call.result()))
        .collect();
    assert_eq!(results, [Some("a"), None, Some("b")]);
}
