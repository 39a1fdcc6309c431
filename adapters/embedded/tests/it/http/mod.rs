mod connection;
mod framing;
mod in_step;
#[cfg(feature = "async")]
mod polled;
mod script;
mod sockets;
mod time;
mod wire;

use bespeak::Result;
use bespeak::message::Message;
use bespeak::model::Chat;
use bespeak_providers::transport::Transport;
use bespeak_providers::{ChatModel, Provider};

fn provider() -> Provider {
    Provider::openai_compatible("http://127.0.0.1:1/v1")
}

fn ask(http: &impl Transport) -> Result<String> {
    ask_at(http, provider())
}

fn ask_at(http: &impl Transport, provider: Provider) -> Result<String> {
    let model = ChatModel::new(http, provider, "smol");
    let completion = Chat::new(&[Message::user("Hi")]).send(&model)?;
    Ok(completion.message().text().into())
}

fn failure(http: &impl Transport) -> String {
    format!("{:?}", ask(http).unwrap_err())
}

fn completion(text: &str) -> String {
    format!(r#"{{"choices":[{{"message":{{"content":"{text}"}},"finish_reason":"stop"}}]}}"#)
}

/// A streamed reply's events, one for each word.
fn events(words: &[&str]) -> Vec<String> {
    let deltas = words
        .iter()
        .map(|word| format!(r#"{{"delta":{{"content":"{word}"}}}}"#));
    let choices = deltas.chain([r#"{"delta":{},"finish_reason":"stop"}"#.into()]);
    let events = choices.map(|choice| format!("data: {{\"choices\":[{choice}]}}\n\n"));
    events.chain(["data: [DONE]\n\n".into()]).collect()
}

/// `head` is the status line and any headers, without the last line break.
fn sized(head: &str, body: &str) -> String {
    format!("{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len())
}

fn ok(text: &str) -> String {
    sized("HTTP/1.1 200 OK", &completion(text))
}

const CHUNKED: &str = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n";

fn chunk(data: &str) -> String {
    format!("{:X}\r\n{data}\r\n", data.len())
}

fn chunked(chunks: &[String]) -> String {
    let chunks: String = chunks.iter().map(|data| chunk(data)).collect();
    format!("{CHUNKED}{chunks}0\r\n\r\n")
}
