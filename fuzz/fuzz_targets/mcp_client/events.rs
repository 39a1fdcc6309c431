//! Any bytes as server-sent events, from a server on loopback. They never swallow the event that
//! follows them, and the result is the same however their lines end and their chunks are cut.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{LazyLock, Mutex};
use std::thread;
use std::time::Duration;

use bespeak::ErrorKind;
use bespeak_mcp::Client;
use serde_json::{Value, json};

const HEAD: &[u8] =
    b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n";

/// The chunks that come before the answer to each request but `server/discover`.
static CHUNKS: Mutex<Vec<u8>> = Mutex::new(Vec::new());

/// One server and one pool of connections for the whole run, or the machine would run out of ports.
static SERVER: LazyLock<(String, bespeak_ureq::Client)> = LazyLock::new(|| {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    thread::spawn(move || {
        for stream in listener.incoming() {
            thread::spawn(move || serve(&stream?));
        }
    });
    let client = bespeak_ureq::Client::builder().no_proxy().build();
    (url, client.unwrap())
});

pub fn check(stream: &[u8]) {
    let outcome = read(stream, stream.len());
    assert!(
        !matches!(
            outcome,
            Err(ErrorKind::Truncated | ErrorKind::Timeout | ErrorKind::Connection)
        ),
        "{outcome:?}"
    );
    if let Ok(text) = str::from_utf8(stream) {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        for (end, chunk_len) in [("\n", 7), ("\r\n", 1), ("\r", 64)] {
            assert_eq!(read(text.replace('\n', end).as_bytes(), chunk_len), outcome);
        }
    }
}

fn read(stream: &[u8], chunk_len: usize) -> Result<Vec<String>, ErrorKind> {
    *CHUNKS.lock().unwrap() = stream.chunks(chunk_len).flat_map(chunk).collect();
    let (url, http) = &*SERVER;
    let builder = Client::http(url)
        .http_client(http.clone())
        .max_message_bytes(512)
        .timeout(Duration::from_secs(10));
    let resources = builder.connect().unwrap().resources();
    let resources = resources.map_err(|error| error.kind())?;
    Ok(resources.iter().map(|found| found.uri().into()).collect())
}

fn chunk(bytes: &[u8]) -> Vec<u8> {
    [format!("{:x}\r\n", bytes.len()).as_bytes(), bytes, b"\r\n"].concat()
}

/// Ends with an error when the client hangs up.
fn serve(mut stream: &TcpStream) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    loop {
        let request = read_request(&mut reader)?;
        let before = match request["method"] == "server/discover" {
            true => Vec::new(),
            false => CHUNKS.lock().unwrap().clone(),
        };
        let result = json!({"supportedVersions": ["2026-07-28"], "resources": []});
        let answer = json!({"jsonrpc": "2.0", "id": request["id"], "result": result});
        // The blank lines end whatever line and event came before.
        let answer = chunk(format!("\n\n\ndata: {answer}\n\n").as_bytes());
        stream.write_all(&[HEAD, &before, &answer, &chunk(b"")].concat())?;
    }
}

fn read_request(reader: &mut impl BufRead) -> io::Result<Value> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        if reader.read_line(&mut head)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    let head = head.to_ascii_lowercase();
    let mut lines = head.lines();
    let len = lines.find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    Ok(serde_json::from_reader(reader.take(len.unwrap_or(0)))?)
}
