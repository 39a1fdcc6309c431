//! The server's process, and a client of it.

use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::Duration;

use serde_json::Value;
use ureq::http::Response;
use ureq::{Agent, Body};

use crate::provider::Provider;

/// Dropping it kills the process, with no chance to save anything.
pub struct Server {
    pub process: Child,
    pub url: String,
    client: Agent,
}

impl Server {
    pub fn start(provider: &Provider, folder: &Path) -> Self {
        let mut process = Command::new(env!("CARGO_BIN_EXE_support"))
            .arg("127.0.0.1:0")
            .arg(folder)
            .env_clear()
            .env("BESPEAK_MODEL", "llama-cpp:mock")
            .env("LLAMA_BASE_URL", &provider.url)
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut log = BufReader::new(process.stderr.take().unwrap());
        let mut line = String::new();
        log.read_line(&mut line).unwrap();
        let url = line
            .trim()
            .strip_prefix("listening on ")
            .expect(&line)
            .into();
        thread::spawn(move || io::copy(&mut log, &mut io::stderr()));

        let client = Agent::config_builder()
            .proxy(None)
            .http_status_as_error(false)
            .timeout_recv_response(Some(Duration::from_secs(120)))
            .timeout_recv_body(Some(Duration::from_secs(120)))
            .build()
            .into();
        Self {
            process,
            url,
            client,
        }
    }

    pub fn get(&self, path: &str) -> String {
        let mut response = self.client.get(self.url.clone() + path).call().unwrap();
        assert_eq!(response.status(), 200);
        response.body_mut().read_to_string().unwrap()
    }

    pub fn post(&self, path: &str, body: &str) -> Response<Body> {
        let request = self.client.post(self.url.clone() + path);
        request.content_type("application/json").send(body).unwrap()
    }

    /// The data of the reply's events. Dropping it disconnects.
    pub fn chat(&self, customer: &str, message: &str) -> impl Iterator<Item = Value> + use<> {
        let response = self.post(&format!("/chats/{customer}"), message);
        assert_eq!(response.headers()["content-type"], "text/event-stream");
        let lines = BufReader::new(response.into_body().into_reader()).lines();
        lines.filter_map(|line| Some(line.unwrap().strip_prefix("data: ")?.parse().unwrap()))
    }

    pub fn history(&self, customer: &str) -> Vec<Value> {
        serde_json::from_str(&self.get(&format!("/chats/{customer}"))).unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
