//! `mock SECONDS` prints a loopback port, and there answers the workload as OpenAI would until
//! that time has passed.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::time::Duration;
use std::{env, process, thread};

const CALL: &str = r#"{"role":"assistant","content":null,"refusal":null,"tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_weather","arguments":"{\"city\":\"Paris\",\"unit\":\"celsius\"}"}}]}"#;
const ANSWER: &str = r#"{"role":"assistant","content":"It is 18 degrees and sunny in Paris today, so a light jacket will be enough for the afternoon.","refusal":null}"#;

/// The end of a whole reply, and of a stream's last chunk.
const TAIL: &str = r#""usage":{"prompt_tokens":900,"completion_tokens":30,"total_tokens":930,"prompt_tokens_details":{"cached_tokens":0},"completion_tokens_details":{"reasoning_tokens":0}},"system_fingerprint":"fp_mock"}"#;

/// Whole HTTP responses, made once so that the mock takes little of the machine.
struct Responses {
    call: String,
    answer: String,
    stream: String,
}

fn main() -> io::Result<()> {
    let seconds = env::args().nth(1).and_then(|word| word.parse().ok());
    thread::spawn(move || {
        thread::sleep(Duration::from_secs(seconds.unwrap_or(60)));
        process::exit(0)
    });
    let responses = Arc::new(Responses {
        call: whole(CALL, "tool_calls"),
        answer: whole(ANSWER, "stop"),
        stream: stream(),
    });
    let listener = TcpListener::bind("127.0.0.1:0")?;
    println!("{}", listener.local_addr()?.port());
    for socket in listener.incoming().flatten() {
        let responses = Arc::clone(&responses);
        thread::spawn(move || serve(socket, &responses));
    }
    Ok(())
}

fn serve(mut socket: TcpStream, responses: &Responses) -> io::Result<()> {
    socket.set_nodelay(true)?;
    let mut reader = BufReader::with_capacity(65536, socket.try_clone()?);
    let mut body = Vec::new();
    while let Some(length) = read_head(&mut reader)? {
        body.resize(length, 0);
        reader.read_exact(&mut body)?;
        let request = str::from_utf8(&body).map_err(io::Error::other)?;
        let response = if request.contains(r#""stream":true"#) {
            &responses.stream
        } else if request.contains(r#""role":"tool""#) {
            &responses.answer
        } else {
            &responses.call
        };
        socket.write_all(response.as_bytes())?;
    }
    Ok(())
}

/// The length of the next request's body, or `None` once the client has gone.
fn read_head(reader: &mut impl BufRead) -> io::Result<Option<usize>> {
    let (mut line, mut length) = (String::new(), 0);
    while reader.read_line(&mut line)? > 0 {
        match line.split_once(':') {
            None if line == "\r\n" => return Ok(Some(length)),
            Some((name, value)) if name.eq_ignore_ascii_case("content-length") => {
                length = value.trim().parse().map_err(io::Error::other)?;
            }
            _ => {}
        }
        line.clear();
    }
    Ok(None)
}

fn whole(message: &str, finish: &str) -> String {
    let body = format!(
        r#"{{"id":"chatcmpl-mock","object":"chat.completion","created":1700000000,"model":"gpt-4o-mini","choices":[{{"index":0,"message":{message},"logprobs":null,"finish_reason":"{finish}"}}],{TAIL}"#
    );
    let head = "HTTP/1.1 200 OK\r\ncontent-type: application/json";
    format!("{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len())
}

fn stream() -> String {
    let mut response = String::from(
        "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n",
    );
    let mut send = |data: &str| {
        let event = format!("data: {data}\n\n");
        response += &format!("{:x}\r\n{event}\r\n", event.len());
    };
    let head = r#"{"id":"chatcmpl-mock","object":"chat.completion.chunk","created":1700000000,"model":"gpt-4o-mini","#;
    let chunk = |delta: &str, finish: &str| {
        format!(
            r#"{head}"system_fingerprint":"fp_mock","choices":[{{"index":0,"delta":{delta},"logprobs":null,"finish_reason":{finish}}}]}}"#
        )
    };
    send(&chunk(r#"{"role":"assistant","content":""}"#, "null"));
    for _ in 0..10_000 {
        send(&chunk(r#"{"content":" word"}"#, "null"));
    }
    send(&chunk("{}", "\"stop\""));
    send(&format!(r#"{head}"choices":[],{TAIL}"#));
    send("[DONE]");
    response + "0\r\n\r\n"
}
