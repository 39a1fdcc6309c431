//! The ready links, beneath the blocking `Http`.

mod tcp;
mod tls;

use bespeak::Result;
use bespeak::message::Message;
use bespeak::model::Chat;
use bespeak_providers::transport::Transport;
use bespeak_providers::{ChatModel, Provider};

/// Sends `text`, which the servers here send back.
fn echo(http: &dyn Transport, url: &str, text: &str) -> Result<String> {
    let model = ChatModel::new(http, Provider::openai_compatible(url.to_owned()), "smol");
    let completion = Chat::new(&[Message::user(text)]).send(&model)?;
    Ok(completion.message().text().into())
}

/// The body that echoes a request, once all of the request has arrived.
fn reply_to(request: &[u8]) -> Option<String> {
    let (head, body) = str::from_utf8(request).ok()?.split_once("\r\n\r\n")?;
    let mut headers = head.lines();
    let len = headers.find_map(|line| line.strip_prefix("content-length: "))?;
    let body = body.get(..len.parse().ok()?)?;
    let text = body.split_once(r#""content":""#)?.1.split_once('"')?.0;
    let choice = format!(r#"{{"message":{{"content":"{text}"}},"finish_reason":"stop"}}"#);
    Some(format!(r#"{{"choices":[{choice}]}}"#))
}

fn sized(body: &str) -> String {
    format!(
        "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    )
}
