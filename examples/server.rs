//! A chat server for many users, whose conversations outlast it in SQLite.
//!
//! ```sh
//! export BESPEAK_MODEL=ollama:qwen3.5
//! cargo run -p bespeak-examples --features server --example server -- 127.0.0.1:3000 /tmp/chats.db
//!
//! curl localhost:3000/chats/ada -d 'I am Ada.'   # the reply
//! curl localhost:3000/chats/ada                  # the history, as JSON
//! curl localhost:3000/chats/ada -X DELETE
//! ```
//!
//! It takes the user's name from the path, where a real server takes it from a login. When many
//! connections open at once, tiny_http can leave some unread until others close, so have busy clients
//! send `Connection: close`.

mod configured;

use std::io::{Cursor, Read};
use std::{env, thread};

use bespeak::memory::Memory;
use bespeak::{Error, ErrorKind, Result, service};
use bespeak_sqlite::SqliteStore;
use tiny_http::{Header, Method, Request, Server};

/// A call blocks its thread, so this many users are answered at once.
const WORKERS: usize = 16;
const MAX_MESSAGE_BYTES: u64 = 16 * 1024;

type Response = tiny_http::Response<Cursor<Vec<u8>>>;

#[service]
#[system("You are a friendly assistant. Be brief.")]
trait Assistant {
    fn chat(&self, #[memory_id] user: &str, message: &str) -> Result<String>;
}

fn main() -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    let (Some(address), Some(database)) = (env::args().nth(1), env::args().nth(2)) else {
        return Err("usage: server ADDRESS DATABASE".into());
    };
    let model = configured::model()?;
    let memory = Memory::new(SqliteStore::open(database)?);
    let assistant = AssistantService::builder(model)
        .memory(memory.clone())
        .build()?;
    let server = Server::http(address)?;
    eprintln!("listening on http://{}", server.server_addr());

    thread::scope(|scope| {
        for _ in 0..WORKERS {
            scope.spawn(|| {
                for mut request in server.incoming_requests() {
                    let response = route(&mut request, &assistant, &memory).unwrap_or_else(failure);
                    if let Err(error) = request.respond(response) {
                        eprintln!("could not respond: {error}");
                    }
                }
            });
        }
    });
    Ok(())
}

fn route(request: &mut Request, assistant: &impl Assistant, memory: &Memory) -> Result<Response> {
    let user = match request.url().strip_prefix("/chats/") {
        Some(user) if !user.is_empty() && !user.contains(['/', '?']) => user.to_owned(),
        _ => return Ok(text(404, "use /chats/USER")),
    };
    Ok(match request.method() {
        Method::Post => match read_message(request) {
            Ok(message) => text(200, &assistant.chat(&user, &message)?),
            Err(refusal) => refusal,
        },
        Method::Get => {
            let history = serde_json::json!(memory.all_messages(&user)?);
            Response::from_data(history.to_string())
                .with_header(header("Content-Type", "application/json"))
        }
        Method::Delete => {
            memory.clear(&user)?;
            Response::from_string("").with_status_code(204)
        }
        _ => text(405, "wrong method").with_header(header("Allow", "GET, POST, DELETE")),
    })
}

fn read_message(request: &mut Request) -> Result<String, Response> {
    let mut message = String::new();
    let mut body = request.as_reader().take(MAX_MESSAGE_BYTES + 1);
    match body.read_to_string(&mut message) {
        _ if body.limit() == 0 => Err(text(413, "the message is too long")),
        Ok(_) if !message.trim().is_empty() => Ok(message),
        _ => Err(text(400, "send a message in UTF-8")),
    }
}

/// The details go to the log, since they can quote the provider.
fn failure(error: Error) -> Response {
    use ErrorKind::*;

    eprintln!("{error}");
    match error.kind() {
        InvalidInput => text(400, "the request is not valid"),
        ContextTooLong => text(413, "the conversation is too long"),
        ContentFilter | Refusal => text(422, "the model declined to answer"),
        RateLimit | Overloaded => text(503, "try again later"),
        Timeout => text(504, "the model took too long"),
        Connection | Server | Malformed | Truncated => text(502, "the model failed"),
        _ => text(500, "something went wrong"),
    }
}

fn text(status: u16, body: &str) -> Response {
    Response::from_string(format!("{body}\n")).with_status_code(status)
}

fn header(name: &str, value: &str) -> Header {
    Header::from_bytes(name, value).expect("the header is ASCII")
}
