//! Finding out which revision a server speaks.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use bespeak::ErrorKind;
use serde_json::{Value, json};

use crate::call;
use crate::pipe::{Turn, except, scripted};

fn discovered(turn: &mut Turn<'_>) {
    turn.result(json!({"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}, "instructions": "Be kind."}));
}

fn lines(mut messages: Vec<Value>) -> String {
    // Another crate of the workspace may turn on serde_json's `preserve_order`.
    messages.iter_mut().for_each(Value::sort_all_objects);
    let lines: Vec<_> = messages.iter().map(Value::to_string).collect();
    lines
        .join("\n")
        .replace(env!("CARGO_PKG_VERSION"), "VERSION")
}

#[test]
fn a_stateless_server_gets_the_revision_with_every_request() {
    let (builder, heard) = except("server/discover", discovered);
    let client = builder.connect().unwrap();
    assert_eq!(call(&client, "work", "{}").unwrap(), "done");
    assert_eq!(client.protocol_version().unwrap(), "2026-07-28");
    assert_eq!(client.instructions().unwrap().unwrap(), "Be kind.");
    insta::assert_snapshot!(lines(heard.all()));
}

#[test]
fn another_server_gets_the_handshake() {
    let (builder, heard) = scripted(|turn| turn.as_usual());
    assert_eq!(
        call(&builder.connect().unwrap(), "work", "{}").unwrap(),
        "done"
    );
    insta::assert_snapshot!(lines(heard.all()));
}

#[test]
fn each_handshake_revision_is_taken_and_no_other() {
    let offering = |version: &'static str| {
        let (builder, _) = except("initialize", move |turn| {
            turn.result(json!({"protocolVersion": version}))
        });
        builder
            .connect()
            .and_then(|client| client.protocol_version())
    };
    for version in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        assert_eq!(offering(version).unwrap(), version);
    }
    insta::assert_snapshot!(offering("2024-10-07").unwrap_err(), @r#"the MCP server `fake` speaks the revision "2024-10-07", and this client 2024-11-05 to 2026-07-28"#);
}

#[test]
fn a_server_that_ignores_the_probe_or_dies_of_it_gets_the_handshake() {
    let reactions: [fn(&mut Turn<'_>); 4] = [
        |_| {},
        |turn| turn.die(),
        |turn| turn.result(json!({})),
        |turn| turn.error(-32022, json!({"supported": ["2025-11-25"]})),
    ];
    for reaction in reactions {
        let (builder, heard) = except("server/discover", reaction);
        let client = builder
            .startup_timeout(Duration::from_secs(20))
            .connect()
            .unwrap();
        assert_eq!(client.protocol_version().unwrap(), "2025-11-25");
        assert!(heard.of("notifications/cancelled").is_empty());
    }
}

#[test]
fn a_stateless_server_that_is_slow_to_start_is_not_taken_for_an_old_one() {
    let is_up = AtomicBool::new(false);
    let (builder, _) = scripted(move |turn| match &*turn.method() {
        "server/discover" if is_up.load(Ordering::Relaxed) => discovered(turn),
        "initialize" => {
            is_up.store(true, Ordering::Relaxed);
            turn.error(-32022, json!({"supported": ["2026-07-28"]}));
        }
        _ => {}
    });
    assert_eq!(
        builder.connect().unwrap().protocol_version().unwrap(),
        "2026-07-28"
    );
}

#[test]
fn a_server_from_the_future_is_named_and_gets_no_handshake() {
    let (builder, heard) =
        scripted(|turn| turn.error(-32022, json!({"supported": ["2031-01-01"]})));
    let error = builder.connect().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert!(error.to_string().contains("2031-01-01"), "{error}");
    assert!(heard.of("initialize").is_empty());
}

#[test]
fn a_request_that_is_handed_back_goes_on_from_its_state() {
    let (builder, heard) =
        scripted(
            |turn| match (&*turn.method(), &turn.message["params"]["requestState"]) {
                ("server/discover", _) => discovered(turn),
                ("tools/call", Value::Null) => {
                    turn.result(json!({"resultType": "input_required", "requestState": "a\"b"}))
                }
                _ => turn.as_usual(),
            },
        );
    assert_eq!(
        call(&builder.connect().unwrap(), "work", "{}").unwrap(),
        "done"
    );
    let calls = heard.of("tools/call");
    assert_ne!(calls[0]["id"], calls[1]["id"]);
    assert_eq!(calls[1]["params"]["requestState"], "a\"b");
}

#[test]
fn a_wish_for_input_goes_to_the_model_as_a_failure() {
    let (builder, heard) = except("tools/call", |turn| {
        let requests = json!({"name": {"method": "elicitation/create"}});
        turn.result(
            json!({"resultType": "input_required", "requestState": "a", "inputRequests": requests}),
        );
    });
    let told = call(&builder.connect().unwrap(), "work", "{}").unwrap();
    assert_eq!(
        told,
        "error: The server needs input that this client cannot give."
    );
    assert_eq!(heard.of("tools/call").len(), 1);
}

#[test]
fn a_server_s_ping_is_answered_and_its_other_requests_are_refused() {
    let (builder, heard) = except("tools/call", |turn| {
        turn.line(json!([
            {"jsonrpc": "2.0", "id": "p", "method": "ping"},
            {"jsonrpc": "2.0", "id": turn.message["id"], "method": "roots/list"},
        ]));
        turn.text("done");
    });
    let client = builder.connect().unwrap();
    assert_eq!(call(&client, "work", "{}").unwrap(), "done");
    client.tools().unwrap();
    let replies: Vec<_> = heard
        .all()
        .into_iter()
        .filter(|message| message["method"].is_null())
        .collect();
    assert_eq!(
        replies[0],
        json!({"jsonrpc": "2.0", "id": "p", "result": {}})
    );
    assert_eq!(replies[1]["error"]["code"], -32601);
}
