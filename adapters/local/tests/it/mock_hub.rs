//! A hub on loopback that serves one folder, with the faults that real ones have.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::{fs, thread};

use tempfile::TempDir;

pub(crate) const COMMIT: &str = "0123456789012345678901234567890123456789";

pub(crate) struct MockHub {
    pub(crate) endpoint: String,
    state: Arc<Mutex<State>>,
}

/// Faults apply to the weights alone, unless they say otherwise.
#[derive(Default)]
pub(crate) struct State {
    pub(crate) requests: Vec<Request>,
    pub(crate) required_token: Option<&'static str>,
    pub(crate) redirect_to: Option<String>,
    /// Closes the connection at this offset of the file.
    pub(crate) break_at: Option<usize>,
    pub(crate) ignore_ranges: bool,
    pub(crate) omit_lengths: bool,
    pub(crate) corrupt: bool,
    /// Answers for any missing file as a proxy would, with a 404 that names no commit.
    pub(crate) bare_not_found: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Request {
    pub(crate) method: String,
    pub(crate) path: String,
    pub(crate) token: Option<String>,
    pub(crate) start: usize,
}

impl MockHub {
    /// Serves `folder` as the model `acme/tiny`.
    pub(crate) fn serve(folder: TempDir) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let hub = Self {
            endpoint: format!("http://{}", listener.local_addr().unwrap()),
            state: Arc::default(),
        };
        let state = hub.state.clone();
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let request = read_request(&stream);
                let response = state.lock().unwrap().respond(folder.path(), request);
                // The client may hang up first.
                let _ = stream.write_all(&response);
            }
        });
        hub
    }

    pub(crate) fn with<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        change(&mut self.state.lock().unwrap())
    }

    /// The offsets from which the weights were asked for.
    pub(crate) fn weight_downloads(&self) -> Vec<usize> {
        let requests = self.with(|state| state.requests.clone()).into_iter();
        let weights = requests.filter(|r| r.method == "GET" && r.path.ends_with(".safetensors"));
        weights.map(|request| request.start).collect()
    }
}

impl State {
    fn respond(&mut self, folder: &Path, request: Request) -> Vec<u8> {
        self.requests.push(request.clone());
        let head = |status: u16, headers: String| {
            let common = format!("connection: close\r\nx-repo-commit: {COMMIT}");
            format!("HTTP/1.1 {status} -\r\n{headers}{common}\r\n\r\n").into_bytes()
        };
        if self.required_token.is_some() && request.token.as_deref() != self.required_token {
            return head(401, String::new());
        }
        let name = request.path.strip_prefix("/acme/tiny/resolve/main/");
        let Some(mut bytes) = name.and_then(|name| fs::read(folder.join(name)).ok()) else {
            return match self.bare_not_found {
                true => b"HTTP/1.1 404 -\r\nconnection: close\r\n\r\n".to_vec(),
                false => head(404, String::new()),
            };
        };
        let healthy = Self::default();
        let weights = request.path.ends_with(".safetensors");
        let faults = if weights { &*self } else { &healthy };

        let digest = ring::digest::digest(&ring::digest::SHA256, &bytes);
        let digest: String = digest.as_ref().iter().map(|b| format!("{b:02x}")).collect();
        let mut headers = format!("x-linked-etag: \"{digest}\"\r\n");
        if let Some(store) = &faults.redirect_to {
            return head(
                302,
                format!("{headers}location: {store}{}\r\n", request.path),
            );
        }
        if faults.corrupt {
            *bytes.last_mut().unwrap() ^= 1;
        }
        let size = bytes.len();
        let start = if faults.ignore_ranges {
            0
        } else {
            request.start
        };
        if !faults.omit_lengths {
            headers += &format!("content-length: {}\r\n", size - start);
        }
        if start > 0 {
            headers += &format!("content-range: bytes {start}-{}/{size}\r\n", size - 1);
        }
        let mut response = head(if start > 0 { 206 } else { 200 }, headers);
        if request.method == "GET" {
            response.extend(&bytes[start..faults.break_at.unwrap_or(size)]);
        }
        response
    }
}

fn read_request(stream: &TcpStream) -> Request {
    let mut request = Request::default();
    let lines = BufReader::new(stream).lines().map(Result::unwrap);
    for line in lines.take_while(|line| !line.is_empty()) {
        if let Some((method, path)) =
            (line.strip_suffix(" HTTP/1.1")).and_then(|l| l.split_once(' '))
        {
            (request.method, request.path) = (method.into(), path.into());
        } else if let Some(token) = line.strip_prefix("authorization: Bearer ") {
            request.token = Some(token.into());
        } else if let Some(range) = line.strip_prefix("range: bytes=") {
            request.start = range.trim_end_matches('-').parse().unwrap();
        }
    }
    request
}
