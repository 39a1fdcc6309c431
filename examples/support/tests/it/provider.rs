//! A provider on loopback, in OpenAI's format. The test writes each reply, at its own pace.

use std::convert::Infallible;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use axum::routing::post;
use axum::{Json, Router, body::Body};
use futures_util::stream::poll_fn;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

pub struct Provider {
    pub url: String,
    requests: Receiver<Request>,
    _runtime: Runtime,
}

/// A request that waits for its reply.
pub struct Request {
    pub body: Value,
    reply: UnboundedSender<String>,
}

impl Provider {
    pub fn start() -> Self {
        let (sender, requests) = channel();
        let complete = async move |Json(body): Json<Value>| {
            let content_type = match body["stream"] == true {
                true => "text/event-stream",
                false => "application/json",
            };
            let (reply, mut pieces) = unbounded_channel();
            sender.send(Request { body, reply }).unwrap();
            let pieces = poll_fn(move |context| {
                let piece = pieces.poll_recv(context);
                piece.map(|piece| piece.map(Ok::<_, Infallible>))
            });
            ([("content-type", content_type)], Body::from_stream(pieces))
        };
        let routes = Router::new().route("/v1/chat/completions", post(complete));

        let runtime = Runtime::new().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        runtime.spawn(axum::serve(listener, routes).into_future());
        Self {
            url,
            requests,
            _runtime: runtime,
        }
    }

    pub fn request(&self) -> Request {
        let request = self.requests.recv_timeout(Duration::from_secs(60));
        request.expect("the server should have asked the model")
    }
}

impl Request {
    /// Streams more of the reply.
    pub fn write(&self, text: &str) {
        let chunk = json!({"choices": [{"delta": {"content": text}}]});
        self.send(format!("data: {chunk}\n\n"));
    }

    pub fn finish(self, text: &str) {
        self.finish_with(json!({"content": text}), "stop");
    }

    pub fn finish_with(self, message: Value, reason: &str) {
        if self.body["stream"] == true {
            let chunk = json!({"choices": [{"delta": message, "finish_reason": reason}]});
            self.send(format!("data: {chunk}\n\ndata: [DONE]\n\n"));
        } else {
            let whole = json!({"choices": [{"message": message, "finish_reason": reason}]});
            self.send(whole.to_string());
        }
    }

    pub fn is_closed(&self) -> bool {
        self.reply.is_closed()
    }

    fn send(&self, piece: String) {
        assert!(!self.is_closed(), "the server has closed the connection");
        self.reply.send(piece).unwrap();
    }
}
