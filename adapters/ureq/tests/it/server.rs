//! A loopback server that follows a script.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use bespeak_ureq::{ChatModel, ClientBuilder};
use serde_json::{Value, json};
use socket2::{Domain, SockRef, Socket, Type};

/// What the server does in answer to one request.
#[derive(Clone, Default)]
pub(crate) struct Script(Vec<Step>);

#[derive(Clone)]
enum Step {
    Send(Vec<u8>),
    /// Sends the bytes again and again, with a pause, until the client goes.
    Repeat(Vec<u8>, Duration),
    Pause(Duration),
    Close,
    Reset,
}

impl Script {
    pub(crate) fn send(self, bytes: impl Into<Vec<u8>>) -> Self {
        self.then(Step::Send(bytes.into()))
    }

    pub(crate) fn chunk(self, text: &str) -> Self {
        self.send(chunk(text))
    }

    pub(crate) fn text(self, text: &str) -> Self {
        self.chunk(&delta(text))
    }

    /// The last events of a stream, but not yet the end of its body.
    pub(crate) fn done(self) -> Self {
        let stop = json!({ "choices": [{ "delta": {}, "finish_reason": "stop" }] });
        self.chunk(&format!("data: {stop}\n\ndata: [DONE]\n\n"))
    }

    pub(crate) fn repeat(self, bytes: impl Into<Vec<u8>>, pause: Duration) -> Self {
        self.then(Step::Repeat(bytes.into(), pause))
    }

    pub(crate) fn pause(self, millis: u64) -> Self {
        self.then(Step::Pause(Duration::from_millis(millis)))
    }

    pub(crate) fn close(self) -> Self {
        self.then(Step::Close)
    }

    pub(crate) fn reset(self) -> Self {
        self.then(Step::Reset)
    }

    fn then(mut self, step: Step) -> Self {
        self.0.push(step);
        self
    }
}

/// Says nothing. Every script that does not close ends like this: by waiting for the next request.
pub(crate) fn silence() -> Script {
    Script::default()
}

pub(crate) fn respond(status: u16, headers: &[&str], body: &str) -> Script {
    let headers: String = headers.iter().map(|line| format!("{line}\r\n")).collect();
    let length = body.len();
    silence().send(format!(
        "HTTP/1.1 {status} X\r\n{headers}content-length: {length}\r\n\r\n{body}"
    ))
}

pub(crate) fn fail(status: u16, headers: &[&str], code: &str, message: &str) -> Script {
    let body = json!({ "error": { "code": code, "message": message } });
    respond(status, headers, &body.to_string())
}

pub(crate) fn answer(text: &str) -> Script {
    let choice = json!({ "message": { "content": text }, "finish_reason": "stop" });
    respond(200, &[], &json!({ "choices": [choice] }).to_string())
}

/// The head of a chunked response.
pub(crate) fn events() -> Script {
    silence().send("HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n")
}

pub(crate) fn streamed(text: &str) -> Script {
    events().text(text).done().chunk("")
}

pub(crate) fn chunk(text: &str) -> String {
    format!("{:x}\r\n{text}\r\n", text.len())
}

pub(crate) fn delta(text: &str) -> String {
    let event = json!({ "choices": [{ "delta": { "content": text } }] });
    format!("data: {event}\n\n")
}

#[derive(Clone)]
pub(crate) struct Request {
    pub(crate) head: String,
    pub(crate) body: Value,
}

#[derive(Default)]
struct Log {
    requests: Vec<Request>,
    opened: usize,
    closed: usize,
}

pub(crate) trait Stream: Read + Write {}
impl<T: Read + Write> Stream for T {}

pub(crate) struct Server {
    pub(crate) address: SocketAddr,
    log: Arc<(Mutex<Log>, Condvar)>,
}

impl Server {
    /// Follows one script for each request, and the last for all that remain.
    pub(crate) fn new(scripts: impl Into<Vec<Script>>) -> Self {
        Self::behind(|socket| Box::new(socket), scripts)
    }

    pub(crate) fn behind(
        wrap: fn(TcpStream) -> Box<dyn Stream>,
        scripts: impl Into<Vec<Script>>,
    ) -> Self {
        let log = Arc::new((Mutex::new(Log::default()), Condvar::new()));
        let (scripts, shared) = (scripts.into(), log.clone());
        let address = listen(move |socket| {
            let (log, changed) = &*shared;
            log.lock().unwrap().opened += 1;
            let _ = serve(&socket, wrap(socket.try_clone()?), &scripts, log);
            drop(socket);
            log.lock().unwrap().closed += 1;
            changed.notify_all();
            Ok(())
        });
        Self { address, log }
    }

    pub(crate) fn url(&self) -> String {
        format!("http://{}/v1", self.address)
    }

    pub(crate) fn model(&self, client: ClientBuilder) -> ChatModel {
        crate::model_at(self.url(), client)
    }

    pub(crate) fn requests(&self) -> Vec<Request> {
        self.log.0.lock().unwrap().requests.clone()
    }

    pub(crate) fn wait_for_requests(&self, count: usize) {
        let started = Instant::now();
        while self.requests().len() < count {
            assert!(started.elapsed() < PATIENCE, "no request came");
            thread::sleep(Duration::from_millis(1));
        }
    }

    pub(crate) fn connections(&self) -> usize {
        self.log.0.lock().unwrap().opened
    }

    #[track_caller]
    pub(crate) fn wait_until_all_are_closed(&self) {
        let (log, changed) = &*self.log;
        let is_open = |log: &mut Log| log.closed < log.opened;
        let waited = changed.wait_timeout_while(log.lock().unwrap(), PATIENCE, is_open);
        assert!(!waited.unwrap().1.timed_out(), "a connection is still open");
    }
}

/// Long enough for a busy machine. Only a failing test waits this long.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);

/// Handles each connection on a thread of its own, until the process ends.
pub(crate) fn listen(
    handle: impl Fn(TcpStream) -> io::Result<()> + Send + Sync + 'static,
) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, handle) = (listener.local_addr().unwrap(), Arc::new(handle));
    thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            let handle = handle.clone();
            thread::spawn(move || handle(socket));
        }
    });
    address
}

/// A port that is ours for as long as the socket lives, and on which nobody listens.
pub(crate) fn closed_port() -> (Socket, SocketAddr) {
    let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
    let any_port = SocketAddr::from(([127, 0, 0, 1], 0));
    socket.bind(&any_port.into()).unwrap();
    let address = socket.local_addr().unwrap().as_socket().unwrap();
    (socket, address)
}

pub(crate) fn read_head(from: &mut impl BufRead) -> io::Result<String> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        if from.read_line(&mut head)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    Ok(head.trim_end().replace("\r\n", "\n"))
}

fn serve(
    socket: &TcpStream,
    stream: Box<dyn Stream>,
    scripts: &[Script],
    log: &Mutex<Log>,
) -> io::Result<()> {
    socket.set_nodelay(true)?;
    let mut stream = BufReader::new(stream);
    loop {
        let head = read_head(&mut stream)?;
        let mut lines = head.lines();
        let length = lines.find_map(|line| line.strip_prefix("content-length: "));
        let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
        stream.read_exact(&mut body)?;
        let body = serde_json::from_slice(&body).unwrap_or_default();
        let script = {
            let requests = &mut log.lock().unwrap().requests;
            requests.push(Request { head, body });
            &scripts[requests.len().min(scripts.len()) - 1]
        };
        for step in &script.0 {
            match step {
                Step::Send(bytes) => stream.get_mut().write_all(bytes)?,
                Step::Repeat(bytes, pause) => loop {
                    stream.get_mut().write_all(bytes)?;
                    thread::sleep(*pause);
                },
                Step::Pause(pause) => thread::sleep(*pause),
                Step::Close => return Ok(()),
                Step::Reset => return SockRef::from(socket).set_linger(Some(Duration::ZERO)),
            }
        }
    }
}
