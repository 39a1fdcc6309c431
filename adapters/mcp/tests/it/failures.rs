//! Servers that die, hang or write junk.

use std::sync::Mutex;
use std::thread;
use std::time::Duration;

use bespeak::cancel::Cancel;
use bespeak::{Error, ErrorKind};
use serde_json::json;

use crate::pipe::{Turn, except, scripted};
use crate::{call, eventually, run};

/// Long enough for an answer on a busy machine.
const SHORT: Duration = Duration::from_secs(2);

/// The error of a call that meets `failure`. The next call must reach a new server, and neither
/// may be sent twice.
fn error_of(failure: fn(&mut Turn<'_>)) -> Error {
    let has_failed = Mutex::new(false);
    let (builder, heard) =
        scripted(
            move |turn| match (turn.restarts, &mut *has_failed.lock().unwrap()) {
                (0, true) => {}
                (0, has_failed) if turn.method() == "tools/call" => {
                    *has_failed = true;
                    failure(turn);
                }
                _ => turn.as_usual(),
            },
        );
    let tools = builder
        .timeout(SHORT)
        .max_message_bytes(1000)
        .connect()
        .unwrap()
        .tools()
        .unwrap();
    let error = run(&tools, "work", "{}").unwrap_err();
    assert_eq!(heard.of("tools/call").len(), 1);
    assert_eq!(run(&tools, "work", "{}").unwrap().text(), "done");
    assert_eq!(
        (heard.of("tools/call").len(), heard.of("initialize").len()),
        (2, 2)
    );
    error
}

#[test]
fn death() {
    insta::assert_snapshot!(error_of(|turn| turn.die()), @"the MCP server `fake` closed the connection before it answered");
}

#[test]
fn silence() {
    let error = error_of(|_| {});
    assert_eq!(error.kind(), ErrorKind::Timeout);
    insta::assert_snapshot!(error, @"the MCP server `fake` did not answer within its timeout of 2s");
}

#[test]
fn a_stray_line_in_place_of_the_answer() {
    insta::assert_snapshot!(error_of(|turn| turn.line("Segmentation\x1b fault")), @"the MCP server `fake` did not answer within its timeout of 2s; in place of a message it wrote: Segmentation  fault");
}

#[test]
fn a_broken_message() {
    insta::assert_snapshot!(error_of(|turn| turn.line(r#"{"jsonrpc":"2.0","id":"#)), @r#"the MCP server `fake` does not speak MCP; in place of a message it wrote: {"jsonrpc":"2.0","id":"#);
}

#[test]
fn a_flood_of_junk() {
    assert_eq!(
        error_of(|turn| turn.line("y\n".repeat(2000))).kind(),
        ErrorKind::Malformed
    );
}

#[test]
fn a_message_over_the_limit() {
    insta::assert_snapshot!(error_of(|turn| turn.text(&"x".repeat(1000))), @"the MCP server `fake` sent a message of over 1000 bytes, the max_message_bytes limit");
}

#[test]
fn banners_blank_lines_and_strangers_answers_are_passed_over() {
    let (builder, _) = scripted(|turn| {
        turn.line("Server started!\r\n\n{\"level\":\"info\"}");
        turn.line(json!({"jsonrpc": "2.0", "id": 999, "result": {}}));
        turn.line(json!({"jsonrpc": "2.0", "id": null, "error": {"code": -32601, "message": "?"}}));
        turn.as_usual();
    });
    assert_eq!(
        call(&builder.connect().unwrap(), "work", "{}").unwrap(),
        "done"
    );
}

#[test]
fn a_deadline_reaches_the_server_which_is_kept_if_it_still_answers() {
    let (builder, heard) = except("tools/call", |_| {});
    let client = builder.connect().unwrap();
    let tools = client.tools().unwrap();
    let error = Cancel::after(SHORT)
        .run(|| run(&tools, "work", "{}"))
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Timeout);
    eventually(|| heard.of("notifications/cancelled").len() == 1);
    client.tools().unwrap();
    assert_eq!(
        (heard.of("ping").len(), heard.of("initialize").len()),
        (1, 1)
    );
}

#[test]
fn answers_in_any_order_find_their_threads() {
    const THREADS: usize = 16;
    let held = Mutex::new(Vec::new());
    let (builder, _) = except("tools/call", move |turn| {
        let mut held = held.lock().unwrap();
        let result = json!({"structuredContent": turn.message["params"]["arguments"]["n"]});
        held.push(json!({"jsonrpc": "2.0", "id": turn.message["id"], "result": result}));
        if held.len() == THREADS {
            held.drain(..).rev().for_each(|answer| turn.line(answer));
        }
    });
    let client = builder.connect().unwrap();
    thread::scope(|scope| {
        for n in 0..THREADS {
            let client = &client;
            scope.spawn(move || {
                assert_eq!(
                    call(client, "work", &format!(r#"{{"n":{n}}}"#)).unwrap(),
                    n.to_string()
                )
            });
        }
    });
}
