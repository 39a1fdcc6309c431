//! Real sockets on loopback, beside ureq.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;

use bespeak::message::{Message, ToolCall};
use bespeak::model::Chat;
use bespeak::schema::JsonSchema;
use bespeak::tool::ToolSpec;
use bespeak::{Event, Model, Result};
use bespeak_embedded::{Http, Wire};
use bespeak_providers::{ChatModel, Provider, WireFormat};
use embedded_io_adapters::std::FromStd;

use super::sized;

/// Answers one request, and returns its first line and its body.
fn serve(stream: impl Read + Write, response: &str) -> io::Result<(String, String)> {
    let mut stream = BufReader::new(stream);
    let lines = stream.by_ref().lines();
    let head = lines.take_while(|line| !line.as_ref().is_ok_and(String::is_empty));
    let head = head.collect::<io::Result<Vec<_>>>()?;
    let len = head
        .iter()
        .find_map(|line| line.strip_prefix("content-length: "));
    let len = len.ok_or(io::ErrorKind::UnexpectedEof)?.parse().unwrap();
    let body = io::read_to_string(stream.by_ref().take(len))?;
    stream.get_mut().write_all(response.as_bytes())?;
    stream.get_mut().flush()?;
    Ok((head[0].clone(), body))
}

/// Sends a request with tools, history and text that needs escaping.
fn converse(model: &dyn Model, is_streamed: bool) -> Result<()> {
    let call = ToolCall::new("call_1", "set_vent", r#"{"percent":37.5}"#);
    let messages = [
        Message::system("You run a \"greenhouse\".\n".repeat(40)),
        Message::user("It is 31 °C \u{1} 🌡"),
        Message::assistant("").with_tool_call(call),
        Message::tool_success(call, "37.5"),
    ];
    let parameters = JsonSchema::object().with_field::<f32>("percent", "How far");
    let tools = [ToolSpec::new("set_vent", "Opens it", (&parameters).into())];
    let mut listener = |_: Event<'_>| ();
    let mut chat = Chat::new(&messages).with_tools(&tools);
    if is_streamed {
        chat = chat.with_stream(&mut listener);
    }
    chat.send(model).map(drop)
}

#[test]
fn request_bodies_are_the_same_bytes_over_ureq() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let refusal = sized("HTTP/1.1 400 Enough\r\nConnection: close", "{}");
    let overhear = |model: &dyn Model, is_streamed| {
        thread::scope(|scope| {
            let server = scope.spawn(|| serve(listener.accept()?.0, &refusal));
            assert_eq!(
                converse(model, is_streamed).unwrap_err().status(),
                Some(400)
            );
            server.join().unwrap().unwrap()
        })
    };
    let formats = [
        WireFormat::OPENAI_CHAT,
        WireFormat::OPENAI_RESPONSES,
        WireFormat::ANTHROPIC,
        WireFormat::GEMINI,
        WireFormat::OLLAMA,
    ];
    for (format, is_streamed) in formats
        .into_iter()
        .flat_map(|one| [(one, false), (one, true)])
    {
        let provider =
            Provider::openai_compatible(format!("http://{address}/v1")).with_format(format);
        let desktop = bespeak_ureq::Client::builder().build().unwrap();
        let over_ureq = overhear(
            &desktop.model_of(provider.clone(), "smol").unwrap(),
            is_streamed,
        );

        let socket = FromStd::new(TcpStream::connect(address).unwrap());
        let device = ChatModel::new(Http::new(Wire::new(socket)), provider, "smol");
        assert_eq!(overhear(&device, is_streamed), over_ureq);
        assert!(over_ureq.1.contains("set_vent") && over_ureq.1.len() > 1000);
    }
}
