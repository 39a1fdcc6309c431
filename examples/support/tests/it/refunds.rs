use std::io::Write;
use std::net::TcpStream;
use std::time::Duration;
use std::{fs, thread};

use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::eventually;
use crate::provider::Provider;
use crate::server::Server;

struct Shop {
    server: Server,
    provider: Provider,
    folder: TempDir,
}

impl Shop {
    /// Ada has asked for these refunds, and the server has since been killed and started again.
    fn restarted_with(orders: &[u32]) -> Self {
        let (provider, folder) = (Provider::start(), tempdir().unwrap());
        let server = Server::start(&provider, folder.path());
        let events = server.chat("ada", "I want my money back.");
        let calls = orders.iter().enumerate().map(|(index, order)| {
            let function =
                json!({"name": "refund", "arguments": json!({"order": order}).to_string()});
            json!({"index": index, "id": format!("call_{order}"), "function": function})
        });
        let message = json!({"tool_calls": Vec::from_iter(calls)});
        provider.request().finish_with(message, "tool_calls");
        assert_eq!(
            Vec::from_iter(events),
            [json!({"type": "awaiting_approval"})]
        );

        drop(server);
        Self {
            server: Server::start(&provider, folder.path()),
            provider,
            folder,
        }
    }

    fn waiting(&self) -> Vec<Value> {
        serde_json::from_str(&self.server.get("/refunds")).unwrap()
    }

    fn ledger(&self) -> String {
        fs::read_to_string(self.folder.path().join("refunds.txt")).unwrap_or_default()
    }

    /// Makes `decision` while the model repeats the last thing that it is told.
    fn with_model<T: Send>(&self, decision: impl FnOnce(&Server) -> T + Send) -> T {
        let server = &self.server;
        thread::scope(|scope| {
            let response = scope.spawn(|| decision(server));
            let request = self.provider.request();
            let told = request.body["messages"]
                .as_array()
                .unwrap()
                .last()
                .unwrap()
                .clone();
            request.finish(told["content"].as_str().unwrap());
            response.join().unwrap()
        })
    }
}

fn decide(server: &Server, decision: &str, refund: &Value) -> (u16, Value) {
    let mut response = server.post(&format!("/refunds/{decision}"), &refund.to_string());
    let body = response.body_mut().read_to_string().unwrap();
    (response.status().into(), body.parse().unwrap_or_default())
}

#[test]
fn a_refund_is_approved_after_a_restart_and_paid_once() {
    let shop = Shop::restarted_with(&[7]);
    let refund = &shop.waiting()[0];
    assert_eq!(refund["customer"], "ada");
    assert_eq!(refund["arguments"], json!({"order": 7}));
    assert_eq!(shop.ledger(), "");

    let answer = json!({"type": "answer", "text": "Order 7 was refunded."});
    assert_eq!(
        shop.with_model(|server| decide(server, "approve", refund)),
        (200, answer)
    );
    assert_eq!(decide(&shop.server, "approve", refund).0, 404);
    assert_eq!(shop.ledger(), "order 7 to \"ada\"\n");
    assert!(shop.waiting().is_empty());

    let history = shop.server.history("ada");
    let roles = Vec::from_iter(history.iter().map(|message| &message["role"]));
    assert_eq!(roles, ["user", "assistant", "tool", "assistant"]);
}

#[test]
fn of_approvals_that_race_one_pays() {
    let shop = Shop::restarted_with(&[7]);
    let refund = &shop.waiting()[0];
    let mut statuses = shop.with_model(|server| {
        thread::scope(|scope| {
            let clerks = [(); 8].map(|()| scope.spawn(|| decide(server, "approve", refund).0));
            clerks.map(|clerk| clerk.join().unwrap())
        })
    });
    statuses.sort();
    assert!(
        matches!(statuses, [200, 404 | 409, .., 404 | 409]),
        "{statuses:?}"
    );
    assert_eq!(shop.ledger(), "order 7 to \"ada\"\n");
}

#[test]
fn the_refunds_of_one_turn_are_decided_one_by_one() {
    let shop = Shop::restarted_with(&[7, 8]);
    let refunds = shop.waiting();
    let still_waiting = (200, json!({"type": "awaiting_approval"}));
    assert_eq!(decide(&shop.server, "approve", &refunds[0]), still_waiting);
    assert_eq!(decide(&shop.server, "approve", &refunds[0]).0, 404);
    assert_eq!(shop.waiting(), refunds[1..]);

    let (_, answer) = shop.with_model(|server| decide(server, "decline", &refunds[1]));
    let told = "The call was declined: the shop does not refund this order";
    assert_eq!(answer["text"], told);
    assert_eq!(shop.ledger(), "order 7 to \"ada\"\n");
}

#[test]
fn a_decision_that_names_no_waiting_refund_changes_nothing() {
    let shop = Shop::restarted_with(&[7]);
    let refunds = shop.waiting();
    for key in ["customer", "turn", "call"] {
        let mut wrong = refunds[0].clone();
        wrong[key] = "other".into();
        assert_eq!(decide(&shop.server, "approve", &wrong).0, 404, "{key}");
    }
    assert_eq!(decide(&shop.server, "ponder", &refunds[0]).0, 400);
    assert_eq!((shop.waiting(), shop.ledger()), (refunds, String::new()));
}

#[test]
fn an_approved_turn_ends_although_the_clerk_disconnects() {
    let shop = Shop::restarted_with(&[7]);
    let body = shop.waiting()[0].to_string();
    let mut clerk = TcpStream::connect(shop.server.url.trim_start_matches("http://")).unwrap();
    let head = "POST /refunds/approve HTTP/1.1\r\nHost: shop\r\nContent-Type: application/json";
    write!(
        clerk,
        "{head}\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    )
    .unwrap();

    let request = shop.provider.request();
    drop(clerk);
    // A cancel would close the request within this time.
    thread::sleep(Duration::from_millis(300));
    request.finish("All done.");
    eventually(|| shop.server.get("/chats/ada").contains("All done."));
}
