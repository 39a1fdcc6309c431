//! Every rule can fail.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use hosted_tests::{Api, StandIn};
use serde_json::Value;

use crate::desk::{PAID, plain_desk, say};

/// Returns the status line.
fn post(server: &StandIn, target: &str, body: &Value) -> String {
    let mut socket = TcpStream::connect(server.url().trim_start_matches("http://")).unwrap();
    let (body, mut status) = (body.to_string(), String::new());
    let head = format!("POST {target} HTTP/1.1\r\ncontent-length: {}", body.len());
    write!(socket, "{head}\r\n\r\n{body}").unwrap();
    BufReader::new(socket).read_line(&mut status).unwrap();
    status
}

#[test]
fn each_rule_refuses_a_request_that_breaks_it() {
    for api in Api::ALL {
        for rule in api.rules() {
            let (model, spoil) = rule.example;
            let server = StandIn::start(model);
            assert_eq!(say(&*plain_desk(server.client(model.name)), "#fee"), PAID);
            assert_eq!(server.refusals(), [""; 0]);

            let mut request = server.requests().pop().unwrap();
            spoil(&mut request.body);
            let target = match api {
                Api::Chat => request.target.replace("responses", "chat/completions"),
                _ => request.target,
            };
            let status = post(&server, &target, &request.body);
            assert_eq!(server.refusals(), [rule.refusal], "{}", rule.source);
            assert!(status.starts_with("HTTP/1.1 400"), "{status}");
        }
    }
}
