//! Servers that die, hang or write junk.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, mpsc};
use std::thread;
use std::time::Duration;

use bespeak::cancel::Cancel;
use bespeak::memory::Memory;
use bespeak::{Error, ErrorKind, Result, service};
use serde_json::json;

use crate::pipe::{Turn, except, scripted};
use crate::tools::calling;
use crate::{call, eventually, run};

/// Long enough for an answer on a busy machine.
const SHORT: Duration = Duration::from_secs(2);
/// The deadline of a caller who leaves before a ping has had its time.
const HASTY: Duration = Duration::from_millis(100);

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
fn a_deadline_during_the_ping_does_not_cost_a_busy_server_its_life() {
    let (release, released) = mpsc::channel::<()>();
    let released = Mutex::new(released);
    let (builder, heard) = except("tools/call", move |turn| {
        let _ = released.lock().unwrap().recv();
        turn.as_usual();
    });
    let client = builder.connect().unwrap();
    let tools = client.tools().unwrap();
    let hasty = || Cancel::after(HASTY).run(|| run(&tools, "work", "{}"));
    while heard.of("tools/call").is_empty() {
        hasty().unwrap_err();
    }
    insta::assert_snapshot!(hasty().unwrap_err(), @"the call's deadline has passed");
    drop(release);
    assert_eq!(call(&client, "work", "{}").unwrap(), "done");
    assert_eq!(heard.of("initialize").len(), 1);
}

#[test]
fn a_hung_server_is_replaced_even_if_no_caller_waits_for_a_whole_ping() {
    let (builder, _) = scripted(|turn| match (turn.restarts, &*turn.method()) {
        (0, "tools/call" | "ping") => {}
        _ => turn.as_usual(),
    });
    let tools = builder.timeout(SHORT).connect().unwrap().tools().unwrap();
    eventually(|| (Cancel::after(HASTY).run(|| run(&tools, "work", "{}"))).is_ok());
}

#[test]
fn a_late_answer_to_a_ping_counts() {
    let is_first = AtomicBool::new(true);
    let (builder, heard) = scripted(move |turn| match &*turn.method() {
        "tools/call" => {}
        "ping" if is_first.swap(false, Relaxed) => {
            thread::sleep(3 * HASTY);
            turn.as_usual();
        }
        _ => turn.as_usual(),
    });
    let client = builder.timeout(SHORT).connect().unwrap();
    let tools = client.tools().unwrap();
    while heard.of("ping").is_empty() {
        (Cancel::after(HASTY).run(|| run(&tools, "work", "{}"))).unwrap_err();
    }
    thread::sleep(SHORT);
    client.tools().unwrap();
    assert_eq!(heard.of("initialize").len(), 1);
}

#[test]
fn a_deadline_in_the_handshake_or_a_list_is_not_blamed_on_the_server() {
    for method in ["server/discover", "initialize", "tools/list"] {
        let (builder, _) = except(method, |_| {});
        let error = Cancel::after(HASTY).run(|| builder.connect()?.tools());
        let error = error.unwrap_err().to_string();
        assert_eq!(error, "the call's deadline has passed", "{method}");
    }
}

#[service]
trait Desk {
    fn chat(&self, #[memory_id] user: &str, message: &str) -> Result<String>;
}

#[test]
fn history_takes_a_call_that_could_not_be_sent_for_one_that_was_lost() {
    let (builder, heard) = scripted(|turn| match (turn.restarts, &*turn.method()) {
        (0, method) if method != "resources/list" => turn.as_usual(),
        _ => turn.die(),
    });
    let (client, memory) = (builder.connect().unwrap(), Memory::in_process());
    let desk = DeskService::builder(calling("work", "{}")).tools(client.tools().unwrap());
    let desk = desk.memory(memory.clone()).build().unwrap();
    client.resources().unwrap_err();

    let error = desk.chat("ada", "Go.").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Connection);
    assert!(heard.of("tools/call").is_empty());
    let history = memory.all_messages("ada").unwrap();
    assert_eq!(history[2].text(), "started, but its result was lost");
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
